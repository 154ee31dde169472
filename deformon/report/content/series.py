"""The report of a series, from its title block to its appendix."""

from collections.abc import Mapping

from deformon.plot.displacements import DisplacementField, displacement_field
from deformon.report import series_sentences as sentences
from deformon.report.content import findings, pictures, point_tables, record, series_tables
from deformon.report.content.limits import limit_blocks
from deformon.report.content.model import Block, Document, Heading, Paragraph
from deformon.report.content.stability import datum_facts
from deformon.report.content.table import dates_as_text
from deformon.report.content.wording import Wording
from deformon.results.series import Series

_PEAK = 1.25  # times the largest of the latest cumulative changes


def series_document(result: Series, lang: str, title_block: Mapping[str, str]) -> Document:
    say, summary = Wording(lang, result.points.index), result.summary
    field = series_tables.at_last_observation(result, displacement_field(result))
    conclusion = [*sentences.conclusion_sentences(result, lang), _earlier_peak(result, say)]
    settings = {say("setting.rate_days"): say("days", count=summary["rate_days"])}
    body: list[Block] = [
        *findings.conclusion(result, field, conclusion, None, say),
        Heading(say("cumulative_changes")),
        *pictures.movement_pictures(field, say),
        *pictures.curve_pictures(result, say),
        Heading(say("series_results")),
        series_tables.latest_table(result, field, say),
        *limit_blocks(result.limits, say),
        *_trends(result, field, say),
        *_tests(result, field, say),
        Heading(say("stability")),
        Paragraph(say.typeset(say.joined(sentences.datum_sentences(result, lang))), "opening"),
        datum_facts(summary, say),
        series_tables.reference_table(field, say),
        series_tables.epoch_table(result, say),
        *record.method(say, series=True, tested=summary["tested"]),
        *record.provenance(result, say, settings),
        Heading(say("history")),
        series_tables.history_table(result, field, say),
    ]
    return record.document(_survey(result, say), result, body, title_block, say)


def _earlier_peak(result: Series, say: Wording) -> str:
    """The latest state alone would hide a large movement that has since gone back."""
    real = result.changes[~result.changes["verdict"].isin(["stable", "marginal"])]
    sizes = real["displacement_mm"]
    if not sizes.max() > _PEAK * result.points["displacement_mm"].max():
        return ""
    peak, dates = real.iloc[sizes.argmax()], dates_as_text(result.summary["dates"])
    when = dates[peak["epoch"] - 1] if dates else say("numbered_epoch", number=peak["epoch"])
    return say("earlier_peak", value=sizes.max(), point=peak["point"], when=when)


def _survey(result: Series, say: Wording) -> dict[str, str]:
    survey = {say("epochs"): str(len(result.epochs))}
    if dates := dates_as_text(result.summary["dates"]):
        labels = ("base_epoch", "previous_epoch", "latest_epoch")
        survey |= dict(zip(map(say, labels), (dates[0], dates[-2], dates[-1]), strict=True))
    return survey


def _trends(result: Series, field: DisplacementField, say: Wording) -> list[Block]:
    if not (result.summary["dates"] or result.summary["tested"]):
        return []
    return [Heading(say("trends"), 2), series_tables.trend_table(result, field, say)]


def _tests(result: Series, field: DisplacementField, say: Wording) -> list[Block]:
    if not result.summary["tested"]:
        return []
    return [
        Heading(say("results"), 2),
        Paragraph(say.typeset(say.joined(sentences.rule_sentences(result, say.lang))), "opening"),
        point_tables.result_table(field, say, series=True),
        point_tables.agreement_table(field.points, say),
        Heading(say("error_rate")),
        *pictures.error_pictures(field, result.summary["error_rate"], say),
    ]
