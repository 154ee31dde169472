"""The epochs' variance factors: pooled for each change as in `compare`, and for a whole series."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from deformon.analysis.precision import Pooling, pool_variances
from deformon.analysis.series.anchor import Anchor
from deformon.analysis.settings import Settings
from deformon.arrays import Floats, Integers
from deformon.survey.epoch import Epoch


def pooling_of(epochs: tuple[Epoch, ...], earlier: int, later: int, anchor: Anchor) -> Pooling:
    """As `compare` would pool these two epochs."""
    match = replace(anchor.pair.match, epochs=(epochs[earlier], epochs[later]))
    return pool_variances(match, anchor.pair.settings)


def pair_factors(
    epochs: tuple[Epoch, ...], earlier: Integers, anchor: Anchor
) -> tuple[Floats, Floats, Floats]:
    """The factors a, b of C_d = a C1 + b C2, and the degrees of freedom.

    `earlier` (T, m) is the epoch that each observation is compared with.
    """
    facts = [(epoch.variance_factor, epoch.dof) for epoch in epochs]
    example = {fact: index for index, fact in enumerate(facts)}
    kinds = np.array([example[fact] for fact in facts])
    cases, case = np.unique(kinds[earlier] * len(epochs) + kinds[:, None], return_inverse=True)
    poolings = [
        pooling_of(epochs, first, second, anchor)
        for first, second in zip(*np.divmod(cases, len(epochs)), strict=True)
    ]
    a, b, dof = np.array([(*pooling.factors, pooling.dof) for pooling in poolings]).T
    case = case.reshape(earlier.shape)
    return a[case], b[case], dof[case]


def series_factors(epochs: tuple[Epoch, ...], settings: Settings) -> tuple[Floats, float, Integers]:
    """A factor for each epoch's covariance, the degrees of freedom, and the epochs not pooled.

    Weights from each epoch's own variance factor would be noisy, and a trend too sure of itself.
    """
    v = np.array([epoch.variance_factor or np.nan for epoch in epochs])
    f = np.array([epoch.dof or np.inf for epoch in epochs])
    nobody = np.zeros(0, dtype=np.intp)
    if settings.variance == "apriori":
        return 1 / v, math.inf, nobody
    if np.isinf(f).all():
        return np.ones(len(v)), math.inf, nobody
    separate = np.ones(len(v)), float(2 / np.mean(1 / f))
    if settings.variance == "separate" or not np.isfinite(v + f).all():
        return *separate, nobody
    below = special.fdtr(f, f.sum(), v / np.median(v * f / special.chdtri(f, 0.5)))
    alike = np.minimum(below, 1 - below) > settings.alpha / 2 / len(v)
    alike |= settings.variance == "pooled"
    if alike.sum() < 2:
        return *separate, np.flatnonzero(~alike)
    pooled = np.average(v[alike], weights=f[alike])
    return np.where(alike, pooled / v, 1), float(f[alike].sum()), np.flatnonzero(~alike)
