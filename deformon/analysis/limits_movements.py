"""A comparison or a series as limits see it: millimetres by epoch, point and axis."""

import datetime as dt
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deformon.arrays import Floats, Integers, Mask, any_axis, last_true
from deformon.results.comparison import Comparison
from deformon.results.result import iso_dates
from deformon.statistics.mahalanobis import Whitening
from deformon.statistics.point_tests import minimal_detectable
from deformon.survey.units import MM_PER_METRE

if TYPE_CHECKING:
    from deformon.results.series import Series


@dataclass(frozen=True, eq=False)
class Vectors:
    """Changes or rates, (T, n, k), NaN where not observed; and the last ones' covariance."""

    values: Floats
    blocks: Floats

    def along(self, directions: Floats) -> "Vectors":
        """The components in directions (j, k), or (n, j, k); NaN where an axis is lacking."""
        directions = np.broadcast_to(directions, (len(self.blocks), *directions.shape[-2:]))
        terms = np.where(directions != 0, self.values[:, :, None] * directions, 0)
        own = np.nan_to_num(directions)
        return Vectors(terms.sum(axis=-1), own @ self.blocks @ own.mT)

    def detectable(self, alpha: float, dof: float) -> Floats:
        """What the survey finds with 80 % power; NaN without precision."""
        return minimal_detectable(self.blocks, Whitening.of(self.blocks).rank, alpha, dof)


@dataclass(frozen=True, eq=False)
class Movements:
    changes: Vectors
    rates: Vectors | None
    """None without dates."""
    dates: Any
    """Of each epoch, as text."""
    rows: tuple[Integers, Integers] | None
    """The epoch and the point of each row of a series' changes."""
    broken: Mask
    """(T, n): the mark was set again, and its movement since the observation before is lost."""

    @classmethod
    def of(cls, result: "Comparison | Series") -> "Movements":
        """A comparison is a series of two epochs."""
        points, blocks = result.points, result.blocks * MM_PER_METRE**2
        dated = all(epoch.date for epoch in result.epochs)
        dates = pd.array(iso_dates(result.epochs), dtype="str")
        if isinstance(result, Comparison):
            change = points[[f"d_{axis}_mm" for axis in result.axes]].to_numpy()
            first, second = (epoch.date for epoch in result.epochs)
            rates = None
            if first and second and (days := (second - first) / dt.timedelta(days=1)):
                rates = Vectors(np.stack([change * np.nan, change / days]), blocks / days**2)
            changes = Vectors(np.stack([change * 0, change]), blocks)
            return cls(changes, rates, dates, None, np.zeros((2, len(points)), dtype=bool))

        table = result.changes
        rows = table["epoch"].to_numpy() - 1, points.index.get_indexer(pd.Index(table["point"]))

        def spread(template: str) -> Floats:
            values = np.full((len(dates), *result.positions.shape), np.nan)
            values[rows] = table[[template.format(axis) for axis in result.axes]].to_numpy()
            return values

        per_day = result.rate_blocks * MM_PER_METRE**2
        rates = Vectors(spread("rate_{}_mm_per_day"), per_day) if dated else None
        broken = np.zeros((len(dates), len(points)), dtype=bool)
        if rates:  # which resets need; a new mark has one at once if it overlapped the old
            broken[rows] = table["reset"].to_numpy()
            broken &= ~any_axis(~np.isnan(rates.values))
        return cls(Vectors(spread("cumulative_{}_mm"), blocks), rates, dates, rows, broken)


def last_known(values: Floats) -> Integers:
    """The last epoch at which each column of (T, n) values is not NaN."""
    return last_true(~np.isnan(values))
