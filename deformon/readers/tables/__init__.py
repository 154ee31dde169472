"""Tables as people keep them (CSV, TXT, XLSX, XLS, ODS), our own epoch file among them.

The steps, each in its module: `text_file` or `workbook` gives a `Grid` of cells; `header` and
`body` find the `Table` in it; `schema`, `layouts` and `values` infer its `Schema`; `epochs`
applies that; `dating` gives the date.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from deformon.options import ReadOptions
from deformon.readers.input_file import read_bytes
from deformon.readers.tables.dating import read_facts, stated_days, with_days
from deformon.readers.tables.epochs import apply_schema
from deformon.readers.tables.layouts import in_long_form
from deformon.readers.tables.table import Table
from deformon.readers.tables.text_file import text_grid
from deformon.readers.tables.values import with_values
from deformon.readers.tables.workbook import is_workbook, workbook_grids
from deformon.survey.epoch import Epoch
from deformon.survey.epoch_format import matrix_beside, matrix_paths
from deformon.survey.errors import DeformonError, listed

__all__ = ["Table", "matrix_of", "read_table", "read_table_epoch", "read_tables"]


def read_tables(
    path: str | os.PathLike[str], options: ReadOptions | None = None, data: bytes | None = None
) -> list[Table]:
    """The table of a text file, or those of a workbook's visible sheets, or of `options.sheet`.

    Sheets without numbers are passed over. `data` is the file's content, if it is already read.
    """
    file, options = Path(path), options or ReadOptions()
    data = read_bytes(file) if data is None else data
    if not is_workbook(data):
        return [Table.from_grid(text_grid(file, data, options.encoding))]
    tables = []
    for grid in workbook_grids(file, data, options.sheet):
        try:
            tables.append(Table.from_grid(grid))
        except DeformonError as error:
            if error.code != "table_no_numbers":
                raise
    if not tables:
        raise DeformonError("table_no_numbers", file=str(file))
    return tables


def read_table(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Table:
    """The one table of a file. A workbook with several needs `options.sheet`."""
    tables = read_tables(path, options)
    return _only([table for table in tables if any(table.header)] or tables)


def read_table_epoch(path: Path, data: bytes, options: ReadOptions) -> Epoch:
    """The epoch in a table, with the full covariance that lies beside it."""
    tables = read_tables(path, options, data)
    fitting = [table for table in tables if table.has_coordinates]
    schema = in_long_form(_only(fitting or tables), options)
    if schema.layout != "list":
        raise DeformonError("table_several_epochs", file=schema.table.name)
    epoch = apply_schema(with_values(schema, options), options, matrix_of(schema.table))
    return with_days(epoch, read_facts(stated_days(schema, options), options))


def matrix_of(table: Table) -> Path | None:
    """The file with the full covariance that lies beside a table."""
    matrix_file = matrix_beside(table.origin.path)
    if not matrix_file and "covariance" in table.facts:
        text, array = (beside.name for beside in matrix_paths(table.origin.path))
        raise DeformonError(
            "matrix_file_missing", place=table.facts["covariance"].place, text=text, array=array
        )
    return matrix_file


def _only(tables: Sequence[Table]) -> Table:
    if len(tables) > 1:
        sheets = listed((table.origin.sheet for table in tables), 20)
        raise DeformonError("workbook_several_tables", file=tables[0].origin.path, sheets=sheets)
    return tables[0]
