"""The posterior of very many independent points: a two-class mixture, fitted in linear time."""

import math

import numpy as np
from scipy import special

from deformon.analysis.datum import Datum
from deformon.analysis.difference import Difference
from deformon.analysis.iwst import least_absolute_datum
from deformon.analysis.posterior.regions import ANYWHERE, NONE_MOVED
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
    sample = np.arange(len(difference)) % every == 0
    shift = np.zeros(design.shape[2])
    if design.size:
        few = difference.select(sample & judged)
        shift = least_absolute_datum(few, 30).parameters(few.values)
    variance = 1.0
    for step in (*[every] * 8, *[1] * (1 + (len(values) < 10 * _SAMPLE))):
        left = values[::step] - design[::step] @ shift
        pull = np.einsum("nij,nj->ni", weights[::step], left)
        squares = np.einsum("ni,ni->n", left, pull)
        if variance == 1 and difference.dof < math.inf:
            variance = _first_variance(squares, values.shape[1], difference.dof)
        if step == 1 and every > 1 and len(values) >= 10 * _SAMPLE:
            break
        stay = 1 - _probabilities(_log_factors(weights[::step], pull / variance**0.5, sizes))
        if design.size:
            rows = (design[::step] * stay[:, None, None]).reshape(-1, design.shape[2])
            normal = rows.T @ (weights[::step] @ design[::step]).reshape(rows.shape)
            shift = shift + Whitening.of(normal).inverse @ (rows.T @ pull.ravel())
        if difference.dof < math.inf:
            ranks = stay @ weight.point_ranks[points][::step]
            variance = (difference.dof + stay @ squares) / (difference.dof + ranks)
    pull = np.einsum("nij,nj->ni", weights, values - design @ shift)
    factors = _log_factors(weights, pull / variance**0.5, sizes)
    return _probabilities(factors) * any_moved(factors)


def any_moved(log_factors: Floats) -> float:
    """The probability that any point moved, whatever the correlations between points.

    The mean of the single points' Bayes factors has expectation 1 in a still network however the
    errors are tied together, which their product has not: a run of neighbours that share one
    error would pass for a slide.
    """
    mean = special.logsumexp(log_factors) - math.log(len(log_factors))
    return float(special.expit(mean - special.logit(NONE_MOVED)))


def _first_variance(squares: Floats, k: int, dof: float) -> float:
    """From the median, within what the degrees of freedom allow: most points may have moved."""
    estimate = np.median(squares) / special.chdtri(k, 0.5)
    return float(min(max(estimate, 1), f_critical(0.01, 1e6, dof)))


def _log_factors(weights: Floats, pull: Floats, sizes: SizePrior) -> Floats:
    parts = [slice(start, start + _AT_ONCE) for start in range(0, len(pull), _AT_ONCE)]
    return np.concatenate([sizes.log_factor(Measurement(weights[p], pull[p])) for p in parts])


def _probabilities(log_factors: Floats) -> Floats:
    """With the share of moved points at the mode of its log odds, by Newton's method."""
    (a, b), n, log_odds = ANYWHERE, len(log_factors), 0.0
    for _ in range(40):
        moved, share = special.expit(log_factors + log_odds), special.expit(log_odds)
        slope = moved.sum() + a - (n + a + b) * share
        curvature = (n + a + b) * share * (1 - share) - moved @ (1 - moved)
        step = float(np.clip(slope / max(curvature, abs(slope) / 2, 1e-12), -2, 2))
        if abs(step) < 1e-3:
            break
        log_odds += step
    return np.asarray(moved)
