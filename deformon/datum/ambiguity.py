"""Where the data of two epochs cannot show which points stayed.

A verdict stands only if it holds under every reading of the data whose probability is over the
acceptable error rate, and no point is stable in a datum that nothing checks.
"""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Mask, squared_lengths
from deformon.congruence.difference import Difference
from deformon.congruence.posterior import RARE, SUSPECT, Posterior
from deformon.congruence.verdict import OPEN, SETTLED, UNCONFIRMED, Codes
from deformon.datum.definition import EpochPair
from deformon.survey.notes import Note
from deformon.survey.units import MM_PER_METRE
from deformon.transformations.s_transformation import STransformation


@dataclass(frozen=True, eq=False)
class Ambiguity:
    note: Note
    states: Codes
    """How far it leaves the datum settled for each of the campaign's marks, (m,)."""
    rivals: tuple[Mask, ...] = ()
    """For each other reading, the marks that stayed, (m,)."""

    @classmethod
    def of_all(cls, note: Note, marks: int, state: int) -> "Ambiguity":
        return cls(note, np.full(marks, np.int8(state)))


def unchecked(pair: EpochPair, stable: Mask, *, confirmed: bool) -> tuple[Ambiguity, ...]:
    """That of an open datum whose `stable` marks do not check each other, if so.

    `confirmed` is False if the datum needs marks that did not pass the search.
    """
    if confirmed and _is_redundant(pair.difference, stable, pair.campaign.options.alpha):
        return ()
    note = Note.about("no_redundancy", pair.names[stable])
    return (Ambiguity.of_all(note, len(pair.campaign.marks), UNCONFIRMED),)


def rival_readings(
    pair: EpochPair, difference: Difference, posterior: Posterior, stable: Mask | None
) -> tuple[Ambiguity, ...]:
    """That of readings which differ on what moved, if there are any.

    `difference` is the pair's with its datum open, and `stable` the marks that were chosen to
    carry the datum, unless it is given. Of reference points that all part, only the sizes of their
    movements favour one, so then every reading counts.
    """
    error_rate, alpha = pair.campaign.options.error_rate, pair.campaign.options.alpha
    left = pair.reference & (False if stable is None else stable)
    parted = left.any() and not _is_redundant(difference, left, alpha)
    least = RARE if parted else error_rate
    live = [r for r in posterior.readings if r.probability > least] or posterior.readings
    p_moved = np.array([reading.p_moved for reading in live])
    if not ((stayed := p_moved < SUSPECT).any(axis=0) & ~stayed.all(axis=0)).any():
        return ()
    differ = ~(stayed.all(axis=0) | (p_moved > 1 - error_rate).all(axis=0) | np.isnan(p_moved[0]))
    groups = stayed & (pair.reference | ~pair.reference.any())
    groups = groups[[reading.shifted or stable is not None for reading in live]]
    own = groups[0] if stable is None else stable
    relative = STransformation.onto(difference.design, own).displacements(difference.values)
    if stable is None:
        size = np.sqrt(squared_lengths((difference.values - relative)[own])).mean()
        note = Note("datum_in_doubt", {"size_mm": float(size) * MM_PER_METRE})
    elif pair.reference.any():
        note = Note.about("references_disagree", pair.names[pair.reference])
    else:
        others = np.asarray(groups.any(axis=0) & ~own if (groups & ~own).any() else differ)
        size = np.sqrt(squared_lengths(relative[others])).mean()
        names = {"moved": pair.names[others].tolist(), "stable": pair.names[own].tolist()}
        note = Note("two_readings", {**names, "relative_mm": float(size) * MM_PER_METRE})
    states = pair.spread(np.where(differ, OPEN, SETTLED), np.int8(OPEN))
    rivals = [
        g for g in groups if difference.defines_datum(g) and (stable is None or any(g != own))
    ]
    return (Ambiguity(note, states, tuple(map(pair.spread, rivals))),)


def _is_redundant(difference: Difference, stable: Mask, alpha: float) -> bool:
    """Whether the stable points are more than the datum needs, so that they check each other."""
    if stable.sum() > difference.design.shape[2] + 1:
        return True
    test = difference.select(stable).global_test(alpha)
    # A search cannot take out a point that the datum needs, however badly it fits.
    all_spare = all(
        difference.defines_datum(stable & (np.arange(len(stable)) != point))
        for point in np.flatnonzero(stable)
    )
    return bool(test["rank"] and (all_spare or not test["rejected"]))
