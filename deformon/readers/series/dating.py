"""The dates of a series: in cells, titles and file names, with one order of day and month."""

import datetime as dt
import re
from collections.abc import Callable, Sequence
from functools import partial

from deformon.language import Phrase
from deformon.readers.tables.dates import full_year, is_date, parse_dates
from deformon.readers.tables.numbers import CellError

_CLOCK = r"(?:[T_ -]+(?P<h>[01]\d|2[0-3])[-:._h]?(?P<m>[0-5]\d)(?:[-:._]?(?P<s>[0-5]\d))?)?"
_IN_TEXT = [
    rf"(?<![\d]){day}{_CLOCK}(?!\d)"
    for day in (
        r"(?P<day>\d{4}[-/._年]\d\d?[-/._月]\d\d?日?)",
        r"(?P<day>\d\d?(?P<mark>[-/._])\d\d?(?P=mark)\d{4})",
        r"(?P<day>\d\d?[-_ ]?[^\W\d_]{3,9}[-_ ]?\d{4})",
        r"(?P<day>(?:19|20)\d{6})",
    )
]


def _in_order(order: str, date: re.Match[str]) -> str:
    """With the year in full, which leaves one reading."""
    parts = dict(zip(order, date.group(1, 3, 4), strict=True))
    return f"{parts['d']}.{parts['m']}.{full_year(parts['y'])}"


def read_dates(
    texts: Sequence[str], order: str | None, place: Callable[[int], Phrase | str]
) -> list[dt.datetime]:
    """Dates that share one order of day and month. `place` starts a message about one of them."""
    if order:
        short = r"^\s*(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)"
        settled = [re.sub(short, partial(_in_order, order), text) for text in texts]
    try:
        return parse_dates(settled if order else texts)
    except CellError as error:
        text = texts[error.row]
        if order and is_date(text):
            error.cause = Phrase.of("error.cell_not_date_in_order", order=order)
        elif is_date(text):
            error.cause = Phrase(error.cause.key, {"remedy": Phrase.of("error.cell_order_remedy")})
        raise error.at(place(error.row), text) from None


def date_within(text: str) -> tuple[str, str] | None:
    """The date in a name or title, and the rest of the text.

    >>> date_within("dam_2026-03-14_0830_final")
    ('2026-03-14 08:30:00', 'dam_ _final')
    """
    text = re.sub(r"(?<!\d)((?:19|20)\d{6})(\d{4}|\d{6})(?!\d)", r"\1T\2", text)
    for pattern in _IN_TEXT:
        for match in re.finditer(pattern, text):
            date = match["day"].replace("_", "-")
            date += f" {match['h']}:{match['m']}:{match['s'] or '00'}" if match["h"] else ""
            if is_date(date):
                return date, f"{text[: match.start()]} {text[match.end() :]}".strip()
    return None
