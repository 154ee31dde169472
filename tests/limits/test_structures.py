"""Directions, convergence and rows of marks, against hand calculations."""

import numpy as np
import pytest

from deformon import DeformonError, Epoch, analyse_series, compare
from tests.helpers.series_sites import FreeSite, levelled

POWER = 1.959964 + 0.841621


def in_plan(places, moves_mm, names=None, **facts):
    """Two epochs, ten days apart."""
    names, facts = names or [f"P{i}" for i in range(len(places))], facts or {"sigmas": 3e-4}
    return [
        Epoch(names, np.array(places, float) + np.array(moves) / 1000, date=date, **facts)
        for moves, date in ((0, "2026-01-01"), (moves_mm, "2026-01-11"))
    ]


def components(result, *names):
    return result.points[[f"d_{name}_mm" for name in names]].to_numpy()


def test_radial_is_outwards_and_tangential_clockwise(project):
    epochs = in_plan([[0, 50], [30, -40]], [[1, 2], [5, 0]])
    site = project('[groups.arch]\npoints = "*"\ncentre = { east = 0, north = 0 }')
    found = components(compare(*epochs, project=site), "radial", "tangential")
    assert found == pytest.approx(np.array([[2, 1], [3, -4]]), abs=1e-6)


def test_a_direction_carries_the_project_s_name_and_sign(project):
    text = """
    [groups.arch]
    points = "*"
    centre = [0, 0]
    names = { "下游" = "-radial" }
    "下游" = { alarm = ["+9mm", "-2mm"] }
    """
    result = compare(*in_plan([[0, 50], [50, 0]], [[0, 2], [-8, 0]]), project=project(text))
    assert components(result, "下游").ravel() == pytest.approx([-2, 8], abs=1e-6)
    assert result.points["limit"].tolist() == ["alarm", "within"]


@pytest.mark.parametrize("step", [1, -1])
def test_towards_an_outline_is_inwards_on_either_side_of_it(project, step):
    corners = [[0, 0], [40, 0], [40, 20], [0, 20]][::step]
    epochs = in_plan([[10, -3], [10, 1], [40, 8], [43, 23], [0, 0]], [1, 2])
    result = compare(*epochs, project=project(f'[groups.pit]\npoints = "*"\noutline = {corners}'))
    expected = [2, 2, -1, -3 / 2**0.5, 3 / 2**0.5]
    assert components(result, "towards").ravel() == pytest.approx(expected, abs=1e-6)


def test_towards_a_line_is_from_each_point_s_own_side(project):
    epochs = in_plan([[0, 0], [100, 0], [10, 5], [120, -5]], [1, 2])
    site = project('[groups.street]\npoints = "P2,P3"\nline = ["P0", "P1"]')
    found = components(compare(*epochs, project=site), "towards", "along")[2:]
    assert found == pytest.approx(np.array([[-2, 1], [2, 1]]), abs=1e-6)


def test_chainage_and_offset_follow_an_alignment_round_its_bend(project):
    text = '[groups.track]\npoints = "*"\nalignment = [[0, 0], [0, 100], [100, 100]]\n'
    text += 'start_chainage = "K12+300"'
    result = compare(*in_plan([[2, 40], [30, 103], [-1, -10]], [1, 2]), project=project(text))
    assert components(result, "chainage", "offset") == pytest.approx(
        np.array([[2, 1], [1, -2], [2, 1]]), abs=1e-6
    )
    stations = result.points[["chainage_m", "offset_m"]].to_numpy()
    assert stations == pytest.approx(np.array([[12340, 2], [12430, -3], [12290, -1]]))


def test_a_direction_has_its_own_precision_test_and_velocity(project):
    """The error ellipse lies north-east, with 2 mm along it and 0.2 mm across."""
    turn = np.array([[1, 1], [1, -1]]) / 2**0.5
    block = turn.T @ np.diag([4e-6, 4e-8]) @ turn
    site = project('[groups.g]\npoints = "A"\nbearing = 45')
    epochs = [
        Epoch(
            "AB",
            np.array([np.array([1, 1]) @ turn * i / 2000, [50, 0]]),
            [block] * 2,
            date=f"2026-01-0{1 + i}",
        )
        for i in range(3)
    ]
    result = analyse_series(epochs, project=site)
    point = result.points.loc["A"]
    assert [point["sd_along_mm"], point["sd_across_mm"]] == pytest.approx(
        [2 * 2**0.5, 0.2 * 2**0.5]
    )
    assert [point["t_test_along"], point["t_test_across"]] == ["stable", "unstable"]
    assert [point[f"velocity_{x}_mm_per_day"] for x in ("along", "across")] == pytest.approx(
        [0.5] * 2
    )
    # A line through three readings a day apart has the standard deviation σ / √2; σ is learnt.
    assert [point[f"sd_velocity_{x}_mm_per_day"] for x in ("along", "across")] == pytest.approx(
        [2**0.5, 0.1 * 2**0.5], 0.05
    )
    assert [point["velocity_test_along"], point["velocity_test_across"]] == ["stable", "unstable"]
    last = result.changes.iloc[-2]
    assert [last["t_across"], last["current_across_mm"]] == pytest.approx([5 / 2**0.5, 0.5])
    assert result.points.loc["B"].filter(like="across").isna().all()


