"""Onsets and failure dates of simulated slopes, and of one that did not fail."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.forecasts import reading_errors, voight
from deformon.kinematics.failure import forecast_failure

DAYS = np.linspace(0, 100, 201)


def test_fukuzonos_own_curve():
    """From day 50, v = 0.12 / (110 - t) metres a day."""
    values = voight(DAYS, 2)
    values[[3, 170]] = np.nan
    result = forecast_failure(DAYS + 20_000, values + 300, 1e-4)
    assert result.day == pytest.approx(20_110, abs=0.3)
    assert result.onset == pytest.approx(20_050, abs=3)
    expected = (20_110 - result.velocity_days) / 0.12
    assert result.inverse_velocities == pytest.approx(expected, rel=0.02)
    assert result.line[0] + result.line[1] * result.velocity_days == pytest.approx(
        expected, rel=0.02
    )


@pytest.mark.parametrize("count", [10, 200, 5000])
@pytest.mark.parametrize("alpha", [1.7, 2, 2.2])
def test_the_interval_holds_the_failure(count, alpha):
    rng, days = np.random.default_rng(count), np.linspace(0, 100, count)
    for lasting in (0, 10):
        values = voight(days, alpha) + reading_errors(rng, days, 0.001, lasting)
        result = forecast_failure(days, values, 0.001)
        assert 100 <= result.earliest <= 110 <= result.latest < 145
        assert result.earliest <= result.day <= result.latest


@pytest.mark.parametrize(
    "course",
    [
        0 * DAYS,
        0.002 * DAYS,
        np.sqrt(DAYS) / 50,
        0.002 * DAYS + 0.05 * (DAYS == 100),
        0.002 * DAYS + 0.05 * (DAYS > 98),
        0.2 / (1 + np.exp((70 - DAYS) / 5)),
    ],
    ids=["still", "steady", "slowing", "last reading off", "step", "surge that ended"],
)
def test_no_forecast_without_acceleration(course):
    rng = np.random.default_rng(3)
    for lasting in (0, 10):
        errors = reading_errors(rng, DAYS, 0.001, lasting)
        assert forecast_failure(DAYS, course + errors, 0.001) is None


def test_an_optimistic_sigma_does_not_hide_a_failure():
    values = voight(DAYS, 2) + reading_errors(np.random.default_rng(4), DAYS, 0.001, 0)
    assert forecast_failure(DAYS, values, 0.0).day == pytest.approx(110, abs=2)


def test_too_few_readings():
    assert forecast_failure(DAYS[::40], voight(DAYS[::40], 2), 0.001) is None


@pytest.mark.parametrize("sigma", [0.0001, 0.001, 0.003])
def test_outang_speeds_up_and_slows_again(shared, sigma):
    table = pd.read_csv(shared / "series/outang/monitoring_data.csv", index_col=0, parse_dates=True)

    def until(date):
        values = table["ATU3/mm"][:date].to_numpy() / 1000
        return forecast_failure(np.arange(1.0 - len(values), 1), values, sigma)

    assert -21 <= until("2017-09-10").onset <= -6
    assert until("2017-10-10") is None
