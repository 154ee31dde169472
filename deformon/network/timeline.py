"""The order of the epochs in time, those of them that a series reports, and its period."""

import datetime as dt
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from deformon.language import Option, Phrase
from deformon.options import SeriesOptions
from deformon.options.spans import days_of
from deformon.project import Project
from deformon.project.exclusions import Exclusion
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note

_LONGEST_ROUND = dt.timedelta(hours=1)


def both(first: Epoch, second: Epoch) -> Phrase:
    """Two epochs' names, to lead a message."""
    return Phrase.of("error.both", first=first.source.name, second=second.source.name)


def iso_dates(epochs: Sequence[Epoch]) -> list[str | None]:
    """The epochs' dates as text, with the time of day if any of them has one."""
    timed = any(epoch.date and epoch.date.time() != dt.time() for epoch in epochs)
    return [(e.date if timed else e.date.date()).isoformat() if e.date else None for e in epochs]


def reported_epochs(
    epochs: Sequence[Epoch], options: SeriesOptions, project: Project
) -> tuple[list[int], list[Note]]:
    """The indices of the epochs from `base` to `until`, in order of time; and notes on the others.

    Epochs without dates stay in the order given. Their numbers count from the earliest of all.
    """
    if len(epochs) < 2:
        if not epochs:
            raise DeformonError("no_epoch")
        raise DeformonError("one_epoch", file=epochs[0].source.name)
    order = _in_order(epochs)
    ordered, notes = [epochs[index] for index in order], []
    first = 0 if options.base is None else _base_index(ordered, options.base)
    end = len(order) if options.until is None else count_until(ordered, options.until, "until")
    if end < first + 2:
        second = _label(ordered, first + 1)
        raise DeformonError("until_too_early", until=repr(options.until), second=second)
    if first:
        notes.append(Note("series_before_base", {"count": first, "base": _label(ordered, first)}))
    if later := len(order) - end:
        notes.append(Note("series_until", {"count": later, "last": _label(ordered, end - 1)}))
    kept, ordered = dict(enumerate(order[first:end])), ordered[first:end]
    for exclusion in (each for each in project.exclusions if not each.points):
        notes += exclusion_note(ordered, when := excluded_epochs(ordered, exclusion), exclusion)
        kept = {position: kept[position] for position in kept.keys() - when}
        if len(kept) < 2:
            raise DeformonError("excluded_all", place=exclusion.place)
    return [kept[position] for position in sorted(kept)], notes


def excluded_epochs(epochs: Sequence[Epoch], exclusion: Exclusion) -> list[int]:
    """Those that an exclusion concerns, of epochs in order of time.

    A round has the time of its first pointing. So a later time means it too, up to an hour later
    and before the next round is due.
    """
    if exclusion.epoch:
        return _named(epochs, exclusion.epoch, numbered=False)
    if len(dates := [epoch.date for epoch in epochs if epoch.date]) < len(epochs):
        raise DeformonError("excluded_undated", place=exclusion.place)
    first, end = bisect_left(dates, exclusion.start), bisect_right(dates, exclusion.end)
    if exclusion.start == exclusion.end and first == end > 0:
        intervals = [b - a for a, b in pairwise(dates[max(end - 2, 0) : end + 1])]
        first -= exclusion.start - dates[end - 1] < min([_LONGEST_ROUND, *intervals])
    return list(range(first, end))


def exclusion_note(
    epochs: Sequence[Epoch], when: list[int], exclusion: Exclusion, points: Sequence[str] = ()
) -> list[Note]:
    """What was left out and why; or that nothing was, unless its time lies outside the epochs'."""
    if when:
        labels = iso_dates([epochs[index] for index in when])
        values = {
            "epochs": [
                label or epochs[i].source.name for label, i in zip(labels, when, strict=True)
            ],
            "reason": exclusion.reason,
        }
        if points:
            return [Note("excluded_readings", {"points": points, **values})]
        return [Note("excluded_rounds", values)]
    first, last = epochs[0].date, epochs[-1].date
    outside = first and last and not (first <= exclusion.end and exclusion.start <= last)
    return [] if outside else [Note("excluded_nothing", {"reason": exclusion.reason})]


