import math

import numpy as np
import pytest
from scipy import stats

from deformon import DeformonError, Epoch, bayes_error, bayes_threshold, compare
from deformon.statistics.mahalanobis import Whitening
from deformon.statistics.point_tests import PointTests, largest_variance
from tests.helpers.simulated import free_pair, independent_pair


def random_blocks(rng, count, k):
    roots = rng.standard_normal((count, k, k + 1))
    return roots @ roots.mT


@pytest.mark.parametrize(("rate", "z"), [(0.05, 1.644854), (0.025, 1.959964), (0.01, 2.326348)])
def test_threshold_inverts_the_bayes_error(rate, z):
    assert bayes_threshold(rate) == pytest.approx(2 * z, abs=1e-5)
    assert bayes_error(2 * z) == pytest.approx(rate, abs=1e-6)


@pytest.mark.parametrize("rate", [0, 0.5, -0.1, 5, math.nan])
def test_error_rate_outside_its_range(rate):
    with pytest.raises(DeformonError, match="between 0 and"):
        bayes_threshold(rate)


def test_the_point_worked_by_hand_in_the_docs():
    covariance = np.array([[[0.64, 0.24], [0.24, 1.0]]]) * 1e-6
    before = Epoch(["P"], [[100.0, 200.0]], covariance, dof=30)
    after = Epoch(["P"], [[100.002, 199.998]], covariance, dof=30)
    point = compare(before, after).points.loc["P"]
    # D² = (1.00·4 + 2·0.24·4 + 0.64·4) / (0.64 - 0.0576)
    assert point["mahalanobis"] == pytest.approx(math.sqrt(8.48 / 0.5824))
    assert point["bayes_error"] == pytest.approx(0.0282, abs=5e-5)
    assert point[["t_east", "t_north"]].tolist() == pytest.approx([1.768, -1.414], abs=5e-4)
    assert point["f_statistic"] == pytest.approx(3.640, abs=5e-4)
    assert point["f_p_value"] == pytest.approx(stats.f.sf(point["f_statistic"], 2, 60))
    assert point["azimuth_deg"] == pytest.approx(135)
    rules = ["bayes", "bayes_east", "t_test", "f_test"]
    assert point[rules].tolist() == ["unstable", "stable", "stable", "unstable"]


@pytest.mark.parametrize("k", [1, 2, 3])
def test_batches_agree_with_lapack(k):
    rng = np.random.default_rng(k)
    blocks, vectors = random_blocks(rng, 50, k), rng.standard_normal((4, 50, k))
    expected = (vectors * np.linalg.solve(blocks, vectors[..., None])[..., 0]).sum(axis=-1)
    assert PointTests.of(vectors, blocks, 10).quadratic_form == pytest.approx(expected)
    assert Whitening.of(blocks).log_determinant == pytest.approx(np.linalg.slogdet(blocks)[1])
    assert Whitening.of(blocks).inverse == pytest.approx(np.linalg.inv(blocks))
    assert largest_variance(blocks) == pytest.approx(np.linalg.eigvalsh(blocks)[:, -1])


def test_a_singular_block_is_tested_on_its_rank():
    along = np.array([0.6, 0.8, 0])
    tests = PointTests.of(6 * along, 4 * np.outer(along, along), math.inf)
    assert (tests.rank, tests.f_statistic) == (1, pytest.approx(9))


@pytest.mark.parametrize(("k", "stated"), [(1, 0.0200), (2, 0.0668), (3, 0.1441)])
def test_stated_false_alarm_rates_are_the_simulated_ones(k, stated):
    result = compare(*independent_pair(k, np.zeros((40_000, k))))
    assert result.summary["false_alarm_rate"] == pytest.approx(stated, abs=5e-5)
    for rule, rate in result.summary["false_alarm_rates"].items():
        assert (result.points[rule] == "unstable").mean() == pytest.approx(rate, rel=0.1)
    assert result.summary["false_alarm_rates"]["t_test"] == pytest.approx(1 - 0.95**k)
    assert not result.with_verdict("unstable")


@pytest.mark.parametrize("k", [1, 2, 3])
def test_false_alarm_rates_with_few_degrees_of_freedom(k):
    stated = compare(*independent_pair(0, np.zeros((3, k))), dof=4).summary["false_alarm_rates"]
    rng = np.random.default_rng(k)
    errors = rng.standard_normal((200_000, k)) / np.sqrt(rng.chisquare(8, (200_000, 1)) / 8)
    tests = PointTests.of(errors, np.eye(k), 8)
    found = [tests.bayes_rule(0.05).mean(), tests.t_test(0.05).mean(), tests.f_test(0.05).mean()]
    assert found == pytest.approx(list(stated.values()), rel=0.03)


@pytest.mark.parametrize("k", [1, 2])
def test_false_alarms_of_a_four_point_free_network_by_its_sigmas(k):
    results = [
        compare(*free_pair(seed, 4, k, per_point=True), datum="centroid") for seed in range(150)
    ]
    flagged = np.mean([result.points["f_test"] == "unstable" for result in results])
    assert 0.025 < flagged < 0.08  # transforming the sigmas a second time gives over 0.1


@pytest.mark.parametrize("dof", [None, 6])
def test_minimal_detectable_displacement_is_found_with_80_per_cent_power(dof):
    covariance = np.array([[[4.0, 0], [0, 1]]]) * 1e-6
    epoch = Epoch(["P"], [[0.0, 0.0]], covariance, dof=dof)
    mdd = compare(epoch, epoch).points["mdd_mm"].item()
    noncentrality = mdd**2 / 8
    if dof:
        power = stats.ncf.sf(stats.f.isf(0.05, 2, 12), 2, 12, noncentrality)
    else:
        power = stats.ncx2.sf(stats.chi2.isf(0.05, 2), 2, noncentrality)
    assert power == pytest.approx(0.8, abs=1e-4)
