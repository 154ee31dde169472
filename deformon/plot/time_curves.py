"""A quantity over the epochs, with a curve for each point and a line for each limit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import matplotlib.dates
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from deformon.arrays import Floats, Integers
from deformon.language import text
from deformon.plot import labels, sheet
from deformon.plot.canvas import BLUE, INK, MARKERS, YELLOW
from deformon.plot.drawing import Spots
from deformon.plot.sheet import MOVED, Panel, Surface

dates: Any = matplotlib.dates  # which has no type annotations
_COLOURS = (BLUE, YELLOW, "#117733", INK, "#66ccee", "#aa4499", "#ee7733", "#44aa99")
NAMED = len(_COLOURS)
_OTHERS = "#c3c8ce"
_MOST_CURVES = 200
_MOST_MARKS = 30
_MOST_VECTOR_POINTS = 10_000
_ON_TOP: dict[str, Any] = {"zorder": 6, "bbox": {"fc": "white", "lw": 0, "pad": 0.6, "alpha": 0.85}}
_HEIGHT = 2.2  # inches
_LIMIT_DASHES = ("-", (0, (5, 2)), (0, (1.5, 1.5)))  # from the highest level down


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
    """The content of one figure. Without `times`, the epochs stand at their numbers."""

    title: str
    times: "pd.DatetimeIndex | None"
    values: Floats
    """(epochs, curves); NaN where a point was not observed."""
    names: Sequence[str]
    order: Integers
    """The positions of the curves, the most important first."""
    limits: Sequence[LimitLine] = ()


def draw_time_curves(surface: Surface, curves: Curves, lang: str) -> Spots:
    """Draw the first 8 curves in colour and with names, and the rest, up to 200, in grey.

    A curve joins the epochs at which its point was observed. Returns where each curve ends.
    """
    total, drawn = len(curves.names), curves.order[:_MOST_CURVES]
    values, names = curves.values[:, drawn], [curves.names[i] for i in drawn]
    x = np.arange(1.0, len(values) + 1) if curves.times is None else dates.date2num(curves.times)
    heights = [np.nanmin(values), np.nanmax(values), 0, *(limit.value for limit in curves.limits)]
    margin = complex(0.025 * np.ptp(x) or 0.5, 0.09 * np.ptp(heights) or 1)
    panel = Panel(
        complex(x[0], min(heights)) - margin, complex(x[-1], max(heights)) + margin, _HEIGHT
    )
    panel.below = 0.42 if curves.times is None or x[-1] - x[0] < 5 else 0.28
    paths = [(x + 1j * np.nan_to_num(column))[~np.isnan(column)] for column in values.T]
    named, style = [], {"ms": 3.2, "lw": 1 if len(values) < 100 else 0.5}
    for rank, (path, colour, marker) in enumerate(zip(paths, _COLOURS, MARKERS, strict=False)):
        named.append(Line2D(path.real, path.imag, color=colour, marker=marker))
        named[-1].set(zorder=4 - rank / 10, **style)
    legend: dict[str, Artist] = dict(zip(map(labels.shortened, names), named, strict=False))
    if others := paths[len(named) :]:
        key = text("report_figure.others", lang, count=len(others))
        legend[key] = Line2D([], [], color=_OTHERS, linewidth=0.8)
    cut = text("report_figure.curves_left_out", lang, drawn=len(paths), total=total)
    sheet.lay_out(surface, [panel], legend, [cut] * (len(paths) < total))

    axes = panel.axes
    for line in named:
        line.set_markevery(1 + len(values) // _MOST_MARKS)
        axes.add_line(line)
    if others:
        joined = np.concatenate([np.append(path, complex(np.nan, np.nan)) for path in others])
        crowded = len(joined) > _MOST_VECTOR_POINTS
        axes.add_line(Line2D(joined.real, joined.imag, color=_OTHERS, lw=0.5, rasterized=crowded))
    axes.axhline(0, color=INK, linewidth=0.5)
    _draw_limits(panel, curves.limits, [x[0] - margin.real, *x[1:], x[-1] + margin.real])
    axes.grid(color="#ececec")
    axes.set_ylabel(curves.title)
    if curves.times is None:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlabel(text("report_column.epoch", lang))
    else:
        pattern = "%Y-%m-%d\n%H:%M" if x[-1] - x[0] < 5 else "%Y-%m-%d"
        axes.xaxis.set_major_locator(dates.AutoDateLocator(minticks=3, maxticks=7))
        axes.xaxis.set_major_formatter(dates.DateFormatter(pattern))
    ends = panel.inches(np.array([path[-1] for path in paths]))
    return panel.spots(names, ends)


def _draw_limits(panel: Panel, limits: Sequence[LimitLine], edges: Sequence[float]) -> None:
    """Draw and name the limits. Names go at the left, where the curves are still near zero.

    `edges` are the epochs' places, with the panel's left edge for the first and its right one last.
    """
    last, free = -1.0, 0.0
    for limit in sorted(limits):
        dash = _LIMIT_DASHES[min(limit.depth, len(_LIMIT_DASHES) - 1)]
        ends = edges[limit.start], edges[limit.end or -1]
        panel.axes.add_line(Line2D(ends, [limit.value] * 2, color=MOVED, lw=0.8, ls=dash, zorder=5))
        words = f"{labels.shortened(limit.level)} {limit.value:.4g}".replace(" -", " −")
        left, right = (panel.inches(complex(end, limit.value)) for end in (ends[0], edges[-1]))
        level, width = left.imag, labels.text_widths([words])[0]
        start = max(left.real + 0.06, free if level - last < 0.13 else 0)
        start = min(start, right.real - width - 0.03)
        y = level + 0.035 if limit.value > 0 else level - 0.115
        panel.text(complex(start, y), words, size=7, color=MOVED, **_ON_TOP)
        last, free = level, start + width + 0.15