@dataclass(frozen=True)
class Period:
    """The reporting period, which ends with the last epoch."""

    label: str
    """Its start, as a date or else as the name of an epoch."""
    start: int
    """The last epoch at or before its start, from which the period's changes count."""
    first: int
    """The first epoch in it."""

    @classmethod
    def of(cls, epochs: Sequence[Epoch], since: str) -> "Period":
        """`since` is a date, an epoch's number or name, or a span before the last epoch."""
        dates, moment = [epoch.date for epoch in epochs if epoch.date], _moment(since)
        if moment is None and (named := _named(epochs, since)):
            return cls(_label(epochs, named[0]), named[0], named[0])
        if dates and moment is None and (span := days_of(since)):
            longest = dates[-1] - dates[0]
            moment = dates[-1] - dt.timedelta(days=min(span, longest / dt.timedelta(days=1)))
        if moment is None or not dates:
            raise _unknown("since", since, epochs)
        if moment > dates[-1]:
            last = _label(epochs, len(epochs) - 1)
            raise DeformonError("since_too_late", since=repr(since), last=last)
        label = (moment.date() if moment.time() == dt.time() else moment).isoformat()
        return cls(label, max(bisect_right(dates, moment) - 1, 0), bisect_left(dates, moment))


def _in_order(epochs: Sequence[Epoch]) -> list[int]:
    dated = sorted((epoch.date, index) for index, epoch in enumerate(epochs) if epoch.date)
    if not dated:
        return list(range(len(epochs)))
    if undated := [epoch.source.name for epoch in epochs if not epoch.date]:
        raise DeformonError("date_missing", files=listed(undated, 3))
    for (date, first), (next_date, second) in pairwise(dated):
        if date == next_date:
            raise DeformonError("same_date", files=both(epochs[first], epochs[second]), date=date)
    return [index for _, index in dated]


def _base_index(epochs: Sequence[Epoch], base: str) -> int:
    """The epoch of that number, name or date; of one day's epochs, the first."""
    if not (found := _named(epochs, base)):
        raise DeformonError("base_unknown", base=repr(base), most=len(epochs) - 1)
    if found[0] == len(epochs) - 1:
        raise DeformonError("base_last", base=repr(base))
    return found[0]


def count_until(epochs: Sequence[Epoch], until: str, option: str) -> int:
    """How many epochs there are up to that one, or up to that time or the end of that day."""
    if epochs[0].date and (moment := _moment(until)):
        if len(until) == len("2026-03-14"):
            moment = dt.datetime.combine(moment, dt.time.max)
        return bisect_right([epoch.date for epoch in epochs if epoch.date], moment)
    if not (found := _named(epochs, until)):
        raise _unknown(option, until, epochs)
    return found[-1] + 1


def _named(epochs: Sequence[Epoch], name: str, *, numbered: bool = True) -> list[int]:
    """The epochs of that number, name or date; or else those of that title or sheet."""

    def is_meant(number: int, epoch: Epoch) -> bool:
        path = (*epoch.source.files, Path(epoch.source.name))[0]
        names = (str(number) * numbered, epoch.source.name, path.name, path.stem)
        date = epoch.date.isoformat() if epoch.date else ""
        by_date = len(name) >= 10 and date.startswith(name.replace(" ", "T"))
        return by_date or name in names

    found = [index for index, epoch in enumerate(epochs) if is_meant(index + 1, epoch)]
    titles = [map(epoch.source.details.get, ("epoch", "sheet")) for epoch in epochs]
    return found or [index for index, own in enumerate(titles) if name in own]


def _moment(text: str) -> dt.datetime | None:
    """A date as year-month-day, perhaps with a time. One with a zone becomes UTC."""
    try:
        moment = dt.datetime.fromisoformat(text if text[4:5] == "-" else "")
        return moment.astimezone(dt.UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None


def _label(epochs: Sequence[Epoch], index: int) -> str:
    return iso_dates(epochs)[index] or epochs[index].source.name


def _unknown(option: str, value: str, epochs: Sequence[Epoch]) -> DeformonError:
    if epochs[0].date:
        return DeformonError(
            "epoch_unknown", what=Option(option), value=repr(value), most=len(epochs)
        )
    return DeformonError(
        "epoch_unknown_undated", what=Option(option), value=repr(value), most=len(epochs)
    )
