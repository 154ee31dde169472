"""Datums on two points that many others agree with. A large block cannot drag these along."""

import numpy as np

from deformon.arrays import Floats, Mask
from deformon.congruence.difference import Difference
from deformon.congruence.posterior.places import spread_out
from deformon.statistics.mahalanobis import Whitening


def consensus(difference: Difference, unit: float) -> tuple[Floats, Mask, Floats]:
    """For S datums: their parameters (S, p), what then moved (S, n), and their merits (S,)."""
    n, k, p = difference.design.shape
    # Heights have no plan to spread over, but their differences show the groups as well.
    where = difference.positions if k > 1 else difference.values
    points = spread_out(where, np.linalg.norm(difference.values, axis=1) / unit)[0]
    pairs = points[np.column_stack(np.triu_indices(len(points), 1))][:: 1 + min(n // 700, 4)]
    agree = np.zeros((len(pairs), n), dtype=bool)
    np.put_along_axis(agree, pairs, True, axis=1)
    normals = (difference.design.mT @ difference.design).reshape(n, -1)
    pulls, limit = np.einsum("nkp,nk->np", difference.design, difference.values), 5 + 2 * k
    for _ in range(3):  # each datum is fitted again to the points that agree with it
        inverse = Whitening.of((agree @ normals).reshape(-1, p, p)).inverse
        parameters = np.einsum("sij,sj->si", inverse, agree @ pulls)
        left = difference.values - np.tensordot(parameters, difference.design, (1, 2))
        misfit = np.einsum("sni,sni->sn", left, left) / unit**2
        agree = misfit <= limit
    return parameters, ~agree, -np.minimum(misfit, limit).sum(axis=1)


def heading(residuals: Floats) -> Floats:
    """The unit vector, (k,), along which (n, k) residuals in standard deviations are most skewed.

    Noise is symmetric at any size, while a group that moves together lies to one side.
    """
    squares = np.einsum("ni,ni->n", residuals, residuals)
    bounded = residuals * np.sqrt(25 / np.maximum(squares, 25))[:, None]
    bounded -= bounded.mean(axis=0)
    skew = np.einsum("ni,ni->n", bounded, bounded) @ bounded
    return np.asarray(skew / (np.linalg.norm(skew) or 1))
