"""Why a reading cannot be a movement: the signs that a fault of writing leaves in its numbers."""

import numpy as np
from numpy.typing import NDArray

from deformon.arrays import Floats, Integers, Mask, any_axis, ever, sample_of
from deformon.network.readings import LEAST_BLUNDER, SAMPLE, Readings, lengths, site_of
from deformon.survey.units import MM_PER_METRE

Causes = NDArray[np.int8]
NONE, WHOLE_METRES, NULL, SWAPPED, DIGIT, FAR = range(6)
"""Those from NULL on are blunders. WHOLE_METRES may be one, but is taken as a movement."""

LONGEST_MOVEMENT = 100.0, 1000.0
"""Metres. A mark may move as far as its site is large: always the first, never over the second."""

_NOISE = 6.0  # times the typical change of the quiet marks
_LOOSEST = 0.2  # metres that a slipped digit may leave over


def null_values(readings: Readings) -> Mask:
    """The coordinates, (T, s, k), that are exactly 0, or only nines such as -9999 and 999.999.

    Such a value is a real one if its mark has another reading next to it.
    """
    along = np.array(readings.axes) == "along"  # written in millimetres, and starting from 0
    written = readings.written * np.where(along, MM_PER_METRE, 1)
    nulls = _nines(written) | ((written == 0) & ~along & ~readings.designed[:, None, None])
    if not nulls.any():
        return np.asarray(nulls)
    null = np.fmax.reduce(np.where(nulls, written, np.nan))
    gaps = np.abs(written - null) * readings.units
    near = (gaps < np.where(null == 0, LEAST_BLUNDER, 10)) & (gaps > 0)
    return np.asarray(nulls & ~ever(near))


def null_throughout(coordinates: Floats, axes: tuple[str, ...]) -> Mask:
    """The marks, (m,), that have the same null value in the first and the last epoch.

    They show no change, so only their distance from the site gives them away. That has to be
    10 km for a 0, which is often the origin of a local grid.
    """
    first = coordinates[0]
    null = (first == coordinates[-1]) & ((first == 0) | (first <= -999))
    if null.any():
        null[null] = (first[null] == 0) | _nines(first[null])
        middle, size = site_of(first[sample_of(len(first), SAMPLE)])
        degrees = np.isin(axes, ("longitude", "latitude"))
        least = np.where(degrees, 0.1, np.where(first == 0, 10_000, LONGEST_MOVEMENT[0]))
        null &= np.abs(first - middle) > np.maximum(least, 10 * size)
    return any_axis(null)


def beyond_movement(readings: Readings, changes: Floats) -> Mask:
    """Whether (..., k) changes exceed the size of the site, in plan or in height."""
    up = np.array(readings.axes) == "up"
    size = np.where(up, readings.size, readings.size[~up].max(initial=0))
    return any_axis(np.abs(changes) > size.clip(*LONGEST_MOVEMENT))


def causes_of(
    readings: Readings, epoch: int, marks: Mask, changes: Floats, nulls: Mask, anchor: Integers
) -> Causes:
    """For some marks of one epoch, from their (c, k) changes since a sound reading.

    `nulls` are their null values, (c, k), and `anchor` is each mark's most plausible epoch, (s,).
    """
    size = lengths(changes)
    noise = np.maximum(_NOISE * readings.noise[epoch], size / 1000).clip(0.005, _LOOSEST)
    # The longest component, in metres or in the fifth decimal of a degree, which is about as much.
    axis = np.abs(np.nan_to_num(changes)).argmax(axis=1)
    along = np.arange(len(readings.axes)) == axis[:, None]
    metre = np.where(readings.units > 1, readings.units * 1e-5, 1)

    def is_multiple(step: Floats) -> Mask:
        return np.asarray(lengths(changes - along * step * np.round(changes / step)) < noise)

    # If the epochs differ in datum, only swapping the faulty one of the two readings undoes it.
    unswapped = np.minimum(
        lengths(changes + _swap(readings, readings.written[epoch, marks])),
        lengths(changes - _swap(readings, readings.written[anchor[marks], marks])),
    )
    signs = {
        NULL: lengths(changes * nulls) > 3 * lengths(changes * ~nulls),
        SWAPPED: unswapped < np.maximum(noise, size / 100).clip(max=LEAST_BLUNDER),
        DIGIT: is_multiple(10 * metre),
        FAR: beyond_movement(readings, changes),
        WHOLE_METRES: is_multiple(metre),
    }
    return np.select([*signs.values()], [*signs], NONE).astype(np.int8)


def _nines(values: Floats) -> Mask:
    sizes = np.abs(values)
    short = 10 ** np.ceil(np.log10(sizes.clip(99))) - sizes
    return np.isin(short.round(7), (1, 0.1, 0.01, 0.001, 0.0001))


def _swap(readings: Readings, written: Floats) -> Floats:
    """By how many metres (c, k) coordinates would move if their two plan axes were exchanged."""
    moves = np.zeros(written.shape)
    if len(readings.axes) > 1 and readings.axes[1] != "up":
        moves[:, :2] = (written[:, 1::-1] - written[:, :2]) * readings.units[:2]
    return np.nan_to_num(moves)
