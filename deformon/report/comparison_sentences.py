"""What a comparison found, in sentences that the terminal and every report share."""

import math

import pandas as pd

from deformon.language import text
from deformon.results.comparison import Comparison
from deformon.results.result import AMBIGUITIES


def rule_sentences(result: Comparison, lang: str) -> list[str]:
    """The Bayes rule's result, the t-test's, and why they differ."""
    summary, points = result.summary, result.points
    flags = {rule: points[rule] == "unstable" for rule in ("bayes", "t_test")}
    sentences = [
        text(
            f"comparison.{rule}",
            lang,
            error_rate=summary["error_rate"],
            d0=summary["d0"],
            alpha=summary["alpha"],
            critical=summary["t_critical"],
            flagged=_about("flags", flagged, lang) or text("comparison.no_flags", lang),
            percent=100 * summary["false_alarm_rates"][rule],
            expected=summary["expected_false_alarms"][rule],
        )
        for rule, flagged in flags.items()
    ]
    equivalent = summary["d0"] / math.sqrt(2)
    only_bayes = flags["bayes"] & ~flags["t_test"]
    on_one_axis = largest_t(result) >= equivalent
    reasons = {
        "only_bayes": only_bayes & ~on_one_axis,
        "only_bayes_threshold": only_bayes & on_one_axis,
        "only_t_test": flags["t_test"] & ~flags["bayes"],
    }
    differences = [_about(key, mask, lang, equivalent=equivalent) for key, mask in reasons.items()]
    return sentences + (list(filter(None, differences)) or [text("comparison.agree", lang)])


def conclusion_sentences(result: Comparison, lang: str) -> list[str]:
    """Which points moved, and why the conclusion departs from the Bayes rule where it does."""
    verdict, bayes = result.points["verdict"], result.points["bayes"]
    nothing = "none_shown" if verdict.isin(["marginal", "undetermined"]).any() else "none_moved"
    if result.summary["global_test"]["rejected"]:
        nothing = "none_explains"
    in_doubt = any(note.code in AMBIGUITIES for note in result.notes)
    sentences = [
        _about("moved_in_doubt" if in_doubt else "moved", verdict == "unstable", lang)
        or text(f"comparison.{nothing}", lang),
        _about("undetermined", verdict == "undetermined", lang),
        _about("marginal", verdict == "marginal", lang),
        _about("cleared", (bayes == "unstable") & (verdict == "stable"), lang),
        _about("caught", (bayes == "stable") & (verdict == "unstable"), lang),
    ]
    return list(filter(None, sentences))


def datum_sentences(result: Comparison, lang: str) -> list[str]:
    """The datum, the global test and the precision behind them."""
    summary, test = result.summary, result.summary["global_test"]
    datum = text(
        f"datum.{summary['datum']}",
        lang,
        points=summary["datum_points"],
        count=len(summary["datum_points"]),
        method=text(f"datum.{result.settings.identify}", lang),
    )
    sentences = [text("comparison.datum", lang, datum=datum)]
    if test["rank"]:
        outcome = "rejected" if test["rejected"] else "passed"
        sentences.append(text(f"comparison.global_{outcome}", lang, **test))
    if summary["variance_factor"]:
        sentences.append(text("comparison.variance_factor", lang, value=summary["variance_factor"]))
    if summary["dof"]:
        sentences.append(text("comparison.dof", lang, dof=summary["dof"]))
    return sentences


def largest_t(result: Comparison) -> "pd.Series[float]":
    """The |t| that decides each point's t-test."""
    return result.points[[f"t_{axis}" for axis in result.axes]].abs().max(axis=1)


def _about(key: str, chosen: "pd.Series[bool]", lang: str, **values: float) -> str:
    """A sentence about the chosen points, or nothing if there are none."""
    names = chosen.index[chosen.to_numpy()].tolist()
    return (
        text(f"comparison.{key}", lang, points=names, count=len(names), **values) if names else ""
    )
