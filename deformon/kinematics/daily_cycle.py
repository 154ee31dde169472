"""The daily cycle of a log: sun on a structure, or refraction on a line of sight.

It is too quick for the normal points of a long series, so it is fitted to the readings. The fit is
to their successive changes, in which a trend or a step has almost no part. It is tested against the
amplitudes at the neighbouring frequencies, which holds for noise of any colour.
"""

import numpy as np

from deformon.arrays import Floats
from deformon.kinematics.time_series import TimeSeries
from deformon.statistics.distributions import f_survival
from deformon.statistics.linear_model import ModelFit

_HARMONICS, _NEIGHBOURS = 2, 12
_LEVEL = 0.001


def daily_cycle(series: TimeSeries) -> Floats:
    """The amplitudes of `harmonics`, (n, k, 4), in metres; zero for a point that has no cycle.

    It takes a log of three days or more, with at least three readings a day.
    """
    days, (n, k, _) = series.days, series.values.shape
    if days[-1] - days[0] < 2.9 or np.median(np.diff(days)) > 0.34:
        return np.zeros((n, k, 2 * _HARMONICS))
    changes = np.diff(series.values)
    known, changes = ~np.isnan(changes), np.nan_to_num(changes)
    design = np.column_stack([np.diff(harmonics(days), axis=0), np.diff(days)])
    squares = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
    fit = ModelFit.of((known @ squares).reshape(n, k, 5, 5), changes @ design)
    left = (changes - fit.parameters @ design.T) * known

    step = max(1 / (days[-1] - days[0]), 0.03)
    frequencies = 1 + step * np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)
    frequencies = frequencies[(np.abs(frequencies - 1.075) < 0.7) & (frequencies != 1)]
    frequencies = frequencies[np.argsort(np.abs(frequencies - 1))[:_NEIGHBOURS]]
    others = np.diff(_waves(days, frequencies), axis=0)
    background = ((left @ others / (known @ others**2).clip(1e-30)) ** 2).mean(axis=2)
    statistic = (fit.parameters[..., [0, 2]] ** 2).mean(axis=2) / background.clip(1e-30)
    chance = f_survival(statistic, 2, others.shape[1]).min(axis=1) * k
    return np.asarray(fit.parameters[..., :-1] * (chance < _LEVEL)[:, None, None])


def harmonics(days: Floats) -> Floats:
    """The cosines of a day and of half a day, and then their sines, (T, 4)."""
    return _waves(days, np.arange(1, _HARMONICS + 1, dtype=float))


def _waves(days: Floats, frequencies: Floats) -> Floats:
    angles = 2 * np.pi * np.outer(days, frequencies)
    return np.hstack([np.cos(angles), np.sin(angles)])
