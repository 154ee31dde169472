"""What a series reports, against hand calculations, plain numpy and `compare`."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from deformon import DeformonError, Epoch, analyse_series, compare, read_epoch, read_series
from deformon.project import Project, Reset
from survey_examples.simulate import settlement_series
from tests.helpers.places import EXAMPLES
from tests.helpers.series_sites import START, FreeSite, levelled

NAN = np.nan


def codes(result):
    return [note.code for note in result.notes]


def curve(result, point, column="cumulative_up_mm"):
    return result.changes.loc[result.changes["point"] == point, column].tolist()


def assert_equals_compare(epochs, **options):
    pair, series = compare(*epochs, **options), analyse_series(epochs, **options)
    rows = series.changes[series.changes["epoch"] == 2].set_index("point").loc[pair.points.index]
    for name, expected in pair.points.items():
        own = [name.replace("d_", "cumulative_", 1) if name.startswith("d_") else name]
        own += [name.replace("d_", "current_", 1)] * name.startswith("d_")
        own += [f"current_{name}"] * (f"current_{name}" in rows)
        for column in own:
            if expected.dtype != float:
                assert rows[column].tolist() == expected.tolist(), column
            elif name != "azimuth_deg":
                assert_allclose(rows[column], expected, rtol=1e-3, atol=1e-4, err_msg=column)
    verdicts = series.points.loc[pair.points.index, "verdict"]
    assert verdicts.tolist() == pair.points["verdict"].tolist()


@pytest.mark.parametrize("site", ["dam", "building", "tunnel", "four-points"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"datum": "given", "extra_sigma": "0.3mm,0.1mm"},
        {"datum": "centroid", "variance": "apriori"},
        {"identify": "hannover", "variance": "separate", "sigma_scale": 2, "extra_sigma": "0.2mm"},
    ],
)
def test_two_epochs_equal_compare(site, options):
    assert_equals_compare(
        [read_epoch(EXAMPLES / site / f"epoch{i}.csv") for i in (1, 2)], **options
    )


@pytest.mark.parametrize(
    "pattern",
    [
        *(f"pairs/{name}/epoch?.csv" for name in ("hexagon", "levelling", "metro-tunnel")),
        *(f"gama/{n}/epoch?.xml" for n in ("mixeddim_12", "fixed_vs_free_10", "band0_10")),
        "gama/diffdatum_10/epoch?.xml",
        "sinex/F1_2316[01]0.SNX",
    ],
)
def test_two_public_epochs_equal_compare(shared, pattern):
    assert_equals_compare([read_epoch(path) for path in sorted(shared.glob(pattern))])


@pytest.mark.parametrize("full", [True, False])
def test_two_epochs_with_lost_and_new_points_equal_compare(full):
    site, seen = FreeSite(1, 12, 2), np.ones((2, 12), dtype=bool)
    movement = np.zeros((2, 12, 2))
    movement[1, 5], seen[0, 0], seen[1, 7] = 15, False, False
    assert_equals_compare(site.epochs(movement, full=full, seen=seen, dof=30))


def test_changes_and_rates_by_hand():
    heights = [[0, 5, NAN], [-2, NAN, 1], [-5, 3, 0.5], [-5.5, NAN, -1.5]]
    result = analyse_series(levelled(heights, days=[0, 4, 10, 10.5])[::-1])
    assert curve(result, "P0") == pytest.approx([0, -2, -5, -5.5])
    assert curve(result, "P0", "current_up_mm") == pytest.approx([0, -2, -3, -0.5])
    assert curve(result, "P0", "rate_up_mm_per_day")[1:] == pytest.approx([-0.5, -0.5, -1])
    assert curve(result, "P0", "previous_up_m")[1:] == pytest.approx([10, 9.998, 9.995])
    assert curve(result, "P1", "interval_days")[1:] == [10]
    assert curve(result, "P2") == pytest.approx([0, -0.5, -2.5])
    assert curve(result, "P2", "initial_up_m") == pytest.approx([10.001] * 3)
    # One epoch's sigma is 0.3 mm, so D = |d| / 0.3.
    assert curve(result, "P0", "mahalanobis")[1:] == pytest.approx(np.array([2, 5, 5.5]) / 0.3)
    assert curve(result, "P0", "current_verdict")[1:] == ["unstable", "unstable", "stable"]
    assert result.changes["date"].iloc[-1] == dt.datetime(2026, 1, 11, 12)
    assert (result.summary["lost_points"], result.summary["new_points"]) == (["P1"], ["P2"])


def test_the_velocity_allows_for_the_common_base_error():
    """Generalised least squares on the differences, with their full covariance."""
    rng, days = np.random.default_rng(3), np.array([0, 3, 10, 30, 31, 70, 150, 200.0])
    sigmas = rng.uniform(0.2, 1, len(days))
    heights = -0.02 * days + sigmas * rng.standard_normal(len(days))
    epochs = [levelled([[h]], s, [day])[0] for h, s, day in zip(heights, sigmas, days, strict=True)]
    point = analyse_series(epochs, rate_days=120).points.iloc[0]
    weight = np.linalg.inv(np.diag(sigmas[1:] ** 2) + sigmas[0] ** 2)
    variance = 1 / (days[1:] @ weight @ days[1:])
    velocity = variance * days[1:] @ weight @ (heights[1:] - heights[0])
    assert point["velocity_up_mm_per_day"] == pytest.approx(velocity)
    assert point["sd_velocity_up_mm_per_day"] == pytest.approx(variance**0.5)
    recent = np.polyfit(days[-3:], heights[-3:], 1, w=1 / sigmas[-3:])[0]
    assert point[["recent_rate_up_mm_per_day", "recent_days"]].tolist() == pytest.approx(
        [recent, 130]
    )


@pytest.mark.parametrize("base", [3, "2026-01-21", dt.date(2026, 1, 21)])
def test_base(base):
    result = analyse_series(levelled([[0], [-1], [-3], [-7], [-8]]), base=base)
    assert curve(result, "P0") == pytest.approx([0, -4, -5])
    assert "series_before_base" in codes(result)


@pytest.mark.parametrize("new_name", [None, "P0A"])
def test_a_reset_mark_carries_its_change_forward(new_name):
    old, new = np.array([0, -1, -2, NAN, NAN, NAN]), np.array([NAN, NAN, NAN, 80, 79, 78])
    heights = np.column_stack([old, new] if new_name else [np.fmax(old, new)])
    project = Project(resets=(Reset("P0", START + dt.timedelta(days=25), new_name),))
    result = analyse_series(
        levelled(heights, names=["P0", "P0A"][: len(heights[0])]), project=project
    )
    assert result.points.index.tolist() == ["P0"]
    assert curve(result, "P0") == pytest.approx([0, -1, -2, -2, -3, -4])
    assert curve(result, "P0", "current_up_mm") == pytest.approx([0, -1, -1, 0, -1, -1])
    assert curve(result, "P0", "sd_up_mm")[2:] == pytest.approx(0.3 * np.sqrt([2, 2, 4, 4]))
    assert curve(result, "P0", "reset") == [False] * 3 + [True] + [False] * 2
    assert np.isnan(curve(result, "P0", "rate_up_mm_per_day")[3])
    assert result.points["velocity_up_mm_per_day"].iloc[0] == pytest.approx(-0.1)


def test_marks_that_overlap_and_are_reset_twice_lose_nothing():
    heights = [[0, NAN, NAN], [-1, 50, NAN], [NAN, 49, NAN], [NAN, 48, 7], [NAN, NAN, 6]]
    resets = [
        Reset(*names[:1], START + dt.timedelta(days), names[1])
        for names, days in (("AB", 5), ("BC", 25))
    ]
    result = analyse_series(levelled(heights, names=[*"ABC"]), project=Project(resets=(*resets,)))
    assert curve(result, "A") == pytest.approx([0, -1, -2, -3, -4])
    assert result.points.index.tolist() == ["A"]


def test_a_reference_that_is_reset_stays_in_the_datum():
    heights = np.zeros((6, 4)) + np.arange(6)[:, None] * 7.0
    heights[3:, 0] += 120
    heights[:, 3] -= 2 * np.arange(6)
    project = Project(resets=(Reset("P0", START + dt.timedelta(days=30)),))
    result = analyse_series(levelled(heights, datum="free"), reference="P0,P1,P2", project=project)
    assert result.summary["datum_points"] == ["P0", "P1", "P2"]
    assert curve(result, "P3") == pytest.approx(-2 * np.arange(6), abs=1e-4)


def test_without_precision_nothing_is_called_stable():
    result = analyse_series(levelled([[0, 0], [-1, 0], [-2, 0]], sigma=None))
    assert result.points["velocity_up_mm_per_day"].tolist() == pytest.approx([-0.1, 0])
    assert result.points["verdict"].tolist() == ["untested"] * 2
    assert curve(result, "P0", "bayes")[1:] == ["untested"] * 2
    assert result.changes["mahalanobis"].isna().all()
    with pytest.raises(DeformonError, match='sigma="0'):
        result.fails("unstable")


def test_heights_measured_more_often_than_the_plan():
    plan = np.array([[0, 0], [100, 0], [0, 80], [90, 70.0]])
    epochs = []
    for index in range(5):
        points = np.column_stack([plan, np.full(4, 5.0)]) + index * 0.01
        points[3] += np.array([0.004, 0, -0.003]) * index
        own = points[:, 2] if index in (1, 4) else points
        epochs.append(Epoch("ABCD", own, sigmas=3e-4, datum="free", date=f"2026-01-0{index + 1}"))
    result = analyse_series(epochs, reference="A,B,C")
    assert curve(result, "D") == pytest.approx([0, -3, -6, -9, -12], abs=1e-3)
    assert_allclose(curve(result, "D", "current_east_mm"), [0, NAN, 8, 4, NAN], atol=1e-3)
    assert_allclose(curve(result, "D", "rate_east_mm_per_day"), [NAN, NAN, 4, 4, NAN], atol=1e-3)
    last = result.points.loc["D", ["cumulative_east_mm", "cumulative_up_mm", "displacement_mm"]]
    assert last.tolist() == pytest.approx([12, -12, 12 * 2**0.5], abs=1e-3)


def test_each_epoch_may_be_shifted_and_turned_at_will():
    site, movement = FreeSite(4, 10, 2), np.zeros((6, 10, 2))
    movement[:, 8, 0] = 4 * np.arange(6)
    seen = np.ones((6, 10), dtype=bool)
    seen[:2, 9], seen[4, 2] = False, False
    epochs, turned = site.epochs(movement, seen=seen), []
    for index in (2, 3):  # P1 is 10 m off for a while
        slid = epochs[index].coordinates + 10 * (epochs[index].names == "P1")[:, None]
        epochs[index] = epochs[index].unchecked_copy(coordinates=slid)
    for index, epoch in enumerate(epochs):
        turn = np.array([[np.cos(index), -np.sin(index)], [np.sin(index), np.cos(index)]])
        each = np.kron(np.eye(len(epoch)), turn)
        coordinates, matrix = epoch.coordinates @ turn.T + 50 * index, epoch.covariance.matrix
        turned.append(
            Epoch(epoch.names, coordinates, each @ matrix @ each.T, datum="free", date=epoch.date)
        )
    plain, other = analyse_series(epochs), analyse_series(turned)
    assert plain.summary["moving"] == other.summary["moving"] == ["P1", "P8"]
    for column in ("cumulative_east_mm", "sd_north_mm", "value_north_m"):
        assert_allclose(other.changes[column], plain.changes[column], atol=2e-3)


def test_a_free_epoch_among_fixed_ones_opens_the_datum():
    epochs = levelled(np.zeros((4, 5)), datum="fixed")
    epochs[1] = levelled([np.full(5, 30.0)], days=[10], datum="free")[0]
    result = analyse_series(epochs)
    assert result.changes["cumulative_up_mm"].abs().max() < 1e-6


def test_an_epoch_without_reference_points_is_left_out():
    heights = np.zeros((4, 4))
    heights[1] = [NAN, NAN, NAN, 25]
    heights[2, :2] = NAN
    result = analyse_series(levelled(heights, datum="free"), reference="P0,P1,P2")
    assert curve(result, "P3", "epoch") == [1, 3, 4]
    assert curve(result, "P3", "verdict")[1:] == ["undetermined", "stable"]
    assert {"series_not_placed", "series_unconfirmed"} <= set(codes(result))


def test_a_last_epoch_with_one_benchmark_casts_no_doubt_on_the_earlier_ones():
    heights = np.zeros((4, 5))
    heights[3, :2] = NAN
    heights[2:, 4] += 50
    project = Project(resets=(Reset("P4", START + dt.timedelta(days=20)),))
    result = analyse_series(levelled(heights, datum="free"), reference="P0,P1,P2", project=project)
    assert curve(result, "P3", "verdict")[1:] == ["stable", "stable", "undetermined"]
    assert result.with_verdict("undetermined") == ["P2", "P3", "P4"]


def test_points_that_come_and_go_along_a_tunnel():
    heights = np.full((9, 7), NAN)
    for point in range(7):
        heights[point : point + 3, point] = [0, -4, -6]
    result = analyse_series(levelled(heights))
    assert result.points["cumulative_up_mm"].tolist() == pytest.approx([-6] * 7)
    assert result.points["moving_since_epoch"].tolist() == list(range(2, 9))


def test_a_fixed_point_and_a_point_seen_once():
    epochs = [
        Epoch("ABC"[:n], [1, 2, 3][:n], sigmas=[0, 3e-4, 3e-4][:n], date=f"2026-01-0{day}")
        for day, n in ((1, 2), (2, 2), (3, 3))
    ]
    assert analyse_series(epochs).points["verdict"].tolist() == ["fixed", "stable", "untested"]


@pytest.mark.parametrize(
    ("epochs", "options", "message"),
    [
        (levelled([[0]]), {}, "two or more"),
        (levelled([[0], [0]], days=[0, 0]), {}, "same date"),
        ([*levelled([[0], [0]]), Epoch(["P0"], [10], sigmas=1e-3)], {}, "no date"),
        (levelled([[0], [0]]) + levelled([[0]], None, [30]), {}, 'sigma="0.5mm"'),
        (levelled([[0, 0], [9e3, 9e3], [0, 0]]), {}, "metres from"),
        (levelled([[0], [0], [0]]), {"base": 3}, "last epoch"),
        (levelled([[0], [0], [0]]), {"base": "spring"}, "no such epoch"),
        (levelled([[0], [0]]), {"rate_days": 0}, "`rate_days`"),
        (levelled([[0], [0]]), {"exclude": "Q"}, "no such point"),
        (levelled([[0], [0]]), {"project": Project(resets=(Reset("Q", START),))}, "no such point"),
        (levelled([[0, NAN], [NAN, 0], [NAN, 0]]), {}, "no later epoch"),
        (
            levelled([[0, NAN, 0], [0, 0, 0], [NAN, 0, 0]], datum="free"),
            {"reference": "P0,P1"},
            "later `base`",
        ),
        (["a.csv", "b.csv"], {}, "read_series"),
    ],
)
def test_refusals(epochs, options, message):
    with pytest.raises(DeformonError, match=message):
        analyse_series(epochs, **options)


def test_the_example_recovers_its_truth(tmp_path):
    folder = EXAMPLES / "settlement-series"
    settlement_series.write(tmp_path)
    assert all(new.read_bytes() == (folder / new.name).read_bytes() for new in tmp_path.iterdir())
    result = analyse_series(read_series(project=folder / "site.toml"), project=folder / "site.toml")
    rows = result.changes.set_index(["date", "point"]).drop(index="S3", level="point")
    truth = pd.read_csv(folder / "truth.csv", index_col=[0, 1], parse_dates=[0])["cumulative_up_mm"]
    assert ((rows["cumulative_up_mm"] - truth) / rows["sd_up_mm"]).abs().max() < 3.5
    assert result.with_verdict("stable") == ["BM1", "BM2", "BM4", "A1", "A3"]
    assert result.points.loc["BM3", "moving_since_epoch"] == 6
    assert "unstable" not in curve(result, "A2", "current_verdict")
    assert "<table" in result._repr_html_()


def test_the_public_monitoring_table(shared):
    path, axes = shared / "series" / "monitoring.csv", ["east", "north", "up"]
    result = analyse_series(read_series(path, columns="point,east,north,up,date"), outliers="keep")
    table = pd.read_csv(path, sep=";", names=["point", *axes, "date"], dtype={"point": str})
    by_point = table.groupby("point")
    seconds = pd.to_datetime(table["date"]).groupby(table["point"]).diff().dt.total_seconds()
    assert (result.summary["epochs"], result.summary["points"]) == (46, 15)
    rows = result.changes
    for axis in axes:
        cumulative = table[axis] - by_point[axis].transform("first")
        assert_allclose(rows[f"cumulative_{axis}_mm"], 1000 * cumulative, atol=1e-6)
        rate = 1000 * by_point[axis].diff() / seconds * 86400
        assert_allclose(rows[f"rate_{axis}_mm_per_day"], rate, atol=1e-4)


def test_three_sinex_days(shared):
    paths = sorted(shared.glob("sinex/F1_*.SNX"))

    def position(path):
        estimates = path.read_text().split("+SOLUTION/ESTIMATE")[1].split("-SOLUTION/EST")[0]
        lines = [line for line in estimates.splitlines() if " STA" in line and " ZIMM " in line]
        return np.array([float(line.split()[8]) for line in lines])

    first, _, last = map(position, paths)
    up = first / [1, 1, 1 - 0.00669438]
    east = np.cross([0, 0, 1], up)
    local = np.array([axis / np.linalg.norm(axis) for axis in (east, np.cross(up, east), up)])
    point = analyse_series(read_series(paths)).points.loc["ZIMM"]
    for axis, change in zip(("east", "north", "up"), 1000 * local @ (last - first), strict=True):
        assert point[f"cumulative_{axis}_mm"] == pytest.approx(change, abs=1e-3)
