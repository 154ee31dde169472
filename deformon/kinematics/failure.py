"""The onset of a point's acceleration, and Fukuzono's inverse-velocity date of failure.

Voight's law, dv/dt = A v^α, makes v^(1-α) a straight line in time that reaches zero at failure.
Fukuzono's method takes α = 2. Means of readings are given the standard deviation of one reading,
so that errors which last do not pass for acceleration.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from deformon.arrays import Floats, Integers

FEWEST_READINGS = 7
WINDOWS = (5, 7, 10, 14, 20)
"""The numbers of stretches, of equal displacement, over which readings are averaged."""
EXPONENTS = (2.0, 1.7, 2.2)
"""Fukuzono's α, which gives the date, and the range of α that the interval allows for."""
VELOCITY_ERROR = 0.03
"""The relative departure of a true velocity from the law, which no instrument removes."""
SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class FailureForecast:
    """Times are on the scale of the given days. No date lies before the last reading."""

    onset: float
    day: float = math.nan
    """When 1 / v reaches zero; NaN, like its interval, unless 1 / v falls significantly."""
    earliest: float = math.nan
    latest: float = math.nan
    """Infinite if the readings set no limit."""
    velocity_days: Floats = field(default_factory=lambda: np.empty(0))
    inverse_velocities: Floats = field(default_factory=lambda: np.empty(0))
    """In days a metre, at `velocity_days`, from the window that gave the date."""
    line: tuple[float, float] = (math.nan, math.nan)
    """(a, b) of 1 / v = a + b × day."""


