"""Names beside their points, clear of each other and of what is drawn.

Places are complex numbers, in inches from a panel's lower left corner.
"""

from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from deformon.language import printable
from deformon.plot.canvas import fonts_for

SIZE = 7.0  # points
_HEIGHT = 0.115
_CELLS_PER_INCH = 80
_LONGEST = 24  # characters
_DISTANCES = (0.07, 0.11, 0.17, 0.25, 0.33, 0.41, 0.47, 0.55)
_NEEDS_LEADER = 0.15
_DIRECTIONS = np.exp(1j * np.radians([45, 135, -45, -135, 90, 0, 180, -90, 68, 112, -68, -112]))


class Label(NamedTuple):
    """A text with its centre and, if it stands apart, the line from its point to its edge."""

    text: str
    centre: complex
    leader: tuple[complex, complex] | None


def shortened(name: str, longest: int = _LONGEST) -> str:
    """A name cut to a length. Both ends are kept, for long names often differ at the end."""
    name = printable(name)
    return name if len(name) <= longest else f"{name[: longest - 11]}…{name[-10:]}"


def text_widths(texts: list[str], size: float = SIZE) -> list[float]:
    """The width of each text in inches, at a type size in points."""
    font = FontProperties(family=fonts_for("0" + "".join(texts)), size=size)
    return [text_to_path.get_text_width_height_descent(text, font, False)[0] / 72 for text in texts]


class FreeSpace:
    """The parts of a panel that are still free for labels, on a grid of 80 cells to the inch.

    `width` and `height` are in inches, and `points` are the places of the marks, (n,).
    """

    def __init__(self, width: float, height: float, points: Any) -> None:
        self._taken = np.zeros((_cell(width), _cell(height)), dtype=bool)
        self._written = self._taken.copy()
        self._points = points
        self.take_spots(points, 0.04)

    def take_spots(self, places: Any, radius: float = 0.0) -> None:
        """Reserve a square around each place, reaching `radius` inches to each side."""
        self._taken[self._cells(places, radius)] = True

    def take_lines(self, starts: Any, ends: Any, radius: float = 0.0) -> None:
        """Reserve the straight lines from `starts` to `ends`, and `radius` inches beside them."""
        self.take_spots(np.linspace(starts, ends, 100), radius)

    def place(self, texts: list[str], places: Iterable[complex]) -> list[Label]:
        """Labels for those points that have room. Earlier ones get the first choice."""
        found = map(self._place, texts, text_widths(texts), places)
        return [label for label in found if label]

    def _place(self, text: str, width: float, place: complex) -> Label | None:
        """Take the nearest free box around a point, trying the diagonals first; None if none is."""
        half = complex(width + 0.04, _HEIGHT) / 2
        for distance, direction in product(_DISTANCES, _DIRECTIONS):
            edge = place + distance * direction
            side, level = np.sign(round(direction.real, 3)), np.sign(round(direction.imag, 3))
            centre = edge + complex(side * half.real, level * half.imag)
            box = self._free_box(centre - half, centre + half)
            if box is None:
                continue
            leader = (place, edge) if distance > _NEEDS_LEADER else None
            if leader and self._crosses(*leader):
                continue
            if not leader and self._points_near(centre, half, 1.25 * distance) > 1:
                continue  # it could be taken for another point's name
            self._taken[box] = self._written[box] = True
            if leader:
                self.take_lines(*leader)
            return Label(text, centre, leader)
        return None

    def _free_box(self, low: complex, high: complex) -> tuple[slice, slice] | None:
        """The cells between two corners, if all are free and inside the panel."""
        width, height = self._taken.shape
        box = np.s_[_cell(low.real) : _cell(high.real) + 1, _cell(low.imag) : _cell(high.imag) + 1]
        inside = min(low.real, low.imag) > 0.02 and box[0].stop < width and box[1].stop < height
        return box if inside and not self._taken[box].any() else None

    def _crosses(self, place: complex, edge: complex) -> bool:
        """Whether a leader would run through a label, or seem to end at another point."""
        seen = (self._points - place) / (edge - place) * abs(edge - place)
        in_the_way = (abs(seen.imag) < 0.03) & (seen.real > 0.06) & (seen.real < abs(edge - place))
        path = self._cells(np.linspace(place, edge, 40), 0)
        return bool(in_the_way.any() or self._written[path].any())

    def _points_near(self, centre: complex, half: complex, distance: float) -> int:
        """How many points lie within `distance` of the box from centre - half to centre + half."""
        offsets = self._points - centre
        outside = (abs(offsets.real) - half.real).clip(0), (abs(offsets.imag) - half.imag).clip(0)
        return int(np.count_nonzero(np.hypot(*outside) < distance))

    def _cells(self, places: Any, radius: float) -> tuple[Any, Any]:
        """The indices of the grid's cells in a square around each place."""
        reach = np.arange(-_cell(radius), _cell(radius) + 1)
        across, up = (
            (np.ravel(part) * _CELLS_PER_INCH).astype(int) for part in (places.real, places.imag)
        )
        width, height = self._taken.shape
        return (
            (across[:, None, None] + reach[:, None]).clip(0, width - 1),
            (up[:, None, None] + reach).clip(0, height - 1),
        )


def _cell(inches: float) -> int:
    return int(inches * _CELLS_PER_INCH)
