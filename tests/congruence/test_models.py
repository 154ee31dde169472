"""Models of movement in space, as design matrices of any rank."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.accuracy import difference_of
from deformon.statistics.point_tests import PointTests, minimal_detectable
from tests.helpers.simulated import free_pair


@pytest.mark.parametrize("per_point", [False, True])
def test_a_model_lowers_the_quadratic_form_as_much_as_freeing_its_points_does(per_point):
    difference = difference_of(
        *free_pair(1, 9, 3, {0: [6, 2, 0], 4: [0, 5, 5]}, per_point=per_point)
    )
    design = np.eye(27)[:, [0, 1, 2, 12, 13, 14]].reshape(9, 3, 6)
    fit, rest = difference.fit(design), difference.select(~design.any(axis=(1, 2)))
    whole, left = (
        test["statistic"] * test["rank"]
        for test in (d.global_test(0.05) for d in (difference, rest))
    )
    assert fit.rank == 6
    assert fit.quadratic_form == pytest.approx(whole - left, rel=1e-4)


def test_the_point_tests_hold_at_any_rank_and_with_any_degrees_of_freedom():
    values, dof = np.array([[1.0] * 6, [2.0] * 6]), np.array([12, np.inf])
    tests = PointTests.of(values, np.tile(np.eye(6), (2, 1, 1)), dof)
    assert tests.f_p_value == pytest.approx([stats.f.sf(1, 6, 12), stats.chi2.sf(24, 6)])
    assert tests.f_test(0.05).tolist() == [False, True]
    detectable = minimal_detectable(np.eye(6)[None], np.array([6]), 0.05, np.inf)
    assert stats.ncx2.sf(stats.chi2.isf(0.05, 6), 6, detectable**2) == pytest.approx(0.8)
