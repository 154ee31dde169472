"""Under a given datum: a shift or rotation that all points share."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from deformon.arrays import Floats, any_axis, sample_of
from deformon.congruence.difference import congruence_test
from deformon.datum.defect import usual_parameters
from deformon.datum.definition import EpochPair
from deformon.statistics.mahalanobis import Whitening
from deformon.survey.covariance import PointCovariance
from deformon.survey.units import MM_PER_METRE
from deformon.transformations.s_transformation import STransformation
from deformon.transformations.similarity import datum_design, usable_parameters

_SAMPLE = 20_000  # points, which fix a common motion well enough


@dataclass(frozen=True)
class CommonMotion:
    """The weighted fit of the usual datum parameters to a pair's displacements."""

    size_mm: float
    """The mean length of the shared motion; 0 if it is not significant."""
    scatter: float
    """The `scatter_factor` of what it leaves."""

    @classmethod
    def of(cls, pair: EpochPair) -> "CommonMotion":
        """Points that lie three times as far off as the median are left out of the fit.

        Except for GNSS, the motion counts only if it explains half of the displacements.
        """
        campaign, sample = pair.campaign, sample_of(len(pair.marks), _SAMPLE)
        few = pair.difference.select(sample)
        variances, blocks = few.covariance.variances, few.covariance.blocks
        if (tested := any_axis(variances > 0)).sum() < 3:
            return cls(0, scatter_factor(few.values, blocks))
        usual = set.intersection(*(usual_parameters(campaign.frame.epochs[end]) for end in (0, -1)))
        positions = np.where(variances > 0, few.positions, np.nan)
        design = datum_design(positions, pair.axes, usable_parameters(usual, pair.axes))
        weights, kept = (variances > 0) / np.where(variances > 0, variances, 1), tested
        for _ in range(4):
            fit = STransformation.onto(design, weights * kept[:, None])
            left = fit.displacements(few.values)
            misfit = (left**2 * weights).sum(axis=1)
            kept = tested & (misfit <= max(9 * np.median(misfit[tested]), 9))
        spread = np.tensordot(fit.estimator, few.covariance.times(fit.estimator), ((0, 1), (0, 1)))
        whitening = Whitening.of(spread)
        quadratic_form = float(whitening.squared_distance(fit.parameters(few.values)))
        if isinstance(few.covariance, PointCovariance) and not campaign.gnss:
            quadratic_form /= 1 + kept.sum() / 2  # half of each point's variance may be shared
        test = congruence_test(quadratic_form, int(whitening.rank), few.dof, campaign.options.alpha)
        explains_most = misfit[kept].sum() < (few.values**2 * weights)[kept].sum() / 2
        size = np.linalg.norm((few.values - left)[kept], axis=1).mean() * MM_PER_METRE
        notable = test["rejected"] and (campaign.gnss or explains_most)
        return cls(float(size * notable), scatter_factor(left, blocks))


def scatter_factor(displacements: Floats, covariances: Floats) -> float:
    """By how much points scatter more than their standard deviations say.

    It is the root of the median of dᵀC⁻¹d over χ²'s own median, which the few that moved do not
    raise.
    """
    whitening = Whitening.of(covariances)
    tested = whitening.rank > 0
    medians = special.chdtri(np.arange(1, covariances.shape[-1] + 1), 0.5)
    ratios = whitening.squared_distance(displacements)[tested] / medians[whitening.rank[tested] - 1]
    return float(np.sqrt(np.median(ratios))) if tested.any() else 1.0
