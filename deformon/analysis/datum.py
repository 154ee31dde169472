"""The geometry of a datum: the matrix G, the exact similarity fit and the S-transformation."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats, Mask
from deformon.statistics.mahalanobis import Whitening
from deformon.survey.covariance import Covariance

SHIFT_OF_AXIS = {
    "east": "shift_east",
    "x": "shift_east",
    "north": "shift_north",
    "y": "shift_north",
    "up": "shift_up",
}
_DUST = 1e-10


def centred(coordinates: Floats, points: Mask | None = None) -> Floats:
    """(n, k) coordinates from the centroid of `points`, or of all. NaN stays NaN."""
    weights = np.ones(len(coordinates)) if points is None else points.astype(float)
    present = ~np.isnan(coordinates)
    sums = weights @ np.where(present, coordinates, 0)
    return np.asarray(coordinates - sums / np.maximum(weights @ present, 1))


def datum_design(coordinates: Floats, axes: tuple[str, ...], parameters: Collection[str]) -> Floats:
    """G, (n, k, p): how each coordinate changes with each datum parameter. Columns are orthonormal.

    Parameters that these points cannot show, such as the rotation of a single point, drop out.
    """
    n, k = coordinates.shape
    if not parameters:
        return np.zeros((n, k, 0))
    position = np.nan_to_num(centred(coordinates)).T
    columns: list[dict[int, Floats | float]] = [
        {axis: 1.0} for axis in range(k) if SHIFT_OF_AXIS[axes[axis]] in parameters
    ]
    planes = [(0, 1)] * ("rotation" in parameters) + [(0, 2), (1, 2)] * ("tilts" in parameters)
    columns += [{a: -position[b], b: position[a]} for a, b in planes]
    columns += [dict(enumerate(position))] * ("scale" in parameters)
    design = np.zeros((len(columns), n, k))
    for index, column in enumerate(columns):
        for axis, value in column.items():
            design[index, :, axis] = value
    design[:, np.isnan(coordinates)] = 0
    rows = design.reshape(-1, n * k).T
    whitening = Whitening.of(rows.T @ rows, _DUST)
    return (rows @ whitening.matrix[whitening.diagonal > 0].T).reshape(n, k, -1)


def design_rank(design: Floats) -> int:
    """How many datum parameters these rows of G determine."""
    rows = design.reshape(design.shape[0] * design.shape[1], design.shape[2])
    return int((np.linalg.eigvalsh(rows.T @ rows) > 1e-13).sum())


def align(
    earlier: Floats, later: Floats, axes: tuple[str, ...], parameters: Collection[str], on: Mask
) -> tuple[Floats, Floats | None]:
    """Fit `later` to `earlier` on some points, by the datum parameters and without linearising.

    Returns the remaining differences, and the matrix that turned `later`, if any did.
    """
    shifted = np.array([SHIFT_OF_AXIS[axis] in parameters for axis in axes])
    if not shifted.any():
        return later - earlier, None
    before, after = (np.where(shifted, centred(x, on), x) for x in (earlier, later))
    if all(name.startswith("shift") for name in parameters):
        return after - before, None
    first, second = np.nan_to_num(before[on]), np.nan_to_num(after[on])
    turn = np.eye(len(axes))
    if size := 3 if "tilts" in parameters else 2 if "rotation" in parameters else 0:
        u, _, vt = np.linalg.svd(first[:, :size].T @ second[:, :size])
        u[:, -1] *= np.linalg.det(u @ vt)  # a rotation, never a mirror image
        turn[:size, :size] = u @ vt
    if "scale" in parameters and second.any():
        turn *= np.linalg.norm(first) / np.linalg.norm(second)
    return np.nan_to_num(after) @ turn.T - before, turn


@dataclass(frozen=True)
class Datum:
    """The S-transformation S = I - G Kᵀ with Kᵀ = (GᵀEG)⁻¹ GᵀE. S itself is never formed."""

    design: Floats
    estimator: Floats
    """K, (n, k, p), which gives the datum parameters t = Kᵀ d."""

    @classmethod
    def on(cls, design: Floats, weights: Floats | Mask) -> "Datum":
        """E is a mask or weights, for each point (n,) or each coordinate (n, k)."""
        n, k, p = design.shape
        weighted = (design * weights.reshape(n, -1, 1)).reshape(n * k, p)
        normal = design.reshape(n * k, p).T @ weighted
        return cls(design, (weighted @ Whitening.of(normal, 1e-13).inverse).reshape(n, k, p))

    def parameters(self, differences: Floats) -> Floats:
        """t = Kᵀ d, for d of shape (..., n, k)."""
        return np.tensordot(differences, self.estimator, 2)

    def displacements(self, differences: Floats) -> Floats:
        """S d, for d of shape (..., n, k)."""
        return differences - np.tensordot(self.parameters(differences), self.design, (-1, -1))

    def blocks(self, covariance: Covariance) -> Floats:
        """The point blocks of S C Sᵀ, (n, k, k)."""
        if not self.design.size:
            return covariance.blocks
        spread = covariance.times(self.estimator)
        of_parameters = np.tensordot(self.estimator, spread, ((0, 1), (0, 1)))
        spread -= np.tensordot(self.design, of_parameters / 2, 1)
        leak = self.design @ spread.mT
        return without_dust(covariance.blocks - leak - leak.mT, covariance.blocks, leak)


def without_dust(blocks: Floats, *terms: Floats) -> Floats:
    """Zero the coordinates whose variance is only what rounding leaves of the `terms`."""
    scale = sum(np.abs(np.einsum("...ii->...", term))[..., None] for term in terms)
    real = np.einsum("...ii->...i", blocks) > _DUST * scale
    return blocks if real.all() else blocks * (real[..., None] & real[..., None, :])


def variance_taken_by_datum(blocks: Floats, design: Floats) -> Floats:
    """Blocks G T Gᵀ that a free epoch's per-point variances lack, being in its own datum.

    T is the covariance of the datum parameters. With it restored, the points can be treated as
    independent. This is exact for a levelling network of equal precision. `blocks` are
    (..., n, k, k), with any leading axes for epochs.
    """
    n, k, p = design.shape
    batch = blocks.shape[:-3]
    free = np.count_nonzero(np.einsum("...ii->...i", blocks), axis=(-2, -1))
    white = (Whitening.of(blocks).matrix @ design).reshape(*batch, n * k, p)
    root = design.reshape(n * k, p) @ Whitening.of(white.mT @ white).matrix.mT
    root = root.reshape(*batch, n, k, p)
    factor = np.where(free > p, free / np.maximum(free - p, 1), 0)
    return np.asarray(root @ root.mT * factor[..., None, None, None])
