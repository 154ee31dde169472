"""Leave out the single readings that a project excludes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from deformon.arrays import Mask
from deformon.network.marks import Marks, named_points
from deformon.network.timeline import excluded_epochs, exclusion_note
from deformon.project import Project
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note


def excluded_readings(
    marks: Marks, epochs: Sequence[Epoch], project: Project
) -> tuple[Mask, list[Note]]:
    """The readings, by epoch and point, (T, n); and a note on each exclusion, with its reason."""
    excluded, notes = np.zeros((len(epochs), len(marks.points)), dtype=bool), list[Note]()
    for exclusion in (each for each in project.exclusions if each.points):
        patterns = project.under_every_name(exclusion.points)
        named = marks.of_points(named_points(marks.names, patterns, exclusion.place, marks.known))
        if named.any():
            when = excluded_epochs(epochs, exclusion)
            excluded[np.ix_(np.array(when, dtype=np.intp), np.flatnonzero(named))] = True
            notes += exclusion_note(epochs, when, exclusion, marks.points[named].tolist())
    return excluded, notes


def without_excluded(marks: Marks, epochs: Sequence[Epoch], project: Project) -> Marks:
    """The marks with those rows left out, as if the points had been missed."""
    if not project.exclusions:
        return marks
    for exclusion in (each for each in project.exclusions if not each.points):
        if excluded_epochs(epochs, exclusion):  # a series has left its rounds out by now
            raise DeformonError("excluded_all", place=exclusion.place)
    excluded = excluded_readings(marks, epochs, project)[0]
    when = np.repeat(np.arange(len(epochs)), marks.sizes)
    left_out = (marks.of_rows >= 0) & excluded[when, marks.owner[marks.of_rows.clip(0)]]
    return replace(marks, of_rows=np.where(left_out, -1, marks.of_rows))
