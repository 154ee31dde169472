"""Find the readings that their neighbours in time contradict on both sides.

A reading is compared with the running median of its series, after the median rate is taken out.
A median follows any step and any steady or changing rate, and passes over a spike.
"""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats, Mask, medians
from deformon.kinematics.time_series import (
    ENOUGH_TO_LEARN,
    LOG_READINGS,
    TimeSeries,
    gapless,
    robust_rms,
)

FEWEST_READINGS = 5
"""Among fewer, a movement there and back is as likely as a bad reading."""
OUTLYING = 5.0
"""Standard deviations. Normal errors go beyond that in under one of 100,000 readings."""

_ABRUPT = 5.0  # times the changes beside it, for the first or the last reading
_LONG_GAP = 3.0  # times the next intervals, in which anything may have happened
_ONWARD = 3.0  # standard deviations


@dataclass(frozen=True, eq=False)
class Spikes:
    """How far each reading of n points in T epochs lies off its neighbours."""

    deviations: Floats
    """In metres, (n, k, T); zero where there is no reading."""
    sizes: Floats
    """Their length in standard deviations, (n, T)."""
    first: Mask
    """Each axis's first reading, (n, T), which has later neighbours only."""
    last: Mask
    scatter: Floats
    """From one reading to the next, (n, k), in stated standard deviations."""

    @classmethod
    def of(cls, series: TimeSeries) -> "Spikes":
        """The standard deviation is the largest of the stated one, the point's own from one
        reading to the next, and the median of those over the points."""
        seen, count = ~np.isnan(series.values), series.counts[..., None]
        order, place = gapless(seen), np.arange(len(series.days))
        start = len(place) - count
        values, variances = (
            np.take_along_axis(x, order, axis=2) for x in (series.values, series.variances)
        )
        days = series.days[order]
        rate = np.nan_to_num(medians(np.diff(values) / np.diff(days)))
        read, values = values, values - rate[..., None] * days
        changes = np.diff(values) / np.sqrt(variances[..., 1:] + variances[..., :-1])
        own = robust_rms(changes, series.rounding / series.sigmas)
        factor = np.fmax(np.fmax(own, medians(own.T)), 1)

        def at(index: np.ndarray, array: Floats = values) -> Floats:
            return np.take_along_axis(array, index.clip(0, len(place) - 1), axis=2)

        # Beyond either end the series goes on with its first or its last reading.
        wide = np.where(place < start, at(start), values)
        wide = np.pad(wide, [(0, 0), (0, 0), (2, 2)], mode="edge")
        a, b, c, d, e = (wide[..., i : i + len(place)] for i in range(5))
        if (long := count >= LOG_READINGS).any():
            lower = np.maximum(np.minimum(a, b), np.minimum(d, e))
            upper = np.minimum(np.maximum(a, b), np.maximum(d, e))
            b, d = np.where(long, lower, b), np.where(long, upper, d)
        off = values - np.clip(c, np.minimum(b, d), np.maximum(b, d))
        off *= count >= FEWEST_READINGS
        for end, inward, fewest in ((start, 1, ENOUGH_TO_LEARN), (0 * start + place[-1], -1, 6)):
            beside = at(end + inward * np.arange(1, 6))
            jump = at(end) - np.median(beside[..., :3], axis=2, keepdims=True)
            # A settlement is fastest at its start, and a slide at its end.
            pace = np.abs(np.diff(beside[..., :3])).mean(axis=2, keepdims=True)
            abrupt = (np.abs(jump) > _ABRUPT * pace) & (count >= fewest)
            gaps = np.abs(np.diff(at(end + inward * np.arange(6), days)))
            abrupt &= gaps[..., :1] < _LONG_GAP * np.median(gaps[..., 1:], axis=2, keepdims=True)
            if inward == 1:
                # A point that goes on the same way was settling, whatever its first change was.
                later = np.stack(
                    [
                        np.median(at(start + np.minimum(i + np.arange(3), count - 1), read), axis=2)
                        for i in (3, 7, LOG_READINGS - 3)
                    ],
                    axis=2,
                )
                onward = (at(start + 1, read) - later) * np.sign(jump)
                sigma = (factor * series.sigmas)[..., None]
                abrupt &= onward.max(axis=2, keepdims=True) < _ONWARD * np.minimum(
                    sigma, series.sigmas[..., None] * np.fmax(series.scatter, 1)[..., None]
                )
            abrupt &= np.abs(at(end) - beside[..., :1]) > np.abs(jump) / 2
            np.put_along_axis(off, end.clip(max=place[-1]), jump * abrupt, axis=2)

        deviations, ranks = np.empty(off.shape), np.cumsum(seen, axis=2)
        np.put_along_axis(deviations, order, np.nan_to_num(off), axis=2)
        squares = np.nansum(deviations**2 / (series.variances * factor[..., None] ** 2), axis=1)
        first, last = ((seen & (ranks == rank)).any(axis=1) for rank in (1, count))
        return cls(deviations, np.sqrt(squares), first, last, own)
