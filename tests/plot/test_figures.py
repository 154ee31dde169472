from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from deformon import Epoch, analyse_series, compare, write_report
from deformon.plot import canvas, site
from deformon.report.content.comparison import comparison_document
from deformon.report.content.series import series_document


def pictures(places, moves, sigmas=0.0005, **facts):
    names = [f"P{i}" for i in range(len(places))]
    epochs = (Epoch(names, at, sigmas=sigmas, **facts) for at in (places, places + moves))
    return comparison_document(compare(*epochs, datum="given"), "en", {}).pictures


def figure_of(picture):
    return canvas.drawn(picture.drawing._draw)


def words_of(picture):
    figure = figure_of(picture)
    return [text.get_text() for owner in (figure, *figure.axes) for text in owner.texts]


def curved_tunnel(rings):
    """Three prisms across, every 12 m on a radius of 1500 m."""
    chainage, offset = np.repeat(12.0 * np.arange(rings), 3), np.tile([-4.0, 0, 4], rings)
    return chainage, offset, (1500 - offset) * np.exp(1j * chainage / 1500)


def test_names_collide_neither_with_each_other_nor_with_the_frame():
    random = np.random.default_rng(3)
    places, moves = random.uniform(0, 300, (60, 2)), random.normal(0, 0.003, (60, 2))
    figure = figure_of(pictures(places, moves)[0])
    renderer, axes = FigureCanvasAgg(figure).get_renderer(), figure.axes[0]
    boxes = [t.get_window_extent(renderer) for t in axes.texts if t.get_text().startswith("P")]
    assert len(boxes) > 50
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(axes.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_curved_tunnel_is_unrolled_into_chainage_and_offset():
    chainage, offset, places = curved_tunnel(160)
    strips = site.strips(places)
    assert len(strips) == 5
    for strip in strips:
        np.testing.assert_allclose(strip.places.real, chainage[strip.rows], atol=1)
        np.testing.assert_allclose(strip.places.imag, offset[strip.rows], atol=0.2)
        forward = 1j * np.exp(1j * chainage[strip.rows] / 1500)
        np.testing.assert_allclose(forward * strip.rotations, 1, atol=0.01)


def test_no_two_points_of_a_long_tunnel_share_a_place_on_the_paper():
    places = curved_tunnel(160)[2]
    drawing = pictures(np.column_stack([places.real, places.imag]), 0.001)[0].drawing
    inches = np.array(list(drawing.spots.values())) @ [canvas.PAGE_WIDTH, 1j * drawing.height]
    assert len(inches) == 480
    assert np.sort(abs(inches[:, None] - inches), axis=1)[:, 1].min() > 0.1
    assert drawing.height < 9.3  # an A4 page, less the heading and the caption


def test_a_vector_is_as_long_as_its_scale_says():
    places, moves = np.array([[0.0, 0], [50, 0], [20, 40]]), np.array([[0, 0], [0, 0], [3, 4]])
    axes = figure_of(pictures(places, moves / 1000)[0]).axes[0]
    stated = next(float(t.get_text().split()[0]) for t in axes.texts if " mm " in t.get_text())
    lines = [c for c in axes.collections if hasattr(c, "get_segments") and c.get_segments()]
    heads = [c for c in axes.collections if not hasattr(c, "get_segments") and c.get_zorder() == 3]
    tips = [c.get_paths()[0].vertices[0] for c in heads if c.get_paths()]
    starts = [c.get_segments()[0][0] for c in lines if c.get_zorder() == 3]
    _, vector, north, scale = (tip - start for tip, start in zip(tips, starts, strict=True))
    np.testing.assert_allclose(vector / scale[0] * stated, [3, 4], atol=1e-6)
    assert north[0] == 0 < north[1]


def test_only_known_axes_get_a_north_arrow():
    places = np.array([[0.0, 0], [50, 0], [20, 40]])
    assert "N" in words_of(pictures(places, 0.001)[0])
    assert "N" not in words_of(pictures(places, 0.001, axes=["x", "y"])[0])


def test_one_knocked_point_does_not_hide_the_others():
    places, moves = (
        np.array([[0.0, 0, 0], [50, 0, 0], [20, 40, 0]]),
        np.array([[0], [0.46], [0.01]]),
    )
    plan, profile, _ = pictures(places, moves * [1, 0, -1])
    assert "P1 (460 mm)" in words_of(plan)
    assert "Not to scale: P1 (-460.0 mm)." in words_of(profile)


def test_far_reference_points_add_an_enlarged_map():
    places = np.array([[0.0, 0], [9, 0], [9, 7], [0, 7], [4, 3], [900, 300], [-500, 700]])
    assert [len(p.drawing.spots) for p in pictures(places, 0.001) if p.name == "map"] == [7, 5]


@pytest.mark.parametrize(
    ("places", "sigmas", "names"),
    [
        ([[10.0]], 0.001, ["profile", "error"]),
        ([[5.0, 5]], 0.001, ["map", "error"]),
        ([[5.0, 5, 0], [5, 5, 10]], 0.001, ["map", "profile", "error"]),
        ([[0.0, 0], [0, 30], [0, 60]], [[0, 0], [0.001, 0], [0.001, 0.001]], ["map", "error"]),
        ([[0.0, 0, 1], [9, 30, 2]], [[0, 0, 0.001]], ["map", "profile", "error"]),
        ([[np.nan, np.nan, 1], [0, 30, np.nan]], 0.001, ["map", "profile", "error"]),
    ],
)
def test_degenerate_sites_are_drawn(places, sigmas, names):
    found = pictures(np.array(places), 0, np.array(sigmas))
    assert [picture.name for picture in found] == names
    for picture in found:
        spots = np.array(list(picture.drawing.spots.values()))
        assert ((spots > 0) & (spots < 1)).all()


def test_each_group_gets_its_curves_with_its_own_limits(tmp_path):
    (project := tmp_path / "site.toml").write_text(
        """[groups.wall]
        points = ["W*"]
        settlement = { warning = "4mm", alarm = "9mm" }
        heave = { warning = "2mm" }
        [groups.road]
        points = ["R"]
        settlement = { warning = "30mm" }"""
    )
    epochs = [
        Epoch(["W1", "W2", "R"], [5 - 0.002 * i, 6, 7], sigmas=0.0003, date=f"2026-0{i + 1}-01")
        for i in range(4)
    ]
    result = analyse_series(epochs, project=project)
    wall, road = (p for p in series_document(result, "en", {}).pictures if p.name == "curves")
    assert {"alarm −9", "warning −4", "warning 2"} <= set(words_of(wall))
    assert (list(road.drawing.spots), words_of(road)[-1]) == (["R"], "warning −30")
    assert figure_of(wall).axes[0].lines[0].get_ydata() == pytest.approx([0, -2, -4, -6])
    write_report(result, tmp_path / "all.svg")
    assert (
        len(ElementTree.parse(tmp_path / "all.svg").findall("{*}g")) == 4
    )  # with the course of W1
