"""Names beside their points, clear of each other and of what is drawn.

Places are complex numbers, in inches from a panel's lower left corner.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from deformon.report.figures.canvas import fonts_for
from deformon.report.plain_text import printable

SIZE = 7.0  # points
_HEIGHT = 0.115
_CELLS_PER_INCH = 80
_LONGEST = 24  # characters
_DISTANCES = (0.07, 0.11, 0.2, 0.32, 0.46)
_NEEDS_LEADER = 0.15
_DIRECTIONS = np.exp(1j * np.radians([45, 135, -45, -135, 90, 0, 180, -90, 68, 112, -68, -112]))


class Label(NamedTuple):
    text: str
    centre: complex
    width: float
    leader: tuple[complex, complex] | None


def shortened(name: str) -> str:
    """Both ends are kept, for long names tend to differ only in their last characters."""
    name = printable(name)
    return name if len(name) <= _LONGEST else f"{name[: _LONGEST - 11]}…{name[-10:]}"


def text_widths(texts: list[str], size: float = SIZE) -> list[float]:
    """In inches."""
    font = FontProperties(family=fonts_for("0" + "".join(texts)), size=size)
    return [text_to_path.get_text_width_height_descent(text, font, False)[0] / 72 for text in texts]


class Room:
    """Which parts of a panel are still free."""

    def __init__(self, width: float, height: float) -> None:
        self._taken = np.zeros((_cell(width), _cell(height)), dtype=bool)

    def take_spots(self, places: Any, radius: float = 0.0) -> None:
        reach = np.arange(-_cell(radius), _cell(radius) + 1)
        across, up = (
            (np.ravel(part) * _CELLS_PER_INCH).astype(int) for part in (places.real, places.imag)
        )
        width, height = self._taken.shape
        self._taken[
            (across[:, None, None] + reach[:, None]).clip(0, width - 1),
            (up[:, None, None] + reach).clip(0, height - 1),
        ] = True

    def take_lines(self, starts: Any, ends: Any, radius: float = 0.0) -> None:
        self.take_spots(np.linspace(starts, ends, 60), radius)

    def place(self, texts: list[str], places: Iterable[complex]) -> list[Label]:
        """Labels for those points that have room, the first served first."""
        found = map(self._place, texts, text_widths(texts), places)
        return [label for label in found if label]

    def _place(self, text: str, width: float, place: complex) -> Label | None:
        half = complex(width + 0.04, _HEIGHT) / 2
        for distance in _DISTANCES:
            for direction in _DIRECTIONS:
                edge = place + distance * direction
                side, level = np.sign(round(direction.real, 3)), np.sign(round(direction.imag, 3))
                centre = edge + complex(side * half.real, level * half.imag)
                low, high = centre - half, centre + half
                if min(low.real, low.imag) < 0.02 or not self._holds(high):
                    continue
                box = self._taken[
                    _cell(low.real) : _cell(high.real) + 1, _cell(low.imag) : _cell(high.imag) + 1
                ]
                if box.any():
                    continue
                box[:] = True
                if distance < _NEEDS_LEADER:
                    return Label(text, centre, width, None)
                self.take_lines(place, edge)
                return Label(text, centre, width, (place, edge))
        return None

    def _holds(self, corner: complex) -> bool:
        width, height = self._taken.shape
        return bool(_cell(corner.real) < width - 1 and _cell(corner.imag) < height - 1)


def _cell(inches: float) -> int:
    return int(inches * _CELLS_PER_INCH)
