"""Daily GNSS positions: the Nevada Geodetic Laboratory's .tenv3 and .tenv, and PBO's .pos."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from deformon.arrays import Floats, any_axis, diagonals
from deformon.language import printable
from deformon.options import ReadOptions
from deformon.readers.bulk_numbers import plain_bytes
from deformon.readers.stations.station import Station
from deformon.survey.axes import LOCAL_AXES
from deformon.survey.errors import DeformonError

_MJD_ZERO = np.datetime64("1858-11-17", "s")
_GNSS_ERA = (44244, 88069)  # modified Julian days: 1980 to 2100
_NO_VALUE = 99.999999
_NGL_ROW = re.compile(r"\s*\S+\s+\d\d[A-Za-z]{3}\d\d\s")
_PBO_ROW = re.compile(r"\s*\d{8}\s")
# The columns that are read, from 0. Each list ends with the sigmas of east, north and up, and the
# correlations east-north, east-up and north-up.
_TENV = [3, 6, 7, 8, *range(10, 16)]  # day; east, north, up
_TENV3 = [3, *range(6, 13), *range(14, 20)]  # day; meridian; each axis in whole metres and the rest
_POS = [2, 13, 12, 14, 16, 15, 17, 19, 18, 20, 21, 23, 22]  # day; place; east, north, up


@dataclass(frozen=True)
class _Rows:
    """The lines of a file from its first row of data on."""

    path: Path
    lines: list[str]
    first: int
    """The number of lines above them."""

    @property
    def width(self) -> int:
        return len(self.lines[0].split())

    def numbers(self, columns: list[int]) -> Floats:
        """Those columns, (T, len(columns)). Every line must have as many as the first."""
        if self.width <= max(columns):
            raise self._damaged(0)
        kinds = np.dtype([(str(i), "f8" if i in columns else "U1") for i in range(self.width)])
        try:
            table = np.loadtxt(self.lines, kinds, ndmin=1)
        except ValueError:
            for row, (_, line) in enumerate(self.filled):  # numpy's message is not for users
                try:
                    np.loadtxt([line], kinds)
                except ValueError:
                    raise self._damaged(row) from None
            raise
        values = np.column_stack([table[str(i)] for i in columns])
        values[values == _NO_VALUE] = np.nan
        days, sigmas, correlations = values[:, 0], values[:, -6:-3], values[:, -3:]
        wrong = any_axis(sigmas < 0) | any_axis(np.abs(correlations) > 1)
        wrong |= ~((days >= _GNSS_ERA[0]) & (days < _GNSS_ERA[1]))
        if (wrong := wrong | (np.abs(values) > 1e8).any(axis=1)).any():
            raise self._damaged(int(wrong.argmax()))
        return values

    @cached_property
    def filled(self) -> list[tuple[int, str]]:
        """Each row of data, with its line's number. Blank lines and comments are no rows."""
        numbered = enumerate(self.lines, self.first + 1)
        return [(number, line) for number, line in numbered if line.lstrip()[:1] not in "#"]

    def _damaged(self, row: int) -> DeformonError:
        return DeformonError("station_line_damaged", file=self.path, line=self.filled[row][0])


def read_station(path: Path, data: bytes, options: ReadOptions) -> Station:
    """The series in a file for which `program_of` says "stations"."""
    lines = plain_bytes(data, path, options.encoding).decode(errors="replace").splitlines()
    pbo = any("PBO Station Position" in line for line in lines[:5])
    first = next((i for i, x in enumerate(lines) if (_PBO_ROW if pbo else _NGL_ROW).match(x)), None)
    if first is None:
        raise DeformonError("station_no_values", file=path)
    rows = _Rows(path, lines[first:], first)
    if not pbo:
        return _ngl(rows)
    name = re.search(r"(?m)^\s*\d-character ID *: *(\S+)", "\n".join(lines[:first]))
    values = rows.numbers(_POS)
    longitude, latitude, height = values[0, 1:4]
    coordinates = values[:, 4:7] - np.nan_to_num(values[0, 4:7]) + [0, 0, height]
    place = (longitude, latitude)
    return _station(
        name[1] if name else printable(path.stem), "PBO pos", path, values, coordinates, place
    )


def _ngl(rows: _Rows) -> Station:
    name = rows.lines[0].split()[0]
    values = rows.numbers(_TENV if rows.width == 16 else _TENV3)
    for number, line in rows.filled:
        if line.split(None, 1)[0] != name:
            raise DeformonError("station_several", file=rows.path, line=number)
    if rows.width == 16:
        return _station(name, "NGL tenv", rows.path, values, values[:, 1:4], None)

    from pyproj import Geod

    meridian = values[:, 1]
    if (changed := meridian != meridian[0]).any():
        number = rows.filled[changed.argmax()][0]
        raise DeformonError("station_meridian_changes", file=rows.path, line=number)
    coordinates = values[:, 2:8:2] + values[:, 3:8:2]
    # North is counted along the meridian from the equator, and east from that meridian.
    east, north, _ = np.nan_to_num(np.fmax.reduce(coordinates)).round()
    ellipsoid = Geod(ellps="GRS80")
    place = ellipsoid.fwd(*ellipsoid.fwd(meridian[0], 0, 0, north)[:2], 90, east)[:2]
    return _station(name, "NGL tenv3", rows.path, values, coordinates - [east, north, 0], place)


def _station(
    name: str,
    format: str,
    path: Path,
    values: Floats,
    coordinates: Floats,
    place: tuple[float, float] | None,
) -> Station:
    """`values` starts with the modified Julian day, and ends with the precision."""
    dates = _MJD_ZERO + (values[:, 0] * 1440).round().astype("timedelta64[m]")
    # A day's solution is dated by the middle of its data, which differs from station to station.
    days = dates.astype("datetime64[D]")
    daily = len(np.unique(days)) == len(np.unique(dates))
    sigmas, correlations = values[:, -6:-3], np.ones((len(values), 3, 3))
    above = np.triu_indices(3, 1)
    correlations[:, *above] = correlations[:, *above[::-1]] = values[:, -3:]
    blocks = np.nan_to_num(correlations * sigmas[:, None] * sigmas[..., None])
    diagonals(blocks)[...] = sigmas**2
    dates = days if daily else dates
    return Station(name, path, dates, LOCAL_AXES, coordinates, blocks, place, format, gnss=True)
