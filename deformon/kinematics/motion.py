"""What a point's whole series says: whether it moves, since when, and how fast."""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats, Integers, Mask
from deformon.kinematics.time_series import CREEP, STEP, TimeSeries
from deformon.statistics.distributions import f_critical, f_survival
from deformon.statistics.linear_model import ModelFit

# How the significance level is shared out among the models: a straight line, a step at any epoch,
# a creep from any epoch, and scatter of any other form, such as a seasonal one.
_LINE_SHARE, _STEP_SHARE, _CREEP_SHARE, _SCATTER_SHARE = 0.4, 0.2, 0.2, 0.2
# The factor by which a point may scatter more than stated, for over hundreds of epochs even 5 %
# would be significant; and the number of observations that the stated precision counts for beside
# the point's own. Per-point precision in a new datum is only approximate, and is trusted less.
_EXACT_LENIENCE, _APPROXIMATE_LENIENCE = (1.5, 10), (2.0, 3)
_CLEARLY = 0.01  # the level at which a step with a creep must beat either alone


@dataclass(frozen=True, eq=False)
class MotionTest:
    """The test of each of n points' series against constant positions."""

    p_value: Floats
    """The chance that any point of a stable network looks as unstable; NaN if not tested."""
    strength: Floats
    """The best model's quadratic form, which ranks the points where p-values underflow."""

    @classmethod
    def of(cls, series: TimeSeries, dof: float, *, approximate: bool) -> "MotionTest":
        """F-tests of the four models, with Bonferroni's allowance for the points and the onsets."""
        line = velocity(series)
        rank, onsets = np.maximum(line.rank, 1), np.maximum(series.observed.sum(axis=0) - 1, 1)
        step, creep = (series.fit_every_onset([model]).max(axis=0) for model in (STEP, CREEP))
        total, freedom = series.scatter
        freedom = freedom.clip(1)
        allowed, trust = _APPROXIMATE_LENIENCE if approximate else _EXACT_LENIENCE

        # A point that scatters about its best model more than stated is judged by that scatter,
        # up to where the scatter itself counts as movement.
        variance = (trust + total - np.maximum(step, creep)) / (trust + freedom - rank)
        expected = rank * variance.clip(1, allowed**2)
        irregular = total / freedom > allowed**2
        chances = [
            f_survival(line.quadratic_form / expected, rank, dof) / _LINE_SHARE,
            f_survival(step / expected, rank, dof) * onsets / _STEP_SHARE,
            f_survival(creep / expected, rank, dof) * onsets / _CREEP_SHARE,
            np.where(irregular, f_survival(total / freedom, freedom, dof) / _SCATTER_SHARE, 1),
        ]
        tested = line.rank > 0
        p_value = np.where(tested, np.minimum(np.min(chances, axis=0) * tested.sum(), 1), np.nan)
        return cls(p_value, np.max([step, creep, total - freedom], axis=0))


def velocity(series: TimeSeries) -> ModelFit:
    """The weighted straight line through each point's series. Its parameters are in m/d."""
    return series.fit(series.days[:, None])


def onsets(series: TimeSeries) -> Integers:
    """Each point's first epoch of the step, the creep, or both together, that fit it best."""
    step, creep, both = map(series.fit_every_onset, ([STEP], [CREEP], [STEP, CREEP]))
    # A creep with a step can start at either of two epochs, so it has to fit clearly better.
    k = series.values.shape[-1]
    both -= k * f_critical(_CLEARLY, k, np.inf)
    return np.asarray(1 + np.max([step, creep, both], axis=0).argmax(axis=0))


def recent_start(observed: Mask, days: Floats, span: float) -> Integers:
    """For (T, n) observations, each point's last one that lies `span` days before its latest.

    It is the point's first observation, if none lies so far back.
    """
    times = np.where(observed, days[:, None], -np.inf)
    early = times <= times.max(axis=0) - span + 1e-9
    return np.asarray((observed & (times >= np.where(early, times, -np.inf).max(axis=0))).argmax(0))
