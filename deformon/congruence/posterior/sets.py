"""The posterior as a sum over sets of moved points: prior times evidence, for the likely sets."""

import numpy as np

from deformon.arrays import Floats, Mask
from deformon.congruence.difference import Difference
from deformon.congruence.posterior.evidence import Likelihood
from deformon.congruence.posterior.mixture import any_moved
from deformon.congruence.posterior.places import places, regions, shared_errors
from deformon.congruence.posterior.prior import SetPrior
from deformon.congruence.posterior.search import sum_over_sets
from deformon.congruence.posterior.sizes import Measurement, SizePrior
from deformon.congruence.posterior.starts import starting_sets
from deformon.network.weight import PointWeight

_LARGE = 200


def sum_sets(
    difference: Difference, sizes: SizePrior, judged: Mask, settled: Mask, *, references: bool
) -> Floats:
    """p_moved of the `judged` points, given that of the others the `settled` ones moved."""
    n, k, p = difference.design.shape
    most = int(judged.sum()) - (-(-p // k) if judged.all() else 0)  # some must carry the datum
    if most <= 0:
        return np.zeros(judged.sum())

    weight, pull = difference.weight, difference.weight.times(difference.values)
    alone = sizes.log_factor(Measurement(weight.blocks, pull))
    misfit, where = np.log1p(alone - alone.min()), places(difference)
    if isinstance(weight, PointWeight) and where.any():
        weight = weight.sharing(shared_errors(difference, where, misfit))
    likelihood = Likelihood(difference.values, weight, difference.dof, sizes, where)
    areas = regions(where[judged], misfit[judged])
    prior = SetPrior.of(areas, most, references=references)

    def whole(sets: Mask) -> Mask:
        moved = np.tile(settled, (len(sets), 1))
        moved[:, judged] = sets
        return moved

    def score(sets: Mask) -> tuple[Floats, Floats]:
        if n > _LARGE and len(sets) > 1:  # together, all would be padded to the largest
            owns, switches = zip(*(score(one[None]) for one in sets), strict=True)
            return np.concatenate(owns), np.concatenate(switches)
        evidence = likelihood(whole(sets))
        own, switched = prior(sets)
        own += [way.own for way in evidence]
        switched += [way.switched[:, judged] for way in evidence]
        return np.logaddexp.reduce(own), np.logaddexp.reduce(switched)

    # In a large network a few good sets do: there, each point is judged given the rest.
    batch = int(np.clip(2000 // n, 2, 32))
    starts = starting_sets(difference, whole(areas) & judged, sizes.unit, max(1, batch // 4))
    total = sum_over_sets(score, starts[:, judged], batch, rounds=4 if n <= _LARGE else 1)
    if not isinstance(weight, PointWeight) or total.none_moved > 0.999:
        return total.probabilities
    weight, pull = difference.weight.without(np.flatnonzero(settled), difference.values, pull)
    single = sizes.log_factor(Measurement(weight.blocks, pull).uncertain(difference.dof))[judged]
    return total.probabilities * min(1, float(any_moved(single)) / (1 - total.none_moved))
