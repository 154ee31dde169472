"""A DXF drawing in the site's coordinates, with layers for points, vectors and ellipses."""

import io
import re
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from ezdxf import units, zoom
from ezdxf.filemanagement import new

from deformon.language import text
from deformon.report.movements import Movements
from deformon.report.plain_text import printable
from deformon.report.writers.plan_export import PlanExport

_MOST_POINTS = 20_000
_LAYERS = {"POINTS": 7, "REFERENCE_POINTS": 7, "NAMES": 7, "VECTORS": 5, "ELLIPSES": 8, "LEGEND": 7}
_COLOURS = {"unstable": 1, "marginal": 30, "undetermined": 8}  # AutoCAD's colour index
_BY_LAYER = 256
_APPLICATION = "DEFORMON"


def write(movements: Movements, path: Path, lang: str, stream: BinaryIO) -> None:
    export = PlanExport.of(movements, path)
    drawing = new("R2010", units=units.M)
    size = export.spacing / 10
    drawing.header["$PDMODE"], drawing.header["$PDSIZE"] = 32, size / 2
    drawing.appids.add(_APPLICATION)
    # CAD programs take the characters that a TrueType font lacks from the system's others.
    drawing.styles.get("Standard").dxf.font = "arial.ttf"
    for name, colour in _LAYERS.items():
        drawing.layers.add(name, color=colour)
    space = drawing.modelspace()
    _add_points(space, export, size)

    places = export.movements.places
    low = complex(places.real.min(), places.imag.min()) - export.spacing * (1 + 1j)
    high = complex(places.real.max(), places.imag.max()) + export.spacing * (1 + 1j)
    lines = [export.scale_sentence(lang)]
    if export.left_out:
        lines.append(text("report.not_on_map", lang, points=export.left_out))
    if len(places) > _MOST_POINTS:
        lines.append(text("report.rows_left_out", lang, shown=_MOST_POINTS, total=len(places)))
    for row, line in enumerate(lines):
        _add_text(space, line, low - 2j * size * row, size, "LEGEND")
    zoom.window(space, _xy(low - 6j * size), _xy(high))
    content = io.StringIO()
    drawing.write(content)
    stream.write(drawing.encode(content.getvalue()))


def _add_points(space: Any, export: PlanExport, size: float) -> None:
    movements, tips = export.movements, export.tips
    names, places, verdicts = movements.points.index.tolist(), movements.places, movements.verdicts
    major, minor, angle = movements.ellipses()
    changes = {axis: movements.along(axis) for axis in movements.axes}
    heights = np.nan_to_num(movements.positions[:, 2]) if "up" in changes else 0 * places.real
    for i in np.sort(movements.by_urgency()[:_MOST_POINTS]):
        colour = {"color": _COLOURS.get(verdicts[i], _BY_LAYER)}
        layer = "REFERENCE_POINTS" if movements.reference[i] else "POINTS"
        point = space.add_point((*_xy(places[i]), heights[i]), {"layer": layer, **colour})
        data: list[tuple[int, Any]] = [(1000, printable(names[i])[:80]), (1000, verdicts[i])]
        for axis, change in changes.items():
            data += (
                []
                if np.isnan(change[i])
                else [(1000, movements.pattern.format(axis)), (1040, change[i])]
            )
        point.set_xdata(_APPLICATION, data)
        _add_text(space, names[i], places[i] + size * (0.5 + 0.5j), size, "NAMES")
        if shaft := tips[i] - places[i]:
            head = shaft * min(1 / 3, size / abs(shaft))
            corners = [_xy(tips[i] - head * side) for side in (0, 1 + 0.25j, 1 - 0.25j)]
            space.add_line(_xy(places[i]), _xy(tips[i]), {"layer": "VECTORS", **colour})
            space.add_solid(corners, {"layer": "VECTORS", **colour})
        if major[i]:
            axis_end = _xy(major[i] * export.metres_per_mm * np.exp(1j * angle[i]))
            ratio = np.clip(minor[i] / major[i], 1e-4, 1)
            space.add_ellipse(_xy(tips[i]), axis_end, ratio, dxfattribs={"layer": "ELLIPSES"})


def _add_text(space: Any, words: str, place: complex, height: float, layer: str) -> None:
    """CAD reads %%d as a degree sign, ^J as a control character and \\U+ as a code point."""
    words = printable(words).replace("^", "^ ").replace("\\U+", "\\U+005CU+")
    words = re.sub("%{2,}", lambda run: "%%%" * len(run[0]), words)
    space.add_text(words, height=height, dxfattribs={"layer": layer, "insert": _xy(place)})


def _xy(place: complex) -> tuple[float, float]:
    return place.real, place.imag
