"""Bring epochs into one Cartesian frame in metres, whatever system their files are in.

pyproj takes longer to load than a small comparison takes to run, so it is used only where needed.
"""

import re
from collections.abc import Sequence

from deformon.arrays import Floats
from deformon.coordinate_systems.bare_axes import stated_grid
from deformon.coordinate_systems.frame import Frame
from deformon.survey.axes import ALONG_AXES, BARE_AXES, LOCAL_AXES
from deformon.survey.epoch import Epoch

__all__ = ["Frame", "common_frame", "local_to_geocentric", "metres_per_unit", "satellite_crs"]

# The EPSG codes of much-used grids that run east and north in metres.
PLAIN_GRIDS = (
    *(range(32601, 32661), range(32701, 32761)),  # WGS 84 / UTM
    *(range(25828, 25838), range(26901, 26924)),  # ETRS89 and NAD83 / UTM
    *(range(4491, 4555), range(2327, 2443)),  # China: CGCS2000, Xi'an 1980 and Beijing 1954
    *(range(7846, 7860), range(28348, 28359), range(31466, 31470)),  # Australia, Germany
    (2056, 2154, 2193, 5514, 27700, 28992),
)


def common_frame(epochs: Sequence[Epoch], *, tied: bool) -> Frame:
    """Put epochs into the first one's frame. `tied`: reference points will fix the datum.

    That is its grid if it is projected, and else a frame at the network's centre.
    """
    stated = {epoch.crs for epoch in epochs if epoch.crs}
    local = all(set(epoch.axes) <= {*LOCAL_AXES, *BARE_AXES, *ALONG_AXES} for epoch in epochs)
    if local and len(stated) <= 1 and all(map(_is_plain_grid, stated)):
        return Frame(tuple(epochs), stated_grid(epochs))
    from deformon.coordinate_systems.conversion import converted_frame

    return converted_frame(epochs, tied=tied)


def metres_per_unit(crs: str | None) -> float:
    """The length of a projection's unit: what a table's coordinates are in if it states no unit.

    >>> metres_per_unit("EPSG:2222")
    0.3048
    """
    if not crs or _is_plain_grid(crs):
        return 1.0
    from deformon.coordinate_systems.systems import horizontal, parsed

    system = horizontal(parsed(crs))
    return 1.0 if system.is_geographic else system.axis_info[0].unit_conversion_factor


def satellite_crs(given: str | None) -> str | None:
    """The system of positions that are in ITRF or a frame like it, if the user has `given` one.

    A grid on such a frame, as UTM on ETRS89 is, names their datum. A grid on a classical datum,
    which lies tens of metres away, only says how to draw maps.

    >>> satellite_crs("EPSG:25832"), satellite_crs("EPSG:27700")
    ('EPSG:25832', 'EPSG:4979')
    """
    if not given:
        return None
    from deformon.coordinate_systems.maps import is_classical_grid
    from deformon.coordinate_systems.systems import WGS84

    return WGS84 if is_classical_grid(given) else given


def local_to_geocentric(positions: Floats) -> Floats:
    """Matrices (n, 3, 3) that turn east, north, up at geocentric positions to geocentric axes."""
    from deformon.coordinate_systems.systems import USUAL_DATUM, Cartesian, local_axes

    return local_axes(Cartesian(USUAL_DATUM).places(positions))


def _is_plain_grid(crs: str) -> bool:
    code = re.fullmatch(r"(?i)(?:EPSG:)?(\d{4,5})", crs)
    return code is not None and any(int(code[1]) in codes for codes in PLAIN_GRIDS)
