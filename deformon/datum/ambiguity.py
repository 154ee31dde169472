"""Where the data of two epochs cannot show which points stayed."""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats, Mask, squared_lengths
from deformon.congruence.difference import Difference
from deformon.congruence.hannover import hannover
from deformon.congruence.verdict import OPEN, UNCONFIRMED, Codes
from deformon.datum.definition import EpochPair
from deformon.survey.notes import Note
from deformon.survey.units import MM_PER_METRE
from deformon.transformations.s_transformation import STransformation

SHAKY_DATUM = 0.2
"""The expected share of moved points among the reference points kept, above which to keep them
is a guess."""

_FEWEST_RIGID = 3  # two points always keep their shape in height, and nearly so in the plane


@dataclass(frozen=True, eq=False)
class Ambiguity:
    """A datum ambiguity. It lets no point be called stable, and leaves some wholly open."""

    note: Note
    states: Codes
    """UNCONFIRMED or OPEN for each of the campaign's marks, (m,)."""

    @classmethod
    def of(cls, note: Note, pair: EpochPair, open_marks: Mask | bool) -> "Ambiguity":
        """`open_marks` are among the pair's; or True or False for all marks of the campaign."""
        chosen = pair.spread(open_marks, open_marks is True)
        return cls(note, np.where(chosen, np.int8(OPEN), np.int8(UNCONFIRMED)))


def ambiguities(
    pair: EpochPair, stable: Mask, p_moved: Floats, *, confirmed: bool
) -> tuple[Ambiguity, ...]:
    """Those of an open datum that rests on the `stable` marks of a pair.

    `confirmed` is False if the datum needs marks that did not pass the search.
    """
    difference, alpha = pair.difference, pair.campaign.options.alpha
    redundant = confirmed and _is_redundant(difference, stable, alpha)
    found = []
    if not redundant:
        found.append(Ambiguity.of(Note.about("no_redundancy", pair.names[stable]), pair, False))
    if not pair.reference.any():
        found += _two_readings(pair, stable, alpha)
    elif _is_guess(pair, stable, p_moved, redundant=redundant):
        note = Note.about("references_disagree", pair.names[pair.reference])
        found = [Ambiguity.of(note, pair, True)]
    return tuple(found)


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


def _is_guess(pair: EpochPair, stable: Mask, p_moved: Floats, *, redundant: bool) -> bool:
    """Whether the reference points disagree, and others of them might as well have been kept."""
    options, reference = pair.campaign.options, pair.reference

    def agree(points: Mask) -> bool:
        return not pair.difference.select(points).global_test(options.alpha)["rejected"]

    kept, failed = reference & stable, reference & ~stable
    if not redundant or p_moved[stable].mean() > SHAKY_DATUM:
        return bool(failed.any()) or not agree(reference)
    outvoted = bool(failed.sum() >= kept.sum())
    return outvoted and (bool(p_moved[stable].mean() > options.error_rate) or agree(failed))


def _two_readings(pair: EpochPair, stable: Mask, alpha: float) -> list[Ambiguity]:
    """If most of the moved points are rigid among themselves, they may be the ones that stayed."""
    difference, moved = pair.difference, ~stable
    if moved.sum() < _FEWEST_RIGID:
        return []
    relative = STransformation.onto(difference.design, stable).displacements(difference.values)
    lengths = np.sqrt(squared_lengths(relative))
    rigid = _rigid_part(difference, moved, 0.5, alpha)
    # The scatter of a large group that moved as one must not outvote the few points that stayed.
    far = moved & (lengths > np.sort(lengths[moved])[-_FEWEST_RIGID] / 2)
    near = lengths[moved & ~far]
    if not rigid.any() and near.size and np.median(near) < 0.45 * np.median(lengths[far]):
        rigid = _rigid_part(difference, far, 0.7, alpha)
    if not rigid.any():
        return []
    values = {
        "moved": pair.names[rigid].tolist(),
        "stable": pair.names[stable].tolist(),
        "relative_mm": float(lengths[rigid].mean()) * MM_PER_METRE,
    }
    larger = rigid if rigid.sum() > stable.sum() else stable
    return [Ambiguity.of(Note("two_readings", values), pair, larger)]


def _rigid_part(difference: Difference, points: Mask, share: float, alpha: float) -> Mask:
    """Those of the points that kept their shape, if they are over that share and three or more."""
    rigid = np.zeros(len(points), dtype=bool)
    if points.sum() >= (fewest := max(_FEWEST_RIGID, int(share * points.sum()) + 1)):
        rigid[points] = hannover(difference.select(points), alpha, fewest)[0]
    return rigid if rigid.sum() >= fewest else np.zeros_like(rigid)
