"""GNU Gama: the XML that `gama-local --xml` writes."""

import datetime as dt
import math
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from deformon.arrays import Floats
from deformon.language import Phrase
from deformon.options import ReadOptions
from deformon.readers.bulk_numbers import number, plain_bytes
from deformon.readers.gama_matrix import find_band, read_covariance
from deformon.readers.unknowns import Points, Unknown, gather_points
from deformon.survey.axes import LOCAL_AXES
from deformon.survey.epoch import Epoch, Source
from deformon.survey.errors import DeformonError, check_choice
from deformon.survey.notes import Note
from deformon.survey.units import MM_PER_METRE

_LEFT_HANDED, _RIGHT_HANDED = ("ne", "sw", "es", "wn"), ("en", "nw", "se", "ws")
_COMPASS = {"e": ("east", 1), "w": ("east", -1), "n": ("north", 1), "s": ("north", -1)}
_END = b"</gama-local-adjustment>"

# For each of Gama's x, y and z: our axis, and the sign that leads to it.
_Directions = dict[str, tuple[str, int]]


def read(path: Path, data: bytes, options: ReadOptions) -> Epoch:
    """Read an adjustment, turned to east and north and scaled by its own variance factor."""
    data = plain_bytes(data, path, options.encoding)
    root, matrix_start = _parse_up_to_matrix(data)
    general = root.find("{*}network-general-parameters")
    settings = {} if general is None else general.attrib
    axes_xy, angles = settings.get("axes-xy", "ne"), settings.get("angles", "left-handed")
    check_choice("axes-xy", axes_xy, _LEFT_HANDED + _RIGHT_HANDED)
    check_choice("angles", angles, ("left-handed", "right-handed"))
    directions = {"x": _COMPASS[axes_xy[0]], "y": _COMPASS[axes_xy[1]], "z": ("up", 1)}
    points = gather_points(_unknowns(root, directions), LOCAL_AXES)

    # Where axes and angles turn opposite ways, Gama adjusts -y, and turns back only the values.
    signs = dict(directions.values())
    left_handed = (angles == "left-handed") != _names_angles_wrongly(settings)
    if (axes_xy in _LEFT_HANDED) != left_handed:
        signs[directions["y"][0]] *= -1
    used = root.findtext(".//{*}used", "").strip()
    dof, variance_factor, scale = _variance(root, used)
    factors = np.array([signs[axis] for axis in points.axes]) * scale / MM_PER_METRE
    band = find_band(data, matrix_start)
    covariance = read_covariance(band, points, factors)
    notes = []
    if not band.covers(points):
        _complete_blocks(covariance, band.width, root, points, factors)
        notes.append(Note("gama_band", {"file": path.name, "band": band.width}))

    defect = _value(root, "defect")
    details = {
        "version": settings.get("gama-local-version", "not stated"),
        "axes-xy": f"{axes_xy}, with {angles} angles",
        "matrix": f"dim {band.dimension}, band {band.width}, in mm²",
        "sigma used": used,
    }
    return Epoch(
        points.names,
        points.coordinates,
        covariance,
        axes=points.axes,
        date=_date(settings.get("epoch")),
        datum="free" if defect else "fixed",
        defect=int(defect),
        dof=dof,
        variance_factor=variance_factor,
        datum_points=_datum_points(root, points, free=bool(defect)),
        crs=options.crs,
        gnss=root.findtext(".//{*}vectors", "0").strip() != "0",
        source=Source(str(path), (path,), "GNU Gama XML", details),
        notes=notes,
    )


def _names_angles_wrongly(settings: dict[str, str]) -> bool:
    """Before version 1.11b, Gama called clockwise angles right-handed, and the others left."""
    version = re.match(r"(\d{1,4})\.(\d{1,4})([a-z]?)", settings.get("gama-local-version", ""))
    if not version or "angles" not in settings:
        return False
    return (int(version[1]), int(version[2]), version[3]) < (1, 11, "b")


