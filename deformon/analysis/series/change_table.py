"""The table of a series with one row for each point and epoch."""

from typing import Any

import numpy as np
import pandas as pd

from deformon.analysis.columns import length_columns, vector_columns
from deformon.analysis.series.anchor import Anchor
from deformon.analysis.series.changes import Changes, previous_epochs
from deformon.analysis.series.judgement import Judge
from deformon.analysis.series.stable_throughout import Solved
from deformon.analysis.series.stack import Stack
from deformon.analysis.series.timeline import Timeline
from deformon.analysis.settings import Settings
from deformon.arrays import Floats, Integers, Mask, any_axis

_AGAINST_PREVIOUS = (
    "mahalanobis",
    "bayes_error",
    "bayes",
    "t_test",
    "f_test",
    "p_moved",
    "verdict",
)


def change_table(
    stack: Stack, anchor: Anchor, solved: Solved, changes: Changes, settings: Settings
) -> pd.DataFrame:
    timeline, axes, seen = stack.timeline, stack.axes, any_axis(changes.present)
    epochs, points = np.nonzero(seen)
    rows = epochs, points
    judge, known = Judge(anchor, solved, settings, axes, rows), None
    if anchor.solution and solved.as_anchor:
        known = anchor.spread(anchor.solution.p_moved, np.nan)[: seen.shape[1]]
    since_base = judge.columns(changes.cumulative, known)
    since_last = judge.columns(changes.current, None) if len(seen) > 2 else since_base

    present, value = changes.present[rows], changes.values[rows]
    cumulative, current = changes.cumulative.values[rows], changes.current.values[rows]
    days = timeline.days if timeline.dates else timeline.days * np.nan
    followed = present & (previous_epochs(changes.present)[rows] >= 0)
    rates = current / intervals(changes.present, days)[rows]
    sigmas = [f"sd_{axis}_mm" for axis in axes]
    columns: dict[str, Any] = {
        "point": stack.marks.names.array.take(points),
        "epoch": epochs + 1,
        "date": date_column(timeline, epochs),
        "days": days[epochs],
        "interval_days": intervals(seen, days)[rows],
        **_coordinates("initial", value - cumulative, present, axes),
        **_coordinates("previous", value - current, followed, axes),
        **_coordinates("value", value, present, axes),
        **length_columns("current_{}_mm", current, present, axes),
        **length_columns("cumulative_{}_mm", cumulative, present, axes),
        **length_columns("rate_{}_mm_per_day", rates, changes.current.compared[rows], axes),
        **{name: since_base[name] for name in sigmas},
        **vector_columns(cumulative, axes),
        **length_columns("raw_{}_mm", changes.raw[rows], present, axes),
        **{str(name): column for name, column in since_base.items()},
        **{name.replace("sd_", "sd_current_"): since_last[name] for name in sigmas},
        **{f"current_{name}": since_last[name] for name in _AGAINST_PREVIOUS},
        "in_datum": stack.marks.of_points(solved.in_datum)[points],
        "reset": changes.reset[rows],
    }
    return pd.DataFrame(columns, copy=False)


def date_column(timeline: Timeline, epochs: Integers) -> Any:
    """The dates of these epochs as text; empty for -1, and in a series without dates."""
    dates = pd.array(list(timeline.dates or [None] * len(timeline.epochs)), dtype="str")
    return dates.take(epochs, allow_fill=True)


def intervals(observed: Mask, days: Floats) -> Floats:
    """Days since the observation before, for (T, ...) observations; NaN at the first."""
    previous = previous_epochs(observed)
    now = days.reshape(-1, *[1] * (observed.ndim - 1))
    return np.where(previous >= 0, now - days[previous], np.nan)


def _coordinates(kind: str, values: Floats, present: Mask, axes: tuple[str, ...]) -> dict[str, Any]:
    shown = np.where(present, values, np.nan).T
    return {f"{kind}_{axis}_m": column for axis, column in zip(axes, shown, strict=True)}
