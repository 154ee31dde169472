"""The adjustment (.adj) and coordinate (.xyz) listings of DynAdjust."""

import datetime as dt
import re
from pathlib import Path

import numpy as np

from deformon.arrays import Floats
from deformon.coordinate_systems import local_to_geocentric, satellite_crs
from deformon.language import Phrase
from deformon.options import ReadOptions
from deformon.readers.bulk_numbers import number
from deformon.readers.input_file import decode
from deformon.readers.tables.numbers import unpacked_angles
from deformon.survey.axes import GEOCENTRIC_AXES, GEOGRAPHIC_AXES, LOCAL_AXES
from deformon.survey.covariance import PointCovariance
from deformon.survey.epoch import Epoch, Source
from deformon.survey.errors import DeformonError

_SIGMAS = ("SD(e)", "SD(n)", "SD(up)")
# For each reference frame: its geographic system, and its southern UTM zone 0 if it has such zones.
_FRAMES = {"GDA2020": (7844, 7800), "GDA94": (4283, 28300)}
_ENOUGH_MINUTES = 20  # decimal degrees pass for so many packed ones once in 27,000 times


def read(path: Path, data: bytes, options: ReadOptions) -> Epoch:
    """Read the last list of adjusted coordinates, and scale its sigmas by the variance factor."""
    text = "\n".join(decode(data, path, options.encoding).splitlines()) + "\n"
    if "fail" in _setting(text, "SOLUTION").lower():
        raise DeformonError("dynadjust_not_converged")
    if _setting(text, "Stations printed in blocks:") == "Yes":
        raise DeformonError("dynadjust_in_blocks")
    names, columns = _stations(text)
    frame = _setting(text, "Reference frame:")
    axes, coordinates, crs = _coordinates(columns, frame, _setting(text, "Command line arguments:"))
    covariance = PointCovariance.from_sigmas(np.column_stack([columns[c] for c in _SIGMAS]))
    if axes == GEOCENTRIC_AXES:
        covariance = covariance.turned(local_to_geocentric(coordinates))

    dof = number(_setting(text, "Degrees of freedom") or "0", Phrase.of("error.dynadjust_dof"))
    # Despite its name, sigma zero is the variance factor. It does not apply to type B uncertainty.
    printed = _setting(text, "Rigorous Sigma Zero") or "0"
    factor = number(printed, Phrase.of("error.dynadjust_sigma_zero")) if dof else 0
    estimated = factor > 0 and "\nType B uncertaint" not in text
    in_grid = axes == LOCAL_AXES
    details = {"version": _setting(text, "Version:"), "reference frame": frame}
    return Epoch(
        names,
        coordinates,
        covariance.blocks * (factor if estimated else 1),
        axes=axes,
        date=_date(text, frame),
        datum="fixed" if any((columns[c] == 0).any() for c in _SIGMAS) else None,
        dof=dof if estimated else None,
        variance_factor=factor if estimated else None,
        crs=crs or (options.crs if in_grid else satellite_crs(options.crs)),
        gnss="\nAdjusted Measurements" not in text or bool(re.search(r"\n[GXY] \S", text)),
        source=Source(
            str(path),
            (path,),
            "DynAdjust listing",
            details,
            map_crs=None if in_grid else options.crs,
        ),
    )


def _setting(text: str, label: str) -> str:
    """The last value printed beside a label."""
    start = text.rfind(f"\n{label} ")
    return "" if start < 0 else text[start + len(label) + 1 : text.find("\n", start + 1)].strip()


