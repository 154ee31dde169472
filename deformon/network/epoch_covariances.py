"""The covariances of many epochs, worked on together."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from deformon.arrays import Floats, Integers
from deformon.survey.covariance import Covariance, PointCovariance


@dataclass(frozen=True, eq=False)
class EpochCovariances:
    """The covariance of each of T epochs on m marks, in m². Epochs are independent of each other.

    Point covariances lie in one array, so that a thousand epochs cost one operation. A full
    matrix stays as its file gave it, and is neither copied nor rotated.
    """

    blocks: Floats
    """Each mark's own covariance, (T, m, k, k); zero where it was not observed."""
    matrices: Mapping[int, tuple[Integers, Covariance]] = field(default_factory=dict)
    """By epoch, where there is a full matrix: the marks that it covers, and the matrix."""
    rotations: Floats | None = None
    """R, (T, k, k), by which `blocks` have been rotated and the matrices are yet to be."""

    def of_epoch(self, epoch: int, marks: Integers, axes: Integers, rounding: float) -> Covariance:
        """One epoch's covariance on some of its marks and axes, before any rotation."""
        if epoch not in self.matrices:
            return PointCovariance(self.blocks[epoch], rounding).select(marks, axes)
        own, matrix = self.matrices[epoch]
        rows = np.zeros(self.blocks.shape[1], dtype=np.intp)
        rows[own] = np.arange(len(own))
        return matrix.select(rows[marks], axes)

    def repeated(self, epoch: int, count: int) -> "EpochCovariances":
        """One epoch's covariance `count` times, to be taken into as many datums."""
        own = self.matrices.get(epoch)
        return EpochCovariances(
            np.broadcast_to(self.blocks[epoch], (count, *self.blocks.shape[1:])),
            dict.fromkeys(range(count), own) if own else {},
            None if self.rotations is None else self.rotations[[epoch] * count],
        )

    def rotated(self, rotations: Floats | None) -> "EpochCovariances":
        """R C Rᵀ with one (k, k) matrix R for each epoch."""
        if rotations is None:
            return self
        count, m, k, _ = self.blocks.shape
        # With R ⊗ R, one large product takes the place of m small ones.
        both = np.einsum("tac,tbd->tcdab", rotations, rotations).reshape(count, k * k, k * k)
        blocks = (self.blocks.reshape(count, m, k * k) @ both).reshape(self.blocks.shape)
        return replace(self, blocks=blocks, rotations=rotations)

    def times(self, columns: Floats) -> Floats:
        """C X, (T, m, k, p), for columns X of each epoch, or for the same ones in all."""
        product = self.blocks @ columns
        columns = np.broadcast_to(columns, product.shape)
        for epoch, (marks, matrix) in self.matrices.items():
            rotation = np.eye(columns.shape[2]) if self.rotations is None else self.rotations[epoch]
            product[epoch, marks] = rotation @ matrix.times(rotation.T @ columns[epoch, marks])
        return product
