"""Load terms against closed forms, and fits against simulated truth."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.loads import bridge, dam, embankment, fit, icold, slope
from deformon.kinematics.loads import _normal_equations, load_terms

DATES = pd.date_range("2024-01-01", periods=400)
ALL = np.ones(400, bool)


def test_the_recursion_is_the_dense_inverse():
    rng = np.random.default_rng(1)
    days, table = rng.exponential(2, 40).cumsum(), rng.standard_normal((40, 3))
    covariance = 0.3 * np.eye(40) + 0.7 * np.exp(-np.abs(days - days[:, None]) / 9)
    normal, log_det = _normal_equations(days, table, 0.3, 9)
    assert normal == pytest.approx(table.T @ np.linalg.solve(covariance, table))
    assert log_det == pytest.approx(np.linalg.slogdet(covariance)[1])


def test_the_response_to_a_ramp():
    """τ dr/dt = t - r gives r = t - τ (1 - exp(-t / τ)). The time constants are 399 / 3^k days."""
    loads = pd.DataFrame({"fill": [0.0, 399.0]}, DATES[[0, -1]])
    (delayed,) = (term for term in load_terms(loads, DATES, ALL) if term.kind == "delayed")
    t, tau = np.arange(400)[:, None], 399 / 3.0 ** np.arange(5)
    response = t + tau * np.expm1(-t / tau)
    assert delayed.columns == pytest.approx((response - response.mean(0)) / response.std(0))


def test_epochs_that_a_load_does_not_cover():
    level = pd.Series(np.sin(np.arange(400) / 9), DATES)
    level.iloc[100:103] = level.iloc[200:250] = np.nan
    loads = pd.DataFrame({"level": level, "constant": 4.2, "empty": np.nan}).iloc[20:380]
    terms = load_terms(pd.concat([loads[::-1], loads[:5]]), DATES, ALL)
    assert {term.loads for term in terms} == {("level",)}
    for term in terms:
        unknown = np.flatnonzero(np.isnan(term.columns).any(axis=1))
        assert unknown.tolist() == [*range(19), *range(201, 249), *range(381, 400)]


@pytest.mark.parametrize("simulate", [dam, slope, bridge, embankment])
def test_reversible_part_and_drift_are_told_apart(simulate):
    loads, dates, values, reversible, drift = simulate(np.random.default_rng(2))
    learning = np.arange(len(dates)) < 0.75 * len(dates)
    model = fit(loads, dates, values, learning)
    assert np.std(model.reversible - reversible) < 4e-4
    assert np.std(model.drift - drift) < 8e-4
    assert np.mean((values - model.expected) ** 2 < 4 * model.expected_variance) > 0.9


def test_later_readings_units_and_names_change_nothing():
    loads, dates, values, *_ = dam(np.random.default_rng(3))
    learning = dates.year < 2020
    first = fit(loads, dates, values, learning)
    renamed = (1.8 * loads + 32).set_axis(["a", "b", "c"], axis=1)
    second = fit(renamed, dates, values + 5e6 + ~learning, learning)
    assert second.reversible == pytest.approx(first.reversible, abs=1e-6)
    assert (second.reversible_root**2).sum(1) == pytest.approx(
        (first.reversible_root**2).sum(1), rel=1e-3
    )
    assert {name for term in first.terms for name in term.loads} == {"level", "air"}


def test_creep_is_seldom_put_down_to_loads():
    rng, explained = np.random.default_rng(4), 0
    for _ in range(10):
        loads, dates, values, *_ = dam(rng, follows=False)
        explained += bool(fit(loads, dates, values, dates.year > 0).terms)
    assert explained <= 1


def test_a_slope_that_slides_in_wet_seasons_is_not_reversible():
    rng = np.random.default_rng(6)
    loads, dates, *_ = dam(rng, every=1)
    speed = (loads["level"][dates].to_numpy() - 220).clip(0) * 1e-4
    values = speed.cumsum() + 1e-4 * rng.standard_normal(len(dates))
    model = fit(loads, dates, values, dates.year > 0)
    assert model.terms == ()
    assert not model.reversible.any()


def test_fast_creep_does_not_hide_a_true_response():
    loads, dates, values, reversible, drift = dam(np.random.default_rng(7))
    model = fit(loads, dates, values + 300 * drift, dates.year > 0)
    assert np.std(model.reversible - reversible) < 4e-4


def test_too_little_to_learn_from():
    loads, dates, values, *_ = dam(np.random.default_rng(5))
    assert fit(loads, dates, values, np.arange(len(dates)) < 6) is None
    assert fit(loads[:"2015"], dates, values, dates.year > 0) is None
    assert fit(loads, dates, 0 * values, dates.year > 0).terms == ()


@pytest.mark.parametrize(("point", "most"), [("CB2", 0.0014), ("CB3", 0.0005)])
def test_the_icold_dam(shared, point, most):
    error, inside, drift = icold(shared / "series" / "icold", point, 2009)
    assert error <= most
    assert inside > 0.85
    assert abs(drift) < 1e-4
