"""A comparison as the terminal shows it."""

from deformon.language import text
from deformon.report.comparison_sentences import (
    conclusion_sentences,
    datum_sentences,
    largest_t,
    rule_sentences,
)
from deformon.report.plain_text import table
from deformon.report.result_text import chosen_rows, limit_column, numbers, page, probabilities
from deformon.results.comparison import Comparison


def comparison_text(result: Comparison, lang: str) -> str:
    """Any doubt first; then the two rules, the conclusion, the table and the notes."""
    title = text("comparison.title", lang, **result.summary, count=result.summary["points"])
    return page(
        result,
        lang,
        head=[title, *rule_sentences(result, lang)],
        conclusion=conclusion_sentences(result, lang),
        points=_point_table(result, lang),
        basis=datum_sentences(result, lang),
    )


def _point_table(result: Comparison, lang: str) -> list[str]:
    points, axes = result.points, result.axes
    by_rule = (points["bayes"] == "unstable") | (points["t_test"] == "unstable")
    rows, footer = chosen_rows(points, by_rule.to_numpy(), points["mahalanobis"].to_numpy(), lang)
    if not len(rows):
        return footer

    shown = {name: column.iloc[rows].tolist() for name, column in points.items()}
    differ = [bayes != t for bayes, t in zip(shown["bayes"], shown["t_test"], strict=True)]

    def title(key: str, **values: str) -> str:
        return text(f"comparison_column.{key}", lang, **values)

    def states(name: str) -> list[str]:
        return [text(f"state.{state}", lang) for state in shown[name]]

    columns = {
        title("point"): points.index[rows].tolist(),
        **{
            title("displacement", axis=text(f"axis.{axis}", lang)): numbers(shown[f"d_{axis}_mm"])
            for axis in axes
        },
        title("mahalanobis"): numbers(shown["mahalanobis"]),
        title("bayes_error"): probabilities(shown["bayes_error"], 4),
        title("bayes"): states("bayes"),
        title("t"): numbers(largest_t(result).iloc[rows].tolist()),
        title("t_test"): [
            state + " *" * mark for state, mark in zip(states("t_test"), differ, strict=True)
        ],
        title("p_moved"): probabilities(shown["p_moved"], 2),
        title("verdict"): states("verdict"),
        **limit_column(result, rows, lang),
    }
    left = {0, len(axes) + 3, len(axes) + 5, len(axes) + 7, len(axes) + 8}
    legend = [text("comparison.legend", lang)] * any(differ)
    return [table(list(columns), list(zip(*columns.values(), strict=True)), left), *legend, *footer]
