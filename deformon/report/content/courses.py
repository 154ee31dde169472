"""Which time curves a series gets: each component, and whatever else the project limits."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deformon.arrays import Floats
from deformon.report.content.model import Picture
from deformon.report.content.wording import Wording
from deformon.report.figures.drawing import Drawing
from deformon.report.figures.time_curves import NAMED, Curves, Limit, draw_time_curves
from deformon.report.limit_sentences import level_name
from deformon.results.limit_check import LimitCheck
from deformon.results.series import Series

_MOST_FIGURES = 4  # of one quantity; points that share their limits share a figure
_PAIR_COLUMNS = {
    "differential": "differential_mm",
    "differential_horizontal": "differential_horizontal_mm",
    "tilt": "tilt_mm_per_m",
}


class _Course(NamedTuple):
    key: str
    values: Floats
    """(epochs, names)."""
    names: "pd.Index[str]"
    limited: dict[str, tuple[int, ...]]
    """The quantities whose limits apply, each with the sides of zero on which they lie."""


def curve_pictures(result: Series, say: Wording) -> list[Picture]:
    dates = result.summary["dates"]
    times = pd.DatetimeIndex(dates) if dates else None
    flagged = result.points.index[result.points["verdict"].isin(["unstable", "marginal"])]
    lengths, pictures = result.points["displacement_mm"], []
    for course in _courses(result):
        sets = list(_by_limits(course, result.limits, flagged, say))
        for position, (chosen, limits) in enumerate(sets[:_MOST_FIGURES], 1):
            names, values = course.names[chosen], course.values[:, chosen]
            sizes = np.nanmax(abs(values), axis=0)
            order = np.lexsort((-sizes, ~(names.isin(flagged) | _reaches(values, limits))))
            # In one order throughout, so that the same points get the same colours again.
            order[:NAMED] = sorted(order[:NAMED], key=lambda i: -lengths.get(names[i], 0))
            title = say(f"course.{course.key}")
            curves = Curves(title, times, values[:, order], names[order].tolist(), limits)
            caption = [say("curves_limits_caption" if limits else "curves_caption", title=title)]
            if len(sets) > 1:
                caption.append(say("curves_of", points=names.tolist()))
            if position == _MOST_FIGURES < len(sets):
                caption.append(say("curves_not_drawn", count=len(sets) - position))
            draw = partial(draw_time_curves, curves=curves, lang=say.lang)
            pictures.append(Picture("curves", say.joined(caption), Drawing(draw)))
    return pictures


def _courses(result: Series) -> Iterator[_Course]:
    changes, names = result.changes, result.points.index
    limited = set(result.limits.checks["quantity"]) if result.limits else set()
    plane, epochs = [axis for axis in result.axes if axis != "up"], len(result.epochs)
    values = _spreader(changes, names.get_indexer(pd.Index(changes["point"])), (epochs, len(names)))

    components = {axis: changes[f"cumulative_{axis}_mm"] for axis in plane}
    turned = {
        name: changes[f"{name}_mm"] for name in ("along", "across") if f"{name}_mm" in changes
    }
    if (
        turned
        and not (result.points["along_mm"].isna() & (result.points["verdict"] == "unstable")).any()
    ):
        components = {}
    for key, column in (turned | components).items():
        yield _Course(key, values(column), names, {key: (-1, 1)})
    for suffix, pattern in (("", "cumulative_{}_mm"), ("_rate", "rate_{}_mm_per_day")):
        if (key := f"horizontal{suffix}") in limited:
            lengths = (changes[[pattern.format(axis) for axis in plane]] ** 2).sum(
                axis=1, skipna=False
            )
            yield _Course(key, values(lengths**0.5), names, {key: (1,)})
        sides = {f"settlement{suffix}": (-1,), f"heave{suffix}": (1,)}
        if "up" in result.axes and (not suffix or limited & sides.keys()):
            yield _Course(f"up{suffix}", values(changes[pattern.format("up")]), names, {**sides})
    for name, column in turned.items():
        if (key := f"{name}_rate") in limited:
            rates = column.groupby(changes["point"]).diff() / changes["interval_days"]
            yield _Course(key, values(rates), names, {key: (-1, 1)})
    if result.limits and len(pairs := result.limits.pairs):
        codes, pair_names = pd.factorize(pairs["pair"])
        values = _spreader(pairs, codes, (epochs, len(pair_names)))
        for key in (key for key in _PAIR_COLUMNS if key in limited):
            course = values(pairs[_PAIR_COLUMNS[key]])
            signs = (-1, 1) if (course < 0).any() else (1,)
            yield _Course(key, course, pd.Index(pair_names), {key: signs})


def _spreader(rows: pd.DataFrame, codes: Any, shape: tuple[int, int]) -> Callable[[Any], Floats]:
    """What lays a column of a table with a row for each observation out by epoch and name."""

    def spread(column: Any) -> Floats:
        values = np.full(shape, np.nan)
        values[rows["epoch"].to_numpy() - 1, codes] = column.to_numpy(dtype=float)
        return values

    return spread


def _by_limits(
    course: _Course, check: LimitCheck | None, flagged: "pd.Index[str]", say: Wording
) -> Iterator[tuple[Any, list[Limit]]]:
    """The curves that share their limits, the most first; those with none, if any is flagged."""
    observed = np.flatnonzero(~np.isnan(course.values).all(axis=0))
    if not check:
        yield from [(observed, [])] * bool(len(observed))
        return
    lines: dict[tuple[int, int], Any] = {}
    for quantity, signs in course.limited.items():
        own = check.checks[check.checks["quantity"] == quantity].set_index("name")
        own = own.reindex(course.names[observed])
        for (depth, level), sign in product(enumerate(reversed(check.levels)), signs):
            lines[depth, sign] = sign * own[f"limit_{level}"].fillna(0).to_numpy()
    table = np.column_stack([*lines.values(), np.zeros(len(observed))])
    ladders, members, counts = np.unique(table, axis=0, return_inverse=True, return_counts=True)
    for index in np.argsort(-counts, kind="stable"):
        chosen = observed[members == index]
        limits = [
            Limit(value, level_name(check.levels[-1 - depth], say.lang), depth)
            for (depth, _), value in zip(lines, ladders[index], strict=False)
            if value
        ]
        worth_seeing = len(ladders) == 1 or course.names[chosen].isin(flagged).any()
        if limits or (worth_seeing and "rate" not in course.key):
            yield chosen, limits


def _reaches(values: Floats, limits: list[Limit]) -> Any:
    reached = [(values / limit.value >= 1).any(axis=0) for limit in limits]
    return np.any([*reached, np.zeros(values.shape[1], dtype=bool)], axis=0)
