"""The curve P(e) = Φ(-D/2), with the threshold D0 and the points on it."""

import numpy as np
from matplotlib.lines import Line2D

from deformon.language import text
from deformon.plot import sheet
from deformon.plot.canvas import GREY, INK
from deformon.plot.displacements import DisplacementField
from deformon.plot.drawing import Spots
from deformon.plot.sheet import Panel, Surface
from deformon.statistics.bayes import bayes_error, bayes_threshold

_HEIGHT = 2.3  # inches
_FARTHEST = 6  # times D0; a longer axis would squeeze the bend of the curve


def draw_error_curve(
    surface: Surface, field: DisplacementField, error_rate: float, lang: str
) -> Spots:
    """Draw the Bayes error P(e) = Φ(-D/2), and each point at its Mahalanobis distance D.

    The part beyond the threshold D0 = -2 Φ⁻¹(error_rate), in which the Bayes rule flags a point, is
    shaded. Points near D0 are named first. Every point of `field` must have a D.
    """
    threshold, distances = bayes_threshold(error_rate), field.points["mahalanobis"].to_numpy()
    end = float(np.clip(distances.max(), max(2 * threshold, 6), max(_FARTHEST * threshold, 6)))
    beyond = int((distances > end).sum())
    distances = distances.clip(max=end)
    panel = Panel(complex(-0.025 * end, -0.06), complex(1.04 * end, 0.55), _HEIGHT)
    everywhere = panel.inches(distances + 1j * bayes_error(distances))
    rows = sheet.thinned(field, everywhere, 0.02)
    rows = rows[np.argsort(abs(distances[rows] - threshold), kind="stable")]  # named first
    shown, places = field.select(rows), everywhere[rows]
    x = np.linspace(0, end, 200)
    curve = panel.inches(x + 1j * bayes_error(x))
    corner = complex(threshold, error_rate)
    guides = panel.inches(
        np.array([[threshold - 1j, threshold + 1j], [complex(panel.low.real, error_rate), corner]])
    )
    heading = complex(guides[0, 0].real + 0.08, _HEIGHT - 0.2)
    obstacles = np.vstack([np.stack([curve[:-1], curve[1:]], 1), guides])
    obstacles[-2].imag = [0, _HEIGHT]
    placed = sheet.name_points(panel, shown, places, obstacles, most=45)

    limit = text("report_figure.threshold", lang, d0=threshold, error_rate=error_rate)
    legend = sheet.verdict_legend(field, lang)
    legend["P(e) = Φ(−D/2)"] = Line2D([], [], color=INK, linewidth=1)
    notes = [text("report_figure.beyond", lang, count=beyond, end=end)] * bool(beyond)
    notes += sheet.left_out(len(field), len(rows), len(placed), lang)
    sheet.lay_out(surface, [panel], legend, notes)

    panel.axes.axvspan(threshold, panel.high.real, color="#f5f0f0", linewidth=0, zorder=0)
    panel.lines(curve[None], color=INK, linewidth=1)
    panel.lines(guides, color=GREY, linewidth=0.8, linestyle="--")
    panel.text(heading, limit, size=8)
    panel.mark(shown, places, max(sheet.mark_size(len(shown)), 3.6))
    panel.write(placed)
    panel.axes.set_xlabel(text("report_figure.distance", lang))
    panel.axes.set_ylabel(text("report_figure.bayes_error", lang))
    return panel.spots(shown.points.index, places)
