"""A DataFrame as the text of a file, so that both are read by the same rules."""

import re
from collections.abc import Hashable, Iterable
from pathlib import Path

import pandas as pd

from deformon.readers.tables.dates import dates_within, is_date
from deformon.readers.tables.titles import meaning_of
from deformon.survey.errors import DeformonError

FRAME = Path("DataFrame")
"""What messages call one."""


def as_csv(frame: pd.DataFrame) -> bytes:
    """With one row of titles, and with the index unless that only numbers the rows."""
    wide = all(any(dates_within(_joined(title))) for title in frame.columns)
    titles = [
        _index_title(frame.index.unique(level), wide=wide) if name is None else name
        for level, name in enumerate(frame.index.names)
    ]
    frame = frame.set_axis(frame.index.set_names(titles))
    if isinstance(frame.columns, pd.MultiIndex):
        columns = [*map(_joined, frame.columns)]
        if "point" not in _kinds([*titles, *columns]) and not any(dates_within(" ".join(columns))):
            frame = _points_as_rows(frame)
        frame = frame.set_axis([*map(_joined, frame.columns)], axis=1)
    # A name such as #1 or "# 1" would make its row a comment. In quotes, after a space, it is not.
    text = re.sub(r"\n *(#[^,\r\n]*)", r'\n"\1"', frame.to_csv(index=any(frame.index.names)))
    return text.replace('\n"#', '\n" #').encode()


def _index_title(labels: pd.Index, *, wide: bool) -> str | None:
    """What an index without a name holds. Beside columns that are all dated, it is the points."""
    if wide:
        return "point"
    if pd.api.types.is_numeric_dtype(labels):
        return None
    named = any(isinstance(each, str) and (each.isdigit() or not is_date(each)) for each in labels)
    return "point" if named else "date"


def _points_as_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Stack the columns' level of points: the one so named, or else the one of unknown titles."""
    levels = [frame.columns.unique(level) for level in range(frame.columns.nlevels)]
    found = [i for i, level in enumerate(levels) if "point" in _kinds([level.name])]
    found = found or [i for i, level in enumerate(levels) if "" in _kinds(level)]
    if len(found) != 1 or "" in levels[found[0]]:
        raise DeformonError("frame_levels_unclear")
    return pd.DataFrame(frame.stack(found[0])).rename_axis([*frame.index.names, "point"])


def _kinds(titles: Iterable[Hashable]) -> set[str]:
    return {meaning_of(str(title)).kind for title in titles}


def _joined(title: Hashable) -> str:
    return " ".join(map(str, title)).strip() if isinstance(title, tuple) else str(title)
