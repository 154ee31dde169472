"""Dates and times of day as people write them. Where day and month could be swapped, we ask."""

import datetime as dt
import re
import unicodedata
from collections.abc import Sequence

from deformon.language import Phrase
from deformon.readers.tables import vocabulary
from deformon.readers.tables.numbers import CellError
from deformon.readers.tables.titles import squeezed

_MONTHS = {word: n for n, words in enumerate(vocabulary.MONTHS, 1) for word in words.split()}
_TIME = (
    r"(?i)(?:^|[\sT_,]+|(?<=日))(上午|下午)?(\d\d?)[:时](\d\d)分?(?::?(\d\d(?:[.,]\d+)?)秒?)?"
    r"\s*([ap]m|uhr)?\s*(z|utc|gmt)?(?:([-+]\d\d):?(\d\d)?)?$"
)
_SPREADSHEET_ZERO = dt.datetime(1899, 12, 30)
# 1954 to 2036. Larger numbers are more likely modified Julian dates.
_SERIAL_NUMBERS = (20_000, 50_000)
_REMEDY = Phrase.of("error.cell_date_remedy")


def parse_dates(cells: Sequence[str]) -> list[dt.datetime]:
    """The dates of one column or header, or `CellError`. Times with a zone become UTC.

    One date such as 31/01/2026 settles the order of day and month for all.

    >>> [date.isoformat() for date in parse_dates(["02/01/2026 1:30 pm", "31/01/2026"])]
    ['2026-01-02T13:30:00', '2026-01-31T00:00:00']
    """
    readings = {cell: _readings(cell) for cell in dict.fromkeys(cells)}
    orders = {"day first", "month first", "year first"}
    for cell, found in readings.items():
        if not found:
            raise CellError(cells.index(cell), Phrase.of("error.cell_not_date", remedy=_REMEDY))
        if "plain" not in found and not (orders := orders & found.keys()):
            cause = Phrase.of("error.cell_date_order_differs", remedy=_REMEDY)
            raise CellError(cells.index(cell), cause)
    dates = {}
    for cell, found in readings.items():
        dates[cell], *others = {found[order] for order in found.keys() & {"plain", *orders}}
        if others:
            cause = Phrase.of("error.cell_date_order_open", remedy=_REMEDY)
            raise CellError(cells.index(cell), cause)
    return [dates[cell] for cell in cells]


def parse_date(text: str, place: Phrase | str) -> dt.datetime:
    """One date. `place` starts the message if it cannot be read."""
    try:
        return parse_dates([text])[0]
    except CellError as error:
        raise error.at(place, text) from None


def is_date(text: str) -> bool:
    """Whether text is a date, though perhaps an ambiguous one."""
    return bool(_readings(text))


def full_year(year: str) -> int:
    """Two digits are a year from 1970 to 2069."""
    return int(year) + (0 if len(year) == 4 else 2000 if int(year) < 70 else 1900)


def _readings(cell: str) -> dict[str, dt.datetime]:
    """Each moment that a cell could mean, by the order of day and month that it takes."""
    text = unicodedata.normalize("NFKC", cell[:80]).strip()
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        days = float(text.replace(",", "."))
        moment = _SPREADSHEET_ZERO + dt.timedelta(seconds=round(days * 86400))
        return {"plain": moment} if _SERIAL_NUMBERS[0] <= days < _SERIAL_NUMBERS[1] else {}
    text = re.sub(r"^(\d{8})[T_ -]?(\d\d)(\d\d)(\d\d)?(?=Z?$)", r"\1 \2:\3\4", text)
    time: dt.timedelta | None = dt.timedelta()
    if clock := re.search(_TIME, text):
        text, time = text[: clock.start()], _time_of_day(clock)
    readings = {}
    for order, (year, month, day) in _calendar_days(text).items():
        try:
            date = dt.datetime(full_year(year), int(month), int(day))
        except ValueError:
            continue
        if time is not None and 1800 <= date.year <= 2200:
            readings[order] = date + time
    return readings


def _time_of_day(clock: re.Match[str]) -> dt.timedelta | None:
    before, hours, minutes, seconds, after, _, zone_hours, zone_minutes = clock.groups("")
    hour, second = int(hours), float(seconds.replace(",", ".") or 0)
    if hour > 24 or int(minutes) > 59 or second >= 61:
        return None
    if (half := (before or after).lower()) in ("am", "pm", "上午", "下午"):
        hour = hour % 12 + 12 * (half in ("pm", "下午"))
    zone = dt.timedelta(hours=abs(int(zone_hours or 0)), minutes=int(zone_minutes or 0))
    local = dt.timedelta(hours=hour, minutes=int(minutes), seconds=second)
    return local + zone if zone_hours.startswith("-") else local - zone


def _calendar_days(text: str) -> dict[str, tuple[str, str, str]]:
    """Year, month and day in each order that the spelling allows."""
    if match := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text) or re.fullmatch(
        r"(\d{4}) ?[-/.年_] ?(\d\d?) ?[-/.月_] ?(\d\d?) ?[日.]?", text
    ):
        return {"plain": (match[1], match[2], match[3])}
    if match := re.fullmatch(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)", text):
        first, mark, second, year = match.groups()
        if mark == "." and len(first) != len(year):
            return {"plain": (year, second, first)}
        orders = {"day first": (year, second, first)}
        if mark != ".":
            orders["month first"] = (year, first, second)
        if len(first) == len(year):
            orders["year first"] = (first, second, year)
        return orders
    words = [squeezed(word) for word in re.findall(r"[^\W\d_]+", text)]
    months = [str(_MONTHS[word]) for word in words if word in _MONTHS]
    numbers = re.findall(r"\d+", text)
    if len(months) == 1 and len(numbers) == 2 and len(words) <= 3:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        if len(year) in (2, 4) and len(day) <= 2:
            return {"plain": (year, months[0], day)}
    return {}
