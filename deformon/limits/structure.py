"""Each point's directions in the plan, from the shape of its structure.

Places and directions are complex numbers, east + i north, so that -i turns one to its right.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deformon.arrays import Floats
from deformon.project.structure import Structure
from deformon.survey.errors import DeformonError, listed

_ON_IT = 0.5  # metres from a centre or a line, within which a point's side of it is unsure
_REMOTE = 20_000  # metres; no structure lies so far from its marks
_SWAPPED = 20  # times nearer with east and north exchanged
_AT_ONCE = 1_000_000  # points times segments


class Bearings(NamedTuple):
    """Of n points; NaN for those without a place in the plan."""

    components: tuple[Any, Any]
    """Unit vectors, in the order of the shape's `COMPONENTS`."""
    chainage: Floats | None = None
    offset: Floats | None = None


def bearings_of(structure: Structure, vertices: Any, places: Any, names: pd.Index) -> Bearings:
    """The directions at the points' `places`, for a structure with these `vertices`."""
    if structure.bearing is not None:
        along = np.full(len(places), 1j * np.exp(-1j * np.radians(structure.bearing)))
        return Bearings((along, -1j * along))
    _refuse_remote(structure, vertices, places)
    if structure.shape == "centre":
        outwards = places - vertices[0]
        if (unsure := np.abs(outwards) < _ON_IT).any():
            raise DeformonError(
                "at_the_centre", place=structure.place, points=listed(names[unsure])
            )
        radial = outwards * (1 / np.abs(outwards))
        return Bearings((radial, -1j * radial))

    closed = structure.shape == "outline"
    corners = np.append(vertices, vertices[: int(closed)])
    corners = corners[np.abs(np.diff(corners, prepend=np.inf)) > 1e-6]
    area = ((corners[:-1] - corners[0]).conj() * (corners[1:] - corners[0])).imag.sum()
    if len(corners) < 2 or (closed and abs(area) < 1e-3):
        raise DeformonError("structure_degenerate", place=structure.place)
    along, chainage, offset = _nearest(corners, places, closed=closed)
    if structure.shape == "alignment":
        return Bearings((along, -1j * along), chainage + structure.start_chainage, offset)
    if closed:  # the inside lies to the left of an outline that runs anticlockwise
        return Bearings((1j * np.sign(area) * along, along))
    if (unsure := np.abs(offset) < _ON_IT).any():
        raise DeformonError("on_the_line", place=structure.place, points=listed(names[unsure]))
    return Bearings((1j * np.sign(offset) * along, along))


def _nearest(corners: Any, places: Any, *, closed: bool) -> tuple[Any, Floats, Floats]:
    """At each place's foot on a polyline: its direction, the chainage, and the offset to the right.

    A place whose foot is a corner takes the mean direction of the two segments. An open line runs
    on straight beyond its ends.
    """
    lengths = np.abs(np.diff(corners))
    units = np.diff(corners) / lengths
    segment = np.zeros(len(places), dtype=np.intp)
    step = max(_AT_ONCE // len(units), 1)
    for start in range(0, len(places), step):
        local = (places[start : start + step, None] - corners[:-1]) * units.conj()
        beyond = local.real - local.real.clip(0, lengths)
        segment[start : start + step] = (beyond**2 + local.imag**2).argmin(axis=1)
    local = (places - corners[segment]) * units[segment].conj()
    # Points on a corner were seldom typed to the millimetre.
    turn = (local.real > lengths[segment] - 0.01).astype(np.intp) - (local.real < 0.01)
    other = (segment + turn) % len(units) if closed else (segment + turn).clip(0, len(units) - 1)
    along = units[segment] + units[other]
    along = np.exp(1j * np.angle(np.where(np.abs(along) > 1e-9, along, units[segment])))
    run = np.where(other == segment, local.real, local.real.clip(0, lengths[segment]))
    aside = (places - corners[segment] - run * units[segment]) * along.conj()
    chainage = np.append(0, lengths.cumsum())[segment] + run
    return (
        np.where(np.isnan(places), np.nan, along),
        chainage,
        -np.copysign(np.abs(aside), aside.imag),
    )


def _refuse_remote(structure: Structure, vertices: Any, places: Any) -> None:
    """North before east, or another grid, would give every point a wrong direction."""
    if not len(known := places[~np.isnan(places)]):
        return
    middle, size = known.mean(), np.abs(known - known.mean()).max()
    size = max(size, np.abs(vertices - vertices.mean()).max(), 10)
    distance, swapped = (np.abs(each - middle).min() for each in (vertices, 1j * vertices.conj()))
    if distance > max(_SWAPPED * swapped, 3 * size) or distance > max(_REMOTE, 3 * size):
        east, north = middle.real, middle.imag
        raise DeformonError(
            "structure_remote", place=structure.place, metres=distance, east=east, north=north
        )
