"""What a comparison of two epochs returns."""

import datetime as dt
from collections.abc import Sequence
from html import escape
from typing import Any

import pandas as pd

from deformon.project import Project
from deformon.results.limit_check import LimitCheck
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError, check_choice
from deformon.survey.notes import Note

AMBIGUITIES = ("no_redundancy", "references_disagree", "two_readings", "plate_motion")
"""Codes of the notes that leave verdicts undetermined. A summary starts with these."""


def iso_dates(epochs: Sequence[Epoch]) -> list[str | None]:
    """The epochs' dates as text, with the time of day if any of them has one."""
    timed = any(epoch.date and epoch.date.time() != dt.time() for epoch in epochs)
    return [(e.date if timed else e.date.date()).isoformat() if e.date else None for e in epochs]


class Result:
    """What a comparison and a series have in common."""

    points: pd.DataFrame
    summary: dict[str, Any]
    notes: tuple[Note, ...]
    limits: LimitCheck | None
    project: Project

    def with_verdict(self, verdict: str) -> list[str]:
        """The names of the points that are, for example, "unstable"."""
        return self.points.index[self.points["verdict"] == verdict].tolist()

    def fails(self, *conditions: str) -> bool:
        """Whether a point is "unstable", or a point or pair is at a level of its limits or above.

        An undetermined point fails every condition; a marginal one fails none.
        """
        counts, failed = self.summary["verdicts"], False
        for condition in conditions:
            check_choice("--fail-on", condition, ("unstable", *getattr(self.limits, "levels", ())))
            if condition == "unstable" and not self.summary.get("tested", True):
                raise DeformonError(
                    "--fail-on unstable cannot be judged, for the epochs have no precision. "
                    "Give --sigma 0.5mm, or fail on the level of a limit."
                )
            if self.limits and condition != "unstable":
                failed |= not self.limits.reached(condition).empty
            else:
                failed |= bool(counts["unstable"])
        return failed or bool(conditions and counts["undetermined"])

    def _verdict_counts(self) -> str:
        return ", ".join(f"{n} {word}" for word, n in self.summary["verdicts"].items() if n)

    def _shown_columns(self) -> list[str]:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        shown = [*self._shown_columns(), "verdict", *["limit"] * bool(self.limits)]
        table = self.points[shown].to_html(max_rows=60, float_format="{:.3g}".format)
        notes = "".join(f"<li>{escape(note.message)}</li>" for note in self.notes)
        return f"<p>{escape(repr(self)[1:-1])}</p>{table}<ul>{notes}</ul>"
