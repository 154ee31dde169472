"""Settlement tables with a column for each date, or a row for each. Both become long tables."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from deformon.language import Phrase
from deformon.options import ReadOptions
from deformon.readers.series.dating import date_within, read_dates
from deformon.readers.tables import Columns, Table, vocabulary
from deformon.readers.tables.dates import is_date
from deformon.readers.tables.grid import TEXT
from deformon.readers.tables.numbers import Cells
from deformon.readers.tables.titles import hints_at, meaning_of, unit_of
from deformon.survey.errors import DeformonError

_NUMBERED = r"(?i)(?:第|epoch|epoche|cycle|campaign|survey)?[\s_]*\d{1,4}\s*[期次]?"
# Columns that would pass for heights: current changes, rates, and what is recorded beside them.
_NO_HEIGHT = (
    r"(?i)current|increment|\brate|/ ?d(?:ay)?\b|速率|(?:本次|本期)(?:变化|沉降|位移|下沉)"
    r"|horizontal|水平|(?:east|north)(?:ing)? disp|temperat|温度|\bload\b|荷载|\bdays\b|天数"
)
_MEASURED = ("coordinate", *vocabulary.PRECISION, "sd_position", "major", "minor", "azimuth")
_OF_EACH_POINT = ("role", "type", "is_reference", "in_datum")


def as_long_table(table: Table, options: ReadOptions, order: str | None) -> Table | None:
    """None if the table is not wide."""
    columns = Columns(table, table.meanings)
    found = {column: when for column in range(len(table.header)) if (when := _when(table, column))}
    if len({when for when, _ in found.values()}) > 1:
        days = [when for when, _ in found.values()]
        dates = read_dates(days, order, lambda index: _title_place(table, [*found][index]))
        titled = {c: (d.isoformat(), found[c][1]) for c, d in zip(found, dates, strict=True)}
        return _from_columns(columns, titled, "date")
    if options.columns or columns.all("coordinate"):
        return None
    if columns.when and not columns.all("point"):
        return _from_rows(columns)
    numbered = {
        column: (match[0].strip(), f"{title[match.end() :]} {table.groups[column]}")
        for column, title in enumerate(table.header)
        if (match := re.match(_NUMBERED, title))
    }
    return _from_columns(columns, numbered, "epoch") if len(numbered) > 1 else None


def _title_place(table: Table, column: int) -> Phrase:
    return Phrase.of("error.table_in_column", place=table.name, column=table.label(column))


def _when(table: Table, column: int) -> tuple[str, str] | None:
    """The date over a column, and what else its titles say."""
    title, group = table.header[column], table.groups[column]
    for own, other in ((title, group), (group, title)):
        if not re.search(r"\d", own):
            continue
        bare, unit = re.fullmatch(r"(?s)(.*?)\s*((?:[(\[（].*)?)", own).groups()  # type: ignore[union-attr]
        if is_date(bare):
            return bare, f"{other} {unit}".strip()
        if within := date_within(own):
            return within[0], f"{other} {within[1]}".strip()
    return None


def _from_columns(columns: Columns, titled: dict[int, tuple[str, str]], key: str) -> Table:
    table = columns.table
    by_epoch: dict[str, dict[int, str]] = {}
    for column, (epoch, title) in titled.items():
        by_epoch.setdefault(epoch, {})[column] = title
    epochs = {epoch: _measured(table, own) for epoch, own in by_epoch.items()}
    first = next(iter(next(iter(epochs.values())).values()))
    for column in table.numeric - titled.keys():
        _refuse_undated_heights(columns, column, first)

    others = [column for column in range(len(table.header)) if column not in titled]
    own = Columns(
        table,
        tuple(
            m if c in others else replace(m, kind="left out")
            for c, m in enumerate(columns.meanings)
        ),
    )
    shared = {"point": own.point} | {
        table.header[column]: column
        for column in own.all("sigma") + [c for kind in _OF_EACH_POINT for c in own.all(kind)]
        if own.meanings[column].axes in ((), ("up",), ("z",))
    }
    titles = list(dict.fromkeys(title for epoch in epochs.values() for title in epoch))
    empty = pa.array([""] * len(table), TEXT)
    parts = {
        **{title: [table.cells[column]] * len(epochs) for title, column in shared.items()},
        key: [pa.array([epoch] * len(table), TEXT) for epoch in epochs],
        **{t: [table.cells[e[t]] if t in e else empty for e in epochs.values()] for t in titles},
    }
    return _stacked(table, parts, len(titles))


def _from_rows(columns: Columns) -> Table | None:
    table = columns.table
    titles = {
        column: f"{table.groups[column]} {title}"
        for column, title in enumerate(table.header)
        if column not in (columns.when or ()) and not re.search(_NO_HEIGHT, title)
    }
    numeric = [
        column for column in titles if column in table.numeric or _has_numbers(table, column)
    ]
    plain = [column for column in numeric if columns.meanings[column].kind in ("", "is_reference")]
    # A point may be called MP or Ref. Then its numbers are heights like the others'.
    sizes = [_size(table, column) for column in plain] if len(plain) < len(numeric) else []
    low, high = min(sizes, default=0) / 2, max(sizes, default=0) * 2
    points = [
        column
        for column in numeric
        if column in plain
        or (columns.meanings[column].kind != "epoch" and low < _size(table, column) < high)
    ]
    if not points or not columns.when:
        return None
    _refuse_several_quantities(table, [titles[column] for column in points])
    titles |= {column: titles[plain[0]] for column in points if column not in plain}
    heights = [_measured(table, {column: titles[column]}).popitem()[0] for column in points]
    if others := [c for c, title in zip(points, heights, strict=True) if title != heights[0]]:
        raise columns.rivals(points[0], others[0], Phrase.of("error.table_rivals_units"))
    names = [re.sub(r"\s*[(\[（].{1,6}[)\]）]$", "", table.header[column]) for column in points]
    when = dict(zip(("date", "time"), columns.when, strict=True))
    parts = {
        "point": [pa.array([name] * len(table), TEXT) for name in names],
        **{key: [table.cells[c]] * len(points) for key, c in when.items() if c is not None},
        heights[0]: [table.cells[column] for column in points],
    }
    return _stacked(table, parts, 1)


def _refuse_several_quantities(table: Table, titles: list[str]) -> None:
    """Under "P1 east", "P1 north" and "P1 up" are not the heights of three points.

    N, E and S may be the sides of a pier, and E-1 and H-1 two of the marks A-1 to H-1. So those
    letters do not count alone, and most of the titles must be of this kind.
    """
    by_point: dict[tuple[str, ...], set[frozenset[str]]] = {}
    for title in titles:
        words = re.findall(r"[^\W_]+", title.casefold())
        quantity = frozenset(word for word in words if meaning_of(word).kind in _MEASURED)
        point = tuple(word for word in words if word not in quantity and not unit_of(word))
        by_point.setdefault(point, set()).update([quantity] if quantity else [])
    rivals = [own for own in by_point.values() if len(own) > 1 and set().union(*own) - set("nes")]
    if 2 * sum(map(len, rivals)) > len(titles):
        raise DeformonError("wide_several_quantities", file=table.name)


def _measured(table: Table, titles: dict[int, str]) -> dict[str, int]:
    """Of one epoch's columns, those with coordinates and precision. A lone one holds heights."""
    kinds = {column: meaning_of(title).kind for column, title in titles.items()}
    chosen = {titles[column]: column for column in titles if kinds[column] in _MEASURED}
    named = [column for column in titles if kinds[column] == "coordinate"]
    rest = [c for c in titles if kinds[c] not in _MEASURED and not re.search(_NO_HEIGHT, titles[c])]
    if len(chosen) < sum(kind in _MEASURED for kind in kinds.values()) or (
        not named and len(rest) != 1
    ):
        raise DeformonError("wide_heights_unclear", place=_title_place(table, next(iter(titles))))
    if not named:
        unit = meaning_of(titles[rest[0]]).unit or unit_of(titles[rest[0]])
        chosen = {f"up [{unit}]" if unit else "up": rest[0], **chosen}
    for column in chosen.values():
        table.numbers(column)  # so that a bad cell is reported in its own column
    return chosen


