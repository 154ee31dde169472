"""A series as the terminal shows it: one row for each point, as last observed."""

from deformon.plot.displacements import displacement_field
from deformon.report.result_text import chosen_rows, page
from deformon.report.series_sentences import series_statement
from deformon.report.tables.series import latest_table
from deformon.report.wording import Wording
from deformon.results.series import Series


def series_text(result: Series, lang: str) -> str:
    """The page, at most 60 points long. Without tests, the largest changes get the rows."""
    say, untested = Wording(lang, result.points.index), not result.summary["tested"]
    rows, left_out = chosen_rows(result.points, untested, "displacement_mm", say)
    table = latest_table(result, displacement_field(result, rows), say)
    return page(result, series_statement(result, say), table, left_out, say)
