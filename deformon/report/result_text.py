"""What the terminal pages of a comparison and of a series share."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from deformon.arrays import Floats, Integers, Mask
from deformon.language import text
from deformon.plot.words import level_name
from deformon.report.limit_sentences import limit_sentences, precision_sentences
from deformon.report.plain_text import paragraph, table
from deformon.results.result import AMBIGUITIES, Result

_MOST_ROWS = 60


def page(
    result: Result,
    lang: str,
    *,
    head: list[str],
    conclusion: list[str],
    points: list[str],
    basis: list[str],
) -> str:
    """Any doubt first, and the notes last. `points` is set already; the rest are sentences."""
    join = text("sentence.separator", lang).join
    doubts = [note.in_language(lang) for note in result.notes if note.code in AMBIGUITIES]
    notes = [note.in_language(lang) for note in result.notes if note.code not in AMBIGUITIES]
    findings = [text("comparison.conclusion", lang, text=join(conclusion))]
    if reached := limit_sentences(result, lang):
        findings.append(text("limit.title", lang, text=join(reached)))
    sections = [
        list(map(paragraph, doubts)),
        list(map(paragraph, head)),
        list(map(paragraph, findings + precision_sentences(result, lang))),
        points,
        _limit_table(result, lang),
        [paragraph(join(basis))],
        [text("comparison.notes", lang), *(paragraph(note, "- ") for note in notes)] * bool(notes),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def chosen_rows(
    points: pd.DataFrame, suspect: Mask, size: Floats, lang: str
) -> tuple[Integers, list[str]]:
    """All rows; or of many, the flagged ones, the largest first, and a line on the rest."""
    if len(points) <= _MOST_ROWS:
        return np.arange(len(points)), []
    moved = points["verdict"].isin(["unstable", "marginal"]).to_numpy()
    over = points.get("over_limit", pd.Series(False, points.index)).to_numpy()
    flagged = np.flatnonzero(moved | over | suspect)
    order = np.lexsort((-size[flagged], ~moved[flagged], ~over[flagged]))
    rows = np.sort(flagged[order[:_MOST_ROWS]])
    counts = {"count": len(points) - len(rows), "flagged": len(flagged) - len(rows)}
    return rows, [paragraph(text("comparison.not_shown", lang, **counts))]


def limit_column(result: Result, rows: Integers, lang: str) -> dict[str, list[str]]:
    if not result.limits or not result.limits.levels:
        return {}
    levels = result.points["limit"].iloc[rows]
    cells = ["" if pd.isna(level) else level_name(level, lang) for level in levels]
    return {text("limit_column.limit", lang): cells}


def numbers(values: Iterable[float], decimals: int = 2) -> list[str]:
    return ["" if math.isnan(value) else f"{value:z.{decimals}f}" for value in values]


def probabilities(values: Iterable[float], decimals: int) -> list[str]:
    least = 10**-decimals

    def shown(value: float) -> str:
        if least / 2 <= value <= 1 - least / 2:
            return f"{value:.{decimals}f}"
        return f"<{least:.{decimals}f}" if value < 0.5 else f">{1 - least:.{decimals}f}"

    return ["" if math.isnan(value) else shown(value) for value in values]


def _limit_table(result: Result, lang: str) -> list[str]:
    """The limits that are reached, the highest level first."""
    if not result.limits or (reached := result.limits.reached()).empty:
        return []
    shown = reached.sort_values("level", ascending=False, kind="stable")[:_MOST_ROWS]
    rows = [
        [
            row["name"],
            text(f"quantity.{row['quantity']}", lang),
            *numbers([row["value"], row[f"limit_{row['level']}"]], 2 + (row["unit"] != "mm")),
            row["unit"],
            level_name(row["level"], lang),
            "" if pd.isna(row["since"]) else row["since"],
        ]
        for row in shown.to_dict("records")
    ]
    keys = ("name", "quantity", "value", "limit", "unit", "level", "since")
    lines = [table([text(f"limit_column.{key}", lang) for key in keys], rows, {0, 1, 4, 5, 6})]
    more = len(reached) - len(shown)
    return lines + [text("limit.not_shown", lang, count=more)] * bool(more)
