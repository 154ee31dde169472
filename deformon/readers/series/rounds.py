"""Cut a log that times each pointing into rounds, at its gaps in time."""

import numpy as np
import pandas as pd

from deformon.arrays import Floats, Integers, Mask

_PAUSE = 3  # times the step from one pointing to the next
_SEVERAL_ROUNDS = 1.5  # pointings for each point, between two pauses


def rounds_of(points: Integers, moments: np.ndarray) -> Integers:
    """Each row's round, counted in order of time, from its point's number and its datetime64.

    When a point recurs, a round has ended at the longest gap since it was last seen. So a point
    that missed a round shifts nothing. Where the log has pauses, one also ends a round in which no
    point recurs, and a point that is repeated between two pauses does not.
    """
    codes, distinct = pd.factorize(moments, sort=True)
    timed = (distinct != distinct.astype("datetime64[D]")).any()
    if not (timed and points.any()) or np.median(np.bincount(codes)[codes]) > max(
        1, (points.max() + 1) / 2
    ):
        return codes
    order = np.argsort(codes, kind="stable")
    gaps = np.diff(moments[order], prepend=distinct[0]) / np.timedelta64(1, "s")
    rows = np.arange(len(order))
    last_seen = pd.Series(rows).groupby(points[order]).shift(fill_value=-1).to_numpy()
    cuts, at_once = _cuts(last_seen, gaps, 0), last_seen == rows - 1  # as in the second face
    step = max(float(np.median(gaps[~cuts])), 1)
    if len(pauses := gaps[_cuts(last_seen, gaps, _PAUSE * step)]):
        pause = np.median(pauses)
        ends = _cuts(last_seen, gaps, max(np.sqrt(step * pause), _PAUSE * step)) | (
            gaps > max(pause / 2, _PAUSE * step)
        )
        sitting = np.cumsum(ends)
        again = last_seen >= np.maximum.accumulate(np.where(ends, rows, 0))
        pointings, seen = np.bincount(sitting, ~(again & at_once)), np.bincount(sitting, ~again)
        crowded = (pointings >= _SEVERAL_ROUNDS * seen)[sitting]
        cuts = ends | (cuts & crowded & ~at_once)
    codes[order] = np.cumsum(cuts)
    return codes


def _cuts(last_seen: Integers, gaps: Floats, shortest: float) -> Mask:
    """The rows that begin a round because a point recurs, after a gap that is not too short."""
    cuts, start = np.zeros(len(gaps), dtype=bool), 0
    for row, seen in enumerate(last_seen.tolist()):
        if seen >= start:
            longest = seen + 1 + int(gaps[seen + 1 : row + 1].argmax())
            if gaps[longest] >= shortest:
                start = longest if shortest or gaps[longest] > _PAUSE * gaps[row] else row
                cuts[start] = True
    return cuts
