"""Projections for a network whose coordinates are geocentric or geographic."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from pyproj import CRS
from pyproj.crs import BoundCRS, ProjectedCRS

from deformon.arrays import Floats
from deformon.coordinate_systems.systems import (
    USUAL_DATUM,
    WGS84,
    Projected,
    datum_of,
    local_axes,
    parsed,
    shift_is_ballpark,
    shifted,
)
from deformon.survey.notes import Note

_REGIONAL = np.radians(5)  # within this of a map's centre, north is nearly up the page
_GRS80_AXIS = 6378137
_SAME_FRAME = 1e-4  # degrees, or 11 m: more than plate motion has parted any frame from ITRF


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


@dataclass(frozen=True)
class Chart:
    """The grid of a map, for places on a `datum` that need not be the grid's own."""

    crs: str
    datum: CRS

    @classmethod
    def of(cls, places: Floats, datum: CRS, wanted: str | None) -> "Chart":
        """The `wanted` projection if the places lie in it; else one on which north is up."""
        if wanted and parsed(wanted).is_projected:
            metric = Projected(parsed(wanted)).as_metric(wanted)
            with np.errstate(invalid="ignore"):
                if metric and np.isfinite(cls(metric, datum).coordinates(places)).all():
                    return cls(metric, datum)
        centre, reach = centre_of(places)
        if reach < _REGIONAL:
            return cls(stereographic(datum, centre), datum)
        latitude = centre[1] if reach < np.pi / 4 else 0
        return cls(projection(datum, f"+proj=eqc +lon_0={centre[0]} +lat_ts={latitude}"), datum)

    def coordinates(self, places: Floats) -> Floats:
        """East and north in the grid, in metres, and the places' own heights, (n, 3)."""
        grid = Projected(parsed(self.crs))
        if self.datum.equals(grid.datum):
            return grid.coordinates(places)
        on_its_datum = shifted(places, self.datum, _with_its_shift(parsed(self.crs)))
        return np.column_stack([grid.coordinates(on_its_datum)[:, :2], places[:, 2]])

    def notes(self, places: Floats) -> list[Note]:
        """A warning if the places cannot be taken to the grid's datum."""
        own = datum_of(parsed(self.crs))
        if self.datum.equals(own) or not is_ballpark(self.crs, places[0]):
            return []
        return [Note("map_ballpark", {"datum": own.name})]


def on_a_map(degrees: Floats, wanted: str | None) -> tuple[Floats, str, list[Note]]:
    """East and north in metres, (n, 2), for longitudes and latitudes in ITRF; and their system."""
    places = np.pad(degrees, ((0, 0), (0, 1)))
    chart = Chart.of(places, datum_of(parsed(WGS84) if wanted else USUAL_DATUM), wanted)
    return chart.coordinates(places)[:, :2], chart.crs, chart.notes(places)


def is_ballpark(crs: str, place: Floats) -> bool:
    """Whether a grid lies off WGS 84 at a longitude and latitude by a shift that PROJ lacks."""
    if not is_classical_grid(crs):
        return False
    return shift_is_ballpark(place, datum_of(parsed(WGS84)), _with_its_shift(parsed(crs)))


@cache
def is_classical_grid(text: str) -> bool:
    """Whether it is a projection on a datum that is not centred on the Earth, as ITRF is."""
    crs = parsed(text)
    if not crs.is_projected:
        return False
    if crs.ellipsoid is None or crs.ellipsoid.semi_major_metre != _GRS80_AXIS:
        return True
    west, south, _, north = crs.area_of_use.bounds if crs.area_of_use else (0, 0, 0, 0)
    place = np.array([[west + 0.5, (south + north) / 2, 0]])
    shift = shifted(place, datum_of(parsed(WGS84)), _with_its_shift(crs)) - place
    return bool(np.abs(shift[0, :2]).max() > _SAME_FRAME)


def _with_its_shift(crs: CRS) -> CRS:
    """A system's datum, with any shift to WGS 84 that its definition gives, as +towgs84 does."""
    if crs.is_bound and crs.coordinate_operation:
        return BoundCRS(datum_of(crs), crs.target_crs, crs.coordinate_operation)
    return datum_of(crs)
