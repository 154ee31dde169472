"""Rates over a window of time, as limits take them."""

from typing import Any, NamedTuple

import numpy as np

from deformon.arrays import Floats, Integers, Mask

_SLACK = 0.1  # of the window: yesterday's round counts as a day ago, if it was a little later


class Rates(NamedTuple):
    values: Any
    """(T, n), by day."""
    spans: Floats
    """The days by which the change at the last epoch was divided, (n,)."""
    at_most: Any
    """The rate at the last epoch, (n,), if all the change since `start` came after `due`."""
    start: Integers
    """Each one's last reading up to `due`, (n,); `due` itself where it has none."""
    due: int
    """The epoch from which the last rate counts, for a point that was observed in it."""


def rates_over(values: Any, usable: Mask, days: Floats, window: float) -> Rates:
    """The change of (T, n) `values` since the reading one `window` earlier, by day.

    No change is divided by less than the window, so that an hour's noise is not taken for a day's
    movement. Where no reading lies within a tenth of a window of that time, there are two rates:
    since the last reading before it, and since the first one after it. The larger counts, so that
    a gap cannot hide a sudden movement. Only `usable` readings can be the earlier one.
    """
    count, n = values.shape
    epochs = np.arange(count)
    due = (np.searchsorted(days, days - window * (1 - 1e-9), side="right") - 1).clip(0)
    spans, following = days - days[due], np.minimum(due + 1, epochs)
    due = np.where(
        _too_long(spans, window) & _long_enough(days - days[following], window), following, due
    )
    spans = np.maximum(days - days[due], window)
    rates = values - values[due]
    rates *= 1 / spans[:, None]
    last = Rates(rates, np.full(n, spans[-1]), rates[-1].copy(), np.full(n, due[-1]), due[-1])

    loose = _too_long(spans, window) & (due + 1 < epochs)
    epoch, point = np.divmod(np.flatnonzero(~usable[due] | loose[:, None]), n)
    known = ~np.isnan(values[epoch, point])
    if not known.any():
        return last
    epoch, point = epoch[known], point[known]
    # The usable readings, point by point, between two that belong to no point.
    cells = np.concatenate([[-1], np.flatnonzero(usable.T), [count * n]])
    place = np.searchsorted(cells, point * count + due[epoch], side="right")
    before, after = (
        cells[place - 1] - point * count,
        np.minimum(cells[place] - point * count, epoch),
    )
    new, before = before < 0, before.clip(0)
    (long, far), (short, near) = (
        (days[epoch] - days[start], values[epoch, point] - values[start, point])
        for start in (before, after)
    )
    long = np.maximum(long, window)
    nearer = _long_enough(short, window) | (np.abs(near) / window > np.abs(far) / long)
    nearer = new | (_too_long(long, window) & nearer)
    divisors = np.where(nearer, window, long)
    rates[epoch, point] = np.where(nearer, near, far) / divisors

    now = epoch == count - 1
    last.spans[point[now]] = divisors[now]
    last.at_most[point[now]] = np.where(new, near, far)[now] / spans[-1]
    last.start[point[now]] = np.where(new, due[-1], before)[now]
    return last


def overshoots(values: Any, outliers: Mask) -> Mask:
    """Those of the (T, n) outliers that only overdo a jump, of which two thirds or more stay.

    Such a reading is off, but the sound reading after it bears out the sudden movement.
    """
    found, some = np.zeros_like(outliers), np.flatnonzero(outliers.any(axis=0))
    own, epochs = values[:, some], np.arange(len(values))[:, None]
    sound = ~outliers[:, some] & ~np.isnan(own)
    earlier = np.maximum.accumulate(np.where(sound, epochs, 0))
    later = np.minimum.accumulate(np.where(sound, epochs, len(values) - 1)[::-1])[::-1]
    before, after = (np.take_along_axis(own, each, axis=0) for each in (earlier, later))
    found[:, some] = 2 * np.abs(after - own) <= np.abs(after - before)
    return found & outliers


def _too_long(spans: Floats, window: float) -> Mask:
    return spans > window * (1 + _SLACK)


def _long_enough(spans: Floats, window: float) -> Mask:
    return spans >= window * (1 - _SLACK)
