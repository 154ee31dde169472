"""Checks of what discriminant analysis assumes: normal classes, and equal covariances."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from deformon.arrays import Floats
from deformon.classify.discriminant.class_checks import estimated_classes
from deformon.classify.discriminant.samples import Training
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note

_MOST_TESTED = 5000  # beyond it, the p-value of Shapiro and Wilk's W is not known


@dataclass(frozen=True)
class BoxM:
    """Box's M, its corrected form that is χ² with `dof` degrees of freedom, and the p-value."""

    m: float
    chi_square: float
    dof: int
    p_value: float


@dataclass(frozen=True)
class Checks:
    """The tests, and a note for each assumption that fails.

    `normality` has Shapiro and Wilk's `w` and `p_value` for each `feature` and `class`, and for
    all samples together, where `class` is missing. A class's test fails below `normality_level`.
    `box_m` is None where a class has no regular covariance of its own.
    """

    normality: pd.DataFrame
    normality_level: float
    box_m: BoxM | None
    notes: tuple[Note, ...]


def check_assumptions(training: Training, pooled: bool, alpha: float) -> Checks:
    """Test each feature's normality in each class, and the equality of the classes' covariances.

    `alpha` is the significance level of the normality tests together, and of Box's M. Unequal
    covariances get a note only if the rule has `pooled` them.
    """
    if not 0 < alpha < 0.5:
        raise DeformonError("checks_alpha_range", alpha=alpha)
    normality = pd.DataFrame(
        _normality(training), columns=["feature", "class", "count", "w", "p_value"], dtype=object
    ).astype({"count": int, "w": float, "p_value": float})
    # Well separated classes are not normal together, so only the tests within classes count.
    # They share alpha (Bonferroni): else normal data would fail one of a dozen half the time.
    within = normality.dropna(subset=["class", "p_value"])
    level = alpha / max(len(within), 1)
    notes = [
        Note("not_normal", {"name": name, "features": list(rows["feature"]), "count": len(rows)})
        for name, rows in within[within["p_value"] < level].groupby("class", sort=False)
    ]
    box_m = _box_m(training)
    if box_m is None:
        notes.append(Note("covariances_untested"))
    elif pooled and box_m.p_value < alpha:
        notes.append(Note("covariances_differ", {"p_value": box_m.p_value}))
    return Checks(normality, level, box_m, tuple(notes))


def _normality(training: Training) -> Iterator[tuple[object, object, int, float, float]]:
    """Rows of feature, class (None for all samples together), count, W and p-value."""
    groups = [training.values[training.truth == k] for k in range(len(training.classes))]
    for column, feature in enumerate(training.features):
        for name, members in zip(
            [None, *training.classes], [training.values, *groups], strict=True
        ):
            yield feature, name, len(members), *_shapiro_wilk(members[:, column])


def _shapiro_wilk(values: Floats) -> tuple[float, float]:
    """W and its p-value; NaN for fewer than three values, or constant ones.

    More than `_MOST_TESTED` values are thinned evenly to that number.
    """
    from scipy import stats

    if len(values) > _MOST_TESTED:
        values = values[np.linspace(0, len(values) - 1, _MOST_TESTED, dtype=int)]
    if len(values) < 3 or not np.ptp(values):
        return np.nan, np.nan
    # Scaled, since scipy takes a range under 1e-19 for none.
    result = stats.shapiro((values - values[0]) / np.ptp(values))
    return float(result.statistic), float(result.pvalue)


def _box_m(training: Training) -> BoxM | None:
    """Box's test that g classes have one covariance in p features; None if a class's is singular.

    With Σ the pooled covariance, and Σₖ that of the nₖ samples of class k,

        M = (n - g) ln |Σ| - ∑ (nₖ - 1) ln |Σₖ|
        c = (∑ 1 / (nₖ - 1) - 1 / (n - g)) (2p² + 3p - 1) / (6 (p + 1) (g - 1))

    and (1 - c) M is approximately χ² with (g - 1) p (p + 1) / 2 degrees of freedom.
    """
    try:
        separate = estimated_classes(training, pooled=False)
    except DeformonError:
        return None
    moments = training.moments
    (g, p), each = moments.means.shape, moments.dof(pooled=False)
    pooled = moments.classes(pooled=True).whitenings[0].log_determinant
    m = max(float(each @ [pooled - own.log_determinant for own in separate.whitenings]), 0)
    excess = (1 / each).sum() - 1 / each.sum()
    chi_square = float(m * (1 - excess * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * (g - 1))))
    dof = (g - 1) * p * (p + 1) // 2
    return BoxM(m, chi_square, dof, float(special.chdtrc(dof, chi_square)))
