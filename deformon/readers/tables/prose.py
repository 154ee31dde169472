"""What the titles, comments and footnotes around a table say of its dates, units and signs."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from deformon.readers.tables.dates import is_date
from deformon.readers.tables.titles import topics_of, unit_of

_DATE = (
    r"(?i)(?:[a-z]+ ){0,2}(?:date(?: of(?: [a-z]+){1,3})?|survey(?:ed on)?|\w*datum)"
    r"(?:\s*:|\s+(?=\d))\s*"
    r"|[^\W\d]{0,6}(?:日期|时间)[:：\s]*"
)
# "Date" alone may be the day of printing, so a label must say more than that.
_OF_SURVEY = r"(?i)survey|observ|measur|reading|monitoring|current|mess|观测|测量|监测|本次|本期"
_UNIT = (
    r"(?i)(?:(?<!height )(?<!elevation )(?<!vertical )(?<!horizontal )\bunits?\s*[:：=]|^units?\s"
    r"|(?:einheit|单位)\s*[:：=]|^(?:all )?(?:coordinates|values|koordinaten) (?:are )?in\s)\s*"
)
# Not "a dam of 120 feet", nor "Ft. Peck".
FEET = r"(?i)(?<![\d\s-])\s*(?:\b|survey|us)(?:feet|(?-i:ft|FT|ftUS))\b|survey ?foot"
SMALL_SIGMAS = (
    r"(?i)(?:中误差|standardabw\w*|standard deviations?|std\.? ?devs?\.?)"
    r"[^\d,，;；]{0,12}?(?<![a-z])[cm]m\b"
)
_SIGN = (
    r"""(?i)(?P<plus>positi[vf]|\bplus\b|正(?=[值号数为表”"])|(?<=为)正|"""
    r"""\+ve|\+(?=\s*[”"»'’)）=:号值表为a-z]))"""
    r"""|(?P<minus>n[eé]gati[vf]|\bminus\b|负(?=[值号数为表”"])|(?<=为)负|"""
    r"""-ve\b|[-−](?=\s*[”"»'’)）=号值表为]))"""
    r"|(?P<down>\b(?:down|unten|le bas|abajo|basso)|向下|下降)"
    r"|(?P<up>\b(?:up(?:wards?)?\b|oben|le haut|arriba)|向上)|[a-zéа-я]+|[上下沉隆抬]."
)
_LONGEST = 500


def stated_dates(texts: Mapping[int, str]) -> Iterator[tuple[str, str, int]]:
    """Each labelled date and its line: of this survey ("date"), the "previous" or "initial" one."""
    dated = {line: text for line, text in texts.items() if re.search(r"\d", text)}
    for label, day, line in _following(_DATE, dated, is_date):
        topics = topics_of(label)
        if key := next(iter(topics & {"previous", "initial"}), None):
            yield key, day, line
        elif re.search(_OF_SURVEY, label) and "other" not in topics:
            yield "date", day, line


def stated_unit(titles: Mapping[int, str]) -> Iterator[tuple[str, str, int]]:
    """The unit of the coordinates and its line, if no other title contradicts it."""
    stated = list(_following(_UNIT, titles, _is_length))
    units = {unit_of(text) for _, text, _ in stated}
    if len(units) == 1 and (units & {"ft", "us-ft"} or not mention(FEET, titles)):
        yield "unit", *stated[0][1:]


def mention(pattern: str, texts: Mapping[int, str]) -> int | None:
    """The line on which a unit comes up in passing. That only forbids the default of metres."""
    return next((line for line, text in texts.items() if re.search(pattern, text[:_LONGEST])), None)


def stated_signs(texts: Iterable[str]) -> set[str]:
    """Which way the notes say that positive values go. Two ways are a contradiction.

    >>> stated_signs(["注：“+”表示下沉，“-”表示上升"]), stated_signs(["Settlement (positive up)"])
    ({'down'}, {'up'})
    """
    found = set()
    for text in texts:
        for clause in re.split(r"[,，;；。]|\. |[(（](?![-+−][)）])", text[:_LONGEST]):
            signs, ways, first = [], list[bool](), None
            for word in re.finditer(_SIGN, clause):
                topics = topics_of(word[0]) | {word.lastgroup}
                if topics & {"plus", "minus"}:
                    signs.append("plus" in topics)
                    first = len(ways) if first is None else first
                elif topics & {"down", "settlement", "up", "heave"}:
                    ways.append(bool(topics & {"up", "heave"}))
            # With a word too many, the first is the subject: "settlement: positive is heave".
            ways = ways[1:] if len(ways) > len(signs) and first else ways
            if not re.search(r"(?i)最大|max", clause):
                found |= {"up" if s == w else "down" for s, w in zip(signs, ways, strict=False)}
    return found


def _following(
    label: str, texts: Mapping[int, str], fits: Callable[[str], bool]
) -> Iterator[tuple[str, str, int]]:
    """Each label, and the most words after it that fit: one row may hold several statements."""
    for line, text in texts.items():
        for match in re.finditer(label, text[:_LONGEST]):
            words = re.split(r"[\s，;；]+", text[match.end() : _LONGEST])[:5]
            starts = (" ".join(words[:count]).strip(" ,)）") for count in range(len(words), 0, -1))
            if found := next(filter(fits, starts), None):
                yield match[0], found, line


def _is_length(text: str) -> bool:
    return text.lower() != "in" and unit_of(text) not in (None, "deg", "gon", "rad", "dms")
