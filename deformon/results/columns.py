"""The columns of a result, in millimetres, degrees and words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deformon.arrays import Floats, Integers, Mask, squared_lengths
from deformon.survey.units import MM_PER_METRE


@dataclass(frozen=True, eq=False)
class Rows:
    """The cells of arrays by epoch and point, (L, n, ...), that are the rows of a table."""

    cells: Integers | slice
    axes: tuple[str, ...]

    @classmethod
    def of(cls, chosen: Mask, axes: tuple[str, ...]) -> "Rows":
        return cls(slice(None) if chosen.all() else np.flatnonzero(chosen), axes)

    def __call__(self, array: np.ndarray) -> Any:
        return array.reshape(-1, *array.shape[2:])[self.cells]

    def lengths(
        self, template: str, metres: Floats, known: Mask, factor: float = MM_PER_METRE
    ) -> dict[str, Floats]:
        """A column for each axis from (L, n, k) values; empty where they are not `known`."""
        values, known = self(metres), self(known)
        return {
            template.format(axis): np.where(known[:, index], values[:, index] * factor, np.nan)
            for index, axis in enumerate(self.axes)
        }

    def vector(self, displacements: Floats) -> dict[str, Floats]:
        """Length, and azimuth clockwise from north where the axes say which way that is."""
        values = self(displacements)
        columns = {"displacement_mm": np.sqrt(squared_lengths(values)) * MM_PER_METRE}
        if self.axes[:2] == ("east", "north"):
            east, north = values[:, 0], values[:, 1]
            azimuth = np.degrees(np.arctan2(east, north)) % 360
            columns["azimuth_deg"] = np.where((east != 0) | (north != 0), azimuth, np.nan)
        return columns


def in_words(column: np.ndarray, states: pd.CategoricalDtype) -> Any:
    """Codes as the words of `states`. A column of numbers stays as it is."""
    return column if column.dtype.kind == "f" else pd.Categorical.from_codes(column, dtype=states)
