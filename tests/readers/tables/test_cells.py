"""Tables of any kind: workbooks, numbers, dates and the files they come in."""

import datetime as dt
import gzip
import zipfile

import openpyxl
import pytest

from deformon import DeformonError, read_epoch
from deformon.readers.tables import read_table, read_tables
from deformon.readers.tables.dates import parse_dates
from tests.helpers.places import DATA


def parse_date(text, place):
    return parse_dates([text], None, lambda _: place)[0]


@pytest.fixture
def table(tmp_path):
    def table(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "table.csv")

    return table


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_a_table_of_features_under_titles(table):
    midges = table("Midges\nRows;2\n\nspecies;antenna;wing\nApf;1,14;1,78\n\nAf;1,24;---\n")
    assert (midges.header, midges.lines.tolist()) == (("species", "antenna", "wing"), [5, 7])
    assert list(midges.text("Species")) == ["Apf", "Af"]
    assert midges.numbers("antenna").tolist() == [1.14, 1.24]
    with pytest.raises(DeformonError, match=r"no column 'leg'. Choose from 'species'"):
        midges.numbers("leg")


def test_a_class_may_be_called_like_a_footer(table):
    assert len(table("class,size\nmin,1.5\nmin,1.6\nmax,2.5\nmax,2.6\n")) == 4
    assert len(table("class,size\nmax,2.5\nmin,1.5\nmid,2.0\nmax,2.6\n")) == 4


def test_lines_are_counted_through_a_cell_of_several_lines(table):
    with pytest.raises(DeformonError, match="line 4, column 'up'"):
        table('point,up\n"A\nnew",1.5\nB,x\nC,2.5\n').numbers("up")


@pytest.mark.parametrize(
    "titles", [("2026-01-31", "2026-02-28"), ("2025", "2026"), ("31.01.2026", "28.02.2026")]
)
def test_a_wide_table_keeps_its_dates_as_titles(table, titles):
    wide = table(f"Settlements\n点号,{','.join(titles)}\nA,1.5,1.4\nB,2.5,2.4\n")
    assert (wide.header[1:], wide.numbers(2).tolist()) == (titles, [1.4, 2.4])


def test_dates_and_times_from_two_columns(table):
    long = table("date,time,pt,h\n02/01/2026,8:30,A,1.5\n31/01/2026,9:00,A,1.4\n")
    expected = [dt.datetime(2026, 1, 2, 8, 30), dt.datetime(2026, 1, 31, 9)]
    assert long.dates(0, 1).tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14",
        "2026/3/14",
        "2026.03.14",
        "20260314",
        "14.03.2026",
        "14/03/2026",
        "3/14/2026",
        "14-03-2026",
        "14 Mar 2026",
        "14-MAR-26",
        "March 14th, 2026",
        "14. März 2026",
        "2026年3月14日",
        "２０２６-０３-１４",
        "46095",
        "2026-03-14T00:00:00",
        "2026-03-14 12:00 AM",
        "2026-03-14T08:00+08:00",
        "2026-03-13 19:00-0500",
    ],
)
def test_spellings_of_a_date(text):
    assert parse_date(text, "here") == dt.datetime(2026, 3, 14)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14 13:30",
        "3/14/2026 1:30:00 PM",
        "14.03.2026, 13:30 Uhr",
        "2026年3月14日 下午1:30",
        "46095.5625",
        "20260314T133000Z",
        "20260314_1330",
        "2026-03-14T13:30:00.000Z",
    ],
)
def test_spellings_of_a_time(text):
    assert parse_date(text, "here") == dt.datetime(2026, 3, 14, 13, 30)


@pytest.mark.parametrize(
    "text",
    [
        "01/02/2026",
        "14/03/26",
        "26.03.14",
        "14.3.26",
        "2026-02-30",
        "2026-03",
        "March 2026",
        "2026-03-14 25:00",
        "61113",
    ],
)
def test_doubtful_dates_are_refused(text):
    with pytest.raises(DeformonError, match=r"here: .*year-month-day"):
        parse_date(text, "here")


def test_dates_in_both_orders_are_refused(table):
    with pytest.raises(DeformonError, match=r"line 3.*another order"):
        table("date,h\n31/01/2026,1.5\n02/28/2026,1.4\n").dates(0)


def test_a_workbook_with_notes_margins_and_typed_cells(workbook):
    rows = [
        ["# dof: 12"],
        [],
        [None, "Point", "Height", "Date"],
        [None, 101, 1.234, dt.datetime(2026, 3, 14, 8, 30)],
        [None, "0101", "2,5", dt.date(2026, 3, 15)],
    ]
    epoch = read_epoch(workbook(Notes=[["Revision", 3]], Heights=rows, Empty=[]))
    assert (list(epoch.names), epoch.coordinates.tolist()) == (["101", "0101"], [[1.234], [2.5]])
    assert (epoch.dof, epoch.date) == (12, dt.datetime(2026, 3, 14, 8, 30))


