"""How a site lies on the paper: north up, or if it is long and narrow, in strips along it."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from deformon.arrays import Integers, Mask

_SLENDER = 2.5  # length over width
_POINTS_PER_STRIP, _MOST_STRIPS = 45, 5
_FEWEST, _FEWEST_FOR_CURVE = 5, 12
REGIONAL = 200_000
"""Metres across, beyond which points are a network on a map and no longer a site."""


@dataclass(frozen=True)
class Strip:
    rows: Integers
    places: Any
    """Distance along the site + i distance to the left of it, in metres."""
    turns: Any
    """For each point, what multiplies a direction on the ground to give it on the paper."""


def strips(places: Any) -> list[Strip]:
    """Pieces of a corridor, each turned and straightened on its own; none for other sites."""
    direction = _direction(places)
    if direction is None or len(places) < _FEWEST or abs(extent(places)) > REGIONAL:
        return []
    if ((places[-1] - places[0]) / direction).real < 0:  # files tend to follow the chainage
        direction = -direction
    along = (places / direction).real
    count = min(ceil(len(places) / _POINTS_PER_STRIP), _MOST_STRIPS)
    pieces = np.minimum((along - along.min()) / np.ptp(along) * count, count - 1).astype(int)
    found: list[Strip] = []
    for piece in np.unique(pieces):
        rows = np.flatnonzero(pieces == piece)
        own = _direction(places[rows]) or direction
        alignment = (own / direction).real
        turn = 1 / (own * np.sign(alignment) if abs(alignment) > 0.5 else direction)
        straight, bends = _straightened((places[rows] - places[rows].mean()) * turn)
        start, first = 0.0, straight.real.argmin()
        if found:
            before = found[-1]
            gap = places[rows[first]] - places[before.rows[before.places.real.argmax()]]
            start = before.places.real.max() + (gap * turn * bends[first]).real
        found.append(Strip(rows, straight - straight.real.min() + start, turn * bends))
    return found


def _straightened(places: Any) -> tuple[Any, Any]:
    """Places along and across a parabola through them, and the turn that this gives each.

    A curve would use up the room across the paper. Without a clear one, nothing changes.
    """
    x, y = places.real, places.imag
    if len(np.unique(x)) >= _FEWEST_FOR_CURVE:
        line = np.polynomial.Polynomial.fit(x, y, 2)
        if np.ptp(y - line(x)) < 0.7 * np.ptp(y):
            slope, grid = line.deriv(), np.linspace(x.min(), x.max(), 200)
            bends = np.exp(-1j * np.arctan(slope(x)))
            arcs = np.cumsum(np.hypot(1, slope(grid))) * (grid[1] - grid[0])
            return np.interp(x, grid, arcs) + 1j * (y - line(x)) * bends, bends
    return places, np.ones(len(places), dtype=complex)


def core(places: Any) -> Mask | None:
    """The points of a small site, where far reference points would shrink it to a blot."""
    distances = abs(places - complex(np.median(places.real), np.median(places.imag)))
    near = distances <= 3 * np.median(distances)
    small = near.sum() >= 4 and 0 < distances[near].max() < distances.max() / 4
    return np.asarray(near) if small else None


def extent(places: Any) -> complex:
    return complex(np.ptp(places.real), np.ptp(places.imag))


def middle(places: Any) -> complex:
    return complex(places.real.min(), places.imag.min()) + extent(places) / 2


def _direction(places: Any) -> complex | None:
    """Of a slender site's principal axis."""
    centred = places - places.mean()
    direction = complex(np.exp(0.5j * np.angle(np.sum(centred**2))))
    size = extent(centred / direction)
    return direction if size.real > _SLENDER * size.imag else None
