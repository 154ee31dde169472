"""The figure of a discriminant analysis: Q-Q plots and, for two features, the boundary."""

from math import ceil
from typing import Any

import numpy as np
import wcwidth
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from scipy import special

from deformon.arrays import Floats
from deformon.classify.classification import Classification
from deformon.classify.discriminant import Discriminant
from deformon.language import printable, text
from deformon.plot.canvas import COLOURS, GREY, INK, MARKERS, PAGE_WIDTH, render
from deformon.plot.words import rule_words
from deformon.survey.errors import DeformonError

MOST_FEATURES = 40
_BOUNDARY_HEIGHT, _ROW_HEIGHT, _LEGEND_HEIGHT = 4.4, 1.8, 0.2  # inches
_LEGEND_WIDTH, _HANDLE_WIDTH = 100, 7  # characters
_GRID = 300
_MOST_QUANTILES = 300
_MOST_NAMED, _MOST_RINGED = 20, 200
_CROWD = 1000  # samples; past it markers shrink and fade, and vector files hold them as one image
_RING: dict[str, Any] = {"marker": "o", "mfc": "none", "mec": INK, "mew": 0.8, "ms": 9, "ls": ""}
_CROSS: dict[str, Any] = {"marker": "x", "mec": INK, "mew": 1.2, "ms": 5, "ls": ""}
_NAME: dict[str, Any] = {
    "xytext": (4, 3),
    "textcoords": "offset points",
    "size": "small",
    "in_layout": False,
    "bbox": {"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.5},
}


def classification_figure(result: Classification, kind: str, lang: str) -> bytes:
    """The content of the figure's file; `kind` is png, svg or pdf."""
    model = result.discriminant
    if (p := len(model.features)) > MOST_FEATURES:
        raise DeformonError("report_features", most=MOST_FEATURES, features=p)
    styles = [_marker(k) for k in range(len(model.classes))]
    legend = dict(zip(map(str, model.classes), styles, strict=True))
    heights = [ceil(p / 2) * _ROW_HEIGHT]
    if p == 2:
        heights.insert(0, _BOUNDARY_HEIGHT)
        if 0 < result.leave_one_out.errors <= _MOST_RINGED:
            legend[text("classify_figure.wrong", lang)] = _RING
        if len(result.new):
            legend[text("classify_figure.new", lang)] = _CROSS

    labels = [_wrapped(label, 40) for label in legend]
    widest = max(wcwidth.wcswidth(line) for label in labels for line in label.split("\n"))
    in_one_row = sum(map(wcwidth.wcswidth, legend)) + _HANDLE_WIDTH * len(legend) <= _LEGEND_WIDTH
    columns = len(legend) if in_one_row else _LEGEND_WIDTH // (widest + _HANDLE_WIDTH)

    def draw(figure: Figure) -> None:
        parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        if p == 2:
            _plane(parts[0].subplots(), result, styles, lang)
        _quantile_plots(parts[-1], model, styles, lang)
        handles = [Line2D([], [], **style) for style in legend.values()]
        figure.legend(handles, labels, loc="outside upper center", ncols=columns)

    height = sum(heights) + ceil(len(legend) / columns) * _LEGEND_HEIGHT
    return render(draw, kind, (PAGE_WIDTH, height))


def _wrapped(name: str, width: int) -> str:
    """A name in at most two lines of `width` characters."""
    lines = wcwidth.wrap(printable(name), width)
    return "\n".join(lines[:2]) + "…" * (len(lines) > 2)


def _marker(k: int) -> dict[str, Any]:
    """The look of class k. The first 56 differ: 7 colours times 8 markers."""
    colour, marker = COLOURS[k % len(COLOURS)], MARKERS[k % len(MARKERS)]
    return {"color": colour, "marker": marker, "ms": 4.5, "mew": 0, "ls": ""}


def _plane(axes: Axes, result: Classification, styles: list[dict[str, Any]], lang: str) -> None:
    """The samples of two features, over the region of each decision."""
    model, training = result.discriminant, result.discriminant.training
    new = result.new[model.features].to_numpy(dtype=float)

    def plot(samples: Floats, style: dict[str, Any], among: int) -> None:
        if among > _CROWD:
            style = style | {"ms": style["ms"] / 3, "mew": style["mew"] / 3, "rasterized": True}
            style["alpha"] = (_CROWD / among) ** 0.35
        axes.plot(*samples.T, **style)

    for k, style in enumerate(styles):
        plot(training.values[training.truth == k], style, len(training.values))
    if (left_out := result.leave_one_out).errors <= _MOST_RINGED:
        wrong = left_out.samples["class"] != left_out.samples["decision"]
        plot(training.values[wrong], _RING, left_out.errors)
    plot(new, _CROSS, len(new))
    if len(new) <= _MOST_NAMED:
        for name, (x, y) in zip(result.new.index, new, strict=True):
            axes.annotate(str(name), (x, y), **_NAME)
    axes.margins(0.08)
    _regions(axes, model, [style["color"] for style in styles])
    axes.set_title(text("classify_figure.boundary", lang, **rule_words(model, lang)))
    axes.set(xlabel=str(model.features[0]), ylabel=str(model.features[1]))


def _regions(axes: Axes, model: Discriminant, colours: list[str]) -> None:
    """Tint the region in which each class has the highest score, and outline it."""
    x, y = np.meshgrid(np.linspace(*axes.get_xlim(), _GRID), np.linspace(*axes.get_ylim(), _GRID))
    scores = model.scores(np.column_stack([x.ravel(), y.ravel()])).to_numpy()
    runner_up, highest = np.sort(scores, axis=1)[:, -2:].T
    for own, colour in zip(scores.T, colours, strict=True):
        # The lead over the best rival is smooth, so its zero line has no steps.
        lead = (own - np.where(own == highest, runner_up, highest)).reshape(x.shape)
        if lead.max() > 0:
            axes.contourf(x, y, lead, [0, lead.max()], colors=[colour], alpha=0.12, zorder=0)
        if lead.min() < 0 < lead.max():
            axes.contour(x, y, lead, [0], colors=[INK], linewidths=0.8, zorder=3)


def _quantile_plots(
    part: SubFigure, model: Discriminant, styles: list[dict[str, Any]], lang: str
) -> None:
    """For each feature, a Q-Q plot of all samples, and one of the classes standardised singly."""
    training, p = model.training, len(model.features)
    panels = part.subplots(ceil(p / 2), 2 * min(p, 2), squeeze=False).reshape(-1, 2)
    for feature, values, (overall, within) in zip(
        model.features, training.values.T, panels, strict=False
    ):
        _quantiles(overall, values, {"color": GREY, "marker": "o", "mew": 0, "ls": ""})
        for k, style in enumerate(styles):
            _quantiles(within, values[training.truth == k], style)
        for axes, key in ((overall, "overall"), (within, "within")):
            axes.axline((0, 0), slope=1, color=INK, linewidth=0.6, zorder=1)
            axes.set_title(_wrapped(str(feature), 20) + "\n" + text(f"classify_figure.{key}", lang))
    for axes in panels[p:].ravel():
        axes.remove()
    part.supxlabel(text("classify_figure.quantile", lang), size="medium")
    part.supylabel(text("classify_figure.standardised", lang), size="medium")


def _quantiles(axes: Axes, values: Floats, style: dict[str, Any]) -> None:
    """Standardised values, in order, against the normal quantiles Φ⁻¹((i - 3/8) / (n + 1/4))."""
    if not np.ptp(values):
        return
    scores = np.sort(values - values.mean()) / values.std(ddof=1)
    ranks = np.arange(1, len(values) + 1)
    expected = special.ndtri((ranks - 3 / 8) / (len(values) + 1 / 4))  # Blom's positions
    # Evenly along the axis, so that thinning a large class keeps all of its tails.
    kept = np.searchsorted(expected, np.linspace(expected[0], expected[-1], _MOST_QUANTILES))
    shown = np.unique(kept) if len(values) > _MOST_QUANTILES else slice(None)
    (marks,) = axes.plot(expected[shown], scores[shown], **style)
    marks.set_markersize(3)
