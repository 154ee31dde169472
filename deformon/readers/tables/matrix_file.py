"""The full covariance that lies beside an epoch file, as text or as NumPy's .npy."""

import re
import warnings
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from deformon.arrays import Floats, Integers
from deformon.covariance import strips
from deformon.covariance_checks import check_matrix_size
from deformon.errors import DeformonError
from deformon.readers.input_file import decode, read_bytes
from deformon.readers.tables.numbers import CellError, is_cut_short, matches, parse_numbers
from deformon.readers.tables.text_file import split_lines


def read_matrix(path: Path) -> Floats:
    """A matrix that is stored whole or as a triangle, ragged or padded with zeros."""
    matrix = _from_array(path) if path.suffix == ".npy" else _from_text(path)
    if matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1]:
        for half in (matrix, matrix.T):
            if not any(np.triu(half[rows], rows.start + 1).any() for rows in strips(len(half))):
                for rows in strips(len(half)):
                    half[rows] += np.triu(half.T[rows], rows.start + 1)
                break
    return matrix


def _from_array(path: Path) -> Floats:
    try:
        # A map holds the declared shape against the file's size, without reading it.
        with warnings.catch_warnings(action="ignore"):
            declared = np.lib.format.open_memmap(path, mode="r")
    except Exception:  # numpy lets through whatever its parser of the header raises
        declared = None
    if declared is None or declared.dtype.kind not in "fiu" or declared.ndim not in (2, 3):
        raise DeformonError(
            f"{path}: this is not a whole .npy file with a matrix of numbers. "
            "Save the covariance again with numpy.save."
        )
    if declared.ndim == 2:
        _check_size(path, max(declared.shape))
    matrix: Floats = np.load(path, allow_pickle=False).astype(float, copy=False)
    # A symmetric matrix is its own transpose, which spares a copy of one stored by columns.
    return matrix.T if matrix.ndim == 2 and not matrix.flags.c_contiguous else matrix


def _from_text(path: Path) -> Floats:
    text = decode(read_bytes(path), path)
    unfinished = not text[-1:].isspace()
    if "#" in text:
        text = re.sub(r"#[^\r\n]*", "", text)
    decimal_comma = "." not in text and re.search(r"\d,\d[-+\deED]*[ \t;]", text)
    changes = {",": "." if decimal_comma else " ", "D": "e", **dict.fromkeys(';[]"', " ")}
    for old, new in changes.items():
        if old in text:
            text = text.replace(old, new)
    lines = pc.utf8_trim_whitespace(split_lines(text))
    del text
    numbers = np.flatnonzero(np.asarray(pc.binary_length(lines))) + 1
    if not len(numbers):
        raise DeformonError(f"{path}: there are no numbers. Export the matrix again.")
    rows = pc.utf8_split_whitespace(lines.take(numbers - 1))
    del lines
    offsets = np.asarray(rows.offsets, dtype=np.intp)
    try:
        values = parse_numbers(rows.values, fractional=True)
    except CellError as error:
        line = numbers[np.searchsorted(offsets, error.row, side="right") - 1]
        raise DeformonError(
            f"{path}, line {line}: {rows.values[error.row].as_py()[:60]!r} is not a finite number. "
            "The file must hold the matrix alone, without names or a header."
        ) from None
    if unfinished and is_cut_short(rows.values[-12:].to_pylist()):
        raise DeformonError(
            f"{path}: the file seems cut off in its last number. Export it again; "
            "if the number is whole, end the line."
        )
    # Dashes stand for the half that is left out.
    if np.isnan(values).any():
        values[matches(rows.values, r"^\D+$")] = 0
    return _square(path, values, np.diff(offsets), numbers)


def _square(path: Path, values: Floats, lengths: Integers, lines: Integers) -> Floats:
    size = len(lengths)
    if (lengths == lengths[0]).all():
        _check_size(path, size)
        return values.reshape(size, -1)
    rising = np.arange(1, size + 1)
    shapes = {"lower": rising, "upper": rising[::-1]}
    for name, expected in shapes.items():
        if (lengths == expected).all():
            _check_size(path, size)
            matrix, lower = np.zeros((size, size)), np.tri(size, dtype=bool)
            matrix[lower if name == "lower" else lower.T] = values
            return matrix
    steps = np.diff(lengths)
    irregular = np.flatnonzero(steps != np.clip(steps[0], -1, 1))
    row = irregular[0] + 1 if len(irregular) else size - 1
    raise DeformonError(
        f"{path}, line {lines[row]}: a row of {lengths[row]} numbers fits neither a square matrix "
        "nor a whole triangle. Give one row on each line; if the file is cut off, export it again."
    )


def _check_size(path: Path, rows: int) -> None:
    try:
        check_matrix_size(rows)
    except DeformonError as error:
        raise DeformonError(f"{path}: {error}") from None
