"""The figures of a series' models, on simulated sensors whose true course is known."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num

from deformon import analyse_series, write_report
from deformon.plot import canvas
from deformon.report.content.pictures import model_pictures
from deformon.report.wording import Wording

DAYS = np.arange(120.0)
DATES = pd.Timestamp("2026-01-01") + pd.to_timedelta(DAYS, "D")
LEVEL = 200 + 10 * np.sin(DAYS / 7) + 4 * np.sin(DAYS / 2.3)


def sensors(courses, **options):
    random = np.random.default_rng(1)
    rows = [
        pd.DataFrame({"point": name, "date": DATES, "along_mm": mm + random.normal(0, 0.1, 120)})
        for name, mm in courses.items()
    ]
    return analyse_series(pd.concat(rows, ignore_index=True), sigma="0.1mm", **options)


def figures(result, name, lang="en"):
    pictures = model_pictures(result, Wording(lang, result.points.index))
    return [canvas.drawn(p.drawing._draw) for p in pictures if p.name == name]


def marked(axes, marker):
    return [line.get_xydata() for line in axes.lines if line.get_marker() == marker]


def test_a_still_site_gets_no_figure_and_a_restless_one_a_bounded_number():
    assert not figures(sensors({"A": 0, "B": 0}), "course")
    result = sensors({f"P{i}": DAYS * (i + 1) / 20 for i in range(9)})
    pictures = model_pictures(result, Wording("en", result.points.index))
    assert {name for x in pictures for name in x.drawing.spots} == {f"P{i}" for i in range(3, 9)}
    assert pictures[-1].caption.endswith("Not drawn: P2, P1, P0.")


def test_an_outlier_is_marked_with_its_value_and_leaves_the_scale_to_the_curve():
    [figure] = figures(sensors({"A": DAYS / 40 + 500 * (DAYS == 50), "B": 0}), "course")
    [axes] = figure.axes
    assert axes.get_ylim()[1] < 4.5
    assert marked(axes, "^")[0][:, 0] == [date2num(DATES[50])]
    assert float(axes.texts[0].get_text()) == pytest.approx(501.25, abs=0.5)


def test_a_step_after_the_fit_leaves_the_band():
    [figure] = figures(sensors({"A": 5.0 * (DAYS >= 100)}, fit_until="2026-03-01"), "course")
    [axes] = figure.axes
    rings = next(line for line in axes.lines if line.get_mfc() == "none").get_xdata()
    assert set(date2num(DATES[100:])) <= set(rings)
    assert len(rings) < 23
    upright = {line.get_xdata()[0] for line in axes.lines if len(line.get_xdata()) == 2}
    assert {date2num(DATES[100]), date2num(DATES[59])} <= upright
    assert float(axes.texts[0].get_text().split()[0]) == pytest.approx(5, abs=0.3)
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert np.ptp(band) == pytest.approx(2 * 3 * 0.1, rel=0.4)


def test_a_settling_point_shows_where_it_will_rest():
    [figure] = figures(sensors({"A": -20 * (1 - np.exp(-DAYS / 50))}), "course")
    words = figure.axes[0].texts[0].get_text().replace("−", "-")
    assert float(words.split()[1]) == pytest.approx(-20, abs=1)
    assert figure.axes[0].get_ylim()[0] < -20


def test_movement_stands_against_the_load_of_its_day():
    loads = pd.DataFrame({"date": DATES, "water_level_m": LEVEL})
    [figure] = figures(sensors({"A": 0.5 * LEVEL, "B": 0}, loads=loads), "loads")
    [axes] = figure.axes
    x, y = np.vstack([line.get_xydata() for line in axes.lines[:3]]).T
    assert (len(x), axes.get_xlabel()) == (120, "water_level_m")
    np.testing.assert_allclose(y, 0.5 * (x - 200), atol=0.6)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_inverse_velocity_line_ends_on_the_day_of_failure(lang, tmp_path):
    result = sensors({"A": -100 * np.log(1 - DAYS / 130)})  # 1 / v = (130 - t) / 100 d/mm
    [axes] = figures(result, "failure", lang)[0].axes
    x, y = marked(axes, "o")[0].T
    np.testing.assert_allclose(y, (130 - (x - date2num(DATES[0]))) / 100, rtol=0.1)
    assert marked(axes, "D")[0][0] == pytest.approx([date2num(DATES[0]) + 130, 0], abs=1.5)
    assert "d/mm" in axes.get_ylabel()
    write_report(result, tmp_path / "slope-failure.png", lang=lang)
    assert (tmp_path / "slope-failure.png").read_bytes() == canvas.saved(axes.figure, "png")
