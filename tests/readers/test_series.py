"""One series in the layouts that surveyors keep, and the dates in them."""

import datetime as dt
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from benchmarks.series import write_series
from deformon import DeformonError, read_epoch, read_series

DATES = [dt.datetime(2026, 1, 5), dt.datetime(2026, 2, 3), dt.datetime(2026, 3, 4)]
HEIGHTS = [{"01": 10.0, "B": 12.5}, {"01": 9.998}, {"01": 9.995, "B": 12.499}]
LAYOUTS = {
    "long": "point,date,up\n01,2026-01-05,10.000\n01,2026-03-04,9.995\n01,2026-02-03,9.998\n"
    "B,2026-01-05,12.500\nB,2026-02-03,\nB,2026-03-04,12.499\n",
    "long with merged dates": "观测日期,点号,高程(m)\n2026年1月5日,01,10.000\n,B,12.500\n"
    "2026年2月3日,01,9.998\n2026年3月4日,01,9.995\n,B,12.499\n",
    "long with epochs over two days": "epoch;date;point;up\n1;05.01.2026;01;10,000\n"
    "1;06.01.2026;B;12,500\n2;03.02.2026;01;9,998\n3;04.03.2026;01;9,995\n3;05.03.2026;B;12,499\n",
    "wide": "point,2026-01-05,2026-02-03,2026-03-04\n01,10.000,9.998,9.995\nB,12.500,,12.499\n",
    "wide with title, plan and a future date": "Settlement record\n"
    "point,east,north,2026/1/5 (m),2026/2/3 (m),2026/3/4 (m),2026/4/1 (m)\n"
    "01,1.5,2.5,10.000,9.998,9.995,\nB,3.5,4.5,12.500,---,12.499,\n",
    "wide with changes beside the heights": "点号,2026-01-05,2026-02-03,,,2026-03-04,,\n"
    ",高程(m),高程(m),本次沉降(mm),累计沉降(mm),高程(m),本次沉降(mm),累计沉降(mm)\n"
    "01,10.000,9.998,-2.0,-2.0,9.995,-3.0,-5.0\nB,12.500,,,,12.499,-1.0,-1.0\n",
    "wide with up beside the changes": "point,2026-01-05,2026-02-03,,2026-03-04,\n"
    ",up,up,cumulative (mm),up,cumulative (mm)\n"
    "01,10.000,9.998,-2.0,9.995,-5.0\nB,12.500,,,12.499,-1.0\n",
    "wide with numbers and dates": "点号,第1期 2026.1.5,第2期 2026.2.3,第3期 2026.3.4\n"
    "01,10.000,9.998,9.995\nB,12.500,,12.499\n",
    "wide in mm": "point,2026-01-05 [mm],2026-02-03 [mm],2026-03-04 [mm]\n"
    "01,10000.0,9998.0,9995.0\nB,12500.0,,12499.0\n",
    "a row for each date": "date,01,B\n2026-01-05,10.000,12.500\n2026-02-03,9.998,\n"
    "2026-03-04,9.995,12.499\n",
}


def assert_is_the_series(epochs):
    epochs = sorted(epochs, key=lambda epoch: epoch.date)
    assert [epoch.date for epoch in epochs] == DATES
    for epoch, expected in zip(epochs, HEIGHTS, strict=True):
        assert epoch.axes == ("up",)
        assert dict(zip(epoch.names, epoch.coordinates[:, 0], strict=True)) == pytest.approx(
            expected
        )


