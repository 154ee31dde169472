"""The panels of the map: where on the paper each point, arrow and ellipse comes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deformon.plot import sheet, site
from deformon.plot.displacements import DisplacementField, round_down
from deformon.plot.sheet import Panel

_TALLEST, _ALL_STRIPS = 4.8, 7.6  # inches
_MARGIN = 0.28  # around what is drawn, for the names


@dataclass
class View:
    """A panel of the map and the n points in it. Places and directions are complex numbers.

    places: of the points, (n,), in inches from the panel's lower left corner.
    rotations: (n,), of length 1. Times a direction on the ground, it gives that on the paper.
    compass: where the north arrow stands, in inches.
    north: the direction of north on the paper, at the north arrow.
    """

    panel: Panel
    field: DisplacementField
    places: Any
    rotations: Any
    compass: complex
    north: complex = 1j

    def thinned(self) -> "View":
        """The view with its points in order of urgency; of a crowd, one for each 0.17 inches."""
        rows = sheet.thinned(self.field, self.places, 0.17)
        places, rotations = self.places[rows], self.rotations[rows]
        return replace(self, field=self.field.select(rows), places=places, rotations=rotations)

    def shapes(self, scale: float, reach: float) -> tuple[Any, Any]:
        """The tips of the arrows, (n,), and the ellipses around them, (n, corners), in inches."""
        tips = self.places + clipped(self.field.vectors, reach) * scale * self.rotations
        outlines = self.field.ellipses().outlines() * scale * self.rotations[:, None]
        return tips, tips[:, None] + outlines


def whole_view(field: DisplacementField, scale: float, reach: float) -> View:
    """The site in one panel with north up, as large as leaves room for arrows and ellipses.

    `scale` is in inches for each mm of displacement, and arrows are cut at `reach` mm. The north
    arrow takes the corner that is farthest from all that is drawn.
    """
    places = field.places - site.middle(field.places)
    tips = clipped(field.vectors, reach) * scale
    radii = np.minimum(field.ellipses().major, reach) * scale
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
    centre = site.middle(field.places) + site.middle(drawn) / per_metre
    half = complex(sheet.WIDTH, height) / 2 / per_metre
    panel = Panel(centre - half, centre + half, height)
    corners = np.array([1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j])
    corners = corners.real * (sheet.WIDTH / 2 - 0.26) + 1j * corners.imag * (height / 2 - 0.28)
    clearance = abs(corners[:, None] - (drawn - site.middle(drawn))).min(axis=1).clip(max=0.45)
    compass = corners[clearance.argmax()] + complex(sheet.WIDTH, height) / 2
    return View(panel, field, panel.inches(field.places), np.ones(len(places)), compass)


def strip_views(
    field: DisplacementField, strips: list[site.Strip], longest: float
) -> tuple[list[View], float]:
    """A panel for each strip of a corridor, and the factor by which widths are enlarged.

    All strips have one scale. `longest` is the longest arrow in inches, which sets the margins.
    """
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
        left = strip.places.real.min() - margin / per_metre
        low = complex(left, site.middle(strip.places).imag - span.imag / 2)
        panel = Panel(low, low + span, height, below=0.2)
        places, compass = panel.inches(strip.places), complex(sheet.WIDTH - 0.26, height - 0.28)
        north = 1j * strip.rotations[places.real.argmax()]
        views.append(View(panel, field.select(strip.rows), places, strip.rotations, compass, north))
    return views, stretch


def _whole_factor(most: float) -> float:
    """The largest easy factor up to `most`: a whole number below 10, then 10, 20, 50, ..."""
    return float(max(1, int(most))) if most < 10 else round_down(most)


def clipped(vectors: Any, reach: float) -> Any:
    """Complex vectors, with those longer than `reach` shortened to it."""
    return vectors * reach / np.maximum(abs(vectors), reach)
