"""One series in the shapes that pandas gives it."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from deformon import DeformonError, analyse_series, read_series

DATES = pd.to_datetime(["2026-03-01", "2026-03-08", "2026-03-15"])
LONG = pd.DataFrame(
    {"east": 100.0 + i, "north": 200.0 + i, "up": 10 + i - 0.003 * i * t, "sd_mm": 0.3}
    | {"date": date, "point": name}
    for t, date in enumerate(DATES)
    for i, name in enumerate("AB")
).set_index(["date", "point"])
BY_POINT = LONG.unstack()
HEIGHTS = BY_POINT["up"].rename_axis(index=None, columns=None)


def settlements(table, **options):
    return analyse_series(table, **options).points["cumulative_up_mm"].round(6).to_dict()


@pytest.mark.parametrize(
    "table",
    [
        BY_POINT,
        BY_POINT.swaplevel(axis=1).sort_index(axis=1),
        BY_POINT.rename_axis(index=None, columns=[None, None]),
        BY_POINT.swaplevel(axis=1).rename_axis(columns=[None, None]),
        LONG.unstack("date"),
        LONG.unstack("date").reset_index(),
        LONG.rename_axis([None, None]),
    ],
)
def test_levels_in_any_order(table):
    epochs = read_series(table)
    assert [epoch.date for epoch in epochs] == DATES.tolist()
    assert epochs[-1].names.tolist() == ["A", "B"]
    assert_allclose(epochs[-1].coordinates, [[100, 200, 10], [101, 201, 10.994]])
    assert_allclose(epochs[-1].covariance.blocks[:, 2, 2], 0.0003**2)


@pytest.mark.parametrize(
    "table",
    [
        BY_POINT.reset_index(),
        pd.concat({"value": HEIGHTS.rename(columns={"B": "E"})}, axis=1),
    ],
)
def test_levels_that_are_unclear_are_refused(table):
    with pytest.raises(DeformonError, match="which level of the columns holds the points"):
        read_series(table)


@pytest.mark.parametrize(
    "names", [["A", "B"], [101, 102], ["01", "Ref"], ["A", "MP"], ["#1", "# 2"]]
)
@pytest.mark.parametrize("dates", [DATES, DATES.strftime("%Y-%m-%d")])
def test_an_index_without_a_name(names, dates):
    table = HEIGHTS.set_axis(names, axis=1).set_axis(dates)
    long = table.T.stack().rename_axis(["point", "date"]).to_frame("up")
    for each in (table, table.T, long):
        assert settlements(each) == {str(names[0]): 0, str(names[1]): -6}


def test_changes_are_read_with_the_unit_that_their_refusal_asks_for():
    changes = (HEIGHTS - HEIGHTS.iloc[0]) * 1000
    for table in (changes, changes.T):
        with pytest.raises(DeformonError, match='values="mm"'):
            read_series(table)
        assert settlements(read_series(table, values="mm")) == {"A": 0, "B": -6}
        assert settlements(table.add_suffix(" [mm]")) == {"A": 0, "B": -6}


def test_a_time_with_a_zone_is_that_of_a_file_and_names_the_base(tmp_path):
    table = HEIGHTS.tz_localize("Asia/Shanghai")
    table.to_csv(file := tmp_path / "heights.csv", index_label="date")
    for given in (table, file):
        assert read_series(given)[0].date == pd.Timestamp("2026-02-28 16:00")
    assert settlements(table, base=table.index[1]) == {"A": 0, "B": -3}
