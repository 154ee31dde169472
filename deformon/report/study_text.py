"""A study as the terminal shows it."""

import math

from deformon.language import text
from deformon.plot.words import by_rule
from deformon.report.plain_text import paragraph, table
from deformon.results.study import Study


def study_text(result: Study, lang: str) -> str:
    rules, summary = by_rule(result, lang), result.summary

    def row(title: str, column: str, step: int) -> list[str]:
        shares = (rows[column].iloc[step] for rows in rules.values())
        return [title, *("" if math.isnan(share) else f"{100 * share:.1f}" for share in shares)]

    sizes = result.rates["size_mm"].unique()
    rows = [
        row(text("study.point_alarms", lang), "false_alarm_rate", 0),
        row(text("study.network_alarms", lang), "network_alarm_rate", 0),
    ]
    for step, size in enumerate(sizes[1:], 1):
        rows.append(row(text("study.found", lang, size=size), "detection_rate", step))
    pairs = result.rates["pairs"].max()
    errors = {"error": 50 / math.sqrt(pairs), "verdict_error": 50 / math.sqrt(summary["trials"])}
    sections = [
        paragraph(text("study.title", lang, **summary, count=summary["moved"])),
        table([text("study.per_cent", lang), *rules], rows),
        paragraph(text("study.basis", lang, pairs=pairs, trials=summary["trials"], **errors)),
        "\n".join(paragraph(note.in_language(lang), "- ") for note in result.notes),
    ]
    return "\n\n".join(filter(None, sections))
