"""How far a point that moves is expected to move, and the evidence that it did.

What the rest of a network says about one movement u is a likelihood exp(hᵀu - uᵀPu / 2): a
`Measurement`. Its Bayes factor for "moved" is the mean of that over a prior on u.
"""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats
from deformon.statistics.mahalanobis import Whitening

# Sizes are in units of the network's typical standard deviation. A network is designed so that
# movements of concern are several times that: the usual size, with little inside the noise.
# The tail falls slowly, for a slide of 460 mm may lie beside one of 15 mm.
_USUAL_SIZE, _NOISE = 6.0, 2.0
_OTHER_SIZES = (2.8, 15, 80, 500, 4000)
# One site's movements tend to be alike. Rows: sites of small, usual and large movements.
# Columns: the shares of the usual size and of the others.
LOG_SITES = np.log([0.06, 0.76, 0.18])
_SHARES = np.array(
    [
        [0.20, 0.75, 0.03, 0.015, 0.004, 0.001],
        [0.927, 0.003, 0.04, 0.02, 0.008, 0.002],
        [0.25, 0.02, 0.40, 0.25, 0.06, 0.02],
    ]
)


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

        |I + aP| and the adjugate of I + aP are polynomials in a, so each further variance costs
        a few multiplications rather than a factorisation.
        """
        weight, pull, k = self.weight, self.pull, self.pull.shape[-1]
        trace = np.einsum("...ii->...", weight)
        square = np.einsum("...i,...i->...", pull, pull)
        determinant, adjugate = [trace], [square]
        if k > 1:
            turned = np.einsum("...ij,...j->...i", weight, pull)
            along = np.einsum("...i,...i->...", pull, turned)
            minors = (trace**2 - np.einsum("...ij,...ij->...", weight, weight)) / 2
            determinant.append(minors)
            adjugate.append(trace * square - along)
        if k > 2:
            (a, b, c), (_, d, e), (_, _, f) = np.moveaxis(weight, (-2, -1), (0, 1))
            determinant.append(a * (d * f - e * e) - b * (b * f - e * c) + c * (b * e - d * c))
            across = np.einsum("...i,...i->...", turned, turned)
            adjugate.append(minors * square - trace * along + across)
        spread, fit = np.zeros(()), np.zeros(())
        for of_determinant, of_adjugate in zip(determinant[::-1], adjugate[::-1], strict=True):
            spread = (spread + np.maximum(of_determinant, 0)) * variances
            fit = (fit + np.maximum(of_adjugate, 0)) * variances
        return np.asarray((fit / (1 + spread) - np.log1p(spread)) / 2)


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
        others = np.array([*_OTHER_SIZES[:-1], max(_OTHER_SIZES[-1], largest / unit)])
        # The usual density N(0, a) times (1 - exp(-|u|² / 2b))², which empties its middle.
        usual = _USUAL_SIZE**2 / k
        narrowed = 1 / (1 / usual + np.arange(3) / _NOISE**2)
        signed = np.array([1, -2, 1]) * (narrowed / usual) ** (k / 2)
        variances = np.concatenate([narrowed, others**2 / k])
        weights = np.hstack([_SHARES[:, :1] * signed / signed.sum(), _SHARES[:, 1:]])
        return cls(unit, variances * unit**2, weights)

    @property
    def usual_variance(self) -> float:
        """Of one component of a usual movement."""
        return float(self.variances[0])

    def log_factor(self, measurement: Measurement) -> Floats:
        """log Bayes factor of "moved" against "stable" for one movement on its own."""
        return self._mixed(measurement, np.exp(LOG_SITES) @ self.weights)

    def log_notable(self, movements: Floats, weights: Floats) -> Floats:
        """The log weight that empties the middle of a prior, at movements with weights P.

        A movement is notable if it is large for the network, or for the point's own precision.
        """
        squares = np.einsum("...i,...i->...", movements, movements) / self.unit**2
        squares = np.maximum(
            squares, np.einsum("...i,...ij,...j->...", movements, weights, movements)
        )
        return np.asarray(np.log1p(-0.97 * np.exp(-squares / _NOISE**2)))

    def by_site(self, measurement: Measurement) -> Floats:
        """The same with a first axis for the kind of site."""
        return self._mixed(measurement, self.weights)

    def _mixed(self, measurement: Measurement, weights: Floats) -> Floats:
        variances = self.variances.reshape(-1, *[1] * (measurement.pull.ndim - 1))
        terms = measurement.log_factors(variances)
        largest = terms.max(axis=0)
        return np.asarray(largest + np.log(np.tensordot(weights, np.exp(terms - largest), 1)))
