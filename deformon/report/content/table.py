"""A table holds values, not their wording, so that a workbook gets numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, Literal

import numpy as np
import pandas as pd
from wcwidth import wcswidth

from deformon.arrays import Integers
from deformon.language import text
from deformon.report.plain_text import printable

SHORT = 21
"""Rows that are not broken across pages."""
_WIDEST = 26  # characters; a longer cell wraps
_PADDING = 2.2


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    values: "pd.Series[Any]"
    kind: Literal["text", "number", "probability", "date"] = "text"
    decimals: int = 2
    unit: str = ""
    group: str = ""
    """A title that neighbouring columns share."""
    tones: "pd.Series[Any] | None" = None
    """For each cell "alarm", "caution" or nothing. The cell's words must say the same."""
    detail: bool = False
    """Whether only a workbook has room for it."""

    @classmethod
    def of_dates(cls, title: str, texts: "pd.Series[str]") -> "Column":
        return cls(title, pd.to_datetime(texts, format="ISO8601"), "date")

    @property
    def numeric(self) -> bool:
        return self.kind in ("number", "probability")

    @cached_property
    def cells(self) -> list[str]:
        if self.kind == "date":
            return dates_as_text(self.values)
        return ["" if pd.isna(value) else self._cell(value) for value in self.values.tolist()]

    @cached_property
    def cell_tones(self) -> list[str]:
        if self.tones is None:
            return [""] * len(self.values)
        return [tone if isinstance(tone, str) else "" for tone in self.tones.tolist()]

    @property
    def width(self) -> float:
        """In characters."""
        title = max(map(_unbreakable_width, self.title.split(" ")))
        broad = self.kind != "text" or any(self.cell_tones)  # digits, or bold
        cells = max(map(wcswidth, {self.unit, *self.cells})) * (1.15 if broad else 1)
        return min(max(title, cells), _WIDEST) + _PADDING

    def take(self, rows: Integers) -> "Column":
        tones = None if self.tones is None else self.tones.iloc[rows]
        return replace(self, values=self.values.iloc[rows], tones=tones)

    def _cell(self, value: Any) -> str:
        if self.kind == "text":
            return printable(str(value))
        least = 10.0**-self.decimals
        if self.kind == "probability" and not least / 2 <= value <= 1 - least / 2:
            return (
                f"<{least:.{self.decimals}f}" if value < 0.5 else f">{1 - least:.{self.decimals}f}"
            )
        return "∞" if value == math.inf else f"{value:z.{self.decimals}f}"


@dataclass(frozen=True, eq=False)
class Table:
    sheet: str
    """A short name, for a workbook's tab."""
    caption: str
    columns: Sequence[Column]
    notes: Sequence[str] = ()
    urgency: Integers | None = field(default=None, repr=False)
    """The rows, in the order in which they are kept where not all can be."""
    of_points: bool = False
    """Whether the first column names points, which a page then links to the figures."""
    most: int = 1000
    """Rows in a document, which fill about twenty pages."""
    label: str = ""

    def __len__(self) -> int:
        return len(self.columns[0].values)

    @property
    def short(self) -> bool:
        """Whether it is kept on one page."""
        return len(self) <= SHORT

    def bounded(self, lang: str, workbook_rows: int = 0) -> "Table":
        """The table as it is shown, without empty columns, and saying what rows it leaves out."""
        columns = [
            column
            for column in self.columns
            if (workbook_rows or not column.detail) and column.values.notna().any()
        ]
        caption, most = self.caption, workbook_rows or self.most
        if len(self) > most:
            rows = np.arange(most) if self.urgency is None else np.sort(self.urgency[:most])
            columns = [column.take(rows) for column in columns]
            left_out = text("report.rows_left_out", lang, shown=most, total=len(self))
            caption += text("sentence.separator", lang) + left_out
        notes = list(map(printable, self.notes))
        return replace(self, caption=caption, columns=columns, notes=notes, urgency=None)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The upper header row as titles and spans; empty if there is none."""
        titles = [column.group for column in self.columns]
        return [(title, len(list(run))) for title, run in groupby(titles)] if any(titles) else []

    def indented(self, position: int) -> bool:
        """Words set to the left would crowd the numbers before them, which are set to the right."""
        before, column = self.columns[position - 1], self.columns[position]
        return position > 0 and before.numeric and not column.numeric

    @property
    def widths(self) -> list[float]:
        """In characters, with room for the titles of the groups."""
        widths, start = [column.width for column in self.columns], 0
        for position in range(1, len(widths)):
            widths[position] += 1.5 * self.indented(position)
        for title, span in self.groups:
            needed = max(map(_unbreakable_width, title.split() or [""])) + _PADDING
            lack = max(0, needed - sum(widths[start : start + span])) / span
            widths[start : start + span] = [width + lack for width in widths[start : start + span]]
            start += span
        return widths

    @property
    def rows(self) -> list[tuple[tuple[str, str], ...]]:
        """Each cell's text and tone."""
        columns = (zip(column.cells, column.cell_tones, strict=True) for column in self.columns)
        return list(zip(*columns, strict=True))


def dates_as_text(moments: Any) -> list[str]:
    """ISO dates, with the time of day if any of them has one."""
    index = pd.DatetimeIndex(moments)
    known = index.dropna()
    pattern = "%Y-%m-%d" if (known == known.normalize()).all() else "%Y-%m-%d %H:%M"
    return index.strftime(pattern).fillna("").tolist()


def _unbreakable_width(word: str) -> float:
    """Of a title's word, which is bold. Chinese may wrap after four characters."""
    return 1.25 * wcswidth(word[:4] if wcswidth(word) == 2 * len(word) else word)
