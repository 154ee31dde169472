"""Engineering limits, against hand calculations."""

import datetime as dt

import numpy as np
import pytest

from deformon import DeformonError, Epoch, analyse_series, compare
from deformon.report.comparison_text import comparison_text
from deformon.report.series_text import series_text
from tests.helpers.series_sites import FreeSite, levelled

SETTLEMENT = '[limits]\nsettlement = { alarm = "30mm", warning = "2cm" }\n'


def in_space(moves_mm, **facts):
    """A at the origin, B 20 m east of it, and C 50 m above it; ten days apart."""
    start = np.array([[0, 0, 10], [20, 0, 10], [0, 0, 60.0]]) + np.array([500e3, 3400e3, 0])
    return [
        Epoch("ABC", start + np.array(moves) / 1000, sigmas=3e-4, date=date, **facts)
        for moves, date in ((0, "2026-01-01"), (moves_mm, "2026-01-11"))
    ]


def test_reaching_a_value_counts_and_heave_has_its_own_limit(project):
    epochs = levelled([[0] * 6, [-19.9, -20, -30, 25, 5, 4.9]])
    result = compare(*epochs, project=project(SETTLEMENT + 'heave = { warning = "5mm" }'))
    assert result.limits.levels == ("warning", "alarm")
    levels = ["within", "warning", "alarm", "warning", "warning", "within"]
    assert result.points["limit"].tolist() == levels
    assert result.points["over_limit"].tolist() == [level != "within" for level in levels]
    assert set(result.points["verdict"]) == {"unstable"}
    assert result.summary["limits"]["points"] == {"within": 2, "warning": 3, "alarm": 1}


def test_groups_overrule_the_general_limit_and_the_strictest_group_counts(project):
    groups = (
        '[groups.soft]\npoints = "P1,P2"\nsettlement = { warning = "26mm" }\n'
        '[groups.pipe]\npoints = ["P2"]\nvertical = { warning = "24mm" }\n'
    )
    points = compare(*levelled([[0] * 3, [-25] * 3]), project=project(SETTLEMENT + groups)).points
    assert points["limit"].tolist() == ["warning", "within", "warning"]
    assert points["group"].tolist()[1:] == ["soft", "soft, pipe"]


@pytest.mark.parametrize("analyse", [lambda epochs, **k: compare(*epochs, **k), analyse_series])
def test_bearings_rates_and_pairs(project, analyse):
    text = """
    [limits]
    horizontal_rate = { warning = "0.5 mm/d" }
    tilt = { warning = "1/2500" }
    [groups.wall]
    points = "A,B"
    bearing = 90
    along = { warning = "3mm" }
    across = { alarm = "4.1mm" }
    [pairs.footing]
    points = ["A", "B"]
    differential = { alarm = "8mm" }
    [pairs.tower]
    points = ["A", "C"]
    """
    result = analyse(in_space([[3, -4, -1], [-1, 1, -9], [12, 8, -1]]), project=project(text))
    assert result.points.loc["A", ["along_mm", "across_mm"]].tolist() == pytest.approx([3, 4], 1e-6)
    assert np.isnan(result.points.loc["C", "along_mm"])
    reached = result.limits.reached().set_index(["name", "quantity"])["value"].to_dict()
    assert reached == pytest.approx(
        {
            ("A", "along"): 3,
            ("A", "horizontal_rate"): 0.5,
            ("C", "horizontal_rate"): np.hypot(12, 8) / 10,
            ("footing", "differential"): 8,
            ("footing", "tilt"): 8 / 20,
        }
    )
    tilts = result.limits.pairs.groupby("pair")["tilt_mm_per_m"].last()
    assert tilts.to_dict() == pytest.approx({"footing": -8 / 20, "tower": 15 / 50})


def test_a_series_without_precision_has_its_levels_by_epoch(project):
    heights = [[0, np.nan], [-21, 0], [-19, -1], [-22, -2], [-24, -3]]
    pair = '[pairs.p]\npoints = "P0,P1"\ndistance = "10m"\n'
    result = analyse_series(levelled(heights, None), project=project(SETTLEMENT + pair))
    levels = result.changes.query("point == 'P0'")["limit"].tolist()
    assert levels == ["within", "warning", "within", "warning", "warning"]
    assert result.limits.reached()["since"].tolist() == [dt.datetime(2026, 1, 31)]
    assert result.limits.pairs["differential_mm"].tolist() == pytest.approx(
        [0, -3, -1, 0], abs=1e-9
    )
    assert (result.fails("warning"), result.fails("alarm")) == (True, False)
    assert "Limits: P0 reached the warning level." in series_text(result, "en")


