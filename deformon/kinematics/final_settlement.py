"""Where a slowing settlement will end: three classical values, and one estimate with an interval.

Shapes use S series of B readings. `days` (S, B) ascend along each row, `values` (S, B) are in
metres, of either sign and with any offset, and `weight` (S, B, B) is their inverse covariance,
with zero rows and columns where a reading is missing. Final values have the offset of `values`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from deformon.arrays import Floats, Integers, Mask, diagonals

Curve = Callable[[Floats], Floats]
"""The share of the settlement still to come, as a function of the time factor x = rate × t."""

FEWEST_READINGS = 5
PRIOR_DOF = 4
"""The stated weight counts as this many residuals in the estimate of the variance factor."""
SHAPE_ERROR = 0.1
"""The relative error of the settlement still to come, for lying between two of the curves."""
MOST_UNBOUNDED = 0.1
"""No estimate is given if an endless course has a greater probability than this."""
MOST_TO_COME = 3.0
"""Nor if the interval reaches further than this many times the settlement that was observed."""
LOG_RATES = (np.log(0.02), np.log(500.0))
"""The uniform prior of ln x at the last reading: from nearly straight to long since at rest."""


def _terzaghi(x: Floats) -> Floats:
    """1 - U of one-dimensional consolidation, with x = π² Tv / 4. The error is below 1e-5."""
    first = np.exp(-np.minimum(x, 50))
    late = 8 / np.pi**2 * (first + np.exp(-np.minimum(9 * x, 50)) / 9)
    return np.where(x < 0.25, 1 - 4 * np.sqrt(x / np.pi**3), late)


def _exponential(x: Floats) -> Floats:
    return np.exp(-np.minimum(x, 50))


def _hyperbola(x: Floats) -> Floats:
    return 1 / (1 + x)


def _logarithm(x: Floats) -> Floats:
    return -np.log1p(x)


CURVES: dict[Curve, float] = {
    _exponential: 0.3,
    _hyperbola: 0.3,
    _terzaghi: 0.1,
    lambda x: 0.8 * _exponential(x) + 0.2 / np.sqrt(1 + x): 0.1,  # with secondary creep
    lambda x: 1 / (1 + x / 2) ** 2: 0.06,
    lambda x: 1 / np.sqrt(1 + 2 * x): 0.04,
    _logarithm: 0.1,
}
"""With their prior probabilities. The last has no end."""


@dataclass(frozen=True)
class FinalSettlement:
    """Each field is (S,), in metres, and NaN where the method gives no final value."""

    hyperbola: Floats
    asaoka: Floats
    three_point: Floats
    estimate: Floats
    """The posterior median over all the curves."""
    sd: Floats
    """The interval's width over 3.92. The interval is often lopsided, and says more."""
    low: Floats
    """With `high`, the 95 % interval; low <= high whatever the sign."""
    high: Floats


def final_settlement(days: Floats, values: Floats, weight: Floats) -> FinalSettlement:
    """The final values. `days` count from the last change of load; earlier readings are unused.

    Every curve offset + amplitude × remaining(rate × t) is fitted on a grid of rates, and counts
    by its prior probability times its likelihood. A series needs five readings.
    """
    results = np.full((7, len(days)), np.nan)
    for rows, readings in _batches(days, values, weight, since=0.0):
        with np.errstate(divide="ignore", invalid="ignore"):
            results[:, rows] = [*_classical(readings), *_posterior(readings)]
    return FinalSettlement(*results)


def last_load_change(days: Floats, values: Floats, weight: Floats) -> Floats:
    """The day (S,) of the reading from which each series follows one slowing curve.

    Up to 12 starts are tried. A start costs the χ² of the best curve from there on, plus 2 for
    each reading that it drops, plus 6 if it drops any. A series that is at rest from there on
    starts at its last movement instead. NaN for fewer than five readings.
    """
    result = np.full(len(days), np.nan)
    for rows, readings in _batches(days, values, weight, since=-np.inf):
        count = readings.used.sum(axis=1)
        spare = count - FEWEST_READINGS
        dropped = np.rint(np.linspace(0, spare, min(spare.max() + 1, 12))).astype(np.intp)
        starts = np.array([readings.day_of(index) for index in dropped])
        squares = np.empty(starts.shape)
        for index, start in enumerate(starts):
            tail = readings.since(start)
            fits = [_fit(tail, curve, 7) for curve in (_exponential, _hyperbola, _logarithm)]
            if index == 0:  # A late start would let its steep beginning pass for a last lift.
                fits.append(_fit(tail, _terzaghi, 32))
            squares[index] = np.min([fit.squares.min(axis=1) for fit in fits], axis=0)
        # The best-fitting tail shows, with a margin, by how much the weight is too optimistic.
        factor = (squares / special.chdtri(count - dropped - 3, 0.9)).min(axis=0).clip(1)
        cost = squares / factor + 2 * dropped + 6 * (dropped > 0)
        best = starts[cost.argmin(axis=0), np.arange(len(rows))]
        result[rows] = np.minimum(best, _last_movement(readings, factor))
    return result


