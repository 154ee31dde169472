"""A table with one row for each point and epoch."""

import datetime as dt
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from deformon.arrays import Integers
from deformon.options import ReadOptions
from deformon.project import natural_order
from deformon.readers.series.dating import read_dates
from deformon.readers.tables import Columns, epoch_from_table
from deformon.readers.tables.grid import TEXT
from deformon.survey.covariance import PointCovariance
from deformon.survey.epoch import Epoch
from deformon.survey.notes import Note


def long_epochs(columns: Columns, options: ReadOptions, order: str | None) -> list[Epoch]:
    """Split by the column that numbers the epochs, or else by date and time."""
    table, names = columns.table, columns.table.text(columns.point)
    moments = _moments(columns, order)
    numbered = [c for c in columns.all("epoch") if c not in (columns.when or ())]
    notes: list[Note] = []
    if numbered:
        codes, titles = _filled(table.text(numbered[0])).factorize()
        labels = [*map(str, titles)]
    else:
        assert moments is not None
        codes = _rounds(names, moments)
        if (count := codes.max() + 1) < len(np.unique(moments)):
            notes.append(Note("series_rounds", {"file": table.name, "count": int(count)}))
    dates: list[dt.datetime | None] = [None] * (codes.max() + 1)
    if moments is not None:
        dates = [date.to_pydatetime() for date in pd.Series(moments).groupby(codes).min()]
    if not numbered:
        labels = [str(date).removesuffix(" 00:00:00") for date in dates]

    epochs = split_table(columns, options, codes, labels)
    for code, epoch in epochs.items():
        details = {**epoch.source.details, "epoch": labels[code]}
        source = replace(epoch.source, name=f"{table.name} [{labels[code]}]", details=details)
        facts = {"date": dates[code], "source": source, "notes": (*notes, *epoch.notes)}
        epochs[code] = epoch.unchecked_copy(**facts)
    return [epochs[code] for code in _in_order(labels) if code in epochs]


def _in_order(labels: list[str]) -> list[int]:
    """By number where only their numbers differ. Words, such as spring, stay as they came."""
    codes = list(range(len(labels)))
    if len({re.sub(r"\d+", "0", label) for label in labels}) > 1:
        return codes
    return sorted(codes, key=lambda code: natural_order(labels[code]))


def split_table(
    columns: Columns, options: ReadOptions, codes: Integers, labels: list[str]
) -> dict[int, Epoch]:
    """The epoch of each code that has coordinates, without its date.

    Reading all rows at once is many times faster. So that their names differ, and a message
    finds the row, each is named for its point and its epoch's label.
    """
    table, names = columns.table, columns.table.text(columns.point).rename("point")
    unique = names + pd.Index([f" ({label})" for label in labels], dtype="str").take(codes)
    cells = list(table.cells)
    cells[columns.point] = pa.array(unique.where(names != "", "").array, TEXT)
    facts = {key: fact for key, fact in table.facts.items() if key not in ("date", "names")}
    whole = epoch_from_table(replace(table, cells=tuple(cells), facts=facts), options, date=None)
    if len(whole) < len(table):
        measured = unique.isin(whole.names)
        names, codes = names[measured], codes[measured]
    notes = tuple(note for note in whole.notes if note.code != "table_no_coordinates")
    roles = {
        role: whole.names.isin(chosen)
        for role in ("reference", "datum_points")
        if (chosen := getattr(whole, role))
    }
    by_epoch, covariance = np.argsort(codes, kind="stable"), whole.covariance
    return {
        int(codes[rows[0]]): whole.unchecked_copy(
            names=(own := names.take(rows)),
            coordinates=whole.coordinates[rows],
            covariance=covariance and PointCovariance(covariance.blocks[rows], covariance.rounding),
            notes=notes,
            **{role: tuple(own[mask[rows]].tolist()) for role, mask in roles.items()},
        )
        for rows in np.split(by_epoch, np.flatnonzero(np.diff(codes[by_epoch])) + 1)
    }


def _moments(columns: Columns, order: str | None) -> np.ndarray | None:
    """Each row's date and time."""
    if not columns.when:
        return None
    table, (day, clock) = columns.table, columns.when
    texts = _filled(table.text(day))
    if clock is not None:
        texts = texts.str.removesuffix("T00:00:00") + " " + _filled(table.text(clock))
    codes, distinct = texts.factorize()
    dates = read_dates(
        [*map(str, distinct)], order, lambda index: table.place(int((codes == index).argmax()), day)
    )
    return np.array(dates, dtype="datetime64[us]").take(codes)


def _filled(texts: pd.Index) -> pd.Index:
    """A merged cell has its text in its first row only."""
    blank = np.asarray(texts == "")
    if not blank.any():
        return texts
    return texts.take(np.maximum.accumulate(np.where(blank, 0, np.arange(len(texts)))))


def _rounds(names: pd.Index, moments: np.ndarray) -> Integers:
    """Each row's epoch. A robot that times each pointing starts a round when a point recurs."""
    distinct, codes = np.unique(moments, return_inverse=True)
    timed = (distinct != distinct.astype("datetime64[D]")).any()
    if not names.has_duplicates:  # one survey, which may take several days
        return np.zeros(len(names), dtype=np.intp)
    if not timed or 3 * len(distinct) < 2 * len(moments):
        return codes
    points, number, seen = names.factorize()[0].tolist(), 0, set[int]()
    for row in np.argsort(moments, kind="stable").tolist():
        if points[row] in seen:
            number, seen = number + 1, set()
        seen.add(points[row])
        codes[row] = number
    return codes
