"""Each point's probability of having moved, given the whole network.

The model is d = G t + u + e. The datum t is integrated out by working on W; u is zero at a
stable point. `prior` says which points tend to move, `sizes` how far, `evidence` weighs a set
of moved points, and `sets` sums over them. Very many independent points form a `mixture`.
"""

import numpy as np

from deformon.arrays import Floats, Mask, any_axis
from deformon.congruence.difference import Difference
from deformon.congruence.posterior.mixture import fit_mixture
from deformon.congruence.posterior.sets import sum_sets
from deformon.congruence.posterior.sizes import SizePrior

SUSPECT = 0.49
"""From here on a point is kept out of the datum. It is just under a half, since of two points
that moved against each other each has a half, and they cannot both be in it."""


def moved_probability(difference: Difference, reference: Mask, *, whole: bool = True) -> Floats:
    """p_moved for each point; NaN for one that a given datum holds fixed.

    Unless the `whole` network is wanted, it is NaN too for the points that are no reference
    points, where those can be judged alone.

    Reference points are judged first, among themselves: however many other points move as one,
    they cannot outvote the points that were built to be stable.
    """
    judged = any_axis(difference.covariance.variances > 0) | bool(difference.design.size)
    probability = np.full(len(difference), np.nan)
    largest = np.sqrt(np.einsum("ni,ni->n", difference.values, difference.values).max())
    sizes = SizePrior.of(difference.typical_sigma, difference.values.shape[1], largest)
    reference = reference & judged
    if reference.any() and difference.defines_datum(reference):
        among = difference.select(reference)
        probability[reference] = _judge(among, sizes, probability[reference], references=True)
        judged &= ~reference & whole
    if judged.any():
        known = np.where(judged, np.nan, np.nan_to_num(probability))
        probability[judged] = _judge(difference, sizes, known, references=False)
    return probability.clip(0, 1)


def _judge(difference: Difference, sizes: SizePrior, known: Floats, *, references: bool) -> Floats:
    """p_moved of the points whose `known` probability is NaN, with the others taken as settled."""
    if difference.many_independent:
        return fit_mixture(difference, sizes, np.isnan(known), known < SUSPECT)
    return sum_sets(difference, sizes, np.isnan(known), known >= SUSPECT, references=references)
