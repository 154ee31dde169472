"""In a table set with spaces, an empty cell leaves no mark: only position tells the column."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np

from deformon.readers.tables.grid import SAMPLE_ROWS, Grid
from deformon.readers.tables.numbers import Cells, is_number
from deformon.readers.tables.titles import meaning_of

WIDE_GAP = r"\s\s+|\t"

_Span = tuple[int, int]


def aligned(grid: Grid, lines: Cells) -> Grid:
    """Put the cells of rows with too few or too many under the columns of the complete rows.

    A row that cannot be placed beyond doubt stays as it is.
    """
    sample = grid.rows(np.arange(min(len(grid), SAMPLE_ROWS)))
    numeric = [any(map(is_number, row)) for row in sample]
    widths = Counter(len(row) for row, is_data in zip(sample, numeric, strict=True) if is_data)
    if not widths:
        return grid
    titled = {len(row) for row, is_data in zip(sample, numeric, strict=True) if not is_data}
    usual = widths.most_common(1)[0][0]
    width = max({usual} | (titled & widths.keys()))
    uneven = np.flatnonzero(grid.counts != width)
    if not len(uneven):
        return grid
    complete = [
        _spans(line, row)
        for line, row, is_data in zip(
            lines[: len(sample)].to_pylist(), sample, numeric, strict=True
        )
        if is_data and len(row) == width
    ]
    columns = [
        (min(start for start, _ in spans), max(end for _, end in spans))
        for spans in zip(*complete, strict=True)
    ]
    if any(left[1] >= right[0] for left, right in pairwise(columns)):
        columns = []
    rows = zip(uneven.tolist(), lines.take(uneven).to_pylist(), grid.rows(uneven), strict=True)
    placed = {index: _placed(line, row, columns, width) for index, line, row in rows}
    return grid.with_rows({index: row for index, row in placed.items() if row})


def _placed(line: str, row: list[str], columns: list[_Span], width: int) -> list[str] | None:
    with_units = re.findall(r"\S+(?: [(\[]\S*[)\]])?", line)
    titles = [] if any(map(is_number, row)) else _whole_titles(with_units)
    for cells in (with_units, re.split(WIDE_GAP, line.strip()), titles):
        if len(cells) == width:
            return cells
    # Cells one space apart may be typed without any thought of columns.
    if not columns or not re.search(WIDE_GAP, line):
        return None
    cells, has_numbers = [""] * width, any(map(is_number, row))
    for cell, (start, end) in zip(row, _spans(line, row), strict=True):
        overlaps = [min(end, right) - max(start, left) for left, right in columns]
        column = overlaps.index(max(overlaps))
        doubtful = sum(overlap > 0 for overlap in overlaps) != 1 or is_number(cells[column])
        if has_numbers and doubtful:
            return None
        cells[column] = f"{cells[column]} {cell}".strip()
    return cells


def _whole_titles(words: list[str]) -> list[str]:
    """Join the words of titles such as "Point Id" and "SD East"."""
    titles: list[str] = []
    for word in words:
        joins = titles and meaning_of(f"{titles[-1]} {word}").kind
        if joins and not (meaning_of(titles[-1]).axes and meaning_of(word).kind):
            titles[-1] += f" {word}"
        else:
            titles.append(word)
    return titles


def _spans(line: str, row: list[str]) -> list[_Span]:
    """Where each cell starts and ends on screen, where a Chinese character takes two places."""
    line, spans, end = line.expandtabs(), [], 0
    for cell in row:
        start = max(line.find(cell, end), end)
        end = start + len(cell)
        spans.append((_screen_width(line[:start]), _screen_width(line[:end])))
    return spans


def _screen_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(c) in "WF" for c in text)
