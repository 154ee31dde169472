"""The panels of the map: where on the paper each point, arrow and ellipse comes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deformon.report.figures import sheet, site
from deformon.report.figures.sheet import Panel
from deformon.report.movements import Movements, round_down

_TALLEST, _ALL_STRIPS = 4.8, 7.6  # inches
_MARGIN = 0.28  # around what is drawn, for the names


@dataclass
class View:
    """A panel and the points in it."""

    panel: Panel
    movements: Movements
    places: Any
    turns: Any
    """For each point, from directions on the ground to those on the paper."""
    compass: complex
    north: complex = 1j


def whole_view(movements: Movements, scale: float, reach: float) -> View:
    """North up, as large as leaves room for the vectors and ellipses."""
    places = movements.places - site.middle(movements.places)
    tips = clipped(movements.vectors, reach) * scale
    radii = np.minimum(movements.ellipses().major, reach) * scale
    room = complex(sheet.WIDTH, _TALLEST if len(places) > 6 else 3.0) - 2 * _MARGIN * (1 + 1j)
    per_metre = room.real / (abs(site.extent(places)) or 1) * 2
    while True:
        ends = places * per_metre + tips
        drawn = np.concatenate(
            [places * per_metre, ends + radii * (1 + 1j), ends - radii * (1 + 1j)]
        )
        size = site.extent(drawn)
        if (excess := max(size.real / room.real, size.imag / room.imag)) <= 1:
            break
        per_metre /= excess * 1.01
    height = max(size.imag + 2 * _MARGIN, 2.4)
    centre = site.middle(movements.places) + site.middle(drawn) / per_metre
    half = complex(sheet.WIDTH, height) / 2 / per_metre
    panel = Panel(centre - half, centre + half, height)
    corners = np.array([1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j])
    corners = corners.real * (sheet.WIDTH / 2 - 0.26) + 1j * corners.imag * (height / 2 - 0.28)
    clearance = abs(corners[:, None] - (drawn - site.middle(drawn))).min(axis=1).clip(max=0.45)
    compass = corners[clearance.argmax()] + complex(sheet.WIDTH, height) / 2
    return View(panel, movements, panel.inches(movements.places), np.ones(len(places)), compass)


def strip_views(
    movements: Movements, strips: list[site.Strip], longest: float
) -> tuple[list[View], float]:
    """One scale for all strips, and the factor by which it is larger across than along."""
    sizes = np.array([site.extent(strip.places) for strip in strips])
    margin = longest + (0.12 if len(strips) == 1 else 0.02)
    per_metre = (sheet.WIDTH - 2 * margin - 0.3) / (sizes.real.max() or 1)
    band = min(_ALL_STRIPS / len(strips) - 0.28 - 2 * margin, 1.9)
    width = sizes.imag.max() * per_metre
    per_metre *= min(1, band / (width or band))
    # Points in one line differ across it by chance, which is not worth enlarging.
    stretch = _whole_factor(band / width) if sizes.imag.max() > 0.5 else 1.0
    height = sizes.imag.max() * per_metre * stretch + 2 * margin
    views = []
    for strip in strips:
        span = complex(sheet.WIDTH, height / stretch) / per_metre
        low = complex(
            strip.places.real.min() - margin / per_metre,
            site.middle(strip.places).imag - span.imag / 2,
        )
        panel = Panel(low, low + span, height, below=0.2)
        points, places = movements.select(strip.rows), panel.inches(strip.places)
        compass, north = (
            complex(panel.width - 0.26, height - 0.28),
            1j * strip.turns[places.real.argmax()],
        )
        views.append(View(panel, points, places, strip.turns, compass, north))
    return views, stretch


def _whole_factor(most: float) -> float:
    return float(max(1, int(most))) if most < 10 else round_down(most)


def thinned_view(view: View) -> View:
    rows = sheet.thinned(view.movements, view.places, 0.17)
    return replace(
        view,
        movements=view.movements.select(rows),
        places=view.places[rows],
        turns=view.turns[rows],
    )


def clipped(vectors: Any, reach: float) -> Any:
    return vectors * reach / np.maximum(abs(vectors), reach)


def shapes(view: View, scale: float, reach: float) -> tuple[Any, Any]:
    """The tips of the arrows, and the ellipses around them."""
    tips = view.places + clipped(view.movements.vectors, reach) * scale * view.turns
    return tips, tips[:, None] + view.movements.ellipses().outlines() * scale * view.turns[:, None]
