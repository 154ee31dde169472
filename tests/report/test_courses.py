"""What the terminal and the documents say of a series' courses, on simulated ones."""

import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from deformon import Epoch, analyse_series, write_report
from deformon.report.course_sentences import course_sentences
from deformon.report.series_text import series_text
from deformon.report.wording import Wording
from tests.helpers.report_reading import rows_of

DAYS = 10.0 * np.arange(80)
DATES = pd.Timestamp("2024-01-01") + pd.to_timedelta(DAYS, "D")


def series(courses, **options):
    """Heights that follow the courses, in mm, with errors of 0.1 mm."""
    mm = np.column_stack(list(courses.values()))
    mm = mm + np.random.default_rng(5).normal(0, 0.1, mm.shape)
    epochs = [
        Epoch(list(courses), 10 + row / 1000, sigmas=0.0001, date=date)
        for row, date in zip(mm, DATES, strict=True)
    ]
    return analyse_series(epochs, datum="given", **options)


def said(result, lang="en"):
    return " ".join(course_sentences(result, Wording(lang, result.points.index)))


@pytest.fixture(scope="module")
def site():
    courses = {
        "still": 0 * DAYS,
        "slab": -40 * (1 - np.exp(-DAYS / 150)),
        "knocked": -6.0 * (DAYS >= 400),
        "creep": -20 * DAYS / 365.25,
        "crest": 4 * np.sin(2 * np.pi * DAYS / 365.25),
        "slope": 60 * np.log(1 - DAYS / 850),
    }
    return series(courses, stabilised_rate="0.01mm/d")


def test_each_course_is_named_with_its_figures(site):
    words = said(site)
    for expected in (
        "slope has been speeding up since",
        "If it went on in this way, it would fail about 2026-0",
        "slab is slowing.",
        "crest only follows a cycle",
        "Not stabilised: creep",
    ):
        assert expected in words
    step = re.search(r"knocked has a step at 2025-02-04: it settled by (\S+) mm", words)
    assert float(step[1]) == pytest.approx(6, abs=0.1)
    final = re.search(r"slab will come to rest at a settlement of (\S+) mm", words)
    assert float(final[1]) == pytest.approx(40, abs=1)
    creep = re.search(r"creep moves steadily, at (\S+) mm/yr", words)
    assert float(creep[1]) == pytest.approx(20, abs=0.1)
    assert words.startswith("slope")
    assert "still" not in words
    assert "加速" in said(site, "zh")


def test_the_terminal_gives_the_classical_values_and_the_sign(site):
    page = " ".join(series_text(site, "en").split())
    assert "low high hyperbola Asaoka" in page
    assert "Settlement is negative." in page


def test_steps_dates_and_truths_reach_json_and_the_workbook(site, tmp_path):
    for name in ("a.json", "a.xlsx"):
        write_report(site, tmp_path / name)
    data = json.loads((tmp_path / "a.json").read_bytes())
    step = next(step for step in data["steps"] if step["point"] == "knocked")
    assert (step["date"], step["step_up_mm"]) == ("2025-02-04", pytest.approx(-6, abs=0.1))
    points = {point["point"]: point for point in data["points"]}
    assert (points["slab"]["stabilised"], points["slab"]["failure_date"]) == (True, None)
    assert len(points["slope"]["failure_date"]) == len("2026-04-30")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book["Steps"]["C2"].is_date
    assert book["Acceleration"]["C2"].is_date


def test_loads_are_named_and_later_readings_are_held_against_the_band():
    level = np.random.default_rng(1).normal(0, 1, len(DAYS)).cumsum()
    level -= np.linspace(0, level[-1], len(DAYS))
    loads = pd.DataFrame({"date": DATES, "water_level": level})
    result = series({"A": 2 * level - 5.0 * (DAYS >= 750)}, loads=loads, fit_until="2025-08-23")
    words = said(result)
    assert "A follows its loads (water_level)" in words
    assert "fitted to the readings up to 2025-08-23. Of 19 later readings, 5 leave" in words


def test_an_outlier_is_marked_and_is_neither_the_fastest_nor_a_peak(tmp_path):
    result = series({"A": 30.0 * (DAYS[-2] == DAYS), "B": -DAYS / 200, "C": 0 * DAYS})
    assert result.changes["outlier"].sum() == 1
    page = " ".join(series_text(result, "en").split())
    assert "last interval: A" not in page
    assert "A !" in page
    write_report(result, path := tmp_path / "a.xlsx")
    rows = rows_of(path)
    assert [row[:2] for row in rows if "outlier" in row] == [["A", 79]]
    assert not any("larger at an earlier epoch" in str(row) for row in rows)
