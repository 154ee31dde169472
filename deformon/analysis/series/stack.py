"""All epochs' coordinates in one array, each with its covariance beside it."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from deformon.analysis.matching import match_epochs
from deformon.analysis.series.marks import Marks
from deformon.analysis.series.timeline import Timeline
from deformon.arrays import Floats, Integers, Mask, any_axis, last_true
from deformon.coordinate_systems import Frame, common_frame
from deformon.survey.covariance import Covariance, PointCovariance
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note

LARGEST_SERIES = 10_000_000
"""Epochs times points."""


@dataclass(frozen=True, eq=False)
class Layer:
    """The marks and axes of the stack that one epoch has, and its covariance on them."""

    marks: Integers
    axes: Integers
    covariance: Covariance

    def take(self, array: Floats | Mask) -> Floats:
        """Its part of an (m, k, ...) array."""
        part = array[self.marks]
        return part if len(self.axes) == array.shape[1] else part[:, self.axes]  # type: ignore[return-value]

    def put(self, array: Floats, part: Floats) -> None:
        """Fill its part of (m, k) vectors or (m, k, k) blocks."""
        if len(self.axes) == array.shape[1]:
            array[self.marks] = part
        else:
            array[np.ix_(self.marks, *[self.axes] * (array.ndim - 1))] = part


@dataclass(frozen=True, eq=False)
class Stack:
    timeline: Timeline
    marks: Marks
    frame: Frame
    axes: tuple[str, ...]
    coordinates: Floats
    """(T, m, k), NaN where not observed."""
    present: Mask
    ranges: Floats
    """By how much each coordinate differs between the epochs, (m, k)."""
    layers: list[Layer]
    fixed: Mask
    """The coordinates that every epoch held fixed, (m, k)."""
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, timeline: Timeline, marks: Marks, *, tied: bool) -> "Stack":
        if len(timeline.epochs) * len(marks) > LARGEST_SERIES:
            raise DeformonError(
                f"{len(timeline.epochs):,} epochs of {len(marks):,} points are past the limit of "
                f"{LARGEST_SERIES:,} epochs times points. Split the site, or the period."
            )
        frame = common_frame(timeline.epochs, tied=tied)
        axes, unused = _repeated_axes(frame.epochs)
        coordinates = np.full((len(frame.epochs), len(marks), len(axes)), np.nan)
        variances = np.zeros(coordinates.shape)
        layers, tested = [], timeline.tested
        for index, epoch in enumerate(frame.epochs):
            rows = np.flatnonzero(marks.of_rows[index] >= 0)
            shared = [axis for axis in axes if axis in epoch.axes]
            columns = np.array([epoch.axes.index(axis) for axis in shared], dtype=np.intp)
            values = epoch.coordinates[rows][:, columns]
            present, sigma = ~np.isnan(values), timeline.sigmas[index]
            if epoch.covariance:
                covariance = epoch.covariance.select(rows, columns).only(present)
            elif sigma or not tested:
                covariance = PointCovariance.from_sigmas((sigma or 0.0) * present)
            else:
                _refuse_missing_precision(epoch)
            places = np.array([axes.index(axis) for axis in shared], dtype=np.intp)
            known = covariance.only(~np.isnan(covariance.variances))
            layers.append(Layer(marks.of_rows[index][rows], places, known))
            layers[-1].put(coordinates[index], values)
            layers[-1].put(variances[index], covariance.variances)

        present = ~np.isnan(coordinates)
        ranges = np.fmax.reduce(coordinates) - np.fmin.reduce(coordinates)
        blank = np.isnan(variances)
        if (wrong := np.argwhere(any_axis(blank & (ranges > 1e-9)))).size:
            raise DeformonError(
                f"{frame.epochs[wrong[0, 0]].source.name}: point "
                f"{listed(marks.names[wrong[:1, 1]])} has a blank standard deviation, but was not "
                "held fixed, for its coordinates change. Fill it in, or use --exclude."
            )
        notes = [*frame.notes, *[Note("axes_not_compared", {"axes": unused})] * bool(unused)]
        if blank.any():
            notes.append(
                Note.about("blank_sigma_fixed", marks.names[any_axis(blank).sum(axis=0) > 0])
            )
        fixed = present.any(axis=0) & ~(variances > 0).any(axis=0) & tested
        return cls(
            timeline, marks, frame, axes, coordinates, present, ranges, layers, fixed, (*notes,)
        )

    @property
    def repeated(self) -> Mask:
        """The coordinates that were observed more than once, (m, k)."""
        return np.asarray(self.present.sum(axis=0) > 1)

    @property
    def initial(self) -> Floats:
        """Each coordinate as it was first observed, (m, k)."""
        return np.asarray(at_epochs(self.coordinates, self.present.argmax(axis=0)[None])[0])


def last_by_axis(present: Mask) -> Integers:
    """The last epoch of each coordinate, (m, k); the mark's own for an axis that it lacks."""
    marks = last_true(any_axis(present))[:, None]
    return np.where(present.any(axis=0), last_true(present), marks)


def at_epochs(vectors: Floats, epochs: Integers) -> Floats:
    """From (T, m, k) vectors, each coordinate at an epoch of its own, (any, m, k)."""
    return np.take_along_axis(vectors, epochs, axis=0)


def blocks_at_epochs(blocks: Floats, epochs: Integers) -> Floats:
    """The covariance of `at_epochs`: coordinates from different epochs are independent."""
    rows = blocks[epochs, np.arange(blocks.shape[1])[:, None], np.arange(blocks.shape[2])]
    if (epochs == epochs[..., :1]).all():
        return rows
    return np.asarray(rows * (epochs[..., None] == epochs[..., None, :]))


def _repeated_axes(epochs: tuple[Epoch, ...]) -> tuple[tuple[str, ...], list[str]]:
    """The axes that two or more epochs have, and the others."""
    having = {
        axis: [epoch for epoch in epochs if axis in epoch.axes]
        for axis in ("east", "north", "x", "y", "up")
    }
    named, bare = having["east"] or having["north"], having["x"] or having["y"]
    axes = tuple(axis for axis, found in having.items() if len(found) > 1)
    if (named and bare) or not axes:  # the comparison of two such epochs says what is wrong
        pair = sorted((named[0], bare[0]), key=epochs.index) if named and bare else epochs
        match_epochs(pair[0], pair[1])
    return axes, [axis for axis, found in having.items() if len(found) == 1]


def _refuse_missing_precision(epoch: Epoch) -> NoReturn:
    raise DeformonError(
        f"{epoch.source.name}: there is no precision, but other epochs have it. Add standard "
        "deviations, or give one for the epochs that lack them: --sigma 0.5mm."
    )
