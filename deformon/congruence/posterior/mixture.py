"""The posterior of very many independent points: a two-class mixture, fitted in linear time."""

import math

import numpy as np
from scipy import special

from deformon.arrays import Floats, Mask, diagonals, sample_of
from deformon.congruence.difference import MANY, Difference
from deformon.congruence.posterior.consensus import consensus
from deformon.congruence.posterior.prior import ANYWHERE
from deformon.congruence.posterior.sizes import LOG_SITES, Measurement, SizePrior
from deformon.network.weight import PointWeight
from deformon.statistics.distributions import f_critical
from deformon.statistics.mahalanobis import Whitening
from deformon.transformations.s_transformation import STransformation

# The odds that `prior` gives "none moved" against "one moved", so that a lone point loses nothing.
_ODDS_OF_NONE = 6.0
_SAMPLES = (*[20_000] * 5, 150_000)  # on which the datum and the variance factor settle, in turn
_AT_ONCE = 8192  # points whose working arrays stay in the processor's cache


def fit_mixture(difference: Difference, sizes: SizePrior, judged: Mask, stable: Mask) -> Floats:
    """p_moved of the `judged` points. The points known to be `stable`, if any, are the datum."""
    weight = difference.weight
    assert isinstance(weight, PointWeight)
    values, weights = difference.values, weight.own
    if difference.design.size and stable.any():
        datum = STransformation.onto(difference.design, stable)
        values = datum.displacements(values)
        weights = Whitening.of(datum.point_covariances(difference.covariance)).inverse
    design = difference.design[:, :, : 0 if stable.any() else None]
    points = slice(None) if judged.all() else judged
    values, weights, design = values[points], weights[points], design[points]

    shift: Floats = np.zeros(design.shape[2])
    if design.size:
        shifts, _, merits = consensus(
            difference.select(sample_of(len(difference), MANY)), sizes.unit
        )
        shift = shifts[merits.argmax()]
    variance, dof, ranks = 1.0, difference.dof, weight.point_ranks[points]
    for size in _SAMPLES if design.size or dof < math.inf else ():
        few = np.flatnonzero(sample_of(len(values), size))
        own, rows = weights[few], design[few]
        left = values[few] - rows @ shift
        pull = np.einsum("nij,nj->ni", own, left)
        squares = np.einsum("ni,ni->n", left, pull)
        stay = 1 - _over_sites(own, pull / variance**0.5, sizes)[0]
        if design.size:
            weighted = (rows * stay[:, None, None]).reshape(-1, design.shape[2])
            normal = weighted.T @ (own @ rows).reshape(weighted.shape)
            shift = shift + Whitening.of(normal).inverse @ (weighted.T @ pull.ravel())
        if dof < math.inf:
            variance = (dof + stay @ squares) / (dof + stay @ ranks[few])
            # So many points would outweigh any degrees of freedom, and a large group that moved a
            # little would pass for a larger variance.
            variance = min(variance, float(f_critical(0.1, 1e6, dof)))
    pull = np.einsum("nij,nj->ni", weights, values - np.tensordot(design, shift, 1))
    probabilities, factors = _over_sites(weights, pull / variance**0.5, sizes)
    return np.asarray(probabilities * any_moved(factors))


def independent_probabilities(
    displacements: Floats, covariances: Floats, dof: Floats, tolerance: float
) -> Floats:
    """p_moved, (L, n), in L separate comparisons of independent points in a settled datum.

    Each point has its own Bayes factor. The share of points that moved is fitted for each
    comparison, whose unit of size is the geometric mean of its standard deviations. A point
    without variance gets 0.
    """
    probabilities, (count, n, k) = np.zeros(displacements.shape[:2]), displacements.shape
    sizes, dof = SizePrior.of(1.0, k), np.broadcast_to(dof, (count, n))
    for start in range(0, count, at_once := 1 + _AT_ONCE // n):
        variances = diagonals(covariances[start : start + at_once])
        some = np.flatnonzero(counts := np.count_nonzero(variances, axis=(1, 2)))
        logs = np.log(np.where(variances > 0, variances, 1)).sum(axis=(1, 2))
        unit, part = np.exp(logs[some] / counts[some] / 2)[:, None, None], start + some
        whitening = Whitening.of(covariances[part] / unit[..., None] ** 2, tolerance)
        weight = whitening.inverse
        pull = np.einsum("lnij,lnj->lni", weight, displacements[part] / unit)
        factors = sizes.log_factor(Measurement(weight, pull).uncertain(dof[part]))
        factors[whitening.rank == 0] = -np.inf
        given_any = special.expit(factors + _log_odds(factors)[:, None])
        probabilities[part] = given_any * any_moved(factors)[:, None]
    return probabilities


def any_moved(log_factors: Floats) -> Floats:
    """The probability that any point moved, whatever the correlations between points.

    The mean of the single points' Bayes factors has expectation 1 in a still network however the
    errors are tied together, which their product has not: a run of neighbours that share one
    error would pass for a slide.
    """
    mean = special.logsumexp(log_factors, axis=-1) - np.log((log_factors > -np.inf).sum(axis=-1))
    return np.asarray(special.expit(mean - math.log(_ODDS_OF_NONE)))


def _over_sites(weights: Floats, pull: Floats, sizes: SizePrior) -> tuple[Floats, Floats]:
    """p_moved, with the share that moved and the kind of site fitted; and the log Bayes factors."""
    parts = [slice(start, start + _AT_ONCE) for start in range(0, len(pull), _AT_ONCE)]
    factors = np.hstack([sizes.by_site(Measurement(weights[p], pull[p])) for p in parts])
    log_odds = _log_odds(factors)
    against = special.log_expit(-factors - log_odds[:, None])
    fits = LOG_SITES + len(pull) * special.log_expit(-log_odds) - against.sum(axis=1)
    sites = special.softmax(fits)
    return -sites @ np.expm1(against), factors[LOG_SITES.argmax()]


def _log_odds(log_factors: Floats) -> Floats:
    """The log odds of the share of moved points at their mode, by Newton's method.

    Leading axes are separate networks, in which -inf stands for a point that is absent.
    """
    (a, b), n = ANYWHERE, (log_factors > -np.inf).sum(axis=-1)
    log_odds = np.asarray(special.logit(((log_factors > 3).sum(axis=-1) + a) / (n + a + b)))
    for _ in range(40):
        moved, share = special.expit(log_factors + log_odds[..., None]), special.expit(log_odds)
        slope = moved.sum(axis=-1) + a - (n + a + b) * share
        curvature = (n + a + b) * share * (1 - share) - np.vecdot(moved, 1 - moved)
        step = np.clip(slope / np.maximum(curvature, abs(slope) / 2).clip(1e-12), -2, 2)
        if (abs(step) < 1e-3).all():
            break
        log_odds += step * (abs(step) >= 1e-3)  # so that no network depends on the others
    return log_odds
