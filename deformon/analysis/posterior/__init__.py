"""Each point's probability of having moved, given the whole network.

The model is d = G t + u + e. The datum t is integrated out by working on W; u is zero at a
stable point. `prior` says which points tend to move, `sizes` how far, `evidence` weighs a set
of moved points, and `search` sums over the sets.
"""

import numpy as np

from deformon.analysis.difference import Difference
from deformon.analysis.posterior.evidence import Likelihood
from deformon.analysis.posterior.mixture import any_moved, fit_mixture
from deformon.analysis.posterior.places import places, regions
from deformon.analysis.posterior.prior import SetPrior
from deformon.analysis.posterior.search import sum_over_sets
from deformon.analysis.posterior.sizes import Measurement, SizePrior
from deformon.analysis.posterior.starts import starting_sets
from deformon.arrays import Floats, Mask
from deformon.covariance import PointCovariance


def moved_probability(difference: Difference, reference: Mask) -> Floats:
    """p_moved for each point; NaN for one that a given datum holds fixed.

    Reference points are judged first, among themselves: however many other points move as one,
    they cannot outvote the points that were built to be stable.
    """
    judged = (difference.covariance.variances > 0).any(axis=1) | bool(difference.design.size)
    probability = np.full(len(difference), np.nan)
    sizes = SizePrior.of(difference.typical_sigma, difference.values.shape[1])
    reference = reference & judged
    if reference.any() and difference.defines_datum(reference):
        among = difference.select(reference)
        probability[reference] = _judge(among, sizes, probability[reference], references=True)
        judged &= ~reference
    if judged.any():
        known = np.where(judged, np.nan, np.nan_to_num(probability))
        probability[judged] = _judge(difference, sizes, known, references=False)
    return probability


def _judge(difference: Difference, sizes: SizePrior, known: Floats, *, references: bool) -> Floats:
    """p_moved of the points whose `known` probability is NaN, with the others taken as settled."""
    judged, settled = np.isnan(known), known >= 0.5
    n, k, p = difference.design.shape
    independent = isinstance(difference.covariance, PointCovariance)
    if difference.many_independent:
        return fit_mixture(difference, sizes, judged, known < 0.5)

    weight = difference.weight
    likelihood = Likelihood(difference, sizes, places(difference), weight.times(difference.values))
    alone = sizes.log_factor(Measurement(weight.blocks, likelihood.pull))
    areas = regions(likelihood.places[judged], np.log1p(alone - alone.min())[judged])
    must_stay = -(-p // k) if judged.all() else 0
    prior = SetPrior.of(areas, int(judged.sum()) - must_stay, references=references)

    def whole(sets: Mask) -> Mask:
        moved = np.tile(settled, (len(sets), 1))
        moved[:, judged] = sets
        return moved

    def score(sets: Mask) -> tuple[Floats, Floats]:
        evidence = likelihood(whole(sets))
        own, switched = prior(sets)
        own += [way.own for way in evidence]
        switched += [way.switched[:, judged] for way in evidence]
        return np.logaddexp.reduce(own), np.logaddexp.reduce(switched)

    # In a large network a few good sets do: there, each point is judged given the rest.
    batch = int(np.clip(2000 // n, 2, 40))
    starts = starting_sets(difference, whole(areas) & judged, sizes.unit, max(1, batch // 4))
    total = sum_over_sets(score, starts[:, judged], batch, rounds=4 if n <= 200 else 1)
    if not independent or total.none_moved > 0.999:
        return total.probabilities
    weight, pull = weight.without(np.flatnonzero(settled), difference.values, likelihood.pull)
    single = sizes.log_factor(Measurement(weight.blocks, pull).uncertain(difference.dof))[judged]
    return total.probabilities * min(1, any_moved(single) / (1 - total.none_moved))
