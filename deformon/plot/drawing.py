"""A figure of a report, which every format shares."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeAlias

from matplotlib.figure import Figure

from deformon.plot import canvas
from deformon.plot.curves import Curves

Spots: TypeAlias = dict[str, tuple[float, float]]
"""Where each drawn point is, as fractions of the figure from its upper left corner."""


class Drawing:
    """A figure that is drawn on first use, and saved once for each kind of file.

    `draw(figure, *arguments)` fills an empty figure and returns where it put each point. All
    formats of one report share the `Drawing`, for drawing takes most of a report's time. A figure
    over time has `curves`, one for each panel.
    """

    def __init__(
        self, draw: Callable[..., Spots], *arguments: object, curves: Sequence[Curves] = ()
    ) -> None:
        self.curves = curves
        self._draw: Callable[[Figure], Spots] = lambda figure: draw(figure, *arguments)
        self._files: dict[str, bytes] = {}

    @cached_property
    def _drawn(self) -> tuple[Figure, Spots]:
        spots: Spots = {}
        return canvas.drawn(lambda figure: spots.update(self._draw(figure))), spots

    @property
    def height(self) -> float:
        """The figure's height in inches. Its width is always `canvas.PAGE_WIDTH`."""
        return self._drawn[0].get_figheight()

    @property
    def spots(self) -> Spots:
        """Where each point is drawn, so that a web page can make it clickable."""
        return self._drawn[1]

    @property
    def frames(self) -> list[list[float]]:
        """Per panel a, b, c, d, top, bottom: the data x, y lie at the spot a + b x, c + d y."""
        figure, frames = self._drawn[0], []
        for axes in figure.axes:
            (b, _, a), (_, d, c), _ = (axes.transData - figure.transFigure).get_matrix().tolist()
            box = axes.get_position()
            frames.append([a, b, 1 - c, -d, 1 - box.y1, 1 - box.y0])
        return frames

    def file(self, kind: str) -> bytes:
        """The content of the figure's file; `kind` is png, svg or pdf."""
        if kind not in self._files:
            self._files[kind] = canvas.saved(self._drawn[0], kind)
        return self._files[kind]
