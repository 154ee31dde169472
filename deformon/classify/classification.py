"""All that `deformon classify` says about a rule: its error rates, checks and new decisions."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from deformon.classify.discriminant import Discriminant
from deformon.classify.discriminant.assumptions import Checks
from deformon.classify.discriminant.validation import Validation
from deformon.survey.notes import Note

# The probability of calling any new sample an outlier, if each does belong to one of the classes.
_OUTSIDER_RISK = 0.01


@dataclass(frozen=True, eq=False)
class Classification:
    """A fitted rule and how it does. `predictions` has a row for each of the `new` samples."""

    discriminant: Discriminant
    resubstitution: Validation
    leave_one_out: Validation
    checks: Checks
    new: pd.DataFrame
    predictions: pd.DataFrame
    notes: tuple[Note, ...]

    @property
    def training(self) -> pd.DataFrame:
        """A row for each training sample: its class, and its decision by resubstitution.

        The columns that start with `loo_` are those of leave-one-out cross-validation.
        """
        left_out = self.leave_one_out.samples.drop(columns="class").add_prefix("loo_")
        return pd.concat([self.resubstitution.samples, left_out], axis="columns")

    @property
    def summary(self) -> dict[str, Any]:
        """The rule's parameters, error rates and checks as plain data, for JSON."""
        model, box_m = self.discriminant, self.checks.box_m
        coefficients, separations = model.coefficients, model.separations
        return {
            "rule": model.rule.name,
            "covariance": "pooled" if model.normal.pooled else "separate",
            "classes": model.classes.tolist(),
            "features": model.features.tolist(),
            "counts": model.training.moments.counts.tolist(),
            "priors": model.rule.priors.tolist(),
            "costs": model.rule.costs.tolist(),
            "means": model.normal.means.tolist(),
            "covariances": model.covariances.tolist(),
            "coefficients": None if coefficients is None else coefficients.to_numpy().tolist(),
            "separations": None if separations is None else separations.to_dict("records"),
            "resubstitution": _rates(self.resubstitution),
            "leave_one_out": _rates(self.leave_one_out),
            "theoretical_error_rate": model.theoretical_error_rate,
            "normality": self.checks.normality.to_dict("records"),
            "normality_level": self.checks.normality_level,
            "box_m": None if box_m is None else asdict(box_m),
        }


def classify(
    model: Discriminant, new: pd.DataFrame | None, alpha: float, read: Sequence[Note]
) -> Classification:
    """Validate a fitted rule, test its assumptions, and apply it to new samples.

    new: a row for each sample to classify, or None.
    alpha: the significance level of the tests.
    read: the notes that arose in reading the tables, which the result repeats.
    """
    new = model.means[:0] if new is None else new
    checks, left_out = model.checks(alpha), model.leave_one_out()
    predictions = model.classify(new)
    notes = (*_outsiders(model, new), *_not_left_out(left_out), *checks.notes, *read)
    return Classification(model, model.resubstitution(), left_out, checks, new, predictions, notes)


def _rates(validation: Validation) -> dict[str, Any]:
    return {
        "errors": validation.errors,
        "error_rate": validation.error_rate,
        "mean_cost": validation.mean_cost,
        "confusion": validation.confusion.to_numpy().tolist(),
    }


def _not_left_out(left_out: Validation) -> Iterator[Note]:
    """A note on the samples without which their class or its covariance cannot be estimated."""
    undecided = left_out.samples[left_out.samples["decision"].isna()]
    if len(undecided):
        classes = undecided["class"].unique().tolist()
        yield Note.about("cannot_leave_out", undecided.index, classes=classes)


def _outsiders(model: Discriminant, new: pd.DataFrame) -> Iterator[Note]:
    """A note on the new samples that lie outside the prediction region of every class.

    Posteriors only compare the classes, so they can be confident of a sample that fits none. For a
    new member of class k, d² nₖ / (nₖ + 1) is Hotelling's T², which is f p / (f - p + 1) times an
    F(p, f - p + 1) variable. Here p counts the features, and f is the covariance's degrees of
    freedom. The new samples share `_OUTSIDER_RISK` equally (Bonferroni).
    """
    moments, p = model.training.moments, len(model.features)
    counts, f = moments.counts[:, None], moments.dof(model.normal.pooled)[:, None]
    squared = model.normal.distances(new[model.features].to_numpy(dtype=float)).squared
    ratio = special.fdtri(p, f - p + 1, 1 - _OUTSIDER_RISK / max(len(new), 1))
    limits = ratio * f * p / (f - p + 1) * (counts + 1) / counts
    if len(outside := np.flatnonzero((squared > limits).all(axis=0))):
        yield Note.about("unlike_every_class", new.index[outside])
