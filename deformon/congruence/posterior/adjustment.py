"""Estimate the movements of S sets of points at once, each movement with a normal prior.

With prior precisions Ω on the points of a set M, the movements have covariance
Σ = (W_MM + Ω)⁻¹ and mean Σ (W d)_M. The network itself is not factorised again.
"""

from abc import ABC, abstractmethod

import numpy as np

from deformon.arrays import Floats, Mask
from deformon.network.weight import FullWeight, PointWeight, Weight
from deformon.statistics.mahalanobis import Whitening
from deformon.survey.covariance import diagonal_blocks, strips


class MovedSets(ABC):
    """Sets `moved`, (S, n), of a network with weight W. Precisions are (S, n, k, k)."""

    weight: Weight
    moved: Mask

    @staticmethod
    def of(weight: Weight, moved: Mask) -> "MovedSets":
        if isinstance(weight, FullWeight):
            return _Correlated(weight, moved)
        assert isinstance(weight, PointWeight)
        return _Independent(weight, moved)

    @abstractmethod
    def pulls_of(self, movements: Floats) -> Floats:
        """W U for columns U of shape (S, c, n, k) that are zero at the stable points."""

    @abstractmethod
    def estimate(self, precision: Floats, pulls: Floats) -> Floats:
        """Σ X for c columns X of shape (S, c, n, k); zero at the stable points."""

    @abstractmethod
    def adjust(self, precision: Floats, pulls: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Σ X; log |W_MM + Ω|; and the point blocks, (S, n, k, k), of Σ and of W Σ W."""


class _Correlated(MovedSets):
    """Each set's rows of W are gathered, and padded to the size of the largest set."""

    def __init__(self, weight: FullWeight, moved: Mask) -> None:
        self.weight, self.moved, self.k = weight, moved, weight.blocks.shape[1]
        self.points = np.argsort(~moved, axis=1, kind="stable")[:, : max(1, moved.sum(1).max())]
        self.sets = np.arange(len(moved))[:, None]
        self.real = moved[self.sets, self.points]
        self.rows = (self.points[..., None] * self.k + np.arange(self.k)).reshape(len(moved), -1)
        self.real_rows = self.real.repeat(self.k, axis=1)
        self.weight_rows = weight.matrix[self.rows]
        self.weight_rows[~self.real_rows] = 0
        self.among = np.take_along_axis(self.weight_rows, self.rows[:, None], axis=2)
        self.among *= self.real_rows[:, None]

    def pulls_of(self, movements: Floats) -> Floats:
        return np.reshape(self._gather(movements).mT @ self.weight_rows, movements.shape)

    def estimate(self, precision: Floats, pulls: Floats) -> Floats:
        solution = np.linalg.solve(self._normal(precision), self._gather(pulls))
        return self._spread(np.asarray(solution, dtype=float), pulls)

    def adjust(self, precision: Floats, pulls: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        normal = self._normal(precision)
        covariance = np.asarray(np.linalg.inv(normal), dtype=float)
        blocks = np.zeros(precision.shape)
        blocks[self.sets, self.points] = diagonal_blocks(covariance, self.k)
        absorbed = np.empty(precision.shape)
        by_point = self.weight_rows.reshape(*normal.shape[:2], -1, self.k)
        for points in strips(by_point.shape[2]):
            rows = by_point[:, :, points]
            through = (covariance @ rows.reshape(*normal.shape[:2], -1)).reshape(rows.shape)
            absorbed[:, points] = through.transpose(0, 2, 3, 1) @ rows.transpose(0, 2, 1, 3)
        estimates = self._spread(covariance @ self._gather(pulls), pulls)
        return estimates, np.linalg.slogdet(normal)[1], blocks, absorbed

    def _normal(self, precision: Floats) -> Floats:
        normal = self.among.copy()
        own = np.where(
            self.real[..., None, None], precision[self.sets, self.points], np.eye(self.k)
        )
        diagonal_blocks(normal, self.k)[...] += own
        return normal

    def _gather(self, pulls: Floats) -> Floats:
        columns = pulls.reshape(*pulls.shape[:2], -1).mT
        return np.asarray(columns[self.sets, self.rows] * self.real_rows[..., None])

    def _spread(self, solution: Floats, like: Floats) -> Floats:
        columns = np.zeros((len(like), like[0, 0].size, like.shape[1]))
        columns[self.sets, self.rows] = solution
        return columns.mT.reshape(like.shape)


class _Independent(MovedSets):
    """W = B - U Uᵀ, so by Woodbury's identity Σ is A = (B + Ω)⁻¹ point by point, and low rank."""

    weight: PointWeight

    def __init__(self, weight: PointWeight, moved: Mask) -> None:
        self.weight, self.moved = weight, moved

    def pulls_of(self, movements: Floats) -> Floats:
        return self.weight.times(movements)

    def estimate(self, precision: Floats, pulls: Floats) -> Floats:
        return self.adjust(precision, pulls)[0]

    def adjust(self, precision: Floats, pulls: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        datum, p = self.weight.datum, self.weight.datum.shape[2]
        both = Whitening.of(self.weight.own + precision, 0)
        own = both.inverse * self.moved[..., None, None]
        log_determinant = (both.log_determinant * self.moved).sum(axis=1)
        estimates = np.einsum("snij,scnj->scni", own, pulls)
        if not p:
            return estimates, log_determinant, own, np.zeros(own.shape)
        leaning = (own @ datum).reshape(len(own), -1, p)
        taken = datum.reshape(-1, p).T @ leaning
        left = np.linalg.inv(np.eye(p) - taken)
        log_determinant -= np.linalg.slogdet(left)[1]
        shared = leaning @ left
        flat = pulls.reshape(*pulls.shape[:2], -1)
        estimates += (flat @ shared @ leaning.mT).reshape(pulls.shape)
        by_point = (len(own), *datum.shape)
        covariance = own + shared.reshape(by_point) @ leaning.reshape(by_point).mT
        # A stable point is tied to the moved ones through U alone.
        absorbed = (datum.reshape(-1, p) @ (left - np.eye(p))).reshape(by_point) @ datum.mT
        return estimates, log_determinant, covariance, absorbed
