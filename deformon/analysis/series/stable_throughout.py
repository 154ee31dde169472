"""Choose the one datum of a series: the points that are stable from first to last."""

from dataclasses import dataclass

import numpy as np

from deformon.analysis.datum import centred
from deformon.analysis.doubts import Doubt
from deformon.analysis.series.alignment import NOTABLE_TURN
from deformon.analysis.series.anchor import Anchor
from deformon.analysis.series.doubts import anchor_doubts, joined, later_doubts
from deformon.analysis.series.motion import Courses, Motion
from deformon.analysis.series.placement import Aligned, Placed
from deformon.analysis.series.stack import Stack
from deformon.analysis.series.weights import series_factors
from deformon.analysis.settings import Settings
from deformon.arrays import Floats, Mask, any_axis
from deformon.statistics.mahalanobis import Whitening
from deformon.survey.covariance import PointCovariance
from deformon.survey.errors import DeformonError

_ONE_AT_A_TIME = 12  # in a larger datum, one moved point hardly shows in the others
_AS_GOOD_AS_FIXED = 1e-6


@dataclass(frozen=True, eq=False)
class Solved:
    aligned: Aligned
    placed: Placed
    in_datum: Mask
    stable: Mask
    """The marks in the datum, and those that are only too imprecise for it."""
    courses: Courses
    motion: Motion
    dof: float
    doubts: tuple[Doubt, ...]
    """On points, not marks."""
    as_anchor: bool
    """The whole series confirms the anchor's datum, so that its posterior stands."""


def solve_series(stack: Stack, anchor: Anchor, settings: Settings) -> Solved:
    """Begin with the anchor's stable points, and take out those that move in between."""
    timeline, owner = stack.timeline, stack.marks.owner
    start, stable = _first_choice(stack, anchor)
    aligned, in_datum = Aligned.of(stack, anchor, settings, start), start
    ends = (0, len(timeline.epochs) - 1)
    for end in ends:
        if not aligned.defines_datum(in_datum, end):
            raise DeformonError(
                f"{timeline.epochs[end].source.name}: it has too few of the base epoch's stable "
                f"points to define the datum ({', '.join(anchor.parameters)}). Leave the epoch "
                "out, choose a later --base, or take the coordinates as given with --datum given."
            )
    factors, dof, _ = series_factors(timeline.epochs, settings)
    searching = anchor.datum == "stable" and timeline.tested and len(timeline.epochs) > 2
    per_point = any(isinstance(layer.covariance, PointCovariance) for layer in stack.layers)
    approximate, stuck = per_point and bool(anchor.parameters), False
    while True:
        placed = aligned.in_datum(in_datum)
        courses = Courses.of(placed.values, _weights(placed, factors, stack, anchor), owner)
        motion = courses.motion(timeline.days, dof, approximate=approximate)
        suspects = in_datum & (motion.p_value < settings.alpha)[owner]
        if not searching or not suspects.any():
            break
        rest = in_datum & ~_worst(suspects, motion.strength[owner], in_datum)
        if stuck := not all(aligned.defines_datum(rest, end) for end in ends):
            break
        if _turns_notably(placed, aligned, in_datum & ~rest):
            aligned = Aligned.of(stack, anchor, settings, rest)
        in_datum, stable = rest, stable & ~(in_datum & ~rest)

    left = start & ~in_datum
    doubts = anchor_doubts(stack, anchor, moving=bool((motion.p_value < settings.alpha).any()))
    if left.any() or stuck:
        later = later_doubts(aligned, placed, anchor, stable, left, dof, stuck=stuck)
        doubts = joined(doubts, later)
    as_anchor = not left.any()
    return Solved(aligned, placed, in_datum, stable, courses, motion, dof, (*doubts,), as_anchor)


def _first_choice(stack: Stack, anchor: Anchor) -> tuple[Mask, Mask]:
    """The marks in the datum, and the stable ones."""
    repeated = any_axis(stack.repeated)
    if anchor.datum != "stable":
        chosen = repeated if anchor.datum == "centroid" else any_axis(stack.fixed) & repeated
        return chosen, chosen
    if anchor.solution is None:
        return anchor.reference & repeated, anchor.reference & repeated
    found, unjudged = anchor.solution.found, anchor.reference & repeated & ~anchor.spread(True)
    return anchor.spread(found.in_datum) | unjudged, anchor.spread(found.stable) | unjudged


def _weights(placed: Placed, factors: Floats, stack: Stack, anchor: Anchor) -> Floats:
    identity = np.eye(len(stack.axes))
    if not stack.timeline.tested:
        return np.asarray(placed.present[..., None] * identity)
    blocks = placed.blocks * factors[:, None, None, None]
    blocks += 0 if placed.centring is None else placed.centring
    variances = np.einsum("tmii->tmi", blocks)
    if anchor.datum == "given" and (exact := placed.present & (variances == 0)).any():
        # A coordinate that only some epochs held fixed is known best in just those.
        variances += exact * variances.max(axis=0) * _AS_GOOD_AS_FIXED
    blocks[~placed.present.any(axis=(1, 2))] = 0
    return np.ascontiguousarray(Whitening.of(blocks).inverse)


def _worst(suspects: Mask, strength: Floats, in_datum: Mask) -> Mask:
    """A moved datum point shows in all the others, so only the plainest go in one step."""
    order = np.flatnonzero(suspects)[np.argsort(-strength[suspects], kind="stable")]
    order = order[: max(1, in_datum.sum() // 4 if in_datum.sum() > _ONE_AT_A_TIME else 1)]
    worst = np.zeros(len(suspects), dtype=bool)
    worst[order[strength[order] >= strength[order[0]] / 9]] = True
    return worst


def _turns_notably(placed: Placed, aligned: Aligned, leaving: Mask) -> bool:
    """Whether the marks that leave the datum moved far enough to have turned the exact fit."""
    size = np.nanmax(np.abs(centred(aligned.positions)))
    return bool(np.abs(placed.values[:, leaving]).max() > NOTABLE_TURN * size)
