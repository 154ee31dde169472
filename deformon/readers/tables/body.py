"""Which rows below the header belong to the table: not headings, totals or signatures."""

import re

import numpy as np
import pyarrow.compute as pc

from deformon.arrays import Integers
from deformon.language import Phrase
from deformon.readers.tables import vocabulary
from deformon.readers.tables.dates import is_date
from deformon.readers.tables.grid import Grid
from deformon.readers.tables.header import Header
from deformon.readers.tables.numbers import (
    end_bytes,
    has_decimals,
    is_blank,
    is_cut_short,
    is_number,
)
from deformon.readers.tables.titles import is_total, meaning_of, squeezed
from deformon.survey.errors import DeformonError

_SIGNATURES = frozenset(vocabulary.SIGNATURES.split())
_ENDS_A_LABEL = np.isin(np.arange(256), list(b":\x9a\x9f"))  # the last bytes of "：" and 日期
_LAST_ROWS = 40


def body_rows(
    grid: Grid, header: Header, *, exact: bool
) -> tuple[Integers, dict[int, list[str]], dict[int, str]]:
    """The rows of the table; those left out, by line; and of these, the headings.

    exact: the file was written by deformon, so it has no footer, whatever its points are called.
    """
    rows = np.arange(header.end, len(grid) if exact else _footer_start(grid, header))
    left_out = list(range(header.end + len(rows), len(grid)))
    width, counts, headings = len(header.titles), grid.counts[rows], {}
    # Only rows that stand out are looked at one by one.
    _, last = end_bytes(grid.column(header.numeric[0], rows))
    odd = (last < ord("0")) | (last > ord("9")) | (counts <= max(header.numeric))
    odd |= _ENDS_A_LABEL[end_bytes(grid.column(0, rows))[1]]
    if (counts > width).any():
        filled = np.concatenate([[0], np.cumsum(np.asarray(pc.binary_length(grid.cells)) > 0)])
        starts = grid.starts[rows]
        odd |= filled[starts + counts] > filled[starts + np.minimum(counts, width)]
    for index, row in zip(rows[odd].tolist(), grid.rows(rows[odd]), strict=True):
        if not exact and (row in header.rows or all(map(is_blank, row))):
            left_out.append(index)
        elif not exact and (heading := _heading(row, header)):
            left_out.append(index)
            headings[int(grid.lines[index])] = heading
        else:
            _check_width(grid, header, index, row)
    if left_out:
        rows = np.setdiff1d(rows, left_out, assume_unique=True)
    if not len(rows):
        raise DeformonError("table_no_rows", file=grid.origin.name)
    if grid.unfinished and rows[-1] == len(grid) - 1:
        _check_end(grid, header, rows)
    left_out.sort()
    skipped = grid.rows(left_out) if left_out else []
    return rows, dict(zip(grid.lines[left_out].tolist(), skipped, strict=True)), headings


def _footer_start(grid: Grid, header: Header) -> int:
    """Go up from the last row to the last point. Between them, a label or a gap opens a footer."""
    start = len(grid)
    for index in range(len(grid) - 1, max(header.end, len(grid) - _LAST_ROWS), -1):
        (row,) = grid.rows([index])
        values = [row[column] for column in header.numeric if column < len(row)]
        label = next(filter(None, row), "")
        complete = sum(map(is_number, values)) == len(header.numeric)
        if _is_total(label, grid, header) or _is_signature(label, complete=complete):
            start = index
        elif any(re.match(r"[-+−]?\d", value) and not is_date(value) for value in values):
            break
        elif grid.lines[index] > grid.lines[index - 1] + 1:
            start = index
    return start


def _is_total(label: str, grid: Grid, header: Header) -> bool:
    """A row of maxima comes once. Rows that share the label "max" are a class of that name."""
    if not is_total(label) and not re.fullmatch(r"(?i)(alarm|alert|warning|limit) \D+", label):
        return False
    return bool(pc.sum(pc.equal(grid.cells[grid.starts[header.end] :], label)).as_py() <= 1)


def _is_signature(label: str, *, complete: bool) -> bool:
    """Such as "Checked by" or "计算：". With all its numbers, "End" is the name of a point."""
    if label.endswith((":", "：")):
        return True
    first_word = squeezed(label.partition(" ")[0])
    return not complete and bool(first_word in _SIGNATURES or re.search(r"\D: |：", label))


def _heading(row: list[str], header: Header) -> str | None:
    words = [cell for cell in row if cell]
    # Periods that are stacked downwards each have their heading: "Survey date:", "2026-03-14".
    labelled = (
        any(re.search(r"\D[:：]", word) for word in words) or meaning_of(words[0]).kind == "date"
    )
    if (
        labelled
        and not any(map(has_decimals, words))
        and not is_number("".join(row[header.numeric[0] :][:1]))
    ):
        return " ".join(words)
    # One cell with measurements in it is a point typed with another separator.
    alone = len(words) == 1 < len(header.titles)
    measured = re.search(r"(^|[\s;,|])-?\d+[.,]\d+($|[\s;,|])", words[0])
    return words[0] if alone and not measured else None


def _check_width(grid: Grid, header: Header, index: int, row: list[str]) -> None:
    width = len(header.titles)
    if len(row) <= max(header.numeric) and len(row) < width:
        remedy = Phrase.of("error.table_short_row_remedy")
    elif any(row[width:]) and (
        width - 1 in header.numeric or any(map(is_number, row[width - 1 :]))
    ):
        remedy = Phrase.of("error.table_long_row_remedy")
    else:
        return
    raise DeformonError(
        "table_row_width",
        place=grid.origin.place(grid.lines[index]),
        count=len(row),
        columns=width,
        remedy=remedy,
    )


def _check_end(grid: Grid, header: Header, rows: Integers) -> None:
    last = int(grid.counts[-1]) - 1
    if last in header.numeric and is_cut_short(grid.column(last, rows[-_LAST_ROWS:]).to_pylist()):
        raise DeformonError("table_last_number_cut", place=grid.origin.place(grid.lines[-1]))
