"""Learn the noise of a series from the series itself.

Each axis of each point has a noise model: one of about 40 shapes, times a factor. Its likelihood
is the restricted one, in which the offsets and a velocity are free. So that movement is not taken
for noise, a point may also claim the terms of a first guess at its course, each at its price.

Most points of a site share one model, and a few have their own. So a short series borrows its noise
from the others, and a long one shows it alone.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import special

from deformon.arrays import Floats, Integers, diagonals, sample_of
from deformon.kinematics.noise import SeriesNoise, correlation_times, semivariances, with_white
from deformon.kinematics.normal_points import NormalPoints
from deformon.kinematics.selection import LEVEL, chance_of_noise, choose_terms, price
from deformon.kinematics.terms import Terms, line, offsets
from deformon.kinematics.time_series import ENOUGH_TO_LEARN, LOG_READINGS, TimeSeries
from deformon.statistics.mahalanobis import Whitening


@dataclass(frozen=True)
class NoisePriors:
    """What is believed of the errors beforehand. Factors are of the stated standard deviation."""

    as_stated: float = 0.5
    """The probability that a site's errors are white, and as large as stated."""
    kinds: tuple[float, float, float, float] = (0.25, 0.3, 0.25, 0.2)
    """Otherwise: that they are white, AR(1), flicker noise, or have a random walk."""
    factor_spread: float = 1.0
    """The standard deviation of the factor's logarithm, about ln 1.3, in a t distribution."""
    short_factors: tuple[float, float] = (0.5, 4.0)
    """The bounds on the factor under ten epochs, so that noise cannot swallow a movement. Under
    30 epochs the upper one still holds for errors that last."""
    long_factors: tuple[float, float] = (1 / 16, 256.0)
    between_points: float = 0.35
    """At even odds the points share the factor, or their logarithms scatter by this."""
    own_model: tuple[float, float] = (0.01, 0.05)
    """The probability that a point has nothing in common with the others: short, and long."""
    stated_counts_for: int = ENOUGH_TO_LEARN
    """With c readings, the variance is at least this over c times the stated one."""
    model_error: float = 0.03
    """The variance of the logarithm of a velocity's variance that no data remove."""
    fewest_dof: float = 16.0


PRIORS = NoisePriors()

_SAMPLE = 24  # points that choose among all the shapes
_SHAPES_KEPT = 8  # for the other points
_MOST_SCATTER_DOF = 40  # more would let the shortest lag outvote the long ones, which matter


def learn_noise(
    series: TimeSeries,
    points: NormalPoints,
    common: Terms,
    dof: float,
    *,
    stated: bool,
    dated: bool,
) -> SeriesNoise:
    """The posterior noise of each axis; or exactly the stated one, where that is likelier than not.

    common: terms, (1, q), that are free for every point, for the site as a whole shows them.
    dof: of the stated precision.
    stated: False if the series' variances are only a first figure from its own scatter.
    """
    models = _Models.of(series.days, stated=stated)
    evidence = _Evidence(series, points, common, dated)
    # Points with many readings say most; among equals the choice is random but always the same.
    lots = np.random.default_rng(0).random(len(series))
    sample = np.sort(np.argsort(lots / series.counts.max(axis=1).clip(1) ** 2)[:_SAMPLE])
    likelihood, spreads = evidence.of(sample, models)
    site = models.of_site(likelihood)
    if len(sample) < len(series):
        shares = models.of_points(likelihood, site).sum(axis=(0, 1, 3)) + models.standbys
        kept = np.sort(np.argsort(-shares)[:_SHAPES_KEPT])
        models, site = models.only(kept), site[..., kept, :]
    parts = []
    for part in points.parts(2) if len(sample) < len(series) else [slice(None)]:
        if part.stop:
            likelihood, spreads = evidence.of(part, models)
        parts.append(models.summed_up(models.of_points(likelihood, site), spreads, dof))
    variances, dofs = map(np.concatenate, zip(*parts, strict=True))
    least = stated * (PRIORS.stated_counts_for / series.counts.clip(1)).clip(max=1)
    least = np.maximum(least, (series.rounding / series.sigmas) ** 2)
    variances[..., 0] += (least - variances @ models.about_the_mean - 1e-9).clip(0)
    return SeriesNoise(models.times, variances, dofs)


