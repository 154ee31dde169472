"""A figure of a report, which every format shares."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

from matplotlib.figure import Figure

from deformon.report.figures import canvas

Spots: TypeAlias = dict[str, tuple[float, float]]
"""Where each drawn point is, as fractions of the figure from its upper left corner."""


class Drawing:
    """Drawn once, on first use, and saved once for each kind of file."""

    def __init__(self, draw: Callable[[Figure], Spots]) -> None:
        self._draw = draw
        self._files: dict[str, bytes] = {}

    @cached_property
    def _drawn(self) -> tuple[Figure, Spots]:
        spots: Spots = {}
        return canvas.drawn(lambda figure: spots.update(self._draw(figure))), spots

    @property
    def height(self) -> float:
        """In inches."""
        return self._drawn[0].get_figheight()

    @property
    def spots(self) -> Spots:
        return self._drawn[1]

    def file(self, kind: str) -> bytes:
        if kind not in self._files:
            self._files[kind] = canvas.saved(self._drawn[0], kind)
        return self._files[kind]
