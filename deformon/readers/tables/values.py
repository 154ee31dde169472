"""What a table's numbers are where no title makes them coordinates: readings or changes.

Each has a quantity, a direction, a unit and a sign. They come from the column's title, then from
`--values` and `--positive`, then from the text around the table, and last from the numbers.
What stays open is asked in one message.
"""

import re
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from deformon.arrays import Integers
from deformon.language import Phrase
from deformon.options import ReadOptions
from deformon.readers.tables.prose import stated_signs
from deformon.readers.tables.schema import Schema
from deformon.readers.tables.table import Table
from deformon.readers.tables.titles import Meaning, meaning_of, topics_of, unit_of
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note
from deformon.survey.units import METRES_PER_UNIT, MM_PER_METRE

CHANGES = ("cumulative", "increment")
_BEST_FIRST = ("reading", "cumulative", "change", "increment")
_LARGEST_FIRST_CHANGE = 0.5  # metres; beyond it, numbers in mm are readings
_SMALLEST_HEIGHT = 1.0  # metres; a point does not move so far, to end at exactly 0


def with_values(schema: Schema, options: ReadOptions, order: Integers | None = None) -> Schema:
    """The schema with a column of values for each axis that has no coordinate.

    order: the rows in order of time. None for one epoch on its own, which needs coordinates.
    """
    if order is not None and not schema.all("coordinate"):
        schema = _with_proven_heights(schema, order)
    for axis, column in _value_columns(schema, in_series=order is not None).items():
        meaning = replace(schema.meanings[column], axes=(axis,) * bool(axis))
        schema = _settled(schema.meaning({column: meaning}), column, options, order)
    if not (schema.all("coordinate") or _given(options).axes):
        numeric = {
            c: schema.meanings[c].quantity for c in schema.all("") if schema.table.is_numeric(c)
        }
        loads = [schema.table.header[c] for c, quantity in numeric.items() if quantity == "load"]
        refuse_loads(schema.table, loads if all(numeric.values()) else [])
    return schema


def said_of(table: Table, *pair: set[str]) -> frozenset[str]:
    """The topics of the first text around a table that speaks of just one of a `pair`.

    If texts only speak of both, all their topics. The sheet's name and a line that states the item
    or the unit go first, then titles, the file's name, and footnotes without figures.
    """
    above = [text for line, text in table.prose.items() if line < table.top]
    below = [
        t for line, t in table.prose.items() if line > table.lines[-1] and not re.search(r"\d", t)
    ]
    items = re.findall(
        r"(?i)(?:监测项目|监测内容|(?<!\w)单位|item|units?)\s*[:：]\s*(\S+)", "\n".join(above)
    )
    found: frozenset[str] = frozenset()
    for text in (table.origin.sheet or "", *items, *above, table.origin.path.stem, *below):
        # Neither "Temperature: 20 °C" nor "loaded to 300 kN" is what the table holds.
        topics = topics_of(
            re.sub(r"\S*[:：]\s*[-\d]\S*( ?\S{1,3}$)?|\d ?(?=[°℃kM])\S+", "", text[:500])
        )
        if (sides := sum(bool(topics & side) for side in pair)) == 1:
            return topics
        found |= topics if sides else set()
    return found


def refuse_loads(table: Table, titles: list[str]) -> None:
    """Refuse a table whose text, or the `titles` of all its numbers, speak of no movement."""
    movements = {"settlement", "heave", "along"}
    topics = said_of(table, {"load"}, movements)
    if titles or ("load" in topics and not topics & movements):
        what = listed(titles) if titles else Phrase.of("error.table_loads_in_text")
        raise DeformonError("table_of_loads", file=table.name, what=what)


def _with_proven_heights(schema: Schema, order: Integers) -> Schema:
    """Under a title in any language, metres are heights if a column of mm gives their changes.

    In a long table they might be eastings, so there the changes must be called vertical.
    """
    table, meanings = schema.table, schema.meanings
    numeric = [
        c
        for c in schema.all("")
        if meanings[c].quantity in ("", *_BEST_FIRST[1:]) and table.is_numeric(c)
    ]
    metres = [c for c in numeric if not meanings[c].quantity and table.decimals(c) > 2]
    changes = [c for c in numeric if meanings[c].axes == ("up",) or schema.layout == "dates across"]
    if len(metres) != 1 or not changes:
        return schema
    rows = pd.DataFrame({c: table.numbers(c, fractional=True)[order] for c in {*metres, *changes}})
    steps = rows.groupby(table.text(schema.point)[order]).diff()
    moved = steps[metres[0]].abs() * MM_PER_METRE
    for written in (each[column].abs() for column in changes for each in (rows, steps)):
        if (moved - written).abs().mean() < 0.1 * moved.mean():
            return schema.meaning({metres[0]: Meaning("coordinate", ("up",))})
    return schema


