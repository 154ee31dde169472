"""A series as the terminal shows it: one row for each point, as last observed."""

from deformon.plot.displacements import displacement_field
from deformon.report.course_sentences import MOST_DESCRIBED, course_sentences
from deformon.report.result_text import chosen_rows, page
from deformon.report.series_sentences import fastest_sentence, largest_sentence, series_statement
from deformon.report.tables.courses import failure_table, final_table
from deformon.report.tables.series import latest_table
from deformon.report.wording import Wording
from deformon.results.series import Series

_MOST_FORECASTS = 30


def series_text(result: Series, lang: str) -> str:
    """The page, at most 60 points long. Without tests, the largest changes get the rows."""
    say = Wording(lang, result.points.index, result.summary["reference_points"])
    untested = not result.summary["tested"]
    rows, left_out = chosen_rows(result.points, untested, "displacement_mm", say)
    table = latest_table(result, displacement_field(result, rows), say)
    statement = series_statement(result, say)
    extremes = [largest_sentence(result, say), fastest_sentence(result, say)]
    statement = statement._replace(conclusion=[*statement.conclusion, *extremes])
    courses, failures = course_sentences(result, say), failure_table(result, say, _MOST_FORECASTS)
    further = [failures] * (len(failures) > MOST_DESCRIBED)
    further.append(final_table(result, say, _MOST_FORECASTS))
    return page(result, statement, table, left_out, say, courses=courses, further=further)
