"""The movement of a pair's second point against its first, and its precision.

Neighbours share most of their error, and all points share that of the datum. What they share
cancels in the pair, so its precision cannot be had from the two points' own.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
import pandas as pd

from deformon.analysis.datum import Datum
from deformon.analysis.limits_movements import Movements, Vectors
from deformon.analysis.pair import Pair
from deformon.arrays import Floats
from deformon.project.limits import PointPair
from deformon.results.comparison import Comparison
from deformon.survey.covariance import Covariance
from deformon.survey.units import MM_PER_METRE

PairPrecision: TypeAlias = Callable[[PointPair, int, int], Floats]
"""The covariance of a pair's relative movement from one epoch to another, (k, k), in m²."""


def relative_movements(
    pairs: Sequence[PointPair],
    moves: Movements,
    names: pd.Index,
    axes: tuple[str, ...],
    precision: PairPrecision,
) -> Vectors:
    """Since both points were first observed, with the plan and the height on their own.

    While a mark is set again its movement is lost. Its partner's must not count in that time
    either, or a building that settles evenly would seem to tilt.
    """
    count, _, k = moves.changes.values.shape
    values, blocks = np.full((count, len(pairs), k), np.nan), np.zeros((len(pairs), k, k))
    is_up = np.array(axes) == "up"
    for index, pair in enumerate(pairs):
        ends = names.get_indexer(pd.Index(pair.points))
        breaks = moves.broken[:, ends].sum(axis=1).cumsum()
        for part in filter(len, map(np.flatnonzero, (~is_up, is_up))):
            apart = np.diff(moves.changes.values[:, ends], axis=1)[:, 0, part]
            epochs, carried = np.flatnonzero(~np.isnan(apart).any(axis=1)), np.zeros(len(part))
            for run in filter(len, np.split(epochs, np.flatnonzero(np.diff(breaks[epochs])) + 1)):
                values[run[:, None], index, part] = carried + apart[run] - apart[run[0]]
                carried, square = values[run[-1], index, part], np.ix_(part, part)
                if len(run) > 1:
                    blocks[index][square] += precision(pair, run[0], run[-1])[square]
    return Vectors(values, blocks * MM_PER_METRE**2)


def precision_in_comparison(result: Comparison) -> PairPrecision:
    """A finished comparison keeps only each point's own block, so its covariance is formed anew."""

    @cache  # most projects have no pairs, and never ask
    def network() -> tuple[Covariance, Datum, Floats | None]:
        epochs = Pair.of(*result.epochs, result.settings)
        in_datum = result.points["in_datum"].to_numpy()
        difference, turns = (
            epochs.difference(in_datum),
            epochs.frame.to_local(epochs.coordinates[0]),
        )
        return difference.covariance, Datum.on(difference.design, in_datum), turns

    def precision(pair: PointPair, earlier: int, later: int) -> Floats:
        covariance, datum, turns = network()
        first, second = result.points.index.get_indexer(pd.Index(pair.points)).tolist()
        picks = second_less_first(first, second, result.positions.shape, turns)
        return covariance_of(picks, covariance, datum)

    return precision


def second_less_first(
    first: int, second: int, shape: tuple[int, ...], turns: Floats | None
) -> Floats:
    """L, (n, k, k), such that Lᵀd is that difference along the points' own east, north and up."""
    n, k = shape
    picks = np.zeros((n, k, k))
    for point, sign in ((first, -1), (second, 1)):
        picks[point] = sign * (np.eye(k) if turns is None else turns[point].T)
    return picks


def covariance_of(picks: Floats, covariance: Covariance, datum: Datum) -> Floats:
    """LᵀS C SᵀL: the covariance of Lᵀd in a datum."""
    over_points = ((0, 1), (0, 1))
    picks = picks - datum.estimator @ np.tensordot(datum.design, picks, over_points)
    return np.tensordot(picks, covariance.times(picks), over_points)
