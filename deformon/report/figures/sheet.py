"""What the report's figures share: panels laid out in inches, the marks of points, the legend.

Knowing the inches before anything is drawn lets labels be placed, and spares matplotlib's
layout engine, which would draw each figure twice.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

import numpy as np
import wcwidth
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Transform

from deformon.arrays import Integers, Mask
from deformon.language import text
from deformon.report.figures import labels
from deformon.report.figures.canvas import BLUE, GREY, INK, PAGE_WIDTH, YELLOW
from deformon.report.figures.drawing import Spots
from deformon.report.movements import Movements
from deformon.report.plain_text import printable

LEFT, RIGHT = 0.62, 0.3  # the last tick's label may stand at the frame's very end
WIDTH = PAGE_WIDTH - LEFT - RIGHT
MOVED = "#a4162c"
CROWD = 600
"""More points than this cannot each have their own mark."""
MOST_LABELS = 80
_LEGEND_SIZE, _LINE = 7.5, 0.17
# The fill alone tells the verdicts apart, so they survive a grey printer. The last is on top.
_FILLS: dict[str, dict[str, Any]] = {
    "fixed": {"mfc": "white", "mec": INK, "marker": "s"},
    "untested": {"mfc": "white", "mec": GREY},
    "stable": {"mfc": "white", "mec": BLUE},
    "undetermined": {"mfc": "#c4c4c4", "mec": INK},
    "marginal": {"mfc": INK, "mfcalt": YELLOW, "fillstyle": "left", "mec": INK},
    "unstable": {"mfc": MOVED, "mec": MOVED},
}


@dataclass
class Panel:
    """A frame with its limits. Places in it are complex numbers, in inches from its corner."""

    low: complex
    high: complex
    height: float
    width: float = WIDTH
    below: float = 0.45
    """Room for the ticks and the axis's title."""
    above: float = 0.08
    axes: Axes = field(init=False)

    def inches(self, values: Any) -> Any:
        span, offset = self.high - self.low, values - self.low
        return offset.real / span.real * self.width + 1j * offset.imag / span.imag * self.height

    @property
    def paper(self) -> Transform:
        return Affine2D().scale(1 / self.width, 1 / self.height) + self.axes.transAxes

    def lines(self, paths: Any, **style: Any) -> None:
        lines = LineCollection(list(pairs(paths)), transform=self.paper, **style)
        self.axes.add_collection(lines, autolim=False)

    def write(self, placed: Sequence[labels.Label]) -> None:
        for label in placed:
            x, y = label.centre.real, label.centre.imag - 0.035
            self.axes.text(x, y, label.text, size=labels.SIZE, ha="center", transform=self.paper)
        if leaders := [label.leader for label in placed if label.leader]:
            self.lines(np.array(leaders), color=GREY, linewidth=0.35, zorder=1)

    def mark(self, movements: Movements, places: Any, size: float) -> None:
        """Draw the points: the fill gives the verdict, and a triangle marks a reference point."""
        for verdict, reference, rows in _kinds(movements):
            look = _look(verdict, reference, size)
            x, y = places[rows].real, places[rows].imag
            self.axes.add_line(Line2D(x, y, transform=self.paper, zorder=4, **look))

    def dust(self, movements: Movements, places: Any) -> None:
        """A crowd of points, as one image."""
        for verdict, _, rows in _kinds(movements):
            colour = "#dd9aa4" if verdict == "unstable" else "#cfd6de"
            x, y = places[rows].real, places[rows].imag
            look: dict[str, Any] = {"marker": "o", "ms": 1.2, "mew": 0, "ls": "", "color": colour}
            self.axes.add_line(
                Line2D(x, y, transform=self.paper, rasterized=True, zorder=1, **look)
            )

    def spots(self, names: Iterable[str], places: Any) -> Spots:
        box = self.axes.get_position()
        x = box.x0 + places.real / self.width * box.width
        y = box.y0 + places.imag / self.height * box.height
        return dict(zip(map(printable, names), zip(x, 1 - y, strict=True), strict=True))


