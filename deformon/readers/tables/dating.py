"""An epoch's date: from the project, else from its file's content, else from a name."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from deformon.language import Phrase
from deformon.options import ReadOptions
from deformon.project import Project
from deformon.readers.tables.dates import dates_within, parse_dates, readings_of
from deformon.readers.tables.facts import Fact
from deformon.readers.tables.schema import Schema
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError

_DAY = dt.timedelta(days=1)  # a time zone, or a sheet that is issued the next morning


def stated_days(schema: Schema, options: ReadOptions) -> list[Fact]:
    """The date of a table of one epoch, as written; of dated rows, the first and the last."""
    table = schema.table
    if "date" in table.facts or not schema.when:
        return [table.facts["date"]] if "date" in table.facts else []
    day = schema.day
    # Under an unknown title, a day without a time may be that on which the mark was set.
    if not schema.meanings[day].kind and ":" not in table.sample(day)[0].removesuffix("T00:00:00"):
        return []
    dated = table.take(np.asarray(table.text(day).str.contains(r"[^-–—/]")))
    dates = np.sort(dated.dates(*schema.when, order=options.date_order) if len(dated) else [])
    return [Fact(str(date), table.name) for date in (*dates[:1], *dates[-1:])]


def read_facts(facts: Sequence[Fact], options: ReadOptions) -> list[dt.datetime]:
    """Dates are read together, so that one 31/01 settles the order of day and month for all."""
    return parse_dates([fact.text for fact in facts], options.date_order, lambda i: facts[i].place)


def with_days(epoch: Epoch, days: Sequence[dt.datetime]) -> Epoch:
    """The epoch dated by the first of the `days` that its file states."""
    if days and days[-1].date() > days[0].date():
        epoch.source.details["last day"] = str(days[-1].date())
    return epoch.unchecked_copy(date=days[0]) if days else epoch


def dated(epochs: Sequence[Epoch], options: ReadOptions, project: Project) -> list[Epoch]:
    """Epochs that each have a file or a sheet, with the project's date or else that in their name.

    A table whose name contradicts its content is refused. A date in the names of several files is
    that of a job or a delivery, and contradicts nothing. One epoch on its own needs no date, so it
    goes without one that is ambiguous.
    """
    files = [epoch.source.files[0] for epoch in epochs]
    by_folder = len({file.name for file in files}) < len(set(files))
    sheets, named = Counter(files), {}
    for index, (epoch, file) in enumerate(zip(epochs, files, strict=True)):
        names = [epoch.source.details.get("sheet", "")]
        names += [file.stem] * (sheets[file] == 1 and not (options.sheet and epoch.date))
        names += [file.resolve().parent.name] if by_folder and not epoch.date else []
        days = next(filter(None, ([day for day, _ in dates_within(name)] for name in names)), None)
        if days and not project.date_of(epoch):
            named[index] = days
    uses, wanted = Counter(days[0] for days in named.values()), {}
    for index, days in named.items():
        epoch = epochs[index]
        if not epoch.date:
            wanted[index] = Fact(days[0], Phrase.of("error.in_its_name", place=epoch.source.name))
        elif "layout" in epoch.source.details and uses[days[0]] == 1:
            first = epoch.date.date()
            last = dt.date.fromisoformat(epoch.source.details.get("last day", str(first)))
            meant = (date.date() for day in days for date in readings_of(day).values())
            if not any(first - _DAY <= date <= last + _DAY for date in meant):
                raise DeformonError(
                    "table_dates_conflict",
                    file=epoch.source.name,
                    own=str(first),
                    named=days[0],
                    key=files[index].name,
                )
    dates = {}
    with suppress(*[DeformonError] * (len(epochs) == 1)):
        dates = dict(zip(wanted, read_facts([*wanted.values()], options), strict=True))
    return [
        project.dated(epoch.unchecked_copy(date=dates[index]) if index in dates else epoch)
        for index, epoch in enumerate(epochs)
    ]
