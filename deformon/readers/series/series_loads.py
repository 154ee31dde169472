"""The loads of a series, from tables of their own or from columns of its files."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from deformon.readers.series.loads import read_loads
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError, listed

_TABLES = (".csv", ".txt", ".xlsx", ".xls", ".ods")


def loads_of(sources: Sequence[Path | pd.DataFrame], epochs: Sequence[Epoch]) -> pd.DataFrame:
    """One table by date. A source that is no file names columns of the series' own files."""
    own = dict.fromkeys(file.resolve() for epoch in epochs for file in epoch.source.files[:1])
    reading = epochs[0].source.reading
    options, tables = reading.options if reading else None, []
    for source in sources:
        if isinstance(source, pd.DataFrame):
            by_date = isinstance(source.index, pd.DatetimeIndex)
            tables.append(read_loads(source.reset_index(names="date") if by_date else source))
        elif source.exists() or len(own) != 1 or source.suffix.lower() in _TABLES:
            tables.append(
                read_loads(source, options, among_points=True)
                if source.resolve() in own
                else read_loads(source)
            )
        else:
            table = read_loads(next(iter(own)), options, among_points=True)
            tables += [table[[_title(name, table)]] for name in source.as_posix().split(",")]
    if not epochs[0].date:
        raise DeformonError("loads_undated")
    loads = pd.concat(tables).groupby(level=0).mean()
    dates = [epoch.date for epoch in epochs if epoch.date]
    if loads.index[-1] < min(dates) or loads.index[0] > max(dates):
        first, last = (f"{date:%Y-%m-%d}" for date in loads.index[[0, -1]])
        raise DeformonError("loads_other_dates", first=first, last=last)
    return loads


def _title(name: str, table: pd.DataFrame) -> str:
    """A project file puts its folder before the name."""
    for title in table.columns:
        if f"/{name.strip()}".endswith(f"/{title}"):
            return title
    raise DeformonError("loads_unknown", names=repr(name), known=listed(table.columns))
