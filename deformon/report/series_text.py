"""A series as the terminal shows it: one row for each point, as last observed."""

import numpy as np
import pandas as pd

from deformon.language import text
from deformon.report.plain_text import WIDTH, paragraph, table
from deformon.report.result_text import chosen_rows, limit_column, numbers, page, probabilities
from deformon.report.series_sentences import (
    conclusion_sentences,
    datum_sentences,
    lengths,
    rule_sentences,
    title_sentence,
)
from deformon.results.series import Series

# In this order they give way where the table would be too wide.
_OPTIONAL = ("t_test", "bayes_error", "mahalanobis", "bayes")


def series_text(result: Series, lang: str) -> str:
    return page(
        result,
        lang,
        head=[title_sentence(result, lang), *rule_sentences(result, lang)],
        conclusion=conclusion_sentences(result, lang),
        points=_point_table(result, lang),
        basis=datum_sentences(result, lang),
    )


def _point_table(result: Series, lang: str) -> list[str]:
    summary, size = result.summary, result.points["displacement_mm"].to_numpy()
    # Without tests nothing is flagged, and the largest changes are shown.
    suspect = np.full(len(size), not summary["tested"])
    rows, footer = chosen_rows(result.points, suspect, size, lang)
    if not len(rows):
        return footer
    points = result.points.iloc[rows]

    def title(key: str, **values: str) -> str:
        own = key in ("total", "current", "rate", "recent", "since")
        return text(f"{'series' if own else 'comparison'}_column.{key}", lang, **values)

    def vector(template: str, decimals: int) -> list[str]:
        if len(result.axes) == 1:
            return numbers(points[template.format(*result.axes)], decimals)
        return numbers(lengths(result, template).iloc[rows], decimals)

    def states(name: str) -> list[str]:
        return ["" if pd.isna(state) else text(f"state.{state}", lang) for state in points[name]]

    names = [name + " +" * reset for name, reset in zip(points.index, points["reset"], strict=True)]
    columns = {title("point"): names}
    for axis in result.axes:
        columns[title("total", axis=text(f"axis.{axis}", lang))] = numbers(
            points[f"cumulative_{axis}_mm"]
        )
    columns[title("current")] = vector("current_{}_mm", 2)
    columns[title("rate")] = vector("rate_{}_mm_per_day", 3)
    columns[title("recent")] = vector("recent_rate_{}_mm_per_day", 3)
    words = {title("verdict"): states("verdict")}
    if summary["tested"]:
        columns[title("mahalanobis")] = numbers(points["mahalanobis"])
        columns[title("bayes_error")] = probabilities(points["bayes_error"], 4)
        words = {title(rule): states(rule) for rule in ("bayes", "t_test")} | words
    since = points["moving_since_epoch"].to_numpy(dtype=float, na_value=np.nan)
    limit = limit_column(result, rows, lang)
    columns |= words | {title("since"): numbers(since, 0)} | limit
    columns = {name: cells for name, cells in columns.items() if any(cells)}

    for optional in (*map(title, _OPTIONAL), ""):
        left = {0} | {index for index, name in enumerate(columns) if name in words | limit}
        lines = table(list(columns), list(zip(*columns.values(), strict=True)), left)
        if max(len(line) for line in lines.splitlines() if line.startswith("-")) <= WIDTH:
            break
        columns.pop(optional, None)
    legend = ["series.legend" if summary["dates"] else "series.legend_undated"]
    legend += ["series.legend_length"] * (len(result.axes) > 1)
    legend += ["series.legend_reset"] * bool(points["reset"].any())
    sentences = [text(key, lang, days=summary["rate_days"]) for key in legend]
    return [lines, paragraph(text("sentence.separator", lang).join(sentences)), *footer]
