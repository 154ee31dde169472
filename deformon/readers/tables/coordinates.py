"""A table's coordinates: which system they are in, and in which unit."""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats
from deformon.coordinate_systems import metres_per_unit
from deformon.language import Phrase
from deformon.options import ReadOptions
from deformon.readers.tables import vocabulary
from deformon.readers.tables.columns import Columns
from deformon.readers.tables.numbers import matches, unpacked_angles
from deformon.readers.tables.overlooked import check_none_overlooked
from deformon.readers.tables.titles import unit_of
from deformon.survey.axes import GEOCENTRIC_AXES
from deformon.survey.covariance_checks import decimal_step
from deformon.survey.errors import DeformonError, listed
from deformon.survey.units import METRES_PER_UNIT

DEGREES_PER_UNIT = {"deg": 1.0, "gon": 0.9, "rad": 180 / np.pi}
SEXAGESIMAL = "degrees, minutes, seconds"
_METRES = {**METRES_PER_UNIT, "km": 1e3, "µm": 1e-6, "in": 0.0254}
_PLANS = (("east", "north"), ("x", "y"), ("longitude", "latitude"))
_LETTERS = {"ne": {"x": "north", "y": "east"}, "en": {"x": "east", "y": "north"}}
_EARTH_RADII = (6.34e6, 6.40e6)
_HIGHEST_POINT = 1e4


@dataclass(frozen=True)
class Coordinates:
    """The coordinates of a table's rows.

    columns: the column of each axis, in the file's order.
    values: (n, k) in metres, or degrees.
    units: what each column was taken to be in.
    letters: the axis that x, y or z stands for, where that is known.
    """

    columns: dict[str, int]
    values: Floats
    units: dict[int, str]
    letters: dict[str, str]


def read_coordinates(columns: Columns, options: ReadOptions) -> Coordinates:
    """Read the coordinate columns, and name their axes as `Epoch` does."""
    chosen = _chosen_columns(columns)
    check_none_overlooked(columns, chosen)
    stated = {axis: columns.unit(column) for axis, column in chosen.items()}
    units, values = {}, {}
    for axis, column in chosen.items():
        if axis in _PLANS[2]:
            units[column], values[axis] = _degrees(columns, column, axis)
            continue
        units[column] = unit = stated[axis] or _unstated_unit(columns, column, stated, options)
        numbers = columns.table.numbers(column, fractional=unit not in ("mm", "µm"))
        if unit in ("mm", "cm") and not stated[axis]:
            _check_small_unit(columns, column, unit, numbers)
        values[axis] = numbers if unit == "m" else numbers * metres_per(unit, columns, column)
    if _is_geocentric(columns, chosen, values):
        letters = dict(zip("xyz", GEOCENTRIC_AXES, strict=True))
    else:
        letters = {"z": "up", **_plan_letters(columns, options)}
    named = {letters.get(axis, axis): column for axis, column in chosen.items()}
    return Coordinates(named, np.column_stack(list(values.values())), units, letters)


def metres_per(unit: str, columns: Columns, column: int) -> float:
    """The size of a column's unit, which must be a length."""
    if unit not in _METRES:
        raise columns.unclear(
            Phrase.of("error.table_unit_no_length", column=columns.table.label(column), unit=unit)
        )
    return _METRES[unit]


def _chosen_columns(columns: Columns) -> dict[str, int]:
    """One plan system and one height. Of several systems, that of the standard deviations."""
    present = {columns.meanings[column].axes[0] for column in columns.all("coordinate")}
    plans = [plan for plan in _PLANS if present >= set(plan)]
    plans.sort(key=lambda plan: not columns.all("sigma", *plan))
    if len(plans) > 1 and _PLANS[2] in plans and columns.all("sigma", "east"):
        plans = [plan for plan in plans if plan != _PLANS[1]]
    if plans:
        axes = list(plans[0])
    else:
        # A lone N is a geoid height or a count, more often than a northing.
        lone = columns.all("coordinate", "east", "north", "x", "y", "latitude", "longitude")
        lone = [c for c in lone if columns.meanings[c].word not in ("e", "n") or len(present) == 1]
        axes = [columns.meanings[column].axes[0] for column in lone]
        half_named = any(meaning.letter in ("x", "y") for meaning in columns.meanings)
        if (len(set(axes)) > 1 and not half_named) or set(axes) & set(_PLANS[2]):
            raise columns.unclear(Phrase.of("error.table_systems_mixed", axes=listed(axes)))
    heights = [axis for axis in ("up", "z") if axis in present]
    if len(heights) == 2 and axes != ["x", "y"] and {"x", "y"} <= present:
        heights = ["up"]
    elif len(heights) == 2 and len(plans) > 1:
        heights = ["z"]
    elif len(heights) == 2:
        raise columns.rivals(columns.all("coordinate", "up")[0], columns.all("coordinate", "z")[0])
    found = {axis: columns.one("coordinate", axis) for axis in axes + heights}
    if not found:
        titles = listed(columns.table.header)
        garbled = "" if titles.isascii() else Phrase.of("error.table_titles_garbled")
        raise columns.unclear(Phrase.of("error.table_no_axes", titles=titles, hint=garbled))
    in_order = sorted((column, axis) for axis, column in found.items() if column is not None)
    return {axis: column for column, axis in in_order}


