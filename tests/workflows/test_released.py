"""What users stored with a release opens with the numbers that the release gave."""

import pandas as pd
import pytest

from deformon import analyse_series, compare, read_epoch, read_series
from tests.helpers.places import DATA

RELEASED = DATA / "released"


def assert_has(points, expected):
    assert points.index.tolist() == expected.index.tolist()
    for name, column in expected.items():
        if column.dtype.kind in "if":
            found = points[name].astype(float).tolist()
            assert found == pytest.approx(column.tolist(), abs=6e-4, rel=1e-4, nan_ok=True), name
        else:
            assert points[name].astype(str).fillna("").tolist() == column.fillna("").tolist(), name


def expected(name, index):
    return pd.read_csv(RELEASED / f"expected_{name}.csv", dtype={"point": str}).set_index(index)


@pytest.mark.parametrize("pair", ["dam/epoch", "band", "mixed", "names"])
def test_epoch_files(pair):
    result = compare(*(read_epoch(RELEASED / f"{pair}{i}.csv") for i in (1, 2)), datum="centroid")
    rows = expected("centroid", ["pair", "point"]).loc[pair.split("/")[0]]
    assert_has(result.points, rows.dropna(axis=1, how="all"))


def test_a_project_for_two_epochs():
    site = RELEASED / "dam" / "site.toml"
    epochs = (read_epoch(RELEASED / "dam" / f"epoch{i}.csv") for i in (1, 2))
    assert_has(compare(*epochs, project=site).points, expected("dam", "point"))


def test_a_project_for_a_series():
    site = RELEASED / "series" / "site.toml"
    result = analyse_series(read_series(project=site), project=site)
    # A2 creeps from the start, which that release dated two epochs late.
    points = expected("series", "point")
    points.loc["A2", "moving_since_epoch"] = 2
    assert_has(result.points, points)
