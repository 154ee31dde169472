"""JAG3D's text export: the coordinates in NAME.info, and their covariance in NAME.cxx."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from deformon.arrays import Floats
from deformon.options import ReadOptions
from deformon.readers.bulk_numbers import numbers_by_line, pieces, plain_bytes
from deformon.readers.input_file import decode, read_bytes
from deformon.readers.unknowns import Unknown, gather_points
from deformon.survey.axes import LOCAL_AXES
from deformon.survey.covariance_checks import check_matrix_size
from deformon.survey.epoch import Epoch, Source
from deformon.survey.errors import DeformonError

AXES = {"x": "north", "y": "east", "z": "up"}
_LINE = re.compile(r"([^\t]+)\t *([XYZ])\t *(-?\d+\.\d+)\t *(\d{1,9})\t *\d+\s*")


def read(path: Path, data: bytes, options: ReadOptions) -> Epoch:
    """Read the pair, given either of its files."""
    if b"\t" in data[:1000]:
        info, cxx = path, _beside(path, ".cxx")
        info_data, cxx_data = data, read_bytes(cxx)
    else:
        info, cxx = _beside(path, ".info"), path
        info_data, cxx_data = read_bytes(info), data
    points = gather_points(_unknowns(decode(info_data, info, options.encoding), info), LOCAL_AXES)
    matrix = _square_matrix(plain_bytes(cxx_data, cxx, None), cxx)
    details = {"axes": "x is north", "matrix": f"{len(matrix)} unknowns, in m², already scaled"}
    return Epoch(
        points.names,
        points.coordinates,
        points.covariance_from(matrix),
        axes=points.axes,
        crs=options.crs,
        source=Source(str(path), (path, cxx if path is info else info), "JAG3D text", details),
    )


def _beside(path: Path, suffix: str) -> Path:
    stem = path.with_name(path.name.removesuffix(".gz"))
    for ending in (suffix, suffix.upper(), suffix + ".gz"):
        if (other := stem.with_name(stem.stem + ending)).is_file():
            return other
    raise DeformonError("jag3d_file_missing", missing=stem.with_suffix(suffix).name)


def _unknowns(text: str, info: Path) -> Iterator[Unknown]:
    for line_number, line in enumerate(text.splitlines(), 1):
        if match := _LINE.fullmatch(line):
            yield Unknown(match[1].strip(), AXES[match[2].lower()], float(match[3]), int(match[4]))
        elif line.strip():
            raise DeformonError("jag3d_line_damaged", line=line_number, file=info.name)


def _square_matrix(data: bytes, cxx: Path) -> Floats:
    damaged = DeformonError("jag3d_matrix_damaged", file=cxx.name)
    # Every number has as many decimals as the first, which shows a cut inside the last one.
    first, last = re.search(rb"\.\d+", data), re.search(rb"\.\d+(?=\s*\Z)", data[-1000:])
    if not first or not last or len(first[0]) != len(last[0]):
        raise damaged
    line_end = data.find(b"\n", first.end())
    size = data.count(b".", 0, line_end if line_end > 0 else None)
    check_matrix_size(size)
    parts = [numbers_by_line(piece) for piece in pieces(data, 0, len(data), b"\n")]
    if not np.array_equal(np.concatenate([counts for _, counts in parts]), [size] * size):
        raise damaged
    return np.concatenate([values for values, _ in parts]).reshape(size, size)
