"""`until`, `since` and the zero, against hand calculations."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

from deformon import DeformonError, analyse_series
from tests.helpers.series_sites import FreeSite, levelled

FALLING = [
    [0, 0],
    [-1, 0],
    [-3, 1],
    [-6, np.nan],
    [-10, 2],
]  # on 1, 11, 21, 31 January, 10 February


@pytest.mark.parametrize("until", ["2026-01-31", "2026-02-09 23:00", dt.date(2026, 2, 1), 4])
def test_until_gives_the_rows_of_the_series_cut_there(until):
    movement = np.zeros((6, 8, 2))
    movement[2:, 1], movement[4:, 5] = 9, 12
    epochs = FreeSite(1, 8, 2).epochs(movement)
    cut, found = analyse_series(epochs[:4]), analyse_series(epochs[::-1], until=until)
    pd.testing.assert_frame_equal(found.changes, cut.changes)
    pd.testing.assert_frame_equal(found.points, cut.points)
    assert [note.values for note in found.notes if note not in cut.notes] == [
        {"count": 2, "last": "2026-01-31"}
    ]


def test_a_date_includes_its_whole_day_and_a_time_does_not():
    epochs = levelled(np.zeros((8, 1)), days=np.arange(8) / 4)
    assert len(analyse_series(epochs, until="2026-01-01").epochs) == 4
    assert len(analyse_series(epochs, until="2026-01-01 12:00").epochs) == 3


@pytest.mark.parametrize(
    ("since", "expected"),
    [
        ("2026-01-21", [-7, 1]),
        ("2026-01-25", [-7, 1]),
        (3, [-7, 1]),
        ("10d", [-4, 1]),
        ("2020-01-01", [-10, 2]),
        ("999999 years", [-10, 2]),
    ],
)
def test_the_period_s_change_counts_from_the_last_reading_up_to_its_start(since, expected):
    points = analyse_series(levelled(FALLING), since=since).points
    assert points["period_up_mm"].tolist() == pytest.approx(expected)


def test_a_point_that_was_not_observed_in_the_period_has_no_change_in_it():
    points = analyse_series(levelled(FALLING), since="10d", until=4).points
    assert points["period_up_mm"].tolist() == pytest.approx([-3, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"until": "2026-01-10"}, "Give 2026-01-11 or later"),
        ({"until": 3, "base": 3}, "fewer than two epochs"),
        ({"until": "14/03/2026"}, "year-month-day"),
        ({"since": "2026-03-01"}, "nothing was observed in that period"),
        ({"since": "last week"}, "no date and no epoch"),
        ({"since": "9999-12-31T23:59-08:00"}, "no date and no epoch"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(DeformonError, match=message):
        analyse_series(levelled(FALLING), **options)


def test_the_zero_may_be_the_mean_of_the_first_readings():
    heights = [[0.3, np.nan], [0, np.nan], [-0.9, np.nan], [-5, 1], [-6, 2]]
    plain, result = (analyse_series(levelled(heights), zero_rounds=n) for n in (1, 3))
    own = result.changes.query("point == 'P0'")
    assert own["cumulative_up_mm"].tolist() == pytest.approx([0.5, 0.2, -0.7, -4.8, -5.8])
    assert own["initial_up_m"].tolist() == pytest.approx([9.9998] * 5, abs=1e-9)
    assert result.points["displacement_mm"].tolist() == pytest.approx([5.8, 0.5])
    assert result.points.loc["P0", "sd_up_mm"] == pytest.approx(0.3 * (1 + 1 / 3) ** 0.5)
    assert own["sd_up_mm"].iloc[1] == pytest.approx(0.3 * (1 - 1 / 3) ** 0.5)
    assert {note.code: note.values for note in result.notes}["zero_incomplete"]["points"] == ["P1"]
    same = ["verdict", "velocity_up_mm_per_day", "current_up_mm"]
    pd.testing.assert_frame_equal(result.points[same], plain.points[same])


def test_an_approved_value_is_the_zero_of_the_limits(run, tmp_path):
    (tmp_path / "approved.csv").write_text("point,up\nP0,10.012\nQ,3\n")
    (site := tmp_path / "site.toml").write_text(
        'initial = "approved.csv"\n[limits]\nsettlement = { alarm = "20mm" }'
    )
    result = analyse_series(levelled(FALLING), project=site)
    assert result.points["cumulative_up_mm"].tolist() == pytest.approx([-22, 2])
    assert result.changes["cumulative_up_mm"].iloc[0] == pytest.approx(-12)
    assert result.points["limit"].tolist() == ["alarm", "within"]
    assert {"zero_approved", "zero_unknown_points"} <= {note.code for note in result.notes}
    (log := tmp_path / "log.csv").write_text("point,date,up\nP0,2026-01-01,10\nP0,2026-01-02,9.99")
    assert run("series", log, "--project", site, "--fail-on", "alarm").exit_code == 3


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("point,up\nP0,100.12\n", "'P0' are over a metre"),
        ("point,up\nQ,10\n", "none of its points"),
        ("point,east,north\nP0,1,2\n", "the series is on 'up'"),
    ],
)
def test_initial_values_that_cannot_be_meant_are_refused(tmp_path, table, message):
    (tmp_path / "approved.csv").write_text(table)
    with pytest.raises(DeformonError, match=message):
        analyse_series(levelled(FALLING), initial=tmp_path / "approved.csv")


def test_the_zero_leaves_out_outliers_and_shifts_the_forecasts():
    days = np.arange(30) * 10
    heights = np.random.default_rng(3).normal(0, 0.1, (30, 5))
    heights[:, 0] -= 30 * (1 - np.exp(-days / 90))
    heights[1, 1] = 20
    plain, result = (analyse_series(levelled(heights, 0.1), zero_rounds=n) for n in (1, 3))
    zero = (
        heights[[0, 1, 2], 0].mean() - heights[0, 0],
        heights[[0, 2, 3], 1].mean() - heights[0, 1],
    )
    assert result.zero[:2, 0] * 1000 == pytest.approx(zero)
    for name in ("final_up_mm", "final_low_up_mm", "final_asaoka_up_mm"):
        assert result.points.loc["P0", name] == pytest.approx(
            plain.points.loc["P0", name] - zero[0]
        )


def test_a_pair_whose_partner_comes_after_until_is_unchecked_as_in_the_cut_series(project):
    site = project('[pairs."r*"]\npoints = ["A*", "B*"]\ndifferential = { alarm = "10mm" }')
    epochs = levelled([*[[0, 0, 0, np.nan]] * 3, [0, 0, 0, 0]], names=["A1", "B1", "A2", "B2"])
    cut, found = (analyse_series(e, project=site, until=3) for e in (epochs[:3], epochs))
    pd.testing.assert_frame_equal(found.limits.checks, cut.limits.checks)
    assert found.limits.unchecked()["name"].tolist() == ["r2"]
    assert not analyse_series(epochs, project=site, until=3, exclude="B2").fails("alarm")
