"""The sentences that a comparison and a series have in common, for the terminal and documents."""

from typing import NamedTuple

import pandas as pd

from deformon.network.blunders import BLUNDER_NOTES
from deformon.plot.words import level_name
from deformon.report.wording import Wording
from deformon.results.result import AMBIGUITIES, Result

_LEADING = (*BLUNDER_NOTES.values(), "identical_epochs", *AMBIGUITIES)


class Statement(NamedTuple):
    """What an analysis found, in sentences.

    title: the epochs and the number of points.
    rules: what the Bayes rule and the t-test flag.
    conclusion: which points moved, in the first sentence; then whatever qualifies that.
    datum: the datum, and the tests and the precision behind it.
    """

    title: str
    rules: list[str]
    conclusion: list[str]
    datum: list[str]


def doubts_and_notes(result: Result, say: Wording) -> tuple[list[str], list[str]]:
    """The notes that put the input or the datum in doubt, which lead a report, and the others."""
    doubts = [note.in_language(say.lang) for note in result.notes if note.code in _LEADING]
    notes = [note.in_language(say.lang) for note in result.notes if note.code not in _LEADING]
    return doubts, notes


def datum_sentence(result: Result, stable: str, say: Wording, **values: str) -> str:
    """Which datum holds. `stable` is the catalogue's key for a datum on stable points."""
    datum, names = result.summary["datum"], result.summary["datum_points"]
    key = stable if datum == "stable" else f"datum.{datum}"
    return say("comparison.datum", datum=say(key, points=names, count=len(names), **values))


def limit_sentence(result: Result, say: Wording) -> str:
    """The points and pairs at each level, from the highest down. Empty without limits."""
    check = result.limits
    if not check or not check.levels:
        return ""
    standing = pd.concat([check.standing("point"), check.standing("pair")])
    reached = say.joined(
        say("limit.reached", level=level_name(level, say.lang), names=names)
        for level in reversed(check.levels)
        if (names := standing.index[standing == level].tolist())
    )
    nothing = say("limit.none_reached" if len(standing) else "limit.none_checked")
    return say("limit.title", text=reached or nothing)


def precision_sentences(result: Result, say: Wording) -> list[str]:
    """For each quantity: where the survey cannot detect its lowest limit, and the worst case."""
    if not result.limits:
        return []
    checks, sentences = result.limits.checks, []
    for quantity, own in checks[checks["too_imprecise"]].groupby("quantity", sort=False):
        lowest = own[[f"limit_{level}" for level in result.limits.levels]].min(axis=1)
        worst = int((own["detectable"] / lowest).argmax())
        values = {key: own[key].iloc[worst] for key in ("name", "detectable", "unit")}
        values |= {"quantity": say(f"quantity.{quantity}"), "limit": lowest.iloc[worst]}
        sentences.append(say("limit.too_imprecise", names=own["name"].tolist(), **values))
    return sentences