def _stations(text: str) -> tuple[list[str], dict[str, Floats]]:
    """The names, and the columns of numbers by heading."""
    table = re.match(
        r"\nAdjusted Coordinates\s+-+\s+(Station +)Const(.*)\s+-+[ \t]*\n",
        text[text.rfind("\nAdjusted Coordinates") :],
    )
    if not table:
        raise DeformonError("dynadjust_cut_off")
    headings = [word for word in table[2].split() if word != "Description"]
    if not set(_SIGMAS) <= set(headings):
        raise DeformonError("dynadjust_no_sigmas")
    width, lines = len(table[1]), table.string[table.end() :].splitlines()
    names, constrained, rows = [], [], []
    for line in filter(str.strip, lines):
        constraint, *words = line[width:].split(maxsplit=len(headings) + 1) or [""]
        if not re.fullmatch("[CF]{3}", constraint) or len(words) < len(headings):
            raise DeformonError("dynadjust_line_damaged", text=line[:60])
        names.append(line[:width].strip())
        constrained.append(constraint.count("C"))
        rows.append(dict(zip(headings, words, strict=False)))
    # The list ends with an empty line. Where an editor has removed that, count the unknowns.
    unknowns = _setting(text, "Number of unknown parameters")
    if not rows or (lines[-1].strip() and unknowns != str(3 * len(rows) - sum(constrained))):
        raise DeformonError("dynadjust_cut_off")
    decimals = {len(row["SD(up)"].partition(".")[2]) for row in rows}
    if len(decimals) > 1:
        raise DeformonError("dynadjust_cut_off")
    columns = {
        heading: np.array(
            [
                number(row[heading], Phrase.of("error.dynadjust_value", heading=heading, point=n))
                for n, row in zip(names, rows, strict=True)
            ]
        )
        for heading in headings
    }
    for heading in _SIGMAS:
        if not ((columns[heading] >= 0) & (columns[heading] < 1e6)).all():
            raise DeformonError("dynadjust_sigma_impossible", heading=heading)
        # A free station's sigma that prints as zero is below half the last digit, not fixed.
        unprinted = (columns[heading] == 0) & (np.array(constrained) == 0)
        columns[heading][unprinted] = 0.5 * 10.0 ** -min(decimals)
    return names, columns


def _coordinates(
    columns: dict[str, Floats], frame: str, command: str
) -> tuple[tuple[str, ...], Floats, str | None]:
    """The axes, values and system of the first kind of coordinates that the listing has."""
    geographic, zone_zero = _FRAMES.get(frame, (None, None))
    crs = f"EPSG:{geographic}" if geographic else None
    height = columns.get("h(Ellipse)", columns.get("H(Ortho)"))
    if columns.keys() >= {"X", "Y", "Z"}:
        return GEOCENTRIC_AXES, np.column_stack([columns[axis] for axis in "XYZ"]), crs
    in_degrees = height is not None and columns.keys() >= {"Latitude", "Longitude"}
    if height is not None and in_degrees:
        angles = _degrees(np.column_stack([columns["Longitude"], columns["Latitude"]]), command)
        if angles is not None:
            return GEOGRAPHIC_AXES, np.column_stack([angles, height]), crs
    zones = set(columns.get("Zone", [0]))
    if height is not None and columns.keys() >= {"Easting", "Northing"} and len(zones) == 1:
        zone = int(zones.pop())
        crs = f"EPSG:{zone_zero + zone}" if zone_zero and 48 <= zone <= 58 else None
        return LOCAL_AXES, np.column_stack([columns["Easting"], columns["Northing"], height]), crs
    if in_degrees:
        raise DeformonError("dynadjust_angles_open")
    raise DeformonError("dynadjust_coordinates_unusable")


def _degrees(angles: Floats, command: str) -> Floats | None:
    """Angles that are decimal or packed as D.MMSS, in degrees; None if they could be either.

    Only the command says which, and a .xyz file has none. There, minutes or seconds past 59 show
    decimal degrees. Those escape that test with a chance of 0.6 in each hundredth of a degree.
    """
    unpacked = unpacked_angles(angles)
    packable = not np.isinf(unpacked).any()
    if re.search(r"--angular-stn-type[ =]+1", command) or not (command or packable):
        return angles
    if not packable:
        raise DeformonError("dynadjust_angles_unclear")
    return (
        unpacked if command or len(np.unique(np.trunc(angles * 100))) >= _ENOUGH_MINUTES else None
    )


def _date(text: str, frame: str) -> dt.datetime | None:
    """The epoch of a plate-fixed frame is the same for every survey, and so is no date."""
    if not frame.startswith(("ITRF", "WGS")) or not (epoch := _setting(text, "Epoch:")):
        return None
    try:
        return dt.datetime.strptime(epoch, "%d.%m.%Y")
    except ValueError:
        raise DeformonError("dynadjust_epoch_unreadable", text=epoch[:20]) from None
