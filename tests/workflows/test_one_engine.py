"""A series says of any two of its epochs what `compare` says, and never changes its past."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from deformon import DeformonError, Epoch, analyse_series, compare
from deformon.project import Project, Reset
from deformon.results.result import AMBIGUITIES
from tests.helpers.campaigns import random_campaign
from tests.helpers.series_sites import START, levelled

RULES = ["bayes", "t_test", "f_test"]


def codes(result):
    return [note.code for note in result.notes]


def rows_of(series, epoch):
    return series.changes[series.changes["epoch"] == epoch + 1].set_index("point")


def in_its_datum(series, options):
    """The options under which `compare` takes the datum of a series, without a search."""
    summary = series.summary
    if summary["datum"] != "stable":
        return options | {"datum": summary["datum"]}
    unsearched = {"identify": "hannover", "alpha": 1e-300, "datum": "stable"}
    return options | unsearched | {"reference": summary["datum_points"]}


def assert_same_changes(rows, pair, prefix):
    length, sigma = ("current", "sd_current") if prefix else ("cumulative", "sd")
    for axis in pair.axes:
        assert_allclose(rows[f"{length}_{axis}_mm"], pair.points[f"d_{axis}_mm"], atol=1e-4)
        assert_allclose(rows[f"{sigma}_{axis}_mm"], pair.points[f"sd_{axis}_mm"], 1e-3, 1e-6)
    assert_allclose(rows[f"{prefix}mahalanobis"], pair.points["mahalanobis"], 1e-3, 1e-3)


@pytest.mark.parametrize("seed", range(30))
def test_every_row_is_that_of_compare_in_the_same_datum(seed):
    epochs, options = random_campaign(seed)
    if epochs[0].dof:  # so that the level of the searches below does not change the pooling
        options["variance"] = "pooled"
    series = analyse_series(epochs, **options)
    datum = {*series.summary["datum_points"]}
    for later in series.changes["epoch"].unique()[1:] - 1:
        for earlier, prefix in ((0, ""), (later - 1, "current_")):
            own = [datum & {*epochs[each].names} for each in (earlier, later)]
            if prefix and (own[0] != own[1] or rows_of(series, earlier).empty):
                continue
            same = in_its_datum(series, options)
            same["reference"] = [name for name in same["reference"] if name in epochs[later].names]
            if series.summary["datum"] == "centroid":
                same["exclude"] = [name for name in epochs[later].names if name not in datum]
                if same["exclude"]:
                    continue
            pair = compare(epochs[earlier], epochs[later], **same)
            if pair.summary["datum"] == "stable":
                assert {*pair.summary["datum_points"]} == own[0] & own[1]
            rows = rows_of(series, later).loc[pair.points.index]
            assert_same_changes(rows, pair, prefix)
            assert rows[f"{prefix}bayes"].tolist() == pair.points["bayes"].tolist()


@pytest.mark.parametrize("seed", range(30, 60))
def test_no_row_is_confident_where_compare_finds_the_datum_open(seed):
    epochs, options = random_campaign(seed)
    series = analyse_series(epochs, **options)
    for later in series.changes["epoch"].unique()[1:] - 1:
        for earlier, prefix in ((0, ""), (later - 1, "current_")):
            try:
                pair = compare(epochs[earlier], epochs[later], **options)
            except DeformonError:
                continue
            if rows_of(series, earlier).empty or pair.summary["datum"] != series.summary["datum"]:
                continue
            rows = rows_of(series, later).loc[pair.points.index]
            if {*codes(pair)} & {*AMBIGUITIES}:
                assert "stable" not in rows[f"{prefix}verdict"].tolist()
            if "references_disagree" in codes(pair):
                open_rows = rows.loc[pair.with_verdict("undetermined")]
                assert {*open_rows[f"{prefix}verdict"]} == {"undetermined"}
            shared = [name for name in series.summary["datum_points"] if name in rows.index]
            if not prefix and {*pair.summary["datum_points"]} == {*shared}:
                assert rows[RULES].to_numpy().tolist() == pair.points[RULES].to_numpy().tolist()


@pytest.mark.parametrize("seed", range(60, 90))
def test_two_epochs_have_the_verdicts_and_notes_of_compare(seed):
    epochs, options = random_campaign(seed, 2)
    series, pair = analyse_series(epochs, **options), compare(*epochs, **options)
    assert series.notes == pair.notes
    rows = rows_of(series, 1).loc[pair.points.index]
    assert_same_changes(rows, pair, "")
    assert_allclose(rows["p_moved"], pair.points["p_moved"])
    for table in (rows, series.points.loc[pair.points.index]):
        assert table["verdict"].tolist() == pair.points["verdict"].tolist()


def assert_keeps_its_past(epochs, **options):
    """Returns how many shorter series had the same datum, and so the same rows."""
    whole, checked = analyse_series(epochs, **options), 0
    for count in range(2, len(epochs)):
        part = analyse_series(epochs[:count], **options)
        if all(part.summary[key] == whole.summary[key] for key in ("datum", "datum_points")):
            past = whole.changes[whole.changes["epoch"] <= count].set_index(["epoch", "point"])
            own = part.changes.set_index(["epoch", "point"])
            own, past = (
                table.drop(columns=table.filter(regex="azimuth|expected|reversible").columns)
                for table in (own, past)
            )
            pd.testing.assert_frame_equal(own, past, rtol=1e-7, atol=1e-7)
            checked += 1
    return checked


def test_a_new_epoch_changes_no_earlier_row_in_the_same_datum():
    campaigns = map(random_campaign, range(90, 115))
    assert sum(assert_keeps_its_past(epochs, **options) for epochs, options in campaigns) > 25


@pytest.mark.parametrize("seed", range(3))
def test_a_site_that_settles_evenly_keeps_its_verdicts_and_has_those_of_compare(seed):
    heights = 0.3 * np.random.default_rng(seed).standard_normal((5, 20)) - np.arange(5)[:, None]
    epochs = levelled(heights, datum="fixed")
    assert assert_keeps_its_past(epochs) == 3
    series = analyse_series(epochs)
    for later in range(1, 5):
        expected = compare(epochs[0], epochs[later]).points["verdict"]
        assert rows_of(series, later)["verdict"].tolist() == expected.tolist()


@pytest.mark.parametrize(("count", "middle"), [(6, slice(2, 4)), (300, slice(250, 260))])
@pytest.mark.parametrize("seed", range(8))
def test_benchmarks_that_split_evenly_for_a_while_settle_nothing(seed, count, middle):
    heights = 0.3 * np.random.default_rng(seed).standard_normal((count, 12))
    heights[middle, 2:] -= 8
    epochs, named = levelled(heights, datum="free"), {"reference": "P0,P1,P2,P3"}
    result = analyse_series(epochs, **named)
    assert codes(result)[0] == "references_disagree"
    assert {*result.points["verdict"]} == {"undetermined"}
    for later in range(count)[middle]:
        if "references_disagree" in codes(compare(epochs[0], epochs[later], **named)):
            verdicts = rows_of(result, later)["verdict"]
            assert "stable" not in {*verdicts}
            assert {*verdicts[:4]} == {"undetermined"}


def test_a_long_still_log_is_not_undetermined_by_the_chance_of_one_epoch():
    heights = 0.3 * np.random.default_rng(1).standard_normal((300, 8))
    result = analyse_series(levelled(heights, datum="free"), reference="P0,P1,P2")
    assert {*result.points["verdict"]} == {"stable"}
    assert (result.changes["verdict"] == "undetermined").mean() < 0.1


@pytest.mark.parametrize("count", [2, 4])
def test_a_series_has_the_notes_on_its_files(count):
    heights = np.random.default_rng(0).normal(0, 0.3, (count, 6))
    heights[-1, 0] = np.nan
    found = codes(analyse_series(levelled(heights), sigma="1mm"))
    assert {"datum_not_stated", "per_point_precision", "sigma_not_used"} <= {*found}


def test_a_mark_set_again_between_two_epochs_is_not_compared_by_either():
    epochs = levelled([[0, 0], [90, 0]])
    project = Project(resets=(Reset("P0", START.replace(day=5)),))
    notes = compare(*epochs, project=project).notes
    assert analyse_series(epochs, project=project).notes == notes
    assert [n.values["points"] for n in notes if n.code == "reset_not_compared"] == [["P0"]]


def test_current_changes_add_up_and_have_their_exact_variance_when_benchmarks_are_missed():
    heights = np.random.default_rng(2).normal(0, 0.1, (4, 4))
    heights[1, 0] = heights[2, 1] = np.nan
    epochs = levelled(heights, datum="fixed")
    rows = analyse_series(epochs, reference="P0,P1,P2").changes.query("point == 'P3'")
    assert_allclose(rows["current_up_mm"].cumsum(), rows["cumulative_up_mm"], atol=1e-9)
    # From the second epoch to the third: P3 and a mean of two benchmarks in each, and from the
    # base half of P0 less half of P1.
    variances = [2 * 1.5, 2 * 1.5 + 0.5, 1.5 + 4 / 3 + 1 / 6]
    assert_allclose(rows["sd_current_up_mm"].iloc[1:], 0.3 * np.sqrt(variances))


def test_a_plan_that_begins_after_the_heights():
    plan = np.array([[0, 0], [100, 0], [0, 80], [90, 70.0]])
    epochs = []
    for index in range(4):
        points = np.column_stack([plan, np.full(4, 5.0)]) + index * 0.01
        points[3] += np.array([0.004, 0, -0.003]) * index
        epoch = Epoch("ABCD", points if index else points[:, 2], sigmas=3e-4, datum="fixed")
        epochs.append(replace(epoch, date=f"2026-01-0{index + 1}"))
    last = analyse_series(epochs, reference="A,B,C").points.loc["D"]
    pair = compare(epochs[1], epochs[3], reference="A,B,C").points.loc["D"]
    assert last[["cumulative_east_mm", "cumulative_up_mm"]].tolist() == pytest.approx([8, -9], 1e-4)
    assert last["sd_east_mm"] == pytest.approx(pair["sd_east_mm"], 1e-3)
