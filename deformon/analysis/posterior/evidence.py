"""How well each of S sets of moved points explains a difference, under each way of moving.

Every movement gets a normal prior as wide as a first estimate shows it to be, which makes the
integral over all movements exact, correlations included. One factor per point then exchanges
that prior for the real, heavy-tailed one (one step of expectation propagation).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deformon.analysis.posterior.adjustment import MovedSets
from deformon.analysis.posterior.places import shapes
from deformon.analysis.posterior.sizes import LOG_SITES, Measurement, SizePrior
from deformon.analysis.weight import Weight
from deformon.arrays import Floats, Mask
from deformon.covariance import diagonal_blocks
from deformon.statistics.mahalanobis import Whitening

# Points that move together, in a slide, a block or a bowl, differ from their common motion by
# these shares of its length: along it, and across it.
_ALONG, _ACROSS = 0.27, 0.12
_SMOOTH = 0.25  # what a smooth field usually leaves of that scatter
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
        """If the points of each set moved on their own, together, or in a smooth field."""
        sets = MovedSets.of(self.weight, moved)
        values, unit = self.values, self.sizes.unit
        shape = (len(moved), *values.shape)
        widest = min((10 * unit) ** 2 + (values**2).sum(axis=1).max(), (1e4 * unit) ** 2)
        vague = np.broadcast_to(np.eye(shape[2]) / widest, (*shape, shape[2]))
        pulls = np.broadcast_to(self.pull, shape)[:, None]
        first = sets.estimate(vague, pulls)[:, 0]
        motion, terms = _CommonMotion.of(first, moved, self.sizes), shapes(self.places, moved)
        on_their_own = self._on_their_own(sets, first, pulls)
        strays = ((motion.beyond > 0) & moved).sum(axis=1)
        if (strays > 20 + moved.sum(axis=1) / 4).all():  # no common motion could make up for them
            hopeless = Evidence(on_their_own.own - np.inf, on_their_own.switched - np.inf)
            return [on_their_own, hopeless, hopeless]
        return [
            on_their_own,
            self._together(sets, motion, pulls, terms[:, :1], np.ones(len(moved))),
            self._together(sets, motion, pulls, terms, self._roughness(sets, motion, first, terms)),
        ]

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

    def _together(
        self, sets: MovedSets, motion: "_CommonMotion", pulls: Floats, terms: Floats, rough: Floats
    ) -> Evidence:
        """u = F β + ε, for `terms` F of shape (S, terms, n) that act on each axis alike.

        The first term is the common motion, with the prior of one movement. The others, and
        `rough` times ε, have the variance of the usual scatter.
        """
        moved, k = sets.moved, pulls.shape[3]
        usual = (motion.scatter * rough[:, None, None] ** 2)[:, None]
        precision = Whitening.of(usual + motion.beyond[..., None, None] * np.eye(k), 0)
        loadings = (terms * moved[:, None])[:, :, None, :, None] * np.eye(k)[:, None]
        loadings = loadings.reshape(len(moved), -1, *pulls.shape[2:])
        columns = np.concatenate([pulls, sets.pulls_of(loadings)], axis=1)
        inverse = precision.inverse
        estimates, log_determinant, *blocks = sets.adjust(inverse, columns)

        # What the scatter's prior resists is what β has to explain.
        forces = np.moveaxis(inverse @ np.moveaxis(estimates, 1, 3), 3, 1)
        resisted = _rows(loadings) @ _rows(forces).mT
        prior = np.zeros(resisted[..., 1:].shape)
        diagonal_blocks(prior, k)[...] = Whitening.of(motion.scatter, 0).inverse[:, None]
        prior[:, :k, :k] = np.eye(k) / motion.variance[:, None, None]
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
        base += self.sizes.log_factor(common) - common.log_factors(motion.variance)

        mean = field / sigma[:, None, None]
        points = self._measure(moved, inverse, scatter, rest, sigma, *blocks)
        offset = np.einsum("snij,snj->sni", points.weight, mean * moved[..., None])
        points = Measurement(points.weight, points.pull + offset)
        member = points.log_factor(Whitening.of(usual, 0).inverse, mean)
        stray, assumed = self.sizes.log_factor(points), points.log_factor(inverse, mean)
        # Two members that conflict would each gain the whole conflict by straying. So a member
        # gains at most the strain in its own prior.
        most = assumed + strains / (2 * sigma[:, None] ** 2)
        stray = np.where(moved, np.minimum(stray, most + 2), stray)
        factors = np.logaddexp(math.log(1 - _STRAYS) + member, math.log(_STRAYS) + stray)
        assumed += precision.log_determinant / 2
        return Evidence.of(moved, base - _total(assumed * moved), np.zeros(1), factors[None])

    def _roughness(
        self, sets: MovedSets, motion: "_CommonMotion", first: Floats, terms: Floats
    ) -> Floats:
        """The share of the usual scatter that each set's smooth field leaves.

        It is estimated, for in a large set a wrong guess would cost something at every point.
        """
        members = sets.moved & (motion.beyond == 0)
        terms = terms * members[:, None]
        normal = terms @ terms.mT + 1e-3 * np.eye(terms.shape[1])
        left = first * members[..., None] - terms.mT @ np.linalg.solve(normal, terms @ first)
        misfit = _total(left * sets.pulls_of(left[:, None])[:, 0])
        spare = np.maximum(members.sum(axis=1) - terms.shape[1], 0)
        # What one member with the usual scatter would add to that misfit.
        each = np.einsum("sn,nij,sij->s", members + 1e-9, self.weight.blocks, motion.scatter)
        each = np.maximum(each / (members + 1e-9).sum(axis=1), 1e-9)
        excess = np.maximum(misfit - spare * first.shape[2], 0) * (spare > 0) / each
        return np.asarray(np.sqrt((excess + 3 * _SMOOTH**2) / (spare + 3)).clip(max=1))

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


@dataclass(frozen=True)
class _CommonMotion:
    """The widths of the normal priors for points that move together, from a first estimate."""

    variance: Floats
    """Of each component of the common motion, (S,)."""
    scatter: Floats
    """The covariance of the usual scatter about it, (S, k, k)."""
    beyond: Floats
    """The further variance that a stray needs, (S, n)."""

    @classmethod
    def of(cls, first: Floats, moved: Mask, sizes: SizePrior) -> "_CommonMotion":
        k, unit, weights = first.shape[2], sizes.unit, moved + 1e-12
        for _ in range(5):  # towards the spatial median, which a stray does not drag along
            centre = (weights[:, None] @ first)[:, 0] / weights.sum(axis=1, keepdims=True)
            apart = np.einsum("sni,sni->sn", *[first - centre[:, None]] * 2)
            weights = (moved + 1e-12) / np.sqrt(apart + 9 * unit**2)
        length = (centre**2).sum(axis=1)
        # A common motion that is lost in the noise has no direction.
        across = _ACROSS**2 * length + _ALONG**2 * np.maximum(0, 9 * unit**2 - length)
        along = (_ALONG**2 - _ACROSS**2) * centre[:, :, None] * centre[:, None]
        return cls(
            variance=np.maximum(sizes.usual_variance, length / k),
            scatter=across[:, None, None] * np.eye(k) + along,
            beyond=np.maximum(0, apart - 9 * (_ALONG**2 * length[:, None] + unit**2)),
        )


def _rows(columns: Floats) -> Floats:
    return columns.reshape(*columns.shape[:2], -1)


def _total(values: Floats) -> Floats:
    return np.asarray(values.reshape(len(values), -1).sum(axis=1))
