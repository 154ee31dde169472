"""A table's coordinates: which system they are in, and in which unit."""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats
from deformon.coordinate_systems import metres_per_unit
from deformon.language import Phrase
from deformon.options import ReadOptions
from deformon.readers.tables.numbers import matches, unpacked_angles
from deformon.readers.tables.overlooked import check_none_overlooked
from deformon.readers.tables.prose import FEET, mention
from deformon.readers.tables.schema import Schema
from deformon.readers.tables.titles import Meaning, unit_of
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


def read_coordinates(schema: Schema, options: ReadOptions) -> Coordinates:
    """Read the coordinate columns, and name their axes as `Epoch` does."""
    chosen = _chosen_columns(schema)
    check_none_overlooked(schema, chosen)
    stated = {axis: schema.unit(column) for axis, column in chosen.items()}
    beside = {
        a: stated[a] for a, c in chosen.items() if a != "along" and not schema.meanings[c].aside
    }
    units, values = {}, {}
    for axis, column in chosen.items():
        if axis in _PLANS[2]:
            units[column], values[axis] = _degrees(schema, column, axis)
            continue
        units[column] = unit = stated[axis] or _unstated_unit(schema, column, beside, options)
        numbers = schema.table.numbers(column, fractional=unit not in ("mm", "µm"))
        # A unit above a table is often meant for its displacements, beside heights in metres.
        fact = unit in ("mm", "cm") and not stated[axis] and schema.table.facts.get("unit")
        if fact and decimal_step(np.nan_to_num(numbers)) < 0.01:
            label = schema.table.label(column)
            raise DeformonError("table_unit_doubtful", place=fact.place, unit=unit, column=label)
        values[axis] = numbers if unit == "m" else numbers * metres_per(unit, schema, column)
    if not (options.crs or "crs" in schema.table.facts or any(stated.get(a) for a in "xy")):
        _check_not_degrees(schema, chosen, values)
    if _is_geocentric(schema, chosen, values):
        letters = dict(zip("xyz", GEOCENTRIC_AXES, strict=True))
    else:
        letters = {"z": "up", **plan_letters(schema, options)}
    named = {letters.get(axis, axis): column for axis, column in chosen.items()}
    return Coordinates(named, np.column_stack(list(values.values())), units, letters)


def metres_per(unit: str, schema: Schema, column: int) -> float:
    """The size of a column's unit, which must be a length."""
    if unit not in _METRES:
        cause = Phrase.of(
            "error.table_unit_no_length", column=schema.table.label(column), unit=unit
        )
        raise schema.unclear(cause, {column: "-"})
    return _METRES[unit]


def _chosen_columns(schema: Schema) -> dict[str, int]:
    """One plan system and one height. Of several systems, that of the standard deviations."""
    present = {schema.meanings[column].axes[0] for column in schema.all("coordinate")}
    plans = [plan for plan in _PLANS if present >= set(plan)]
    plans.sort(key=lambda plan: not schema.all("sigma", *plan))
    if len(plans) > 1 and _PLANS[2] in plans and schema.all("sigma", "east"):
        plans = [plan for plan in plans if plan != _PLANS[1]]
    if plans:
        axes = list(plans[0])
    else:
        # A lone N is a geoid height or a count, more often than a northing.
        lone = schema.all("coordinate", "east", "north", "x", "y", "latitude", "longitude")
        lone = [c for c in lone if schema.meanings[c].word not in ("e", "n") or len(present) == 1]
        axes = [schema.meanings[c].axes[0] for c in lone or schema.all("coordinate", "along")[:1]]
        half_named = any(meaning.letter in ("x", "y") for meaning in schema.meanings)
        if (len(set(axes)) > 1 and not half_named) or set(axes) & set(_PLANS[2]):
            cause = Phrase.of("error.table_systems_mixed", axes=listed(axes))
            raise schema.unclear(
                cause, *([{lone[0]: "-"}] if len(lone) < 2 else schema.ways_to_name(lone[:2])[:2])
            )
    heights = [axis for axis in ("up", "z") if axis in present]
    if len(heights) == 2 and axes != ["x", "y"] and {"x", "y"} <= present:
        heights = ["up"]
    elif len(heights) == 2 and len(plans) > 1:
        heights = ["z"]
    elif len(heights) == 2:
        raise schema.rivals(schema.all("coordinate", "up")[0], schema.all("coordinate", "z")[0])
    # A rover gives the ellipsoidal height beside the one that goes with its grid.
    ups = schema.all("coordinate", "up")
    spare = [c for c in ups if schema.meanings[c].word.startswith(("ell", "大地"))]
    if len(ups) > len(spare) and "latitude" not in axes:
        schema = schema.meaning(dict.fromkeys(spare, Meaning()))
    found = {axis: schema.one("coordinate", axis) for axis in axes + heights}
    if not found:
        unknown = [c for c in schema.all("") if not schema.meanings[c].aside]
        measured = [c for c in unknown if schema.table.decimals(c)]
        cause = Phrase.of("error.table_no_axes", titles=listed(schema.table.header))
        measured = measured or [*filter(schema.table.is_numeric, unknown)][-1:]
        if not measured:
            raise DeformonError("table_no_values", file=schema.table.name, cause=cause)
        raise schema.unclear(cause, *schema.ways_to_name(measured))
    in_order = sorted((column, axis) for axis, column in found.items() if column is not None)
    return {axis: column for column, axis in in_order}


