"""The readings that a project leaves out, each with its reason."""

import datetime as dt
from dataclasses import dataclass

from deformon.language import Phrase
from deformon.options import kinds
from deformon.project.entries import Entry
from deformon.survey.errors import DeformonError


@dataclass(frozen=True)
class Exclusion:
    """The readings of some points, in one epoch or from `start` to `end`."""

    points: tuple[str, ...]
    """Empty for whole rounds."""
    reason: str
    place: str
    """The start of a message."""
    epoch: str | None = None
    """The name of its file or sheet, or its title in a table."""
    start: dt.datetime = dt.datetime.min
    end: dt.datetime = dt.datetime.max


def read_exclusion(entry: Entry) -> Exclusion:
    """From one table of [[excluded]]. A date without a time stands for its whole day."""
    entries = entry.table(
        ("points", "point", "date", "from", "until", "epoch", "reason"), ["reason"]
    )
    when = sorted(entries.keys() & {"date", "from", "until", "epoch"})
    if len(when) != 1 and when != ["from", "until"]:
        raise DeformonError("excluded_when", place=entry.place)
    points: list[str] = []
    for own in (entries[key] for key in ("point", "points") if key in entries):
        if not (names := own.read(kinds.names)):
            raise own.wrong(Phrase("error.give_points"))
        points += names
    first, last = (entries.get("date") or entries.get(key) for key in ("from", "until"))
    start, end = first.date() if first else dt.datetime.min, dt.datetime.max
    if last:
        whole_day = len(str(last.value)) <= len("2026-03-14")
        end = dt.datetime.combine(last.date(), dt.time.max) if whole_day else last.date()
        if end < start:
            raise last.wrong(Phrase("error.give_later_date"))
    epoch = entries["epoch"].text() if "epoch" in entries else None
    return Exclusion(tuple(points), entries["reason"].text(), entry.place, epoch, start, end)
