"""Which points and axes two epochs share, and which of the points the user has named."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from deformon.analysis.datum import align
from deformon.arrays import Floats, Integers, Mask, any_axis, sample_of
from deformon.survey.covariance import Covariance
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note

GROSS_DIFFERENCE = 1.0
"""Metres. If most points differ by more, the files are in different systems."""


@dataclass(frozen=True)
class Match:
    """The points and axes that are compared, in the earlier epoch's order."""

    names: pd.Index
    axes: tuple[str, ...]
    present: Mask
    """The coordinates that both epochs have, (n, k)."""
    epochs: tuple[Epoch, Epoch]
    rows: tuple[Integers, Integers]
    """Where the points are in each epoch."""
    lost: pd.Index
    new: pd.Index
    notes: tuple[Note, ...] = ()

    def coordinates(self, which: int) -> Floats:
        """Of the earlier (0) or later (1) epoch, (n, k), NaN where not compared."""
        values = self.epochs[which].coordinates[self.rows[which]][:, self._columns(which)]
        return np.where(self.present, values, np.nan)

    def covariance(self, which: int) -> Covariance | None:
        covariance = self.epochs[which].covariance
        if covariance is None:
            return None
        return covariance.select(self.rows[which], self._columns(which)).only(self.present)

    @property
    def files(self) -> str:
        """Both epochs' names, to begin a message with."""
        return " and ".join(epoch.source.name for epoch in self.epochs)

    def _columns(self, which: int) -> Integers:
        return np.array([self.epochs[which].axes.index(axis) for axis in self.axes])


def match_epochs(earlier: Epoch, later: Epoch, exclude: str | Sequence[str] = ()) -> Match:
    """Pair the epochs' points by name, refusing epochs that cannot belong together."""
    files = f"{earlier.source.name} and {later.source.name}"
    if earlier.date and later.date and earlier.date > later.date:
        raise DeformonError(
            f"{files}: the first is dated {earlier.date:%Y-%m-%d %H:%M}, after the second "
            f"({later.date:%Y-%m-%d %H:%M}). Give the earlier epoch first."
        )
    axes = _common_axes(earlier, later, files)
    partner = (
        later.names.get_indexer(earlier.names) if not earlier.names.equals(later.names) else None
    )
    partner = np.arange(len(earlier)) if partner is None else partner
    paired = np.zeros(len(later), dtype=bool)
    paired[partner[partner >= 0]] = True
    lost, new = earlier.names[partner < 0], later.names[~paired]
    similar = similar_names(lost, new)
    if not paired.any():
        hint = f" Some differ only in case or leading zeros: {listed(similar)}." if similar else ""
        raise DeformonError(
            f"{files} have no point in common: the first has {listed(earlier.names, 3)} and the "
            f"second {listed(later.names, 3)}.{hint} Give each point one name in both files."
        )

    present = earlier.present[:, [earlier.axes.index(axis) for axis in axes]]
    present &= later.present[partner][:, [later.axes.index(axis) for axis in axes]]
    excluded = named_points(earlier.names, exclude, "--exclude", elsewhere=new)
    wanted = (partner >= 0) & ~excluded
    rows = np.flatnonzero(wanted & any_axis(present))
    if not len(rows):
        raise DeformonError(
            f"{files}: no point is left that has the same axis in both. Check the coordinate "
            "columns, and --exclude."
        )
    used = np.asarray(present[rows].any(axis=0))
    axes = tuple(axis for axis, keep in zip(axes, used, strict=True) if keep)
    listings = {
        "lost_points": lost,
        "new_points": new,
        "similar_names": pd.Index(similar),
        "excluded_points": earlier.names[excluded],
        "no_common_axis": earlier.names[wanted & ~any_axis(present)],
    }
    notes = [Note.about(code, points) for code, points in listings.items() if len(points)]
    if unused := [axis for axis in dict.fromkeys(earlier.axes + later.axes) if axis not in axes]:
        notes.append(Note("axes_not_compared", {"axes": unused}))
    names = earlier.names if len(rows) == len(earlier) else earlier.names[rows]
    match = Match(
        names, axes, present[rows][:, used], (earlier, later), (rows, partner[rows]), lost, new
    )
    _refuse_swapped_axes(match)
    return replace(match, notes=tuple(notes))


