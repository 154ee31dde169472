"""The one full comparison of a series: the base against the latest epoch.

It settles the kind of datum as `compare` does, and its posterior proposes the stable points.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deformon.analysis.defect import open_parameters, usable_parameters
from deformon.analysis.matching import named_points
from deformon.analysis.pair import Pair
from deformon.analysis.series.stack import Stack
from deformon.analysis.settings import Settings
from deformon.analysis.solution import Solution, solve
from deformon.arrays import Integers, Mask, any_axis
from deformon.survey.covariance import PointCovariance
from deformon.survey.errors import DeformonError, listed

_ENOUGH_REFERENCES = 3
_ANY_SIGMA = 0.001  # lets a pair without precision be matched; nothing is tested against it


@dataclass(frozen=True, eq=False)
class Anchor:
    epoch: int
    pair: Pair
    solution: Solution | None
    """None without precision."""
    marks: Integers
    """The mark of each of the pair's points."""
    reference: Mask
    """The marks that were built to be stable, (m,)."""
    datum: str
    parameters: tuple[str, ...]
    free: bool
    """Whether any epoch is a free network."""
    in_own_datum: list[bool]
    """Which epochs are free networks known by per-point precision only."""

    @classmethod
    def of(cls, stack: Stack, settings: Settings) -> "Anchor":
        timeline, reference = stack.timeline, _reference_marks(stack, settings)
        epoch = _latest_comparable(stack, reference)
        pair = first = _pair(stack, epoch, reference, settings)

        # The epochs in between may leave more of the datum open than these two.
        inferred = settings.defect is not None
        inferred |= any(note.code == "free_by_zero_sum" for note in pair.notes)
        opened = [
            set() if settings.defect is not None else open_parameters(each)[0]
            for each in stack.frame.epochs
        ]
        wanted = usable_parameters(set(pair.parameters).union(*opened), stack.axes)
        if settings.datum != "given" and wanted != pair.parameters:
            datum = "stable" if settings.datum == "auto" else settings.datum
            pair = _pair(stack, epoch, reference, replace(settings, datum=datum, defect=wanted))
        free = inferred or any(opened)
        inferred &= any(first.in_own_datum)
        own = [
            (inferred or bool(left)) and isinstance(each.covariance, PointCovariance)
            for left, each in zip(opened, stack.frame.epochs, strict=True)
        ]
        own[0], own[epoch] = first.in_own_datum

        marks = stack.marks.of_rows[0][pair.match.rows[0]]
        reference[marks] |= pair.reference
        datum = pair.datum
        if not timeline.tested and datum == "stable":
            datum = _untested_datum(settings, reference, free=free)
        solution = solve(pair) if timeline.tested else None
        parameters = () if datum == "given" else wanted
        return cls(epoch, pair, solution, marks, reference, datum, parameters, free, own)

    def spread(self, values: Any, absent: Any = False) -> Any:
        """Values of the pair's points, as an array over all marks."""
        spread = np.full(len(self.reference), absent)
        spread[self.marks] = values
        return spread


def _latest_comparable(stack: Stack, reference: Mask) -> int:
    """The last epoch that is not partial: on every axis it shares with the base at least half as
    many marks as any epoch does, and enough reference marks to check each other."""
    both = stack.present[1:] & stack.present[0]
    shared, references = both.sum(axis=1), both[:, reference].sum(axis=1)
    if not shared.any():
        base, other = stack.timeline.epochs[:2]
        raise DeformonError(
            f"{base.source.name}: no later epoch has any of its points, {listed(base.names, 3)}; "
            f"{other.source.name} has {listed(other.names, 3)}. Give each point one name in all "
            "epochs, or choose another --base."
        )
    enough = (2 * shared >= shared.max(axis=0)).all(axis=1)
    enough &= (references >= references.max(axis=0).clip(max=_ENOUGH_REFERENCES)).all(axis=1)
    return 1 + int(np.flatnonzero(enough)[-1] if enough.any() else shared.sum(axis=1).argmax())


def _reference_marks(stack: Stack, settings: Settings) -> Mask:
    """By option, else by the roles in any epoch. A mark that is set again keeps its role."""
    marks = stack.marks
    if len(settings.reference):
        named = named_points(marks.names, settings.reference, "--reference", marks.known)
    else:
        named = marks.names.isin({name for e in stack.timeline.epochs for name in e.reference})
    return marks.of_points(named)[marks.owner]


def _pair(stack: Stack, epoch: int, reference: Mask, settings: Settings) -> Pair:
    timeline, marks = stack.timeline, stack.marks
    base, later = timeline.epochs[0], timeline.epochs[epoch]
    common = any_axis(stack.present[0] & stack.present[epoch])
    if len(settings.reference) and not (reference & common).any():
        raise DeformonError(
            f"{base.source.name} and {later.source.name} have no point of --reference in common. "
            "Name points that both have, or choose another --base."
        )
    others = ~base.names.isin(marks.names[common]) & base.names.isin(later.names)
    sigmas = [f"{timeline.sigmas[index] or _ANY_SIGMA!r}m" for index in (0, epoch)]
    own = replace(
        settings,
        reference=marks.names[reference & common].tolist(),
        exclude=base.names[others].tolist(),
        dof=None,
        sigma=None if base.covariance and later.covariance else sigmas,
    )
    return Pair.of(base, later, own)


def _untested_datum(settings: Settings, reference: Mask, *, free: bool) -> str:
    """No search is possible, so a free network rests on its reference points, unchecked."""
    if reference.any() and (free or settings.datum == "stable"):
        return "stable"
    if settings.datum == "stable":
        raise DeformonError(
            "--datum stable needs precision to find the stable points, and the epochs have none. "
            "Give --sigma 0.5mm, or name the points with --reference."
        )
    return "given"
