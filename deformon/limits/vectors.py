"""A result's changes and rates as limits see them: millimetres by epoch, point and axis."""

from dataclasses import dataclass, replace

import numpy as np

from deformon.arrays import (
    Floats,
    Integers,
    at_epochs,
    covariances_at_epochs,
    last_by_axis,
    last_true,
)
from deformon.datum.changes import Changes
from deformon.network.timeline import Period
from deformon.results.result import Result
from deformon.statistics.mahalanobis import Whitening
from deformon.statistics.point_tests import minimal_detectable
from deformon.survey.units import MM_PER_METRE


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


def cumulative_changes(result: Result) -> Vectors:
    """In mm."""
    changes = result.cumulative
    return _in_millimetres(result, changes, np.where(changes.present, 1.0, np.nan), 0)


def under_other_readings(result: Result) -> list[Result]:
    """The result with the changes that it would have if another group of points had stayed."""
    epochs, others = slice(-len(result.cumulative.values), None), []
    for rival in result.rivals:
        owner = rival.definition.campaign.marks.owner
        cumulative = Changes.since_first(rival).of_points(owner, cumulative=True)
        current = Changes.since_previous(rival).of_points(owner, cumulative=False)
        others.append(
            replace(
                result,
                cumulative=result.cumulative.with_values(cumulative.values[epochs]),
                current=result.current.with_values(current.values[epochs]),
            )
        )
    return others


def rates(result: Result) -> Vectors | None:
    """The current changes over their intervals, in mm/d. None without dates that differ."""
    campaign = result.placement.definition.campaign
    if not (campaign.dated and campaign.days[-1]):
        return None
    return _in_millimetres(result, result.current, result.current.intervals(campaign.days), np.nan)


def _in_millimetres(result: Result, changes: Changes, spans: Floats, at_base: float) -> Vectors:
    """The changes over their (L, n, k) `spans`. A comparison's base epoch gets `at_base`.

    A coordinate that was observed only once has no change, and must not pass for one of 0.
    """
    scale = MM_PER_METRE / np.where(changes.compared.any(axis=0), spans, np.nan)
    last = last_by_axis(changes.present)[None]
    own = np.nan_to_num(at_epochs(scale, last)[0, result.selected])
    blocks = covariances_at_epochs(changes.covariances, last)[0, result.selected]
    values = (changes.values * scale)[:, result.selected]
    if len(values) < len(result.epochs):
        values = np.concatenate([values * at_base, values])
    return Vectors(values, blocks * own[:, None] * own[..., None])


def last_known(values: Floats) -> Integers:
    """The last epoch at which each column of (T, n) values is not NaN."""
    return last_true(~np.isnan(values))


def change_in_period(values: Floats, period: Period) -> Floats:
    """From (T, n) cumulative changes, each one's last less the one it had at the period's start.

    A point that is new in the period counts from its first observation. One that was not observed
    after the start has NaN.
    """
    known, each = ~np.isnan(values), np.arange(values.shape[1])
    before, last = known[: period.start + 1], last_true(known)
    start = np.where(before.any(axis=0), last_true(before), known.argmax(axis=0))
    return np.where(last > start, values[last, each] - values[start, each], np.nan)