def reference_points(match: Match, named: str | Sequence[str]) -> Mask:
    """The reference points: by option, else by the files' roles, else by their common datum."""
    earlier, later = match.epochs
    if len(named):
        reference = named_points(match.names, named, "--reference", earlier.names.append(match.new))
        if not reference.any():
            raise DeformonError(
                f"{match.files}: no point of --reference is compared, for each is lost, new or "
                "excluded. Name points that both epochs have."
            )
        return reference
    if earlier.reference or later.reference:
        return match.names.isin(earlier.reference + later.reference)
    if earlier.datum_points and set(earlier.datum_points) == set(later.datum_points):
        marked = match.names.isin(earlier.datum_points)
        if not marked.all():
            return marked
    return np.zeros(len(match.names), dtype=bool)


def named_points(
    names: pd.Index, patterns: str | Sequence[str], option: str, elsewhere: pd.Index | None = None
) -> Mask:
    """The points that a list such as "A,B,R*" names. Each item must match here or `elsewhere`."""
    items = patterns.split(",") if isinstance(patterns, str) else map(str, patterns)
    wanted = [item.strip() for item in items if item.strip()]
    if not wanted:
        return np.zeros(len(names), dtype=bool)
    known = names if elsewhere is None else names.append(elsewhere)
    chosen = known.isin(wanted)
    exact = set(known[chosen])
    for pattern in (pattern for pattern in wanted if pattern not in exact):
        expression = ".*".join(map(re.escape, pattern.split("*")))
        matches = np.asarray(known.str.fullmatch(expression))
        if not matches.any():
            raise DeformonError(
                f"{option} names {pattern!r}, but there is no such point. The points are "
                f"{listed(known.unique(), 10)}; correct the name, or use a pattern such as R*."
            )
        chosen |= matches
    return chosen[: len(names)]


def typical_length(vectors: Floats) -> float:
    """The median length of (n, k) vectors, from a sample if there are very many."""
    sample = np.nan_to_num(vectors[sample_of(len(vectors), 10_000)])
    return float(np.median(np.linalg.norm(sample, axis=1)))


def _common_axes(earlier: Epoch, later: Epoch, files: str) -> tuple[str, ...]:
    first, second = (set(epoch.axes) - {"up"} for epoch in (earlier, later))
    if first and second and bool(first & {"x", "y"}) != bool(second & {"x", "y"}):
        raise DeformonError(
            f"{files}: one has bare x and y, the other east and north. "
            "Give --axes ne if x is north, or --axes en if x is east."
        )
    if axes := tuple(axis for axis in earlier.axes if axis in later.axes):
        return axes
    raise DeformonError(
        f"{files} have no axis in common: the first has {listed(earlier.axes)} and the second "
        f"{listed(later.axes)}. Compare heights with heights, and plane with plane coordinates."
    )


def similar_names(lost: pd.Index, new: pd.Index) -> list[str]:
    """Pairs that differ only in case or leading zeros."""
    if not len(lost) or not len(new):
        return []
    keys = [
        names.str.lower().str.replace(r"(^|\D)0+(\d)", r"\1\2", regex=True) for names in (lost, new)
    ]
    twins = dict(zip(keys[1], new, strict=True))
    return [
        f"{name} / {twins[key]}" for name, key in zip(lost, keys[0], strict=True) if key in twins
    ]


def _refuse_swapped_axes(match: Match) -> None:
    if match.axes[:2] not in (("east", "north"), ("x", "y")):
        return
    plane = match.present[:, :2].all(axis=1)
    if not plane.any():
        return
    before, after = (match.coordinates(which)[plane, :2] for which in (0, 1))
    as_given = typical_length(after - before)
    swapped = typical_length(after[:, ::-1] - before)
    if as_given <= GROSS_DIFFERENCE or swapped > as_given / 20:
        return
    # A straight line of points that was merely turned looks much like its mirror image.
    everyone, rigid = np.ones(len(before), dtype=bool), ("shift_east", "shift_north", "rotation")
    if swapped < 0.1 + typical_length(align(before, after, match.axes[:2], rigid, everyone)[0]):
        raise DeformonError(
            f"{match.files}: {match.axes[0]} and {match.axes[1]} are swapped between the epochs. "
            "Correct the header of one file, or name the columns with --columns or --axes."
        )
