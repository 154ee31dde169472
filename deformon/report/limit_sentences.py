"""What a check against limits found, in sentences that the terminal and every report share."""

import pandas as pd

from deformon.language import text
from deformon.plot.words import level_name
from deformon.results.result import Result


def limit_sentences(result: Result, lang: str) -> list[str]:
    """The points and pairs at each level, from the highest down. Nothing without limits."""
    check = result.limits
    if not check or not check.levels:
        return []
    standing = pd.concat([check.standing("point"), check.standing("pair")])
    sentences = [
        text("limit.reached", lang, level=level_name(level, lang), names=names)
        for level in reversed(check.levels)
        if (names := standing.index[standing == level].tolist())
    ]
    return sentences or [
        text("limit.none_reached" if len(standing) else "limit.none_checked", lang)
    ]


def precision_sentences(result: Result, lang: str) -> list[str]:
    """For each quantity: where the survey cannot detect its lowest limit, and the worst case."""
    if not result.limits:
        return []
    checks, sentences = result.limits.checks, []
    for quantity, own in checks[checks["too_imprecise"]].groupby("quantity", sort=False):
        lowest = own[[f"limit_{level}" for level in result.limits.levels]].min(axis=1)
        worst = int((own["detectable"] / lowest).argmax())
        values = {key: own[key].iloc[worst] for key in ("name", "detectable", "unit")}
        values |= {"quantity": text(f"quantity.{quantity}", lang), "limit": lowest.iloc[worst]}
        sentences.append(text("limit.too_imprecise", lang, names=own["name"].tolist(), **values))
    return sentences
