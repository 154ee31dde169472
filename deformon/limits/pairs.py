"""The movement of a pair's second point against its first, and its precision.

Neighbours share most of their error, and all points share that of the datum. What they share
cancels in the pair, so its precision cannot be had from the two points' own.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from deformon.arrays import any_axis
from deformon.limits.vectors import Vectors
from deformon.project.limits import PointPair
from deformon.results.result import Result
from deformon.survey.units import MM_PER_METRE


def relative_movements(pairs: Sequence[PointPair], changes: Vectors, result: Result) -> Vectors:
    """In mm, since both points were first observed, with the plan and the height on their own.

    While a mark is set again its movement is lost. Its partner's must not count in that time
    either, or a building that settles evenly would seem to tilt. A pair that was never observed
    twice with the same two marks has no movement, and is NaN throughout.
    """
    count, _, k = changes.values.shape
    values, blocks = np.full((count, len(pairs), k), np.nan), np.zeros((len(pairs), k, k))
    is_up, second_less_first = np.array(result.axes) == "up", np.kron([-1, 1], np.eye(k))
    # An observation that has no earlier one to be compared with begins a new run.
    restarts = any_axis(result.current.present) & ~any_axis(result.current.compared)
    restarts = restarts[:, result.selected]
    for index, pair in enumerate(pairs):
        ends = result.names.get_indexer(pd.Index(pair.points))
        breaks = np.broadcast_to(restarts[:, ends].sum(axis=1).cumsum(), count)
        for part in filter(len, map(np.flatnonzero, (~is_up, is_up))):
            apart = np.diff(changes.values[:, ends], axis=1)[:, 0, part]
            epochs, carried = np.flatnonzero(~np.isnan(apart).any(axis=1)), np.zeros(len(part))
            runs = np.split(epochs, np.flatnonzero(np.diff(breaks[epochs])) + 1)
            for run in runs if max(map(len, runs)) > 1 else ():
                values[run[:, None], index, part] = carried + apart[run] - apart[run[0]]
                carried, square = values[run[-1], index, part], np.ix_(part, part)
                if len(run) > 1:
                    joint = result.covariance(pair.points, earlier=run[0] + 1, later=run[-1] + 1)
                    blocks[index][square] += (second_less_first @ joint @ second_less_first.T)[
                        square
                    ]
    return Vectors(values, blocks * MM_PER_METRE**2)
