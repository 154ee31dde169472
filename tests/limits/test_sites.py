"""Everyday sites, through the command line. Their readings are simulated."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from deformon import analyse_series, read_series
from tests.helpers.places import DATA

SITES = DATA / "limits"
NIGHT = "--project site.toml --fail-on alarm"


@pytest.mark.parametrize(
    ("site", "command", "status", "limits", "says"),
    [
        (
            "level-order",
            "series h.csv --project site.toml",
            0,
            {"A": "alarm"},
            "A reached the alarm",
        ),
        (
            "level-order",
            f"series only_warning.csv {NIGHT}",
            0,
            {"A": "warning"},
            "the warning level",
        ),
        (
            "unchecked-limits",
            "compare c.csv e.csv --project s11.toml --fail-on alarm",
            3,
            {"P6": "unchecked"},
            "Unchecked: P6",
        ),
        (
            "unchecked-limits",
            "compare c.csv f.csv --project s3.toml --fail-on alarm",
            3,
            {"P1": "within"},
            "Unchecked: P6, p6",
        ),
        (
            "robot-log",
            f"series excursion.csv {NIGHT}",
            0,
            {"M3": "within"},
            "M3 was at the alarm level from 2026-06-07 07:00, "
            "and below it again at 2026-06-07 22:00",
        ),
        (
            "robot-log",
            f"series excursion.csv {NIGHT} --since 24h",
            3,
            {"M3": "within"},
            "Earlier, M3 reached the alarm",
        ),
        (
            "robot-log",
            f"series spike_mid.csv {NIGHT} --since 1",
            0,
            {"M3": "within"},
            "only in outliers, .*: M3",
        ),
        (
            "robot-log",
            f"series dead.csv {NIGHT}",
            3,
            {"M3": "unchecked"},
            "M3: not observed since 2026-06-03 22:00",
        ),
        ("robot-log", f"series spike_last.csv {NIGHT}", 3, {"M3": "alarm"}, "unconfirmed"),
        (
            "robot-log",
            "series clean.csv --project rate.toml --fail-on alarm",
            0,
            {"M3": "within"},
            "Limits: No",
        ),
        (
            "convergence",
            "series c.csv --project site.toml --fail-on warning",
            3,
            {},
            "Limits: r1, r2 reached the warning level. "
            "- r1: convergence is 6.00 mm.* r2: convergence is -6.00 mm",
        ),
        (
            "horizontal-table",
            f"series 墙顶水平位移.csv {NIGHT}",
            3,
            {"ZQS1": "alarm"},
            "horizontal movement is 33.00 mm",
        ),
    ],
)
def test_exit_status_level_and_words(run, monkeypatch, site, command, status, limits, says):
    monkeypatch.chdir(SITES / site)
    shown, data = run(*command.split()), run(*command.split(), "--format", "json")
    assert (shown.exit_code, data.exit_code) == (status, status)
    assert re.search(says, " ".join(shown.stdout.split()))
    points = {row["point"]: row.get("limit") for row in json.loads(data.stdout)["points"]}
    assert {name: points[name] for name in limits} == limits


def analysed(site, **options):
    return analyse_series(read_series(project=site), project=site, **options)


def test_four_hourly_rounds_raise_no_rate_alarm():
    result = analysed(SITES / "metro" / "site.toml")
    rates = result.limits.checks.query("unit == 'mm/d'")
    assert set(rates["level"]) == {"within"}
    assert rates["value"].max() == pytest.approx(0.84)


def test_one_pattern_gives_the_pairs_of_twelve_tables(project):
    listed = analysed(SITES / "metro" / "site.toml").limits.pairs
    site = project(
        f"files = '{SITES / 'metro' / 'log.csv'}'\nsigma = '0.2mm'\n"
        '[pairs."收敛*"]\npoints = ["S*-1", "S*-2"]\n[pairs."轨差*"]\npoints = ["S*-3", "S*-4"]'
    )
    found = analysed(site).limits.pairs
    assert found["pair"].nunique() == 24
    tables = (t.set_index(["pair", "epoch"]).sort_index().iloc[:, :-2] for t in (found, listed))
    pd.testing.assert_frame_equal(*tables)


PIT = """
axes = "ne"
sigma = "0.3mm"
[groups.wall]
points = "ZQS*"
outline = [[2000, 1000], [2000, 1060], [2105, 1060], [2105, 1000]]
names = { inwards = "towards" }
inwards = { warning = "25mm" }
inwards_rate = { warning = "2mm/d" }
sustained = { share = "70%", readings = 3 }
"""


def test_one_outline_gives_what_four_groups_with_bearings_do(project):
    by_bearings = analysed(SITES / "pit" / "site.toml").points
    result = analysed(project(f"files = '{SITES / 'pit' / 'pit.csv'}'\n{PIT}"))
    inwards = result.points["cumulative_inwards_mm"]
    assert inwards.tolist() == pytest.approx(by_bearings["along_mm"].tolist(), nan_ok=True)
    assert inwards[["ZQS6", "ZQS14"]].tolist() == pytest.approx([27.7, -9.4], abs=1e-6)
    checks = result.limits.checks.query("quantity == 'inwards'").set_index("name")
    assert checks.loc["ZQS14", "value"] == pytest.approx(-9.4, abs=1e-6)

    # ZQS2 runs at 85 % of the limit for four days.
    own = result.limits.checks.query("name == 'ZQS2' and quantity == 'inwards_rate'")
    assert own.set_index("rule")["level"].to_dict() == {"limit": "within", "sustained": "warning"}
    assert result.points.loc["ZQS2", "limit"] == "warning"


def test_an_arch_that_moves_radially_has_no_tangential_part(project):
    epochs = read_series(SITES / "seasonal-dam" / "season.csv")
    crest = epochs[0].coordinates[epochs[0].names.str.startswith("C")]
    # The circle through the crest: |p - c|² = r² is linear in c and in r² - |c|².
    local = crest - crest.mean(axis=0)
    fit = np.linalg.lstsq(np.column_stack([2 * local, np.ones(len(local))]), (local**2).sum(axis=1))
    east, north = crest.mean(axis=0) + fit[0][:2]
    site = project(f'reference = "R*"\n[groups.crest]\npoints = "C*"\ncentre = [{east}, {north}]')
    rows = analyse_series(epochs, project=site).changes.dropna(subset="t_tangential")
    assert rows["t_radial"].abs().max() > 8
    assert rows["t_tangential"].std() == pytest.approx(1, abs=0.35)
    assert abs(np.corrcoef(rows["t_radial"], rows["t_tangential"])[0, 1]) < 0.3
