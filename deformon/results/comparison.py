"""What a comparison of two epochs returns."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from deformon.analysis.settings import Settings
from deformon.arrays import Floats
from deformon.project import Project
from deformon.results.limit_check import LimitCheck
from deformon.results.result import Result
from deformon.survey.epoch import Epoch
from deformon.survey.notes import Note


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    points: pd.DataFrame
    """One row for each compared point, indexed by name."""
    summary: dict[str, Any]
    notes: tuple[Note, ...]
    epochs: tuple[Epoch, Epoch]
    settings: Settings
    axes: tuple[str, ...]
    positions: Floats = field(repr=False)
    """Where the points were in the earlier epoch, (n, k), in metres on `axes`."""
    crs: str | None
    """The coordinate system of `positions`, if known."""
    blocks: Floats = field(repr=False)
    """The covariance of each displacement in the chosen datum, (n, k, k), in m²."""
    limits: LimitCheck | None = None
    """The check against a project file's limits, groups and pairs, if it has any."""
    project: Project = field(default_factory=Project)
    """What the analysis was made with, from which a report takes its title block."""

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.points)} points: {self._verdict_counts()}>"

    def _shown_columns(self) -> list[str]:
        tests = ["mahalanobis", "bayes_error", "bayes", "t_test", "p_moved"]
        return [f"d_{axis}_mm" for axis in self.axes] + tests