def _value_columns(schema: Schema, *, in_series: bool) -> dict[str, int]:
    """For each axis without a coordinate, the column that says most. "" is an unknown axis."""
    table, meanings = schema.table, schema.meanings
    taken = {meanings[column].axes[0] for column in schema.all("coordinate")}
    if taken and not in_series:
        return {}
    found = [
        c for c in schema.all("") if meanings[c].quantity in _BEST_FIRST and table.is_numeric(c)
    ]
    found = [c for c in found if not meanings[c].rest] or [c for c in found if not taken]
    ranks = {column: _BEST_FIRST.index(meanings[column].quantity) for column in found}
    if 1 in ranks.values():  # beside cumulative changes, "current" is an increment
        signed = bool(stated_signs(table.prose.values()))
        ranks |= {
            c: 3 for c in found if not ranks[c] and (signed or meanings[c].topics == {"current"})
        }
    axes = {column: next(iter(meanings[column].axes), "") for column in found}
    named = {*axes.values(), *taken} - {""}
    if len(named) == 1 and not taken:
        axes = dict.fromkeys(found, min(named))
    taken |= {"up", "z"} if taken & {"up", "z"} else set()
    taken |= {"east", "north", "x", "y"} if len(taken - {"up", "z"}) > 1 else set()
    taken |= ({""} if named else set()) | ({"along"} if named - {"up", "z", "along"} else set())
    best: dict[str, int] = {}
    for column in sorted((c for c in found if axes[c] not in taken), key=ranks.__getitem__):
        if (first := best.setdefault(axes[column], column)) != column and ranks[first] == ranks[
            column
        ]:
            raise schema.rivals(first, column)
    return best


def _settled(schema: Schema, column: int, options: ReadOptions, order: Integers | None) -> Schema:
    table, own = schema.table, schema.meanings[column]
    given, positive = _given(options), getattr(options, "positive", None)
    unit = schema.unit(column) or schema.unit_by_column() or given.unit
    stated = unit or unit_of(getattr(table.facts.get("unit"), "text", ""))
    numbers = table.numbers(column, fractional=stated not in ("mm", "µm"))
    if not stated and table.decimals(column) < 3:  # not the heights in metres of a survey
        unit = stated = _unit_mentioned(table)
    rows = slice(None) if order is None else order
    values = pd.Series(numbers[rows], table.text(schema.point)[rows]).dropna()
    # No force or water level stays within millimetres, as levelled heights do.
    levelled = values.abs().median() > 1 and 0 < values.groupby(level=0).diff().abs().mean() < 0.01
    if not (own.axes or given.axes or own.given or levelled):
        refuse_loads(table, [])
    subject = said_of(table, {"settlement", "heave"}, {"along"}) & {"settlement", "heave", "along"}
    sort = said_of(table, {"cumulative"}, {"increment"}) & {*CHANGES}
    axes = own.axes or given.axes or (("along",) if subject == {"along"} else ("up",))

    quantity = next((q for q in (own.quantity, given.quantity) if q in CHANGES), "")
    spoken_of = bool(subject or sort or positive == "down")
    readings = given.kind == "coordinate" or not _are_changes(values, stated, spoken_of=spoken_of)
    if not quantity and own.quantity == "reading" and readings:
        _refuse_zeros_among_heights(table, values * METRES_PER_UNIT.get(stated or "m", 1))
        travel = values.groupby(level=0).std().median() if table.decimals(column) < 3 else 0
        if not stated and (axes == ("along",) or (travel > 0.1 and given.kind != "coordinate")):
            raise _asked(schema, options, unit="mm")
        return schema.meaning({column: replace(own, kind="coordinate", axes=axes, unit=unit)})
    if order is None:
        raise DeformonError("table_of_changes", file=table.name)

    rates = said_of(table, {"rate"}, {*CHANGES}) & {"rate", "other", *CHANGES}
    if not quantity and rates == {"rate"}:
        raise DeformonError("table_of_rates", file=table.name)
    unit = stated or _unit_mentioned(table)
    if not quantity and len(sort) == 1 and "current" not in own.topics:
        quantity = min(sort)
    elif not quantity and not (sort or "current" in own.topics or _may_be_increments(values)):
        quantity = "cumulative"
    signs = {positive} if positive else stated_signs(table.prose.values())
    if not signs and {"up", "heave"} & (own.topics | given.topics):
        signs = {"up"}
    if not signs and values.max() <= -values.min():
        signs = {"up"}
        if not (own.axes or given.axes or subject):
            note = Note("table_direction_assumed", {"file": table.name})
            schema = replace(schema, notes=(*schema.notes, note))
    vertical = axes in (("up",), ("z",))
    unsure = not (own.axes or given.axes or positive) and "along" in subject and vertical
    if not (quantity and unit) or unsure or (vertical and len(signs) != 1):
        raise _asked(
            schema,
            options,
            quantity="" if quantity else "cumulative",
            unit="" if unit else "mm",
            sign=unsure or (vertical and len(signs) != 1),
            direction=unsure or not (own.axes or given.axes or subject),
        )
    meaning = replace(own, kind="coordinate", axes=axes, unit=unit, quantity=quantity)
    schema = schema.meaning({column: meaning})
    return replace(schema, positive=min(signs)) if vertical else schema