def _unstated_unit(
    schema: Schema, column: int, stated: dict[str, str | None], options: ReadOptions
) -> str:
    if fact := schema.table.facts.get("unit"):
        if (unit := unit_of(fact.text)) not in _METRES:
            raise fact.wrong(Phrase.of("error.fact_unit", units=listed(METRES_PER_UNIT)))
        return unit
    if unit := schema.unit_by_column():
        return unit
    crs = schema.table.facts["crs"].text if "crs" in schema.table.facts else options.crs
    size = metres_per_unit(crs)
    own = next((unit for unit in _METRES if abs(_METRES[unit] / size - 1) < 1e-9), "another unit")
    if own in _METRES and own != "m" and not any(stated.values()):
        return own
    if others := {own, *(unit for unit in stated.values() if unit in _METRES)} - {"m"}:
        other = min(others) if min(others) in _METRES else Phrase.of("error.table_another_unit")
        name, label = schema.table.name, schema.table.label(column)
        raise DeformonError("table_unit_missing", file=name, column=label, unit=other)
    # Feet that a table mentions in passing may or may not be those of its coordinates.
    if not crs and (line := mention(FEET, schema.table.prose)):
        raise DeformonError("table_feet_mentioned", place=schema.table.origin.place(line))
    return "m"


def _check_not_degrees(schema: Schema, chosen: dict[str, int], values: dict[str, Floats]) -> None:
    """Bare x and y that lie within a degree, to a millionth, come from a GIS."""
    if not chosen.keys() >= {"x", "y"}:
        return
    plan = np.abs(np.nan_to_num(np.column_stack([values["x"], values["y"]])))
    plan = plan[plan.all(axis=1)]
    close = len(plan) > 1 and np.ptp(plan, axis=0).max() < 1 < plan.max() <= 180
    if close and decimal_step(plan) < 2e-6:
        ways = [("longitude_deg", "latitude_deg"), ("latitude_deg", "longitude_deg")]
        ways = [way for way in ways if plan[:, way.index("latitude_deg")].max() <= 90]
        choices = ({chosen["x"]: x, chosen["y"]: y} for x, y in (*ways, ("x_m", "y_m")))
        raise schema.unclear(Phrase.of("error.table_maybe_degrees"), *choices)


def _degrees(schema: Schema, column: int, axis: str) -> tuple[str, Floats]:
    table, unit = schema.table, schema.unit(column)
    if matches(table.cells[column], r"[NSEWO°º度:]\s*$|^[NSEWO]|\d[°º度d:\s-]+\d").any():
        unit, degrees = SEXAGESIMAL, table.angles(column)
    else:
        degrees = table.numbers(column, fractional=True)
        packed = unpacked_angles(degrees)
        # Those who write B and L, or 纬度 and 经度, pack their angles as often as not.
        word = schema.meanings[column].word
        if unit is None and (len(word) == 1 or not word.isascii()) and not np.isinf(packed).any():
            raise DeformonError(
                "table_angles_ambiguous", file=table.name, column=table.label(column)
            )
        if unit not in (None, "deg", "dms", "gon", "rad"):
            cause = Phrase.of("error.table_unit_no_angle", column=table.label(column), unit=unit)
            raise schema.unclear(cause, {column: "-"})
        unit = unit or "deg"
        degrees = packed if unit == "dms" else degrees * DEGREES_PER_UNIT[unit]
    if (wrong := np.abs(degrees) > (90 if axis == "latitude" else 360)).any():
        angle = Phrase.of("error.table_latitude" if axis == "latitude" else "error.table_longitude")
        form = Phrase.of("error.table_sexagesimal") if unit == SEXAGESIMAL else unit
        place = table.place(int(wrong.argmax()), column)
        raise DeformonError("table_angle_out_of_range", place=place, angle=angle, unit=form)
    return unit, degrees


def _is_geocentric(schema: Schema, chosen: dict[str, int], values: dict[str, Floats]) -> bool:
    if any(schema.meanings[column].geocentric for column in chosen.values()):
        return True
    if chosen.keys() != {"x", "y", "z"}:
        return False
    # A northing can be as long as the Earth's radius, but no height is 10 km.
    if not (np.abs(values["z"]) > _HIGHEST_POINT).any():
        return False
    radii = np.hypot(np.hypot(values["x"], values["y"]), values["z"])
    return bool(((radii > _EARTH_RADII[0]) & (radii < _EARTH_RADII[1])).any())


def plan_letters(schema: Schema, options: ReadOptions) -> dict[str, str]:
    """Which of x and y is north: by the header, a `#` line, or else `--axes`."""
    said = {(m.letter, m.axes[0]) for m in schema.meanings if m.letter in ("x", "y")}
    for letters in _LETTERS.values():
        if said and said <= set(letters.items()):
            return letters
    if said:
        lettered = [c for c, m in enumerate(schema.meanings) if m.letter in ("x", "y")]
        choice = {column: schema.meanings[column].axes[0] for column in lettered}
        raise schema.unclear(Phrase.of("error.table_directions_conflict"), choice)
    fact = schema.table.facts.get("axes")
    return _LETTERS.get(fact.choice(*_LETTERS) if fact else options.axes or "", {})
