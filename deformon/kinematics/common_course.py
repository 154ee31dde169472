"""The curve that many points of a site follow together.

One point's bend may be a lasting error. The same bend in all of them is the structure's, and must
not be learnt as noise.
"""

import numpy as np
from scipy import special

from deformon.arrays import sample_of
from deformon.kinematics.time_series import TimeSeries

_SAMPLE = 60  # points
_LEVEL = 0.01
_LARGE = 6.0  # standard deviations of change, beyond which a point weighs no more


def common_curve(series: TimeSeries) -> TimeSeries | None:
    """The weighted mean of the points' departures from their own lines, if they agree on it.

    The weights w follow the points' velocities, or else are 1 for one axis. With departures r,
    the ratio Σₜ (Σ w r)² / Σₜ Σ (w r)² is about 1 for independent errors of any kind, and reaches
    the number of points if they all bend alike.
    """
    some = series.select(sample_of(len(series), _SAMPLE) & ~series.resets.any(axis=1))
    (n, k, length), days = some.values.shape, series.days
    values = (some.values / some.sigmas[..., None]).reshape(n * k, length)
    seen = ~np.isnan(values)
    counts = seen.sum(axis=1, keepdims=True).clip(1)
    values, times = (
        (x - (x * seen).sum(axis=1, keepdims=True) / counts) * seen
        for x in (np.nan_to_num(values), days)
    )
    slopes = (values * times).sum(axis=1) / (times**2).sum(axis=1).clip(1e-30)
    values -= slopes[:, None] * times

    weights = np.vstack([np.tanh(slopes * days[-1] / _LARGE), np.tile(np.eye(k), n)]) * (
        2 * counts[:, 0] > length
    )
    sums, squares = weights @ values, weights**2 @ values**2
    ratios = (sums**2).sum(axis=1) / squares.sum(axis=1).clip(1e-30)
    best, dof = ratios.argmax(), min(length - 2, 3)
    if ratios[best] * dof < special.chdtri(dof, _LEVEL):
        return None
    own = weights[best] / np.abs(weights[best]).max()
    total = np.where((total := own**2 @ seen) > 0, total, np.nan)
    curve, variances = (own @ values / total)[:, None, None], np.nan_to_num(1 / total)
    return TimeSeries.of(days, curve, variances[:, None, None, None], 0)
