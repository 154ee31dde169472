"""Settle the datum of a pair of epochs: the displacements that every test then judges."""

from dataclasses import dataclass

import numpy as np

from deformon.analysis.datum import Datum, centred
from deformon.analysis.difference import Difference
from deformon.analysis.doubts import (
    Doubt,
    common_motion,
    disagreeing_references,
    lack_of_redundancy,
    two_readings,
)
from deformon.analysis.matching import GROSS_DIFFERENCE, typical_length
from deformon.analysis.pair import Pair
from deformon.analysis.posterior import moved_probability
from deformon.analysis.stable_datum import StableSet, find_stable
from deformon.arrays import Floats, Mask, any_axis
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note

# Radians. If moved points have turned the first fit by more, it is made again without them.
_NOTABLE_TURN = 2e-4
# The expected share of moved points among the references kept, above which the choice is a guess.
_SHAKY_DATUM = 0.2


@dataclass(frozen=True, eq=False)
class Solution:
    difference: Difference
    p_moved: Floats
    found: StableSet
    displacements: Floats
    """In the chosen datum, (n, k)."""
    blocks: Floats
    """Their covariance, (n, k, k)."""
    doubts: tuple[Doubt, ...] = ()
    notes: tuple[Note, ...] = ()


def solve(pair: Pair) -> Solution:
    """Find each point's probability of having moved, and from it the datum."""
    if pair.settings.datum == "auto" and pair.datum == "given":
        _refuse_gross_differences(pair, pair.raw)
    solution = solve_difference(pair, pair.difference())
    if pair.datum == "given":
        return solution
    if _remaining_turn(solution) > _NOTABLE_TURN:
        solution = solve_difference(pair, pair.difference(solution.found.in_datum))
    _refuse_gross_differences(pair, solution.displacements)
    return solution


def solve_difference(pair: Pair, difference: Difference) -> Solution:
    """The same for a difference that is already formed, or simulated."""
    return (_as_given if pair.datum == "given" else _in_open_datum)(pair, difference)


def _as_given(pair: Pair, difference: Difference) -> Solution:
    names, notes, doubts = pair.match.names, [], []
    if note := common_motion(pair, difference)[0]:
        if note.code == "plate_motion":
            doubts.append(Doubt(note, np.ones(len(names), dtype=bool)))
        else:
            notes.append(note)
    if (changed := any_axis(pair.fixed & (np.abs(pair.raw) > 1e-6))).any():
        notes.append(Note.about("fixed_point_differs", names[changed]))
    held = any_axis(pair.fixed)
    return Solution(
        difference,
        moved_probability(difference, pair.reference),
        StableSet(held, held),
        difference.values,
        difference.covariance.blocks,
        tuple(doubts),
        tuple(notes),
    )


def _in_open_datum(pair: Pair, difference: Difference) -> Solution:
    names, settings = pair.match.names, pair.settings
    everyone = np.ones(len(names), dtype=bool)
    named = bool(pair.reference.any())
    candidates = pair.reference if named and pair.datum == "stable" else everyone
    if not difference.defines_datum(candidates):
        raise DeformonError(
            f"{pair.match.files}: the reference points are too few to define the datum "
            f"({', '.join(pair.parameters)}). Name more with --reference, or leave less open, "
            "as with --defect shifts."
        )
    p_moved = moved_probability(difference, pair.reference)
    found = find_stable(difference, candidates, p_moved, settings)
    doubts = [lack_of_redundancy(difference, found.stable, names, settings.alpha, found.confirmed)]
    if not named:
        doubts.append(two_readings(difference, found.stable, names, settings.alpha))
    elif _is_guess(pair, difference, found.stable, p_moved, redundant=not doubts[0]):
        doubts = [disagreeing_references(names[pair.reference], len(names))]

    notes = []
    if pair.datum == "centroid":
        found = StableSet(everyone, everyone)
    else:
        listings = {
            "reference_failed": candidates & ~found.stable & (named and not doubts[0]),
            "imprecise_not_in_datum": found.stable & ~found.in_datum,
        }
        notes += [Note.about(code, names[mask]) for code, mask in listings.items() if mask.any()]
        notes += [] if named else [Note("relative_to_stable_group")]
    datum = Datum.on(difference.design, found.in_datum)
    displacements = datum.displacements(difference.values)
    blocks = pair.blocks_in(datum, difference)
    return Solution(
        difference, p_moved, found, displacements, blocks, (*filter(None, doubts),), (*notes,)
    )


def _is_guess(
    pair: Pair, difference: Difference, stable: Mask, p_moved: Floats, *, redundant: bool
) -> bool:
    """Whether the reference points disagree, and others of them might as well have been kept."""

    def agree(points: Mask) -> bool:
        return not difference.select(points).global_test(pair.settings.alpha)["rejected"]

    kept, failed = pair.reference & stable, pair.reference & ~stable
    if not redundant or p_moved[stable].mean() > _SHAKY_DATUM:
        return bool(failed.any()) or not agree(pair.reference)
    outvoted = bool(failed.sum() >= kept.sum())
    return outvoted and (bool(p_moved[stable].mean() > pair.settings.error_rate) or agree(failed))


def _remaining_turn(solution: Solution) -> float:
    """The angle by which the change to the chosen datum turns the network."""
    difference = solution.difference
    change = np.where(difference.present, difference.values - solution.displacements, np.nan)
    extent = np.linalg.norm(difference.positions) or 1
    return float(np.linalg.norm(np.nan_to_num(centred(change))) / extent)


def _refuse_gross_differences(pair: Pair, displacements: Floats) -> None:
    if (size := typical_length(displacements)) > GROSS_DIFFERENCE:
        gnss = any(epoch.gnss for epoch in pair.match.epochs)
        raise DeformonError(
            f"{pair.match.files}: most points differ by metres (typically {size:,.1f} m), so the "
            f"files seem to differ in {'plate motion, ' * gnss}coordinate system, unit or point "
            "names. Correct that; or name stable points with --reference; or "
            "give --datum stable if they differ by a shift and a rotation, or --datum given if "
            "the points really moved so far."
        )