def saved(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def epoch_files(folder, names, heads=("", "", "")):
    return [
        saved(
            folder / name, head + "point,up\n" + "".join(f"{p},{h:.3f}\n" for p, h in own.items())
        )
        for name, head, own in zip(names, heads, HEIGHTS, strict=True)
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout):
    assert_is_the_series(read_series(saved(tmp_path / "site.csv", LAYOUTS[layout])))


@pytest.mark.parametrize(
    ("titles", "names", "axes"),
    [
        ("P1 east,P1 north,P2 east,P2 north", "P1,P2", "east north"),
        ("P1_E,P1_N,P1_H,battery", "P1", "east north up"),
        ("up A,up B,sd_up_mm A,sd_up_mm B", "A,B", "up"),
        ("P1-N,P1-E,P1-S,P1-W", None, "up"),
        ("E-1,F-1,G-1,H-1", None, "up"),
        ("B,C,D,E", None, "up"),
        ("30001,30002,30003,30004", None, "up"),
        ("BM,BS1,DZ2,North", None, "up"),
    ],
)
def test_a_point_s_axes_are_not_taken_for_points(tmp_path, titles, names, axes):
    text = f"date,{titles}\n2026-01-05,5.1,6.1,7.1,8.1\n2026-02-03,5.2,6.2,7.2,8.2\n"
    first = read_series(saved(tmp_path / "log.csv", text))[0]
    assert (",".join(first.names), " ".join(first.axes)) == (names or titles, axes)


def test_workbooks(tmp_path):
    sheets, wide = openpyxl.Workbook(), openpyxl.Workbook()
    sheets.active.append(["Floor area", 1200.5])
    for date, heights in zip(DATES, HEIGHTS, strict=True):
        sheet = sheets.create_sheet(f"Survey {date:%Y%m%d}")
        for row in [("point", "up"), *heights.items()]:
            sheet.append(row)
    wide.active.append(["point", *DATES])
    for point in HEIGHTS[0]:
        wide.active.append([point, *(heights.get(point) for heights in HEIGHTS)])
    for book in (sheets, wide):
        book.save(tmp_path / "site.xlsx")
        assert_is_the_series(read_series(tmp_path / "site.xlsx"))


@pytest.mark.parametrize(
    "pattern",
    ["dam_%Y-%m-%d.csv", "7_%Y%m%d_v2.csv", "%d.%m.%Y.csv", "%d%b%Y.csv", "%Y-%m-%d/heights.csv"],
)
def test_dates_in_file_names(tmp_path, pattern):
    assert_is_the_series(read_series(epoch_files(tmp_path, [d.strftime(pattern) for d in DATES])))


def test_times_in_file_names(tmp_path):
    names = ["20260105_0830.csv", "2026-01-05T12-15.csv", "20260105180030.csv"]
    times = [f"{epoch.date:%H:%M:%S}" for epoch in read_series(epoch_files(tmp_path, names))]
    assert times == ["08:30:00", "12:15:00", "18:00:30"]


@pytest.mark.parametrize(("order", "pattern"), [("dmy", "%d/%m/%Y"), ("mdy", "%m/%d/%Y")])
@pytest.mark.parametrize("where", ["long", "wide", "names", "comments"])
def test_an_ambiguous_date_is_refused_until_the_order_is_given(tmp_path, order, pattern, where):
    written = [date.strftime(pattern) for date in DATES]
    if where == "names":
        files = epoch_files(tmp_path, [f"{date.replace('/', '-')}.csv" for date in written])
    elif where == "comments":
        files = epoch_files(tmp_path, "abc", [f"# date: {date}\n" for date in written])
    else:
        text = LAYOUTS[where]
        for date, own in zip(DATES, written, strict=True):
            text = text.replace(f"{date:%Y-%m-%d}", own)
        files = [saved(tmp_path / "site.csv", text)]
    with pytest.raises(DeformonError, match="date_order="):
        read_series(files)
    assert_is_the_series(read_series(files, date_order=order))


def test_the_project_gives_files_and_dates(tmp_path):
    epoch_files(tmp_path / "data", ["a 01-02-2026.csv", "b.csv", "c.csv"])
    dates = '"a 01-02-2026" = 2026-01-05\nb.csv = "2026-02-03"\n"data/c.csv" = 2026-03-04T00:00:00'
    project = saved(tmp_path / "site.toml", f'files = "data/*.csv"\n[dates]\n{dates}')
    assert_is_the_series(read_series(project=project))


def test_a_misspelt_key_of_the_dates_is_noted(run, tmp_path):
    files = epoch_files(tmp_path, [f"{date:%Y-%m-%d}.csv" for date in DATES])
    text = '[dates]\n"2026-01-05.csv" = 2026-01-06\n"2026-02-30.csv" = 2026-02-04'
    output = run("series", *files, "--project", saved(tmp_path / "site.toml", text)).stdout
    assert "2026-01-06 to 2026-03-04" in output
    assert "their dates are not used: 2026-02-30.csv." in output


def test_numbered_columns_take_their_dates_from_the_project(tmp_path):
    file = saved(
        tmp_path / "a.csv", "点号,第1期,第2期,第3期\n01,10.000,9.998,9.995\nB,12.500,,12.499\n"
    )
    dates = "\n".join(f'"第{i}期" = {date:%Y-%m-%d}' for i, date in enumerate(DATES, 1))
    assert_is_the_series(read_series(file, project=saved(tmp_path / "p.toml", f"[dates]\n{dates}")))


def test_undated_files_are_in_natural_order_whatever_the_shell_did(tmp_path):
    files = epoch_files(tmp_path, ["e1.csv", "e2.csv", "e10.csv"])
    assert [e.source.files[0] for e in read_series(sorted(files))] == files
    assert [e.source.files[0] for e in read_series(files[::-1])] == files[::-1]


def test_a_robot_that_times_each_pointing_is_read_in_rounds(tmp_path):
    rows = [f"{p},2026-01-05,{8 + h}:0{i},1.5" for h in range(3) for i, p in enumerate("ABC")]
    epochs = read_series(saved(tmp_path / "a.csv", "\n".join(["point,date,time,up", *rows, ""])))
    assert [(epoch.date.hour, len(epoch)) for epoch in epochs] == [(8, 3), (9, 3), (10, 3)]


def test_wide_tables_keep_precision_and_plan_coordinates(tmp_path):
    text = (
        "point,role,2026-01-05,,,2026-02-03,,\n,,east,north,mp(mm),east,north,mp(mm)\n"
        "A,reference,1.000,2.000,1.0,1.001,2.002,2.0\nB,object,3.000,4.000,1.0,3.003,4.004,2.0\n"
    )
    later = read_series(saved(tmp_path / "a.csv", text))[1]
    assert later.coordinates.tolist() == [[1.001, 2.002], [3.003, 4.004]]
    assert later.covariance.variances.sum(axis=1) == pytest.approx([4e-6] * 2)
    assert later.reference == ("A",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LAYOUTS["long"] + "B,2026-03-04,12.498\n", r"B \(2026-03-04\)' is used twice"),
        (LAYOUTS["long"].replace("2026-02-03,9", "soon,9"), "line 4.*not a date"),
        (LAYOUTS["wide"].replace("9.998", "9.99B"), "line 2, column '2026-02-03'"),
        ("point,2026-01-05,2026-02-03\nA,0.0,-0.4\nB,0.0,-0.2\n", 'values="mm"'),
        ("point,2026-01-05,2026-02-03,2026-03-04\nA,-0.1,-0.5,-0.9\n", 'values="mm"'),
        (LAYOUTS["wide"].replace("12.500,,", "12.500,0,"), "'B' has a height of 0"),
        ("point,rate 2026-01-05,rate 2026-02-03\nA,0.1,0.2\n", "no coordinate"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(DeformonError, match=message):
        read_series(saved(tmp_path / "site.csv", text))


@pytest.mark.parametrize(
    "text",
    [
        "点号,2026-01-05 累计沉降(mm),2026-02-03 累计沉降(mm)\nA,0,25\nB,0,-1\n",
        "Settlement record\npoint,2026-01-05 (mm),2026-02-03 (mm)\nA,0,25\nB,0,-1\n",
        "Settlement record\ndate,A (mm),B (mm)\n2026-01-05,0,0\n2026-02-03,25,-1\n",
    ],
)
def test_positive_settlement_is_not_taken_for_heave(run, tmp_path, text):
    path = saved(tmp_path / "site.csv", text)
    assert "--positive down" in run("series", path).stderr
    for positive, expected in (("down", [-25, 1]), ("up", [25, -1])):
        result = json.loads(run("series", path, "--positive", positive, "--format", "json").stdout)
        assert [row["cumulative_up_mm"] for row in result["points"]] == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        "Settlement record\npoint,2026-01-05 (mm),2026-02-03 (mm)\nA,0,-2\nB,0,1\n",
        "date,A (mm),B (mm)\n2026-01-05,45.5,61.5\n2026-02-03,43.5,62.5\n",
        "point,2026-01-05 height (mm),2026-02-03 height (mm)\nA,-5,-7\nB,-3,-2\n",
        "point,2026-01-05,2026-02-03\nA,0.250,0.248\nB,-0.120,-0.119\n",
    ],
)
def test_changes_readings_and_low_heights_are_read_as_they_are(tmp_path, text):
    earlier, later = read_series(saved(tmp_path / "site.csv", text))
    assert (later.coordinates - earlier.coordinates)[:, 0] == pytest.approx([-0.002, 0.001])


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_heights_are_never_turned_upside_down(tmp_path, layout):
    with pytest.raises(DeformonError, match="Leave the option out"):
        read_series(saved(tmp_path / "site.csv", LAYOUTS[layout]), positive="down")


