"""From distances to decisions: the distance rules, and the Bayes rule with priors and costs."""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats, Integers
from deformon.classify.discriminant.classes import Distances, NormalClasses
from deformon.statistics.bayes import bayes_error


@dataclass(frozen=True)
class Rule:
    """A decision rule: `name` is "bayes", "distance" or "euclidean".

    `priors`, (g,), add up to 1. `costs`, (g, g), are by true class (rows) and decision (columns).
    """

    name: str
    priors: Floats
    costs: Floats

    @property
    def weighs_costs(self) -> bool:
        """Whether some mistakes cost more than others."""
        return bool(np.ptp(self.costs[~np.eye(len(self.costs), dtype=bool)]))

    def posteriors(self, distances: Distances) -> Floats:
        """P(k | x) ∝ priorₖ |Σₖ|^(-1/2) exp(-d²ₖ / 2), of shape (g, n)."""
        logarithms = self._log_densities(distances)
        # Relative to the largest, a sample far from every class does not give 0 / 0.
        logarithms -= logarithms.max(axis=0)
        weights = np.exp(logarithms, out=logarithms)
        weights /= weights.sum(axis=0)
        return weights

    def scores(self, distances: Distances) -> Floats:
        """Scores (g, n). Each sample is assigned to the class with its highest score.

        The distance rules score -d². The Bayes rule scores minus the logarithm of the expected
        cost ∑ⱼ P(j | x) cⱼₖ of choosing class k. If all mistakes cost the same, it scores
        ln priorₖ - (ln |Σₖ| + d²ₖ) / 2, which leads to the same decisions.
        """
        if self.name != "bayes":
            return -distances.squared
        if not self.weighs_costs:
            return self._log_densities(distances)
        expected_costs = self.costs.T @ self.posteriors(distances)
        return np.asarray(-np.log(np.maximum(expected_costs, np.finfo(float).tiny)))

    def _log_densities(self, distances: Distances) -> Floats:
        constants = np.log(self.priors)[:, None] - distances.log_determinants / 2
        return np.asarray(constants - distances.squared / 2)

    def error_rate(self, classes: NormalClasses) -> float | None:
        """The share of wrong decisions if the classes are exactly as stated.

        It has a closed form for two classes with one covariance, at distance D:

            p₁ Φ(-D/2 + t/D) + p₂ Φ(-D/2 - t/D),   t = ln(p₂ c₂₁ / (p₁ c₁₂))

        With equal priors and costs that is Φ(-D/2), the Bayes error of the stability rule.
        """
        if len(classes.means) > 2 or not classes.pooled:
            return None
        gap = classes.means[0] - classes.means[1]
        stakes = self.priors * self.costs.sum(axis=1)
        if not gap.any():  # the same class is always chosen
            return float(self.priors[stakes.argmin()])
        if self.name == "euclidean":  # only the scatter along the line of the means matters
            distance = gap @ gap / np.sqrt(gap @ classes.covariances[0] @ gap)
        else:
            distance = np.sqrt(classes.whitenings[0].squared_distance(gap))
        shift = np.log(stakes[1] / stakes[0]) / distance
        # Each class errs as if its rival were its mirror image in the boundary.
        mirrored = distance + 2 * np.array([-shift, shift])
        beyond = bayes_error(np.abs(mirrored))
        return float(self.priors @ np.where(mirrored < 0, 1 - beyond, beyond))


def first_highest(scores: Floats, margin: float) -> Integers:
    """For scores (g, n), the first class within `margin` of the highest; -1 where they are NaN."""
    highest = scores >= scores.max(axis=0) - margin
    # Several times as fast as argmax, which is slow along a short axis.
    countdown = (highest * np.arange(len(scores), 0, -1, dtype=np.int16)[:, None]).max(axis=0)
    return np.where(countdown, len(scores) - countdown, -1).astype(np.intp)