def test_a_workbook_with_a_sheet_for_each_epoch(workbook):
    file = workbook(March=[["pt", "h"], ["A", 1.5]], April=[["pt", "h"], ["A", 1.4]])
    assert [table.origin.sheet for table in read_tables(file)] == ["March", "April"]
    assert [read_epoch(file, sheet=sheet).coordinates[0, 0] for sheet in ("april", "1")] == [
        1.4,
        1.5,
    ]
    with pytest.raises(DeformonError, match="'March', 'April' with `sheet`"):
        read_epoch(file)
    with pytest.raises(DeformonError, match="no sheet 'May'"):
        read_epoch(file, sheet="May")


def test_an_error_cell_is_not_an_empty_cell(workbook):
    file = workbook(S=[["pt", "e", "n"], ["A", 1.5, 2.5], ["B", 1.5, "#REF!"]])
    with pytest.raises(DeformonError, match=r"\[S\], row 3, column 'n': '#REF!'"):
        read_epoch(file)


def test_a_formula_that_was_never_calculated_is_not_an_empty_cell(workbook):
    file = workbook(S=[["pt", "e", "n"], ["A", 1.5, 2.5], ["B", 1.5, "=C2+1"]])
    with pytest.raises(DeformonError, match="row 3, column 'n': 'formula never calculated'"):
        read_epoch(file)


def test_workbooks_that_are_cut_or_too_large(workbook, tmp_path):
    file = workbook(S=[["pt", "h"], ["A", 1.5]])
    book = openpyxl.load_workbook(file)
    book["S"]["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(DeformonError, match="1,048,576 rows and 16,384 columns"):
        read_epoch(tmp_path / "far.xlsx")
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(DeformonError, match="cut off"):
        read_epoch(file)


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_other_workbook_formats(kind):
    folder = DATA / "lists"
    epoch, clean = read_epoch(folder / f"sheet.{kind}"), read_epoch(folder / "clean.csv")
    assert list(epoch.names) == list(clean.names)
    assert (epoch.coordinates == clean.coordinates).all()
    assert epoch.source.format == f"{kind.upper()} workbook"


def test_an_ods_sheet_that_repeats_a_cell_past_the_limit(tmp_path):
    row = (
        b'<table:table-row table:number-rows-repeated="1000000"><table:table-cell office:value="1" '
        b'office:value-type="float" table:number-columns-repeated="90"/></table:table-row>'
    )
    with (
        zipfile.ZipFile(DATA / "lists" / "sheet.ods") as sound,
        zipfile.ZipFile(tmp_path / "a.ods", "w") as swollen,
    ):
        for name in sound.namelist():
            end = b"</table:table>"
            swollen.writestr(name, sound.read(name).replace(end, row + end))
    with pytest.raises(DeformonError, match="90 columns, past the limit"):
        read_epoch(tmp_path / "a.ods")


def test_files_that_are_missing_empty_or_no_text(tmp_path):
    (tmp_path / "empty.csv").write_text("\n")
    (tmp_path / "picture.csv").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    causes = {
        "lost.csv": "no such file",
        "": "folder",
        "empty.csv": "empty",
        "picture.csv": "not text",
    }
    for name, cause in causes.items():
        with pytest.raises(DeformonError, match=cause):
            read_epoch(tmp_path / name)


def test_a_wrong_encoding_is_named(tmp_path):
    (tmp_path / "a.csv").write_bytes("pt,h\nSüd,1.5\n".encode("cp1252"))
    for encoding, cause in (
        ("utf-8", "line 2: the text is not utf-8"),
        ("klingon", "`encoding` is"),
    ):
        with pytest.raises(DeformonError, match=cause):
            read_epoch(tmp_path / "a.csv", encoding=encoding)


def test_packed_files(tmp_path, monkeypatch):
    file, packed = tmp_path / "a.csv.gz", gzip.compress(b"pt,h\nA,1.5\n" + b"\n" * 1000)
    file.write_bytes(packed)
    assert read_epoch(file).coordinates.tolist() == [[1.5]]
    for module in ("input_file", "tables.workbook"):
        monkeypatch.setattr(f"deformon.readers.{module}.LARGEST_UNPACKED", 1000)
    with pytest.raises(DeformonError, match="unpacks to more than the limit"):
        read_epoch(file)
    file.write_bytes(packed[:-5])
    with pytest.raises(DeformonError, match="cut off"):
        read_epoch(file)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2000)
    with pytest.raises(DeformonError, match="unpacks to more than the limit"):
        read_epoch(tmp_path / "a.xlsx")
