"""Two headers of wide tables that do not look like those of a list of coordinates."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from deformon.options import ReadOptions
from deformon.readers.series.dating import date_within
from deformon.readers.tables import Table
from deformon.readers.tables.dates import is_date
from deformon.readers.tables.text_file import text_grid
from deformon.readers.tables.titles import meaning_of
from deformon.readers.tables.workbook import is_workbook, workbook_grids


def with_wide_header(table: Table, data: bytes, options: ReadOptions) -> Table:
    """The table with such a header, if it has one and no other was found. `data` is its file."""
    titles = [*filter(None, table.header)]
    if options.columns or any(table.groups) or 0 < len(titles) == len(set(titles)):
        return table

    # A row for each date, under points whose names are numbers.
    first = tuple(column[0].as_py() for column in table.cells)
    if not titles and len(table) > 1 and meaning_of(first[0]).kind in ("date", "time"):
        return replace(table.take(np.arange(1, len(table))), header=first)

    # Each date merged over the same few titles: height, current and cumulative change.
    path, width = table.origin.path, len(table.header)
    if is_workbook(data):
        (grid,) = workbook_grids(path, data, table.origin.sheet)
    else:
        grid = text_grid(path, data, options.encoding)
    above = [
        (row + [""] * width)[:width]
        for row in grid.rows(np.flatnonzero(grid.lines < table.lines[0]))
    ]
    for index, row in reversed([*enumerate(above[:-1])]):
        if sum(is_date(cell) or bool(date_within(cell)) for cell in row[1:]) > 1:
            groups = ("", *accumulate(row[1:], _own_or_left))
            below = (
                " ".join(filter(None, cells)) for cells in zip(*above[index + 1 :], strict=True)
            )
            header = tuple(own or top for own, top in zip(below, row, strict=True))
            return replace(table, header=header, groups=groups)
    return table


def _own_or_left(left: str, cell: str) -> str:
    return cell or left
