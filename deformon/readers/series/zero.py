"""Count a series from its initial survey, also where that has no file, row or column of its own."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd

from deformon.arrays import Floats, Integers, any_axis
from deformon.options import ReadOptions
from deformon.project import Project
from deformon.readers.series.redundancy import checked, columns_on
from deformon.readers.series.rows import NO_DATE, TableRows
from deformon.readers.tables.dating import read_facts
from deformon.readers.tables.values import CHANGES
from deformon.survey.covariance import PointCovariance
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note

_DAY = np.timedelta64(1, "D")
_LONGEST_LEAD = 3650  # days


def from_zero(parts: list[TableRows], options: ReadOptions, project: Project) -> list[Epoch]:
    """The epochs of all parts, checked against their redundant columns and counted upwards.

    The initial survey, and a previous one that a sheet dates, become epochs if no file holds them.
    """
    telling = [part for part in parts if _tells_more(part)]
    if not telling and getattr(options, "positive", None) == "down":
        raise DeformonError("wide_sign_not_applicable", file=parts[0].whole.source.name)
    axes = telling[0].whole.axes if telling else ()
    if not (own := [part for part in parts if part.schema and part.whole.axes == axes]):
        return [epoch for part in parts for epoch in part.epochs()]

    dates = np.concatenate([part.dates[part.codes] for part in own])
    starts = np.cumsum([0, *(len(part.dates) for part in own)])
    turns = np.concatenate([part.codes + start for part, start in zip(own, starts, strict=False)])
    times = turns if np.isnat(dates).any() else dates
    order = np.argsort(times, kind="stable")
    *arrays, notes = zip(*(checked(own, order, axis) for axis in axes), strict=True)
    values, previous, zero = map(np.column_stack, arrays)
    cuts = np.cumsum([len(part.names) for part in own])[:-1]
    done = {
        part: part.having(coordinates, *(note for each in notes for note in each))
        for part, coordinates in zip(own, np.split(values, cuts), strict=True)
    }
    epochs = [epoch for part in parts for epoch in done.get(part, part).epochs()]
    initial = _stated(own, "initial", options)
    listed = {
        *(epoch.date and epoch.date.date() for epoch in epochs),
        *(d.date() for d in initial.values()),
    }
    sheets, earlier = dict(zip(own, np.split(previous, cuts), strict=True)), []
    for part, day in _stated(own, "previous", options).items():
        if day.date() not in listed and not part.labels and any_axis(~np.isnan(sheets[part])).any():
            earlier += _epoch([part], np.arange(len(part.names)), sheets[part], "previous", day)
            listed.add(day.date())
    epochs = sorted(earlier, key=lambda epoch: epoch.date or 0) + epochs

    names = own[0].names.append([part.names for part in own[1:]])
    firsts = order[~names[order].duplicated()]
    zero = np.where(np.isnan(zero), values, zero)[firsts]
    away = any_axis(np.abs(values[firsts] - zero) > 1e-9)
    if not away.any():
        return epochs
    # A point that is added later and begins at its zero was not there at the start.
    chosen = away | (at_start := times[firsts] == times[firsts[0]])
    date = min(initial.values(), default=None)
    (base,) = _epoch(own, firsts[chosen], zero[chosen], "initial", date)
    start = (
        min(epochs, key=lambda epoch: epoch.date or 0) if all(e.date for e in epochs) else epochs[0]
    )
    at_zero = pd.DataFrame(base.coordinates, base.names).reindex(start.names).to_numpy()
    if not (np.abs(at_zero - start.coordinates) > 1e-9).any():
        rest = [epoch for epoch in epochs if epoch is not start]
        return [base.unchecked_copy(date=start.date, source=start.source, notes=start.notes), *rest]
    if start.date and not (project.date_of(base) or (date and date < start.date)):
        lead = _lead(names, dates, values, firsts[at_start], zero[at_start])
        date = (np.datetime64(start.date, "D") - lead * _DAY).astype(NO_DATE.dtype).item()
        note = Note(
            "table_zero_date_assumed", {"file": start.source.name, "date": f"{date:%Y-%m-%d}"}
        )
        base = base.unchecked_copy(date=date, notes=(note,))
    return [base if start.date else base.unchecked_copy(date=None), *epochs]


def _tells_more(part: TableRows) -> bool:
    """Whether a table holds changes, or has redundant columns."""
    if not (schema := part.schema) or not any(meaning.aside for meaning in schema.meanings):
        return False
    changes = any(schema.meanings[c].quantity in CHANGES for c in schema.all("coordinate"))
    return changes or any(len(columns_on(schema, a, part.whole.axes)) > 1 for a in part.whole.axes)


def _stated(parts: list[TableRows], key: str, options: ReadOptions) -> dict[TableRows, dt.datetime]:
    """The date of the "initial" or the "previous" survey, in the order of the sheets' own dates."""
    facts = {
        p: p.schema.table.facts[key] for p in parts if p.schema and key in p.schema.table.facts
    }
    own = [fact for part in facts for fact in part.stated]
    return dict(zip(facts, read_facts([*facts.values(), *own], options), strict=False))


def _epoch(
    parts: list[TableRows], rows: Integers, values: Floats, label: str, date: dt.datetime | None
) -> list[Epoch]:
    """An epoch of other values for some rows of the parts, with those rows' precision and roles."""
    wholes = [part.whole for part in parts]
    names = parts[0].names.append([part.names for part in parts[1:]])[rows]
    covariance = None
    if all(whole.covariance for whole in wholes):
        blocks = np.concatenate([whole.covariance.blocks for whole in wholes if whole.covariance])
        covariance = PointCovariance(blocks[rows]).only(~np.isnan(values))
    roles = {
        role: tuple(names[np.concatenate([w.names.isin(getattr(w, role)) for w in wholes])[rows]])
        for role in ("reference", "datum_points")
    }
    whole = wholes[0].unchecked_copy(
        names=names, coordinates=values, covariance=covariance, notes=(), **roles
    )
    codes, dates = np.zeros(len(rows), dtype=np.intp), np.array([date], NO_DATE.dtype)
    return replace(
        parts[0], whole=whole, names=names, codes=codes, labels=[label], dates=dates
    ).epochs()


def _lead(
    names: pd.Index, dates: np.ndarray, values: Floats, firsts: Integers, zero: Floats
) -> int:
    """The days that the first changes would take at the later mean rate; at least one interval.

    An initial survey at that date bends no trend, and raises no alarm on a rate.
    """
    days = np.unique(dates - dates.min()) / _DAY
    if len(days) < 2:
        return _LONGEST_LEAD // 10
    order = np.argsort(dates, kind="stable")
    last = pd.DataFrame(values[order], names[order]).groupby(level=0).last().loc[names[firsts]]
    before, after = (
        np.nansum(np.abs(values[firsts] - zero)),
        np.nansum(np.abs(last - values[firsts])),
    )
    return int(
        np.ceil(np.clip(days[-1] * before / max(after, 1e-9), days[1], max(days[1], _LONGEST_LEAD)))
    )