def test_a_survey_too_imprecise_for_its_limit_says_so(project):
    result = compare(*levelled([[0, 0], [0, 0]], sigma=6), project=project(SETTLEMENT))
    detectable = (1.959964 + 0.841621) * 6 * 2**0.5
    assert result.limits.checks["detectable"].tolist() == pytest.approx([detectable] * 2, 1e-4)
    assert "too imprecise" in comparison_text(result, "en")
    precise = compare(*levelled([[0, 0], [0, 0]], sigma=5), project=project(SETTLEMENT))
    assert not precise.limits.checks["too_imprecise"].any()


@pytest.mark.parametrize("analyse", [lambda epochs, **k: compare(*epochs, **k), analyse_series])
@pytest.mark.parametrize("datum", ["given", "stable"])
def test_a_pair_is_as_precise_as_the_levelling_between_its_points(project, analyse, datum):
    # An open line from a benchmark: the far points share 5 mm of error, and differ by 0.1 mm.
    sections = np.array([0.2, 0.2, 0.2, 5, 0.1]) / 1000
    covariance = np.tri(5) * sections**2 @ np.tri(5).T
    epochs = [Epoch("QRSAB", np.arange(5.0), covariance) for _ in range(2)]
    pair = '[pairs.p]\npoints = "A,B"\ndifferential = { alarm = "1mm" }'
    options = {"datum": datum, "reference": "Q,R,S", "sigma_scale": 2, "extra_sigma": "0.05mm"}
    checks = analyse(epochs, project=project(pair), **options).limits.checks
    sigma = np.sqrt(2 * (2 * 0.1) ** 2 + 4 * 0.05**2)
    assert checks["detectable"].tolist() == pytest.approx([(1.959964 + 0.841621) * sigma], 1e-4)
    assert not checks["too_imprecise"].any()


@pytest.mark.parametrize("count", [2, 4])
def test_a_pair_in_a_free_plane_network_has_the_precision_of_its_datum(project, count):
    site = FreeSite(3, 9, 2)
    epochs = site.epochs(np.zeros((count, 9, 2)))
    pair = '[pairs.p]\npoints = "P5,P7"\ndifferential_horizontal = { alarm = "9mm" }'
    options = {"project": project(pair), "reference": "P0,P1,P2,P3"}
    result = compare(*epochs, **options) if count == 2 else analyse_series(epochs, **options)
    design, weights = site.network.design, np.diag(result.points["in_datum"].to_numpy().repeat(2))
    into_datum = np.eye(18) - design @ np.linalg.pinv(weights @ design) @ weights
    apart = into_datum[14:16] - into_datum[10:12]
    worst = np.linalg.eigvalsh(2 * apart @ site.covariance @ apart.T)[-1]
    # 9.635 is the non-centrality for two degrees of freedom, 5 % and a power of 80 %.
    expected = 1000 * np.sqrt(9.635 * worst)
    assert result.limits.checks["detectable"].tolist() == pytest.approx([expected], 1e-3)


@pytest.mark.parametrize("analyse", [lambda epochs, **k: compare(*epochs, **k), analyse_series])
def test_a_pair_has_the_variance_that_a_centroid_datum_hides(project, analyse):
    # Four heights of 0.3 mm each keep 3/4 of their variance about their mean.
    epochs = levelled([[0] * 4] * 2, sigma=0.3 * 0.75**0.5, datum="free")
    pair = project('[pairs.p]\npoints = "P0,P1"\ndifferential = { alarm = "8mm" }')
    checks = analyse(epochs, project=pair, datum="centroid").limits.checks
    assert checks["detectable"].tolist() == pytest.approx([(1.959964 + 0.841621) * 0.6], 1e-4)


def test_a_building_that_settles_evenly_does_not_tilt_when_a_mark_is_set_again(project):
    heights = [[0, 0], [-10, -11], [-20, 80], [-30, 69]]
    text = '[pairs.p]\npoints = "P0,P1"\ndifferential = { alarm = "8mm" }\n'
    text += '[[resets]]\npoint = "P1"\ndate = 2026-01-15'
    limits = analyse_series(levelled(heights), project=project(text)).limits
    assert limits.pairs["differential_mm"].tolist() == pytest.approx([0, -1, -1, -2], abs=1e-9)
    assert limits.reached().empty
    detectable = (1.959964 + 0.841621) * 0.3 * 8**0.5
    assert limits.checks["detectable"].tolist() == pytest.approx([detectable], 1e-4)


def test_a_project_may_name_points_that_were_lost_before_the_base(project):
    text = (
        '[groups.g]\npoints = "P0,P1"\nsettlement = { alarm = "5mm" }\n[pairs.p]\npoints = "P0,P1"'
    )
    epochs = levelled([[0, 0], [-1, np.nan], [-6, np.nan]])
    result = analyse_series(epochs, base=2, project=project(text))
    assert result.limits.reached()["value"].tolist() == pytest.approx([5])
    assert "limits_pair_missing" in [note.code for note in result.notes]


