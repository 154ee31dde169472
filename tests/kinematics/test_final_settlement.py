"""Final settlements of curves whose end is known."""

import numpy as np
import pytest

from benchmarks.forecasts import FINAL, correlation, forecast_settlements, settlements
from deformon.kinematics.final_settlement import final_settlement, last_load_change

DAYS = np.arange(21) * 30.0


def single(values, days=DAYS, sigma=1e-4):
    return days[None], values[None], np.eye(len(days))[None] / sigma**2


@pytest.mark.parametrize("sign", [1, -1])
def test_each_classical_method_is_exact_on_its_own_curve(sign):
    result = final_settlement(*single(7 + sign * DAYS / (2000 + 12.5 * DAYS)))
    assert result.hyperbola == pytest.approx([7 + sign / 12.5], abs=1e-9)
    assert result.estimate == pytest.approx([7 + sign / 12.5], abs=5e-4)
    result = final_settlement(*single(7 + sign * 0.08 * (1 - np.exp(-DAYS / 400))))
    assert [*result.asaoka, *result.three_point] == pytest.approx([7 + sign * 0.08] * 2, abs=1e-9)
    assert result.low < 7 + sign * 0.08 < result.high


def test_three_points_by_the_textbook_formula():
    result = final_settlement(*single(np.array([10, 26, 38, 46, 52]) / 1000, DAYS[:5], 1e-3))
    s1, s2, s3 = 10, 38, 52
    expected = (s3 * (s2 - s1) - s2 * (s3 - s2)) / ((s2 - s1) - (s3 - s2))
    assert result.three_point == pytest.approx([expected / 1000])


@pytest.mark.parametrize("course", ["exponential", "hyperbolic", "Terzaghi", "second lift"])
@pytest.mark.parametrize("options", [{}, {"uneven": True}, {"optimism": 3}])
def test_error_and_coverage(course, options):
    result = forecast_settlements(*settlements(np.random.default_rng(5), course, 60, **options))
    given, truth = np.isfinite(result.estimate), 5 - FINAL
    assert given.mean() > 0.7
    assert np.nanmedian(np.abs(result.estimate - truth)) < 0.05 * FINAL
    assert ((result.low < truth) & (truth < result.high))[given].mean() >= 0.85


@pytest.mark.parametrize("course", ["logarithmic", "linear"])
def test_an_endless_course_has_no_final_value(course):
    result = forecast_settlements(*settlements(np.random.default_rng(6), course, 100))
    assert np.isfinite(result.estimate).mean() <= 0.03


@pytest.mark.parametrize("values", [0 * DAYS, DAYS / 1e4, (DAYS / 3000) ** 2])
def test_no_method_applies_without_slowing(values):
    assert np.isnan([*vars(final_settlement(*single(values))).values()]).all()


def test_missing_and_earlier_readings_are_as_if_never_made():
    rng = np.random.default_rng(7)
    days, covariance = DAYS - 90, 4e-8 * correlation(21, 0.6)
    values = -0.05 * (1 - np.exp(-days.clip(0) / 200)) + 2e-4 * rng.standard_normal(21)
    present = ~np.isin(np.arange(21), [1, 8, 20])
    weight = np.zeros((2, 21, 21))
    weight[0][np.ix_(present, present)] = np.linalg.inv(covariance[np.ix_(present, present)])
    both = final_settlement(
        np.tile(days, (2, 1)), np.tile(np.where(present, values, np.nan), (2, 1)), weight
    )
    kept = present & (days >= 0)
    alone = final_settlement(
        days[None, kept], values[None, kept], np.linalg.inv(covariance[np.ix_(kept, kept)])[None]
    )
    for name, (first, empty) in vars(both).items():
        assert first == pytest.approx(getattr(alone, name)[0], abs=1e-7)
        assert np.isnan(empty)


def test_a_settlement_that_ended_with_the_construction():
    days, rng = np.arange(80.0), np.random.default_rng(9)
    values = -0.001 * days.clip(max=32) + 2e-4 * rng.standard_normal(80)
    result = forecast_settlements(*single(values, days, 2e-4))
    assert result.estimate == pytest.approx([-0.032], abs=3e-4)


def test_the_last_lift_is_found():
    rng = np.random.default_rng(8)
    assert np.median(last_load_change(*settlements(rng, "second lift", 20))) == pytest.approx(
        300, abs=45
    )
    assert (last_load_change(*settlements(rng, "hyperbolic", 20)) == 0).all()
    assert np.isnan(last_load_change(*single(DAYS[:4], DAYS[:4])))
