"""`Discriminant`: classes and a rule, with the user's names on every result."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from deformon.arrays import Floats, Integers
from deformon.classify.discriminant import leave_one_out
from deformon.classify.discriminant.assumptions import Checks, check_assumptions
from deformon.classify.discriminant.class_checks import estimated_classes, given_classes
from deformon.classify.discriminant.classes import Distances, NormalClasses
from deformon.classify.discriminant.rule_checks import Costs, Priors, checked_rule
from deformon.classify.discriminant.rules import Rule, first_highest
from deformon.classify.discriminant.samples import Training, sample_values
from deformon.classify.discriminant.validation import Validation
from deformon.language import Option
from deformon.statistics.bayes import bayes_error
from deformon.survey.errors import DeformonError, check_choice, listed


@dataclass(frozen=True, eq=False)
class Discriminant:
    """A rule that assigns samples to normal classes. Make one with `fit` or `from_parameters`.

    Methods take samples as a DataFrame, whose columns are found by title, as an array with a row
    for each, or as one sample. They return a row for each sample.

    >>> rule = Discriminant.from_parameters([[5, 1], [3, -2]], [[5.8, 2.1], [2.1, 7.6]])
    >>> rule.classify([6, 0]).round(4)
       decision     p_1     p_2    d2_1    d2_2
    0         1  0.6491  0.3509  0.4437  1.6738
    """

    classes: pd.Index
    features: pd.Index
    normal: NormalClasses
    rule: Rule
    fitted_to: Training | None = None

    @classmethod
    def fit(
        cls,
        samples: Any,
        label: Any,
        *,
        features: Sequence[Any] | None = None,
        covariance: str = "pooled",
        rule: str = "bayes",
        priors: Priors = None,
        costs: Costs = None,
    ) -> "Discriminant":
        """Estimate the classes from a table and its column `label`, or an array and its labels.

        features: columns to use; by default all numbers but names, serial numbers and dates.
        covariance: `pooled` (divisor n - g) or `separate` (divisor nₖ - 1).
        rule: `bayes`, or the nearest class by Mahalanobis (`distance`) or `euclidean` distance.
        priors: `proportional` (the default), `equal`, or one for each class.
        costs: `costs[true][chosen]`, as a matrix or nested mapping. Mistakes not named cost 1.
        """
        check_choice(Option("covariance"), covariance, ("pooled", "separate"))
        training = Training.of(samples, label, features)
        normal = estimated_classes(training, pooled=covariance == "pooled")
        chosen = checked_rule(rule, priors, costs, training.classes, training.moments.counts)
        return cls(training.classes, training.features, normal, chosen, training)

    @classmethod
    def from_parameters(
        cls,
        means: Any,
        covariance: Any,
        *,
        classes: Sequence[Any] | None = None,
        features: Sequence[Any] | None = None,
        rule: str = "bayes",
        priors: Priors = None,
        costs: Costs = None,
    ) -> "Discriminant":
        """From known means (g, p), with one covariance (p, p) or one for each class (g, p, p).

        Classes are 1, 2, ... unless named, and priors equal unless given.
        """
        normal, names, titles = given_classes(means, covariance, classes, features)
        return cls(names, titles, normal, checked_rule(rule, priors, costs, names, None))

    @property
    def means(self) -> pd.DataFrame:
        return pd.DataFrame(self.normal.means, self.classes, self.features)

    @property
    def covariances(self) -> Floats:
        """One matrix for each class, (g, p, p); under a pooled covariance all are the same."""
        return np.broadcast_to(self.normal.covariances, (*self.means.shape, len(self.features)))

    @property
    def priors(self) -> "pd.Series[float]":
        return pd.Series(self.rule.priors, self.classes, name="prior")

    @property
    def costs(self) -> pd.DataFrame:
        """By true class (rows) and decision (columns)."""
        return pd.DataFrame(self.rule.costs, self.classes, self.classes)

    @property
    def coefficients(self) -> pd.DataFrame | None:
        """Each class's linear function: a factor for each feature, then the `constant`.

        The largest function wins, costs aside. The Bayes rule's constant includes ln(prior).
        None under separate covariances, where the functions are quadratic.
        """
        if not self._metric.pooled:
            return None
        factors, constants = self._metric.linear_functions()
        if self.rule.name == "bayes":
            constants = constants + np.log(self.rule.priors)
        functions = np.column_stack([factors, constants])
        return pd.DataFrame(functions, self.classes, [*self.features, "constant"])

    @property
    def theoretical_error_rate(self) -> float | None:
        """For two classes with one covariance: Φ(-D/2), or its form for priors and costs."""
        return self.rule.error_rate(self.normal)

    @property
    def separations(self) -> pd.DataFrame | None:
        """For each pair of classes with one covariance, the distance D and Bayes error Φ(-D/2)."""
        if not self.normal.pooled:
            return None
        first, second = np.array(list(combinations(range(len(self.classes)), 2))).T
        distance = np.sqrt(self.normal.between[first, second])
        pairs = {"class": self.classes[first], "other": self.classes[second]}
        return pd.DataFrame(
            {**pairs, "mahalanobis": distance, "bayes_error": bayes_error(distance)}
        )

    def squared_distances(self, samples: Any) -> pd.DataFrame:
        """d² to each class: Mahalanobis, or Euclidean under that rule."""
        distances, rows = self._distances(samples, self._metric)
        return pd.DataFrame(distances.squared.T, rows, self.classes, copy=False)

    def posteriors(self, samples: Any) -> pd.DataFrame:
        """Each class's probability, given the sample. The distance rules have equal priors."""
        distances, rows = self._distances(samples, self.normal)
        return pd.DataFrame(self.rule.posteriors(distances).T, rows, self.classes, copy=False)

    def scores(self, samples: Any) -> pd.DataFrame:
        """What the rule maximises. The boundaries lie where the two highest scores are equal."""
        distances, rows = self._distances(samples, self._metric)
        return pd.DataFrame(self.rule.scores(distances).T, rows, self.classes, copy=False)

    def predict(self, samples: Any) -> "pd.Series[Any]":
        """The class that the rule chooses. An exact tie goes to the earlier class."""
        values, rows = sample_values(samples, self.features, self.normal.reach)
        chosen = self._chosen(self._metric.relative_distances(values))
        return pd.Series(self.classes.take(chosen), rows, name="decision", copy=False)

    def classify(self, samples: Any) -> pd.DataFrame:
        """`decision`, the Bayes rule's posteriors `p_<class>`, and distances `d2_<class>`."""
        distances, rows = self._distances(samples, self._metric)
        return self._table(distances, self._chosen(distances), rows)

    def resubstitution(self) -> Validation:
        """The rule applied to its own training samples, which flatters it."""
        return self._validation(self._metric.distances(self.training.values))

    def leave_one_out(self) -> Validation:
        """Each training sample judged by the rule fitted to the others, with the priors held."""
        euclidean = self.rule.name == "euclidean"
        update = leave_one_out.euclidean if euclidean else leave_one_out.mahalanobis
        return self._validation(update(self.normal, self.training))

    def checks(self, alpha: float = 0.05) -> Checks:
        """Shapiro-Wilk for each feature and Box's M, with a note for each that fails."""
        return check_assumptions(self.training, self.normal.pooled, alpha)

    @property
    def training(self) -> Training:
        if self.fitted_to is None:
            raise DeformonError("rule_not_fitted")
        return self.fitted_to

    def __repr__(self) -> str:
        covariance = "pooled" if self.normal.pooled else "separate"
        return (
            f"Discriminant(classes=[{listed(self.classes)}], features=[{listed(self.features)}], "
            f"covariance={covariance!r}, rule={self.rule.name!r})"
        )

    @property
    def _metric(self) -> NormalClasses:
        return self.normal.euclidean() if self.rule.name == "euclidean" else self.normal

    def _distances(self, samples: Any, metric: NormalClasses) -> tuple[Distances, pd.Index]:
        values, rows = sample_values(samples, self.features, self.normal.reach)
        return metric.distances(values), rows

    def _chosen(self, distances: Distances) -> Integers:
        # Rounding must not settle a tie. The margin follows the scale of Euclidean distances.
        return first_highest(
            self.rule.scores(distances), 1e-12 * min(self._metric.between.max(), 1e3)
        )

    def _table(self, distances: Distances, chosen: Integers, rows: pd.Index) -> pd.DataFrame:
        blocks = {"p": self.rule.posteriors(distances)} if self.rule.name == "bayes" else {}
        columns = {
            f"{prefix}_{name}": values
            for prefix, block in (blocks | {"d2": distances.squared}).items()
            for name, values in zip(self.classes, block, strict=True)
        }
        decisions = self.classes.take(chosen).where(chosen >= 0)
        return pd.DataFrame({"decision": decisions, **columns}, rows, copy=False)

    def _validation(self, distances: Distances) -> Validation:
        chosen = self._chosen(distances)
        table = self._table(distances, chosen, self.training.rows)
        return Validation.of(table, self.training.truth, chosen, self.classes, self.rule.costs)
