"""The table of a series with one row for each point: its last state, its trend and its verdict."""

from typing import Any

import numpy as np
import pandas as pd

from deformon.analysis.columns import length_columns, vector_columns
from deformon.analysis.series.change_table import date_column
from deformon.analysis.series.judgement import SERIES_STATES, UNTESTED
from deformon.analysis.series.motion import Courses, Line, last_days
from deformon.analysis.series.stable_throughout import Solved
from deformon.analysis.series.stack import Stack, last_by_axis
from deformon.analysis.settings import Settings
from deformon.analysis.verdict import (
    MARGINAL,
    STABLE,
    UNDETERMINED,
    UNSTABLE,
    rule_states,
    verdicts,
)
from deformon.arrays import Integers, Mask, any_axis, last_true
from deformon.statistics.point_tests import PointTests
from deformon.survey.units import MM_PER_METRE

_PER_AXIS = ("cumulative_{}_mm", "sd_{}_mm", "current_{}_mm", "rate_{}_mm_per_day")
_OF_LAST = ("mahalanobis", "bayes_error", "bayes", "t_test")


def point_table(
    stack: Stack,
    solved: Solved,
    table: pd.DataFrame,
    present: Mask,
    settings: Settings,
    span: float,
) -> pd.DataFrame:
    """`table` has a row for each observation that `present` (T, n, k) marks."""
    timeline, axes, marks = stack.timeline, stack.axes, stack.marks
    seen = any_axis(present)
    row = np.where(seen, np.cumsum(seen).reshape(seen.shape) - 1, -1)
    first, last = seen.argmax(axis=0), last_true(seen)
    latest = table.iloc[row.max(axis=0)]
    # Heights are often measured more often than the plan, so each axis has its own last epoch.
    by_axis = np.take_along_axis(row.T, last_by_axis(present), axis=1).T
    values = {
        name.format(axis): table[name.format(axis)].to_numpy()[rows]
        for name in _PER_AXIS
        for axis, rows in zip(axes, by_axis, strict=True)
    }
    cumulative = np.column_stack([values[f"cumulative_{axis}_mm"] for axis in axes])

    codes = _verdicts(stack, solved, latest["verdict"].cat.codes.to_numpy(), settings)
    moving = codes == UNSTABLE
    onset = np.full(len(moving), -1)
    if moving.any():
        fitted = solved.courses.onset(timeline.days, moving)
        onset[moving] = np.minimum(fitted, _beyond_doubt(table, seen, settings.alpha)[moving])
    columns: dict[str, Any] = {
        "observations": seen.sum(axis=0),
        "first_date": date_column(timeline, first),
        "last_date": date_column(timeline, last),
        "last_epoch": last + 1,
        **values,
        **vector_columns(np.nan_to_num(cumulative) / MM_PER_METRE, axes),
        **{name: latest[name].array for name in _OF_LAST},
        **_velocities(stack, solved, seen, settings.alpha, span),
        "in_datum": marks.of_points(solved.in_datum),
        "reset": np.bincount(marks.owner) > 1,
        "moving": moving,
        "moving_p_value": solved.motion.p_value if timeline.tested else np.nan,
        "moving_since": date_column(timeline, onset),
        "moving_since_epoch": pd.arrays.IntegerArray(onset + 1, ~moving),
        "verdict": pd.Categorical.from_codes(codes, dtype=SERIES_STATES),
    }
    return pd.DataFrame(columns, index=marks.points)


def _verdicts(stack: Stack, solved: Solved, latest: Any, settings: Settings) -> Integers:
    """From the whole series. What only the last epoch shows, by the code `latest`, is marginal."""
    codes = latest
    if stack.timeline.tested and len(stack.timeline.epochs) > 2:
        p_value = solved.motion.p_value
        moving, tested = p_value < settings.alpha, ~np.isnan(p_value)
        certain = np.where(tested | (latest == UNDETERMINED), moving, np.nan)
        codes = verdicts(moving, tested, certain, settings, solved.doubts)
        codes[(codes == STABLE) & (latest == UNSTABLE)] = MARGINAL
        codes[(codes == STABLE) & (latest == UNDETERMINED)] = UNDETERMINED
    return np.where(latest < 0, np.where(codes == UNSTABLE, UNSTABLE, UNTESTED), codes)


def _beyond_doubt(table: pd.DataFrame, seen: Mask, alpha: float) -> Integers:
    """The first epoch whose change proves itself, which a fitted course may put too late."""
    plain = np.zeros(seen.shape, dtype=bool)
    plain[seen] = table["f_p_value"].to_numpy() < alpha / max(len(table), 1000)
    plain[-1] = True
    return np.asarray(plain.argmax(axis=0))


def _velocities(
    stack: Stack, solved: Solved, seen: Mask, alpha: float, span: float
) -> dict[str, Any]:
    timeline, courses, placed = stack.timeline, solved.courses, solved.placed
    line = courses.line(timeline.days)
    tests = PointTests.of(line.velocity, line.blocks, solved.dof)
    recent = last_days(seen, timeline.days, span)
    # The window opens on the day of the point's observation, for whichever mark stood then.
    start = recent.argmax(axis=0)
    inside = (np.arange(len(seen))[:, None] >= start)[start.min() :, courses.owner]
    weights = courses.weights[start.min() :] * inside[..., None, None]
    lately = Courses.of(placed.values[start.min() :], weights, courses.owner)
    end = np.where(recent, timeline.days[:, None], 0).max(axis=0)

    observed = np.zeros(line.velocity.shape, dtype=bool)
    np.logical_or.at(observed, courses.owner, placed.present.sum(axis=0) > 1)
    judged = any_axis(observed) & timeline.tested
    states = np.where(judged, rule_states(tests.f_test(alpha), tests.rank > 0).codes, UNTESTED)

    def lengths(name: str, line: Line) -> dict[str, Any]:
        sigmas = np.sqrt(np.einsum("nii->ni", line.blocks))
        known = observed & bool(timeline.dates) & ((sigmas > 0) | stack.fixed[: len(sigmas)])
        return length_columns(name, line.velocity, known, stack.axes) | length_columns(
            f"sd_{name}", sigmas, known & timeline.tested, stack.axes
        )

    return {
        **lengths("velocity_{}_mm_per_day", line),
        "velocity_p_value": np.where(judged, tests.f_p_value, np.nan),
        "velocity_test": pd.Categorical.from_codes(states, dtype=SERIES_STATES),
        **lengths("recent_rate_{}_mm_per_day", lately.line(timeline.days[start.min() :])),
        "recent_days": end - timeline.days[start] if timeline.dates else np.nan,
    }
