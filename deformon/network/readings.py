"""A campaign's readings, made comparable for the search for blunders before any datum is known."""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats, Integers, Mask, any_axis, medians, sample_of, squared_lengths
from deformon.survey.axes import LOCAL_AXES
from deformon.transformations.similarity import SHIFT_OF_AXIS, helmert_fit, usable_parameters

LEAST_BLUNDER = 0.9
"""Metres: a slip of one metre, less its noise. No smaller change is looked at."""
SAMPLE = 2000
"""So many marks are enough to show what is usual on a site."""

_METRES_PER_DEGREE = 111_200.0
_ORDINARY_CHANGE = 0.02  # metres; epochs in which three marks change by less share their datum


@dataclass(frozen=True, eq=False)
class Readings:
    """Those of the s marks that changed by a metre in T epochs, and what the other marks show."""

    marks: Mask
    """Which of the campaign's marks they are, (m,)."""
    axes: tuple[str, ...]
    written: Floats
    """Their coordinates as the files have them, (T, s, k)."""
    units: Floats
    """The metres in one unit of each axis, (k,). It is 1 except for degrees."""
    positions: Floats
    """In metres from the middle of the site, (T, s, k), with a difference of datum taken out."""
    size: Floats
    """The extent of the site along each axis, (k,), in metres."""
    noise: Floats
    """By how much the quiet marks typically changed in each epoch, (T,), in metres."""
    designed: Mask
    """The epochs that hold mostly whole numbers, among which an exact 0 is no surprise, (T,)."""

    @classmethod
    def of(cls, coordinates: Floats, axes: tuple[str, ...]) -> "Readings | None":
        """From (T, m, k) coordinates. None if no mark changed by a metre, which is usual."""
        units, metres = _in_metres(coordinates, axes)
        if not (changed := _changed(metres)).any():
            return None
        sample = sample_of(len(changed), SAMPLE)
        aligned, noise = _aligned(metres, axes, sample)
        if aligned is not metres and not (changed := changed & _changed(aligned)).any():
            return None
        middle, size = site_of(aligned[:, sample].reshape(-1, len(axes)))
        values = np.nan_to_num(coordinates[:, sample]).reshape(len(coordinates), -1)
        return cls(
            changed,
            axes,
            coordinates[:, changed],
            units,
            aligned[:, changed] - middle,
            size,
            noise,
            2 * np.count_nonzero(values % 1, axis=1) <= np.count_nonzero(values, axis=1),
        )


def site_of(positions: Floats) -> tuple[Floats, Floats]:
    """The middle of (n, k) positions, and their extent: four times the median distance from it.

    That is the whole extent of evenly spread marks, and a few wild ones do not change it.
    """
    middle = _median(positions)
    return middle, 4 * _median(np.abs(positions - middle))


def lengths(vectors: Floats) -> Floats:
    """Of (..., k) vectors, in which NaN counts as 0."""
    return np.sqrt(squared_lengths(np.where(np.isnan(vectors), 0, vectors)))


def _in_metres(coordinates: Floats, axes: tuple[str, ...]) -> tuple[Floats, Floats]:
    """Each axis's unit, and the coordinates with degrees as lengths at the site's latitude."""
    units = np.ones(len(axes))
    if axes[:2] != ("longitude", "latitude"):
        return units, coordinates
    longitude, latitude = _median(coordinates[0, :SAMPLE, :2])
    units[:2] = _METRES_PER_DEGREE * np.array([np.cos(np.radians(latitude)), 1])
    metres = coordinates * units
    metres[..., 0] = ((coordinates[..., 0] - longitude + 180) % 360 - 180) * units[0]
    return units, metres


def _changed(metres: Floats) -> Mask:
    if len(metres) == 2:  # the same, in half the time
        return any_axis(np.abs(metres[1] - metres[0]) > LEAST_BLUNDER)
    return any_axis(np.fmax.reduce(metres) - np.fmin.reduce(metres) > LEAST_BLUNDER)


def _aligned(metres: Floats, axes: tuple[str, ...], sample: Mask) -> tuple[Floats, Floats]:
    """The epochs, each fitted to those before if it has a datum of its own; and their noise."""
    aligned, noise, before = metres, np.zeros(len(metres)), metres[0].copy()
    for epoch in range(1, len(metres)):
        common = np.flatnonzero(sample & any_axis(~np.isnan(metres[epoch] - before)))
        changes = lengths(metres[epoch, common] - before[common])
        if len(common) >= 3 > np.count_nonzero(changes < _ORDINARY_CHANGE):
            fitted = _robust_fit(before, metres[epoch], axes, common)
            left = lengths(fitted[common] - before[common])
            if np.median(left) < min(np.median(changes) / 5, LEAST_BLUNDER):
                aligned = metres.copy() if aligned is metres else aligned
                aligned[epoch], changes = fitted, left
        if len(quiet := changes[changes < LEAST_BLUNDER]):
            noise[epoch] = np.median(quiet)
        np.copyto(before, aligned[epoch], where=~np.isnan(aligned[epoch]))
    noise[0] = noise[1]
    return aligned, noise


def _robust_fit(target: Floats, moved: Floats, axes: tuple[str, ...], common: Integers) -> Floats:
    """Shift and rotate (m, k) coordinates onto a target, by the better half of `common` marks."""
    axes = axes if axes[0] in SHIFT_OF_AXIS else LOCAL_AXES[: len(axes)]
    parameters = usable_parameters([*SHIFT_OF_AXIS.values(), "rotation"], axes)
    first, second = target[common], moved[common]
    fitted = second - _median(second - first)
    for _ in range(3):
        left = lengths(fitted - first)
        better = left <= np.median(left)
        fitted = helmert_fit(first, second, axes, parameters, better)[0]
    on = np.zeros(len(target), dtype=bool)
    on[common[better]] = True
    return helmert_fit(target, moved, axes, parameters, on)[0]


def _median(values: Floats) -> Floats:
    """Of each column of (n, k) values, without their NaN; 0 if there is nothing else."""
    return np.nan_to_num(medians(values.T))
