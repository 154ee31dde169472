"""A figure of a report, which every format shares."""

from collections.abc import Callable
from typing import TypeAlias

from matplotlib.figure import Figure

from deformon.report.figures import canvas

Spots: TypeAlias = dict[str, tuple[float, float]]
"""Where each drawn point is, as fractions of the figure from its upper left corner."""


class Drawing:
    """Drawn on first use, and saved once for each kind of file."""

    def __init__(self, draw: Callable[[Figure], Spots]) -> None:
        self._draw = draw
        self._files: dict[str, bytes] = {}
        self.spots: Spots = {}
        self.height = 0.0  # inches; like the spots, known once there is a file

    def file(self, kind: str) -> bytes:
        if kind not in self._files:
            self._files[kind] = canvas.render(self._drawn, kind, (1, 1))
        return self._files[kind]

    def _drawn(self, figure: Figure) -> None:
        self.spots, self.height = self._draw(figure), figure.get_figheight()
