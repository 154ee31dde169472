"""Error ellipses: two semi-axes, and the major one's azimuth clockwise from north."""

import numpy as np

from deformon.arrays import Floats
from deformon.readers.tables.coordinates import DEGREES_PER_UNIT, SEXAGESIMAL
from deformon.readers.tables.numbers import matches, unpacked_angles
from deformon.readers.tables.schema import Schema
from deformon.survey.errors import DeformonError


def sigmas_and_correlation(
    major: Floats, minor: Floats, azimuth: Floats
) -> tuple[Floats, Floats, Floats]:
    """The standard deviations in east and north, and their correlation. Azimuths in radians."""
    sine, cosine = np.sin(azimuth), np.cos(azimuth)
    east, north = np.hypot(major * sine, minor * cosine), np.hypot(major * cosine, minor * sine)
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = (major**2 - minor**2) * sine * cosine / (east * north)
    return east, north, np.nan_to_num(correlation)


def read_azimuths(schema: Schema, column: int) -> tuple[str, Floats]:
    """A column's unit, and its angles in radians. Degrees and gon look alike, so it must say."""
    table = schema.table
    unit = schema.unit(column) or ("deg" if matches(table.cells[column], "°$").any() else None)
    if matches(table.cells[column], r"\d[°度:\s-]+\d").any():
        return SEXAGESIMAL, np.radians(table.angles(column))
    if unit == "dms" or unit in DEGREES_PER_UNIT:
        values = table.numbers(column, fractional=True).clip(-1e3, 1e3)
        degrees = unpacked_angles(values) if unit == "dms" else values * DEGREES_PER_UNIT[unit]
        if not np.isinf(degrees).any():
            return unit, np.radians(degrees)
    raise DeformonError("table_azimuth_unit", file=table.name, column=table.label(column))
