"""The report of a comparison, from its title block to its appendix."""

from collections.abc import Mapping
from pathlib import PurePath

from deformon.analysis.result import DOUBTS, Comparison
from deformon.report import comparison_sentences as sentences
from deformon.report.content import findings, pictures, point_tables, record, stability
from deformon.report.content.model import Block, Bullets, Document, Heading, Paragraph
from deformon.report.content.table import dates_as_text
from deformon.report.content.wording import Wording
from deformon.report.movements import Movements, movements_of


def comparison_document(result: Comparison, lang: str, title_block: Mapping[str, str]) -> Document:
    movements = movements_of(result)
    say, summary = Wording(lang, result.points.index), result.summary
    earlier, later = (epoch.date for epoch in result.epochs)
    days = (later - earlier).total_seconds() / 86400 if earlier and later else None
    body: list[Block] = [
        Heading(say("conclusion")),
        *_conclusion(result, movements, days, say),
        Heading(say("displacements")),
        *pictures.movement_pictures(movements, say),
        Heading(say("results")),
        Bullets([say.typeset(rule) for rule in sentences.rule_sentences(result, lang)]),
        point_tables.result_table(movements, say),
        point_tables.agreement_table(result.points, say),
        Heading(say("error_rate")),
        *pictures.error_pictures(movements, summary["error_rate"], say),
        Heading(say("stability")),
        Paragraph(say.typeset(say.joined(sentences.datum_sentences(result, lang)))),
        stability.datum_facts(summary, say),
        *stability.check_tables(summary, say),
        *record.method(say),
        *record.provenance(result.settings, [epoch.source for epoch in result.epochs], say),
        Heading(say("details")),
        point_tables.precision_table(movements, say),
    ]
    return record.document(_survey(result, days, say), body, title_block, say)


def _survey(result: Comparison, days: float | None, say: Wording) -> dict[str, str]:
    dates = dates_as_text([epoch.date for epoch in result.epochs])
    names = [PurePath(epoch.source.name).name for epoch in result.epochs]
    if names[0] == names[1]:
        names = [epoch.source.name for epoch in result.epochs]
    earlier, later = (
        say("epoch", date=date or say("no_date"), name=name)
        for date, name in zip(dates, names, strict=True)
    )
    counts = [
        say("verdict_count", count=count, state=say(f"state.{verdict}"))
        for verdict, count in result.summary["verdicts"].items()
        if count
    ]
    return {
        say("earlier"): earlier,
        say("later"): later,
        say("interval"): say("days", count=round(days, 2)) if days else "",
        say("points"): say("point_counts", count=len(result.points), verdicts=counts),
        say("crs"): record.system_name(result.crs),
    }


def _conclusion(
    result: Comparison, movements: Movements, days: float | None, say: Wording
) -> list[Block]:
    """Any doubt leads, for it governs all that follows."""
    doubts = [note.in_language(say.lang) for note in result.notes if note.code in DOUBTS]
    notes = [note.in_language(say.lang) for note in result.notes if note.code not in DOUBTS]
    first, *rest = sentences.conclusion_sentences(result, say.lang)
    return [
        *(Paragraph(doubt, "alert") for doubt in doubts),
        Paragraph(first, "lead"),
        Bullets(findings.movement_sentences(movements, say)),
        Paragraph(say.joined(findings.extreme_sentences(movements, days, say))),
        Paragraph(say.joined(rest)),
        *[Heading(say("notes"), 2)] * bool(notes),
        Bullets(notes),
    ]
