"""How well each of S sets of moved points explains a difference, under each way of moving.

Every movement gets a normal prior as wide as a first estimate shows it to be, which makes the
integral over all movements exact, correlations included. One factor per point then exchanges
that prior for the real, heavy-tailed one (one step of expectation propagation).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deformon.arrays import Floats, Mask
from deformon.congruence.posterior.adjustment import MovedSets
from deformon.congruence.posterior.sizes import LOG_SITES, Measurement, SizePrior
from deformon.congruence.posterior.ways import Way, ways_together
from deformon.network.weight import Weight
from deformon.statistics.mahalanobis import Whitening
from deformon.survey.covariance import diagonal_blocks

_STRAYS = 0.05  # the share of moved points that go their own way all the same


@dataclass(frozen=True)
class Evidence:
    own: Floats
    """The log likelihood of each set, up to a constant, (S,)."""
    switched: Floats
    """Roughly that of each set with each point switched, (S, n)."""

    @classmethod
    def of(cls, moved: Mask, base: Floats, log_priors: Floats, factors: Floats) -> "Evidence":
        """Give the moved points their log Bayes `factors`, (V, S, n), under V priors."""
        variants = base + log_priors[:, None] + (factors * moved).sum(axis=2)
        switched = variants[..., None] + np.where(moved, -factors, factors)
        return cls(np.logaddexp.reduce(variants), np.logaddexp.reduce(switched))


@dataclass(frozen=True)
class Likelihood:
    values: Floats
    weight: Weight
    dof: float
    sizes: SizePrior
    places: Floats

    @cached_property
    def pull(self) -> Floats:
        """W d."""
        return self.weight.times(self.values)

    def __call__(self, moved: Mask) -> list[Evidence]:
        """If the points of each set moved on their own, or in each of the ways together."""
        sets = MovedSets.of(self.weight, moved)
        values, unit = self.values, self.sizes.unit
        shape = (len(moved), *values.shape)
        widest = min((10 * unit) ** 2 + (values**2).sum(axis=1).max(), (1e4 * unit) ** 2)
        vague = np.broadcast_to(np.eye(shape[2]) / widest, (*shape, shape[2]))
        pulls = np.broadcast_to(self.pull, shape)[:, None]
        first = sets.estimate(vague, pulls)[:, 0]
        alone = self._on_their_own(sets, first, pulls)
        hopeless = Evidence(alone.own - np.inf, alone.switched - np.inf)
        ways = ways_together(sets, first, self.places, self.sizes)
        return [alone, *(self._together(sets, way, pulls) if way else hopeless for way in ways)]

    def _on_their_own(self, sets: MovedSets, first: Floats, pulls: Floats) -> Evidence:
        k = first.shape[2]
        variance = np.maximum(self.sizes.usual_variance, (first**2).sum(axis=2) / k)
        precision = np.eye(k) / variance[..., None, None]
        estimates, log_determinant, *blocks = sets.adjust(precision, pulls)
        movement = estimates[:, 0]
        log_fit, sigma, rest = self._fit(sets, movement, _total(movement**2 / variance[..., None]))
        points = self._measure(sets.moved, precision, movement, rest, sigma, *blocks)
        assumed = points.log_factors(variance) + k * np.log(variance) / 2
        base = log_fit - log_determinant / 2 - _total(assumed * sets.moved)
        return Evidence.of(sets.moved, base, LOG_SITES, self.sizes.by_site(points))

    def _together(self, sets: MovedSets, way: Way, pulls: Floats) -> Evidence:
        """u = F β + ε. The common motion among the β has the prior of one movement."""
        moved, terms, k = sets.moved, way.terms, pulls.shape[3]
        usual = (way.spread * way.roughness[:, None, None] ** 2)[:, None]
        precision = Whitening.of(usual + way.beyond[..., None, None] * np.eye(k), 0)
        loadings = (terms * moved[:, None])[:, :, None, :, None] * np.eye(k)[:, None]
        loadings = loadings.reshape(len(moved), -1, *pulls.shape[2:])
        columns = np.concatenate([pulls, sets.pulls_of(loadings)], axis=1)
        inverse = precision.inverse
        estimates, log_determinant, *blocks = sets.adjust(inverse, columns)

        # What the scatter's prior resists is what β has to explain.
        forces = np.moveaxis(inverse @ np.moveaxis(estimates, 1, 3), 3, 1)
        resisted = _rows(loadings) @ _rows(forces).mT
        prior = np.zeros(resisted[..., 1:].shape)
        diagonal_blocks(prior, k)[...] = Whitening.of(way.spread, 0).inverse[:, None]
        prior[:, :k, :k] = np.eye(k) / way.variance[:, None, None]
        normal = prior + (resisted[..., 1:] + resisted[..., 1:].mT) / 2
        covariance = np.asarray(np.linalg.inv(normal), dtype=float)
        coefficients = (covariance @ resisted[..., :1])[..., 0]
        field = terms.mT @ coefficients.reshape(len(moved), -1, k)
        scatter = estimates[:, 0] - np.einsum("sc,scnk->snk", coefficients, estimates[:, 1:])

        strains = precision.squared_distance(scatter)
        held = _total(strains) + np.einsum("si,sij,sj->s", coefficients, prior, coefficients)
        base, sigma, rest = self._fit(sets, scatter + field * moved[..., None], held)
        base -= (log_determinant + np.linalg.slogdet(normal)[1] - np.linalg.slogdet(prior)[1]) / 2
        shift = coefficients[:, :k] / sigma[:, None]
        common = Measurement.before_prior(covariance[:, :k, :k], shift, prior[:, :k, :k])
        base += self.sizes.log_factor(common) - common.log_factors(way.variance)

        mean = field / sigma[:, None, None]
        points = self._measure(moved, inverse, scatter, rest, sigma, *blocks)
        offset = np.einsum("snij,snj->sni", points.weight, mean * moved[..., None])
        points = Measurement(points.weight, points.pull + offset)
        of_member = Whitening.of(usual, 0).inverse
        # Where a field fades into the noise, its points have not moved.
        member = points.log_factor(of_member, mean)
        member += self.sizes.log_notable(points.posterior_mean(of_member, mean), points.weight)
        stray, assumed = self.sizes.log_factor(points), points.log_factor(inverse, mean)
        # Two members that conflict would each gain the whole conflict by straying. So a member
        # gains at most the strain in its own prior.
        most = assumed + strains / (2 * sigma[:, None] ** 2)
        stray = np.where(moved, np.minimum(stray, most + 2), stray)
        factors = np.logaddexp(math.log(1 - _STRAYS) + member, math.log(_STRAYS) + stray)
        assumed += precision.log_determinant / 2
        return Evidence.of(moved, base - _total(assumed * moved), np.zeros(1), factors[None])

    def _fit(
        self, sets: MovedSets, movement: Floats, held: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The likelihood's exponent, the standard deviation of unit weight, and W (d - u).

        With finite degrees of freedom the variance factor is integrated out: a t density.
        """
        weight, dof = self.weight, self.dof
        left = self.values - movement
        rest = self.pull - sets.pulls_of(movement[:, None])[:, 0]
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
        weight, pull = self.weight.blocks - absorbed, rest.copy()
        own = Measurement.before_prior(covariance[moved], estimate[moved], precision[moved])
        weight[moved], pull[moved] = own.weight, own.pull
        return Measurement(weight, pull / sigma[:, None, None])


def _rows(columns: Floats) -> Floats:
    return columns.reshape(*columns.shape[:2], -1)


def _total(values: Floats) -> Floats:
    return np.asarray(values.reshape(len(values), -1).sum(axis=1))
