"""Blunders are set aside and named, and movements of metres are not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pyproj import Transformer

from deformon import DeformonError, analyse_series, compare
from tests.helpers.simulated import free_pair
from tests.helpers.sites import LOCAL, MAP, epochs_of, notes_of, surveys

FAULTS = {
    "zeros": ("blunder_null", lambda row: 0 * row),
    "no height": ("blunder_null", lambda row: [*row[:2], 0]),
    "null height": ("blunder_null", lambda row: [*row[:2], -99999]),
    "other null": ("blunder_far", lambda row: [*row[:2], -32768]),
    "swapped": ("blunder_swapped", lambda row: row[[1, 0, 2]]),
    "digit": ("blunder_digit", lambda row: np.add(row, [0, 10, 0])),
}


def blunders(result):
    return {code: v["readings"] for code, v in notes_of(result).items() if "blunder" in code}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("origin", [LOCAL, MAP])
@pytest.mark.parametrize(("epoch", "datum"), [(0, "free"), (1, "free"), (1, "fixed")])
def test_a_blunder_is_named_and_spoils_nothing(fault, origin, epoch, datum):
    x, (code, spoil) = surveys(origin=origin), FAULTS[fault]
    x[1, 7, 2] -= 0.02
    without = compare(*epochs_of(np.delete(x, 9, axis=1), datum=datum))
    x[epoch, 9] = spoil(x[epoch, 9])
    result = compare(*epochs_of(x, datum=datum))
    assert [*blunders(result)] == [code]
    assert f"e{epoch}" in blunders(result)[code][0]
    assert result.with_verdict("undetermined") == ["P9"]
    assert result.with_verdict("unstable") == ["P7"]
    assert result.points.loc["P9"].drop(["in_datum", "verdict"]).isna().all()
    assert result.summary["lost_points"] == result.summary["new_points"] == []
    changes = [each.points.filter(regex="^d_")[:9].to_numpy() for each in (result, without)]
    assert changes[0] == pytest.approx(changes[1], abs=1e-3)


def test_a_blunder_in_a_free_network_with_its_matrix_leaves_the_defect_known():
    earlier, later = (replace(e, datum=None, defect=None) for e in free_pair(3, 10, 2))
    spoilt = later.coordinates * (np.arange(10) != 3)[:, None]
    result = compare(earlier, replace(later, coordinates=spoilt))
    assert result.summary["datum_parameters"] == ["shift_east", "shift_north", "rotation"]
    assert result.with_verdict("undetermined") == ["P4"]


def test_two_blunders_between_epochs_in_different_datums():
    x, angle = surveys(k=2, origin=LOCAL), 0.4
    x[1] = x[1] @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] + (70, -25)
    x[1, 2], x[0, 5] = 0, x[0, 5, ::-1].copy()
    result = compare(*epochs_of(x, datum="free"))
    assert blunders(result) == {"blunder_null": ["P2 (e1)"], "blunder_swapped": ["P5 (e0 / e1)"]}
    assert len(result.with_verdict("stable")) == 8


@pytest.mark.parametrize("geocentric", [False, True])
def test_blunders_on_the_curved_earth(geocentric):
    x = surveys(origin=(0, 0, 40)) / (96_486, 110_852, 1) + (114, 30, 0)
    axes, digit = ("longitude", "latitude", "up"), 0.001
    if geocentric:
        x = np.stack(Transformer.from_crs(4979, 4978, always_xy=True).transform(*x.T)).T.copy()
        axes, digit = ("geocentric_x", "geocentric_y", "geocentric_z"), 10
    x[0, 1] = 0
    x[1, 4, 1] += digit
    result = compare(*epochs_of(x, axes=axes))
    assert blunders(result) == {"blunder_null": ["P1 (e0)"], "blunder_digit": ["P4 (e0 / e1)"]}
    assert result.points["displacement_mm"].max() < 4


@pytest.mark.parametrize("move", [(2.6, -1.2, -0.4), (31.7, 12.2, -40.3), (0, 0, -12.4)])
def test_metres_of_movement_are_a_movement(move):
    x = surveys()
    x[1, 3] += move
    result = compare(*epochs_of(x, datum="free"))
    assert result.with_verdict("unstable") == ["P3"]
    size = result.points.loc["P3", "displacement_mm"]
    assert size == pytest.approx(1000 * np.linalg.norm(move), abs=3)
    assert "whole_metres" not in notes_of(result)


@pytest.mark.parametrize(("rows", "metres"), [([3], 1), ([3], -7), ([2, 3, 4, 5], 10)])
def test_whole_metres_are_a_movement_with_a_warning(rows, metres):
    x = surveys()
    x[1, rows, 0] += metres
    result, names = compare(*epochs_of(x)), [f"P{row}" for row in rows]
    assert result.with_verdict("unstable") == notes_of(result)["whole_metres"]["points"] == names


def test_the_origin_of_a_local_grid_is_no_blunder():
    x = surveys(3, origin=LOCAL)
    x[:2, 0], x[2, 0] = 0, (0.0004, 0, -0.03)
    assert not blunders(compare(*epochs_of(x[:2])))
    assert analyse_series(epochs_of(x)).with_verdict("unstable") == ["P0"]


def test_a_majority_is_never_set_aside():
    x = surveys()
    x[1, :7, 2] = -99999
    with pytest.raises(DeformonError, match="e1: most points have a null value"):
        compare(*epochs_of(x), datum="given")


@pytest.mark.parametrize("fault", ["zeros", "null height"])
def test_a_null_value_in_both_epochs_is_not_called_stable(fault):
    x = surveys()
    x[:, 3] = [FAULTS[fault][1](row) for row in x[:, 3]]
    with pytest.raises(DeformonError, match="point 'P3' has a null value"):
        compare(*epochs_of(x))
    assert len(compare(*epochs_of(x), exclude="P3").with_verdict("stable")) == 9


def test_a_slip_in_a_plan_that_only_some_epochs_have():
    x = surveys(6)
    x[1::2, :, :2] = np.nan
    x[2, 4, 1] += 10
    result = analyse_series(epochs_of(x))
    assert blunders(result) == {"blunder_digit": ["P4 (e2)"]}
    assert result.points.loc["P4", "verdict"] == "stable"


def test_a_refusal_names_the_blunder_that_caused_it():
    x = surveys(k=2)
    x[1, 0] = 0
    with pytest.raises(DeformonError, match=r"too few.*blunders.*P0 \(e1\)"):
        compare(*epochs_of(x, datum="free"), reference="P0,P1")


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("epoch", [0, 2, 4])
def test_a_series_drops_only_the_one_reading(fault, epoch):
    x, (code, spoil) = surveys(5, origin=LOCAL), FAULTS[fault]
    x[:, 7, 2] -= 0.01 * np.arange(5)
    x[epoch, 9] = spoil(x[epoch, 9])
    result = analyse_series(epochs_of(x, datum="free"))
    assert blunders(result) == {code: [f"P9 (e{epoch})"]}
    verdict = "undetermined" if epoch == 4 else "stable"
    assert result.points.loc["P9", ["observations", "verdict"]].tolist() == [4, verdict]
    assert result.with_verdict("unstable") == ["P7"]
    assert result.summary["lost_points"] == result.summary["new_points"] == []


def test_a_round_step_that_later_epochs_confirm_is_a_movement():
    x = surveys(6, k=1)
    x[2:, 4] -= 10
    result = analyse_series(epochs_of(x))
    assert result.with_verdict("unstable") == ["P4"]
    assert result.points.loc["P4", "cumulative_up_mm"] == pytest.approx(-10_000, abs=3)


@pytest.mark.parametrize("reference", [None, "P0,P1", "P0,P1,P2,P3"])
def test_a_slide_of_metres_beside_marks_that_agree(reference):
    x = surveys(n=20, k=2)
    x[1, 4:] += np.random.default_rng(2).uniform(1, 4, (16, 2))
    result = compare(*epochs_of(x), reference=reference)
    assert result.with_verdict("unstable") == [f"P{row}" for row in range(4, 20)]


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("reference", [None, "P0", "P0,P1,P2"])
def test_feet_against_metres_are_still_refused(k, reference):
    x = surveys(k=k, origin=LOCAL)
    x[1] /= 0.3048
    with pytest.raises(DeformonError, match="most points differ by metres"):
        compare(*epochs_of(x), reference=reference)


@pytest.mark.parametrize("command", ["compare", "series"])
@pytest.mark.parametrize("k", [1, 3])
def test_a_blunder_fails_the_run_and_breaks_no_report(command, k, run, tmp_path):
    x, project = surveys(k=k), tmp_path / "site.toml"
    x[1, 2] = 0
    files = [tmp_path / f"e{index}.csv" for index in range(2)]
    for epoch, file in zip(epochs_of(x), files, strict=True):
        table = pd.DataFrame(epoch.coordinates, epoch.names, epoch.axes).assign(sd_mm=1)
        file.write_text(f"# date: {epoch.date.date()}\n{table.to_csv()}")
    project.write_text(
        '[limits]\nsettlement = { alarm = "30mm" }\nvertical_rate = { alarm = "9mm/d" }\n'
        '[pairs.wall]\npoints = ["P1", "P2"]\ndistance = "9m"\ntilt = { alarm = "1/500" }\n'
    )
    kinds = ["html", "xlsx", "json"] + ["pdf", "docx", "dxf"] * (k == 3)
    outputs = [word for kind in kinds for word in ("-o", tmp_path / f"out.{kind}")]
    result = run(command, *files, "--project", project, "--fail-on", "alarm", *outputs)
    assert result.exit_code == 3
    assert result.stdout.startswith("Left out as a blunder")
    assert " nan" not in result.stdout


def test_identical_epochs_lead_the_notes():
    x = surveys(4)
    assert "identical_epochs" not in notes_of(analyse_series(epochs_of(x)))
    x[2] = x[1]
    for result in (compare(*epochs_of(x)[1:3]), analyse_series(epochs_of(x))):
        assert result.notes[0].values["pairs"] == ["e1 = e2"]
