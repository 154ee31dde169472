"""Projections for a network whose coordinates are geocentric or geographic."""

import numpy as np
from pyproj.crs import ProjectedCRS

from deformon.arrays import Floats
from deformon.coordinate_systems.located import Located
from deformon.coordinate_systems.systems import (
    USUAL_DATUM,
    Projected,
    datum_of,
    local_axes,
    parsed,
)

_REGIONAL = np.radians(5)  # within this of a map's centre, north is nearly up the page


def centre_of(places: Floats) -> tuple[Floats, float]:
    """The place in a network's middle, and the angle from there to its farthest point."""
    normals = local_axes(places)[:, :, 2]
    x, y, z = normals.mean(axis=0)
    # Rounded, so that the map's definition is short and does not hang on the order of the points.
    angles = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).round(6)
    centre = np.array([*angles, 0])
    return centre, np.arccos((normals @ local_axes(centre[None])[0, :, 2]).min().clip(-1, 1))


def projection(first: Located, method: str) -> str:
    """A projection on the first epoch's datum, as text."""
    datum = first.system.datum
    if datum.equals(datum_of(USUAL_DATUM)):
        return f"{method} +ellps=GRS80"
    conversion = parsed(f"{method} +ellps=GRS80").coordinate_operation
    return ProjectedCRS(conversion, f"{datum.name} / {method}", geodetic_crs=datum).to_wkt()


def map_projection(first: Located, flat: str, centre: Floats, reach: float) -> str:
    """The user's projection if there is one; else one on which north is up."""
    if (text := first.epoch.crs) and parsed(text).is_projected:
        grid = Projected(parsed(text))
        with np.errstate(invalid="ignore"):
            inside = np.isfinite(grid.coordinates(first.places)).all()
        if inside and (metric := grid.as_metric(text)):
            return metric
    if reach < _REGIONAL:
        return flat
    latitude = centre[1] if reach < np.pi / 4 else 0
    return projection(first, f"+proj=eqc +lon_0={centre[0]} +lat_ts={latitude}")