@dataclass(frozen=True, eq=False)
class _Models:
    """M shapes, of which the first is white, times F factors."""

    times: Floats
    about_the_mean: Floats
    """The variance that each part of the noise gives the readings about their mean, (1 + J,)."""
    shapes: Floats
    """(M, 1 + J), each with unit variance about the mean."""
    factors: Floats
    """Their squares, (F,)."""
    prior: Floats
    """(M, F), but for the stated model's own share."""
    as_stated: float
    own_model: float
    standbys: Floats
    """Large for the shapes that any point may claim, whatever the site's are, (M,)."""

    @classmethod
    def of(cls, days: Floats, *, stated: bool) -> "_Models":
        times, long = correlation_times(days), len(days) >= ENOUGH_TO_LEARN
        few = days[sample_of(len(days), 100)]
        about = semivariances(times, np.abs(few - few[:, None])[np.triu_indices(len(few), 1)]).mean(
            0
        )
        white, *parts = np.eye(1 + len(times))
        flicker, walk = sum(parts) * np.log(times[1] / times[0]), parts[-1]
        # Two neighbouring parts stand for a correlation time between theirs.
        brief = parts[: max(len(parts) - 3, 1)]
        between = [(one + other) / 2 for one, other in pairwise(parts[: len(brief) + 1])]
        kinds = [
            [white],
            [white + size * part for part in brief for size in (0.1, 0.4, 2, 100)]
            + [white + size * part for part in between for size in (1, 100)],
            [white + size * flicker for size in (0.008, 0.025, 0.07, 0.2, 0.6, 5)],
            [white + 0.15 * flicker + size * walk for size in (3, 15, 80)]
            + [white + size * walk for size in (1, 2.5, 6, 15, 40, 150, 30 * len(days))],
        ]
        shapes = np.concatenate(kinds)
        shares = np.concatenate(
            [[p / len(x)] * len(x) for p, x in zip(PRIORS.kinds, kinds, strict=True)]
        )
        low, high = np.log2(PRIORS.long_factors if long else PRIORS.short_factors)
        logs = np.arange(8 * low, 8 * high + 1) / 8 * math.log(2)
        density = (1 + ((logs - math.log(1.3)) / PRIORS.factor_spread) ** 2 / 2) ** -1.5
        prior = np.outer(shares, density / density.sum())
        if stated and len(days) < LOG_READINGS:
            prior[1:, logs > math.log(PRIORS.short_factors[1]) + 1e-9] = 1e-300
        standbys = np.zeros(len(shapes))
        standbys[[0, 4 * (1 + len(brief) // 2), -13, -1]] = np.inf
        return cls(
            times,
            about,
            shapes / (shapes @ about)[:, None],
            np.exp(2 * logs),
            prior,
            PRIORS.as_stated * stated,
            PRIORS.own_model[long],
            standbys,
        )

    def only(self, shapes: Integers) -> "_Models":
        return replace(self, shapes=self.shapes[shapes], prior=self.prior[shapes])

    def of_site(self, likelihood: Floats) -> Floats:
        """For each axis, the posterior of the site's model, (2, k, M, F): that the points share
        it exactly, and that their factors scatter about it."""
        prior = np.stack([self.prior, self.prior]) * (1 - self.as_stated) / 2
        prior[0, 0, self.factors == 1] += self.as_stated
        logs = np.log(self._given_site(likelihood)).sum(axis=1) + np.log(prior)[:, None]
        return np.asarray(special.softmax(logs, axis=(0, 2, 3)))

    def of_points(self, likelihood: Floats, site: Floats) -> Floats:
        """The posterior of each axis's own model, (n, k, M, F)."""
        exact, scattered = site[:, None] / self._given_site(likelihood)
        own = self.own_model * (exact + scattered).sum(axis=(2, 3), keepdims=True) * self.prior
        posterior = likelihood * ((1 - self.own_model) * (exact + scattered @ self._scatter) + own)
        return np.asarray(posterior / posterior.sum(axis=(2, 3), keepdims=True))

    def summed_up(self, posterior: Floats, spreads: Floats, dof: float) -> tuple[Floats, Floats]:
        """One noise for each axis, and its degrees of freedom.

        A velocity's variance u is taken to have a scaled inverse χ² distribution. Its scale is
        1 / E(1 / u), so the models are averaged with the weights 1 / u; and its degrees of freedom
        are 2 / var(ln u). `spreads` are the u of each shape at the factor 1, (n, k, M).
        """
        logs, by_shape = np.log(self.factors), np.log(spreads)
        share, first, second = (posterior @ logs**power for power in range(3))
        mean = (first + share * by_shape).sum(axis=2)
        variance = (second + 2 * first * by_shape + share * by_shape**2).sum(axis=2) - mean**2
        total = (posterior @ (1 / self.factors) / spreads).sum(axis=2, keepdims=True)
        variances = (share / spreads / total) @ self.shapes
        dofs = (2 / (variance + PRIORS.model_error)).clip(PRIORS.fewest_dof)
        stands = (posterior[:, :, 0, self.factors == 1][..., 0] > 0.5) & (self.as_stated > 0)
        variances[stands], dofs[stands] = self.shapes[0], dof
        return variances, dofs

    @property
    def _scatter(self) -> Floats:
        """The probability of a point's factor, by the site's, (F, F)."""
        logs = np.log(self.factors) / 2 / PRIORS.between_points
        return np.asarray(special.softmax(-((logs - logs[:, None]) ** 2) / 2, axis=1))

    def _given_site(self, likelihood: Floats) -> Floats:
        """Each axis's likelihood under each model of the site, (2, n, k, M, F)."""
        own = (likelihood * self.prior).sum(axis=(2, 3), keepdims=True)
        shared = np.stack([likelihood, likelihood @ self._scatter.T])
        return np.asarray((1 - self.own_model) * shared + self.own_model * own)


@dataclass(frozen=True, eq=False)
class _Evidence:
    series: TimeSeries
    points: NormalPoints
    common: Terms
    dated: bool

    def of(self, chosen: Integers | slice, models: _Models) -> tuple[Floats, Floats]:
        """The likelihood of each model, (n, k, M, F), as a share of the largest; and the variance
        of the velocity under each shape, (n, k, M)."""
        points, scatter = self.points[chosen], self.series.scatter[chosen]
        counts, interval = self.series.counts[chosen], _intervals(points)
        common = self.common[np.zeros(len(points), dtype=np.intp)]
        fixed = Terms.joined([offsets(points), line(points), common])
        guess = self._first_guess(
            points,
            fixed,
            models.times,
            np.where(counts >= ENOUGH_TO_LEARN, scatter.clip(max=PRIORS.short_factors[1]), 1),
        )
        design = Terms.joined([fixed, guess]).at(points.days, points.spread)
        logs, spreads, rank, gains, left = _restricted(
            points,
            design,
            fixed.kinds.shape[1],
            fixed.kinds.shape[1] - self.common.kinds.shape[1] - 1,
            models,
        )
        factors, log_factors = models.factors, np.log(models.factors)

        # -2 ln L, with as many of the guessed terms as pay. A large one is the less likely.
        used = (points.weights > 0).sum(axis=2)
        left = left + gains.sum(axis=3)
        least, prices = left[..., None] / factors, price(guess.shares, 1)
        paid = np.zeros(least.shape)
        for term in range(gains.shape[3]):
            own = np.flatnonzero(guess.kinds[:, term])
            gain, cost = gains[own, ..., term], prices[own, term, None, None]
            size = np.log(gain.clip(1e-30) / cost)[..., None] - log_factors
            paid[own] += cost[..., None] + size.clip(0)
            left[own] -= gain
            least[own] = np.minimum(least[own], left[own, ..., None] / factors + paid[own])
        least += logs[..., None] + (used - rank)[..., None, None] * log_factors

        # Means hide the shortest lags, which the readings' own scatter makes up for.
        lags = semivariances(models.times, interval[:, None] * [1, 2]) @ models.shapes.T
        expected = ((4 * lags[:, 0] - lags[:, 1]) / 3)[:, None, :, None] * factors
        ratios = np.nan_to_num(scatter**2, nan=1).clip(1e-12)[..., None, None] / expected
        weight = ((counts - used) / 2).clip(max=_MOST_SCATTER_DOF)[..., None, None]
        if weight.any():
            least += weight * (ratios - np.log(ratios))
        least -= least.min(axis=(2, 3), keepdims=True)
        return np.exp(-least.clip(max=1200) / 2), spreads

    def _first_guess(
        self, points: NormalPoints, fixed: Terms, times: Floats, scatter: Floats
    ) -> Terms:
        """The course under errors of this (n, k) scatter, with mild flicker in a long series."""
        mild = (
            np.array([1.0, *[0.1] * len(times)])
            if points.readings.max() > 1
            else np.eye(1 + len(times))[0]
        )
        noise = SeriesNoise(
            times, scatter.clip(0.05)[..., None] ** 2 * mild, np.full(scatter.shape, np.inf)
        )
        chance, _ = chance_of_noise(points, noise, fixed, dated=self.dated)
        return choose_terms(points, noise, fixed, chance < LEVEL, dated=self.dated)


def _intervals(points: NormalPoints) -> Floats:
    """Each point's mean interval within its runs, (n,), in days."""
    gaps = (points.readings - 1).clip(0).sum(axis=1)
    return np.asarray((points.last - points.first).sum(axis=1) / gaps.clip(1))


def _restricted(
    points: NormalPoints, design: Floats, fixed: int, slope: int, models: _Models
) -> tuple[Floats, Floats, Integers, Floats, Floats]:
    """Fit the (n, k, q, B) design under each shape. Its first columns are `fixed`, and the one at
    the index `slope` is the line.

    Returns ln |V| + ln |ZᵀV⁻¹Z| of the fixed columns, and the line's variance, both (n, k, M);
    their rank, (n, k); the χ² that each further column takes in turn, (n, k, M, q - fixed); and
    the χ² that is left, (n, k, M).
    """
    (n, k, q, size), count = design.shape, len(models.shapes)
    columns = np.concatenate([design, points.values[:, :, None]], axis=2)
    columns *= (points.weights > 0)[:, :, None]
    logs, products = np.empty((n, k, count)), np.empty((n, k, count, q + 1, q + 1))
    for part in points.parts(count):
        kernels = points[part].correlations(models.times).reshape(-1, len(models.times), size**2)
        lasting = (models.shapes[:, 1:] @ kernels).reshape(-1, 1, count, size, size)
        # The factor of [[V, Z], [Zᵀ, huge]] has L⁻¹Z in its last rows, for a batch in one call.
        bordered = np.zeros((len(kernels), k, count, size + q + 1, size + q + 1))
        bordered[..., :size, :size], bordered[..., size:, :size] = lasting, columns[part, :, None]
        diagonals(bordered)[..., size:] = 1e60
        with_white(bordered[..., :size, :size], models.shapes[:, :1], points.weights[part, :, None])
        factor = np.linalg.cholesky(bordered)
        logs[part] = 2 * np.log(diagonals(factor)[..., :size]).sum(axis=3)
        products[part] = factor[..., size:, :size] @ factor[..., size:, :size].mT
    normal = Whitening.of(products[..., :q, :q])
    gains, own = normal.apply(products[..., q, :q]) ** 2, normal.diagonal[..., :fixed]
    rank, own = (own[:, :, 0] > 0).sum(axis=2), np.where(own > 0, own, 1)
    left = (products[..., q, q] - gains.sum(axis=3)).clip(0)
    return logs - 2 * np.log(own).sum(axis=3), own[..., slope] ** 2, rank, gains[..., fixed:], left
