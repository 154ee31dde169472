"""How well each of S sets of moved points explains a difference, under each way of moving.

Every movement gets a normal prior as wide as a first estimate shows it to be, which makes the
integral over all movements exact, correlations included. One factor per point then exchanges
that prior for the real, heavy-tailed one (one step of expectation propagation).
"""

import math
from dataclasses import dataclass

import numpy as np

from deformon.analysis.difference import Difference
from deformon.analysis.posterior.adjustment import MovedSets
from deformon.analysis.posterior.sizes import Measurement, SizePrior
from deformon.arrays import Floats, Mask
from deformon.statistics.mahalanobis import Whitening

# Points that move together, in a slide, a block or a bowl, differ from their common motion by
# these shares of its length: along it, and across it.
_ALONG, _ACROSS = 0.27, 0.12
_STRAYS = 0.05  # the share of moved points that go their own way all the same


@dataclass(frozen=True)
class Evidence:
    log_likelihood: Floats
    """Of each set, up to a constant, (S,)."""
    log_factors: Floats
    """For each point, of "moved" against "stable" with the rest of the set as it is, (S, n)."""


@dataclass(frozen=True)
class Likelihood:
    difference: Difference
    sizes: SizePrior
    pull: Floats
    """W d."""

    def __call__(self, moved: Mask) -> tuple[Evidence, Evidence]:
        """If the points of each set moved on their own, and if they moved together."""
        sets = MovedSets.of(self.difference.weight, moved)
        values, unit = self.difference.values, self.sizes.unit
        shape = (len(moved), *values.shape)
        widest = min((10 * unit) ** 2 + (values**2).sum(axis=1).max(), (1e4 * unit) ** 2)
        vague = np.broadcast_to(np.eye(shape[2]) / widest, (*shape, shape[2]))
        pulls = np.broadcast_to(self.pull, shape)[:, None]
        first = sets.estimate(vague, pulls)[:, 0]
        return self._on_their_own(sets, first, pulls), self._together(sets, first, pulls)

    def _on_their_own(self, sets: MovedSets, first: Floats, pulls: Floats) -> Evidence:
        k = first.shape[2]
        variance = np.maximum(self.sizes.usual_variance, (first**2).sum(axis=2) / k)
        precision = np.eye(k) / variance[..., None, None]
        estimates, log_determinant, *blocks = sets.adjust(precision, pulls)
        movement = estimates[:, 0]
        log_fit, sigma, rest = self._fit(movement, _total(movement**2 / variance[..., None]))
        points = self._measure(sets.moved, precision, movement, rest, sigma, *blocks)
        factors = self.sizes.log_factor(points)
        exchange = factors - points.log_factors(variance) - k * np.log(variance) / 2
        return Evidence(log_fit - log_determinant / 2 + _total(exchange * sets.moved), factors)

    def _together(self, sets: MovedSets, first: Floats, pulls: Floats) -> Evidence:
        """u = μ + ε: the common motion μ has the prior of one movement, and ε is the scatter."""
        moved, k = sets.moved, first.shape[2]
        usual, precision, variance = self._scatter(first, moved)
        members = moved[:, None, :, None] * np.eye(k)[:, None]
        columns = np.concatenate([pulls, self.difference.weight.times(members)], axis=1)
        estimates, log_determinant, *blocks = sets.adjust(precision, columns)
        # What the scatter's prior resists is what the common motion has to explain.
        resisted = np.einsum("snij,scnj->sci", precision, estimates)
        weight = (resisted[:, 1:] + resisted[:, 1:].mT) / 2
        with_prior = Whitening.of(weight + np.eye(k) / variance[:, None, None], 0)
        common = np.einsum("sij,sj->si", with_prior.inverse, resisted[:, 0])
        scatter = estimates[:, 0] - np.einsum("sc,scnk->snk", common, estimates[:, 1:])

        held = np.einsum("snij,sni,snj->s", precision, scatter, scatter)
        held += (common**2).sum(axis=1) / variance
        log_fit, sigma, rest = self._fit(scatter + common[:, None] * moved[..., None], held)
        motion = Measurement(weight, resisted[:, 0] / sigma[:, None])
        log_fit += self.sizes.log_factor(motion) - motion.log_factors(variance)
        log_fit -= (log_determinant + with_prior.log_determinant + k * np.log(variance)) / 2

        mean = (common / sigma[:, None])[:, None]
        points = self._measure(moved, precision, scatter, rest, sigma, *blocks)
        offset = np.einsum("snij,snj->sni", points.weight, mean * moved[..., None])
        points = Measurement(points.weight, points.pull + offset)
        factors = np.logaddexp(
            math.log(1 - _STRAYS) + points.log_factor(usual, mean),
            math.log(_STRAYS) + self.sizes.log_factor(points),
        )
        exchange = factors - points.log_factor(precision, mean)
        exchange += Whitening.of(precision, 0).log_determinant / 2
        return Evidence(log_fit + _total(exchange * moved), factors)

    def _scatter(self, first: Floats, moved: Mask) -> tuple[Floats, Floats, Floats]:
        """Precision of the usual scatter, and of each point's; variance of the common motion."""
        k, unit = first.shape[2], self.sizes.unit
        weights = moved + 1e-12
        for _ in range(5):  # towards the spatial median, which a stray does not drag along
            centre = (weights[:, None] @ first)[:, 0] / weights.sum(axis=1, keepdims=True)
            apart = ((first - centre[:, None]) ** 2).sum(axis=2)
            weights = (moved + 1e-12) / np.sqrt(apart + 9 * unit**2)
        length = (centre**2).sum(axis=1)
        # A common motion that is lost in the noise has no direction.
        across = _ACROSS**2 * length + _ALONG**2 * np.maximum(0, 9 * unit**2 - length)
        along = (_ALONG**2 - _ACROSS**2) * centre[:, :, None] * centre[:, None]
        usual = (across[:, None, None] * np.eye(k) + along)[:, None]
        beyond = np.maximum(0, apart - 9 * (_ALONG**2 * length[:, None] + unit**2))
        own = usual + beyond[..., None, None] * np.eye(k)
        variance = np.maximum(self.sizes.usual_variance, length / k)
        return Whitening.of(usual, 0).inverse, Whitening.of(own, 0).inverse, variance

    def _fit(self, movement: Floats, held: Floats) -> tuple[Floats, Floats, Floats]:
        """The likelihood's exponent, the standard deviation of unit weight, and W (d - u).

        With finite degrees of freedom the variance factor is integrated out: a t density.
        """
        weight, dof = self.difference.weight, self.difference.dof
        left = self.difference.values - movement
        rest = weight.times(left)
        quadratic_form = np.maximum(_total(left * rest) + held, 0)
        if math.isinf(dof):
            return -quadratic_form / 2, np.ones(len(left)), rest
        sigma = np.sqrt((dof + quadratic_form) / (dof + weight.rank))
        return -(dof + weight.rank) / 2 * np.log1p(quadratic_form / dof), sigma, rest

    def _measure(
        self,
        moved: Mask,
        precision: Floats,
        estimate: Floats,
        rest: Floats,
        sigma: Floats,
        covariance: Floats,
        absorbed: Floats,
    ) -> Measurement:
        """What the data and the other points' priors say of each point's movement."""
        weight, pull = self.difference.weight.blocks - absorbed, rest.copy()
        posterior = Whitening.of(covariance[moved], 0).inverse
        weight[moved] = posterior - precision[moved]
        pull[moved] = np.einsum("nij,nj->ni", posterior, estimate[moved])
        return Measurement(weight, pull / sigma[:, None, None])


def _total(values: Floats) -> Floats:
    return np.asarray(values.reshape(len(values), -1).sum(axis=1))
