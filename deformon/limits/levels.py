"""Which level of its limits each value has reached."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deformon.arrays import Floats, Integers, Mask
from deformon.limits.quantities import Quantity
from deformon.limits.vectors import last_known
from deformon.project.limits import WITHIN, Limits, Thresholds, unit_of

NO_LIMIT = -1
# Reaching a value counts, and 10.000 m - 9.980 m is a hair under 20 mm in binary.
_ROUNDING = 1 - 1e-5


@dataclass(frozen=True, eq=False)
class Grading:
    """Levels are codes: `NO_LIMIT`, 0 for within, and from 1 the project's levels."""

    limits: Limits
    dates: pd.DatetimeIndex
    alpha: float
    dof: float

    def thresholds(self, quantity: str, own: Sequence[tuple[Mask, Thresholds]], n: int) -> Floats:
        """(n, levels): the strictest of the `own` values that apply, or else the general one."""
        table = np.full((n, len(self.limits.levels)), np.nan)
        for members, thresholds in own:
            table[members] = np.fmin(table[members], self._ladder(thresholds, quantity))
        return np.where(np.isnan(table), self._ladder(self.limits.general, quantity), table)

    def grade(
        self,
        quantities: Iterable[Quantity],
        own: Sequence[tuple[Mask, Thresholds]],
        names: pd.Index,
        kind: str,
    ) -> tuple[Integers, Integers, list[pd.DataFrame]]:
        """The highest level at each epoch (T, n) and now (n,), and the checks behind the latter."""
        history = np.full((len(self.dates), len(names)), NO_LIMIT)
        now, checks = history[0].copy(), []
        for quantity in quantities:
            thresholds = self.thresholds(quantity.name, own, len(names))
            if np.isnan(thresholds).all():
                continue
            values = quantity.towards_limit
            codes = np.where(np.isnan(values) | np.isnan(thresholds).all(axis=1), NO_LIMIT, 0)
            for code, threshold in enumerate(thresholds.T, 1):
                codes[values >= threshold * _ROUNDING] = code
            last, each = last_known(values), np.arange(len(names))
            level = codes[last, each]
            history, now = np.maximum(history, codes), np.maximum(now, level)

            lower = (codes < level) & (codes != NO_LIMIT)
            unbroken = (codes >= level) & ~np.logical_or.accumulate(lower[::-1])[::-1]
            detectable = quantity.components.detectable(self.alpha, self.dof)
            columns = {
                "name": names,
                "kind": kind,
                "date": self.dates.take(last),
                "quantity": quantity.name,
                "unit": unit_of(quantity.name),
                "value": values[last, each],
                **{f"limit_{n}": t for n, t in zip(self.limits.levels, thresholds.T, strict=True)},
                "level": self.named(level),
                "since": self.dates.take(unbroken.argmax(axis=0)).where(level > 0),
                "detectable": detectable,
                "too_imprecise": detectable > np.fmin.reduce(thresholds, axis=1),
            }
            checks.append(pd.DataFrame(columns)[level != NO_LIMIT])
        return history, now, checks

    def no_checks(self) -> pd.DataFrame:
        """The table of checks with no row."""
        types: dict[str, Any] = {"name": "str", "kind": "str", "date": self.dates.dtype}
        types |= {"quantity": "str", "unit": "str", "value": float}
        types |= {f"limit_{level}": float for level in self.limits.levels}
        types |= {"level": self.named(np.zeros(0, dtype=np.intp)).dtype, "since": self.dates.dtype}
        types |= {"detectable": float, "too_imprecise": bool}
        return pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in types.items()})

    def columns(self, codes: Integers) -> dict[str, Any]:
        """The columns `limit` and `over_limit`, for a table's rows at these levels."""
        return {"limit": self.named(codes), "over_limit": codes > 0}

    def named(self, codes: Integers) -> "pd.Categorical[str]":
        names = pd.Index([WITHIN, *self.limits.levels])
        return pd.Categorical.from_codes(codes, names, ordered=True)

    def _ladder(self, thresholds: Thresholds, quantity: str) -> Floats:
        ladder = thresholds.get(quantity, {})
        return np.array([ladder.get(level, np.nan) for level in self.limits.levels])
