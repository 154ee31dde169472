"""Iterative weighted similarity transformation (Chen 1983): the L1 datum, then point F-tests."""

import numpy as np

from deformon.analysis.datum import Datum
from deformon.analysis.difference import Difference
from deformon.arrays import Floats, Mask
from deformon.statistics.point_tests import PointTests


def iwst(difference: Difference, alpha: float, iterations: int = 200) -> tuple[Mask, Floats]:
    """The points that pass the F-test in the L1 datum, and every point's test statistic."""
    datum = least_absolute_datum(difference, iterations)
    tests = PointTests.of(
        datum.displacements(difference.values),
        datum.blocks(difference.covariance),
        difference.dof,
        difference.tolerance,
    )
    return ~tests.f_test(alpha), np.nan_to_num(tests.f_statistic)


def least_absolute_datum(difference: Difference, iterations: int) -> Datum:
    """The datum in which the displacements' lengths have the least sum.

    Lengths rather than components, so that the result does not depend on how the axes lie.
    Weights are 1 / (|d| + c). A constant c of the order of the noise, as is usual, keeps one
    point from taking all the weight, and with it a variance of nearly zero.
    """
    k = difference.values.shape[1]
    spread = np.einsum("nii->n", difference.weight.blocks)
    constant = 0.5 * np.sqrt(k / np.median(spread[spread > 0])) if spread.any() else 1.0
    weights, previous = np.ones(len(difference)), np.inf * np.ones(len(difference))
    for _ in range(iterations):
        datum = Datum.on(difference.design, weights)
        lengths = np.linalg.norm(datum.displacements(difference.values), axis=1)
        if np.abs(lengths - previous).max() < 1e-3 * constant:
            break
        weights, previous = 1 / (lengths + constant), lengths
    return datum
