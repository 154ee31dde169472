"""The posterior of very many independent points: a two-class mixture, fitted in linear time."""

import math

import numpy as np
from scipy import special

from deformon.analysis.datum import Datum
from deformon.analysis.difference import Difference
from deformon.analysis.iwst import least_absolute_datum
from deformon.analysis.posterior.prior import ANYWHERE, NONE_MOVED
from deformon.analysis.posterior.sizes import Measurement, SizePrior
from deformon.analysis.weight import PointWeight
from deformon.arrays import Floats, Mask
from deformon.statistics.distributions import f_critical
from deformon.statistics.mahalanobis import Whitening

_SAMPLE = 20_000
_AT_ONCE = 8192  # points whose working arrays stay in the processor's cache


def fit_mixture(difference: Difference, sizes: SizePrior, judged: Mask, stable: Mask) -> Floats:
    """p_moved of the `judged` points. The points known to be `stable`, if any, are the datum."""
    weight = difference.weight
    assert isinstance(weight, PointWeight)
    values, weights = difference.values, weight.own
    if difference.design.size and stable.any():
        datum = Datum.on(difference.design, stable)
        values = datum.displacements(values)
        weights = Whitening.of(datum.blocks(difference.covariance)).inverse
    design = difference.design[:, :, : 0 if stable.any() else None]
    points = slice(None) if judged.all() else judged
    values, weights, design = values[points], weights[points], design[points]

    # The datum and the variance factor settle on a sample; the last step takes all points.
    every = 1 + len(values) // _SAMPLE
    shift: Floats = np.zeros(design.shape[2])
    if design.size:
        few = difference.select((np.arange(len(difference)) % every == 0) & judged)
        shift = least_absolute_datum(few, 30, by_axis=False).parameters(few.values)
    variance, dof = 0.0, difference.dof
    for step in [every] * 8 + [1] * (1 < every < 10):
        left = values[::step] - design[::step] @ shift
        pull = np.einsum("nij,nj->ni", weights[::step], left)
        squares = np.einsum("ni,ni->n", left, pull)
        variance = variance or _first_variance(squares, values.shape[1], dof)
        stay = 1 - _probabilities(_log_factors(weights[::step], pull / variance**0.5, sizes))
        if design.size:
            rows = (design[::step] * stay[:, None, None]).reshape(-1, design.shape[2])
            normal = rows.T @ (weights[::step] @ design[::step]).reshape(rows.shape)
            shift = shift + Whitening.of(normal).inverse @ (rows.T @ pull.ravel())
        if dof < math.inf:
            ranks = stay @ weight.point_ranks[points][::step]
            variance = (dof + stay @ squares) / (dof + ranks)
    pull = np.einsum("nij,nj->ni", weights, values - design @ shift)
    factors = _log_factors(weights, pull / variance**0.5, sizes)
    return independent_probabilities(factors)


def independent_probabilities(log_factors: Floats) -> Floats:
    """p_moved from single points' Bayes factors (..., n); -inf stands for an absent point."""
    return _probabilities(log_factors) * _any_moved(log_factors)[..., None]


def any_moved(log_factors: Floats) -> float:
    """`_any_moved` for one network."""
    return float(_any_moved(log_factors))


def _any_moved(log_factors: Floats) -> Floats:
    """The probability that any point moved, whatever the correlations between points.

    The mean of the single points' Bayes factors has expectation 1 in a still network however the
    errors are tied together, which their product has not: a run of neighbours that share one
    error would pass for a slide.
    """
    mean = special.logsumexp(log_factors, axis=-1) - np.log((log_factors > -np.inf).sum(axis=-1))
    return np.asarray(special.expit(mean - special.logit(NONE_MOVED)))


def _first_variance(squares: Floats, k: int, dof: float) -> float:
    """From the median, within what the degrees of freedom allow: most points may have moved."""
    if math.isinf(dof):
        return 1.0
    estimate = np.median(squares) / special.chdtri(k, 0.5)
    return float(min(max(estimate, 1), f_critical(0.01, 1e6, dof)))


def _log_factors(weights: Floats, pull: Floats, sizes: SizePrior) -> Floats:
    parts = [slice(start, start + _AT_ONCE) for start in range(0, len(pull), _AT_ONCE)]
    return np.concatenate([sizes.log_factor(Measurement(weights[p], pull[p])) for p in parts])


def _probabilities(log_factors: Floats) -> Floats:
    """With the share of moved points at the mode of its log odds, by Newton's method.

    Leading axes are separate networks, in which -inf stands for a point that is absent.
    """
    (a, b), n = ANYWHERE, (log_factors > -np.inf).sum(axis=-1)
    log_odds = np.zeros(log_factors.shape[:-1])
    for _ in range(40):
        moved, share = special.expit(log_factors + log_odds[..., None]), special.expit(log_odds)
        slope = moved.sum(axis=-1) + a - (n + a + b) * share
        curvature = (n + a + b) * share * (1 - share) - np.vecdot(moved, 1 - moved)
        step = np.clip(slope / np.maximum(curvature, abs(slope) / 2).clip(1e-12), -2, 2)
        if (abs(step) < 1e-3).all():
            break
        log_odds += step
    return np.asarray(moved)