def test_a_structure_in_a_map_grid_is_turned_to_each_point_s_north(project):
    """At 60° north and 2.9° from the central meridian, the grid is turned by 2.5°."""
    import pyproj

    grid = np.array([[661_000, 6_655_000], [661_000, 6_655_100.0]])
    to_degrees = pyproj.Transformer.from_crs(25832, 4258, always_xy=True).transform
    facts = {"axes": ["longitude", "latitude"], "sigmas": 0.001, "crs": "EPSG:4258"}
    later = np.column_stack(to_degrees(*(grid + np.array([0, 0.1])).T))
    epochs = [Epoch("AB", grid, sigmas=0.001, crs="EPSG:25832"), Epoch("AB", later, **facts)]
    site = project('datum = "given"\n[groups.g]\npoints = "*"\nalignment = ["A", "B"]')
    assert components(compare(*epochs, project=site), "chainage", "offset") == pytest.approx(
        np.array([[100, 0]] * 2), abs=0.1
    )


def test_readings_in_one_direction_take_limits_and_a_name(project):
    epochs = [
        Epoch("AB", [[0, 5], [x / 1000, 5]], axes=["along", "up"], date=f"2026-01-0{i}")
        for i, x in ((1, 0), (2, -6))
    ]
    text = """
    [limits]
    along = { warning = "-5mm" }
    along_rate = { warning = "+1mm/d" }
    settlement = { warning = "5mm" }
    [groups.wall]
    points = "*"
    names = { inwards = "-along" }
    inwards = { alarm = "+6mm" }
    """
    reached = analyse_series(epochs, project=project(text)).limits.reached()
    assert reached.set_index("quantity")["value"].to_dict() == pytest.approx(
        {"along": -6, "inwards": 6}
    )


def test_convergence_is_the_signed_change_of_the_distance(project):
    """A chord of 3 m by 4 m from wall to crown, which sinks 5 mm and shifts 7 mm sideways."""
    epochs = in_plan([[0, 0, 0], [3, 0, 4]], [[0, 0, 0], [0, 7, -5]])
    site = project(
        '[pairs.p]\npoints = "P0,P1"\nconvergence = { alarm = "-3mm" }\n'
        'convergence_rate = { alarm = "1mm/d" }'
    )
    checks = compare(*epochs, project=site).limits.checks
    change = np.linalg.norm([3000, 7, 3995]) - 5000
    assert checks["value"].tolist() == pytest.approx([change, change / 10])
    assert checks["level"].tolist() == ["alarm", "within"]
    assert checks["detectable"].iloc[0] == pytest.approx(POWER * 0.6, 1e-4)


def test_heights_alone_give_no_convergence(project):
    site = project('[pairs.p]\npoints = "P0,P1"\nconvergence = { alarm = "3mm" }')
    checks = compare(*levelled([[0, 0], [0, 1]]), project=site).limits.checks
    assert checks["unchecked"].tolist() == ["no_axis"]


def test_a_pattern_makes_a_pair_of_each_section_and_misses_no_half(project):
    names = ["L10", "R10", "L2", "R2", "L3", "R4", "L4"]
    site = project(
        'exclude = "R4"\n[pairs.ring]\npoints = ["L*", "R*"]\ndifferential = { alarm = "3mm" }'
    )
    checks = compare(
        *levelled([[0] * 7, [0, 4, 0, 1, 0, 9, 0]], names=names), project=site
    ).limits.checks
    assert checks[["name", "level"]].to_numpy().tolist() == [
        ["ring 2", "within"],
        ["ring 3", "unchecked"],
        ["ring 10", "alarm"],
    ]


ROW = '[rows.wall]\npoints = "P*"\nangular_distortion = { alarm = "1/1000" }\n'
ROW += 'relative_bending = { alarm = ["+1/4000", "-1/2000"] }\n'


