"""Which column holds what: by the header, or by `--columns`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from deformon.language import Phrase
from deformon.options import ReadOptions
from deformon.readers.tables import vocabulary
from deformon.readers.tables.context import meanings_in_context
from deformon.readers.tables.dates import is_date
from deformon.readers.tables.table import Table
from deformon.readers.tables.titles import Meaning, meaning_of
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note

_LEFT_OUT = ("", "-", "_", "skip", "ignore")
_VAGUE_NAMES = vocabulary.NAME_OR_SERIAL.split()
_NAME_WORDS = vocabulary.TITLES["point"].split()


@dataclass(frozen=True)
class Columns:
    """The meaning of each column of a table."""

    table: Table
    meanings: tuple[Meaning, ...]
    notes: tuple[Note, ...] = ()

    def all(self, kind: str, *axes: str) -> list[int]:
        """The columns of a kind; if axes are given, those about one of them."""
        return [
            column
            for column, meaning in enumerate(self.meanings)
            if meaning.kind == kind and (not axes or set(axes) & set(meaning.axes))
        ]

    def one(self, kind: str, *axes: str) -> int | None:
        """The column of a kind, if there is one. Two are refused."""
        found = self.all(kind, *axes)
        if len(found) > 1:
            raise self.rivals(found[0], found[1])
        return found[0] if found else None

    def rivals(self, first: int, second: int, cause: Phrase | None = None) -> DeformonError:
        one, other = self.table.label(first), self.table.label(second)
        cause = cause or Phrase.of("error.table_rivals_alike")
        return self.unclear(Phrase.of("error.table_rivals", one=one, other=other, cause=cause))

    def unclear(self, cause: Phrase) -> DeformonError:
        return DeformonError("table_columns_unclear", file=self.table.name, cause=cause)

    def unit(self, column: int) -> str | None:
        return self.meanings[column].unit or self.table.unit(column)

    @cached_property
    def point(self) -> int:
        """The column of names. A row number is the last resort: it shifts with lost points."""
        column = self._likeliest_names()
        titled = self.meanings[column].kind == "point"
        if not titled or self.meanings[column].word in _VAGUE_NAMES:
            unknown = [c for c in self.all("") if c != column and self.table.header[c]]
            if self._only_counts(column) and (rivals := [*filter(self._could_name, unknown)]):
                raise self.rivals(column, rivals[0], Phrase.of("error.table_rivals_names"))
        return column

    @property
    def when(self) -> tuple[int, int | None] | None:
        """The column of dates and that of times of day, as `Table.dates` takes them."""
        dates, times = self.all("date"), self.all("time")
        # "Datum" may be the geodetic one, and "Time" a time of day alone.
        dates = [c for c in dates if self.meanings[c].word != "datum" or self._holds_dates(c)]
        if dates:
            return dates[0], next((c for c in times if not self._holds_dates(c)), None)
        dated = [column for column in times + self.all("epoch") if self._holds_dates(column)]
        return (dated[0], None) if dated else None

    def _likeliest_names(self) -> int:
        if named := self.all("point"):
            words = [self.meanings[column].word for column in named]
            ranks = [_NAME_WORDS.index(word) if word in _NAME_WORDS else 0 for word in words]
            return named[ranks.index(min(ranks))]
        first = int(self.meanings[0].kind == "serial")
        if first < len(self.meanings) and not self.meanings[first].kind:
            cells = self.table.first_cells(first)
            if any(cells) and not all(re.fullmatch(r"-?\d+[.,]\d+|", cell) for cell in cells):
                return first
        if first:
            return 0
        raise self.unclear(Phrase.of("error.table_no_names"))

    def _only_counts(self, column: int) -> bool:
        cells = self.table.first_cells(column)
        return any(cells == [str(start + row) for row in range(len(cells))] for start in (0, 1))

    def _could_name(self, column: int) -> bool:
        """Whether a column has distinct words or whole numbers, before the coordinates."""
        cells = self.table.first_cells(column)
        distinct = all(cells) and len(set(cells)) == len(cells) > 1
        measured = any(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in cells)
        return distinct and not measured and all(column < c for c in self.all("coordinate"))

    def _holds_dates(self, column: int) -> bool:
        return is_date(self.table.cells[column][0].as_py())


def find_columns(table: Table, options: ReadOptions) -> Columns:
    """Understand the header, and let `--columns` fill in or refine it."""
    own = Columns(table, meanings_in_context(table))
    if not options.columns:
        if not any(table.header):
            raise own.unclear(Phrase.of("error.table_no_header"))
        return own
    entries = options.columns.split(",") if isinstance(options.columns, str) else options.columns
    if all("=" in entry for entry in entries):
        return Columns(table, _by_title(own, entries))
    given = [_entry(entry) for entry in entries]
    # The option reaches every file of a command, also those whose own header leaves no doubt.
    if _is_plain(own) and (len(given) > len(own.meanings) or _contradicts(given, own.meanings)):
        return replace(own, notes=(Note("table_header_kept", {"file": table.name}),))
    if len(given) > len(own.meanings):
        raise DeformonError(
            "table_columns_too_many", file=table.name, given=len(given), count=len(own.meanings)
        )
    rest = [_unless_given(meaning, given) for meaning in own.meanings[len(given) :]]
    return Columns(table, (*given, *rest))


def _entry(entry: str) -> Meaning:
    meaning = meaning_of(entry)
    if not meaning.kind and entry.strip().lower() not in _LEFT_OUT:
        known = ("point", "east", "north", "up", "x", "y", "z", "latitude", "longitude")
        more = ("sd_east_mm", "corr_east_north", "role", "date")
        raise DeformonError(
            "table_columns_word_unknown", word=entry.strip(), words=listed(known + more, 20)
        )
    return meaning if meaning.kind else Meaning("left out")


def _by_title(own: Columns, entries: Sequence[str]) -> tuple[Meaning, ...]:
    """Entries such as "Cota=up". A title that this table lacks may be the other epoch's."""
    titles = own.table.header
    pairs = {title.strip(): _entry(word) for title, _, word in (e.rpartition("=") for e in entries)}
    given = {
        column: meaning
        for title, meaning in pairs.items()
        for column in [i for i, own_title in enumerate(titles) if own_title == title]
        or [i for i, old in enumerate(own.meanings) if old.word == meaning_of(title).word]
    }
    return tuple(
        given.get(column) or _unless_given(meaning, list(given.values()))
        for column, meaning in enumerate(own.meanings)
    )


def _unless_given(meaning: Meaning, given: Sequence[Meaning]) -> Meaning:
    taken = any((other.kind, other.axes) == (meaning.kind, meaning.axes) for other in given)
    return Meaning() if taken else meaning


def _is_plain(own: Columns) -> bool:
    axes = [own.meanings[column].axes for column in own.all("coordinate")]
    return bool(own.all("point")) and 0 < len(axes) == len(set(axes))


def _contradicts(given: Sequence[Meaning], own: Sequence[Meaning]) -> bool:
    """Whether `given` calls a column what its title, of more than a letter, rules out."""
    return any(
        old.kind in ("point", "coordinate", "sigma")
        and new.kind in ("point", "coordinate", "sigma")
        and len(old.word) > 1
        and (old.kind != new.kind or (old.axes != new.axes and _named(old) and _named(new)))
        for new, old in zip(given, own, strict=False)
    )


def _named(meaning: Meaning) -> bool:
    return meaning.axes in (("east",), ("north",), ("up",))