def _parse_up_to_matrix(data: bytes) -> tuple[Element, int]:
    """The document without its matrix and observations, and where the matrix starts."""
    if b"<gama-local-adjustment" not in data[:8192]:
        raise DeformonError("gama_not_a_result")
    if _END not in data[-4096:]:
        raise DeformonError("gama_cut_off")
    if (start := data.find(b"<cov-mat>")) < 0:
        raise DeformonError("gama_no_matrix")
    head = data[:start].lstrip()
    try:
        return ElementTree.fromstring((head + b"</coordinates>" + _END).decode()), start
    except DefusedXmlException:
        raise DeformonError("gama_entities") from None
    except (ParseError, LookupError, ValueError) as error:
        if name := re.search(rb"<id>([^<&]{0,80}&(?!#?\w+;)[^<]{0,80})</id>", head):
            raise DeformonError("gama_ampersand", point=name[1].decode(errors="replace")) from None
        raise DeformonError("gama_invalid_xml", cause=str(error)) from None


def _name(point: Element) -> str:
    return point.findtext("{*}id", "").strip()


def _value(parent: Element, tag: str) -> float:
    return number(parent.findtext(".//{*}" + tag), f"<{tag}>")


def _unknowns(root: Element, directions: _Directions) -> Iterator[Unknown]:
    """The matrix's rows follow the adjusted points in file order; fixed coordinates have none."""
    rows = 0
    for part in ("fixed", "adjusted"):
        for point in root.iterfind(f"{{*}}coordinates/{{*}}{part}/{{*}}point"):
            name = _name(point)
            values = {child.tag.rpartition("}")[2].lower(): child.text for child in point}
            for letter, (axis, sign) in directions.items():
                if letter in values:
                    what = Phrase.of("error.gama_coordinate", axis=letter, point=name)
                    value = sign * number(values[letter], what)
                    yield Unknown(name, axis, value, None if part == "fixed" else rows)
                    rows += part == "adjusted"
    if not rows:
        raise DeformonError("gama_no_points")


def _variance(root: Element, used: str) -> tuple[float | None, float | None, float]:
    """Degrees of freedom, variance factor, and what scales the printed sigmas to it.

    `used` names the unit-weight sigma with which Gama scaled its matrix.
    """
    dof = _value(root, "degrees-of-freedom")
    apriori, aposteriori = _value(root, "apriori"), _value(root, "aposteriori")
    check_choice("<used>", used, ("apriori", "aposteriori"))
    if dof and aposteriori and apriori:
        ratio = aposteriori / apriori
        return dof, ratio * ratio, ratio if used == "apriori" else 1
    if used == "aposteriori":
        cause = Phrase.of("error.gama_no_residuals" if dof else "error.gama_no_dof")
        raise DeformonError("gama_zero_covariance", cause=cause)
    return None, None, 1


def _complete_blocks(
    blocks: Floats, band: int, root: Element, points: Points, factors: Floats
) -> None:
    """Mend point blocks that are wider than the band."""
    if band < 2 and len(points.axes) == 3:
        # With x-z unknown, y-z alone could make the block impossible.
        blocks[:, :2, 2] = blocks[:, 2, :2] = 0
    if band == 0 and len(points.axes) > 1:
        ellipses = {_name(ellipse): ellipse for ellipse in root.iterfind(".//{*}ellipse")}
        for block, name in zip(blocks, points.names, strict=True):
            if name in ellipses:
                a, b, alpha = (_value(ellipses[name], tag) for tag in ("major", "minor", "alpha"))
                covariance = (a * a - b * b) * math.sin(alpha) * math.cos(alpha)
                block[0, 1] = block[1, 0] = covariance * factors[0] * factors[1]


def _datum_points(root: Element, points: Points, *, free: bool) -> list[str]:
    """Fixed points, and in a free network those with a capital X, Y or Z; none if that is all."""
    chosen = {_name(point) for point in root.iterfind(".//{*}fixed/{*}point")}
    for point in root.iterfind(".//{*}adjusted/{*}point") if free else ():
        if any(child.tag[-1] in "XYZ" for child in point):
            chosen.add(_name(point))
    names = [name for name in points.names if name in chosen]
    return names if len(names) < len(points.names) else []


def _date(epoch: str | None) -> dt.datetime | None:
    """Gama's epoch is any number; it is a date only if it looks like a decimal year."""
    year = number(epoch or "0", Phrase.of("error.gama_epoch"))
    if not 1800 <= year < 2200:
        return None
    start = dt.datetime(int(year), 1, 1)
    year_length = start.replace(year=start.year + 1) - start
    # Seven decimals of a year are 3 s, so round to the minute.
    minute = dt.timedelta(minutes=1)
    return start + round(year % 1 * year_length / minute) * minute
