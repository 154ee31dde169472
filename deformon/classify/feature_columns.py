"""Which columns of a table are features.

A point's number separates the classes perfectly in a list that is sorted by class, and says
nothing about a new point. So it must never become a feature unless the user asks.
"""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from deformon.language import Phrase
from deformon.survey.errors import DeformonError, listed

MOST_CLASSES = 100
"""A column with more different labels than this holds names or measurements."""

_THING = (
    "point|pt|pnt|station|stn|target|prism|mark|marker|benchmark|sensor|site|sample|specimen|case"
    "|obs|observation|record|row|serial|object|punkt|pkt|lfd"
)
_NAME = "id|fid|name|no|nr|num|number|nummer|code|index|pid|pnr"
_POINT = re.compile(
    rf"({_THING})({_NAME})?|.*(点号|点名|点名称)|(监测|观测|测)?点|点位|测站|站名|样[本品]号?"
)
_SERIAL = re.compile(rf"{_NAME}|unnamed\d+|.*(编号|序号|名称)|")
_OCCASION = re.compile(
    rf"(date|time|datetime|timestamp|year|epoch|campaign|cycle|datum|epoche|jahr)({_NAME})?"
    r"|.*(日期|期次|期数|期号|年份)|(观测|监测)?时间"
)
_FEWEST_SERIALS = 6  # fewer whole numbers could be consecutive by chance


def spelling(title: object) -> str:
    """A column's title without its case, spaces and punctuation.

    >>> spelling("Point No."), spelling("Rate (mm/d)") == spelling("rate_mm_d")
    ('pointno', True)
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(title)).casefold())


def name_column(titles: list[Any]) -> int | None:
    """The position of the title which says that its column names the rows."""
    for pattern in (_POINT, _SERIAL):
        for position, title in enumerate(titles):
            if pattern.fullmatch(spelling(title)):
                return position
    return None


def describes_rows(title: object) -> bool:
    """Whether a title stands for a name, a serial number or a date, not a measurement."""
    return name_column([title]) is not None or bool(
        _OCCASION.fullmatch(spelling(title)) or re.search(r"[\W_](id|no|nr)\.?$", str(title), re.I)
    )


def default_features(table: pd.DataFrame, *, from_file: bool = False) -> list[Any]:
    """The titles of the columns of measurements. One that may just as well number rows is refused.

    from_file: the table was read by the command, whose remedy is its option for a column of
        names. `Discriminant.fit` has no such keyword, and takes the names from the index.
    """
    features = [title for title in table if not describes_rows(title) and _numeric(table[title])]
    for title in features:
        if _counts_rows(table[title], first=title == table.columns[0]):
            numbers = listed(table[title][:3].map(int))
            remedy = Phrase.of("error.feature_as_name" if from_file else "error.feature_as_index")
            raise DeformonError("feature_like_serial", title=title, numbers=numbers, remedy=remedy)
    if not features:
        raise DeformonError("features_not_found")
    return features


def _numeric(column: "pd.Series[Any]") -> bool:
    """Whether a column holds any number.

    One is enough, so that a typing error is reported and does not silently drop its column.
    """
    if column.dtype.kind in "mM":
        return False
    if column.dtype.kind in "biuf":
        return bool(column.notna().any())
    return bool(column.astype(str).str.fullmatch(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*").any())


def _counts_rows(column: "pd.Series[Any]", first: bool) -> bool:
    """Whether a column looks like serial numbers of the rows.

    Its values are whole, and either most steps between them are 1, as they stand or when sorted,
    or it is the `first` column and always rises. Some steps may be larger, since points get lost.
    """
    if column.dtype.kind not in "iuf" or len(column) < _FEWEST_SERIALS:
        return False
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if not all((part == np.round(part)).all() for part in (values[:100], values)):
        return False
    if np.isinf(values).any():
        return False
    steps, sorted_steps = np.diff(values), np.diff(np.sort(values))
    shuffled = sorted_steps.all() and (sorted_steps == 1).mean() >= 0.8
    return bool(shuffled or (steps == 1).mean() >= 0.7 or (first and (steps > 0).all()))
