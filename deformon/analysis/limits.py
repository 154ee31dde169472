"""Check a finished comparison or series against the engineering limits of a project file.

Whether a point moved and whether it is over a limit are separate questions: no verdict changes.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from deformon.analysis.limits_levels import Grading
from deformon.analysis.limits_movements import Movements, last_known
from deformon.analysis.limits_pairs import (
    PairPrecision,
    precision_in_comparison,
    relative_movements,
)
from deformon.analysis.limits_quantities import pair_quantities, point_quantities
from deformon.analysis.matching import named_points
from deformon.arrays import Floats, Mask
from deformon.project import Project
from deformon.results.comparison import Comparison
from deformon.results.limit_check import LimitCheck
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note

if TYPE_CHECKING:
    from deformon.results.series import Series

AnyResult = TypeVar("AnyResult", bound="Comparison | Series")


def with_limits(
    result: AnyResult,
    project: Project,
    precision: PairPrecision | None = None,
    left_out: Sequence[Epoch] = (),
) -> AnyResult:
    """The result with the columns, checks and notes of `LimitCheck`, if there are limits.

    A series must bring the `precision` of its pairs, and the epochs `left_out` before its base.
    """
    limits, names = project.limits, result.points.index
    if not limits:
        return result
    moves, known = Movements.of(result), _known_names([*result.epochs, *left_out], project)
    grading = Grading(limits, moves.dates, result.settings.alpha, result.summary["dof"] or math.inf)
    members = [
        named_points(
            names,
            project.under_any_name(group.points, names),
            f"{project.path}: groups.{group.name}",
            known,
        )
        for group in limits.groups
    ]
    bearings = _bearings(project, members, names, result.axes)
    limited = dict.fromkeys(quantity for table in limits.tables for quantity in table)

    quantities = [*point_quantities(moves.changes, result.axes, bearings)]
    components = {f"{q.name}_mm": q.values for q in quantities if q.name in ("along", "across")}
    if any(quantity.endswith("_rate") for quantity in limited):
        if moves.rates is None:
            raise DeformonError(
                f"{project.path} limits a rate, but the epochs have no dates that differ. Give "
                "them under [dates], or in the files as '# date: 2026-03-14'."
            )
        quantities += point_quantities(moves.rates, result.axes, bearings, "_rate")
    own = [(mask, group.thresholds) for mask, group in zip(members, limits.groups, strict=True)]
    history, now, checks = grading.grade(quantities, own, names, "point")
    if precision is None:
        assert isinstance(result, Comparison)
        precision = precision_in_comparison(result)
    pairs, pair_checks, notes = _pairs(result, project, moves, grading, known, precision)
    table = pd.concat([grading.no_checks(), *checks, *pair_checks], ignore_index=True)
    check = LimitCheck(limits.levels, table, pairs)

    if unchecked := [quantity for quantity in limited if quantity not in set(table["quantity"])]:
        notes.append(Note("limits_not_checked", {"quantities": unchecked}))
    groups = {"group": _group_names(project, members, len(names))} if members else {}
    latest = {name: v[last_known(v), np.arange(len(names))] for name, v in components.items()}
    fields: dict[str, Any] = {
        "points": result.points.assign(**groups, **latest, **grading.columns(now)),
        "summary": {**result.summary, "limits": _summary(check)},
        "notes": (*result.notes, *notes),
    }
    if moves.rows is not None and not isinstance(result, Comparison):
        fields["changes"] = result.changes.assign(
            **{name: column.take(moves.rows[1]) for name, column in groups.items()},
            **{name: values[moves.rows] for name, values in components.items()},
            **grading.columns(history[moves.rows]),
        )
    return replace(result, limits=check, **fields)


def _known_names(epochs: Sequence[Epoch], project: Project) -> pd.Index:
    """Also the points that are lost, new or excluded, so that only a misspelling is refused."""
    names = epochs[0].names.append([epoch.names for epoch in epochs[1:]]).unique()
    reset = [name for each in project.resets for name in (each.point, each.new_name) if name]
    return names.append(pd.Index(reset, dtype="str")).unique()


def _bearings(
    project: Project, members: list[Mask], names: pd.Index, axes: tuple[str, ...]
) -> Floats:
    bearings = np.full(len(names), np.nan)
    for group, mask in zip(project.limits.groups, members, strict=True):
        if group.bearing is None:
            continue
        if "x" in axes:
            raise DeformonError(
                f"{project.path}: groups.{group.name} has a bearing, but the files do not say "
                'which of x and y is north. Add axes = "ne" if x is, or axes = "en".'
            )
        if (rivals := mask & ~np.isnan(bearings) & (bearings != group.bearing)).any():
            raise DeformonError(
                f"{project.path}: point {listed(names[rivals])} is in groups.{group.name} and in "
                "a group with another bearing. Keep it in one of them."
            )
        bearings[mask] = group.bearing
    return bearings


def _group_names(project: Project, members: list[Mask], n: int) -> Any:
    names = np.full(n, "", dtype=object)
    for group, mask in zip(project.limits.groups, members, strict=True):
        names[mask] = np.where(names[mask] == "", group.name, names[mask] + ", " + group.name)
    return pd.array(np.where(names == "", None, names), dtype="str")  # type: ignore[call-overload]


def _pairs(
    result: "Comparison | Series",
    project: Project,
    moves: Movements,
    grading: Grading,
    known: pd.Index,
    precision: PairPrecision,
) -> tuple[pd.DataFrame, list[pd.DataFrame], list[Note]]:
    """Each pair's rows, its checks, and a note on those that lack a point."""
    points = result.points.index
    for pair in project.limits.pairs:
        if unknown := [point for point in pair.points if point not in known]:
            raise DeformonError(
                f"{project.path}: pairs.{pair.name} names {listed(unknown)}, but there is no "
                f"such point. The points are {listed(known, 10)}; correct the name."
            )
    pairs = []
    for pair in project.limits.pairs:
        first, second = (project.under_any_name([name], points)[-1] for name in pair.points)
        pairs += [replace(pair, points=(first, second))] * (first in points and second in points)
    names = pd.Index([pair.name for pair in pairs], dtype="str")
    relative = relative_movements(pairs, moves, points, result.axes, precision)
    quantities, distances = pair_quantities(pairs, relative, points, result.positions, result.axes)
    own = [(np.asarray(names == pair.name), pair.thresholds) for pair in pairs]
    tilted = ~np.isnan(grading.thresholds("tilt", own, len(pairs))).all(axis=1)
    if (lacking := tilted & np.isnan(distances)).any():
        raise DeformonError(
            f"{project.path}: pairs.{names[lacking][0]} has a limit on its tilt, but the "
            'coordinates do not give its length. Add it, such as distance = "12.5m".'
        )
    history, _, checks = grading.grade(quantities, own, names, "pair")
    vertical, horizontal, tilt = (quantity.values for quantity in quantities)
    observed = ~(np.isnan(vertical) & np.isnan(horizontal))
    observed[0] &= moves.rows is not None
    epochs, each = np.nonzero(observed)
    columns = {
        "pair": names[each],
        "first": pd.array([pairs[index].points[0] for index in each], dtype="str"),
        "second": pd.array([pairs[index].points[1] for index in each], dtype="str"),
        "epoch": epochs + 1,
        "date": moves.dates.take(epochs),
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
