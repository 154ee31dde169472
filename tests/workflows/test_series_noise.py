"""Logs whose errors are larger than stated, last, or go astray. All are simulated."""

import numpy as np
import pytest
from scipy.signal import lfilter

from benchmarks.logs import TARGETS, trial
from deformon import analyse_series
from tests.helpers.series_sites import levelled


def errors(seed, count, points=12):
    return 0.3 * np.random.default_rng(seed).standard_normal((count, points))


def notes(result):
    return {note.code: note.values for note in result.notes}


def curve(result, point, column="cumulative_up_mm"):
    return result.changes.loc[result.changes["point"] == point, column].to_numpy()


@pytest.mark.parametrize("kind", TARGETS)
def test_still_logs_raise_few_alarms_and_a_creep_is_found(kind):
    alarms, found, covered, width = trial(TARGETS[kind], 100, 1, 10, seed=3)
    assert alarms <= 0.2
    assert found >= 0.8
    assert covered > 0.85
    assert 0.8 < width < 1.5


def test_precision_as_stated_is_trusted_again():
    heights = lfilter([0.44], [1, -0.9], errors(0, 200), axis=0)
    assert analyse_series(levelled(heights), precision="stated").summary["moving"]
    learnt = analyse_series(levelled(heights))
    assert learnt.summary["moving"] == []
    # AR(1) of 0.9 changes by √(1 - 0.9) of its size from one epoch to the next.
    assert notes(learnt)["series_lasting_errors"]["factor"] == pytest.approx(0.1**-0.5, rel=0.3)


def test_the_rules_stay_on_the_stated_precision_and_the_verdict_does_not():
    rows = analyse_series(levelled(3 * errors(1, 60))).changes.query("epoch > 1")
    assert rows["sd_up_mm"].to_numpy() == pytest.approx(0.3 * 2**0.5)
    assert (rows["t_test"] == "unstable").mean() > 0.3
    assert (rows["verdict"] == "unstable").mean() < 0.01


@pytest.mark.parametrize("count", [4, 6, 8, 12, 24, 60])
@pytest.mark.parametrize("shape", [lambda t: -np.expm1(-4 * t), lambda t: t**3, lambda t: t > 0.5])
def test_a_site_that_settles_as_a_whole_is_not_taken_for_noise(shape, count):
    settlement = np.outer(shape(np.linspace(0, 1, count)), np.linspace(3, 5, 12))
    result = analyse_series(levelled(errors(2, count) - settlement, datum="fixed"))
    assert {*result.points["verdict"]} == {"unstable"}


def test_an_irregular_movement_is_no_random_walk():
    heights = errors(3, 300)
    heights[:, 4] += 6 * np.sin(np.cumsum(np.random.default_rng(3).uniform(0, 0.2, 300)))
    assert analyse_series(levelled(heights, days=range(300))).summary["moving"] == ["P4"]


@pytest.mark.parametrize(("count", "tested"), [(9, False), (10, True), (80, True)])
def test_from_ten_epochs_on_no_precision_is_needed(count, tested):
    heights = errors(4, count)
    heights[:, 2] -= np.linspace(0, 5, count)
    result = analyse_series(levelled(heights, sigma=None))
    assert result.summary["moving"] == ["P2"] * tested
    if tested:
        assert result.points["noise_up_mm"].median() == pytest.approx(0.3, rel=0.25)


def test_a_movement_there_and_back_is_not_taken_for_the_precision():
    heights = errors(4, 10) - 6 * np.isin(np.arange(10), (3, 4, 5, 6))[:, None]
    assert {*analyse_series(levelled(heights, sigma=None)).points["verdict"]} == {"unstable"}


def test_outliers_stay_in_the_table_and_out_of_the_models():
    heights = errors(5, 60)
    heights[40, 3] += 25
    result = analyse_series(levelled(heights))
    assert result.changes.query("outlier")[["point", "epoch"]].to_numpy().tolist() == [["P3", 41]]
    assert curve(result, "P3")[40] == pytest.approx(heights[40, 3] - heights[0, 3])
    assert curve(result, "P3", "verdict")[40] == "undetermined"
    assert {*result.points["verdict"]} == {"stable"}
    slope = np.polyfit(10 * np.delete(np.arange(60), 40), np.delete(heights[:, 3], 40), 1)[0]
    assert result.points["velocity_up_mm_per_day"]["P3"] == pytest.approx(slope)
    assert not analyse_series(levelled(heights), outliers="keep").changes["outlier"].any()


@pytest.mark.parametrize("epoch", [0, 1, 20, 38])
def test_an_outlier_of_a_reference_point_shifts_no_other_point(epoch):
    heights = errors(6, 40)
    heights[epoch, 1] += 20
    result = analyse_series(levelled(heights, datum="free"), reference="P0,P1,P2,P3")
    assert result.changes.query("outlier")["point"].tolist() == ["P1"]
    assert result.summary["datum_points"] == ["P0", "P1", "P2", "P3"]
    assert result.changes.query("not outlier")["cumulative_up_mm"].abs().max() < 2


@pytest.mark.parametrize(("count", "verdict"), [(12, "marginal"), (40, "stable")])
def test_a_bad_first_reading_is_not_the_zero(count, verdict):
    heights = errors(7, count)
    heights[0, 5] += 15
    result = analyse_series(levelled(heights))
    assert curve(result, "P5") == pytest.approx(heights[:, 5] - heights[1, 5])
    assert result.points["verdict"]["P5"] == verdict
    assert notes(result)["series_first_reading"]["points"] == ["P5"]


