"""The report of a comparison, from its title block to its appendix."""

from collections.abc import Mapping
from pathlib import PurePath

from deformon.plot.displacements import displacement_field
from deformon.report import comparison_sentences as sentences
from deformon.report.content import findings, pictures, point_tables, record, stability
from deformon.report.content.limits import limit_blocks
from deformon.report.content.model import Block, Bullets, Document, Heading, Paragraph
from deformon.report.content.table import dates_as_text
from deformon.report.content.wording import Wording
from deformon.results.comparison import Comparison


def comparison_document(result: Comparison, lang: str, title_block: Mapping[str, str]) -> Document:
    field = displacement_field(result)
    say, summary = Wording(lang, result.points.index), result.summary
    earlier, later = (epoch.date for epoch in result.epochs)
    days = (later - earlier).total_seconds() / 86400 if earlier and later else None
    verdicts = sentences.conclusion_sentences(result, lang)
    body: list[Block] = [
        *findings.conclusion(result, field, verdicts, field.sizes / days if days else None, say),
        Heading(say("displacements")),
        *pictures.movement_pictures(field, say),
        Heading(say("results")),
        Bullets([say.typeset(rule) for rule in sentences.rule_sentences(result, lang)]),
        point_tables.result_table(field, say),
        point_tables.agreement_table(result.points, say),
        *limit_blocks(result.limits, say),
        Heading(say("error_rate")),
        *pictures.error_pictures(field, summary["error_rate"], say),
        Heading(say("stability")),
        Paragraph(say.typeset(say.joined(sentences.datum_sentences(result, lang))), "opening"),
        stability.datum_facts(summary, say),
        *stability.check_tables(summary, say),
        *record.method(say),
        *record.provenance(result, say),
        Heading(say("details")),
        point_tables.precision_table(field, say),
    ]
    return record.document(_survey(result, days, say), result, body, title_block, say)


def _survey(result: Comparison, days: float | None, say: Wording) -> dict[str, str]:
    dates = dates_as_text([epoch.date for epoch in result.epochs])
    names = [PurePath(epoch.source.name).name for epoch in result.epochs]
    if names[0] == names[1]:
        names = [epoch.source.name for epoch in result.epochs]
    earlier, later = (
        say("epoch", date=date or say("no_date"), name=name) if names[0] != names[1] else date
        for date, name in zip(dates, names, strict=True)
    )
    interval = say("days", count=round(days, 2)) if days else ""
    return {say("earlier"): earlier, say("later"): later, say("interval"): interval}
