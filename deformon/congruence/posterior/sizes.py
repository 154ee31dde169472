"""How far a point that moves is expected to move, and the evidence that it did.

What the rest of a network says about one movement u is a likelihood exp(hᵀu - uᵀPu / 2): a
`Measurement`. Its Bayes factor for "moved" is the mean of that over a prior on u.
"""

from dataclasses import dataclass, replace

import numpy as np

from deformon.arrays import Floats
from deformon.congruence.posterior.priors import PRIORS
from deformon.statistics.mahalanobis import Whitening


@dataclass(frozen=True)
class Measurement:
    """Likelihoods of movements, over any leading axes. P may be singular."""

    weight: Floats
    """P, (..., k, k)."""
    pull: Floats
    """h = P û, (..., k)."""

    @classmethod
    def before_prior(cls, covariance: Floats, mean: Floats, precision: Floats) -> "Measurement":
        """What is left of a posterior once its centred normal prior is taken out."""
        posterior = Whitening.of(covariance, 0).inverse
        return cls(posterior - precision, np.einsum("...ij,...j->...i", posterior, mean))

    def uncertain(self, dof: Floats | float) -> "Measurement":
        """Weakened to the evidence of a t density, for a variance known to `dof` degrees only."""
        if np.isinf(dof).all():
            return self
        ratio = np.maximum(Whitening.of(self.weight).squared_distance(self.pull) / dof, 1e-9)
        kept = (1 + self.pull.shape[-1] / dof) * np.log1p(ratio) / ratio
        return Measurement(self.weight, self.pull * np.sqrt(kept)[..., None])

    def log_factor(self, precision: Floats, mean: Floats | None = None) -> Floats:
        """log Bayes factor of u ~ N(mean, precision⁻¹) against u = 0."""
        pull, at_mean = self.pull, np.zeros(())
        if mean is not None:
            pull = self.pull - np.einsum("...ij,...j->...i", self.weight, mean)
            at_mean = np.einsum("...i,...i->...", self.pull + pull, mean)
        both = Whitening.of(self.weight + precision, 0)
        spread = both.log_determinant - Whitening.of(precision, 0).log_determinant
        return np.asarray((at_mean + both.squared_distance(pull) - spread) / 2)

    def posterior_mean(self, precision: Floats, mean: Floats) -> Floats:
        """Of u, under that same prior."""
        covariance = Whitening.of(self.weight + precision, 0).inverse
        pull = self.pull + np.einsum("...ij,...j->...i", precision, mean)
        return np.asarray(np.einsum("...ij,...j->...i", covariance, pull))

    def log_factors(self, variances: Floats) -> Floats:
        """The same for u ~ N(0, a I), with a first axis for the variances a.

        P + I / a is eliminated entry by entry, which for a million points is far quicker than
        factorising it.
        """
        k, least = self.pull.shape[-1], 1 / variances
        pull = list(np.moveaxis(self.pull, -1, 0))
        weight = [list(row) for row in np.moveaxis(self.weight, (-2, -1), (0, 1))]
        fit, determinant = np.zeros(()), np.ones(())
        for i in range(k):
            pivot = np.maximum(weight[i][i], 0) + least
            fit, determinant = fit + pull[i] ** 2 / pivot, determinant * pivot
            for j in range(i + 1, k):
                ratio = weight[i][j] / pivot
                pull[j] = pull[j] - ratio * pull[i]
                weight[j][j:] = [weight[j][m] - ratio * weight[i][m] for m in range(j, k)]
        return np.asarray((fit - np.log(determinant * variances**k)) / 2)


@dataclass(frozen=True)
class SizePrior:
    """A movement in any direction, as a sum of centred normal densities, one of them negative."""

    unit: float
    """The network's typical standard deviation, in metres."""
    variances: Floats
    weights: Floats

    @classmethod
    def of(cls, unit: float, k: int, largest: float = 0) -> "SizePrior":
        """The tail is stretched to the `largest` difference, which may be a blunder of metres."""
        *others, widest = PRIORS.other_sizes
        sizes, shares = np.array([*others, max(widest, largest / unit)]), PRIORS.other_shares
        # The usual density N(0, a) times (1 - exp(-|u|² / 2b))², which empties its middle.
        usual = PRIORS.usual_size**2 / k
        narrowed = 1 / (1 / usual + np.arange(3) / PRIORS.negligible_size**2)
        signed = np.array([1, -2, 1]) * (narrowed / usual) ** (k / 2)
        weights = np.concatenate([(1 - sum(shares)) * signed / signed.sum(), shares])
        return cls(unit, np.concatenate([narrowed, sizes**2 / k]) * unit**2, weights)

    @property
    def slight(self) -> "SizePrior":
        """For a network in which all movements are slight."""
        return replace(self, variances=self.variances * PRIORS.slight_size**2)

    @property
    def usual_variance(self) -> float:
        """Of one component of a usual movement."""
        return float(self.variances[0])

    def log_factor(self, measurement: Measurement) -> Floats:
        """log Bayes factor of "moved" against "stable" for one movement on its own."""
        variances = self.variances.reshape(-1, *[1] * (measurement.pull.ndim - 1))
        terms = measurement.log_factors(variances)
        largest = terms.max(axis=0)
        total = self.weights @ np.exp(terms - largest).reshape(len(terms), -1)
        return np.asarray(largest + np.log(total.clip(1e-9)).reshape(largest.shape))

    def log_notable(self, movements: Floats, weights: Floats) -> Floats:
        """The log weight that empties the middle of a prior, at movements with weights P.

        A movement is notable if it is large for the network, or for the point's own precision.
        """
        squares = np.einsum("...i,...i->...", movements, movements) / self.unit**2
        squares = np.maximum(
            squares, np.einsum("...i,...ij,...j->...", movements, weights, movements)
        )
        return np.asarray(np.log1p(-0.97 * np.exp(-squares / PRIORS.negligible_size**2)))
