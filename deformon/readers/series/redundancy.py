"""A series' redundant columns as evidence: initial + cumulative = current, and increments add up.

They give the sign and the unit of changes that state none, and each point's zero. A table that
they contradict is refused, and single cells that do are named.
"""

from contextlib import suppress

import numpy as np
import pandas as pd

from deformon.arrays import Floats, Integers
from deformon.language import Phrase
from deformon.readers.series.rows import TableRows
from deformon.readers.tables.coordinates import metres_per
from deformon.readers.tables.schema import Schema
from deformon.survey.covariance_checks import decimal_step
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note

_SCALES = (1e-3, 1.0, 1e-2, 0.3048, 0.0254)  # metres in the unit of a change, the likeliest first
_FINEST, _FARTHEST_ZERO = 1e-5, 1.0  # metres


def columns_on(schema: Schema, axis: str, axes: tuple[str, ...]) -> dict[str, int]:
    """The "value" column of one of an epoch's `axes`, and its redundant ones by their quantity."""
    if not (values := schema.all("coordinate", axis)):
        return {}
    found = {"value": values[0]}
    for column in schema.all(""):
        meaning, quantity = schema.meanings[column], schema.meanings[column].quantity
        if quantity == "change" and "settlement" in meaning.topics:
            quantity = "settlement"
        elif quantity == "reading" and meaning.topics == {"current"}:
            quantity = "increment"
        about = axis in meaning.axes if meaning.axes else len(axes) == 1
        known = quantity in ("initial", "previous", "cumulative", "increment", "settlement")
        understood = not meaning.rest or quantity == "initial"
        if known and about and understood and schema.table.is_numeric(column):
            found.setdefault(quantity, column)
    return found


def checked(
    parts: list[TableRows], order: Integers, axis: str
) -> tuple[Floats, Floats, Floats, list[Note]]:
    """Each row's value, its value at the previous survey and its zero, in metres; and notes.

    The rows are those of all `parts` in turn, and `order` puts them in order of time. Changes come
    out cumulative and positive upwards. What is not known is NaN.
    """
    rows = pd.concat([_rows(part, axis) for part in parts], ignore_index=True).iloc[order]
    rows = rows[rows["value"].notna()].reindex(columns=[*{*rows.columns, "initial", "previous"}])
    points = rows["point"].factorize()[0]
    value = rows["value"].where(~rows["adds"], rows["value"].groupby(points).cumsum())
    zero = rows["initial"].where(~rows["changes"], 0.0)
    previous = rows["previous"].where(~rows["changes"])
    step = value.groupby(points).diff()
    rounding = max(min(decimal_step(value.to_numpy()), 1e-3), _FINEST)
    wrong = pd.Series(False, rows.index)
    for quantity in (q for q in ("cumulative", "increment", "settlement") if q in rows):
        other = rows[quantity]
        known = zero.notna()
        as_total = (
            (value - zero).where(known, step),
            other.where(known, other.groupby(points).diff()),
        )
        as_step = (value - previous).fillna(step), other
        ways = {"cumulative": [as_total], "increment": [as_step]}.get(quantity, [as_total, as_step])
        fits = [(*_fit(*way, rounding), way is as_total) for way in ways]
        share, scale, misfit, is_total = max(fits, key=lambda fit: fit[0] % 2 + (fit[0] == 2) / 2)
        if share < 0.5 and (quantity != "increment" or previous.notna().any()):
            raise _contradiction(parts, axis, quantity)
        wrong |= misfit & (quantity != "increment" or previous.notna())
        if 0.5 <= share <= 1 and is_total:
            zero = zero.fillna(value - scale * other)
        elif 0.5 <= share <= 1:
            previous = previous.fillna(value - scale * other)
    zero = zero.groupby(points).transform("first")
    names = rows["point"][wrong].drop_duplicates()
    notes = [Note.about("table_changes_disagree", names)] * bool(len(names))
    found = pd.concat([value, previous, zero], axis=1).reindex(range(len(order))).to_numpy()
    return found[:, 0], found[:, 1], found[:, 2], notes


def _rows(part: TableRows, axis: str) -> pd.DataFrame:
    """Earlier values are in metres, and redundant changes as they are written."""
    assert part.schema
    schema, axes = part.schema, part.whole.axes
    columns, values = columns_on(schema, axis, axes), part.whole.coordinates[:, axes.index(axis)]
    quantity = schema.meanings[main := columns.pop("value")].quantity if columns else ""
    rows = {"value": 0 - values if axis == "up" and schema.positive == "down" else values}
    for name, column in columns.items():
        # A remark among them takes nothing from the values, but a zero must not be lost.
        with suppress(*[DeformonError] * (name != "initial")):
            rows[name] = schema.table.numbers(column, fractional=True)
        if name in rows.keys() & {"initial", "previous"}:
            written = np.nansum(np.abs(schema.table.numbers(main, fractional=True)))
            unit, usual = schema.unit(column), np.nansum(np.abs(values)) / (written or 1)
            rows[name] = rows[name] * (metres_per(unit, schema, column) if unit else usual)
            far = pd.Series(rows[name] - values).abs().median() > _FARTHEST_ZERO
            if far and not schema.meanings[column].axes:  # a rover's "Baseline" is a distance
                del rows[name]
    changes = quantity in ("cumulative", "increment")
    return pd.DataFrame(
        {**rows, "point": part.names, "adds": quantity == "increment", "changes": changes}
    )


def _fit(
    expected: "pd.Series[float]", written: "pd.Series[float]", rounding: float
) -> tuple[float, float, "pd.Series[bool]"]:
    """The signed unit in which most `written` changes are the `expected`, within their rounding.

    Returns the share that agree among those that could tell, which is 2 if none could; the unit in
    metres; and which disagree.
    """
    step, fits = decimal_step(np.asarray(written.dropna(), float)), []
    for scale in (sign * scale for scale in _SCALES for sign in (1, -1)):
        allowed = 1.5 * rounding + step * abs(scale) * (abs(scale) < 0.1 or step < 0.01)
        errors = (expected - scale * written).abs()
        telling = errors.notna() & (
            np.maximum(expected.abs(), abs(scale) * written.abs()) > 2 * allowed
        )
        fits.append(
            ((errors[telling] <= allowed).mean() if telling.any() else 0, scale, errors > allowed)
        )
        if fits[-1][0] > 0.9 or (len(fits) == 1 and not telling.any()):
            return fits[-1] if telling.any() else (2, scale, telling)
    return max(fits, key=lambda fit: fit[0])


def _contradiction(parts: list[TableRows], axis: str, quantity: str) -> DeformonError:
    schemas = ((p.schema, columns_on(p.schema, axis, p.whole.axes)) for p in parts if p.schema)
    schema, columns = next(each for each in schemas if quantity in each[1])
    one, other = (schema.table.label(columns[name]) for name in ("value", quantity))
    cause = Phrase.of("error.table_contradiction", one=one, other=other)
    return schema.unclear(cause, {columns[quantity]: "-"}, {columns["value"]: "-"})
