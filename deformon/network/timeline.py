"""The order of the epochs in time, and the base epoch from which a series counts."""

import datetime as dt
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from deformon.language import Phrase
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError, listed


def both(first: Epoch, second: Epoch) -> Phrase:
    """Two epochs' names, to lead a message."""
    return Phrase.of("error.both", first=first.source.name, second=second.source.name)


def iso_dates(epochs: Sequence[Epoch]) -> list[str | None]:
    """The epochs' dates as text, with the time of day if any of them has one."""
    timed = any(epoch.date and epoch.date.time() != dt.time() for epoch in epochs)
    return [(e.date if timed else e.date.date()).isoformat() if e.date else None for e in epochs]


def from_the_base(epochs: Sequence[Epoch], base: str | None) -> list[int]:
    """The indices of the epochs in order of time, from the base on.

    Epochs without dates stay in the order given.
    """
    if len(epochs) < 2:
        if not epochs:
            raise DeformonError("no_epoch")
        raise DeformonError("one_epoch", file=epochs[0].source.name)
    order = _in_order(epochs)
    return order if base is None else order[_base_index([epochs[i] for i in order], base) :]


def _in_order(epochs: Sequence[Epoch]) -> list[int]:
    dated = sorted((epoch.date, index) for index, epoch in enumerate(epochs) if epoch.date)
    if not dated:
        return list(range(len(epochs)))
    if undated := [epoch.source.name for epoch in epochs if not epoch.date]:
        raise DeformonError("date_missing", files=listed(undated, 3))
    for (date, first), (next_date, second) in pairwise(dated):
        if date == next_date:
            raise DeformonError("same_date", files=both(epochs[first], epochs[second]), date=date)
    return [index for _, index in dated]


def _base_index(epochs: Sequence[Epoch], base: str) -> int:
    """The epoch of that number, name or date; of one day's epochs, the first."""

    def is_meant(number: int, epoch: Epoch) -> bool:
        path = (*epoch.source.files, Path(epoch.source.name))[0]
        names = (str(number), epoch.source.name, path.name, path.stem)
        date = epoch.date.isoformat() if epoch.date else ""
        by_date = len(base) >= 10 and date.startswith(base.replace(" ", "T"))
        return by_date or base in names

    found = [index for index, epoch in enumerate(epochs) if is_meant(index + 1, epoch)]
    titles = [map(epoch.source.details.get, ("epoch", "sheet")) for epoch in epochs]
    found = found or [index for index, own in enumerate(titles) if base in own]
    if not found:
        raise DeformonError("base_unknown", base=repr(base), most=len(epochs) - 1)
    if found[0] == len(epochs) - 1:
        raise DeformonError("base_last", base=repr(base))
    return found[0]
