import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

from deformon import Epoch, compare
from deformon.report.comparison_text import comparison_text
from tests.helpers.places import EXAMPLES
from tests.helpers.simulated import independent_pair

HEADER = "point,east,north,sd_east_mm,sd_north_mm,corr_east_north\n"
GOOD = HEADER + "A,0,0,1,1,0\nB,100,0,1,1,0\n"
BARE = "point,east,north\nA,0,0\nB,100,0\n"


def example(name):
    return [EXAMPLES / name / f"epoch{number}.csv" for number in (1, 2)]


def matrix(change):
    values = np.eye(4) * 1e-6
    for place, value in change.items():
        values[place] = value
    return "\n".join(" ".join(map(str, row)) for row in values)


@pytest.mark.parametrize(
    ("table", "covariance", "options", "message"),
    [
        (None, None, [], "b.csv"),
        ("", None, [], "empty"),
        (GOOD + "A,5,5,1,1,0\n", None, [], "'A'"),
        (GOOD + "C,5,five,1,1,0\n", None, [], "five"),
        (GOOD + "C,5,inf,1,1,0\n", None, [], "inf"),
        (GOOD + "C,5,5,-1,1,0\n", None, [], "negative"),
        (GOOD + "C,5,5,1,1,1.2\n", None, [], "within -1 to 1"),
        (BARE, "1e-6 0 0\n0 1e-6 0\n0 0 1e-6", [], "4"),
        (BARE, matrix({(0, 1): 5e-7, (1, 0): 1e-7}), [], "not symmetric"),
        (BARE, matrix({(0, 1): 2e-6, (1, 0): 2e-6}), [], "indefinite"),
        (BARE, None, [], "--sigma"),
        (HEADER + "C,0,0,1,1,0\n", None, [], "no point in common"),
        ("point,up,sd_up_mm\nA,1,1\n", None, [], "no axis in common"),
        (GOOD, None, ["--reference", "A,Z"], "'Z'"),
        (GOOD, None, ["--error-rate", "0.5"], "between 0 and 0.5"),
    ],
)
def test_bad_input_gets_one_message(run, tmp_path, table, covariance, options, message):
    for name, content in {"a.csv": GOOD, "b.csv": table, "b.cov.txt": covariance}.items():
        if content is not None:
            (tmp_path / name).write_text(content)
    result = run("compare", tmp_path / "a.csv", tmp_path / "b.csv", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr.replace(str(tmp_path), "")
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("name", ["dam", "building", "tunnel", "four-points"])
def test_examples_give_what_truly_moved_in_every_format(run, name):
    truth = pd.read_csv(EXAMPLES / name / "truth.csv", index_col="point")
    output = run("compare", *example(name), "--format", "json").stdout
    points = pd.DataFrame(json.loads(output, parse_constant=pytest.fail)["points"])
    points = points.set_index("point")
    assert points.index[points["verdict"] == "unstable"].tolist() == truth.index.tolist()
    for column, moved in truth.items():
        errors = (points[column] - moved).dropna() / points[f"s{column}"]
        assert errors.abs().max() < 3.5

    rows = list(
        csv.DictReader(io.StringIO(run("compare", *example(name), "--format", "csv").stdout))
    )
    assert [float(row["mahalanobis"]) for row in rows] == points["mahalanobis"].tolist()

    lines = run("compare", *example(name)).stdout.splitlines()
    assert max(map(len, lines)) <= 100
    starts = [line.split()[0] for line in lines if line]
    assert starts.index("Bayes") < starts.index("t-test") < starts.index("Conclusion:")


def test_fail_on(run):
    dam = example("dam")
    assert run("compare", *dam, "--fail-on", "unstable").exit_code == 3
    assert run("compare", dam[0], dam[0], "--fail-on", "unstable").exit_code == 0
    still = example("building")[0]
    assert (
        run("compare", still, still, "--reference", "BM2", "--fail-on", "unstable").exit_code == 3
    )


def test_the_terminal_says_why_the_rules_differ():
    earlier = Epoch("ABC", np.zeros((3, 2)), sigmas=0.001 / 2**0.5)
    later = Epoch("ABC", [[0.0021, 0], [0.0018, 0.0018], [0, 0]], sigmas=0.001 / 2**0.5)
    text = " ".join(comparison_text(compare(earlier, later), "en").split())
    assert "Only the t-test flags A: on one axis D0 amounts to |t| = 2.33" in text
    assert "Only the Bayes rule flags B: D joins all axes" in text
    assert "False-alarm rate 6.7 %: chance alone would flag 0.2 points" in text


def test_a_long_table_shows_the_flagged_points_and_counts_the_rest():
    movement = np.zeros((5000, 1))
    movement[4321] = 9
    text = comparison_text(compare(*independent_pair(0, movement)), "en")
    assert len(text.splitlines()) < 90
    assert "\nP4322 " in text
    assert "4940 more points" in text


def test_example_is_copied_but_never_over_other_files(run, tmp_path):
    assert "four-points" in run("example").stdout
    assert run("example", "dam", tmp_path).exit_code == 0
    assert (tmp_path / "epoch1.csv").read_bytes() == example("dam")[0].read_bytes()
    result = run("example", "tunnel", tmp_path)
    assert (result.exit_code, "overwritten" in result.stderr) == (2, True)
    assert (tmp_path / "epoch1.csv").read_bytes() == example("dam")[0].read_bytes()
    assert "'dam'" in run("example", "damm").stderr
