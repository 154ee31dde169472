"""Limits where the zero is approved, a mean, or in doubt; and rates beside outliers."""

import numpy as np
import pytest

from deformon import analyse_series
from tests.helpers.series_sites import levelled

SETTLEMENT = '[limits]\nsettlement = { alarm = "20mm" }\n'
RATE = '[limits]\nsettlement_rate = { alarm = "15mm/d" }\n'
PAIR = '[pairs.p]\npoints = ["P0", "P1"]\ndifferential = { alarm = "10mm" }\n'


def still(count):
    return np.random.default_rng(5).normal(0, 0.2, (count, 8))


def causes(result):
    return result.limits.unchecked()[["name", "unchecked"]].to_numpy().tolist()


@pytest.fixture
def approved(tmp_path):
    (tmp_path / "approved.csv").write_text("point,up\nP0,10\nP1,10\n")
    return 'initial = "approved.csv"\n'


@pytest.mark.parametrize(
    ("hours", "since", "fails"),
    [(1, None, True), (24, None, False), (24, "30d", True), (24, "5d", False)],
)
def test_a_rate_from_a_first_reading_in_doubt_is_unchecked(project, hours, since, fails):
    heights = still(12)
    heights[1:, 0] -= 50
    epochs = levelled(heights, days=np.arange(12) * hours / 24)
    result = analyse_series(epochs, project=project(RATE), since=since)
    assert causes(result) == [["P0", "zero"]] * fails
    assert result.fails("alarm") == fails


def test_a_level_that_was_reached_in_the_period_from_such_a_reading_is_unchecked(project):
    heights = still(12)
    heights[1:8, 0] -= 50
    heights[8:, 0] -= 5
    epochs, site = levelled(heights, days=range(12)), project(SETTLEMENT)
    assert causes(analyse_series(epochs, project=site, since="6d")) == [["P0", "zero"]]
    assert not analyse_series(epochs, project=site, since="2d").fails("alarm")


def test_an_approved_zero_needs_no_first_reading(project, approved):
    heights = still(12)
    heights[0, 0], heights[:-1, 1] = 50, np.nan
    epochs = levelled(heights)
    result = analyse_series(epochs, project=project(approved + SETTLEMENT + PAIR))
    assert result.outliers[0, 0]
    assert not result.fails("alarm")
    assert causes(analyse_series(epochs, project=project(approved + RATE))) == [["P1", "once"]]


def test_a_pair_keeps_its_approved_zero_when_one_point_misses_the_first_round(project, approved):
    result = analyse_series(
        levelled([[np.nan, -25, 0], [-1, -25, 0], [-2, -25, 0]]), project=project(approved + PAIR)
    )
    assert result.limits.pairs["differential_mm"].tolist() == pytest.approx([-24, -23])
    assert result.fails("alarm")


def test_even_settlement_is_no_differential_where_a_first_reading_is_an_outlier(project):
    heights = still(12)
    heights[:, :2] = -12 * np.arange(12)[:, None]
    heights[0, 0] = -200
    result = analyse_series(levelled(heights), project=project(PAIR))
    assert result.limits.checks["value"].tolist() == pytest.approx([0], abs=1e-6)
    assert causes(result) == [["p", "zero"]]


def test_a_pair_s_mean_zero_is_of_the_same_rounds_for_both_points(project):
    heights = [[0, 0, 0], [-12, np.nan, 0], [-24, -24, 0], [-36, -39, 0]]
    result = analyse_series(levelled(heights), project=project(PAIR), zero_rounds=3)
    assert result.limits.pairs["differential_mm"].tolist() == pytest.approx([1, 1, -2])


@pytest.mark.parametrize(("after", "status"), [(-24, "unconfirmed"), (0, "outlier")])
def test_an_outlier_does_not_hide_a_jump_that_the_next_reading_bears_out(project, after, status):
    heights = still(10)
    heights[6, 0] -= 30
    heights[7:, 0] += after
    result = analyse_series(levelled(heights, days=range(10)), project=project(RATE), since="5d")
    assert result.outliers[6, 0]
    assert result.limits.exceedances["status"].tolist() == [status]
    assert result.fails("alarm") == bool(after)


@pytest.mark.parametrize(("count", "revised"), [(2, {"P0": 1.5}), (3, {"P0": 1.5}), (4, {})])
def test_a_reading_that_joins_the_mean_zero_says_what_it_revises(count, revised):
    """The means of P0 are 0, -1.5 and -3."""
    epochs = levelled([[0, 0], [-3, 0], [-6, 0], [-7, 0]][:count])
    result = analyse_series(epochs, zero_rounds=3)
    assert result.summary["revised_mm"] == pytest.approx(revised)
    said = [note.message for note in result.notes if note.code == "zero_revised"]
    assert ["P0 1.50 mm" in message for message in said] == [True] * len(revised)


def test_a_mean_zero_that_passes_over_an_outlier_says_so():
    heights = still(8)
    heights[1, 2] = heights[5, 3] = 20
    notes = {note.code: note for note in analyse_series(levelled(heights), zero_rounds=3).notes}
    assert notes["zero_without_outliers"].values["points"] == ["P2"]


@pytest.mark.parametrize("limit", [SETTLEMENT, RATE])
@pytest.mark.parametrize(("drop", "fails"), [(40, True), (8, False)])
def test_a_drop_right_after_a_mark_is_set_again_does_not_pass(project, limit, drop, fails):
    heights = still(22)
    heights[6:, 0] += 100
    heights[7:, 0] -= drop
    site = project(limit + '[[resets]]\npoint = "P0"\ndate = 2026-01-07')
    result = analyse_series(levelled(heights, days=range(22)), project=site, since="20d")
    assert result.outliers[6, 0]
    assert causes(result) == [["P0", "zero"]] * fails