def test_epochs_that_have_words_for_names_keep_the_order_of_the_table(tmp_path):
    text = "point,epoch,up\nA,spring,10.000\nA,summer,9.999\nA,autumn,9.990\n"
    epochs = read_series(saved(tmp_path / "site.csv", text))
    assert [epoch.coordinates.item() for epoch in epochs] == [10, 9.999, 9.99]


def test_many_files_read_together_equal_each_read_alone(tmp_path):
    files = write_series(tmp_path, 25, 12, separate=True)[1:-2]
    for index, file in enumerate(tmp_path.glob("*.csv")):
        footer = "Average,1.5,1.5,1.5,1,1,1,0\n" * (file.stem == "2024-01-07")
        file.write_text(f"# dof: {10 + index}\n{file.read_text()}{footer}")
    for together, alone in zip(read_series(files), map(read_epoch, files), strict=True):
        assert (together.dof, together.source.name) == (alone.dof, alone.source.name)
        assert together.names.equals(alone.names)
        assert np.array_equal(together.coordinates, alone.coordinates)
        assert np.allclose(together.covariance.blocks, alone.covariance.blocks, atol=0)
    broken = tmp_path / "2024-01-09.csv"
    broken.write_text(broken.read_text().replace("R1,", "R1,x"))
    with pytest.raises(DeformonError, match=r"2024-01-09\.csv, line 5"):
        read_series(files)


