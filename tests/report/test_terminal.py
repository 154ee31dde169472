"""The terminal's rendering of the tables that it shares with the documents."""

import re

import numpy as np
import pytest
from wcwidth import wcswidth

from deformon import Epoch, analyse_series, compare
from deformon.report.comparison_text import comparison_text
from deformon.report.series_text import series_text
from deformon.report.tables.columns import ColumnMaker


def levelling(settlements_mm):
    names = [f"P{i}" for i in range(len(settlements_mm))]
    heights = (np.zeros(len(names)), -np.array(settlements_mm) / 1000)
    return [Epoch(names, values, sigmas=0.0005) for values in heights]


def point_rows(page):
    return [line.split() for line in page.splitlines() if re.match(r"P\d+  ", line)]


def test_a_star_marks_where_the_two_rules_differ():
    """1.5 mm gives D = 1.5 / 0.5 = 3 < 3.29, P(e) = Φ(-1.5) and |t| = 3 / √2 > 1.96."""
    page = comparison_text(compare(*levelling([0, 1.5, 0]), datum="given"), "en")
    row = ["P1", "-1.50", "3.00", "0.0668", "stable", "2.12", "unstable", "*"]
    assert row in [cells[:8] for cells in point_rows(page)]
    assert "* The Bayes rule and the t-test differ." in page


@pytest.mark.parametrize("series", [False, True])
def test_of_many_points_only_the_sixty_largest_movements_are_formatted(monkeypatch, series):
    sizes, make = [], ColumnMaker.__init__
    monkeypatch.setattr(
        ColumnMaker, "__init__", lambda *given: sizes.append(len(given[1])) or make(*given)
    )
    epochs = levelling([0] * 900 + [*range(10, 110)])
    if series:
        page = series_text(analyse_series(epochs, datum="given"), "en")
    else:
        page = comparison_text(compare(*epochs, datum="given"), "en")
    names = [cells[0] for cells in point_rows(page)]
    assert names == [f"P{i}" for i in range(940, 1000)]
    assert "940 more points, of which 40 are flagged" in page
    assert sum(sizes) == 60


def test_many_points_that_kept_still_get_no_table():
    epochs = levelling([0] * 61)
    for page in (
        comparison_text(compare(*epochs), "en"),
        series_text(analyse_series(epochs), "en"),
    ):
        assert "---" not in page
        assert "61 more points, of which 0 are flagged" in page


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_wide_series_gives_up_its_tests_to_fit_the_terminal(lang):
    names = ["north-abutment-upper", "B", "C"]
    epochs = [
        Epoch(names, np.eye(3) * [50 + 0.02 * i, 50, 50], sigmas=0.0005, date=f"2026-03-0{i + 1}")
        for i in range(3)
    ]
    lines = series_text(analyse_series(epochs, datum="given"), lang).splitlines()
    assert max(map(wcswidth, lines)) <= 100
    row = next(line.split() for line in lines if line.startswith(f"{names[0]}  "))
    assert row[1:7] == ["40.00", "0.00", "0.00", "20.00", "20.000", "20.000"]
    assert row.count("unstable") + row.count("不稳定") < 3  # the t-test goes first