def forecast_failure(days: Floats, values: Floats, sigma: float) -> FailureForecast | None:
    """The forecast for one point, or None if it is not speeding up at its last readings.

    `days` (T,) ascend strictly. `values` (T,), in metres, grow as the point moves, are NaN
    where missing, and are free of outliers and cycles. `sigma` is a reading's standard deviation,
    white and correlated errors together; it is raised if the readings scatter more.
    """
    days, values = days[np.isfinite(values)], values[np.isfinite(values)]
    if len(days) < FEWEST_READINGS:
        return None
    sigma = max(sigma, _scatter(days, values), 1e-9)
    start = _last_slowing(days, values, sigma)
    days, values = days[start:], values[start:]
    if len(days) < FEWEST_READINGS:
        return None
    while not (creep := _fit_creep(days, values, sigma)).fits and len(days) > FEWEST_READINGS:
        keep = max(len(days) * 3 // 4, FEWEST_READINGS)
        days, values = days[-keep:], values[-keep:]
    # The last reading is unconfirmed: a blunder in it alone is no acceleration.
    if not (creep.accelerates and _fit_creep(days[:-1], values[:-1], sigma).accelerates):
        return None
    onset, smooth = creep.onset, creep.smooth
    since = days >= min(onset, days[-WINDOWS[0]])
    days, values, smooth, last = days[since], values[since], smooth[since], float(days[-1])

    windows = [_velocities(days - last, values, smooth, sigma, count) for count in WINDOWS]
    usable = [window for window in windows if window is not None]
    lines = [(window, line) for window in usable if (line := _line(window, 2.0)).falls]
    if 2 * len(lines) <= len(usable):
        return FailureForecast(onset)
    window, line = sorted(lines, key=lambda pair: pair[1].zero)[(len(lines) - 1) // 2]
    bounds = np.array([[_line(w, alpha).bounds for alpha in EXPONENTS] for w, _ in lines])
    zeros = [each.zero for _, each in lines]
    earliest = min(np.median(bounds[..., 0].min(axis=1)), *zeros)
    latest = max(np.median(bounds[..., 1].max(axis=1)), *zeros)
    return FailureForecast(
        onset,
        last + max(line.zero, 0.0),
        last + max(float(earliest), 0.0),
        last + max(float(latest), 0.0),
        last + window.days,
        1 / window.observed,
        (line.intercept - line.slope * last, line.slope),
    )


def _scatter(days: Floats, values: Floats) -> float:
    """A robust standard deviation, from how far each reading lies off its neighbours' chord."""
    share = (days[1:-1] - days[:-2]) / (days[2:] - days[:-2])
    off = values[1:-1] - (1 - share) * values[:-2] - share * values[2:]
    return float(1.4826 * np.median(np.abs(off) / np.sqrt(1 + share**2 + (1 - share) ** 2)))


def _means(starts: Integers, *arrays: Floats) -> list[Floats]:
    counts = np.diff(starts, append=len(arrays[0]))
    return [np.add.reduceat(array, starts) / counts for array in arrays]


def _recent_stretches(count: int) -> Integers:
    """The first indices of up to 50 stretches: single readings at the end, longer ones before."""
    back = np.arange(50) + np.geomspace(1, max(count - 49, 1), 50)
    return np.unique((count - np.rint(back)).clip(0).astype(np.intp))


def _last_slowing(days: Floats, values: Floats, sigma: float) -> int:
    """The index after which the velocity has never dropped by a fifth, beyond 4 sigma."""
    starts = _recent_stretches(len(days))
    t, s = _means(starts, days, values)
    index = np.arange(len(t))
    i, j, k = np.nonzero((index[:, None, None] < index[:, None]) & (index[:, None] < index))
    before, after = 0.8 / (t[j] - t[i]), 1 / (t[k] - t[j])
    drop = before * (s[j] - s[i]) - after * (s[k] - s[j])
    slowed = drop > 4 * sigma * np.sqrt(before**2 + (before + after) ** 2 + after**2)
    return int(starts[i[slowed].max() + 1]) if slowed.any() else 0


@dataclass(frozen=True)
class _Creep:
    onset: float
    smooth: Floats
    """The fitted values, (T,)."""
    accelerates: bool
    """The curve ends 3 sigma above its own best line, and is 4 times its error by the residuals."""
    fits: bool
    """The movement between any two stretches is met within 30 % and 4 standard deviations."""


def _fit_creep(days: Floats, values: Floats, sigma: float) -> _Creep:
    """Fit steady and then accelerating creep by least squares.

    The model is a line plus, from the onset t0, A (-ln(1 - u) - u) with u = (t - t0) / (tf - t0):
    steady creep that turns into Fukuzono's curve. Both t0 and tf are searched on a grid.
    """
    starts = _recent_stretches(len(days))
    t, s = _means(starts, days, values)
    onsets = days[starts[:-4], None, None]
    failures = days[-1] + (days[-1] - onsets) * np.geomspace(0.003, 10, 30)[:, None]

    def bend(days: Floats, onset: Floats, failure: Floats) -> Floats:
        u = (days - onset).clip(0) / (failure - onset)
        return np.asarray(-np.log1p(-u) - u)

    straight = np.linalg.qr(np.vander(t - t[-1], 2))[0]
    bends = bend(t, onsets, failures)
    bends, rest = (a - a @ straight @ straight.T for a in (bends, s - s[-1]))
    lengths = np.linalg.norm(bends, axis=2)
    scores = bends @ rest / lengths
    i, j = np.unravel_index(scores.argmax(), scores.shape)
    scatter = math.sqrt(max(rest @ rest - scores[i, j] ** 2, 0) / (len(t) - 4))
    amplitude, shape = scores[i, j] / lengths[i, j], (onsets[i, 0], failures[i, j])
    line = np.polyfit(t - t[-1], s - amplitude * bend(t, *shape), 1)
    smooth = np.polyval(line, days - t[-1]) + amplitude * bend(days, *shape)
    accelerates = amplitude * bends[i, j, -1] > 3 * sigma and scores[i, j] > 4 * scatter
    misses, moves = (np.abs(a - a[:, None]) for a in (rest - amplitude * bends[i, j], s))
    fits = (misses <= 0.3 * moves + 4 * math.sqrt(2) * sigma).all()
    return _Creep(float(onsets[i, 0, 0]), smooth, bool(accelerates), bool(fits))


@dataclass(frozen=True)
class _Velocities:
    days: Floats
    observed: Floats
    smooth: Floats
    relative_covariance: Floats


def _velocities(
    days: Floats, values: Floats, smooth: Floats, sigma: float, count: int
) -> _Velocities | None:
    """Velocities between the means of `count` stretches; None if they drown in the noise.

    Stretches of equal displacement give every velocity the same relative error, and shorten as
    the point speeds up, so that smoothing does not delay the date.
    """
    rising = np.maximum.accumulate(smooth)
    levels = np.linspace(rising[0], rising[-1], count, endpoint=False)
    starts = np.unique(
        np.minimum(np.searchsorted(rising, levels), len(days) - np.arange(count, 0, -1)).clip(0)
    )
    t, s, fitted = _means(starts, days, values, smooth)
    steps, fitted_steps, intervals = np.diff(s), np.diff(fitted), np.diff(t)
    clear = (fitted_steps > 3 * sigma) & (steps > 0)
    if clear.sum() < 4 or not clear[-1]:
        return None
    differences = np.diff(np.eye(len(t)), axis=0)[clear] * sigma / fitted_steps[clear, None]
    return _Velocities(
        (t[1:] - intervals / 2)[clear],
        (steps / intervals)[clear],
        (fitted_steps / intervals)[clear],
        differences @ differences.T + VELOCITY_ERROR**2 * np.eye(clear.sum()),
    )


@dataclass(frozen=True)
class _Line:
    intercept: float
    slope: float
    falls: bool
    bounds: tuple[float, float]
    """Fieller's 90 % interval of the zero."""

    @property
    def zero(self) -> float:
        return -self.intercept / self.slope


def _line(velocities: _Velocities, alpha: float) -> _Line:
    """The generalised least-squares line through v^(1-α), with errors scaled up to its misfit."""
    scale = (alpha - 1) * velocities.smooth ** (1 - alpha)
    weight = np.linalg.inv(velocities.relative_covariance) / np.outer(scale, scale)
    design, y = np.vander(velocities.days, 2, increasing=True), velocities.observed ** (1 - alpha)
    cofactors = np.linalg.inv(design.T @ weight @ design)
    a, b = solution = cofactors @ design.T @ weight @ y
    residuals, dof = y - design @ solution, len(y) - 2
    misfit = residuals @ weight @ residuals / dof

    def margin(tail: float) -> float:
        """The squared critical value, by the stated errors or by the residuals if greater."""
        return float(max(special.ndtri(tail) ** 2, misfit * special.stdtrit(dof, tail) ** 2))

    falls = b < 0 and b * b > margin(SIGNIFICANCE) * cofactors[1, 1]
    # The times t at which (a + b t)² is within the margin of its variance.
    (constant, linear), (_, square) = np.outer(solution, solution) - margin(0.05) * cofactors
    if b >= 0 or square <= 0:
        return _Line(float(a), float(b), False, (0.0, math.inf))
    half = math.sqrt(max(linear**2 - constant * square, 0))
    bounds = (float((-linear - half) / square), float((-linear + half) / square))
    return _Line(float(a), float(b), bool(falls), bounds)
