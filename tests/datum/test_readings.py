"""Which group stayed, and whether lists that state no datum share one."""

import numpy as np
import pytest

from deformon import Epoch, analyse_series, compare
from tests.helpers.simulated import free_pair, independent_pair

ALARM = '[limits]\nsettlement = { alarm = "30mm" }'


def codes(result):
    return [note.code for note in result.notes]


def lists(movements_mm, seed=0, *, centroid=True, **facts):
    """Heights with σ = 0.3 mm, from (T, n) movements; as free adjustments give them, if wanted."""
    heights = np.array(movements_mm, dtype=float)
    heights += np.random.default_rng(seed).normal(0, 0.3, heights.shape)
    heights -= centroid * heights.mean(axis=1, keepdims=True)
    names = [f"P{i}" for i in range(heights.shape[1])]
    return [Epoch(names, 10 + np.arange(len(h)) + h / 1e3, sigmas=3e-4, **facts) for h in heights]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("stayed", "sank"), [(2, 10), (3, 20), (5, 60)])
@pytest.mark.parametrize("analyse", [lambda e, **k: compare(*e, **k), analyse_series])
def test_limits_are_checked_under_the_worst_reading(seed, stayed, sank, analyse, tmp_path):
    (tmp_path / "site.toml").write_text(ALARM)
    epochs = lists(np.outer([0, 1], [0] * stayed + [-35] * sank), seed, datum="free")
    result = analyse(epochs, project=tmp_path / "site.toml")
    assert "stable" not in {*result.points["verdict"][stayed:]}
    assert result.points["limit"].tolist() == ["within"] * stayed + ["alarm"] * sank


@pytest.mark.parametrize("seed", range(4))
def test_a_lone_point_or_a_loose_block_needs_no_second_reading(seed):
    for moves in ([-20], [20], [-6, -9, -12, -8, -14]):
        result = compare(*lists(np.outer([0, 1], moves + [0] * 12), seed, datum="free"))
        assert result.with_verdict("unstable") == [f"P{i}" for i in range(len(moves))]


def test_three_points_cannot_show_which_moved():
    start = np.array([[0, 0], [100, 0], [100, 80.0]])
    moved = start + np.array([[-0.028, 0], [0, 0], [0, 0]])
    result = compare(*(Epoch("ABC", x, sigmas=0.001, datum="free") for x in (start, moved)))
    assert result.points.loc["A", "verdict"] != "stable"
    assert not {"B", "C"} & {*result.with_verdict("unstable")}


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("spoilt", ["excluded", "blunder"])
def test_a_free_list_whose_zero_sum_is_spoilt(spoilt, sign):
    moves = sign * np.array([20, 0, 0, 0, 0, 0, 0, 0, 8, 10, 13, 16])
    earlier, later = lists(np.outer([0, 1], moves))
    if spoilt == "blunder":
        later = Epoch(later.names, np.r_[-99999, later.coordinates[1:, 0]], sigmas=3e-4)
    result = compare(earlier, later, exclude="P0" if spoilt == "excluded" else None)
    assert not {f"P{i}" for i in range(1, 8)} & {*result.with_verdict("unstable")}
    assert not {"P8", "P9", "P10", "P11"} & {*result.with_verdict("stable")}
    assert {"free_by_shift", "datum_in_doubt"} & {*codes(result)}


@pytest.mark.parametrize("scatter", [0, 0.2])
@pytest.mark.parametrize("n", [4, 12, 60])
def test_a_building_that_settles_as_a_whole_has_moved(n, scatter):
    moves = -5 * (1 + scatter * np.cos(np.arange(n)))
    epochs = lists(np.outer([0, 1], moves), centroid=False)
    assert {*compare(*epochs).points["verdict"]} == {"unstable"}


def test_a_rigid_shift_of_silent_lists_is_in_doubt_until_the_user_says():
    epochs = independent_pair(0, np.tile([9.0, -6], (15, 1)))
    result = compare(*epochs)
    assert {*result.points["verdict"]} == {"undetermined"}
    assert codes(result)[0] == "datum_in_doubt"
    assert {*compare(*epochs, datum="given").points["verdict"]} == {"unstable"}
    assert {*compare(*epochs, datum="stable").points["verdict"]} == {"stable"}


def test_free_files_taken_as_given_are_judged_without_their_datum():
    result = compare(*free_pair(1, 12, 1, {0: [-30], 1: [-45]}), datum="given")
    assert result.with_verdict("unstable") == ["P1", "P2"]
    assert "free_as_given" in codes(result)


@pytest.mark.parametrize("n", [6, 40, 300])
def test_all_points_move_from_one_benchmark(n):
    epochs = lists(np.outer([0, 1], [0] + [-4] * n), datum="free")
    assert len(compare(*epochs, reference="P0").with_verdict("unstable")) == n


def test_benchmarks_that_join_late_can_contradict_the_datum():
    heights = np.zeros((8, 7))
    heights[5:, :4] = -8
    first, *rest = lists(heights, datum="free")
    first = Epoch(first.names[:4], first.coordinates[:4], sigmas=3e-4, datum="free")
    result = analyse_series([first, *rest], reference="P0,P1,P4,P5,P6")
    assert {*result.points["verdict"]} == {"undetermined"}
    assert codes(result)[0] == "references_disagree"
    assert "stable" not in {*result.changes.query("epoch == 6")["current_verdict"]}
