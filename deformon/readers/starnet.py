"""The listing that STAR*NET writes for an adjustment with error propagation."""

import math
import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deformon.arrays import Floats
from deformon.options import ReadOptions
from deformon.readers.input_file import decode
from deformon.readers.tables.ellipses import sigmas_and_correlation
from deformon.survey.covariance import PointCovariance
from deformon.survey.epoch import Epoch, Source
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note
from deformon.survey.units import METRES_PER_UNIT

_UNITS = {
    "meters": "m",
    "centimeters": "cm",
    "millimeters": "mm",
    "feetint": "ft",
    "feetus": "us-ft",
}
_AXES = {"N": "north", "E": "east", "Elev": "up"}
_NUMBER = r"-?\d{1,12}\.\d{1,12}"
_AZIMUTH = r"\d{1,3}-\d\d|\d{1,3}\.\d{1,12}"  # degrees and minutes, or gons
_LEVELS = "Adjusted Elevations and Error Propagation"
_SIGMAS = "Station Coordinate Standard Deviations"
_ELLIPSES = "Station Coordinate Error Ellipses"


@dataclass(frozen=True)
class _ListingTable:
    """The lines from a table's header to the end of the listing."""

    title: str
    unit: str
    lines: list[str]

    @property
    def axes(self) -> list[str]:
        axes = [_AXES[word] for word in self.lines[0].split() if word in _AXES]
        if sorted(axes) not in (["up"], ["east", "north"], ["east", "north", "up"]):
            raise DeformonError("starnet_columns", title=self.title)
        return axes

    def rows(self, *fields: str) -> dict[str, tuple[str, ...]]:
        """The fields that follow each station's name."""
        pattern = re.compile(r"(\S.{0,60}?)" + "".join(rf"\s+({f})" for f in fields) + r"(?!\S)")
        rows: dict[str, tuple[str, ...]] = {}
        for previous, line in zip(self.lines, self.lines[1:], strict=False):
            if match := pattern.match(line):
                if rows.setdefault(match[1], values := match.groups()[1:]) is not values:
                    raise DeformonError(
                        "starnet_station_repeated", title=self.title, point=match[1]
                    )
            elif line and (rows or re.search(r"\d", line)):
                if rows and not previous and not re.search(_NUMBER, line):
                    return rows
                raise DeformonError("starnet_line_damaged", text=line[:80], title=self.title)
        if self.title != _ELLIPSES:  # the only one that can end a listing
            raise DeformonError("starnet_cut_off", title=self.title)
        return rows

    def metres(self, columns: int) -> tuple[list[str], Floats]:
        rows = self.rows(*[_NUMBER] * columns)
        return list(rows), np.array(list(rows.values()), dtype=float) * METRES_PER_UNIT[self.unit]


def read(path: Path, data: bytes, options: ReadOptions) -> Epoch:
    """Read the adjusted stations. Sideshots have no precision, and are left out."""
    lines = [line.strip() for line in decode(data, path, options.encoding).splitlines()]
    text = "\n".join(lines)
    notes = []
    if any(line.startswith(_LEVELS) for line in lines):
        table = _table(lines, _LEVELS)
        names, values = table.metres(2)
        coordinates, blocks = values[:, :1], values[:, 1:, None] ** 2
    else:
        table = _table(lines, "Adjusted Coordinates")
        names, coordinates = table.metres(len(table.axes))
        blocks = _blocks(lines, names, table.axes)
        if len(table.axes) > 1 and (lacking := _correlate(blocks, lines, names)):
            notes.append(Note.about("starnet_no_ellipse", np.array(lacking), file=path.name))

    dof = float(_find(r"Number of Redundant Obs *= *(\d{1,12})$", text) or 0)
    squares = float(_find(rf"^Total +\d+ +({_NUMBER}) +{_NUMBER}$", text) or 0)
    variance_factor = squares / dof if dof and squares else None
    # STAR*NET applies the error factor itself only when the chi-square test fails on the high side.
    scaled = re.search(r"Exceeded Upper Bound|Scaled by Total Error Factor", text)
    if variance_factor and not scaled:
        blocks *= variance_factor
    details = {
        "unit": table.unit,
        "columns": ", ".join(table.axes),
        "coordinate system": _find(r"^Coordinate System +: *(.+)", text),
        "run date": _find(r"^Run Date: *(.+)", text),
        "error factor": "applied by STAR*NET" if scaled else "applied on reading",
    }
    return Epoch(
        names,
        coordinates,
        blocks,
        axes=table.axes,
        datum="fixed",
        dof=dof if variance_factor else None,
        variance_factor=variance_factor,
        crs=options.crs,
        gnss=bool(_find(r"^(GPS Deltas) +\d", text)),
        source=Source(
            str(path), (path,), "STAR*NET listing", {k: v for k, v in details.items() if v}
        ),
        notes=notes,
    )


def _find(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else ""


def _table(lines: list[str], title: str) -> _ListingTable:
    for index, line in enumerate(lines):
        if heading := re.fullmatch(rf"{title} \((\w+)\)", line):
            if heading[1].lower() not in _UNITS:
                raise DeformonError("starnet_unit", unit=heading[1])
            for header in range(index + 1, min(index + 12, len(lines))):
                if re.match(r"Station\s\s", lines[header]):
                    return _ListingTable(title, _UNITS[heading[1].lower()], lines[header:])
    raise DeformonError("starnet_table_missing", title=title)


def _blocks(lines: list[str], names: list[str], axes: list[str]) -> Floats:
    """Each station's variances. The tables list the stations in different orders."""
    table = _table(lines, _SIGMAS)
    if table.axes != axes:
        raise DeformonError("starnet_columns_differ", title=table.title)
    sigmas = dict(zip(*table.metres(len(axes)), strict=True))
    _check_listed(names, sigmas, _SIGMAS)
    return PointCovariance.from_sigmas(np.array([sigmas[name] for name in names])).blocks


def _correlate(blocks: Floats, lines: list[str], names: list[str]) -> list[str]:
    """Add the correlation of east and north. Returns the free stations that the ellipses omit.

    `.ELLIPSE` limits their table to some stations, so only what follows shows that it is whole.
    """
    ended = any(line.startswith(("Elapsed Time", "Relative Error Ellipses")) for line in lines)
    if ended and not any(line.startswith(_ELLIPSES) for line in lines):
        return []
    ellipses = _table(lines, _ELLIPSES).rows(_NUMBER, _NUMBER, _AZIMUTH)
    if not ended or ellipses.keys() - set(names):  # other names are no selection of these
        _check_listed(names, ellipses, _ELLIPSES)
    rows = (ellipses.get(name, ("0", "0", "0")) for name in names)
    shapes = [(float(a), float(b), _radians(t)) for a, b, t in rows]
    # An ellipse's shape gives the correlation, whatever its confidence level.
    _, _, correlations = sigmas_and_correlation(*np.array(shapes).T)
    scales = np.sqrt(blocks[:, 0, 0] * blocks[:, 1, 1])
    blocks[:, 0, 1] = blocks[:, 1, 0] = correlations * scales
    return [name for name, free in zip(names, scales, strict=True) if free and name not in ellipses]


def _check_listed(names: list[str], rows: Container[str], title: str) -> None:
    if missing := [name for name in names if name not in rows]:
        raise DeformonError("starnet_station_missing", points=listed(missing), title=title)


def _radians(azimuth: str) -> float:
    degrees, _, minutes = azimuth.partition("-")
    return math.radians(float(degrees) + float(minutes) / 60 if minutes else 0.9 * float(azimuth))
