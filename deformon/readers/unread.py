"""Formats that surveyors have at hand and deformon does not read. Each is refused by its name."""

import re
from pathlib import Path

from deformon.language import Phrase
from deformon.options import ReadOptions
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError

_FIELD_BOOK = Phrase.of("error.export_field_book")
_RECEIVER = Phrase.of("error.export_receiver")
_POINTS = Phrase.of("error.export_points")
_XML = rb"\W*(?:<[?!][^>]*>\s*)*<"
# What each file starts with, and what to export in its place.
_FORMATS = {
    "Leica GSI": (rb"\W*[14]1[\d.]{4}[+-]\S{8}(?:\S{8})?\s+\d\d[\d.]{4}[+-]", _FIELD_BOOK),
    "Leica IDEX": (rb"\W*HEADER\s+VERSION\s+\d", _FIELD_BOOK),
    "Sokkia SDR33 / SDR2x": (rb"\W*00[A-Z]{2}SDR", _FIELD_BOOK),
    "Trimble DC": (rb"\W*00[A-Z]{2}SC V\d", _FIELD_BOOK),
    "Trimble JobXML": (_XML + rb"JOBFile", _FIELD_BOOK),
    "Trimble / Zeiss M5": (rb"\W*For[ _]M5\|", _FIELD_BOOK),
    "Topcon GTS-7": (rb"\W*GTS-[67]00 +v\d", _FIELD_BOOK),
    "Nikon RAW": (rb"\W*CO,Nikon RAW", _FIELD_BOOK),
    "Carlson / TDS RW5": (rb"\W*+(?:.*\n){0,3}JB,NM", _FIELD_BOOK),
    "RINEX": (rb".{55,64}C?RINEX VERS", _RECEIVER),
    "NMEA": (rb"\W*\$G[A-Z]{4},", _RECEIVER),
    "RTKLIB pos": (rb"\W*% program +: ", _RECEIVER),
    "NGL txyz2": (
        rb"\W*\w+ +\d\d[A-Z]{3}\d\d +\d{4}\.\d+ +-?\d*\.\d+E",
        Phrase.of("error.export_tenv3"),
    ),
    "GNU Gama gama-g3": (_XML + rb"gnu-gama-data", Phrase.of("error.export_gama_g3")),
    "LandXML": (_XML + rb"LandXML", _POINTS),
    "KML": (_XML + rb"kml", _POINTS),
    "GPX": (_XML + rb"gpx", _POINTS),
    "GeoJSON": (rb'\W*\{\s*"type" *: *"Feature', _POINTS),
    "DXF": (rb"\W*+(?:999\r?\n.*\n *)*+0\s+SECTION\s", _POINTS),
    "DWG": (rb"AC10\d\d[^\s,;\w]", _POINTS),
    "PDF": (rb"%PDF-", Phrase.of("error.export_original")),
}


def format_of(head: bytes) -> str | None:
    """The name of the format whose files start with these bytes, if it is one of these."""
    return next((name for name, (mark, _) in _FORMATS.items() if re.match(mark, head)), None)


def read(path: Path, data: bytes, options: ReadOptions) -> Epoch:
    """Refuse the file, and say what to export."""
    name = format_of(head_of(data))
    assert name is not None
    raise DeformonError("format_not_read", format=name, remedy=_FORMATS[name][1])


def head_of(data: bytes) -> bytes:
    """The start of a file, by which its format is known. PowerShell writes output as UTF-16."""
    return data[:8192].replace(b"\0", b"")
