"""Check a finished comparison or series against the engineering limits of a project file.

Whether a point moved and whether it is over a limit are separate questions: no verdict changes.
"""

import math
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from deformon.arrays import Floats, Mask
from deformon.limits.levels import Grading
from deformon.limits.pairs import relative_movements
from deformon.limits.quantities import Quantity, pair_quantities, point_quantities
from deformon.limits.vectors import (
    Vectors,
    cumulative_changes,
    last_known,
    rates,
    under_other_readings,
)
from deformon.network.marks import named_points
from deformon.project import Project
from deformon.results.limit_check import LimitCheck
from deformon.results.result import Result
from deformon.results.series import Series
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note

AnyResult = TypeVar("AnyResult", bound=Result)


def with_limits(result: AnyResult) -> AnyResult:
    """The result with the columns, checks and notes of `LimitCheck`, if its project has limits."""
    project, limits, names = result.project, result.project.limits, result.names
    if not limits:
        return result
    changes, known = cumulative_changes(result), result.placement.definition.campaign.marks.known
    grading = Grading(limits, result.dates, result.options.alpha, result.summary["dof"] or math.inf)
    members = [
        named_points(
            names,
            project.under_every_name(group.points),
            f"{project.path}: groups.{group.name}",
            known,
        )
        for group in limits.groups
    ]
    bearings = _bearings(result, members)
    limited = dict.fromkeys(quantity for table in limits.tables for quantity in table)

    def quantities_of(reading: Result) -> list[Quantity]:
        found = [*point_quantities(cumulative_changes(reading), result.axes, bearings)]
        if any(quantity.endswith("_rate") for quantity in limited):
            if (by_day := rates(reading)) is None:
                raise DeformonError("limit_rate_undated", project=project.path)
            found += point_quantities(by_day, result.axes, bearings, "_rate")
        return found

    quantities = quantities_of(result)
    directed = {"along", "across"} - {*result.axes}
    components = {f"{q.name}_mm": q.values for q in quantities if q.name in directed}
    for reading in under_other_readings(result):
        quantities = [*map(Quantity.or_worse, quantities, quantities_of(reading))]
    own = [(mask, group.thresholds) for mask, group in zip(members, limits.groups, strict=True)]
    history, now, checks = grading.grade(quantities, own, names, "point")
    pairs, pair_checks, notes = _pairs(result, changes, grading, known)
    table = pd.concat([grading.no_checks(), *checks, *pair_checks], ignore_index=True)
    check = LimitCheck(limits.levels, table, pairs)

    if unchecked := [quantity for quantity in limited if quantity not in set(table["quantity"])]:
        notes.append(Note("limits_not_checked", {"quantities": unchecked}))
    notes += [Note("limits_worst_reading")] * bool(result.rivals)
    groups = {"group": _group_names(project, members, len(names))} if members else {}
    latest = {name: v[last_known(v), np.arange(len(names))] for name, v in components.items()}
    fields: dict[str, Any] = {
        "points": result.points.assign(**groups, **latest, **grading.columns(now)),
        "summary": {**result.summary, "limits": _summary(check)},
        "notes": (*result.notes, *notes),
    }
    if isinstance(result, Series):
        points = names.get_indexer(pd.Index(result.changes["point"]))
        rows = result.changes["epoch"].to_numpy() - 1, points
        fields["changes"] = result.changes.assign(
            **{name: column.take(points) for name, column in groups.items()},
            **{name: values[rows] for name, values in components.items()},
            **grading.columns(history[rows]),
        )
    return replace(result, limits=check, **fields)


def _bearings(result: Result, members: list[Mask]) -> Floats:
    """Each point's bearing in degrees, from its group; NaN where it has none."""
    project, names = result.project, result.names
    bearings = np.full(len(names), np.nan)
    for group, mask in zip(project.limits.groups, members, strict=True):
        if group.bearing is None:
            continue
        if "x" in result.axes:
            raise DeformonError("bearing_without_north", project=project.path, group=group.name)
        if (rivals := mask & ~np.isnan(bearings) & (bearings != group.bearing)).any():
            raise DeformonError(
                "two_bearings", project=project.path, points=listed(names[rivals]), group=group.name
            )
        bearings[mask] = group.bearing
    return bearings


def _group_names(project: Project, members: list[Mask], n: int) -> Any:
    names = np.full(n, "", dtype=object)
    for group, mask in zip(project.limits.groups, members, strict=True):
        names[mask] = np.where(names[mask] == "", group.name, names[mask] + ", " + group.name)
    return pd.array(np.where(names == "", None, names), dtype="str")  # type: ignore[call-overload]


def _pairs(
    result: Result, changes: Vectors, grading: Grading, known: pd.Index
) -> tuple[pd.DataFrame, list[pd.DataFrame], list[Note]]:
    """Each pair's rows, its checks, and a note on those that were never compared."""
    project, points, pairs = result.project, result.names, []
    for pair in project.limits.pairs:
        if unknown := [point for point in pair.points if point not in known]:
            raise DeformonError(
                "unknown_pair_point",
                project=project.path,
                pair=pair.name,
                names=listed(unknown),
                known=listed(known, 10),
            )
        first, second = (
            [name for name in project.under_every_name([end]) if name in points]
            for end in pair.points
        )
        pairs += [replace(pair, points=(first[-1], second[-1]))] if first and second else []
    names = pd.Index([pair.name for pair in pairs], dtype="str")
    relative = relative_movements(pairs, changes, result)
    quantities, distances = pair_quantities(pairs, relative, result)
    own = [(np.asarray(names == pair.name), pair.thresholds) for pair in pairs]
    history, _, checks = grading.grade(quantities, own, names, "pair")
    vertical, horizontal, tilt = (quantity.values for quantity in quantities)
    observed = ~(np.isnan(vertical) & np.isnan(horizontal))
    tilted = ~np.isnan(grading.thresholds("tilt", own, len(pairs))).all(axis=1)
    if (lacking := tilted & observed.any(axis=0) & np.isnan(distances)).any():
        raise DeformonError("tilt_without_distance", project=project.path, pair=names[lacking][0])
    observed[0] &= isinstance(result, Series)
    epochs, each = np.nonzero(observed)
    columns = {
        "pair": names[each],
        "first": pd.array([pairs[index].points[0] for index in each], dtype="str"),
        "second": pd.array([pairs[index].points[1] for index in each], dtype="str"),
        "epoch": epochs + 1,
        "date": result.dates.take(epochs),
        "distance_m": distances[each],
        "differential_mm": vertical[observed],
        "differential_horizontal_mm": horizontal[observed],
        "tilt_mm_per_m": tilt[observed],
        **grading.columns(history[observed]),
    }
    measured = set(names[each])
    missing = [pair.name for pair in project.limits.pairs if pair.name not in measured]
    notes = [Note("limits_pair_missing", {"pairs": missing})] * bool(missing)
    return pd.DataFrame(columns), checks, notes


def _summary(check: LimitCheck) -> dict[str, Any]:
    counts = {
        f"{kind}s": check.standing(kind).value_counts(sort=False).to_dict()
        for kind in ("point", "pair")
    }
    return {"levels": list(check.levels), **counts}
