"""One station's series, and the epochs that several stations make together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from deformon.arrays import Floats, any_axis, diagonals
from deformon.survey.covariance import PointCovariance
from deformon.survey.epoch import Epoch, Source
from deformon.survey.epoch_checks import ordered_axes
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note

_OWN_ZERO = 1.0  # metres


@dataclass(frozen=True, eq=False)
class Station:
    """The readings of one point on T dates and k axes."""

    name: str
    path: Path
    dates: np.ndarray
    """(T,), as datetime64, in any order."""
    axes: tuple[str, ...]
    coordinates: Floats
    """(T, k), in metres from any origin; NaN where there is no value."""
    blocks: Floats | None = None
    """Each date's covariance, (T, k, k), in m²."""
    place: tuple[float, float] | None = None
    """The longitude and latitude, in degrees, at which east and north are zero."""
    format: str = "table"
    gnss: bool = False
    notes: tuple[Note, ...] = ()


def join_stations(stations: Sequence[Station], crs: str | None = None) -> list[Epoch]:
    """An epoch for each date on which any station has a value, in order of time.

    If every station has a `place`, they are set out on a map: in `crs`, or else in a projection
    at their centre. Their changes stay along each one's own east, north and up.
    """
    _refuse_repeats(stations)
    every_axis = [*dict.fromkeys(axis for station in stations for axis in station.axes)]
    axes = ordered_axes(every_axis, len(every_axis))[0]
    owners = np.repeat(np.arange(len(stations)), [len(station.dates) for station in stations])
    dates = np.concatenate([station.dates for station in stations]).astype("datetime64[us]")
    coordinates, blocks = _stacked(stations, axes)
    notes = [note for station in stations for note in station.notes]
    places, map_crs = [station.place for station in stations if station.place], None
    if len(places) == len(stations):
        from deformon.coordinate_systems.maps import on_a_map

        origins, map_crs, map_notes = on_a_map(np.array(places), crs)
        coordinates[:, :2] += origins[owners]
        notes += map_notes
    elif len(stations) > 1 and axes[:2] == ("east", "north"):
        # Changes from a station's own zero put it at the origin of the plan.
        at_origin = np.unique(owners[np.hypot(*coordinates[:, :2].T) < _OWN_ZERO])
        if len(at_origin) > 1:
            notes.append(Note("stations_without_place"))

    rows = np.flatnonzero(any_axis(~np.isnan(coordinates)))
    if not len(rows):
        raise DeformonError("station_no_values", file=stations[0].path)
    rows = rows[np.argsort(dates[rows], kind="stable")]
    owners, coordinates = owners[rows], coordinates[rows]
    coordinates.flags.writeable = False
    blocks = None if blocks is None else blocks[rows]
    days, starts = np.unique(dates[rows], return_index=True)

    files = tuple(dict.fromkeys(station.path for station in stations))
    formats = ", ".join(dict.fromkeys(station.format for station in stations))
    title = f"{files[0]}, ..." if len(files) > 1 else str(files[0])
    whole = Epoch(
        [station.name for station in stations],
        np.zeros((len(stations), len(axes))),
        axes=axes,
        crs=map_crs if places else crs,
        gnss=any(station.gnss for station in stations),
        source=Source(title, files, formats, map_crs=map_crs),
        notes=notes,
    )
    epochs, names = [], dict[bytes, pd.Index]()  # most days have the same stations as another
    for date, start, stop in zip(days.tolist(), starts, [*starts[1:], len(rows)], strict=True):
        if (key := owners[start:stop].tobytes()) not in names:
            names[key] = whole.names.take(owners[start:stop])
        epochs.append(
            whole.unchecked_copy(
                names=names[key],
                coordinates=coordinates[start:stop],
                covariance=None if blocks is None else PointCovariance(blocks[start:stop]),
                date=date,
                source=whole.source.part(str(date).removesuffix(" 00:00:00")),
            )
        )
    return epochs


def _refuse_repeats(stations: Sequence[Station]) -> None:
    """Two files of one station may count from different zeros, so they are never merged."""
    seen: dict[str, Station] = {}
    for station in stations:
        if (other := seen.setdefault(station.name, station)) is not station:
            raise DeformonError(
                "station_twice", file=station.path, other=other.path, station=station.name
            )
        dates = np.sort(station.dates)
        if len(repeated := dates[1:][dates[1:] == dates[:-1]]):
            date = str(pd.Timestamp(repeated[0])).removesuffix(" 00:00:00")
            raise DeformonError("station_date_twice", file=station.path, date=date)


def _stacked(stations: Sequence[Station], axes: tuple[str, ...]) -> tuple[Floats, Floats | None]:
    """All stations' coordinates (N, k) and covariances (N, k, k) on the axes that any has."""
    count, k = sum(len(station.dates) for station in stations), len(axes)
    coordinates, blocks = np.full((count, k), np.nan), np.zeros((count, k, k))
    diagonals(blocks)[...] = np.nan  # a sigma that is not stated
    start = 0
    for station in stations:
        rows = slice(start, start := start + len(station.dates))
        columns = np.array([axes.index(axis) for axis in station.axes])
        coordinates[rows, columns] = station.coordinates
        if station.blocks is not None:
            blocks[rows, columns[:, None], columns] = station.blocks
    if all(station.blocks is None for station in stations):
        return coordinates, None
    return coordinates, PointCovariance(blocks).only(~np.isnan(coordinates)).blocks