@pytest.mark.parametrize("tilt", [0, 3])
@pytest.mark.parametrize("analyse", [lambda epochs, **k: compare(*epochs, **k), analyse_series])
def test_a_row_has_distortion_and_bending_without_its_tilt(project, analyse, tilt):
    """Marks at 0, 4, 10 and 20 m sag by 0, 6, 9 and 0 mm."""
    heights = np.array([0, -6, -9, 0]) - 7 - tilt * np.array([0, 4, 10, 20])
    site = project(ROW + 'distances = ["4m", "6m", "10m"]')
    checks = analyse(levelled([[0] * 4, heights]), project=site).limits.checks.set_index("name")
    expected = {"P0–P1": -1.5, "P1–P2": -0.5, "P2–P3": 0.9, "P1": -0.3, "P2": -0.45}
    assert checks["value"].to_dict() == pytest.approx({f"wall {k}": v for k, v in expected.items()})
    assert checks.index[checks["level"] == "alarm"].tolist() == ["wall P0–P1"]
    # In the middle, the bending is (h₂ - h₀ / 2 - h₃ / 2) / 20 m.
    assert checks.loc["wall P2", "detectable"] == pytest.approx(POWER * 0.3 * 3**0.5 / 20, 1e-4)


def test_a_row_takes_its_distances_from_the_plan_and_misses_only_what_a_gap_hides(project):
    places = [[0, 0, 5], [3, 4, 5], [6, 8, 5], [9, 12, 5], [12, 16, 5]]
    moves = np.outer([0, np.nan, 5, 2, 0], [0, 0, 1])
    checks = analyse_series(
        in_plan(places, np.where(np.isnan(moves), [0, 0, np.nan], moves)), project=project(ROW)
    ).limits.checks
    assert checks.groupby("level", observed=True)["name"].agg(list).to_dict() == {
        "within": ["wall P2–P3", "wall P3–P4", "wall P3"],
        "unchecked": ["wall P0–P1", "wall P1–P2", "wall P1"],
        "alarm": ["wall P2"],
    }


def test_a_row_that_was_set_up_later_does_not_block_an_earlier_report(project):
    epochs = levelled([[0, np.nan, np.nan]] * 2 + [[0, 0, 0]] * 2)
    site = project('[rows.r]\npoints = "P0,P1,P2"\ndistances = "5m"')
    notes = analyse_series(epochs, project=site, until=2).notes
    assert "limits_row_missing" in [note.code for note in notes]


def test_many_pairs_have_the_precision_that_each_has_alone(project):
    epochs = FreeSite(4, 50, 2).epochs(np.zeros((3, 50, 2)))
    tables = "".join(f'[pairs.p{i}]\npoints = "P{i},P{i + 1}"\n' for i in range(49))
    result = analyse_series(
        epochs, project=project('[limits]\nconvergence = { a = "9mm" }\n' + tables)
    )
    for pair in (0, 15, 16, 48):
        unit = np.diff(result.positions[pair : pair + 2], axis=0)[0]
        weights = np.append(-unit, unit) / np.linalg.norm(unit)
        sigma = 1000 * np.sqrt(weights @ result.covariance([f"P{pair}", f"P{pair + 1}"]) @ weights)
        assert result.limits.checks["detectable"][pair] == pytest.approx(POWER * sigma, 1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[groups.g]\npoints = "*"\ncentre = [3400050, 500000]', r"in that order"),
        ('[groups.g]\npoints = "*"\ncentre = [10, 20]', r"near \[500010, 3400000\]"),
        ('[groups.g]\npoints = "*"\ncentre = "P1"', "'P1' lies at the centre"),
        ('[groups.g]\npoints = "*"\nline = ["P0", "P2"]', "Write `alignment`"),
        ('[groups.g]\npoints = "*"\noutline = "P*"', "enclose nothing"),
        ('[groups.g]\npoints = "*"\nalignment = ["P0", "Q"]', "groups.g.alignment names 'Q'"),
        ('exclude = "P0"\n[groups.g]\npoints = "*"\ncentre = "P0"', "which is left out"),
        ('[rows.r]\npoints = "P0,P1"', "three or more"),
        ('[rows.r]\npoints = "P0,P2,P1"', "turns back at 'P1'"),
        ('[rows.r]\npoints = "P*"\ndistances = ["1m", "1m", "1m"]', "3 distances for 2 spans"),
        ('[pairs.p]\npoints = "P*,Q*"', "gives no pair"),
        (
            '[pairs."a*"]\npoints = "*0,*1"\n[pairs.aP]\npoints = "P1,P2"',
            "two pairs are called 'aP'",
        ),
    ],
)
def test_refusals(project, text, message):
    epochs = in_plan(np.array([[0, 0], [10, 0], [20, 0]]) + np.array([500e3, 3400e3]), 0)
    with pytest.raises(DeformonError, match=message):
        compare(*epochs, project=project(text))
