"""The one factorisation of a full covariance, which gives its weight matrix and rank."""

import numpy as np
import scipy  # its linalg loads on first use, which per-point precision never makes

from deformon.arrays import Floats
from deformon.survey.covariance import FOUR_DIGITS, FullCovariance, strips


def rank_tolerance(rounding: float, rows: int) -> float:
    """The share of a coordinate's variance that the rounding of a file could account for."""
    return float(np.clip(rounding * rows, 1e-8, 1e-3))


def weight_matrix(covariance: FullCovariance, design: Floats) -> tuple[Floats, int]:
    """W, the inverse of C on its range once the datum G is taken out (W G = 0), and its rank.

    A printed free network is numerically regular, or slightly indefinite, along its datum. So
    the datum's directions U are projected out exactly and filled with unit variance: the
    inverse of (I - UUᵀ) C (I - UUᵀ) + UUᵀ is W + UUᵀ. All this happens at unit diagonal, so
    that precise and imprecise coordinates are judged alike.
    """
    size = len(covariance.matrix)
    scale = _scale(covariance)
    spanning, lengths, _ = np.linalg.svd(design.reshape(size, -1) * scale[:, None], False)
    datum = spanning[:, lengths > 1e-9 * lengths.max(initial=0)]
    # Coordinates that are absent, or fixed outside the datum's reach, are plainly no part of it.
    idle = (covariance.variances.ravel() == 0) & ~design.reshape(size, -1).any(axis=1)
    # What a given datum lacks is spread over all rows, and gathers the rounding of all.
    tolerance = rank_tolerance(covariance.rounding, 4 if design.size else size)

    def regularised() -> Floats:
        matrix = _scaled(covariance.matrix, scale)
        if covariance.rounding > FOUR_DIGITS:  # no direction is more precise than the digits show
            noise = covariance.rounding * size**0.5 * (scale / scale.max()) ** 2
            np.einsum("ii->i", matrix)[...] += noise
        _project_out(matrix, datum, fill=1)
        matrix[idle, idle] = 1
        return matrix

    factor, failed = scipy.linalg.lapack.dpotrf(regularised().T, overwrite_a=True, clean=False)
    # Without pivoting a lost rank shows as a small pivot, though maybe not as small as it is.
    if not failed and factor.diagonal().min() ** 2 > min(100 * tolerance, 0.05):
        weight, lost = _inverse(factor), np.zeros((size, 0))
    else:
        del factor
        weight, lost = _pivoted_inverse(regularised(), tolerance)
    _project_out(weight, np.linalg.qr(np.hstack([datum, lost]))[0], fill=0)
    scale[idle] = 0
    rank = size - int(idle.sum()) - datum.shape[1] - lost.shape[1]
    return _scaled(weight, scale, out=weight), rank


def nullity(covariance: FullCovariance) -> int:
    """By how much the coordinates that are not fixed fall short of full rank."""
    size = len(covariance.matrix)
    matrix = _scaled(covariance.matrix, _scale(covariance))
    tolerance = max(rank_tolerance(covariance.rounding, size), 10 * covariance.rounding)
    rank = scipy.linalg.lapack.dpstrf(matrix.T, tol=tolerance, overwrite_a=True)[2]
    return int(np.count_nonzero(covariance.variances) - rank)


def inverse_in_place(matrix: Floats) -> tuple[Floats, float]:
    """The inverse of a positive definite matrix, in its memory, and its log determinant."""
    factor = scipy.linalg.lapack.dpotrf(matrix.T, overwrite_a=True, clean=False)[0]
    log_determinant = 2 * float(np.log(np.abs(factor.diagonal())).sum())
    return _inverse(factor), log_determinant


def _scale(covariance: FullCovariance) -> Floats:
    variances = covariance.variances.ravel()
    typical = np.median(variances[variances > 0]) if variances.any() else 1.0
    return 1 / np.sqrt(np.where(variances > 0, variances, typical))


def _scaled(matrix: Floats, scale: Floats, out: Floats | None = None) -> Floats:
    out = np.empty(matrix.shape) if out is None else out
    for rows in strips(len(matrix)):
        np.multiply(matrix[rows], scale[rows, None] * scale, out=out[rows])
    return out


def _project_out(matrix: Floats, basis: Floats, fill: float) -> None:
    """In place: (I - UUᵀ) A (I - UUᵀ) + fill UUᵀ, as one update of low rank."""
    if not basis.size:
        return
    image = matrix @ basis
    half = image - basis @ (basis.T @ image + fill * np.eye(basis.shape[1])) / 2
    left, right = np.hstack([basis, half]), np.hstack([half, basis])
    scipy.linalg.blas.dgemm(-1, left, right, 1, matrix.T, trans_b=True, overwrite_c=True)


def _inverse(factor: Floats) -> Floats:
    """From an upper Cholesky factor, in its memory."""
    inverse: Floats = scipy.linalg.lapack.dpotri(factor, overwrite_c=True)[0].T
    for rows in strips(len(inverse)):
        inverse[rows, rows.stop :] = inverse[rows.stop :, rows].T
        corner = np.tril(inverse[rows, rows])
        inverse[rows, rows] = corner + np.tril(corner, -1).T
    return inverse


def _pivoted_inverse(matrix: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """A generalised inverse of an over-constrained network, and the directions that it lacks."""
    factor, order, rank, _ = scipy.linalg.lapack.dpstrf(matrix.T, tol=tolerance, overwrite_a=True)
    size, back = len(matrix), np.argsort(order)
    factor[rank:, rank:] = np.eye(size - rank)
    lost = scipy.linalg.solve_triangular(
        factor, np.eye(size, size - rank, -rank), check_finite=False
    )
    factor[:rank, rank:] = 0
    inverse = _inverse(factor)
    inverse[rank:, rank:] = 0
    return inverse[np.ix_(back, back)], lost[back]
