"""Read a file's table, or those of a workbook's sheets that hold epochs."""

from pathlib import Path

from deformon.options import ReadOptions
from deformon.readers.series.rows import TableRows, read_epochs, read_one_epoch
from deformon.readers.tables import Table, matrix_of, read_tables
from deformon.readers.tables.layouts import in_long_form
from deformon.readers.tables.values import CHANGES
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note

_NO_SURVEY = ("table_columns_unclear", "table_no_names", "table_no_values")


def read_sheets(path: Path, data: bytes, options: ReadOptions) -> list[TableRows]:
    """Notes, loads and summaries are passed over with a note; no sheet of movements is."""
    tables = read_tables(path, options, data)
    if len(tables) == 1:
        return [_read(tables[0], options, matrix_of(tables[0]))]
    parts: dict[Table, TableRows] = {}
    refusals: dict[Table, DeformonError] = {}
    for table in tables:
        try:
            parts[table] = _read(table, options, None)
        except DeformonError as error:
            changes = any(meaning.quantity in CHANGES for meaning in table.meanings)
            surveyed = changes or table.has_coordinates or error.code not in _NO_SURVEY
            if surveyed and error.code not in ("table_of_loads", "table_of_rates"):
                refusals[table] = error
    # Sheets of one survey each are the epochs, and the others only sum them up.
    single = [table for table, part in parts.items() if not part.labels]
    lists = [table for table in single if table.has_coordinates]
    for table, refusal in refusals.items():
        if len(lists) < 2 or table.has_coordinates:
            raise refusal
    series = [table for table in parts if table not in single]
    chosen = next((own for own in (lists, single) if len(own) > 1), series or single)
    found = [parts[table] for table in chosen] or [_read(tables[0], options, None)]
    surveys = [part for part in found if part.schema and part.schema.layout != "station"]
    dates = [date for part in surveys for date in part.labels or [f.text for f in part.stated[:1]]]
    if len(set(dates)) < len(dates):  # a sheet for each item or building
        sheets = listed((table.origin.sheet for table in chosen), 20)
        raise DeformonError("workbook_several_tables", file=path, sheets=sheets)
    if skipped := [table.origin.sheet for table in tables if table not in chosen]:
        note = Note("series_sheets_skipped", {"file": str(path), "sheets": skipped})
        found[0] = found[0].having(note)
    return found


def _read(table: Table, options: ReadOptions, matrix: Path | None) -> TableRows:
    schema = in_long_form(table, options)
    if schema.layout == "list":
        return read_one_epoch(schema, options, matrix)
    return read_epochs(schema, options)
