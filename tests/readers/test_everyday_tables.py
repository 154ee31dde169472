"""Everyday tables through the command line, against the results in data/tables/cases.toml.

`run` is the command. If it is refused, the message must name the options in `then`, which are
added. `exit`, `says`, the count of `points` and the `values`, `within` a tolerance, follow.
"""

import json
import re
import tomllib
from pathlib import Path

import pytest

from tests.helpers.places import DATA

CASES = tomllib.loads((DATA / "tables" / "cases.toml").read_text("utf-8"))


@pytest.mark.parametrize("name", CASES)
def test_the_right_result(run, monkeypatch, name):
    case = CASES[name]
    monkeypatch.chdir(DATA / "tables" / name.split("/")[0])
    words = [each for word in case["run"].split() for each in sorted(Path().glob(word)) or [word]]
    if "then" in case:
        refusal = run(*words).stderr
        assert all(option in refusal for option in re.findall(r"--\S+ \S+", case["then"]))
        words += case["then"].split()
    result = run(*words)
    assert result.exit_code == case.get("exit", 0), result.stderr
    assert case.get("says", "") in " ".join((result.stdout + result.stderr).split())
    if case.keys() & {"values", "points"}:
        rows = json.loads(run(*words, "--format", "json").stdout)["points"]
        points = {row["point"]: row for row in rows}
        assert len(points) == case.get("points", len(points))
        found = {key: points[key.split()[0]][key.split()[1]] for key in case.get("values", {})}
        assert found == pytest.approx(case.get("values", {}), abs=case.get("within", 0.06))
