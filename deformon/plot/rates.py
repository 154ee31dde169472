"""The unit in which rates are shown, in figures, tables and sentences alike."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from deformon.kinematics.terms import YEAR
from deformon.language import text

_SLOW, _FAST = 0.1, 240.0  # mm/d


class RateUnit(NamedTuple):
    factor: float
    """A rate in mm/d, times this, is in the unit."""
    name: str

    @property
    def inverse(self) -> str:
        """The name of the unit of 1 / v."""
        return "/".join(reversed(self.name.split("/")))


def rate_unit(mm_per_day: ArrayLike, lang: str) -> RateUnit:
    """Millimetres a year if all rates are under 0.1 mm/d, an hour if one reaches 240, else a day.

    >>> rate_unit([0.002, -0.04, np.nan], "en").name, rate_unit(3.0, "en").name
    ('mm/yr', 'mm/d')
    """
    sizes = np.abs(np.asarray(mm_per_day, dtype=float))
    largest = sizes.max(initial=0, where=np.isfinite(sizes))
    if 0 < largest < _SLOW:
        return RateUnit(YEAR, text("rate_unit.year", lang))
    return RateUnit(1 / 24, "mm/h") if largest >= _FAST else RateUnit(1.0, "mm/d")
