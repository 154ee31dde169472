"""What the titles, comments and footnotes around a table say of its date and units."""

import re
from collections.abc import Callable, Iterator, Mapping

from deformon.readers.tables.dates import is_date
from deformon.readers.tables.titles import unit_of

# "Date" alone may be the day of printing, so a title row must say more than that.
_DATE = r"(?i)(?:survey date|messdatum|(?:观测|测量|监测)日期)\s*[:：]\s*"
_UNIT = (
    r"(?i)(?:(?<!height )(?<!elevation )(?<!vertical )(?<!horizontal )\bunits?\s*[:：=]|^units?\s"
    r"|(?:einheit|单位)\s*[:：=]|^(?:all )?(?:coordinates|values|koordinaten) (?:are )?in\s)\s*"
)
_MENTIONS = {
    # Not "a dam of 120 feet", nor "Ft. Peck".
    "feet": r"(?i)(?<![\d\s-])\s*(?:\b|survey|us)(?:feet|(?-i:ft|FT))\b|survey ?foot",
    "small sigmas": r"(?i)(?:中误差|standardabw\w*|standard deviations?|std\.? ?devs?\.?)"
    r"[^\d,，;；]{0,12}?(?<![a-z])[cm]m\b",
}
_LONGEST = 500


def statements(titles: Mapping[int, str]) -> Iterator[tuple[str, str, int]]:
    """The key, value and line of a date, and of a unit that no other title contradicts."""
    for day, line in _following(_DATE, titles, is_date):
        yield "date", day, line
    stated = list(_following(_UNIT, titles, _is_length))
    units = {unit_of(text) for text, _ in stated}
    if any(key == "feet" for key, _ in mentions(titles)) and not units & {"ft", "us-ft"}:
        return
    if len(units) == 1:
        yield "unit", *stated[0]


def mentions(texts: Mapping[int, str]) -> Iterator[tuple[str, int]]:
    """Units that come up in passing, and their lines. They only forbid the default of metres."""
    for line, text in texts.items():
        for key, pattern in _MENTIONS.items():
            if re.search(pattern, text[:_LONGEST]):
                yield key, line


def _following(
    label: str, titles: Mapping[int, str], fits: Callable[[str], bool]
) -> Iterator[tuple[str, int]]:
    """The most words after a label that fit, since one row may hold several statements."""
    for line, title in titles.items():
        for match in re.finditer(label, title[:_LONGEST]):
            words = re.split(r"[\s，;；]+", title[match.end() : _LONGEST])[:5]
            starts = (" ".join(words[:count]).strip(" ,)）") for count in range(len(words), 0, -1))
            if found := next(filter(fits, starts), None):
                yield found, line


def _is_length(text: str) -> bool:
    return text.lower() != "in" and unit_of(text) not in (None, "deg", "gon", "rad", "dms")
