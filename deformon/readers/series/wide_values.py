"""What the numbers of a wide table are, where no title says that they are heights.

They may be cumulative changes. Those must have a unit, begin at zero, and have a known sign:
otherwise a point that is past its limit would be shown within it.
"""

import re

import numpy as np
import pandas as pd

from deformon.readers.tables import Table
from deformon.readers.tables.titles import unit_of
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError, listed

_CUMULATIVE = r"(?i)cumul|累计|累積|累积"
_SETTLEMENT = r"(?i)settle|subsid|setzung|senkung|沉降|下沉|沉陷"
_LARGEST_FIRST_CHANGE = 0.5  # metres; beyond it, numbers in mm are heights
_SMALLEST_HEIGHT = 1.0  # metres; a point does not move so far, to end at exactly 0


def holds_changes(wide: Table, long: Table, epochs: list[Epoch], *, sign_given: bool) -> bool:
    """Whether it holds cumulative changes; what would be misread is refused.

    `epochs` were read from the `long` form of the `wide` table.
    """
    titles = " ".join((*wide.header, *wide.groups))
    lone = next(filter(None, (re.fullmatch(r"up(?: \[(.*)\])?", t) for t in long.header)), None)
    if not lone or epochs[0].axes != ("up",) or re.search(r"\bup\b", titles):
        return False
    stated = wide.facts.get("unit")
    unit = lone[1] or (stated and (unit_of(stated.text) or stated.text))
    heading = " ".join((titles, *wide.above, wide.origin.path.stem, wide.origin.sheet or ""))
    settlement = bool(re.search(_SETTLEMENT, heading))
    names = epochs[0].names.append([epoch.names for epoch in epochs[1:]])
    values = pd.Series(np.concatenate([epoch.coordinates[:, 0] for epoch in epochs]), names)
    first = values.groupby(level=0, sort=False).first()

    # Changes begin near zero, by the measure of how far they go. Heights do not.
    observed = values.where(values != 0).groupby(level=0)
    size, spread = first.abs().median(), (observed.max() - observed.min()).fillna(0).median()
    small = unit in ("mm", "cm") and size < _LARGEST_FIRST_CHANGE
    if not (
        size <= spread
        or (small and (settlement or first.median() < 0))
        or re.search(_CUMULATIVE, titles)
    ):
        _refuse_zeros_among_heights(wide, values)
        return False
    if not unit:
        raise DeformonError("wide_changes_no_unit", file=wide.name)
    if first.any():
        raise DeformonError(
            "wide_changes_not_from_zero", file=wide.name, points=listed(first.index[first != 0], 3)
        )
    if settlement and not sign_given and values.max() > -values.min():
        raise DeformonError("wide_sign_unknown", file=wide.name)
    return True


def upwards(epoch: Epoch, *, changes: bool) -> Epoch:
    """An epoch of `changes` whose settlement is positive, with their sign reversed."""
    if not changes:
        raise DeformonError("wide_sign_not_applicable", file=epoch.source.name)
    return epoch.unchecked_copy(coordinates=0 - epoch.coordinates)


def _refuse_zeros_among_heights(table: Table, values: "pd.Series[float]") -> None:
    """A spreadsheet's formula shows 0 for an empty cell."""
    high = values.abs().groupby(level=0).transform("max") > _SMALLEST_HEIGHT
    if len(wrong := values.index[high.to_numpy() & (values.to_numpy() == 0)].unique()):
        raise DeformonError("wide_zero_height", file=table.name, points=listed(wrong, 3))