@pytest.mark.parametrize("command", ["compare", "series"])
def test_csv_output_leaves_the_notes_on_standard_error(run, tmp_path, command):
    files = [tmp_path / "1.csv", tmp_path / "2.csv"]
    for file, height in zip(files, ("10.0000", "10.0090"), strict=True):
        file.write_text(f"point,up,sd_up_mm\nA,{height},0.3\nB,11.0001,0.3\nC,12.0002,0.3\n")
    result = run(command, *files, "--reference", "A,B", "--format", "csv")
    assert result.stderr.startswith("- The reference points A, B moved")
    assert set(pd.read_csv(io.StringIO(result.stdout))["point"]) == {"A", "B", "C"}


def test_the_command_line(run, tmp_path):
    words = write_series(tmp_path, 12, 70)
    text = run(*words, "-o", tmp_path / "out.json").stdout
    assert "Reference point R0 moves" in text
    assert max(map(len, text.splitlines())) <= 100
    assert "基准点 R0" in run(*words, "--lang", "zh").stdout
    table = pd.read_csv(io.StringIO(run(*words, "--format", "csv").stdout)).groupby("point")
    sums, last = table["current_up_mm"].sum(), table["cumulative_up_mm"].last()
    assert sums.tolist() == pytest.approx(last.tolist(), abs=1e-9)
    assert "R0" in json.loads((tmp_path / "out.json").read_text())["summary"]["moving"]
    assert run(*words, "--fail-on", "unstable").exit_code == 3
    assert run(*words, "-o", words[1]).exit_code == 2
    assert run("series").exit_code == 2


@pytest.mark.parametrize(("order", "last"), [("ymd", "2026-04-12"), ("dmy", "2014-03-26")])
def test_two_digit_years_need_their_order(run, tmp_path, order, last):
    (tmp_path / "a.csv").write_text("point,26.03.14,26.04.12\nA,10.000,9.998\nB,12.500,12.499\n")
    assert "--date-order" in run("series", tmp_path / "a.csv").stderr
    assert f"to {last}" in run("series", tmp_path / "a.csv", "--date-order", order).stdout
