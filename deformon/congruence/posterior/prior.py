"""The prior on which points moved: none, some anywhere, or those of one region of the site."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from deformon.arrays import Floats, Integers, Mask

_NONE_MOVED, _NO_REFERENCE_MOVED = 0.45, 0.7
# Shares of the rest. Rows: the points move on their own; as a block with scatter; with a tilt and
# a bowl; as a free field. Columns: they lie anywhere, or in one region.
_KINDS = np.array([[0.41, 0.08], [0.07, 0.17], [0.02, 0.17], [0.02, 0.06]])
FEWEST_IN_FIELD = 6
_IMPOSSIBLE = -1e15  # finite, so that differences stay numbers

# Beta distributions of the share of points that moved.
ANYWHERE = (0.8, 2.0)
_AMONG_REFERENCES = (0.8, 5.0)
_INSIDE, _OUTSIDE = (12.0, 0.4), (0.25, 10.0)


@dataclass(frozen=True)
class SetPrior:
    """Over the n points that are to be judged."""

    regions: Mask
    """The members of each of R regions, (R, n)."""
    log_weights: Floats
    none: float
    share: tuple[float, float]
    """The Beta distribution of points that lie anywhere."""
    most: int
    """How many points can have moved: an open datum needs some that stay."""

    @classmethod
    def of(cls, regions: Mask, most: int, *, references: bool) -> "SetPrior":
        sizes, n = regions.sum(axis=1), regions.shape[1]
        # Small regions are likelier than large ones, but a site may move as a whole.
        weights = 3 * (1 - sizes / n) ** 2 / len(regions) + 0.1 * (sizes == n)
        possible = sizes <= most
        none, share = _NONE_MOVED, ANYWHERE
        if references:
            none, share = _NO_REFERENCE_MOVED, _AMONG_REFERENCES
        log_weights = np.log(weights[possible] / weights[possible].sum())
        return cls(regions[possible], log_weights, none, share, most)

    def __call__(self, moved: Mask) -> tuple[Floats, Floats]:
        """For each way of moving, the log prior of each set, (4, S), and with each point
        switched, (4, S, n)."""
        n, count = moved.shape[1], moved.sum(axis=1)
        counts = np.column_stack([count, count[:, None] + 1 - 2 * moved])
        anywhere = _log_some(n, *self.share)[counts]
        compact = self._in_one_region(moved) if len(self.regions) else anywhere
        kinds = np.log(_KINDS * (1 - self.none))[..., None, None]
        prior = np.logaddexp(kinds[:, 0] + anywhere, kinds[:, 1] + compact)
        if self.most < n:
            # In an open datum a group that moves as one is the mirror image of the rest doing
            # so. Only the belief that the larger group stays can tell them apart.
            prior[1:] -= np.log1p((counts / np.maximum(n - counts, 1)) ** 7) * max(1, n / 50)
        prior[3, counts < FEWEST_IN_FIELD] = _IMPOSSIBLE
        prior[:, counts == 0] = _IMPOSSIBLE
        prior[0, counts == 0] = math.log(self.none)
        prior[:, counts > self.most] = _IMPOSSIBLE
        return prior[..., 0], prior[..., 1:]

    def _in_one_region(self, moved: Mask) -> Floats:
        size, members = self.regions.sum(axis=1), self.regions.astype(np.float32)
        inside = (moved @ members.T).astype(int)
        outside = moved.sum(axis=1)[:, None] - inside
        parts = (inside, size, *_INSIDE), (outside, moved.shape[1] - size, *_OUTSIDE)
        joint = self.log_weights + sum(_log_beta_binomial(*part) for part in parts)
        largest = joint.max(axis=1, keepdims=True)
        weights = np.exp(joint - largest)
        joining, leaving = np.zeros(moved.shape), np.zeros(moved.shape)
        for (count, total, a, b), here in zip(parts, (members, 1 - members), strict=True):
            stay = total - count
            joins = weights * (a + count) / (b + np.maximum(stay - 1, 0))
            leaves = weights * (b + stay) / (a + np.maximum(count - 1, 0))
            joining += joins.astype(np.float32) @ here
            leaving += leaves.astype(np.float32) @ here
        sums = np.column_stack([weights.sum(axis=1), np.where(moved, leaving, joining)])
        return np.asarray(largest + np.log(sums))


def _log_some(total: int, a: float, b: float) -> Floats:
    """Of one particular set of each size from 0 to `total`, given that it is not empty."""
    logs = _log_beta_binomial(np.arange(total + 1), total, a, b)
    return np.asarray(logs - np.log1p(-np.exp(logs[0])))


def _log_beta_binomial(count: Integers, total: Integers | int, a: float, b: float) -> Floats:
    """Of one particular set of `count` points among `total`. Tables spare the gamma function."""
    steps = np.arange(np.max(total) + 1)
    of_a, of_b, of_both = (special.gammaln(x + steps) - special.gammaln(x) for x in (a, b, a + b))
    return np.asarray(of_a[count] + of_b[total - count] - of_both[total])