def lay_out(
    figure: Figure, panels: Sequence[Panel], legend: dict[str, Artist], notes: Sequence[str] = ()
) -> None:
    """Size the figure for its panels, one below the other, with the legend and notes beneath."""
    lines = wcwidth.wrap(" ".join(notes), 108)
    widths = [width + 0.5 for width in labels.text_widths(list(legend), _LEGEND_SIZE)]
    rows = 1 if sum(widths) < WIDTH else ceil(len(legend) / max(1, int(WIDTH / max(widths))))
    foot = _LINE * rows + 0.14 * len(lines) + 0.1
    top = height = foot + sum(panel.above + panel.height + panel.below for panel in panels)
    figure.set_size_inches(PAGE_WIDTH, height)
    for panel in panels:
        top -= panel.above + panel.height
        box = (LEFT / PAGE_WIDTH, top / height, panel.width / PAGE_WIDTH, panel.height / height)
        panel.axes = figure.add_axes(box)
        panel.axes.set(
            xlim=(panel.low.real, panel.high.real), ylim=(panel.low.imag, panel.high.imag)
        )
        panel.axes.tick_params(labelsize=7.5, length=2.5)
        top -= panel.below
    figure.legend(
        legend.values(),
        legend,
        loc="upper left",
        bbox_to_anchor=(LEFT / PAGE_WIDTH, (foot - 0.03) / height),
        ncols=max(1, ceil(len(legend) / rows)),
        fontsize=_LEGEND_SIZE,
        borderaxespad=0,
        borderpad=0,
        columnspacing=1.6,
        handletextpad=0.5,
    )
    figure.text(LEFT / PAGE_WIDTH, 0.05 / height, "\n".join(lines), size=7, va="bottom")


def verdict_legend(movements: Movements, lang: str) -> dict[str, Artist]:
    """An entry for each kind of mark that is used."""
    kinds = list(_kinds(movements))
    legend: dict[str, Artist] = {
        text(f"state.{verdict}", lang): Line2D([], [], **_look(verdict, False, 5))
        for verdict, _, _ in reversed(kinds)
    }
    if any(reference for _, reference, _ in kinds):
        look: dict[str, Any] = _look("stable", True, 5) | {"mec": INK}
        legend[text("report.reference_point", lang)] = Line2D([], [], **look)
    return legend


def mark_size(count: int) -> float:
    return 5.0 if count <= 60 else 3.6 if count <= 200 else 2.6


def thinned(movements: Movements, places: Any, cell: float) -> Integers:
    """The rows to draw, by urgency: all, or in a crowd one for each `cell` inches of paper."""
    order = movements.by_urgency()
    if len(order) <= CROWD:
        return order
    first = np.unique(np.round(places[order] / cell), return_index=True)[1]
    return order[np.sort(first)]


def worth_naming(movements: Movements, most: int) -> Integers:
    """All of a few points; of many, the first that are flagged or reference points."""
    if len(movements) <= most:
        return np.arange(len(movements))
    flagged = np.isin(movements.verdicts, ["unstable", "marginal", "undetermined"])
    return np.union1d(
        np.flatnonzero(flagged)[: most // 3], np.flatnonzero(movements.reference)[: most // 6]
    )


def name_points(
    panel: Panel, movements: Movements, places: Any, lines: Any = None, most: int = MOST_LABELS
) -> list[labels.Label]:
    """Labels that keep clear of the points, and of (n, 2) lines."""
    room = labels.Room(panel.width, panel.height, places)
    if lines is not None:
        room.take_lines(lines[:, 0], lines[:, 1], 0.013)
    rows = worth_naming(movements, most)
    return room.place(list(map(labels.shortened, movements.points.index[rows])), places[rows])


def change_title(axis: str, lang: str) -> str:
    key = "height_change" if axis == "up" else "change"
    return text(f"report_figure.{key}", lang, axis=text(f"axis.{axis}", lang))


def left_out(total: int, drawn: int, named: int, lang: str) -> list[str]:
    notes = [text("report_figure.thinned", lang, drawn=drawn, total=total)] * (drawn < total)
    return notes + [text("report_figure.named", lang, named=named, total=total)] * (named < total)


def pairs(places: Any) -> Any:
    """Complex numbers as matplotlib wants them."""
    return np.stack([places.real, places.imag], axis=-1)


def _kinds(movements: Movements) -> Iterator[tuple[str, bool, Mask]]:
    verdicts = movements.verdicts
    for verdict in _FILLS:
        for reference in (False, True):
            if (rows := (verdicts == verdict) & (movements.reference == reference)).any():
                yield verdict, reference, rows


def _look(verdict: str, reference: bool, size: float) -> dict[str, Any]:
    shape = (
        {"marker": "^", "ms": max(1.4 * size, 5.5)} if reference else {"marker": "o", "ms": size}
    )
    return shape | {"ls": "", "mew": min(0.8, size / 5)} | _FILLS[verdict]
