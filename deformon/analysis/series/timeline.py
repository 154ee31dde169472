"""The epochs of a series in order of time, from the base on."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from deformon.analysis.settings import Settings
from deformon.arrays import Floats
from deformon.results.result import iso_dates
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note

Base = int | str | dt.date | None


@dataclass(frozen=True, eq=False)
class Timeline:
    epochs: tuple[Epoch, ...]
    """With --dof in place of their own."""
    sigmas: tuple[float | None, ...]
    """--sigma for each, in metres."""
    days: Floats
    """Since the base. Without dates the epochs count as one day apart."""
    dates: tuple[str, ...]
    """As ISO text; none if the epochs have no dates."""
    before_base: tuple[Epoch, ...]

    @classmethod
    def of(cls, epochs: Sequence[Epoch], settings: Settings, base: Base) -> "Timeline":
        if len(epochs) < 2:
            name = f"{epochs[0].source.name} holds one epoch" if epochs else "There is no epoch"
            raise DeformonError(
                f"{name}; a series needs two or more. Give a file for each, or a table with a "
                "date column, a sheet for each epoch or a column for each date."
            )
        sigmas, dofs = settings.sigmas(len(epochs)), settings.dofs(len(epochs))
        epochs = [
            e.unchecked_copy(dof=dof) if dof else e for e, dof in zip(epochs, dofs, strict=True)
        ]
        order = _in_order(epochs)
        zero = _base_index([epochs[index] for index in order], base)
        used = tuple(epochs[index] for index in order[zero:])
        moments = [epoch.date for epoch in used if epoch.date]
        days = [(moment - moments[0]) / dt.timedelta(days=1) for moment in moments]
        return cls(
            used,
            tuple(sigmas[index] for index in order[zero:]),
            np.array(days or range(len(used)), dtype=float),
            tuple(filter(None, iso_dates(used))),
            tuple(epochs[index] for index in order[:zero]),
        )

    @property
    def tested(self) -> bool:
        """Whether there is any precision to test against."""
        return any(epoch.covariance for epoch in self.epochs) or any(self.sigmas)

    @property
    def notes(self) -> list[Note]:
        notes = [Note("series_undated")] * (not self.dates)
        if self.before_base:
            values = {"count": len(self.before_base), "base": self.label(0)}
            notes.append(Note("series_before_base", values))
        if any(self.sigmas) and all(epoch.covariance for epoch in self.epochs):
            notes.append(Note("sigma_not_used"))
        return notes

    def label(self, index: int) -> str:
        """What notes call an epoch."""
        return self.dates[index] if self.dates else self.epochs[index].source.name


def _in_order(epochs: Sequence[Epoch]) -> list[int]:
    dated = sorted((epoch.date, index) for index, epoch in enumerate(epochs) if epoch.date)
    if not dated:
        return list(range(len(epochs)))
    if undated := [epoch.source.name for epoch in epochs if not epoch.date]:
        raise DeformonError(
            f"{listed(undated, 3)}: there is no date, but other epochs have one. Put it in the "
            "file as '# date: 2026-03-14', in its name, or under [dates] in a project file."
        )
    for (date, first), (next_date, second) in pairwise(dated):
        if date == next_date:
            raise DeformonError(
                f"{epochs[first].source.name} and {epochs[second].source.name} have the same "
                f"date, {date:%Y-%m-%d %H:%M}. Leave one out, or give each its time of day."
            )
    return [index for _, index in dated]


def _base_index(epochs: Sequence[Epoch], base: Base) -> int:
    """The epoch of that number, name or date; of a day's epochs, the first."""
    if base is None:
        return 0
    wanted = str(base).strip()

    def is_meant(number: int, epoch: Epoch) -> bool:
        path = (*epoch.source.files, Path(epoch.source.name))[0]
        names = (str(number), epoch.source.name, path.name, path.stem)
        date = epoch.date.isoformat() if epoch.date else ""
        by_date = len(wanted) >= 10 and date.startswith(wanted.replace(" ", "T"))
        return by_date or wanted in names

    found = [index for index, epoch in enumerate(epochs) if is_meant(index + 1, epoch)]
    titles = [map(epoch.source.details.get, ("epoch", "sheet")) for epoch in epochs]
    found = found or [index for index, own in enumerate(titles) if wanted in own]
    if not found:
        raise DeformonError(
            f"--base is {wanted!r}, but there is no such epoch. Give its number (1 to "
            f"{len(epochs) - 1}), its file's name, or its date as year-month-day."
        )
    if found[0] == len(epochs) - 1:
        raise DeformonError(f"--base is {wanted!r}, the last epoch. Choose an earlier one.")
    return found[0]
