"""A comparison as the terminal shows it."""

from deformon.plot.displacements import displacement_field
from deformon.report.comparison_sentences import comparison_statement
from deformon.report.result_text import chosen_rows, page
from deformon.report.tables.points import result_table
from deformon.report.wording import Wording
from deformon.results.comparison import Comparison


def comparison_text(result: Comparison, lang: str) -> str:
    """The page, at most 60 points long. A point that either rule flags is worth a row."""
    points, say = result.points, Wording(lang, result.points.index)
    by_rule = (points["bayes"] == "unstable") | (points["t_test"] == "unstable")
    rows, left_out = chosen_rows(points, by_rule, "mahalanobis", say)
    table = result_table(displacement_field(result, rows), say)
    return page(result, comparison_statement(result, say), table, left_out, say)
