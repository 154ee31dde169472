"""What a series found, in sentences that the terminal and every document share."""

from deformon.report.sentences import Statement, datum_sentence
from deformon.report.tables.columns import lengths
from deformon.report.wording import Wording
from deformon.results.series import Series


def series_statement(result: Series, say: Wording) -> Statement:
    summary, dates = result.summary, result.summary["dates"]
    size = {"epochs": summary["epochs"], "points": len(result.points)}
    title = say("series.title_undated", **size)
    if dates:
        first, last = (date.replace("T", " ") for date in (dates[0], dates[-1]))
        title = say("series.title", **size, first=first, last=last)
    stable = "series.datum_stable" if summary["tested"] else "series.datum_unchecked"
    datum = [datum_sentence(result, stable, say)]
    if summary["tested"] and summary["epochs"] > 2:
        datum.append(say("series.method", percent=100 * summary["alpha"]))
    return Statement(title, _rules(result, say), _conclusion(result, say), datum)


def _rules(result: Series, say: Wording) -> list[str]:
    """The Bayes rule and the t-test on the latest epoch. Nothing without precision."""
    summary, points = result.summary, result.points
    if summary["false_alarm_rate"] is None:
        return []
    latest = points[points["last_epoch"] == summary["epochs"]]
    counts = {rule: int((latest[rule] == "unstable").sum()) for rule in ("bayes", "t_test")}
    levels = {key: summary[key] for key in ("error_rate", "d0", "alpha")}
    return [say("series.latest", **levels, **counts, percent=100 * summary["false_alarm_rate"])]


def _conclusion(result: Series, say: Wording) -> list[str]:
    """Which points moved, which are in doubt, and the largest change and rate."""
    points, verdict = result.points, result.points["verdict"]
    sentences = [say("series.untested")]
    if result.summary["tested"]:
        in_doubt = verdict.isin(["marginal", "undetermined"]).any()
        nothing = say("comparison.none_shown" if in_doubt else "series.none_moving")
        sentences = [
            say.about("series.moving", verdict == "unstable") or nothing,
            say.about("comparison.undetermined", verdict == "undetermined"),
            say.about("series.marginal", verdict == "marginal"),
            say.about("series.seen_once", verdict == "untested"),
        ]
    if len(watched := points.drop(index=result.summary["reference_points"], errors="ignore")):
        points = watched
    size = points["displacement_mm"]
    sentences.append(say("series.largest", point=size.idxmax(), size=size.max()))
    latest = points["last_epoch"] == points["last_epoch"].max()
    if (rates := lengths(points, "rate_{}_mm_per_day", result.axes)[latest]).notna().any():
        sentences.append(say("series.fastest", point=rates.idxmax(), rate=rates.max()))
    return sentences