def _refuse_undated_heights(columns: Columns, column: int, first: int) -> None:
    """Initial heights beside the dated ones are an epoch, which must not be passed over."""
    table, meaning = columns.table, columns.meanings[column]
    initial = re.search(r"initial|初始|初值|nullmessung", meaning.word)
    height = (
        meaning.axes == ("up",) if meaning.kind == "coordinate" else hints_at(meaning.word, "up")
    )
    if (initial or height) and meaning.kind in ("", "coordinate"):
        values = table.numbers(first)
        changes = "mm" in (table.unit(first), unit_of(getattr(table.facts.get("unit"), "text", "")))
        if not changes and not np.array_equal(table.numbers(column), values, equal_nan=True):
            raise DeformonError("wide_heights_undated", file=table.name, column=table.label(column))


def _size(table: Table, column: int) -> float:
    """The largest magnitude among a column's first numbers."""
    cells = pd.Series(table.first_cells(column), dtype="str").str.replace(",", ".")
    return float(pd.to_numeric(cells, errors="coerce").abs().fillna(0).to_numpy().max(initial=0))


def _has_numbers(table: Table, column: int) -> bool:
    return any(re.fullmatch(r"[-+]?\d+[.,]\d+", cell) for cell in table.cells[column].to_pylist())


def _stacked(table: Table, parts: dict[str, list[Cells]], measured: int) -> Table:
    """The last `measured` columns hold the numbers."""
    cells = tuple(pa.concat_arrays(column) for column in parts.values())
    return replace(
        table,
        header=tuple(parts),
        groups=("",) * len(parts),
        cells=cells,
        lines=np.tile(table.lines, len(cells[0]) // len(table)),
        numeric=frozenset(range(len(parts) - measured, len(parts))),
    )
