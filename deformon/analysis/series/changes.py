"""Each observation's change since the point's first one, and since its previous one."""

from dataclasses import dataclass

import numpy as np

from deformon.analysis.series.anchor import Anchor
from deformon.analysis.series.placement import Placed
from deformon.analysis.series.stack import Stack, at_epochs, blocks_at_epochs
from deformon.analysis.series.weights import pair_factors
from deformon.arrays import Floats, Integers, Mask, any_axis


@dataclass(frozen=True, eq=False)
class Change:
    """Later minus earlier, (T, n, k); zero where not `compared`."""

    values: Floats
    compared: Mask
    blocks: Floats
    dof: Floats
    """(T, n)."""


@dataclass(frozen=True, eq=False)
class Changes:
    present: Mask
    cumulative: Change
    current: Change
    raw: Floats
    """The cumulative change as the files have it."""
    values: Floats
    """The coordinates of the mark that was observed."""
    reset: Mask
    """The first observation after a mark was set again, (T, n)."""

    @classmethod
    def of(cls, stack: Stack, anchor: Anchor, placed: Placed) -> "Changes":
        present = placed.present
        first, previous = present.argmax(axis=0)[None], previous_epochs(present)
        compared = present & (previous >= 0)
        cumulative = _change(stack, anchor, placed, first, compared)
        current = _change(stack, anchor, placed, previous.clip(0), compared)
        raw = np.where(compared, stack.coordinates - at_epochs(stack.coordinates, first), 0)
        if (turn := stack.frame.to_local(stack.initial)) is not None:
            raw = np.einsum("nij,tnj->tni", turn, raw)
        values = stack.frame.map_positions(placed.initial) + cumulative.values
        reset = np.zeros(present.shape[:2], dtype=bool)
        changes = cls(present.copy(), cumulative, current, raw, values, reset)
        n = len(stack.marks.points)
        for mark in range(n, len(stack.marks)):
            changes._carry_forward(stack.marks.owner[mark], mark)
        return changes._first(n)

    def _first(self, n: int) -> "Changes":
        """Without the later marks, which their points now carry."""
        cumulative, current = (
            Change(*(array[:, :n] for array in vars(change).values()))
            for change in (self.cumulative, self.current)
        )
        raw, values = self.raw[:, :n], self.values[:, :n]
        return Changes(self.present[:, :n], cumulative, current, raw, values, self.reset[:, :n])

    def _carry_forward(self, point: int, mark: int) -> None:
        """Go on from the point's last cumulative change with the changes of its next mark."""
        total, seen = self.cumulative, self.present[:, [point]]
        epochs = np.arange(len(seen))
        last = np.where(seen, epochs[:, None, None], 0).max(axis=0, keepdims=True)
        after = np.flatnonzero(any_axis(self.present[:, mark]) & (epochs > last.max()))
        has = self.present[after, mark]
        for array in (total.values, self.raw):
            array[after, point] = (array[after, mark] + at_epochs(array[:, [point]], last)[0]) * has
        carried = (
            blocks_at_epochs(total.blocks[:, [point]], last)[0] * has[:, None] * has[..., None]
        )
        total.blocks[after, point] = total.blocks[after, mark] + carried
        before = total.compared[:, point].any(axis=0)
        total.compared[after, point] = total.compared[after, mark] | (has & before)
        total.dof[after, point] = np.minimum(total.dof[after, mark], total.dof[last.max(), point])
        for own in (self.present, self.values, *vars(self.current).values()):
            own[after, point] = own[after, mark]
        self.reset[after[:1], point] = True


def previous_epochs(present: Mask) -> Integers:
    """For (T, ...) observations, the last epoch before each that has one; -1 if none has."""
    epochs = np.arange(len(present)).reshape(-1, *[1] * (present.ndim - 1))
    previous = np.full(present.shape, -1)
    np.maximum.accumulate(np.where(present, epochs, -1)[:-1], axis=0, out=previous[1:])
    return previous


def _change(
    stack: Stack, anchor: Anchor, placed: Placed, earlier: Integers, compared: Mask
) -> Change:
    values = np.where(compared, placed.values - at_epochs(placed.values, earlier), 0)
    if not stack.timeline.tested:
        return Change(
            values, compared.copy(), placed.blocks.copy(), np.full(values.shape[:2], np.inf)
        )
    partner = np.maximum.reduce(np.moveaxis(earlier * compared, -1, 0))
    a, b, dof = pair_factors(stack.timeline.epochs, partner, anchor)
    blocks = b[..., None, None] * placed.blocks
    blocks += a[..., None, None] * blocks_at_epochs(placed.blocks, earlier)
    if placed.centring is not None:
        blocks += placed.centring + blocks_at_epochs(placed.centring, earlier)
    blocks *= compared[..., None] & compared[..., None, :]
    return Change(values, compared.copy(), blocks, dof)
