"""Columns of numbers that are not used. An axis that is passed over would hide its movement."""

import re
from collections.abc import Container
from functools import reduce

from deformon.language import Phrase
from deformon.readers.tables import vocabulary
from deformon.readers.tables.columns import Columns
from deformon.readers.tables.numbers import is_number, matches
from deformon.readers.tables.titles import hints_at
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note

_SMALL = re.compile(r"\D?0?([.,]0|$)")  # below 0.1, as standard deviations and changes are


def check_none_overlooked(columns: Columns, chosen: dict[str, int]) -> None:
    """Query a column that may be an axis which is lacking, or a part of a coordinate."""
    table, plan = columns.table, len(chosen.keys() - {"up", "z"})
    _check_not_shifted(columns)
    for column in chosen.values():
        _check_not_split(columns, column)
    lacking = [] if {"up", "z"} & chosen.keys() else ["up"]
    lacking += [] if plan == 2 else ["east", "north"]
    unknown = [c for c in columns.all("") if lacking and _numbers(columns, c)]
    doubtful = [c for c in unknown if any(hints_at(columns.meanings[c].word, a) for a in lacking)]
    alike = [c for c in unknown if _is_like(columns, c, min(chosen.values()))]
    # Beside heights, plan coordinates come as a pair. Without a header, --columns has said all.
    if any(table.header) and (plan or len(alike) > 1):
        doubtful += alike
    if not doubtful:
        return
    title = table.header[doubtful[0]]
    cause = Phrase.of("error.table_maybe_coordinate", column=table.label(doubtful[0]))
    if not title or "," in title:
        raise columns.unclear(cause)
    entries: list[object] = [f'"{title}={axis}"' for axis in lacking]
    choices = reduce(lambda a, b: Phrase.of("error.table_either", one=a, other=b), entries)
    garbled = "" if title.isascii() else Phrase.of("error.table_title_garbled")
    raise DeformonError(
        "table_column_overlooked",
        file=table.name,
        cause=cause,
        choices=choices,
        title=title,
        hint=garbled,
    )


def unused_notes(columns: Columns, used: Container[int]) -> list[Note]:
    """A note on the measurements that might have changed a result if they were understood."""
    table = columns.table
    titles = [
        table.header[column] or str(column + 1)
        for column, meaning in enumerate(columns.meanings)
        if column not in used
        and not meaning.aside
        and (not meaning.kind or (meaning.kind in vocabulary.PRECISION and len(meaning.axes) != 1))
        and (_decimals(columns, column) or (meaning.unit and _numbers(columns, column)))
    ]
    values = {"file": table.name, "columns": titles, "count": len(titles)}
    return [Note("table_unused_numbers", values)] if titles else []


def _check_not_shifted(columns: Columns) -> None:
    """Spaces split a title such as "Point Id" in two, which moves the others along."""
    if columns.table.origin.details.get("separator") != "spaces":
        return
    for column in columns.all("point")[1:]:
        if _decimals(columns, column) > 1:
            raise DeformonError(
                "table_titles_shifted", file=columns.table.name, column=columns.table.label(column)
            )


def _check_not_split(columns: Columns, column: int) -> None:
    """Between commas, 45,123 and 1,046.22 are two cells, and an unused column hides the second."""
    table, following = columns.table, column + 1
    if table.origin.details.get("separator") != "comma" or following not in columns.all(""):
        return
    if columns.unit(column) not in (None, "m", "ft", "us-ft") or not table.header[following]:
        return
    if following in table.numeric and _decimals(columns, column):
        return
    split = matches(table.cells[following], r"^\d{3}(\d*|\.\d+)$")
    if split.any() and (split := split & matches(table.cells[column], r"^-?\d+$")).any():
        raise DeformonError(
            "table_number_split",
            place=table.place(int(split.argmax()), column),
            column=table.label(following),
            title=table.header[following],
        )


def _is_like(columns: Columns, column: int, coordinate: int) -> bool:
    """Whether a column is written as a coordinate is, and its title says nothing against that."""
    meaning = columns.meanings[column]
    small_unit = meaning.unit in ("mm", "cm") and meaning.unit != columns.unit(coordinate)
    variant = re.fullmatch(r"[xyen]\d", meaning.word) and columns.all("coordinate", "x", "east")
    if meaning.aside or small_unit or variant or hints_at(meaning.word, "up"):
        return False
    enough = min(max(_decimals(columns, coordinate) - 1, 1), 3)
    large = not all(map(_SMALL.match, _numbers(columns, column)))
    return large and _decimals(columns, column) >= enough


def _decimals(columns: Columns, column: int) -> int:
    found = (re.search(r"[.,](\d+)\D*$", cell) for cell in _numbers(columns, column))
    return max((len(match[1]) for match in found if match), default=0)


def _numbers(columns: Columns, column: int) -> list[str]:
    """The numbers among a column's first cells; none if most of those are words."""
    cells = [cell for cell in columns.table.first_cells(column) if re.search(r"\w", cell)]
    numbers = list(filter(is_number, cells))
    return numbers if 2 * len(numbers) > len(cells) else []