def test_a_quick_first_settlement_is_no_bad_first_reading():
    heights = errors(8, 40)
    heights[:, 5] -= 20 * -np.expm1(-np.arange(40) / 1.5)
    result = analyse_series(levelled(heights))
    assert not result.changes["outlier"].any()
    assert result.points["course"]["P5"] == "slowing"


@pytest.mark.parametrize(("earlier", "verdict"), [(0, "unstable"), (6, "marginal")])
def test_a_last_reading_that_is_off_is_never_an_outlier(earlier, verdict):
    heights = errors(9, 60)
    heights[-1, 0] -= 20
    heights[5 + 7 * np.arange(earlier), 1 + np.arange(earlier)] += 20
    result = analyse_series(levelled(heights))
    assert not curve(result, "P0", "outlier").any()
    assert result.points["verdict"]["P0"] == verdict


def test_a_round_that_is_off_as_a_whole():
    heights = errors(10, 8)
    heights[3] += 20
    heights[:, 5] -= 2 * np.arange(8)
    result = analyse_series(levelled(heights, datum="fixed"))
    assert {*result.changes.query("outlier")["epoch"]} == {4}
    assert notes(result)["series_rounds_off"]["epochs"] == ["2026-01-31"]
    assert result.summary["moving"] == ["P5"]


def test_benchmarks_may_be_levelled_less_often_than_the_marks():
    heights = np.zeros((10, 5))
    heights[:, 3:] -= np.arange(10)[:, None]
    heights[np.arange(10) % 4 > 0, :3] = np.nan
    result = analyse_series(levelled(heights), reference="P0,P1,P2")
    assert curve(result, "P3") == pytest.approx(-np.arange(10))
    assert result.summary["moving"] == ["P3", "P4"]
    heights += 50 * np.arange(10)[:, None]  # each file in a datum of its own
    loose = analyse_series(levelled(heights[:9]), reference="P0,P1,P2")
    assert curve(loose, "P3") == pytest.approx([0, -4, -8])


@pytest.mark.parametrize("count", [7, 50])
def test_a_new_epoch_that_changes_the_datum_says_what_it_revises(count):
    heights = errors(11, count, 6) / 2
    heights[-1, 2] -= 6
    epochs, named = levelled(heights), {"reference": "P0,P1,P2,P3"}
    before, now = analyse_series(epochs[:-1], **named), analyse_series(epochs, **named)
    assert before.summary["revised_mm"] == {}
    assert notes(now)["series_revised"]["causes"] == ["P2"]
    revision = np.abs(curve(now, "P5")[:-1] - curve(before, "P5")).max()
    assert now.summary["revised_mm"]["P5"] == pytest.approx(revision)


@pytest.mark.parametrize("gap", [0, 365])
@pytest.mark.parametrize("seed", range(4))
def test_an_ordinary_settlement_keeps_its_zero(seed, gap):
    days = 7 * np.arange(40) + gap * (np.arange(40) > 0)
    heights = errors(seed, 40, 4) - 3 * np.sqrt(days / 7)[:, None] * [0, 0, 1, 2]
    assert not analyse_series(levelled(heights, days=days)).changes["outlier"].any()


@pytest.mark.parametrize("points", [1, 8])
def test_a_first_round_that_is_off(points):
    heights = errors(12, 40, points)
    heights[0] += 15
    result = analyse_series(levelled(heights))
    assert result.points["cumulative_up_mm"].tolist() == pytest.approx(heights[-1] - heights[1])


def test_a_last_drop_far_beyond_the_earlier_outliers_is_a_step():
    heights = errors(13, 24)
    heights[5, 3] += 5
    heights[-1, 0] -= 50
    point = analyse_series(levelled(heights), stabilised_rate="0.04mm/d").points.loc["P0"]
    assert point[["verdict", "course", "stabilised"]].tolist() == ["unstable", "step", False]


@pytest.mark.parametrize(("epoch", "stabilised"), [(-1, False), (-3, False), (-20, True)])
def test_a_point_that_has_just_stepped_has_not_stabilised(epoch, stabilised):
    heights = errors(16, 70)
    heights[epoch:, 0] += 35
    points = analyse_series(levelled(heights), stabilised_rate="0.5mm/d").points
    assert points["stabilised"]["P0"] == stabilised


@pytest.mark.parametrize(("count", "interval"), [(12, 182.6), (100, 182.6), (480, 30.44)])
def test_the_seasons_are_no_noise_however_rare_the_surveys(count, interval):
    days, heights = interval * np.arange(count), errors(14, count, 4)
    heights[:, 0] += 20 * np.cos(2 * np.pi * days / 365.25)
    point = analyse_series(levelled(heights, days=days)).points.loc["P0"]
    assert point[["verdict", "course"]].tolist() == ["unstable", "cyclic"]


def test_a_rounded_reading_that_repeats_is_no_copied_epoch():
    assert "identical_epochs" not in notes(analyse_series(levelled(errors(15, 60, 1).round(1))))
    heights = errors(15, 60).round(1)
    heights[31] = heights[30]
    assert notes(analyse_series(levelled(heights)))["identical_epochs"]["count"] == 1
