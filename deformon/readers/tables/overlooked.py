"""Columns of numbers that are not used. An axis that is passed over would hide its movement."""

import re
from collections.abc import Container

from deformon.language import Phrase
from deformon.readers.tables import vocabulary
from deformon.readers.tables.numbers import is_number, matches
from deformon.readers.tables.schema import Schema
from deformon.readers.tables.titles import hints_at
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note

_SMALL = re.compile(r"\D?0?([.,]0|$)")  # below 0.1, as standard deviations and changes are


def check_none_overlooked(schema: Schema, chosen: dict[str, int]) -> None:
    """Query a column that may be an axis which is lacking, or a part of a coordinate."""
    table, plan = schema.table, len(chosen.keys() - {"up", "z"})
    _check_not_shifted(schema)
    for column in chosen.values():
        _check_not_split(schema, column)
    lacking = [] if {"up", "z"} & chosen.keys() else ["up"]
    lacking += [] if plan == 2 or "along" in chosen else ["east", "north"]
    unknown = [c for c in schema.all("") if lacking and table.is_numeric(c)]
    unknown = [c for c in unknown if schema.meanings[c].quantity != "load"]
    if schema.layout not in ("list", "long") or any(
        schema.meanings[c].quantity for c in chosen.values()
    ):
        return
    doubtful = [c for c in unknown if any(hints_at(schema.meanings[c].word, a) for a in lacking)]
    alike = [c for c in unknown if _is_like(schema, c, min(chosen.values()))]
    # Beside heights, plan coordinates come as a pair. Without a header, --columns has said all.
    if any(table.header) and ((plan and "along" not in chosen) or len(alike) > 1):
        doubtful = sorted({*doubtful, *alike})
    if doubtful:
        cause = Phrase.of("error.table_maybe_coordinate", column=table.label(doubtful[0]))
        named = [{doubtful[0]: axis} for axis in lacking]
        if len(doubtful) > 1 and not plan:
            named = schema.ways_to_name(doubtful[:2])[:2]
        raise schema.unclear(cause, *named, dict.fromkeys(doubtful, "-"))


def unused_notes(schema: Schema, used: Container[int]) -> list[Note]:
    """A note on the measurements that might have changed a result if they were understood."""
    table = schema.table
    titles = [
        table.header[column] or str(column + 1)
        for column, meaning in enumerate(schema.meanings)
        if column not in used
        and not (meaning.aside or meaning.topics == {"current"})
        and (not meaning.kind or (meaning.kind in vocabulary.PRECISION and len(meaning.axes) != 1))
        and (schema.table.decimals(column) or (meaning.unit and table.is_numeric(column)))
    ]
    values = {"file": table.name, "columns": titles, "count": len(titles)}
    return [Note("table_unused_numbers", values)] if titles else []


def _check_not_shifted(schema: Schema) -> None:
    """Spaces split a title such as "Point Id" in two, which moves the others along."""
    if schema.table.origin.details.get("separator") != "spaces":
        return
    for column in schema.all("point")[1:]:
        if schema.table.decimals(column) > 1:
            raise DeformonError(
                "table_titles_shifted", file=schema.table.name, column=schema.table.label(column)
            )


def _check_not_split(schema: Schema, column: int) -> None:
    """Between commas, 45,123 and 1,046.22 are two cells, and an unused column hides the second."""
    table, following = schema.table, column + 1
    if table.origin.details.get("separator") != "comma" or following not in schema.all(""):
        return
    if schema.unit(column) not in (None, "m", "ft", "us-ft") or not table.header[following]:
        return
    if following in table.numeric and schema.table.decimals(column):
        return
    split = matches(table.cells[following], r"^\d{3}(\d*|\.\d+)$")
    if split.any() and (split := split & matches(table.cells[column], r"^-?\d+$")).any():
        raise DeformonError(
            "table_number_split",
            place=table.place(int(split.argmax()), column),
            column=table.label(following),
            title=table.header[following],
        )


def _is_like(schema: Schema, column: int, coordinate: int) -> bool:
    """Whether a column is written as a coordinate is, and its title says nothing against that."""
    meaning = schema.meanings[column]
    small_unit = meaning.unit in ("mm", "cm") and meaning.unit != schema.unit(coordinate)
    variant = re.fullmatch(r"[xyen]\d", meaning.word) and schema.all("coordinate", "x", "east")
    if meaning.aside or small_unit or variant or hints_at(meaning.word, "up"):
        return False
    enough = min(max(schema.table.decimals(coordinate) - 1, 1), 3)
    large = not all(map(_SMALL.match, filter(is_number, schema.table.sample(column))))
    return large and schema.table.decimals(column) >= enough
