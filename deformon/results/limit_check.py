"""What a check against engineering limits adds to a comparison or a series."""

from dataclasses import dataclass

import pandas as pd

from deformon.project.limits import WITHIN

__all__ = ["WITHIN", "LimitCheck"]


@dataclass(frozen=True, eq=False)
class LimitCheck:
    """The limits of a project file, applied to a result.

    The result's own tables (`points`, and a series' `changes`) gain these columns:

    group: the point's groups, if the project has any.
    along_mm, across_mm: the cumulative change along its group's bearing and to the right of it,
        if any group has a bearing.
    limit: the highest level reached, `within`, or empty where no limit applies.
    over_limit: whether any level is reached.

    Its summary gains `limits`: the levels, and how many points and pairs stand at each.
    """

    levels: tuple[str, ...]
    """From the lowest to the highest."""
    checks: pd.DataFrame
    """One row for each limited quantity of each point or pair, at its last observation.

    name, kind (point or pair), date, quantity (such as settlement, along_rate or tilt),
    unit (mm, mm/d or mm/m), value (positive towards the limit), limit_<level> for each level,
    level (the highest reached, or `within`), since (the date from which it has stood there),
    detectable (what the survey finds with 80 % power) and too_imprecise (that is above the
    lowest limit).
    """
    pairs: pd.DataFrame
    """One row for each named pair and epoch; the second point less the first.

    pair, first, second, epoch, date, distance_m, differential_mm (vertical),
    differential_horizontal_mm, tilt_mm_per_m, limit and over_limit.
    """

    def reached(self, level: str | None = None) -> pd.DataFrame:
        """The checks at this level or a higher one; by default, at any."""
        levels = self.levels[self.levels.index(level) if level else 0 :]
        return self.checks[self.checks["level"].isin(levels)]

    def standing(self, kind: str) -> "pd.Series[str]":
        """The highest level of each "point" or "pair" that has limits, by name."""
        own = self.checks[self.checks["kind"] == kind]
        return own.groupby("name", sort=False)["level"].max()
