"""`result.plot`, on the user's axes."""

import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num
from matplotlib.figure import Figure

from deformon import DeformonError, Epoch, analyse_series, compare
from tests.plot.test_model_figures import DATES, DAYS, LEVEL, marked, sensors

PLACES = np.array([[500_000.0, 3e6, 5], [500_060, 3e6, 6], [500_020, 3e6 + 40, 7]])
MOVES = np.array([[0, 0, 0], [0, 0, -2], [6, 8, 0]]) / 1000


@pytest.fixture(scope="module")
def comparison():
    epochs = (Epoch(["A", r"$\frac$", "测3"], at, sigmas=0.0005) for at in (PLACES, PLACES + MOVES))
    return compare(*epochs, datum="given")


@pytest.fixture(scope="module")
def series():
    courses = {"dam": LEVEL / 2, "slope": -100 * np.log(1 - DAYS / 130), "spike": 900 * (DAYS == 9)}
    return sensors(courses, loads=pd.DataFrame({"date": DATES, "water_level_m": LEVEL}))


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


def test_the_map_is_in_metres(comparison, ax):
    assert comparison.plot.map(ax=ax) is ax
    assert all(x.get_transform() == ax.transData for x in (*ax.lines, *ax.collections, *ax.texts))
    marks = np.vstack(marked(ax, "o"))
    np.testing.assert_allclose(marks[np.argsort(marks[:, 0])], PLACES[[0, 2, 1], :2], rtol=1e-12)
    paths = [path.vertices for each in ax.collections for path in each.get_paths()]
    [(east, north)] = [p[1] - p[0] for p in paths if np.hypot(*(p[0] - PLACES[2, :2])) < 1e-6]
    assert (east / north, ax.get_aspect()) == (pytest.approx(6 / 8), 1)


def test_a_profile_is_in_millimetres(comparison, ax):
    comparison.plot.profile("north", ["A", "测3"], ax=ax)
    assert sorted(np.vstack(marked(ax, "o"))[:, 1]) == pytest.approx([0, 8], abs=1e-5)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_figure_is_drawn_and_leaves_the_users_settings(comparison, series, lang):
    settings, figure = dict(matplotlib.rcParams), Figure(figsize=(8, 20))
    draws = [getattr(comparison.plot, name) for name in ("map", "profile", "error_curve")]
    draws += [
        getattr(series.plot, x) for x in ("time_curves", "course", "loads", "inverse_velocity")
    ]
    own = figure.subplots(7)
    theirs = own[0].text(0, 0, "$x^2$")
    for draw, axes in zip(draws, own, strict=True):
        assert draw(ax=axes, lang=lang).get_ylabel()
    figure.savefig(io.BytesIO())  # a missing glyph would warn, and a name set as a formula fail
    assert theirs.get_parse_math()
    assert dict(matplotlib.rcParams) == settings


def test_an_outlier_stays_visible_and_does_not_flatten_the_time_curves(series, ax):
    series.plot.time_curves(points=["dam", "spike"], ax=ax)
    assert ax.get_ylim()[1] < 12
    assert marked(ax, "^")[0][:, 0] == [date2num(DATES[9])]
    name, value = ax.texts[0].get_text().split()
    assert (name, float(value)) == ("spike", pytest.approx(900, abs=0.5))


def test_slow_rates_and_their_limit_are_drawn_by_the_year(tmp_path, ax):
    (project := tmp_path / "site.toml").write_text(
        '[limits]\nsettlement_rate = { alarm = "0.02mm/d" }'
    )
    epochs = [
        Epoch(["A", "B"], [5 - 0.004 * i, 6], sigmas=0.0003, date=f"{2021 + i}-01-01")
        for i in range(3)
    ]
    analyse_series(epochs, project=project, datum="given").plot.time_curves("up_rate", ax=ax)
    assert ax.get_ylabel() == "Rate in height (mm/yr)"
    assert ax.lines[0].get_ydata() == pytest.approx([0, -4, -4], rel=0.001)
    assert ax.texts[-1].get_text().endswith("−7.305")


def test_what_cannot_be_drawn_is_refused_with_the_reason(comparison, series, ax):
    for draw, words in [
        (lambda: comparison.plot.course(), "analyse_series"),
        (lambda: comparison.plot.map(["A", "Z"]), "Z"),
        (lambda: comparison.plot.map(ax=ax.figure), "not Figure"),
        (lambda: comparison.plot.map(lang="fr"), "zh"),
        (lambda: series.plot.map(), "plot.profile"),
        (lambda: series.plot.course("dam", "up"), "axis is 'up'; choose one of 'along'"),
        (lambda: series.plot.inverse_velocity("dam"), "slope"),
        (lambda: series.plot.loads("dam", "rain"), "water_level_m"),
    ]:
        with pytest.raises(DeformonError, match=words):
            draw()


def test_a_mark_that_has_come_to_rest_is_not_shown_as_moving(ax):
    courses = {"resting": -20 * (1 - np.exp(-DAYS / 10)), "sinking": -DAYS / 5, "still": 0}
    sensors(courses, stabilised_rate="0.04mm/d").plot.profile(ax=ax)
    words = [label.get_text() for label in ax.get_legend().get_texts()]
    assert words[:3] == ["moved", "stabilised", "no significant movement"]
    assert len({line.get_mfc() for line in ax.lines if line.get_marker() == "o"}) == 3
