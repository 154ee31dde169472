"""The prior on which points moved: none, some anywhere, or those of one region of the site."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from deformon.analysis.difference import Difference
from deformon.arrays import Floats, Integers, Mask
from deformon.covariance import FullCovariance

NONE_MOVED = 0.4
# Prior weights of the rest. Rows: points move on their own, or together.
# Columns: they lie anywhere, or in one region.
_KINDS = np.array([[0.42, 0.13], [0.1, 0.35]])
# Beta distributions of the share of points that moved.
ANYWHERE = (0.7, 1.6)
_AMONG_REFERENCES = (0.7, 4.0)
_INSIDE, _OUTSIDE = (12.0, 0.4), (0.25, 10.0)
_MOST_CENTRES, _MOST_SIZES = 24, 24


@dataclass(frozen=True)
class SetPrior:
    """Over the n points that are to be judged."""

    regions: Floats
    """1 for the members of each of R regions, (R, n)."""
    log_weights: Floats
    anywhere: tuple[float, float]
    most: int
    """How many points can have moved: an open datum needs some that stay."""

    @classmethod
    def of(cls, regions: Mask, most: int, *, references: bool) -> "SetPrior":
        sizes, n = regions.sum(axis=1), regions.shape[1]
        # Small regions are likelier than large ones, but a site may move as a whole.
        weights = np.where(sizes == n, 0.1, 2 * (1 - sizes / n) ** 2 / max(1, len(regions)))
        weights = np.where(sizes <= most, weights, 0) + 1e-300
        anywhere = _AMONG_REFERENCES if references else ANYWHERE
        return cls(regions.astype(float), np.log(weights / weights.sum()), anywhere, most)

    def __call__(self, moved: Mask) -> tuple[Floats, Floats]:
        """For both ways of moving: the log prior of each set, (2, S), and of each set with each
        point switched, (2, S, n)."""
        n, count = moved.shape[1], moved.sum(axis=1)
        counts = np.column_stack([count, count[:, None] + 1 - 2 * moved])
        anywhere = _log_beta_binomial(counts, n, *self.anywhere)
        anywhere -= math.log1p(-np.exp(_log_beta_binomial(np.array(0), n, *self.anywhere)))
        compact = self._in_one_region(moved) if len(self.regions) else anywhere
        kinds = np.log(_KINDS * (1 - NONE_MOVED))[..., None, None]
        prior = np.logaddexp(kinds[:, 0] + anywhere, kinds[:, 1] + compact)
        prior[:, counts == 0] = math.log(NONE_MOVED / 2)
        prior[:, counts > self.most] = -1e15  # finite, so that differences stay numbers
        return prior[..., 0], prior[..., 1:]

    def _in_one_region(self, moved: Mask) -> Floats:
        size = self.regions.sum(axis=1).astype(int)
        inside = (moved @ self.regions.T).astype(int)
        parts = (
            (self.regions, inside, size, *_INSIDE),
            (
                1 - self.regions,
                moved.sum(axis=1)[:, None] - inside,
                moved.shape[1] - size,
                *_OUTSIDE,
            ),
        )
        joint = self.log_weights + sum(_log_beta_binomial(*part[1:]) for part in parts)
        largest = joint.max(axis=1, keepdims=True)
        weights = np.exp(joint - largest)
        joining, leaving = np.zeros(moved.shape), np.zeros(moved.shape)
        for members, count, total, a, b in parts:
            stay = total - count
            joining += (weights * (a + count) / (b + np.maximum(stay - 1, 0))) @ members
            leaving += (weights * (b + stay) / (a + np.maximum(count - 1, 0))) @ members
        sums = np.column_stack([weights.sum(axis=1), np.where(moved, leaving, joining)])
        return np.asarray(largest + np.log(sums))


def _log_beta_binomial(count: Integers, total: Integers | int, a: float, b: float) -> Floats:
    """Of one particular set of `count` points among `total`. Tables spare the gamma function."""
    steps = np.arange(np.max(total) + 1)
    of_a, of_b, of_both = (special.gammaln(x + steps) - special.gammaln(x) for x in (a, b, a + b))
    return np.asarray(of_a[count] + of_b[total - count] - of_both[total])


def regions(difference: Difference, points: Mask, misfit: Floats) -> Mask:
    """Discs around points, and the parts of the site beyond straight lines, (R, points).

    A levelling network has no plan. There the variance of a height difference stands in for
    distance, for it grows with the length of the lines between two points.
    """
    n = int(points.sum())
    products = _InnerProducts.of(difference, points)
    if products is None or n < 4:
        return np.zeros((0, n), dtype=bool)
    # Ties go by the points' misfit, so that the files' order is of no account.
    tie_break = 1e-4 * products.own.mean() * misfit[points] / (1 + misfit[points].max())
    nearest, rankings = products.own + tie_break, []
    for _ in range(min(n, _MOST_CENTRES)):
        centre = int(nearest.argmax())
        along = products.with_point(centre)
        distance = products.own + products.own[centre] - 2 * along
        rankings += [distance - tie_break, -along - tie_break]
        nearest = np.minimum(nearest, distance + tie_break)
    ranks = np.argsort(np.argsort(rankings, axis=1), axis=1)
    sizes = np.unique(np.round(np.linspace(3**0.5, (n - 1) ** 0.5, 2 * _MOST_SIZES) ** 2))
    sizes = sizes[:: 1 + len(sizes) // (_MOST_SIZES + 1)]
    return np.vstack([(ranks[:, None] < sizes[:, None]).reshape(-1, n), np.ones(n, dtype=bool)])


@dataclass(frozen=True)
class _InnerProducts:
    """Of the points' positions from their centroid: from a plan, or from a covariance."""

    own: Floats
    left: Floats
    right: Floats | None

    @classmethod
    def of(cls, difference: Difference, points: Mask) -> "_InnerProducts | None":
        if difference.values.shape[1] > 1:
            positions = difference.positions[points] - difference.positions[points].mean(axis=0)
            return cls((positions**2).sum(axis=1), positions, positions)
        covariance = difference.covariance.select(np.flatnonzero(points))
        if not isinstance(covariance, FullCovariance):
            return None
        means = covariance.matrix.mean(axis=1)
        matrix = covariance.matrix - means - means[:, None] + means.mean()
        return cls(matrix.diagonal(), matrix, None)

    def with_point(self, point: int) -> Floats:
        return np.asarray(self.left[point] if self.right is None else self.right @ self.left[point])
