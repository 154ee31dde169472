"""The table of a series with one row for each point: its last state, its trend and its verdict."""

from typing import Any

import numpy as np
import pandas as pd

from deformon.analysis.columns import length_columns
from deformon.analysis.series.change_table import date_column
from deformon.analysis.series.judgement import SERIES_STATES, UNTESTED
from deformon.analysis.series.motion import Courses, Line, last_days
from deformon.analysis.series.stable_throughout import Solved
from deformon.analysis.series.stack import Stack
from deformon.analysis.settings import Settings
from deformon.analysis.verdict import (
    MARGINAL,
    STABLE,
    UNDETERMINED,
    UNSTABLE,
    rule_states,
    verdicts,
)
from deformon.arrays import Integers, Mask, any_axis
from deformon.statistics.point_tests import PointTests

_PER_AXIS = ("cumulative_{}_mm", "sd_{}_mm", "current_{}_mm", "rate_{}_mm_per_day")
_OF_LAST = ("displacement_mm", "azimuth_deg", "mahalanobis", "bayes_error", "bayes", "t_test")


def point_table(
    stack: Stack, solved: Solved, table: pd.DataFrame, seen: Mask, settings: Settings, span: float
) -> pd.DataFrame:
    """`table` has a row for each observation that `seen` (T, n) marks."""
    timeline, axes, marks = stack.timeline, stack.axes, stack.marks
    row = np.where(seen, np.cumsum(seen).reshape(seen.shape) - 1, -1)
    first, last = seen.argmax(axis=0), len(seen) - 1 - seen[::-1].argmax(axis=0)
    latest = table.iloc[row.max(axis=0)]
    shown = [name.format(axis) for name in _PER_AXIS for axis in axes]
    shown += [name for name in _OF_LAST if name in table]

    codes = _verdicts(stack, solved, latest["verdict"].cat.codes.to_numpy(), settings)
    moving = codes == UNSTABLE
    onset = np.where(moving, _onset(solved, table, seen, settings.alpha), -1)
    columns: dict[str, Any] = {
        "observations": seen.sum(axis=0),
        "first_date": date_column(timeline, first),
        "last_date": date_column(timeline, last),
        "last_epoch": last + 1,
        **{name: latest[name].array for name in shown},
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
        codes[(codes == STABLE) & np.isin(latest, (UNSTABLE, MARGINAL))] = MARGINAL
        codes[(codes == STABLE) & (latest == UNDETERMINED)] = UNDETERMINED
    return np.where(latest < 0, np.where(codes == UNSTABLE, UNSTABLE, UNTESTED), codes)


def _onset(solved: Solved, table: pd.DataFrame, seen: Mask, alpha: float) -> Integers:
    """By the course that fits best, unless a change is beyond doubt before that."""
    plain = np.zeros(seen.shape, dtype=bool)
    plain[seen] = table["f_p_value"].to_numpy() < alpha / max(len(table), 1000)
    plain[-1] = True
    return np.minimum(solved.motion.onset, plain.argmax(axis=0))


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