def _given(options: ReadOptions) -> Meaning:
    """`--values` is written as a title is: "mm", "increment_mm", "cumulative_along_mm", "up"."""
    if not (words := getattr(options, "values", None)):
        return Meaning()
    meaning = meaning_of(f"value {words}")
    if meaning.rest or (meaning.kind != "coordinate" and meaning.quantity not in _BEST_FIRST):
        raise DeformonError("table_values_unknown", words=words)
    return meaning


def _asked(
    schema: Schema,
    options: ReadOptions,
    *,
    quantity: str = "",
    unit: str = "",
    sign: bool = False,
    direction: bool = False,
) -> DeformonError:
    """One message for all that is open, each option with what the user has given already."""
    given, own = _given(options), getattr(options, "values", None)

    def words(*first: str) -> str:
        return "_".join(filter(None, (*first, own, unit * (not given.unit))))

    questions = []
    if quantity:
        total, each = words("cumulative"), words("increment")
        questions += [Phrase.of("error.table_ask_quantity", total=total, each=each)]
    if unit:
        questions += [Phrase.of("error.table_ask_unit", words=words(quantity))]
    if sign:
        questions += [Phrase.of("error.table_ask_sign")]
    if sign and direction:
        questions += [
            Phrase.of(
                "error.table_ask_direction",
                changes=words("cumulative_along"),
                readings=words("along"),
            )
        ]
    joined = reduce(
        lambda one, other: Phrase.of("error.table_and", one=one, other=other), questions
    )
    return DeformonError("table_values_open", file=schema.table.name, questions=joined)


def _are_changes(values: "pd.Series[float]", unit: str | None, *, spoken_of: bool) -> bool:
    """Changes begin near zero, by the measure of how far they go. Heights do not."""
    first = values.groupby(level=0, sort=False).first()
    observed = values.where(values != 0).groupby(level=0, sort=False)
    size, spread = first.abs().median(), (observed.max() - observed.min()).fillna(0).median()
    small = unit in ("mm", "cm") and size * METRES_PER_UNIT[unit or "m"] < _LARGEST_FIRST_CHANGE
    return bool(size <= spread or (small and (spoken_of or first.median() < 0)))


def _may_be_increments(values: "pd.Series[float]") -> bool:
    """Changes that all go one way, and yet end no larger than they began, may have to be added."""
    moved = values[values != 0].groupby(level=0, sort=False)
    count, one_way = moved.size().median(), moved.sum().abs().sum() > 0.9 * values.abs().sum()
    growth = 1.25 if count > 2 else 0.95
    return bool(
        count > 1 and one_way and moved.last().abs().sum() < growth * moved.first().abs().sum()
    )


def _unit_mentioned(table: Table) -> str | None:
    """The one unit in a title such as "Cumulative settlement (mm)"; not that of "30 mm"."""
    text = "\n".join([*table.prose.values(), table.origin.sheet or "", table.origin.path.stem])
    words = (
        r"(?<![a-zA-Z\d])(?<!\d )(mm|cm|мм|毫米|[Mm]illimet\w+|inches|(?<=[(\[（])m)(?![a-zA-Z/])"
    )
    units = {*map(unit_of, re.findall(words, text))}
    return units.pop() if len(units) == 1 else None


def _refuse_zeros_among_heights(table: Table, metres: "pd.Series[float]") -> None:
    """A spreadsheet's formula shows 0 for an empty cell."""
    if (zero := metres.to_numpy() == 0).any():
        high = metres.abs().groupby(level=0).transform("max").to_numpy() > _SMALLEST_HEIGHT
        if len(wrong := metres.index[np.logical_and(high, zero)].unique()):
            raise DeformonError("wide_zero_height", file=table.name, points=listed(wrong, 3))
