"""Projections for a network whose coordinates are geocentric or geographic."""

import numpy as np
from pyproj import CRS
from pyproj.crs import ProjectedCRS

from deformon.arrays import Floats
from deformon.coordinate_systems.systems import (
    USUAL_DATUM,
    WGS84,
    Projected,
    datum_of,
    local_axes,
    parsed,
    shifted,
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


def projection(datum: CRS, method: str) -> str:
    """A projection on a datum, as text."""
    if datum.equals(datum_of(USUAL_DATUM)):
        return f"{method} +ellps=GRS80"
    conversion = parsed(f"{method} +ellps=GRS80").coordinate_operation
    return ProjectedCRS(conversion, f"{datum.name} / {method}", geodetic_crs=datum).to_wkt()


def stereographic(datum: CRS, centre: Floats) -> str:
    return projection(datum, f"+proj=stere +lon_0={centre[0]} +lat_0={centre[1]}")


def map_projection(places: Floats, datum: CRS, wanted: str | None) -> str:
    """The `wanted` projection if the places lie in it; else one on which north is up."""
    if wanted and parsed(wanted).is_projected:
        grid = Projected(parsed(wanted))
        with np.errstate(invalid="ignore"):
            inside = np.isfinite(grid.coordinates(places)).all()
        if inside and (metric := grid.as_metric(wanted)):
            return metric
    centre, reach = centre_of(places)
    if reach < _REGIONAL:
        return stereographic(datum, centre)
    latitude = centre[1] if reach < np.pi / 4 else 0
    return projection(datum, f"+proj=eqc +lon_0={centre[0]} +lat_ts={latitude}")


def on_a_map(degrees: Floats, wanted: str | None) -> tuple[Floats, str]:
    """East and north in metres, (n, 2), for longitudes and latitudes in ITRF; and their system."""
    places = np.pad(degrees, ((0, 0), (0, 1)))
    crs = map_projection(places, datum_of(USUAL_DATUM), wanted)
    grid = Projected(parsed(crs))
    return grid.coordinates(shifted(places, datum_of(parsed(WGS84)), grid.datum))[:, :2], crs
