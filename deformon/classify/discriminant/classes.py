"""Normal classes and the distances to them. Shapes use n samples, p features and g classes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from deformon.arrays import Floats, Integers
from deformon.statistics.mahalanobis import Whitening

# A block of samples stays in the processor's cache, and is too small for BLAS to share out among
# threads, which on a busy machine takes several times as long.
_VALUES_AT_ONCE = 40_000


class Distances(NamedTuple):
    """Squared distances d², (g, n), from each class to each sample, and ln |Σ| of their metric.

    `log_determinants` broadcasts against `squared`: it is (1, 1) under a pooled covariance, (g, 1)
    under separate ones, and (g, n) where these are estimated anew without each sample.
    """

    squared: Floats
    log_determinants: Floats


@dataclass(frozen=True)
class NormalClasses:
    """Means (g, p) with one covariance for all (1, p, p) or one each (g, p, p)."""

    means: Floats
    covariances: Floats

    @property
    def pooled(self) -> bool:
        return len(self.covariances) == 1

    @cached_property
    def whitenings(self) -> list[Whitening]:
        """For each covariance Σ, the matrix W with WᵀW = Σ⁻¹, which makes distances Euclidean."""
        return [Whitening.of(covariance) for covariance in self.covariances]

    @cached_property
    def between(self) -> Floats:
        """Squared Mahalanobis distances D², (g, g), from each class (rows) to each class's mean."""
        return self.distances(self.means).squared

    @property
    def reach(self) -> Floats:
        """The largest usable magnitude of each feature, (p,): 10¹² standard deviations past a mean.

        Beyond it, the 16 digits of a double no longer tell reliably which class is nearer.
        """
        deviations = np.sqrt(self.covariances.diagonal(axis1=1, axis2=2))
        return np.asarray((np.abs(self.means) + 1e12 * deviations).max(axis=0))

    def euclidean(self) -> "NormalClasses":
        """The same means, with distances taken in the features' own units."""
        return NormalClasses(self.means, np.eye(self.means.shape[1])[None])

    def distances(self, values: Floats) -> Distances:
        """Squared Mahalanobis distances d²ₖ = (x - μₖ)ᵀ Σₖ⁻¹ (x - μₖ) of samples x, (n, p)."""
        squared = np.empty((len(self.means), len(values)))
        step = max(_VALUES_AT_ONCE // values.shape[1], 100)
        for start in range(0, len(values), step):
            rows = slice(start, start + step)
            squared[:, rows] = self._squared_distances(values[rows])
        return Distances(squared, np.array([[each.log_determinant] for each in self.whitenings]))

    def relative_distances(self, values: Floats) -> Distances:
        """Squared distances less a term that is the same for all classes, and so decides nothing.

        Under a pooled covariance that term is xᵀ Σ⁻¹ x, and what remains is linear in x: one
        matrix product. Under separate covariances these are the full `distances`.
        """
        if not self.pooled:
            return self.distances(values)
        origin = self.means[0]
        factors, constants = self.linear_functions(origin)
        squared = -2 * factors @ values.T
        squared += 2 * (factors @ origin - constants)[:, None]
        return Distances(squared, np.zeros((1, 1)))

    def _squared_distances(self, values: Floats) -> list[Floats]:
        if not self.pooled:
            pairs = zip(self.means, self.whitenings, strict=True)
            return [whitening.squared_distance(values - mean) for mean, whitening in pairs]
        # One whitening serves every class. An origin among the data keeps the digits of
        # features such as coordinates.
        origin, whitening = self.means[0], self.whitenings[0]
        white = whitening.matrix @ (values - origin).T
        offsets = (white - mean[:, None] for mean in whitening.apply(self.means - origin))
        return [np.einsum("pn,pn->n", offset, offset) for offset in offsets]

    def linear_functions(self, origin: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """The linear discriminant functions of a pooled covariance, with x taken from `origin`.

        They are the coefficients Σ⁻¹μₖ, (g, p), and the constants -μₖᵀΣ⁻¹μₖ / 2, (g,).
        """
        whitening, means = self.whitenings[0], self.means - origin
        return means @ whitening.inverse, -whitening.squared_distance(means) / 2


@dataclass(frozen=True)
class Moments:
    """Each class's count (g,), mean (g, p) and scatter matrix ∑ (x - μₖ)(x - μₖ)ᵀ, (g, p, p)."""

    counts: Integers
    means: Floats
    scatters: Floats

    @classmethod
    def of(cls, values: Floats, truth: Integers) -> "Moments":
        """From samples (n, p), and each one's class (n,) as a number from 0."""
        counts = np.bincount(truth)
        means, scatters = [], []
        for number, count in enumerate(counts):
            members = values.compress(truth == number, axis=0)
            # Measured from a member, a constant feature has a scatter of exactly zero.
            origin = members[0].copy()
            members -= origin
            mean = np.ones(count) @ members / count
            members -= mean
            means.append(origin + mean)
            scatters.append(members.T @ members)
        return cls(counts, np.array(means), np.array(scatters))

    def dof(self, pooled: bool) -> Integers:
        """The divisor of each unbiased covariance: n - g, or nₖ - 1 for each class."""
        return (self.counts - 1).sum(keepdims=True) if pooled else self.counts - 1

    def classes(self, pooled: bool) -> NormalClasses:
        """Normal classes with unbiased covariances: the scatter matrices, divided by `dof`."""
        scatters = self.scatters.sum(axis=0, keepdims=True) if pooled else self.scatters
        return NormalClasses(self.means, scatters / self.dof(pooled)[:, None, None])
