"""How a site lies on the paper: north up, or if it is long and narrow, in strips along it."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from deformon.arrays import Integers, Mask

_SLENDER = 2.5  # length over width
_POINTS_PER_STRIP, _MOST_STRIPS = 45, 5


@dataclass(frozen=True)
class Strip:
    rows: Integers
    places: Any
    """Distance along the site + i distance to the left of it, in metres."""
    turn: complex
    """Multiplies a direction on the ground to give it on the paper."""


def strips(places: Any) -> list[Strip]:
    """Pieces of a corridor, each turned on its own so that curves fit; none for other sites."""
    direction = _direction(places)
    if direction is None:
        return []
    along = (places / direction).real
    count = min(ceil(len(places) / _POINTS_PER_STRIP), _MOST_STRIPS)
    pieces = np.minimum((along - along.min()) / np.ptp(along) * count, count - 1).astype(int)
    found: list[Strip] = []
    for piece in np.unique(pieces):
        rows = np.flatnonzero(pieces == piece)
        own = _direction(places[rows]) or direction
        alignment = (own / direction).real
        turn = 1 / (own * np.sign(alignment) if abs(alignment) > 0.5 else direction)
        turned = (places[rows] - places[rows].mean()) * turn
        start = 0.0
        if found:
            before = found[-1]
            last, first = before.rows[before.places.real.argmax()], rows[turned.real.argmin()]
            start = before.places.real.max() + ((places[first] - places[last]) * turn).real
        found.append(Strip(rows, turned - turned.real.min() + start, complex(turn)))
    return found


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
