"""Find a table's header below its title rows, with its units and group titles."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from deformon.readers.tables import vocabulary
from deformon.readers.tables.dates import is_date
from deformon.readers.tables.grid import SAMPLE_ROWS, Grid
from deformon.readers.tables.numbers import has_decimal_comma, is_blank, is_number
from deformon.readers.tables.titles import meaning_of, unit_of
from deformon.survey.errors import DeformonError


def no_table(name: str) -> DeformonError:
    """A file or sheet without numbers. In a workbook, another sheet may hold the table."""
    return DeformonError("table_no_numbers", file=name)


@dataclass(frozen=True)
class Header:
    """The top of a table.

    titles, groups: each column's own title, and the one above it; empty if there is no header.
    above: the text of the rows above the header, by line.
    rows: the header's own rows, which a listing may repeat on each page.
    end: the index of the first row below it.
    numeric: the columns that hold numbers, the fullest first.
    decimal: the decimal mark, where the first rows leave no doubt.
    """

    titles: tuple[str, ...]
    groups: tuple[str, ...]
    above: dict[int, str]
    rows: list[list[str]]
    end: int
    numeric: tuple[int, ...]
    decimal: str | None


def find_header(grid: Grid) -> Header:
    """Look at the first rows. The header is the row of words that best names the numbers."""
    rows = grid.rows(np.arange(min(len(grid), SAMPLE_ROWS)))
    numbers = [{i for i, cell in enumerate(row) if is_number(cell)} for row in rows]
    if not any(numbers):
        raise no_table(grid.origin.name)
    best = _best_row(grid, rows, numbers)
    below = numbers if best is None else numbers[best + 1 :]
    numeric = _numeric_columns(below)
    if best is None:
        first = end = next(i for i, found in enumerate(numbers) if found & set(numeric))
        width = Counter(len(rows[i]) for i, found in enumerate(numbers) if found).most_common(1)
        titles = groups = ("",) * width[0][0]
    else:
        first, end = _extent(grid, rows, numbers, best)
        titles, groups = _joined(grid, rows[first:end], first, numeric)
    above = {int(grid.lines[i]): " ".join(filter(None, rows[i])) for i in range(first)}
    values = [rows[i][j] for i in range(end, len(rows)) for j in numbers[i] if j in numeric]
    return Header(titles, groups, above, rows[first:end], end, numeric, _decimal(grid, values))


def _numeric_columns(numbers: list[set[int]]) -> tuple[int, ...]:
    counts = Counter(column for found in numbers for column in sorted(found, reverse=True))
    most = max(counts.values())
    return tuple(column for column, count in counts.most_common() if 2 * count >= most)


def _best_row(grid: Grid, rows: list[list[str]], numbers: list[set[int]]) -> int | None:
    numeric = set(_numeric_columns(numbers))
    data = [i for i, found in enumerate(numbers) if 2 * len(found & numeric) > len(numeric)]
    data = data or [i for i, found in enumerate(numbers) if found]
    usual = sum(map(bool, rows[data[len(data) // 2]]))
    scores = {}
    for index in range(data[-1]):
        if numbers[index] or _is_units(rows[index]):
            continue
        words = {cell for cell in rows[index] if not is_blank(cell)}
        known = [kind for word in words if (kind := meaning_of(word).kind)]
        if len(known) > 1 and "coordinate" in known:
            # Of equal headers the first counts; the others head further pages.
            scores[index] = (len(known), 0, -index)
        elif (
            2 * len(words) > usual
            and len(rows[index]) > max(numeric)
            and not any(sum(map(bool, rows[i])) >= len(words) for i in data if i < index)
        ):
            scores[index] = (0, len(words), index)
    if not scores:
        # The columns of a wide table may be titled with numbers: years, or epochs 1, 2, 3.
        titled = len(data) > 1 and meaning_of(rows[data[0]][0]).kind == "point"
        return data[0] if titled and rows[data[0]][0] != rows[data[1]][0] else None
    best = max(scores, key=scores.__getitem__)
    earlier = [i for i in data if i < best and len(numbers[i]) > 1]
    if len(earlier) > 1:
        raise DeformonError("table_second_header", place=grid.origin.place(grid.lines[best]))
    return best


def _is_units(row: list[str]) -> bool:
    units = [unit_of(cell) for cell in row[1:] if not is_blank(cell.strip("[]()"))]
    known = sum(map(bool, units))
    return known > 0 and (2 * known > len(units) or all(c[:1] in "[(（" for c in row[1:]))


def _extent(
    grid: Grid, rows: list[list[str]], numbers: list[set[int]], best: int
) -> tuple[int, int]:
    """The header's first row, and the first row below it."""
    first, end = best, best + 1
    if best and grid.separator != " " and grid.lines[best - 1] == grid.lines[best] - 1:
        upper = rows[best - 1]
        labelled = (
            any(re.search(r"\D[:：]", cell) for cell in upper)
            or meaning_of(upper[0]).kind == "date"
            or meaning_of(upper[0]).word in vocabulary.FACTS["unit"].split()
        )
        first -= any(upper[1:]) and not labelled and not numbers[best - 1]
    while not numbers[end] and end < best + 3:
        words = [cell for cell in rows[end] if cell]
        known = sum(bool((m := meaning_of(w)).kind) or m.aside or is_date(w) for w in words)
        subtitles = known > 1 and 2 * known > len(words) and first == best == end - 1
        if not subtitles and not _is_units(rows[end]):
            break
        end += 1
    return first, end


def _joined(
    grid: Grid, rows: list[list[str]], first: int, numeric: tuple[int, ...]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Each column's title with its unit, and the title of its group."""
    width = max(map(len, rows))
    words, units = [], [""] * width
    for index, row in enumerate(rows, first):
        padding = [""] * (width - len(row))
        if index == first or not _is_units(row):
            words.append(row + padding)
        elif grid.separator != " " or len(padding) <= 1:
            units = padding + row if grid.separator == " " else row + padding
        else:
            raise DeformonError("table_units_unaligned", place=grid.origin.place(grid.lines[index]))
    upper, lower = words[0] if len(words) > 1 else [""] * width, words[-1]
    # A merged cell has its text in the first of its columns.
    spread = upper.copy()
    for column in range(1, width):
        spread[column] = upper[column] or spread[column - 1]
    groups = tuple(group if own else "" for group, own in zip(spread, lower, strict=True))
    titles = [own or top for top, own in zip(upper, lower, strict=True)]
    for column in numeric:
        unit = units[column].strip("[]()（） ") if column < width else ""
        if is_blank(unit) or meaning_of(titles[column]).kind in ("point", "serial"):
            continue
        if (stated := meaning_of(titles[column]).unit) is None:
            titles[column] += f" [{unit}]"
        elif stated != unit_of(unit):
            raise DeformonError(
                "table_units_conflict", file=grid.origin.name, title=titles[column], unit=unit
            )
    return tuple(titles), groups


def _decimal(grid: Grid, values: list[str]) -> str | None:
    commas = [value for value in values if "," in value]
    # A sheet's own numbers have a point, whatever its text cells have.
    if grid.separator is not None and any(map(has_decimal_comma, commas)):
        return ","
    if any("." in value for value in values):
        return "."
    return "," if commas and grid.separator == ";" else None
