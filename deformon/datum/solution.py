"""Compare two epochs in full: which marks moved, which carry the datum, and what stays open."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deformon.arrays import Floats, Mask, any_axis
from deformon.congruence.difference import CongruenceTest
from deformon.congruence.posterior import moved_probability
from deformon.congruence.verdict import SETTLED, Codes
from deformon.datum.ambiguity import Ambiguity, ambiguities
from deformon.datum.common_motion import CommonMotion
from deformon.datum.definition import DatumDefinition, EpochPair
from deformon.datum.stable_points import StableSet, find_stable
from deformon.survey.notes import Note
from deformon.transformations.s_transformation import STransformation
from deformon.transformations.similarity import centred

# Radians. If moved points have rotated the first fit by more, it is made again without them.
_NOTABLE_ROTATION = 2e-4
_MOST_STEPS = 2000


@dataclass(frozen=True, eq=False)
class Solution:
    """What two epochs show. Arrays are over all m marks of the campaign."""

    compared: Mask
    p_moved: Floats
    """NaN for a mark that is not compared, not judged, or held fixed."""
    stable: Mask
    """The candidates that were found stable. Under a given datum, the marks held fixed."""
    in_datum: Mask
    """Those of them that are precise enough to carry the datum."""
    ambiguities: tuple[Ambiguity, ...]
    common_motion: CommonMotion | None
    """Under a given datum."""
    hannover_steps: list[dict[str, Any]]
    global_test: CongruenceTest | None
    """Only where the whole network was judged."""
    reference_test: CongruenceTest | None


@dataclass(frozen=True, eq=False)
class Solutions:
    """Solves the pairs of a campaign, each at most once."""

    definition: DatumDefinition
    _known: dict[tuple[int, int, bool], Solution] = field(default_factory=dict)

    def __call__(self, earlier: int, later: int, *, whole: bool = True) -> Solution:
        """Unless the `whole` network is wanted, only the marks that the datum needs are judged."""
        definition = self.definition
        whole |= definition.kind != "given" and bool(definition.candidates.all())
        if (key := (earlier, later, whole)) not in self._known:
            pair = definition.pair(earlier, later)
            solution = solve(definition, pair, whole=whole)
            if _remaining_rotation(pair, solution.in_datum[pair.marks]) > _NOTABLE_ROTATION:
                del pair
                pair = definition.pair(earlier, later, solution.in_datum)
                solution = solve(definition, pair, whole=whole)
            self._known[key] = solution
        return self._known[key]


def solve(definition: DatumDefinition, pair: EpochPair, *, whole: bool = True) -> Solution:
    """Find each mark's probability of having moved, and from it the datum."""
    difference, options, reference = pair.difference, definition.campaign.options, pair.reference
    candidates, motion = definition.candidates[pair.marks], None
    p_moved = np.full(len(difference), np.nan)
    if whole or definition.kind != "given":
        p_moved = moved_probability(difference, reference, whole=whole)
    unsettled: tuple[Ambiguity, ...]
    if definition.kind == "given":
        held = any_axis(difference.present & (difference.covariance.variances == 0))
        found, motion = StableSet(held, held), CommonMotion.of(pair)
        note = Note("plate_motion", {"size_mm": motion.size_mm})
        drifts = motion.size_mm and may_drift(definition)
        unsettled = (Ambiguity.of(note, pair, True),) if drifts else ()
    else:
        found = find_stable(difference, candidates, p_moved, options)
        unsettled = ambiguities(pair, found.stable, p_moved, confirmed=found.confirmed)
    if definition.kind == "centroid":
        found = StableSet(candidates, candidates)

    names = pair.names[candidates] if found.steps else pair.names
    return Solution(
        compared=pair.spread(True),
        p_moved=pair.spread(p_moved, np.nan),
        stable=pair.spread(found.stable),
        in_datum=pair.spread(found.in_datum),
        ambiguities=unsettled,
        common_motion=motion,
        hannover_steps=[
            {"points": names[step.points].tolist(), "drop": float(step.drops.sum()), **step.test}
            for step in found.steps[:_MOST_STEPS]
        ],
        global_test=difference.global_test(options.alpha) if whole else None,
        reference_test=(
            difference.select(reference).global_test(options.alpha) if reference.any() else None
        ),
    )


def may_drift(definition: DatumDefinition) -> bool:
    """Whether GNSS stations are compared as given, with nothing to rule out plate motion."""
    campaign = definition.campaign
    return campaign.gnss and campaign.options.datum == "auto" and not campaign.reference.any()


def datum_states(found: tuple[Ambiguity, ...], marks: int) -> Codes:
    """How far the data settle the datum for each mark: the worst that any ambiguity leaves."""
    return np.maximum.reduce([np.full(marks, np.int8(SETTLED)), *(each.states for each in found)])  # type: ignore[no-any-return]


def _remaining_rotation(pair: EpochPair, in_datum: Mask) -> float:
    """The angle by which the change to the chosen datum rotates the network, in radians."""
    difference = pair.difference
    if not difference.design.size or len(pair.axes) == 1:
        return 0
    change = difference.design @ STransformation.onto(difference.design, in_datum).parameters(
        difference.values
    )
    extent = np.linalg.norm(difference.positions) or 1
    return float(np.linalg.norm(centred(np.where(difference.present, change, np.nan))) / extent)
