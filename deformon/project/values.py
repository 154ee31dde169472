"""Values that a project writes with their unit."""

import re

DAYS_PER_UNIT = {
    "min": 1 / 1440,
    **dict.fromkeys(("h", "hour", "小时"), 1 / 24),
    **dict.fromkeys(("d", "day", "天", "日"), 1),
    **dict.fromkeys(("week", "周"), 7),
    **dict.fromkeys(("month", "月"), 30.4375),
    **dict.fromkeys(("a", "year", "年"), 365.25),
}
NUMBER = r"(\d{1,12}\.?\d*|\.\d+)"


def days_of(span: str) -> float | None:
    """A span of time in days, or None if the text is none.

    >>> days_of("12 h"), days_of("2 weeks"), days_of("12")
    (0.5, 14.0, None)
    """
    match = re.fullmatch(rf"{NUMBER}\s*({'|'.join(DAYS_PER_UNIT)})s?", span.strip().lower())
    return float(match[1]) * DAYS_PER_UNIT[match[2]] if match else None
