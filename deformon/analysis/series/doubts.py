"""The doubts of `compare`, for a whole series. They are about points, not marks."""

import numpy as np

from deformon.analysis.datum import centred
from deformon.analysis.difference import Difference
from deformon.analysis.doubts import Doubt, disagreeing_references, lack_of_redundancy, two_readings
from deformon.analysis.series.anchor import Anchor
from deformon.analysis.series.placement import Aligned, Placed
from deformon.analysis.series.stack import Stack
from deformon.arrays import Integers, Mask, any_axis
from deformon.survey.covariance import PointCovariance


def anchor_doubts(stack: Stack, anchor: Anchor, *, moving: bool) -> list[Doubt]:
    """Those of the base against the latest epoch."""
    # Where the whole series shows no movement, there are no two groups to choose between.
    one_group = len(stack.layers) > 2 and not moving
    return [
        _on_points(doubt, anchor.marks, stack)
        for doubt in (anchor.solution.doubts if anchor.solution else ())
        if not (one_group and doubt.note.code == "two_readings")
    ]


def later_doubts(
    aligned: Aligned,
    placed: Placed,
    anchor: Anchor,
    stable: Mask,
    left: Mask,
    dof: float,
    *,
    stuck: bool,
) -> list[Doubt]:
    """Those that the epochs in between add, where some of the anchor's stable marks moved.

    Such marks have `left` the datum, or it is `stuck` with them, for it has none to spare.
    """
    stack, alpha = aligned.stack, anchor.pair.settings.alpha
    difference, marks = _farthest_off(aligned, placed, stable, left, dof)
    kept, names = stable[marks], stack.marks.names[marks]
    doubts = [lack_of_redundancy(difference, kept, names, alpha, confirmed=not stuck)]
    if not anchor.reference.any():
        doubts.append(two_readings(difference, kept, names, alpha))
    elif doubts[0]:  # that the reference points disagree, the whole series has already shown
        doubts = [disagreeing_references(stack.marks.names[anchor.reference].unique(), len(marks))]
    return [_on_points(doubt, marks, stack) for doubt in doubts if doubt]


def joined(first: list[Doubt], later: list[Doubt]) -> list[Doubt]:
    """One of each kind, the later if both have it. Disagreement implies a lack of redundancy."""
    doubts = {doubt.note.code: doubt for doubt in first + later}
    if "references_disagree" in doubts:
        doubts.pop("no_redundancy", None)
    return list(doubts.values())


def _farthest_off(
    aligned: Aligned, placed: Placed, stable: Mask, left: Mask, dof: float
) -> tuple[Difference, Integers]:
    """The base against the epoch in which the marks that `left` are farthest off, and its marks."""
    both = placed.present & placed.present[0]
    changes = np.where(both, placed.values - placed.values[0], 0)
    witnesses = any_axis(both)[1:, stable].sum(axis=1)
    sizes = (changes[1:, left] ** 2).sum(axis=(1, 2))
    epoch = 1 + int(np.where(witnesses == witnesses.max(), sizes, -1).argmax())
    marks, blocks = np.flatnonzero(any_axis(both[epoch])), np.zeros((2, *placed.blocks.shape[1:]))
    for own, layer in zip(blocks, (aligned.layers[0], aligned.layers[epoch]), strict=True):
        layer.put(own, layer.covariance.blocks * aligned.scale)
    blocks += PointCovariance.from_sigmas(aligned.centring).blocks
    present = both[epoch, marks]
    difference = Difference(
        np.where(present, (aligned.values[epoch] - aligned.values[0])[marks], 0),
        present,
        np.nan_to_num(centred(aligned.positions))[marks],
        PointCovariance(blocks.sum(axis=0)[marks]).only(present),
        aligned.design[marks] * present[..., None],
        dof,
    )
    return difference, marks


def _on_points(doubt: Doubt, marks: Integers, stack: Stack) -> Doubt:
    """A doubt about all the points of two epochs is one about all the points of the series."""
    doubted = np.full(len(stack.marks), doubt.points.all())
    doubted[marks] = doubt.points
    return Doubt(doubt.note, stack.marks.of_points(doubted))
