"""Pairs of points: their differential movement, convergence and tilt."""

from typing import Any

import numpy as np
import pandas as pd

from deformon.arrays import Floats, Mask, diagonals
from deformon.limits.grading import Grading
from deformon.limits.names import matching_pairs, point_called
from deformon.limits.relative import Combinations
from deformon.limits.subjects import Subjects
from deformon.limits.vectors import ONCE, Measure, Movements
from deformon.results.series import Series
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note
from deformon.survey.units import MM_PER_METRE

_COLUMNS = {
    "differential": "differential_mm",
    "differential_horizontal": "differential_horizontal_mm",
    "convergence": "convergence_mm",
    "tilt": "tilt_mm_per_m",
}


def graded_pairs(
    movements: Movements, grading: Grading, excused: Mask | None
) -> tuple[pd.DataFrame, list[Note]]:
    """The table of the pairs, and a note on those that were never compared."""
    project, names, left_out, ends, scopes = (
        movements.result.project,
        list[str](),
        list[str](),
        [],
        [],
    )
    if not project.limits.pairs:
        return pd.DataFrame(
            columns=[
                "pair",
                "first",
                "second",
                "epoch",
                "date",
                "distance_m",
                *_COLUMNS.values(),
                "limit",
                "over_limit",
            ]
        ), []
    for scope in project.limits.pairs:
        start = len(names)
        for name, *both in matching_pairs(movements, scope.name, scope.points):
            # A partner that only unreported epochs have leaves the pair unchecked, like none.
            own = [point_called(movements, end) for end in both]
            if max(own) < 0 or movements.excluded.intersection(both):
                left_out.append(name)
            else:
                names.append(name)
                ends.append(own)
        scopes.append((np.arange(start, len(names)), scope))
    index, points = pd.Index(names, dtype="str"), np.array(ends, dtype=np.intp).reshape(-1, 2)
    if index.has_duplicates:
        raise DeformonError(
            "pair_twice", project=project.path, pair=repr(index[index.duplicated()][0])
        )
    stated = np.full(len(index), np.nan)
    for members, scope in scopes:
        stated[members] = scope.distances or np.nan

    sums = Combinations(movements, points, np.broadcast_to([-1.0, 1.0], points.shape))
    measures, distances = _measures(sums, stated)
    outliers = sums.of_any(movements.outliers)
    subjects = Subjects(
        "pair", index, measures, project.limits, scopes, outliers, sums.of_any(excused)
    )
    either = [measures[name] for name in ("differential", "differential_horizontal")]
    observed = np.any([~each.missing & each.twice for each in either], axis=0)
    compared = observed.any(axis=0)
    for thresholds in subjects.thresholds("tilt", movements.result.dates):
        if (
            lacking := np.isfinite(thresholds.sizes).any(axis=(0, 1, 2))
            & compared
            & np.isnan(distances)
        ).any():
            raise DeformonError(
                "tilt_without_distance", project=project.path, pair=index[lacking][0]
            )

    history = grading.grade(subjects)[0]
    observed[0] &= isinstance(movements.result, Series)
    epochs, each = np.nonzero(observed)
    values = {column: measures[name].values[observed] for name, column in _COLUMNS.items()}
    columns = {
        "pair": index.array.take(each),
        "first": movements.names.array.take(points[each, 0]),
        "second": movements.names.array.take(points[each, 1]),
        "epoch": epochs + 1,
        "date": movements.result.dates.take(epochs),
        "distance_m": distances[each],
        **values,
        "differential_horizontal_mm": np.abs(values["differential_horizontal_mm"]),
        **grading.records.level_columns(history[observed]),
    }
    missing = [*left_out, *index[~compared]]
    notes = [Note("limits_pair_missing", {"pairs": missing})] * bool(missing)
    return pd.DataFrame(columns, copy=False), notes


def _measures(sums: Combinations, stated: Floats) -> tuple[dict[str, Measure], Floats]:
    """The pairs' quantities, and the distances for their tilt, in metres.

    Tilt is settlement over the distance in plan. For points above each other, as on a tower, it
    is the movement in plan over the difference in height.
    """
    movements, (first, second) = sums.movements, sums.points.clip(0).T
    plan, up = sums.on("plan"), sums.on("up")
    offsets = np.nan_to_num(movements.positions[second] - movements.positions[first])
    rise = offsets[:, -1] if "up" in movements.axes else np.zeros(len(offsets))
    run = (
        np.nan_to_num(movements.places[second] - movements.places[first])
        * movements.to_local[first]
    )
    has_plan, has_up = plan.twice, up.twice
    upright = has_plan & (~has_up | (np.abs(rise) > np.abs(run)))
    known = np.abs(np.where(upright, rise, run))
    distances = np.where(np.isnan(stated), np.where(known > 0, known, np.nan), stated)

    variances = np.where(upright, *(diagonals(each.blocks).max(axis=1) for each in (plan, up)))
    tilt = Measure(
        [np.where(upright, np.abs(a), b) / distances for a, b in _together(plan, up)],
        np.nan_to_num(variances / distances**2)[:, None, None],
        np.where(upright, plan.twice, up.twice),
        ONCE,
        np.where(upright, plan.approved, up.approved),
    )
    convergence = _convergence(plan, up, run, np.where(has_up, rise, 0))
    return dict(zip(_COLUMNS, (up, plan, convergence, tilt), strict=True)), distances


def _convergence(plan: Measure, up: Measure, run: Any, rise: Floats) -> Measure:
    """The change of the distance between two points: |s + d| - |s|, in mm.

    s is the second point's offset from the first, and d its movement against it. It is taken in
    the plan for a pair without heights. Heights alone do not give it.
    """
    if plan.blocks.shape[1] < 2:
        return Measure.absent(*plan.missing.shape)
    run, rise = run * MM_PER_METRE, rise * MM_PER_METRE
    length = np.hypot(np.abs(run), rise)
    readings = [
        np.sqrt(
            (run.real + a.real) ** 2
            + (run.imag + a.imag) ** 2
            + np.where(rise != 0, rise + b, 0) ** 2
        )
        - length
        for a, b in _together(plan, up)
    ]
    units = np.column_stack([run.real, run.imag, rise]) / length.clip(1e-9)[:, None]
    variances = np.einsum("ca,cab,cb->c", units[:, :2], plan.blocks, units[:, :2])
    variances += units[:, 2] ** 2 * up.blocks[:, 0, 0]
    return Measure(
        [values.round(9) for values in readings],
        variances[:, None, None],
        plan.twice,
        plan.lacking,
        plan.approved & (up.approved | (rise == 0)),
    )


def _together(plan: Measure, up: Measure) -> list[tuple[Any, Any]]:
    """Both under each reading. An axis that the result lacks has only one."""
    count = max(len(plan.readings), len(up.readings))
    return [
        (plan.readings[i % len(plan.readings)], up.readings[i % len(up.readings)])
        for i in range(count)
    ]
