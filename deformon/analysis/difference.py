"""The difference of two epochs with its covariance: all that the tests and searches look at."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypedDict

import numpy as np

from deformon.analysis.datum import Datum, design_rank
from deformon.analysis.factorisation import rank_tolerance
from deformon.analysis.weight import Weight
from deformon.arrays import Floats, Mask
from deformon.statistics.distributions import f_critical
from deformon.statistics.mahalanobis import RANK_TOLERANCE
from deformon.statistics.point_tests import PointTests
from deformon.survey.covariance import Covariance, PointCovariance

MANY = 2000
"""Among more independent points than this, no one of them matters to the datum."""


class CongruenceTest(TypedDict):
    """dᵀ W d / h against F(1 - alpha; h, f). At rank h = 0 there is nothing to test."""

    statistic: float | None
    critical: float | None
    rank: int
    rejected: bool


def congruence_test(quadratic_form: float, rank: int, dof: float, alpha: float) -> CongruenceTest:
    if rank <= 0:
        return CongruenceTest(statistic=None, critical=None, rank=0, rejected=False)
    statistic, critical = max(float(quadratic_form), 0) / rank, float(f_critical(alpha, rank, dof))
    return CongruenceTest(
        statistic=statistic, critical=critical, rank=rank, rejected=statistic > critical
    )


@dataclass(frozen=True, eq=False)
class Difference:
    """d = G t + u + e: an unknown datum shift t, the movement u, and errors e of covariance C."""

    values: Floats
    """d, later minus earlier, (n, k); zero where a point lacks an axis."""
    present: Mask
    positions: Floats
    """From the network's centroid, (n, k)."""
    covariance: Covariance
    design: Floats
    """G, (n, k, p). Under a given datum p is 0."""
    dof: float = math.inf

    @cached_property
    def weight(self) -> Weight:
        return Weight.of(self.covariance, self.design, self.present)

    @property
    def tolerance(self) -> float:
        """For the rank of a point's block."""
        return max(RANK_TOLERANCE, rank_tolerance(self.covariance.rounding, 10))

    @property
    def many_independent(self) -> bool:
        return isinstance(self.covariance, PointCovariance) and len(self) > MANY

    @cached_property
    def typical_sigma(self) -> float:
        """The median standard deviation of a coordinate; in the centroid datum if that is open."""
        blocks = self.covariance.blocks
        if not self.many_independent:
            blocks = Datum.on(self.design, np.ones(len(self))).blocks(self.covariance)
        axes = (np.einsum("nii->ni", blocks) > 0) @ np.ones(blocks.shape[1])
        if not axes.any():
            return float(np.sqrt(self.covariance.variances.max())) or 1.0
        return float(np.sqrt(np.median(np.einsum("nii->n", blocks)[axes > 0] / axes[axes > 0])))

    def __len__(self) -> int:
        return len(self.values)

    def select(self, points: Mask) -> "Difference":
        """The same difference on some of its points."""
        if points.all():
            return self
        return replace(
            self,
            values=self.values[points],
            present=self.present[points],
            positions=self.positions[points],
            covariance=self.covariance.select(np.flatnonzero(points)),
            design=self.design[points],
        )

    def with_values(self, values: Floats) -> "Difference":
        """Other displacements on the same network, without factorising it again."""
        other = replace(self, values=values)
        vars(other).update(weight=self.weight, typical_sigma=self.typical_sigma)
        return other

    def defines_datum(self, points: Mask) -> bool:
        """Whether these points determine every datum parameter that all of them do."""
        return design_rank(self.design[points]) == design_rank(self.design)

    def tests_in(self, datum: Datum) -> PointTests:
        blocks = datum.blocks(self.covariance)
        return PointTests.of(datum.displacements(self.values), blocks, self.dof, self.tolerance)

    def global_test(self, alpha: float) -> CongruenceTest:
        quadratic_form = np.vdot(self.values, self.weight.times(self.values))
        return congruence_test(float(quadratic_form), self.weight.rank, self.dof, alpha)
