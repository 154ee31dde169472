"""The cells of XLSX, XLS and ODS workbooks, as text."""

import datetime as dt
import io
import re
import zipfile
from pathlib import Path
from typing import Any

from deformon.readers.input_file import LARGEST_UNPACKED
from deformon.readers.tables.grid import Grid, Origin
from deformon.readers.tables.numbers import UNCALCULATED
from deformon.survey.errors import DeformonError, listed

LARGEST_SHEET = 10_000_000
"""Cells in the rectangle from A1 to the last row and column in use."""

_ZIP_MARK = b"PK\x03\x04"
_SHEET_XML = r"xl/worksheets/[^/]+\.xml"
# Programs that write formulas do not calculate them, and the reader would give an empty cell.
_BARE_FORMULA = rb'<c (r="\w+")(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
_XLS_MARK = b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP_MARK, _XLS_MARK))


def workbook_grids(path: Path, data: bytes, sheet: str | None) -> list[Grid]:
    """The sheet of that name or number, or else every visible sheet."""
    import python_calamine as calamine

    try:
        kind, data = _checked_archive(path, data) if data.startswith(_ZIP_MARK) else ("XLS", data)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            entry.name
            for entry in book.sheets_metadata
            if entry.typ == calamine.SheetTypeEnum.WorkSheet
            and entry.visible == calamine.SheetVisibleEnum.Visible
        ]
        grids = []
        for name in names if sheet is None else [_chosen(path, book.sheet_names, str(sheet))]:
            cells = book.get_sheet_by_name(name, load_merged_cells=False)
            last_row, last_column = cells.end or (0, 0)
            _check_size(path, last_row + 1, last_column + 1)
            values = cells.to_python(skip_empty_area=False, preserve_errors=True)
            grids.append(_grid(Origin(path, f"{kind} workbook", name, {"sheet": name}), values))
        return grids
    except (DeformonError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # a panic in the Rust reader is not an Exception
        raise DeformonError("workbook_damaged", file=path, cause=str(error)) from None


def _checked_archive(path: Path, data: bytes) -> tuple[str, bytes]:
    """The kind of workbook, and its bytes. What would exhaust the memory is refused first."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
            raise DeformonError("workbook_too_large", file=path, limit=LARGEST_UNPACKED // 10**6)
        names, marked = archive.namelist(), {}
        if "content.xml" in names:
            for sheet in archive.read("content.xml").split(b"</table:table>"):
                _check_size(path, *_ods_extent(sheet))
        for name in (name for name in names if re.fullmatch(_SHEET_XML, name)):
            xml = archive.read(name)
            _check_size(path, *_xlsx_extent(xml))
            if b"</f>" in xml and re.search(_BARE_FORMULA, xml):
                cell = rb'<c \1 t="str"><v>%b</v></c>' % UNCALCULATED.encode()
                marked[name] = re.sub(_BARE_FORMULA, cell, xml)
        if marked:
            with zipfile.ZipFile(stream := io.BytesIO(), "w") as copy:
                for name in names:
                    copy.writestr(name, marked.get(name) or archive.read(name))
            data = stream.getvalue()
    return "ODS" if "content.xml" in names else "XLSX", data


def _xlsx_extent(xml: bytes) -> tuple[int, int]:
    """The last row and column of an XLSX sheet that hold a value."""
    rows = set(re.findall(rb' r="[A-Z]+(\d{1,12})"[^<>]*(?<!/)>', xml))
    letters = set(re.findall(rb' r="([A-Z]{1,9})\d+"[^<>]*(?<!/)>', xml))
    last = max(letters, key=lambda word: (len(word), word), default=b"")
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
    return max(map(int, rows), default=0), columns


def _ods_extent(xml: bytes) -> tuple[int, int]:
    """The same for ODS, which repeats a row or a cell by a count."""
    row_number = last_row = last_column = 0
    for row in xml.split(b"<table:table-row")[1:]:
        repeated = re.match(rb'[^>]*rows-repeated="(\d{1,12})"', row)
        row_number += int(repeated[1]) if repeated else 1
        if (last_value := row.rfind(b"office:value-type")) >= 0:
            used = row[: row.find(b">", last_value)]
            repeats = re.findall(rb'columns-repeated="(\d{1,12})"', used)
            cells = used.count(b"<table:table-cell") + sum(int(count) - 1 for count in repeats)
            last_row, last_column = row_number, max(last_column, cells)
    return last_row, last_column


def _check_size(path: Path, rows: int, columns: int) -> None:
    if rows * columns > LARGEST_SHEET:
        raise DeformonError(
            "workbook_sheet_too_large", file=path, rows=rows, columns=columns, limit=LARGEST_SHEET
        )


def _chosen(path: Path, names: list[str], sheet: str) -> str:
    choices = {str(number): name for number, name in enumerate(names, 1)}
    choices |= {name.strip().casefold(): name for name in names}
    if (name := choices.get(sheet.strip().casefold())) is None:
        raise DeformonError(
            "workbook_sheet_unknown", file=path, sheet=sheet, sheets=listed(names, 20)
        )
    return name


def _grid(origin: Origin, values: list[list[Any]]) -> Grid:
    rows, lines, comments = [], [], {}
    for line, cells in enumerate(values, 1):
        row = [_text(value) for value in cells]
        first = next(filter(None, row), "")
        if re.match(r"# |#\w+ ?[:=]", first):
            comments[line] = " ".join(filter(None, row))
        elif first:
            rows.append(row)
            lines.append(line)
    # A table need not start in column A.
    margin = min((next(i for i, cell in enumerate(row) if cell) for row in rows), default=0)
    return Grid.of(origin, [row[margin:] for row in rows], lines, comments=comments)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    return str(getattr(value, "value", value))  # an error cell has its text, such as #REF!