def test_a_limit_that_cannot_be_checked_is_named(project):
    text = '[limits]\nhorizontal = { a = "1mm" }\n[pairs.p]\npoints = "P0,P1"'
    result = compare(*levelled([[0, 0], [0, np.nan]]), project=project(text))
    assert {"limits_not_checked", "limits_pair_missing"} <= {note.code for note in result.notes}
    assert "No limit is checked" in comparison_text(result, "en")


PAIR = '[pairs.p]\npoints = "P0,P1"\ndifferential = { a = "3mm" }\ntilt = { a = "1/500" }\n'


@pytest.mark.parametrize("heights", [[[0, 0], [-25, np.nan]], [[0, np.nan], [-25, 0]]])
def test_a_series_of_two_epochs_checks_what_a_comparison_does(project, heights):
    epochs, site = levelled(heights), project(SETTLEMENT + PAIR)
    for result in (compare(*epochs, project=site), analyse_series(epochs, project=site)):
        standing = result.limits.checks.groupby("name")["level"].max().to_dict()
        assert standing == {"P0": "warning", "P1": "unchecked", "p": "unchecked"}
        assert result.points["limit"].to_dict().items() <= standing.items()
        assert result.limits.pairs.empty
        assert {n.code: n.values for n in result.notes if n.code.startswith("limits")} == {
            "limits_unchecked": {"points": ["P1", "p"], "count": 2},
            "limits_unordered": {"levels": ["a", "warning", "alarm"]},
            "limits_pair_missing": {"pairs": ["p"]},
            "limits_not_checked": {"quantities": ["differential", "tilt"]},
        }


def test_a_pair_that_was_observed_together_once_is_not_checked(project):
    epochs = levelled([[0, np.nan, 0], [-1, 0, 0], [np.nan, -9, 0]])
    result = analyse_series(epochs, project=project(PAIR))
    assert set(result.limits.checks["level"]) == {"unchecked"}
    assert "limits_pair_missing" in [note.code for note in result.notes]


def test_an_axis_that_was_observed_once_is_not_checked(project):
    epochs = in_space([[np.nan, np.nan, -25]] * 3)
    result = analyse_series(epochs, project=project(SETTLEMENT + 'horizontal = { alarm = "9mm" }'))
    levels = result.limits.checks.groupby("quantity")["level"].max().to_dict()
    assert levels == {"horizontal": "unchecked", "settlement": "warning"}
    assert "limits_not_checked" in [note.code for note in result.notes]


def test_undetermined_fails_every_level(project):
    epochs = levelled(np.zeros((2, 3)), datum="free")
    result = compare(*epochs, reference="P0", project=project(SETTLEMENT))
    assert result.limits.reached().empty
    assert result.fails("alarm")
    assert not result.fails()


def test_compare_leaves_out_a_mark_that_was_reset_between_its_epochs(project):
    epochs = levelled([[0, 0], [90, 0], [90, 0]])
    site = project('[[resets]]\npoint = "P0"\ndate = 2026-01-05')
    assert compare(*epochs[:2], project=site).points.index.tolist() == ["P1"]
    assert compare(*epochs[1:], project=site).points.index.tolist() == ["P0", "P1"]


def test_a_renamed_mark_keeps_its_limits_and_its_role(project):
    site = project(
        'reference = ["R", "P1", "P2"]\n[groups.g]\npoints = "S"\nheave = { a = "5mm" }\n'
        '[pairs.p]\npoints = "S,P1"\ndifferential = { a = "5mm" }\n'
        '[[resets]]\npoint = "S"\ndate = 2025-01-05\nnew_name = "P3"\n'
        '[[resets]]\npoint = "R"\ndate = 2025-01-05\nnew_name = "P0"\n'
    )
    epochs = levelled([[0, 0, 0, 0], [0, 0, 0, 6]])
    for result in (compare(*epochs, project=site), analyse_series(epochs, project=site)):
        assert result.limits.reached()["name"].tolist() == ["P3", "p"]
        assert result.summary["reference_points"] == ["P0", "P1", "P2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[groups.a]\npoints = "Q*"', "groups.a names 'Q.'"),
        ('[pairs.a]\npoints = "P0,Q"', "pairs.a names 'Q'"),
        ('[pairs.a]\npoints = "P0,P1"\ntilt = { a = "2‰" }', "distance ="),
        ('[limits]\nvertical_rate = { a = "1mm/d" }', "no dates"),
        (
            '[groups.a]\npoints = "P*"\nbearing = 1\n[groups.b]\npoints = "P0"\nbearing = 2',
            "another bearing",
        ),
    ],
)
def test_refusals(project, text, message):
    epoch = Epoch(["P0", "P1"], [1, 2], sigmas=1e-3)
    with pytest.raises(DeformonError, match=message):
        compare(epoch, epoch, project=project(text))
