"""Which mark each row of each epoch observes.

A point is one mark, or a chain of them if it was destroyed and set again. Shapes in this package
use T epochs and m marks. The first n marks are the points' first ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deformon.analysis.matching import named_points
from deformon.analysis.series.timeline import Timeline
from deformon.arrays import Integers, Mask
from deformon.project import Reset
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note

_LEFT_OUT = -1


@dataclass(frozen=True, eq=False)
class Marks:
    names: pd.Index
    """Of the marks, as the files have them."""
    owner: Integers
    """The point that each mark belongs to."""
    of_rows: list[Integers]
    """For each epoch, the mark of each of its rows; negative for a row that is left out."""
    known: pd.Index
    """Every name in the input, also those excluded or before the base."""
    notes: tuple[Note, ...]

    @classmethod
    def of(
        cls, timeline: Timeline, resets: Sequence[Reset], exclude: str | Sequence[str]
    ) -> "Marks":
        epochs = timeline.epochs
        sizes = [len(epoch) for epoch in epochs]
        codes, distinct = epochs[0].names.append([e.names for e in epochs[1:]]).factorize()
        names = pd.Index(distinct)
        known = names.append([epoch.names for epoch in timeline.before_base]).unique()
        when = np.repeat(np.arange(len(epochs)), sizes)
        mark, owner, labels = codes.copy(), list(range(len(names))), names.tolist()
        notes = []
        for reset in sorted(resets, key=lambda reset: reset.date):
            _check(reset, timeline, known)
            if reset.point not in labels:
                continue
            point = owner[::-1][labels[::-1].index(reset.point)]
            old = len(owner) - 1 - owner[::-1].index(point)
            name = reset.new_name or labels[old]
            start = sum(1 for epoch in epochs if epoch.date and epoch.date < reset.date)
            new = (names == name)[codes] & (name != labels[old])
            new |= (mark == old) & (when >= start) & ~np.isin(when, when[new])
            if not new.any() or not ((mark == old) & ~new & (when <= when[new].min())).any():
                continue
            mark[(mark == old) & (when > when[new].min())] = _LEFT_OUT
            mark[new] = len(owner)
            owner.append(point)
            labels.append(name)
            values = {"point": labels[point], "name": name, "date": reset.date.date().isoformat()}
            notes.append(Note("series_reset" + "_renamed" * (name != labels[old]), values))

        # A name that only ever stood for a later mark is no point of its own.
        index, owners = pd.Index(labels, name="point"), np.array(owner)
        used = np.bincount(mark[mark >= 0], minlength=len(index)) > 0
        named = named_points(index, exclude, "--exclude", known) & used
        excluded = np.isin(owners, owners[named])
        if excluded.any():
            notes.append(Note.about("excluded_points", index[excluded].unique()))
        kept = used & ~excluded
        if not kept.any():
            raise DeformonError("--exclude leaves no point. Exclude fewer.")
        number = np.append(np.where(kept, np.cumsum(kept) - 1, _LEFT_OUT), _LEFT_OUT)
        of_rows = np.split(number[mark], np.cumsum(sizes)[:-1])
        return cls(index[kept], number[owners[kept]], of_rows, known, tuple(notes))

    @property
    def points(self) -> pd.Index:
        """The names of the points, which are those of their first marks."""
        return self.names[: self.owner.max() + 1]

    def of_points(self, marks: Mask) -> Mask:
        """The points that have one of these marks."""
        return np.bincount(self.owner[marks], minlength=self.owner.max() + 1) > 0

    def __len__(self) -> int:
        return len(self.names)


def _check(reset: Reset, timeline: Timeline, known: pd.Index) -> None:
    if reset.point not in known and reset.new_name not in known:
        raise DeformonError(
            f"The project file resets {reset.point!r}, but there is no such point. The points "
            f"are {listed(known, 10)}; correct the name."
        )
    if not timeline.dates:
        raise DeformonError(
            f"The project file resets {reset.point!r} on a date, but the epochs have no dates. "
            "Give them under [dates]."
        )
