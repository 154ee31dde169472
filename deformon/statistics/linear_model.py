"""Least-squares estimates of linear models of any rank, for any number of them at once.

A model of movement is a design matrix H: observations y = H x + e, with weight matrix W. It may
be one point's displacement, a block's shift, or a line or a step in time.
"""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats, Integers
from deformon.statistics.mahalanobis import Whitening


@dataclass(frozen=True)
class ModelFit:
    """The solution of the normal equations N x = h, where N = HᵀW H and h = HᵀW y.

    A parameter that the data do not determine is estimated as zero, and is left out of the rank.

    >>> design = np.array([[1.0, 0], [1, 1], [1, 2]])
    >>> fit = ModelFit.of(design.T @ design, design.T @ [1.0, 3, 5])
    >>> fit.parameters.round(9), float(fit.quadratic_form.round(9)), int(fit.rank)
    (array([1., 2.]), 35.0, 2)
    """

    normal: Whitening
    """N, (..., q, q), factorised."""
    right_hand_side: Floats
    """h, (..., q)."""

    @classmethod
    def of(cls, normal: Floats, right_hand_side: Floats) -> "ModelFit":
        return cls(Whitening.of(normal), right_hand_side)

    @property
    def covariance(self) -> Floats:
        """Of the parameters: N⁻¹, (..., q, q)."""
        return self.normal.inverse

    @property
    def parameters(self) -> Floats:
        """x = N⁻¹ h, (..., q)."""
        return np.asarray(np.einsum("...ij,...j->...i", self.covariance, self.right_hand_side))

    @property
    def quadratic_form(self) -> Floats:
        """hᵀN⁻¹h, by which the model lowers yᵀW y. If x = 0, it is χ² with `rank` degrees."""
        return self.normal.squared_distance(self.right_hand_side)

    @property
    def rank(self) -> Integers:
        return self.normal.rank
