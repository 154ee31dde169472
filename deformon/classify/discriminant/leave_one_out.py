"""Each training sample's distances to classes that were estimated without it, with no refit.

Take x out of its class c, and let u = x - μc and a = nc / (nc - 1). Then x lies at a u from the
new mean, and the scatter f Σ loses a u uᵀ. That is a rank-one update, so for any v

    vᵀ Σ'⁻¹ v = (f - 1) / f · (vᵀ Σ⁻¹ v + a (uᵀ Σ⁻¹ v)² / (f r))      (Sherman and Morrison)
    |Σ'|      = |Σ| r (f / (f - 1))ᵖ,   where r = 1 - a uᵀ Σ⁻¹ u / f

A sample that its class cannot spare, the only member or one whose loss leaves the covariance
singular, gets NaN.
"""

import numpy as np

from deformon.arrays import Floats
from deformon.classify.discriminant.classes import Distances, Moments, NormalClasses
from deformon.classify.discriminant.samples import Training
from deformon.statistics.mahalanobis import RANK_TOLERANCE


def mahalanobis(classes: NormalClasses, training: Training) -> Distances:
    """The distances, and the determinants, of the rule without each sample."""
    values, truth, moments = training.values, training.truth, training.moments
    squared, log_determinants = classes.distances(values)
    own = truth, np.arange(len(truth))
    to_own, a = squared[own], _recession(moments)[truth]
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
    """With no covariance to update, only the sample's own mean moves."""
    squared, log_determinants = classes.euclidean().distances(training.values)
    a = _recession(training.moments)[training.truth]
    squared[training.truth, np.arange(len(a))] *= a**2
    squared[:, np.isnan(a)] = np.nan
    return Distances(squared, log_determinants)


def _recession(moments: Moments) -> Floats:
    """a = nₖ / (nₖ - 1): how much farther a class's mean is from a sample that has left it."""
    return moments.counts / np.where(moments.counts > 1, moments.counts - 1, np.nan)
