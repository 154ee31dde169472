"""A comparison as the terminal shows it."""

import math

import numpy as np

from deformon.analysis.result import DOUBTS, Comparison
from deformon.language import text
from deformon.report.comparison_sentences import (
    conclusion_sentences,
    datum_sentences,
    largest_t,
    rule_sentences,
)
from deformon.report.plain_text import paragraph, table

_MOST_ROWS = 60


def comparison_text(result: Comparison, lang: str) -> str:
    """Any doubt first; then the two rules, the conclusion, the table and the notes."""
    summary, space = result.summary, text("sentence.separator", lang)
    doubts = [note.in_language(lang) for note in result.notes if note.code in DOUBTS]
    notes = [note.in_language(lang) for note in result.notes if note.code not in DOUBTS]
    conclusion = space.join(conclusion_sentences(result, lang))
    title = text("comparison.title", lang, **summary, count=summary["points"])
    sections = [
        list(map(paragraph, doubts)),
        [paragraph(title), *map(paragraph, rule_sentences(result, lang))],
        [paragraph(text("comparison.conclusion", lang, text=conclusion))],
        _point_table(result, lang),
        [paragraph(space.join(datum_sentences(result, lang)))],
        [text("comparison.notes", lang), *(paragraph(note, "- ") for note in notes)] * bool(notes),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _point_table(result: Comparison, lang: str) -> list[str]:
    points, axes = result.points, result.axes
    rows, footer = np.arange(len(points)), []
    if len(points) > _MOST_ROWS:
        moved = points["verdict"].isin(["unstable", "marginal"]).to_numpy()
        by_rule = (points["bayes"] == "unstable") | (points["t_test"] == "unstable")
        flagged = np.flatnonzero(moved | by_rule.to_numpy())
        order = np.lexsort((-points["mahalanobis"].to_numpy()[flagged], ~moved[flagged]))
        rows = np.sort(flagged[order[:_MOST_ROWS]])
        counts = {"count": len(points) - len(rows), "flagged": len(flagged) - len(rows)}
        footer.append(paragraph(text("comparison.not_shown", lang, **counts)))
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
            title("displacement", axis=text(f"axis.{axis}", lang)): _numbers(shown[f"d_{axis}_mm"])
            for axis in axes
        },
        title("mahalanobis"): _numbers(shown["mahalanobis"]),
        title("bayes_error"): [_probability(value, 4) for value in shown["bayes_error"]],
        title("bayes"): states("bayes"),
        title("t"): _numbers(largest_t(result).iloc[rows].tolist()),
        title("t_test"): [
            state + " *" * mark for state, mark in zip(states("t_test"), differ, strict=True)
        ],
        title("p_moved"): [_probability(value, 2) for value in shown["p_moved"]],
        title("verdict"): states("verdict"),
    }
    left = {0, len(axes) + 3, len(axes) + 5, len(axes) + 7}
    legend = [text("comparison.legend", lang)] * any(differ)
    return [table(list(columns), list(zip(*columns.values(), strict=True)), left), *legend, *footer]


def _numbers(values: list[float]) -> list[str]:
    return ["" if math.isnan(value) else f"{value:z.2f}" for value in values]


def _probability(value: float, decimals: int) -> str:
    least = 10**-decimals
    if math.isnan(value):
        return ""
    if least / 2 <= value <= 1 - least / 2:
        return f"{value:.{decimals}f}"
    return f"<{least:.{decimals}f}" if value < 0.5 else f">{1 - least:.{decimals}f}"