def _unstated_unit(
    columns: Columns, column: int, stated: dict[str, str | None], options: ReadOptions
) -> str:
    if fact := columns.table.facts.get("unit"):
        if (unit := unit_of(fact.text)) not in _METRES:
            raise fact.wrong(Phrase.of("error.fact_unit", units=listed(METRES_PER_UNIT)))
        return unit
    crs = columns.table.facts["crs"].text if "crs" in columns.table.facts else options.crs
    size = metres_per_unit(crs)
    own = next((unit for unit in _METRES if abs(_METRES[unit] / size - 1) < 1e-9), "another unit")
    if own in _METRES and own != "m" and not any(stated.values()):
        return own
    if others := {own, *(unit for unit in stated.values() if unit in _METRES)} - {"m"}:
        other = min(others) if min(others) in _METRES else Phrase.of("error.table_another_unit")
        raise DeformonError(
            "table_unit_missing",
            file=columns.table.name,
            column=columns.table.label(column),
            unit=other,
        )
    if not crs:
        _check_no_feet(columns)
    return "m"


def _check_no_feet(columns: Columns) -> None:
    """Feet that a table mentions in passing may or may not be those of its coordinates."""
    table = columns.table
    places = [table.origin.place(table.mentions["feet"])] if "feet" in table.mentions else []
    for column in columns.all(""):
        if columns.meanings[column].word in vocabulary.FACTS["unit"].split():
            unit = unit_of(table.cells[column][0].as_py())
            places += [table.place(0, column)] if unit in ("ft", "us-ft") else []
    if places:
        raise DeformonError("table_feet_mentioned", place=places[0])


def _check_small_unit(columns: Columns, column: int, unit: str, numbers: Floats) -> None:
    """A unit above a table is often meant for its displacements, beside heights in metres."""
    if decimal_step(np.nan_to_num(numbers)) < 0.01:
        raise DeformonError(
            "table_unit_doubtful",
            place=columns.table.facts["unit"].place,
            unit=unit,
            column=columns.table.label(column),
        )


def _degrees(columns: Columns, column: int, axis: str) -> tuple[str, Floats]:
    table, unit = columns.table, columns.unit(column)
    if matches(table.cells[column], r"[NSEWO°º度:]\s*$|^[NSEWO]|\d[°º度d:\s-]+\d").any():
        unit, degrees = SEXAGESIMAL, table.angles(column)
    else:
        degrees = table.numbers(column, fractional=True)
        packed = unpacked_angles(degrees)
        # Those who write B and L, or 纬度 and 经度, pack their angles as often as not.
        word = columns.meanings[column].word
        if unit is None and (len(word) == 1 or not word.isascii()) and not np.isinf(packed).any():
            raise DeformonError(
                "table_angles_ambiguous", file=table.name, column=table.label(column)
            )
        if unit not in (None, "deg", "dms", "gon", "rad"):
            raise columns.unclear(
                Phrase.of("error.table_unit_no_angle", column=table.label(column), unit=unit)
            )
        unit = unit or "deg"
        degrees = packed if unit == "dms" else degrees * DEGREES_PER_UNIT[unit]
    if (wrong := np.abs(degrees) > (90 if axis == "latitude" else 360)).any():
        angle = Phrase.of("error.table_latitude" if axis == "latitude" else "error.table_longitude")
        form = Phrase.of("error.table_sexagesimal") if unit == SEXAGESIMAL else unit
        raise DeformonError(
            "table_angle_out_of_range",
            place=table.place(int(wrong.argmax()), column),
            angle=angle,
            unit=form,
        )
    return unit, degrees


def _is_geocentric(columns: Columns, chosen: dict[str, int], values: dict[str, Floats]) -> bool:
    if any(columns.meanings[column].geocentric for column in chosen.values()):
        return True
    if chosen.keys() != {"x", "y", "z"}:
        return False
    # A northing can be as long as the Earth's radius, but no height is 10 km.
    if not (np.abs(values["z"]) > _HIGHEST_POINT).any():
        return False
    radii = np.hypot(np.hypot(values["x"], values["y"]), values["z"])
    return bool(((radii > _EARTH_RADII[0]) & (radii < _EARTH_RADII[1])).any())


def _plan_letters(columns: Columns, options: ReadOptions) -> dict[str, str]:
    """Which of x and y is north: by the header, a `#` line, or else `--axes`."""
    said = {(m.letter, m.axes[0]) for m in columns.meanings if m.letter in ("x", "y")}
    for letters in _LETTERS.values():
        if said and said <= set(letters.items()):
            return letters
    if said:
        raise columns.unclear(Phrase.of("error.table_directions_conflict"))
    fact = columns.table.facts.get("axes")
    return _LETTERS.get(fact.choice(*_LETTERS) if fact else options.axes or "", {})
