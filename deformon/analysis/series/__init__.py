"""Many epochs: changes, rates and trends in one datum."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from deformon.analysis.limits import with_limits
from deformon.analysis.project_settings import project_settings
from deformon.analysis.series.anchor import Anchor
from deformon.analysis.series.change_table import change_table, intervals
from deformon.analysis.series.changes import Changes
from deformon.analysis.series.marks import Marks
from deformon.analysis.series.pair_precision import precision_in_series
from deformon.analysis.series.point_table import point_table
from deformon.analysis.series.remarks import refuse_gross_differences, series_notes, series_summary
from deformon.analysis.series.stable_throughout import solve_series
from deformon.analysis.series.stack import Stack, at_epochs, blocks_at_epochs, last_by_axis
from deformon.analysis.series.timeline import Base, Timeline
from deformon.project import ProjectLike, read_project
from deformon.results.series import Series
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note

__all__ = ["Series", "analyse_series"]


def analyse_series(
    epochs: Iterable[Epoch],
    *,
    base: Base = None,
    rate_days: float | None = None,
    project: ProjectLike = None,
    progress: Callable[[int, int], None] = lambda done, steps: None,
    **options: Any,
) -> Series:
    """Each point's changes, rates and trend over many epochs, and whether it is moving.

    epochs: in any order if they have dates; otherwise the earliest first.
    base: the zero epoch, by number, date or file name. Earlier epochs are left out.
    rate_days: the span of the recent rate; 100 days by default.
    project: a project file, for options, dates, reset marks and limits. Keywords win.
    progress: called with the number of steps done, and of all steps.

    The other keywords are those of `compare`.

    >>> epochs = [
    ...     Epoch(["A", "B"], [10.0, 12.5 - 0.002 * i], sigmas=0.0003, date=f"2026-03-{1 + i:02}")
    ...     for i in range(4)
    ... ]
    >>> analyse_series(epochs).points.loc["B", ["moving", "moving_since"]].tolist()
    [np.True_, '2026-03-02']
    """
    project = read_project(project)
    epochs = [*map(project.dated, _checked(epochs))]
    settings = project_settings(project, options, epochs)
    own = project.merged(("base", "rate_days"), {"base": base, "rate_days": rate_days})
    span = own.get("rate_days", 100)
    if not 0 < span < math.inf:
        raise DeformonError(f"--rate-days is {span}; give a number of days above 0, such as 100.")

    # 1. All epochs in order of time, in one frame and one array.
    timeline = Timeline.of(epochs, settings, own.get("base"))
    marks = Marks.of(timeline, project.resets, settings.exclude)
    named = len(settings.reference) or any(epoch.reference for epoch in timeline.epochs)
    stack = Stack.of(timeline, marks, tied=bool(named) and settings.datum != "given")
    progress(1, 4)

    # 2. One datum: the stable points of the first and the latest epoch, less those that move.
    anchor = Anchor.of(stack, settings)
    solved = solve_series(stack, anchor, settings)
    progress(2, 4)

    # 3. Every change with the tests of a comparison, and every point with its whole series.
    changes = Changes.of(stack, anchor, solved.placed)
    refuse_gross_differences(stack, changes, settings)
    table = change_table(stack, anchor, solved, changes, settings)
    progress(3, 4)
    observed = np.flatnonzero(changes.present.any(axis=(0, 2)))
    points = point_table(stack, solved, table, changes.present, settings, span).iloc[observed]
    last = last_by_axis(changes.present)[None]
    per_day = np.nan_to_num(1 / at_epochs(intervals(changes.present, timeline.days), last))
    rates = (
        blocks_at_epochs(changes.current.blocks, last) * per_day[..., None] * per_day[:, :, None]
    )
    notes = series_notes(stack, anchor, solved, changes, points, settings)
    if unused := project.unused_dates(epochs):
        notes += (Note("series_dates_unused", {"names": unused}),)
    result = Series(
        changes=table,
        points=points,
        summary=series_summary(stack, anchor, solved, points, settings) | {"rate_days": span},
        notes=notes,
        epochs=timeline.epochs,
        settings=settings,
        axes=stack.axes,
        positions=stack.frame.map_positions(solved.placed.initial)[observed],
        crs=stack.frame.crs,
        project=project,
        blocks=blocks_at_epochs(changes.cumulative.blocks, last)[0, observed],
        rate_blocks=rates[0, observed],
    )
    return with_limits(result, project, precision_in_series(anchor, solved), timeline.before_base)


def _checked(epochs: Iterable[Epoch]) -> list[Epoch]:
    given = list(epochs) if isinstance(epochs, Iterable) else [epochs]
    if not all(isinstance(epoch, Epoch) for epoch in given):
        raise DeformonError("Give a list of epochs; deformon.read_series makes one from files.")
    return given
