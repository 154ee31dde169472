"""Fit a model in time to each point's whole series.

The model is y(t) = c + Σ zⱼ(t) xⱼ + e, with a design matrix z that acts on each axis alike. Each
mark has an unknown position c of its own. So the base epoch is one observation among the others,
and its error, which all cumulative changes share, is allowed for exactly. With c eliminated,

    hᵢ = Σ zᵢ W (y - ȳ),    Nᵢⱼ = Σ zᵢzⱼ W - (Σ zᵢW)(Σ W)⁻¹(Σ zⱼW),

where the sums run over the epochs. Both add up over the marks of one point.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deformon.arrays import Floats, Integers, Mask, diagonals
from deformon.statistics.linear_model import ModelFit
from deformon.statistics.mahalanobis import Whitening

STEP, CREEP = 0, 1
"""Columns of a model with an onset, as powers of the time since then. Before it they are zero."""


@dataclass(frozen=True, eq=False)
class TimeSeries:
    """The positions of m marks in T independent epochs, in one datum."""

    days: Floats
    """Of the epochs, (T,)."""
    values: Floats
    """y, (T, m, k), in metres from any origin of each mark."""
    weights: Floats
    """W, (T, m, k, k); zero where a coordinate was not observed."""
    owner: Integers
    """The point of each mark, (m,). The first n marks are the points' first ones."""

    def fit(self, design: Floats) -> ModelFit:
        """Each point's fit of the design matrix z, (T, q). It has q k parameters, xⱼ by xⱼ."""
        columns = design.T - design.mean(axis=0)[:, None]
        first = np.tensordot(columns, self.weights, 1)
        second = np.tensordot(columns[:, None] * columns, self.weights, 1)
        sides = np.tensordot(columns, self._weighted_residuals, 1)
        return self._reduced(list(first), lambda i, j: second[i, j], list(sides))

    def fit_every_onset(self, powers: Sequence[int]) -> Floats:
        """The quadratic form, (T - 1, n), of a model that first shows at each epoch but the first.

        It is that of `fit` for the columns (t - t₀)ᵖ from that epoch on, where t₀ is the time of
        the epoch before. It is zero at an epoch in which the point was not observed.
        """
        sides, moments = self._sums_from_each_epoch
        fit = self._reduced(
            [moments[power] for power in powers],
            lambda i, j: moments[powers[i] + powers[j]],
            [sides[power] for power in powers],
        )
        return fit.quadratic_form * self.observed[1:]

    def select(self, points: Mask, since: Integers | None = None) -> "TimeSeries":
        """The series of some points, perhaps each from an epoch of its own on."""
        marks = points[self.owner]
        owner, start = np.cumsum(points)[self.owner[marks]] - 1, 0 if since is None else since.min()
        values, weights = (x[start:].compress(marks, axis=1) for x in (self.values, self.weights))
        if since is not None:
            weights *= (np.arange(start, len(self.days))[:, None] >= since[owner])[..., None, None]
        return TimeSeries(self.days[start:], values, weights, owner)

    @cached_property
    def observed(self) -> Mask:
        """The observations that have weight, (T, n)."""
        return self._by_point(np.einsum("tmii->tm", self.weights), 1) > 0

    @property
    def scatter(self) -> tuple[Floats, Floats]:
        """Each point's Σ (y - ȳ)ᵀW (y - ȳ) about constant positions, and its degrees of freedom."""
        total = np.einsum("tmi,tmi->m", self._weighted_residuals, self._residuals)
        freedom = np.maximum((diagonals(self.weights) > 0).sum(axis=0) - 1.0, 0).sum(axis=1)
        return self._by_point(total, 0), self._by_point(freedom, 0)

    @cached_property
    def _mean_covariance(self) -> Floats:
        """(Σ W)⁻¹, (m, k, k)."""
        return np.ascontiguousarray(Whitening.of(self.weights.sum(axis=0)).inverse)

    @cached_property
    def _residuals(self) -> Floats:
        total = np.einsum("tmij,tmj->mi", self.weights, self.values)
        return np.asarray(self.values - np.einsum("mij,mj->mi", self._mean_covariance, total))

    @cached_property
    def _weighted_residuals(self) -> Floats:
        return np.asarray(np.einsum("tmij,tmj->tmi", self.weights, self._residuals))

    @cached_property
    def _sums_from_each_epoch(self) -> tuple[list[Floats], list[Floats]]:
        """Σ zᵖW (y - ȳ) for p = 0, 1 and Σ zᵖW for p = 0, 1, 2, from each epoch but the first on.

        z is the time since the epoch before it. Summed from the end, the cost is linear in T.
        """
        gaps = np.diff(self.days / self.days[-1])[:, None, None, None]
        weight, side = _from_the_end(self.weights[1:]), _from_the_end(self._weighted_residuals[1:])
        moment = _from_the_end(gaps * weight)
        square = _from_the_end(gaps * (2 * moment - gaps * weight))
        return [side, _from_the_end(gaps[..., 0] * side)], [weight, moment, square]

    def _reduced(
        self, first: list[Floats], second: Callable[[int, int], Floats], sides: list[Floats]
    ) -> ModelFit:
        """The fit from Σ zᵢW, Σ zᵢzⱼW and Σ zᵢW (y - ȳ), with the marks' positions eliminated."""
        columns, scaled = range(len(first)), [each @ self._mean_covariance for each in first]
        rows = [[second(i, j) - scaled[i] @ first[j] for j in columns] for i in columns]
        for i in columns:  # where a column is constant, only rounding is left of its diagonal
            own = diagonals(rows[i][i])
            own *= own > 1e-12 * diagonals(second(i, i))
        normal, side = np.block(rows), np.concatenate(sides, axis=-1)
        return ModelFit.of(self._by_point(normal, -3), self._by_point(side, -2))

    def _by_point(self, array: Floats, axis: int) -> Floats:
        """Add up an array over the marks of each point, which lie along `axis`."""
        n = self.owner.max() + 1
        if n == len(self.owner):
            return array
        marks = np.moveaxis(array, axis, 0)
        points = marks[:n].copy()
        np.add.at(points, self.owner[n:], marks[n:])
        return np.moveaxis(points, 0, axis)


def _from_the_end(array: Floats) -> Floats:
    return np.cumsum(array[::-1], axis=0)[::-1]
