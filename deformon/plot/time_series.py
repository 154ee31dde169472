"""Which time curves a series gets: each component, and whatever else the project limits."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deformon.arrays import Floats, Integers, Mask
from deformon.language import text
from deformon.plot.time_curves import NAMED, Curves, LimitLine
from deformon.plot.words import level_name
from deformon.results.limit_check import LimitCheck
from deformon.results.series import Series

_PAIR_COLUMNS = {
    "differential": "differential_mm",
    "differential_horizontal": "differential_horizontal_mm",
    "tilt": "tilt_mm_per_m",
}


class PlottedQuantity(NamedTuple):
    """One quantity of all points, or of all pairs, at every epoch."""

    quantity: str
    """Its key in the catalogue's table `time_curve`, which gives its title and unit."""
    values: Floats
    """(epochs, names); NaN where a point was not observed."""
    names: "pd.Index[str]"
    limited: Mapping[str, tuple[int, ...]]
    """The project's quantities whose limits apply, each with the signs that its lines take.
    On the heights, for example, a limit on settlement is drawn at -1 times its value."""


def observations(result: Series) -> pd.DataFrame:
    """The rows of `changes` that belong to a row of `points`, in order of epoch.

    As analysed these are all rows, but the user may have edited either table since.
    """
    changes = result.changes
    if not (kept := changes["point"].isin(result.points.index)).all():
        changes = changes[kept]
    in_order = changes["epoch"].is_monotonic_increasing
    return changes if in_order else changes.sort_values("epoch", kind="stable")


def curves_by_quantity(result: Series, lang: str) -> Iterator[list[Curves]]:
    """For each quantity, a figure's worth of curves for each set of limits.

    The curves that get a colour and a name are those of points that moved or reach a limit, and
    among these the largest.
    """
    points, dates = result.points, result.summary["dates"]
    lengths = points["displacement_mm"]
    times = pd.DatetimeIndex(dates) if dates else None
    flagged = points.index[points["verdict"].isin(["unstable", "marginal"])]
    for series in _time_series(result):
        title, figures = text(f"time_curve.{series.quantity}", lang), []
        for chosen, limits in _by_limits(series, result.limits, flagged, lang):
            names, values = series.names[chosen], series.values[:, chosen]
            sizes = np.nanmax(abs(values), axis=0)
            order = np.lexsort((-sizes, ~(names.isin(flagged) | _reaches(values, limits))))
            # In one order throughout, so that the same points get the same colours again.
            order[:NAMED] = sorted(order[:NAMED], key=lambda i: -lengths.get(str(names[i]), 0))
            figures.append(Curves(title, times, values, names.tolist(), order, limits))
        yield figures


def _time_series(result: Series) -> Iterator[PlottedQuantity]:
    """The cumulative change on each axis, and each length, rate or pair's value that is limited.

    Components along and across a group's bearing take the place of east and north, unless a point
    that moved has no bearing.
    """
    changes, points, names = observations(result), result.points, result.points.index
    limited = set(result.limits.checks["quantity"]) if result.limits else set()
    plane, epochs = [axis for axis in result.axes if axis != "up"], len(result.epochs)
    codes = names.get_indexer(pd.Index(changes["point"]))
    values = partial(_spread, changes, codes, (epochs, len(names)))

    to_bearing = {key: changes[f"{key}_mm"] for key in ("along", "across") if f"{key}_mm" in points}
    components = dict(to_bearing)
    if not to_bearing or points["along_mm"][points["verdict"] == "unstable"].isna().any():
        components |= {axis: changes[f"cumulative_{axis}_mm"] for axis in plane}
    for key, column in components.items():
        yield PlottedQuantity(key, values(column), names, {key: (-1, 1)})
    for suffix, pattern in (("", "cumulative_{}_mm"), ("_rate", "rate_{}_mm_per_day")):
        if (key := f"horizontal{suffix}") in limited:
            squares = sum(changes[pattern.format(axis)] ** 2 for axis in plane)
            yield PlottedQuantity(key, values(squares**0.5), names, {key: (1,)})
        sides = {f"settlement{suffix}": (-1,), f"heave{suffix}": (1,)}
        if "up" in result.axes and (not suffix or limited & sides.keys()):
            yield PlottedQuantity(
                f"up{suffix}", values(changes[pattern.format("up")]), names, sides
            )
    for name, column in to_bearing.items():
        if (key := f"{name}_rate") in limited:
            rates = column.groupby(changes["point"]).diff() / changes["interval_days"]
            yield PlottedQuantity(key, values(rates), names, {key: (-1, 1)})
    if result.limits and len(pairs := result.limits.pairs):
        codes, pair_names = pd.factorize(pairs["pair"])
        for key in (key for key in _PAIR_COLUMNS if key in limited):
            moves = _spread(pairs, codes, (epochs, len(pair_names)), pairs[_PAIR_COLUMNS[key]])
            signs = (-1, 1) if (moves < 0).any() else (1,)
            yield PlottedQuantity(key, moves, pd.Index(pair_names), {key: signs})


def _spread(rows: pd.DataFrame, codes: Integers, shape: tuple[int, int], column: Any) -> Floats:
    """A value for each of `rows`, laid out as an array of `shape` (epochs, names).

    `codes` gives the position of each row's name. What no row fills is NaN.
    """
    values = np.full(shape, np.nan)
    values[rows["epoch"].to_numpy() - 1, codes] = column.to_numpy(dtype=float)
    return values


def _by_limits(
    series: PlottedQuantity, check: LimitCheck | None, flagged: "pd.Index[str]", lang: str
) -> Iterator[tuple[Integers, list[LimitLine]]]:
    """The positions of the curves that have the same limits, and those limits; the most first.

    Curves without any limit are left out if they are rates, or if others have limits and none of
    their own points is flagged.
    """
    observed = np.flatnonzero(~np.isnan(series.values).all(axis=0))
    if not check:
        yield from [(observed, [])] * bool(len(observed))
        return
    lines: dict[tuple[int, int], Any] = {}
    for quantity, signs in series.limited.items():
        own = check.checks[check.checks["quantity"] == quantity].set_index("name")
        own = own.reindex(series.names[observed])
        for (depth, level), sign in product(enumerate(reversed(check.levels)), signs):
            lines[depth, sign] = sign * own[f"limit_{level}"].fillna(0).to_numpy()
    table = np.column_stack([*lines.values(), np.zeros(len(observed))])
    ladders, members, counts = np.unique(table, axis=0, return_inverse=True, return_counts=True)
    for index in np.argsort(-counts, kind="stable"):
        chosen = observed[members == index]
        limits = [
            LimitLine(value, level_name(check.levels[-1 - depth], lang), depth)
            for (depth, _), value in zip(lines, ladders[index], strict=False)
            if value
        ]
        worth_seeing = len(ladders) == 1 or series.names[chosen].isin(flagged).any()
        if limits or (worth_seeing and "rate" not in series.quantity):
            yield chosen, limits


def _reaches(values: Floats, limits: list[LimitLine]) -> Mask:
    """For each curve of (epochs, curves), whether it reaches one of the limits at any epoch."""
    reached = [(values / limit.value >= 1).any(axis=0) for limit in limits]
    return np.asarray(np.any([*reached, np.zeros(values.shape[1], dtype=bool)], axis=0))