@dataclass(frozen=True)
class _Readings:
    days: Floats
    values: Floats
    used: Mask
    root: Floats
    """L of weight = L Lᵀ. Entry i of rᵀL holds only readings from i on, so dropping the first
    columns of L gives the right weight for the later readings alone."""

    def since(self, start: Floats) -> "_Readings":
        used = self.used & (self.days >= start[:, None])
        first = used.any(axis=0).argmax()
        days, used = (self.days - start[:, None])[:, first:], used[:, first:]
        root = self.root[:, first:, first:] * used[:, None]
        return _Readings(days * used, self.values[:, first:], used, root)

    def day_of(self, index: Integers) -> Floats:
        """The day of each series' used reading of this index, (S,)."""
        column = (self.used.cumsum(axis=1) > index[:, None]).argmax(axis=1)
        return np.asarray(self.days[np.arange(len(column)), column])


def _batches(
    days: Floats, values: Floats, weight: Floats, since: float
) -> Iterator[tuple[Integers, _Readings]]:
    """The series that have enough readings, a few at a time so that they stay in the cache."""
    present = diagonals(weight) > 0
    used = present & (days >= since)
    enough = np.flatnonzero(used.sum(axis=1) >= FEWEST_READINGS)
    size = max(4000 // max(days.shape[1], 1), 1)
    for rows in (enough[start : start + size] for start in range(0, len(enough), size)):
        root = np.linalg.cholesky(weight[rows] + np.eye(days.shape[1]) * ~present[rows, None])
        known = (np.where(used[rows], array[rows], 0.0) for array in (days, values))
        yield rows, _Readings(next(known), next(known), used[rows], root * used[rows, None])


def _last_movement(readings: _Readings, factor: Floats) -> Floats:
    """The last day (S,) from which a constant fails the χ² test at 1e-6; else the first day."""
    centred = readings.values - readings.values.mean(axis=1, keepdims=True, where=readings.used)
    ones, y = readings.root.sum(axis=1), (centred[:, None] @ readings.root)[:, 0]
    sums = np.array([y * y, y * ones, ones * ones, readings.used])
    yy, y1, total, count = sums[..., ::-1].cumsum(axis=2)[..., ::-1]
    squares = (yy - y1**2 / (total + 1e-100)) / factor[:, None]
    moves = special.chdtrc((count - 1).clip(1), squares.clip(0)) < 1e-6
    return readings.day_of(((moves & readings.used).sum(axis=1) - 1).clip(0))


@dataclass(frozen=True)
class _CurveFits:
    """One curve's generalised least-squares fits at G rates, each (S, G)."""

    log_rates: Floats
    squares: Floats
    final: Floats
    cofactor: Floats
    """Of the final value."""
    to_come: Floats
    observed: Floats
    """The fitted movement between the first reading and the last."""


def _fit(readings: _Readings, curve: Curve, count: int) -> _CurveFits:
    """Fit at `count` rates, narrowed step by step to those that are not ruled out."""
    rows = np.arange(len(readings.days))
    first = readings.day_of(np.zeros_like(rows))[:, None]
    last = readings.days.max(axis=1, keepdims=True)
    times = np.hstack([first, last, readings.days]) / last
    # Take the offset out of the whitening, once.
    ones = readings.root.sum(axis=1)[:, :, None]
    total = (ones**2).sum(axis=1)
    mean = readings.root @ ones / total[:, None]
    root = readings.root - mean * ones.swapaxes(1, 2)
    level = (readings.values[:, None] @ mean)[:, 0]
    values = ((readings.values - level)[:, None] @ root).swapaxes(1, 2)
    dof = readings.used.sum(axis=1, keepdims=True) + PRIOR_DOF - 2

    low, high = (np.full(len(rows), bound) for bound in LOG_RATES)
    for _ in range(8):
        log_rates = np.linspace(low, high, count, axis=1)
        remaining = curve(np.exp(log_rates)[:, :, None] * times[:, None])
        whitened = remaining[..., 2:] @ root
        normal = np.einsum("sgb,sgb->sg", whitened, whitened) + 1e-100
        amplitude = (whitened @ values)[..., 0] / normal
        squares = ((values**2).sum(axis=1) - amplitude**2 * normal).clip(0)
        misfit = dof * np.log(PRIOR_DOF + squares)
        likely = misfit <= misfit.min(axis=1, keepdims=True) + 12
        low = log_rates[rows, (likely.argmax(axis=1) - 1).clip(0)]
        high = log_rates[rows, (count - likely[:, ::-1].argmax(axis=1)).clip(max=count - 1)]
        if (likely.sum(axis=1) > count // 2).all():
            break
    centre = (remaining[..., 2:] @ mean)[..., 0]
    return _CurveFits(
        log_rates,
        squares,
        level - amplitude * centre,
        1 / total + centre**2 / normal,
        -amplitude * remaining[..., 1],
        amplitude * (remaining[..., 1] - remaining[..., 0]),
    )


def _posterior(readings: _Readings) -> Floats:
    """The estimate, its standard deviation and its interval, (4, S), from a mixture of normals."""
    fits = [_fit(readings, curve, 16) for curve in CURVES]
    dof = readings.used.sum(axis=1, keepdims=True) + PRIOR_DOF - 2
    factor = (PRIOR_DOF + np.array([fit.squares for fit in fits])) / (dof - 2)
    widths = np.array([np.ptp(fit.log_rates, axis=1, keepdims=True) for fit in fits])
    log_mass = np.log(np.reshape([*CURVES.values()], (-1, 1, 1)) * widths) - dof / 2 * np.log(
        factor
    )
    mass = np.exp(log_mass - log_mass.max(axis=(0, 2), keepdims=True))
    unbounded = mass[-1].sum(axis=1) / mass.sum(axis=(0, 2))

    fits, mass = fits[:-1], mass[:-1] / mass[:-1].sum(axis=(0, 2), keepdims=True)
    final = np.array([fit.final for fit in fits])
    to_come = np.array([fit.to_come for fit in fits])
    variance = factor[:-1] * [fit.cofactor for fit in fits] + (SHAPE_ERROR * to_come) ** 2
    # Each rate stands for those half way to its neighbours.
    sd = np.sqrt(variance + np.gradient(final, axis=2) ** 2 / 12)
    observed = np.abs((mass * [fit.observed for fit in fits]).sum(axis=(0, 2)))
    present = (mass * (final - to_come)).sum(axis=(0, 2))

    shares = np.array([0.5, 0.025, 0.975])[:, None]
    quantiles, step = np.tile(present, (3, 1)), MOST_TO_COME * observed
    for _ in range(16):
        below = (mass * special.ndtr((quantiles[:, None, :, None] - final) / sd)).sum(axis=(1, 3))
        quantiles += np.where(below < shares, step, -step)
        step = step / 2
    estimate, low, high = quantiles
    bounded = np.abs(quantiles - present).max(axis=0) < MOST_TO_COME * observed
    answer = [estimate, (high - low) / 3.92, low, high]
    return np.where(bounded & (unbounded <= MOST_UNBOUNDED), answer, np.nan)


def _classical(readings: _Readings) -> Floats:
    """The hyperbola's, Asaoka's and the three-point value, (3, S), by ordinary least squares.

    With t and s counted from the first reading: the line t / s = a + b t gives 1 / b. The line
    s[i] = β0 + β1 s[i-1], at up to ten equal intervals, gives β0 / (1 - β1). The first, middle
    and last day give s3 + d2² / (d1 - d2), where d1 = s2 - s1 and d2 = s3 - s2.
    """
    order = np.argsort(~readings.used, axis=1, kind="stable")
    days, values = (np.take_along_axis(a, order, axis=1) for a in (readings.days, readings.values))
    used = np.take_along_axis(readings.used, order, axis=1)
    t, s, last = days - days[:, :1], values - values[:, :1], used.sum(axis=1, keepdims=True) - 1
    sign = np.sign(np.take_along_axis(s, last, axis=1))
    s = s * sign

    def interpolated(shares: Floats) -> Floats:
        at = shares * np.take_along_axis(t, last, axis=1)
        after = ((t[:, None] < at[..., None]) & used[:, None]).sum(axis=2).clip(1, last)
        t0, t1, s0, s1 = (np.take_along_axis(a, after - i, axis=1) for a in (t, s) for i in (1, 0))
        return np.asarray(s0 + (s1 - s0) * (at - t0) / (t1 - t0))

    a, b = _line(t, t / s, used & (s > 0))
    intervals = last.clip(max=10)
    even = interpolated(np.arange(11) / intervals)
    beta0, beta1 = _line(even[:, :-1], even[:, 1:], np.arange(10) < intervals)
    _, s2, s3 = interpolated(np.array([0, 0.5, 1])).T
    ratio = (s3 - s2) / s2
    finals = np.array([1 / b, beta0 / (1 - beta1), s3 + (s3 - s2) * ratio / (1 - ratio)])
    applies = np.array([(a > 0) & (b > 0), (beta1 > 0) & (beta1 < 1), (ratio >= 0) & (ratio < 1)])
    # A straight line passes those tests by rounding alone.
    return np.where(applies & (finals < 1e6 * s3), values[:, 0] + sign[:, 0] * finals, np.nan)


def _line(x: Floats, y: Floats, used: Mask) -> tuple[Floats, Floats]:
    """The intercept and slope of each row's regression line."""
    x_mean, y_mean = (np.sum(a, axis=1, where=used) / used.sum(axis=1) for a in (x, y))
    x = x - x_mean[:, None]
    slope = np.sum(x * y, axis=1, where=used) / np.sum(x * x, axis=1, where=used)
    return y_mean - slope * x_mean, slope
