"""Error rates and the recovery of simulated movement in a series."""

import numpy as np
import pytest

from deformon import analyse_series
from tests.helpers.series_sites import FreeSite, levelled

REFERENCES = "P0,P1,P2,P3,P4"


def test_at_most_five_percent_of_stable_networks_have_a_moving_point():
    rng = np.random.default_rng(1)
    runs = [analyse_series(levelled(0.3 * rng.standard_normal((50, 30)))) for _ in range(60)]
    assert sum(bool(run.summary["moving"]) for run in runs) <= 3


def test_velocity_intervals_cover_the_truth():
    rng, days = np.random.default_rng(2), np.array([0, 5, 9, 30, 42, 60, 100, 101])
    velocities = rng.uniform(-0.05, 0.05, 4000)
    heights = days[:, None] * velocities + 0.3 * rng.standard_normal((8, 4000))
    points = analyse_series(levelled(heights, days=days), datum="given").points
    errors = (points["velocity_up_mm_per_day"] - velocities) / points["sd_velocity_up_mm_per_day"]
    assert (errors.abs() < 1.96).mean() == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize("full", [True, False])
def test_error_rates_in_a_free_network_with_gaps(full):
    covered, flagged, moving = [], [], 0
    for seed in range(15):
        site = FreeSite(seed, 30, 2)
        seen = site.rng.random((20, 30)) > 0.1
        seen[:, :3], seen[[0, -1], 3], seen[10:, 4] = True, True, False
        epochs = site.epochs(np.zeros((20, 30, 2)), full=full, seen=seen, dof=25)
        result = analyse_series(epochs, reference=REFERENCES)
        covered += (result.points["velocity_test"] == "stable").tolist()
        flagged += (result.changes["current_f_test"].dropna() == "unstable").tolist()
        moving += bool(result.summary["moving"])
    assert np.mean(covered) == pytest.approx(0.95, abs=0.035)
    assert np.mean(flagged) == pytest.approx(0.05, abs=0.015)
    assert moving <= 2


def test_a_creep_too_slow_for_any_step_is_found():
    heights = 0.3 * np.random.default_rng(3).standard_normal((50, 30))
    heights[:, 7] -= 0.02 * np.arange(50)  # a step is a twentieth of its standard deviation
    result = analyse_series(levelled(heights))
    assert result.summary["moving"] == ["P7"]
    assert "unstable" not in result.changes.query("point == 'P7'")["current_verdict"].tolist()


@pytest.mark.parametrize("full", [True, False])
@pytest.mark.parametrize("course", ["step", "creep", "there and back"])
def test_a_reference_that_starts_to_move_is_named_and_bends_nothing(course, full):
    after = np.maximum(np.arange(12) - 4, 0)
    movement = np.zeros((12, 15, 2))
    courses = {"step": 12 * (after > 0), "creep": 8 * after, "there and back": 15 * (after % 7 > 0)}
    movement[:, 2, 0] = courses[course]
    result = analyse_series(FreeSite(5, 15, 2).epochs(movement, full=full), reference=REFERENCES)
    assert result.summary["moving"] == ["P2"]
    assert result.notes[0].code == "series_reference_moved"
    assert (result.notes[0].values["point"], result.notes[0].values["epoch"]) == ("P2", 6)
    still = FreeSite(5, 15, 2).epochs(0 * movement, full=full)
    expected = analyse_series(still, reference="P0,P1,P3,P4").changes
    for column in ("cumulative_east_mm", "cumulative_north_mm"):
        bend = (result.changes[column] - expected[column])[expected["point"] != "P2"]
        assert bend.abs().max() < 0.001


def test_a_lost_datum_point_leaves_no_step_however_wrong_its_base_height():
    heights = 0.3 * np.random.default_rng(4).standard_normal((400, 12))
    heights[0, 0], heights[200:, 0] = 0.9, np.nan
    result = analyse_series(levelled(heights, datum="free"), reference="P0,P1,P2")
    assert result.summary["moving"] == []


def test_a_seasonal_movement_is_found_and_a_slightly_small_sigma_is_forgiven():
    heights = 0.33 * np.random.default_rng(5).standard_normal((600, 10))
    heights[:, 3] += 0.4 * np.sin(2 * np.pi * np.arange(600) / 36.525)
    assert analyse_series(levelled(heights)).summary["moving"] == ["P3"]


def test_optimistic_precision_is_noted_with_its_factor():
    heights = 0.9 * np.random.default_rng(6).standard_normal((30, 20)) - np.arange(30)[:, None]
    (note,) = [n for n in analyse_series(levelled(heights)).notes if n.code == "series_scatter"]
    assert note.values["factor"] == pytest.approx(3, rel=0.15)


def test_two_groups_that_part_and_meet_again_are_undetermined():
    heights = 0.3 * np.random.default_rng(7).standard_normal((9, 14))
    heights[3:6, 4:] -= 8
    result = analyse_series(levelled(heights, datum="free"))
    assert result.notes[0].code == "two_readings"
    assert result.with_verdict("undetermined") == [f"P{i}" for i in range(14)]
    named = analyse_series(levelled(heights, datum="free"), reference="P0,P1,P2,P3")
    assert named.summary["moving"] == [f"P{i}" for i in range(4, 14)]


@pytest.mark.parametrize("until", [6, 9])
@pytest.mark.parametrize("moves", [(-8, 0), (-8, 0, 7)])
def test_benchmarks_that_all_part_leave_every_point_undetermined(moves, until):
    heights = 0.3 * np.random.default_rng(8).standard_normal((9, 6))
    heights[3:until, : len(moves)] += moves
    reference = [f"P{i}" for i in range(len(moves))]
    result = analyse_series(levelled(heights, datum="free"), reference=reference)
    assert result.notes[0].code == "references_disagree"
    assert not [note for note in result.notes if note.code.startswith("series_reference")]
    assert set(result.points["verdict"]) == {"undetermined"}
    assert set(result.changes["verdict"].dropna()) == {"undetermined"}
    assert result.fails("unstable")


def test_two_benchmarks_in_the_plane_that_part_for_a_while_blame_no_point():
    movement = np.zeros((6, 8, 2))
    movement[2:4, 0] = 15
    result = analyse_series(FreeSite(1, 8, 2).epochs(movement), reference="P0,P1")
    assert set(result.points["verdict"]) == {"undetermined"}


def test_a_point_that_leaves_the_datum_does_not_clear_the_doubt_about_two_groups():
    heights = 0.3 * np.random.default_rng(9).standard_normal((9, 14))
    heights[7:, :5] += 8
    heights[2:4, 13] += 5
    result = analyse_series(levelled(heights, datum="free"))
    assert result.notes[0].code == "two_readings"
    assert result.with_verdict("stable") == []
