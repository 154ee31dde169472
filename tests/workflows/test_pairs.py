"""Real networks against a separate implementation's results, and what their authors found."""

import numpy as np
import pandas as pd
import pytest

from deformon import Epoch, compare, read_epoch

MOVED = {"hexagon": ["1", "2", "3", "7"], "levelling": ["O3", "O4"], "dam-crown": []}


@pytest.fixture
def pair(shared):
    return lambda name: [read_epoch(shared / "pairs" / name / f"epoch{i}.csv") for i in (1, 2)]


@pytest.mark.parametrize(
    ("name", "datum", "statistic", "rank", "dof"),
    [
        ("hexagon", "centroid", 141.293, 11, 60),
        ("hexagon", "stable", 141.293, 11, 60),
        ("levelling", "centroid", 26.628, 5, 8),
        ("levelling", "stable", 26.628, 5, 8),
        ("dam-crown", "given", 0.338, 10, 292),
        ("metro-tunnel", "centroid", 2.211, 50, 97),
    ],
)
def test_expected_tables(shared, pair, name, datum, statistic, rank, dof):
    result = compare(*pair(name), datum=datum)
    expected = pd.read_csv(shared / "pairs" / name / f"expected_{datum}.csv", dtype={"point": str})
    assert result.points.index.tolist() == expected.pop("point").tolist()
    for column, values in expected.items():
        found = result.points[column].tolist()
        if column == "bayes_error":  # far in the tail, a small change of D is a large factor
            assert np.log(found) == pytest.approx(np.log(values), rel=1e-4, abs=1e-3)
        elif values.dtype == float:
            assert found == pytest.approx(values.tolist(), abs=1e-3, rel=3e-5), column
        else:
            assert found == values.tolist()
    test = result.summary["global_test"]
    assert test["statistic"] == pytest.approx(statistic, abs=1e-3)
    assert (test["rank"], result.summary["dof"]) == (rank, dof)


@pytest.mark.parametrize("identify", ["posterior", "hannover", "iwst"])
@pytest.mark.parametrize("name", MOVED)
def test_known_verdicts(pair, name, identify):
    result = compare(*pair(name), identify=identify)
    assert result.with_verdict("unstable") == MOVED[name]
    assert set(result.points["verdict"]) <= {"stable", "unstable"}


@pytest.mark.parametrize("name", ["hexagon", "levelling"])
def test_bare_lists_give_the_same_points(pair, name):
    epochs = [
        Epoch(e.names, e.coordinates, sigmas=np.sqrt(e.covariance.variances)) for e in pair(name)
    ]
    result = compare(*epochs)
    assert result.summary["datum"] == "stable"
    assert result.with_verdict("unstable") == MOVED[name]


@pytest.mark.parametrize(
    ("name", "taken_out"), [("hexagon", ["1", "7", "2", "3"]), ("metro-tunnel", ["31", "33", "34"])]
)
def test_hannover_steps(pair, name, taken_out):
    steps = compare(*pair(name), identify="hannover").summary["hannover_steps"]
    found = [step["points"][0] for step in steps]
    assert (found if name == "hexagon" else sorted(found)) == taken_out
    assert [step["rejected"] for step in steps] == [True] * (len(steps) - 1) + [False]


@pytest.mark.parametrize("name", ["hexagon", "levelling", "metro-tunnel"])
@pytest.mark.parametrize("stated", [True, False])
def test_matrix_printed_to_four_digits(pair, name, stated):
    exact = pair(name)
    printed = np.vectorize(lambda value: float(f"{value:.3e}"))
    rounded = [
        Epoch(
            e.names,
            e.coordinates,
            printed(e.covariance.matrix),
            dof=e.dof,
            variance_factor=e.variance_factor,
            **({"datum": "free", "defect": e.defect} if stated else {}),
        )
        for e in exact
    ]
    result, expected = compare(*rounded), compare(*exact)
    assert result.summary["global_test"] == pytest.approx(expected.summary["global_test"], rel=0.01)
    assert result.points["mahalanobis"].tolist() == pytest.approx(
        expected.points["mahalanobis"].tolist(), rel=0.01
    )


def test_quiet_pillars_are_not_split_into_two_that_stayed_and_three_that_moved(pair):
    result = compare(*pair("quiet-pillars"))
    assert result.with_verdict("unstable") == ["S001", "S002", "S003", "S004"]
    assert len(result.summary["datum_points"]) == 5


def test_the_tunnels_misfit_is_put_down_to_centring(pair):
    result = compare(*pair("metro-tunnel"))
    assert not result.with_verdict("unstable")
    assert result.summary["unstated_errors"]["centring_mm"] > 0
