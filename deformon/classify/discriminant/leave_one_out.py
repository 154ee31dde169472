"""Each training sample's distances to classes that were estimated without it, with no refit.

Take x out of its class c, and let u = x - μc and a = nc / (nc - 1). Then x lies at a u from the
new mean, and the scatter f Σ loses a u uᵀ. That is a rank-one update, so for any v

    vᵀ Σ'⁻¹ v = (f - 1) / f · (vᵀ Σ⁻¹ v + a (uᵀ Σ⁻¹ v)² / (f r))      (Sherman and Morrison)
    |Σ'|      = |Σ| r (f / (f - 1))ᵖ,   where r = 1 - a uᵀ Σ⁻¹ u / f

Here f is the covariance's degrees of freedom. A sample gets NaN if it is the only member of its
class, or if the covariance is singular without it.
"""

import numpy as np

from deformon.arrays import Floats
from deformon.classify.discriminant.classes import Distances, Moments, NormalClasses
from deformon.classify.discriminant.samples import Training
from deformon.statistics.mahalanobis import RANK_TOLERANCE


def mahalanobis(classes: NormalClasses, training: Training) -> Distances:
    """Each training sample's d², (g, n), and ln |Σ|, from the classes estimated without it."""
    values, truth, moments = training.values, training.truth, training.moments
    squared, log_determinants = classes.distances(values)
    own = truth, np.arange(len(truth))
    to_own, a = squared[own], _deletion_factors(moments)[truth]
    dof = moments.dof(classes.pooled)
    f = dof[0] if classes.pooled else dof[truth]
    r = 1 - a * to_own / f
    r[~(r > RANK_TOLERANCE) | (f <= values.shape[1])] = np.nan
    shrinkage = np.where(np.isnan(r), np.nan, (f - 1) / f)
    if classes.pooled:
        # The cosine rule gives uᵀ Σ⁻¹ (x - μₖ) from distances that are already known.
        products = squared - classes.between.take(truth, axis=1)
        products += to_own
        products *= np.sqrt(a / (f * r)) / 2
        squared += np.square(products, out=products)
        squared *= shrinkage
    else:
        squared[:, np.isnan(r)] = np.nan
        log_determinants = np.repeat(log_determinants, len(truth), axis=1)
        log_determinants[own] += np.log(r) - values.shape[1] * np.log(shrinkage)
    squared[own] = shrinkage * a**2 * to_own / r
    return Distances(squared, log_determinants)


def euclidean(classes: NormalClasses, training: Training) -> Distances:
    """The same for Euclidean distances, where only the mean of the sample's own class changes."""
    squared, log_determinants = classes.euclidean().distances(training.values)
    a = _deletion_factors(training.moments)[training.truth]
    squared[training.truth, np.arange(len(a))] *= a**2
    squared[:, np.isnan(a)] = np.nan
    return Distances(squared, log_determinants)


def _deletion_factors(moments: Moments) -> Floats:
    """a = nₖ / (nₖ - 1), (g,): how a sample's offset from its mean grows if it is left out."""
    return moments.counts / np.where(moments.counts > 1, moments.counts - 1, np.nan)
