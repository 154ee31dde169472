"""What a series found, in sentences that the terminal and every report share."""

import numpy as np
import pandas as pd

from deformon.language import text
from deformon.results.series import Series


def title_sentence(result: Series, lang: str) -> str:
    summary, dates = result.summary, result.summary["dates"]
    size = {"epochs": summary["epochs"], "points": summary["points"]}
    if not dates:
        return text("series.title_undated", lang, **size)
    first, last = (date.replace("T", " ") for date in (dates[0], dates[-1]))
    return text("series.title", lang, **size, first=first, last=last)


def conclusion_sentences(result: Series, lang: str) -> list[str]:
    """Which points moved, which are in doubt, and the largest change and rate."""
    points = result.points

    def about(key: str, verdict: str) -> list[str]:
        names = result.with_verdict(verdict)
        return [text(key, lang, points=names, count=len(names))] * bool(names)

    sentences = [text("series.untested", lang)]
    if result.summary["tested"]:
        doubts = about("comparison.undetermined", "undetermined")
        doubts += about("series.marginal", "marginal")
        nothing = text("comparison.none_shown" if doubts else "series.none_moving", lang)
        sentences = about("series.moving", "unstable") or [nothing]
        sentences += doubts + about("series.seen_once", "untested")
    size = points["displacement_mm"]
    sentences.append(text("series.largest", lang, point=size.idxmax(), size=size.max()))
    latest = points["last_epoch"] == points["last_epoch"].max()
    if (rates := lengths(result, "rate_{}_mm_per_day")[latest]).notna().any():
        sentences.append(text("series.fastest", lang, point=rates.idxmax(), rate=rates.max()))
    return sentences


def rule_sentences(result: Series, lang: str) -> list[str]:
    """The Bayes rule and the t-test on the latest epoch. Nothing without precision."""
    summary, points = result.summary, result.points
    if summary["false_alarm_rate"] is None:
        return []
    latest = points[points["last_epoch"] == summary["epochs"]]
    counts = {rule: int((latest[rule] == "unstable").sum()) for rule in ("bayes", "t_test")}
    levels = {key: summary[key] for key in ("error_rate", "d0", "alpha")}
    percent = 100 * summary["false_alarm_rate"]
    return [text("series.latest", lang, **levels, **counts, percent=percent)]


def datum_sentences(result: Series, lang: str) -> list[str]:
    """The datum, and what the verdicts rest on."""
    summary, names = result.summary, result.summary["datum_points"]
    searched = "series.datum_stable" if summary["tested"] else "series.datum_unchecked"
    key = searched if summary["datum"] == "stable" else f"datum.{summary['datum']}"
    datum = text(key, lang, points=names, count=len(names))
    sentences = [text("comparison.datum", lang, datum=datum)]
    if summary["tested"] and summary["epochs"] > 2:
        sentences.append(text("series.method", lang, percent=100 * summary["alpha"]))
    return sentences


def lengths(result: Series, template: str) -> "pd.Series[float]":
    """Each point's length of a vector such as "current_{}_mm"; NaN where it has no component."""
    components = result.points[[template.format(axis) for axis in result.axes]]
    return (components**2).sum(axis=1, min_count=1).apply(np.sqrt)
