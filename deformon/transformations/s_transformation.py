"""Baarda's S-transformation, which takes displacements and their covariance into another datum."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from deformon.arrays import Floats, Mask, both_axes, diagonals
from deformon.statistics.mahalanobis import Whitening

_ROUNDING = 1e-10  # the share of a sum's terms that their cancellation may leave
_AT_ONCE = 4096  # points whose working arrays stay in the processor's cache


class Propagable(Protocol):
    """A covariance C, of one epoch or difference or of several along leading axes."""

    @property
    def blocks(self) -> Floats:
        """Each point's own covariance, (..., n, k, k)."""

    def times(self, columns: Floats) -> Floats:
        """C X for columns X of shape (..., n, k, p)."""


@dataclass(frozen=True)
class STransformation:
    """S = I - G Kᵀ with Kᵀ = (GᵀEG)⁻¹ GᵀE, where E selects or weights the datum points.

    S itself, which has n k rows and columns, is never formed.
    """

    design: Floats
    """G, (n, k, p)."""
    estimator: Floats
    """K, (..., n, k, p). Leading axes hold a datum for each of several epochs."""
    normal: Floats
    """GᵀEG, (..., p, p)."""

    @classmethod
    def onto(cls, design: Floats, weights: Floats | Mask) -> "STransformation":
        """The diagonal of E is a mask or weights, by point (n,) or by coordinate (..., n, k)."""
        n, k, p = design.shape
        weighted = design * (weights[:, None, None] if weights.ndim == 1 else weights[..., None])
        rows = weighted.reshape(*weighted.shape[:-3], n * k, p)
        normal = design.reshape(n * k, p).T @ rows
        estimator = rows @ Whitening.of(normal, 1e-13).inverse
        return cls(design, estimator.reshape(weighted.shape), normal)

    def parameters(self, differences: Floats) -> Floats:
        """The datum parameters t = Kᵀ d, (..., p), for d of shape (..., n, k)."""
        return np.asarray(_flat(differences[..., None]).mT @ _flat(self.estimator))[..., 0, :]

    def displacements(self, differences: Floats) -> Floats:
        """S d = d - G t, for d of shape (..., n, k)."""
        return differences - np.tensordot(self.parameters(differences), self.design, (-1, -1))

    def point_covariances(self, covariance: Propagable) -> Floats:
        """Each point's covariance in this datum: the diagonal blocks of S C Sᵀ, (..., n, k, k).

        They are C - G Mᵀ - M Gᵀ, with M = C K - G (KᵀC K) / 2.
        """
        if not self.design.size:
            return covariance.blocks
        spread = covariance.times(self.estimator)
        half = _flat(self.estimator).mT @ _flat(spread) / 2
        transformed = np.empty(covariance.blocks.shape)
        for start in range(0, len(self.design), _AT_ONCE):
            part = ..., slice(start, start + _AT_ONCE), slice(None), slice(None)
            design, own = self.design[part], covariance.blocks[part]
            rest = spread[part] - (_flat(design) @ half).reshape(spread[part].shape)
            leak = rest @ np.ascontiguousarray(design.mT)
            transformed[part] = without_rounding_variances(own - leak - leak.mT, own, leak)
        return transformed


def without_rounding_variances(covariances: Floats, *terms: Floats) -> Floats:
    """Set to zero the coordinates whose variance is only what rounding leaves of the `terms`.

    A point that defines the datum alone has no variance, and must not be tested against 1e-22 m².
    """
    scale = sum(np.abs(np.einsum("...ii->...", term))[..., None] for term in terms)
    real = diagonals(covariances) > _ROUNDING * scale
    return covariances if real.all() else covariances * both_axes(real)


def variance_taken_by_datum(covariances: Floats, design: Floats) -> Floats:
    """What a free epoch's point covariances, (..., n, k, k), lack by being in its own datum.

    It is the diagonal blocks of G (GᵀC⁻¹G)⁻¹ Gᵀ N / (N - p), for N coordinates: the covariance of
    the datum's own parameters. With it added back, the points can be treated as independent. This
    is exact for a levelling network of equal precision.
    """
    white = _flat(Whitening.of(covariances).matrix @ design)
    normal = Whitening.of(white.mT @ white)
    root = (_flat(design) @ normal.matrix.mT).reshape(design.shape)
    free, p = np.count_nonzero(diagonals(covariances), axis=(-2, -1)), normal.rank
    factor = np.where(free > p, free / np.maximum(free - p, 1), 0)
    return np.asarray(root @ np.ascontiguousarray(root.mT) * factor[..., None, None, None])


def _flat(columns: Floats) -> Floats:
    """(..., n, k, p) as (..., n k, p)."""
    *batch, n, k, p = columns.shape
    return columns.reshape(*batch, n * k, p)
