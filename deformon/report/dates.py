"""Dates as text: ISO 8601 for data and the terminal, and a shorter form for documents."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import pandas as pd

from deformon.survey.epoch import Epoch


def iso_text(moments: "pd.Series[Any]", epochs: Sequence[Epoch]) -> "pd.Series[Any]":
    """Datetimes as 2026-03-14, or all as 2026-03-14T08:30:00 if any epoch has a time of day.

    The result is categorical, so that each date is formatted once however many rows have it.
    What is NaT stays missing.
    """
    timed = any(epoch.date and epoch.date.time() != dt.time() for epoch in epochs)
    dates = moments.astype("category").cat
    texts = [(date if timed else date.date()).isoformat() for date in dates.categories]
    return dates.rename_categories(pd.Index(texts, dtype=str))


def with_iso_dates(frame: pd.DataFrame, epochs: Sequence[Epoch]) -> pd.DataFrame:
    """A table with each of its datetime columns as `iso_text`. The table given is not changed."""
    names = [name for name in frame.columns if frame[name].dtype.kind == "M"]
    return frame.assign(**{name: iso_text(frame[name], epochs) for name in names})


def dates_as_text(moments: Any) -> list[str]:
    """For a document: 2026-03-14, or all as 2026-03-14 08:30 if any of them has a time of day."""
    index = pd.DatetimeIndex(moments)
    known = index.dropna()
    pattern = "%Y-%m-%d" if (known == known.normalize()).all() else "%Y-%m-%d %H:%M"
    return index.strftime(pattern).fillna("").tolist()
