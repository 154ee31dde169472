"""Series that come as one file for each station, as those of permanent GNSS stations do."""

from pathlib import Path

from deformon.options import ReadOptions
from deformon.readers.stations.gnss_files import read_station
from deformon.readers.stations.station import Station, join_stations
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError

__all__ = ["Station", "join_stations", "read_station"]


def read(path: Path, data: bytes, options: ReadOptions) -> Epoch:
    """Such a file is no single epoch. The refusal says what it holds, and how to analyse it."""
    station = read_station(path, data, options)
    raise DeformonError(
        "station_is_series",
        file=path,
        format=station.format,
        station=station.name,
        count=len(station.dates),
        first=station.dates.min().astype("datetime64[D]"),
        last=station.dates.max().astype("datetime64[D]"),
    )
