"""The columns of a table that are no movements: reservoir level, temperature, rain, fill height."""

import os

import pandas as pd

from deformon.options import ReadOptions
from deformon.readers.input_file import as_path
from deformon.readers.series.data_frame import FRAME, as_csv
from deformon.readers.tables import read_tables
from deformon.readers.tables.dates_across import titled_blocks
from deformon.readers.tables.layouts import with_loads
from deformon.readers.tables.points_across import has_names, sorted_columns
from deformon.readers.tables.schema import Schema, infer_schema
from deformon.readers.tables.titles import topics_of
from deformon.survey.errors import DeformonError


def read_loads(
    source: str | os.PathLike[str] | pd.DataFrame,
    options: ReadOptions | None = None,
    *,
    among_points: bool = False,
) -> pd.DataFrame:
    """The loads in a table of loads, or in a series' own file, by date in order of time.

    There is a column of floats for each load, titled as in the table, with NaN for a gap. Rows
    of one date give their mean. A table with no load, or with no dates, is refused.

    among_points: whether the table also holds points. Otherwise all its numbers are loads.

    >>> table = pd.DataFrame({"date": ["2026-03-14"], "P1 (mm)": 0.4, "Water level (m)": 216.8})
    >>> read_loads(table, among_points=True).to_dict("list")
    {'Water level (m)': [216.8]}
    """
    options, frames = options or ReadOptions(), []
    if isinstance(source, pd.DataFrame):
        tables = read_tables(FRAME, ReadOptions(encoding="utf-8"), as_csv(source))
    else:
        tables = read_tables(as_path(source), options)
    for table in (table for table in tables if any(table.header) or options.columns):
        schema = infer_schema(table, options)
        if schema.when and (loads := _load_columns(schema, among_points)):
            dates = table.dates(*schema.when, order=options.date_order)
            numbers = {table.header[c]: table.numbers(c, fractional=True) for c in loads}
            frames.append(pd.DataFrame(numbers, pd.DatetimeIndex(dates, name="date")))
        elif not schema.when:
            frames += _load_rows(schema, options, among_points)
    if not frames:
        raise DeformonError("table_no_loads", file=tables[0].origin.path)
    return pd.concat(frames).groupby(level=0).mean()


def _load_rows(schema: Schema, options: ReadOptions, among_points: bool) -> list[pd.DataFrame]:
    """Under dates across, each load has a row, and its value is in a date's first column."""
    key, blocks = titled_blocks(schema, options.date_order)
    if key != "date":
        return []
    names = schema.table.text(schema.point)
    rows = [row for row, name in enumerate(names) if not among_points or "load" in topics_of(name)]
    if not rows:
        return []
    table, dates = schema.table.take(rows), pd.DatetimeIndex([*blocks], name="date")
    numbers = [table.numbers(min(block), fractional=True) for block in blocks.values()]
    return [pd.DataFrame(numbers, dates, names[rows])]


def _load_columns(schema: Schema, among_points: bool) -> list[int]:
    if has_names(schema):
        return with_loads(schema).numbers_of("load")
    points, loads, _ = sorted_columns(schema)
    return loads if among_points else sorted(loads + points)
