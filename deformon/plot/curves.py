"""The numbers behind a figure over time, which a web page shows as well."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from deformon.arrays import Floats, Integers, Mask

MOST_CURVES = 200
"""In one figure."""


class LimitLine(NamedTuple):
    """A limit as it is drawn: its signed value in the curves' unit, and its level's name."""

    value: float
    level: str
    depth: int
    """How many levels lie above it."""
    start: int = 0
    end: int | None = None
    """It holds from the epoch `start` to before `end`."""


@dataclass(frozen=True, eq=False)
class Curves:
    """One quantity of all points, and those of them that a panel shows.

    Without `times`, the epochs stand at their numbers.
    """

    title: str
    """With the unit."""
    times: "pd.DatetimeIndex | None"
    values: Floats
    """(epochs, names); NaN where a point was not observed."""
    outliers: Mask
    """(epochs, names)."""
    names: Sequence[str]
    order: Integers
    """The positions of the panel's curves, the most important first."""
    limits: Sequence[LimitLine] = ()

    @property
    def chosen(self) -> list[str]:
        """The names of the panel's curves, in the order of `names`."""
        return [self.names[position] for position in sorted(self.order)]
