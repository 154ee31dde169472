"""Put every epoch into one datum.

Each epoch is fitted to the marks' mean positions, not to the base epoch. The placed epochs are
then independent, and a datum point that is lost leaves no step in the other points' curves.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from deformon.analysis.datum import (
    Datum,
    datum_design,
    design_rank,
    without_dust,
)
from deformon.analysis.series.alignment import close_together, fitted, restore_variances
from deformon.analysis.series.anchor import Anchor
from deformon.analysis.series.stack import Layer, Stack, at_epochs
from deformon.analysis.settings import Settings
from deformon.arrays import Floats, Mask, any_axis
from deformon.survey.covariance import Covariance, PointCovariance

_SETTLED = 1e-8  # metres by which the mean positions may still change
_MOST_ROUNDS = 100


@dataclass(frozen=True, eq=False)
class Placed:
    """The marks' offsets from their mean positions, along their own east, north and up."""

    values: Floats
    """(T, m, k); zero where not observed."""
    present: Mask
    """Empty in an epoch that lacks the points to be placed by."""
    blocks: Floats
    """From the adjustments, scaled by --sigma-scale, (T, m, k, k)."""
    centring: Floats | None
    """From --extra-sigma, which no variance factor scales."""
    initial: Floats
    """Where each mark was first observed, in the base epoch's coordinates, (m, k)."""
    unconfirmed: Mask
    """The epochs that have only just enough datum points, (T,)."""


@dataclass(frozen=True, eq=False)
class Aligned:
    """The epochs turned onto each other exactly, so that any datum is a linear step away."""

    stack: Stack
    values: Floats
    """Offsets from each mark's first position, (T, m, k)."""
    first: Floats
    positions: Floats
    """The marks' mean positions."""
    design: Floats
    layers: list[Layer]
    centring: Floats
    """Standard deviation of each coordinate, (m, k)."""
    scale: float
    as_adjusted: list[Layer] | None
    """The epochs' own covariances, if they are in the wanted datum already."""

    @classmethod
    def of(cls, stack: Stack, anchor: Anchor, settings: Settings, on: Mask) -> "Aligned":
        layers = list(stack.layers)
        if anchor.parameters and not close_together(stack, on):
            values, first = fitted(stack, anchor, on, layers)
        else:
            first = stack.initial
            values = np.where(stack.present, stack.coordinates - first, 0)
        positions = first + values.sum(axis=0) / np.maximum(stack.present.sum(axis=0), 1)
        design = datum_design(positions, stack.axes, anchor.parameters)

        as_adjusted = [*layers] if anchor.datum == "centroid" and all(anchor.in_own_datum) else None
        if design.size:
            restore_variances(stack, np.flatnonzero(anchor.in_own_datum), design, layers)
        horizontal, vertical = settings.extra_sigmas()
        centring = np.where(np.array(stack.axes) == "up", vertical, horizontal)
        centring = centring * ~(stack.fixed & (anchor.datum == "given"))
        scale = settings.sigma_scale**2
        return cls(stack, values, first, positions, design, layers, centring, scale, as_adjusted)

    def defines_datum(self, marks: Mask, epoch: int) -> bool:
        """Whether these marks determine all that is open in this epoch."""
        return self._redundancy(marks, epoch) >= 0

    def in_datum(self, marks: Mask) -> Placed:
        """S-transform each epoch onto those of these marks that it has."""
        stack, (count, m, k) = self.stack, self.values.shape
        blocks, present = np.zeros((count, m, k, k)), stack.present.copy()
        centring = np.zeros(blocks.shape) if self.centring.any() else None
        estimators = np.zeros((count, *self.design.shape))
        redundancy = np.ones(count, dtype=int)
        datums: dict[bytes, tuple[Floats, int]] = {}
        for epoch, layer in enumerate(self.as_adjusted or self.layers):
            seen = stack.present[epoch]
            transformed: Callable[[Covariance], Floats] = _own_blocks
            if self.design.size and seen.any():
                # Epochs with the same datum coordinates, and the same axes, share the datum.
                chosen = seen & marks[:, None]
                if (key := chosen.tobytes() + seen.any(axis=0).tobytes()) not in datums:
                    estimator = Datum.on(self.design, chosen).estimator
                    datums[key] = estimator, self._redundancy(marks, epoch)
                estimators[epoch], redundancy[epoch] = datums[key]
                datum = Datum(
                    layer.take(self.design * seen[..., None]), layer.take(estimators[epoch])
                )
                transformed = _own_blocks if self.as_adjusted else datum.blocks
            layer.put(blocks[epoch], transformed(layer.covariance))
            if centring is not None:
                own = PointCovariance.from_sigmas(layer.take(self.centring * seen))
                layer.put(centring[epoch], transformed(own))
        present[redundancy < 0] = False
        values, mean = self.values, np.zeros((m, k))
        if self.design.size:
            values, mean = self._about_mean(estimators, present)
        initial = self.first + mean + at_epochs(values, present.argmax(axis=0)[None])[0]
        if (turn := stack.frame.to_local(stack.initial)) is not None:
            values = np.einsum("nij,tnj->tni", turn, values)
            blocks = without_dust(turn @ blocks @ turn.mT, blocks)
            centring = None if centring is None else turn @ centring @ turn.mT
        blocks *= self.scale
        return Placed(values, present, blocks, centring, initial, redundancy == 0)

    def _redundancy(self, marks: Mask, epoch: int) -> int:
        """Datum coordinates beyond those needed; negative if they leave a parameter open.

        Marks that came after the base epoch cannot define the datum alone: the error of their tie
        would stay in every later epoch, and pass for movement.
        """
        design = self.design * self.stack.present[epoch, ..., None]
        needed = design_rank(self.design * self.stack.present[epoch].any(axis=0)[:, None])
        if not needed:
            return 1
        if design_rank(design[marks & any_axis(self.stack.present[0])]) < needed:
            return -1
        return int(design[marks].any(axis=2).sum()) - needed

    def _about_mean(self, estimators: Floats, present: Mask) -> tuple[Floats, Floats]:
        """The offsets from the means, and the means in the base epoch's datum.

        Each epoch's datum parameters and each mark's mean are adjusted in turn.
        """
        count, p = len(estimators), self.design.shape[2]
        estimators, design = estimators.reshape(count, -1, p), self.design.reshape(-1, p)
        values, seen = self.values.reshape(count, -1), present.reshape(count, -1).astype(float)
        own = np.einsum("tc,tcp->tp", values, estimators)
        observations, total = np.maximum(seen.sum(axis=0), 1), (values * seen).sum(axis=0)
        mean, parameters = np.zeros(len(design)), own
        for _ in range(_MOST_ROUNDS):
            mean, before = (total - (seen.T @ parameters * design).sum(axis=1)) / observations, mean
            parameters = own - mean @ estimators
            if np.abs(mean - before).max() < _SETTLED:
                break
        offsets = (values - mean - parameters @ design.T) * seen
        mean = mean + design @ parameters[0]
        return offsets.reshape(present.shape), mean.reshape(present.shape[1:])


def _own_blocks(covariance: Covariance) -> Floats:
    return covariance.blocks
