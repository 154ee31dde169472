"""Numbers as people write them: either decimal mark, thousands separators, degrees and minutes."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deformon.arrays import Floats, Mask
from deformon.language import Phrase
from deformon.readers.tables.vocabulary import MISSED
from deformon.survey.errors import DeformonError

Cells: TypeAlias = Any
"""An Arrow array of text."""

UNCALCULATED = "formula never calculated"
"""What stands in a workbook's cell that has a formula but no value."""

_FLOAT = pa.float64()
_BLANK = f"(?:[-–—―－/]*|{MISSED})"
_DIGITS = r"(?:\d+(?:[.,'’ \xa0\u202f\u2009]\d{3})*(?:[.,．]\d*)?|[.,]\d+)"
_NUMBER = re.compile(rf"[-+−±]?{_DIGITS}(?:[eE][-+]?\d+| ?(?:[cm]?m|ft|gon)|°.*)?")
_IS_BLANK, _HAS_DECIMALS = re.compile(_BLANK).fullmatch, re.compile(r"[-+−]?\d+[.,]\d+").fullmatch
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_ANGLE = re.compile(
    r"([-+−NSEWO]?)\s*(\d{1,3})(?:\s*[°º度d:]\s*|[\s-]+)(\d\d?(?:[.,]\d+)?)"
    r"(?:(?:\s*['′’分m:]\s*|[\s-]+)(\d\d?(?:[.,]\d+)?)\s*(?:[\"″”秒]|'')?|['′’]?)\s*([NSEWO]?)"
)


class CellError(Exception):
    """A cell that cannot be read. `Table` adds the file, line and column."""

    def __init__(self, row: int, cause: Phrase) -> None:
        self.row, self.cause = int(row), cause

    def at(self, place: Phrase | str, cell: str) -> DeformonError:
        """The error for the user, with the cell's place and its text."""
        text = Phrase.of("error.cell_uncalculated") if cell == UNCALCULATED else repr(cell[:60])
        return DeformonError("cell_unreadable", place=place, text=text, cause=self.cause)


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number, in any spelling."""
    return _NUMBER.fullmatch(cell) is not None


def is_blank(cell: str) -> bool:
    """Whether a cell is empty, or has dashes or a word that say so."""
    return _IS_BLANK(cell) is not None


def has_decimals(cell: str) -> bool:
    """Whether a cell is a number with decimals: a measurement, and no name or count."""
    return _HAS_DECIMALS(cell) is not None


def matches(cells: Cells, pattern: str) -> Mask:
    """Which cells hold a regular expression."""
    return np.asarray(pc.match_substring_regex(cells, pattern))


def end_bytes(cells: Cells) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Each cell's first and last byte, 0 if it is empty: a quick sieve before a pattern."""
    _, offsets, data = cells.buffers()
    edges = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    text = np.frombuffer(data or b"\0", np.uint8)
    filled = edges[1:] > edges[:-1]
    return text.take(edges[:-1], mode="clip") * filled, text[edges[1:] - 1] * filled


def has_decimal_comma(cell: str) -> bool:
    """Whether a number's comma cannot be a thousands separator."""
    return "," in cell and not re.fullmatch(r"\D?[1-9]\d{0,2}(,\d{3})+(\.\d*)?\D*", cell)


def parse_numbers(
    cells: Cells, *, decimal: str | None = None, fractional: bool = False, required: bool = False
) -> Floats:
    """Finite numbers, and NaN for blank cells.

    decimal: the mark that the rest of the table uses, if known.
    fractional: the values are known to have decimals, so 100,123 is not a hundred thousand.
    required: a blank cell will not do, so it is no remedy for a wrong one.

    >>> parse_numbers(pa.array(["1.234,5", "---", "−0,25"])).tolist()
    [1234.5, nan, -0.25]
    """
    if decimal != ",":
        values = _cast(cells)
    elif pc.any(pc.match_substring(cells, ".")).as_py():
        values = None
    else:
        values = _cast(pc.replace_substring(cells, ",", "."))
    if values is None:
        plain = _respelled(cells, decimal, fractional)
        if (values := _cast(plain)) is None:
            values = np.where(matches(plain, _PLAIN + "|^$"), 0, np.inf)
    if (wrong := np.isinf(values)).any():
        remedy = Phrase.of("error.cell_remove_row" if required else "error.cell_leave_empty")
        raise CellError(wrong.argmax().item(), Phrase.of("error.cell_not_number", remedy=remedy))
    return values


def parse_angles(cells: Sequence[str]) -> Floats:
    """Degrees from degrees, minutes and seconds, or from decimals with a hemisphere.

    >>> parse_angles(["36°30'36\\"S", "8 15 00", "1.5°W"]).tolist()
    [-36.51, 8.25, -1.5]
    """
    degrees = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        if is_blank(cell):
            continue
        if match := re.fullmatch(r"([-+−NSEWO]?)\s*(\d{1,3}(?:[.,]\d+)?)\s*°?\s*([NSEWO]?)", cell):
            before, *parts, after = match.groups()
        elif match := _ANGLE.fullmatch(cell):
            before, *parts, after = match.groups("0")
        values = [float(part.replace(",", ".")) for part in parts] if match else []
        if not values or max(values[1:], default=0) > 60 or (before and after):
            raise CellError(row, Phrase.of("error.cell_not_angle"))
        sign = -1 if before + after in ("-", "−", "S", "W") else 1
        degrees[row] = sign * sum(value / 60**place for place, value in enumerate(values))
    return degrees


def unpacked_angles(packed: Floats) -> Floats:
    """Degrees from D.MMSSss; infinite where minutes or seconds pass 59.

    >>> unpacked_angles(np.array([-36.3036])).tolist()
    [-36.51]
    """
    degrees, rest = np.divmod(np.round(np.abs(packed).clip(max=1e3) * 1e4, 8), 1e4)
    minutes, seconds = np.divmod(rest, 100)
    angles = np.copysign(degrees + minutes / 60 + seconds / 3600, packed)
    return np.where((minutes >= 60) | (seconds >= 60), np.inf, angles)


def is_cut_short(numbers: Sequence[str]) -> bool:
    """Whether numbers are printed to one pattern of several decimals, but the last stops early."""
    *tails, last = (re.sub(r"\d", "0", re.sub(r"^[-+]?\d*", "", n)) for n in numbers)
    patterns = {tail.replace("+", "-") for tail in tails}
    # Typed lists drop a final zero, so one or two decimals prove nothing.
    telling = 1 if last in (".", ",") else max(len(last), 3)
    return len(tails) > 1 and len(patterns) == 1 and len(tails[0]) > telling


def _cast(cells: Cells) -> Floats | None:
    """NaN for an empty cell, and infinite for a written NaN. None unless all are plain numbers."""
    empty = None
    if not (lengths := pc.binary_length(cells).to_numpy()).all():
        empty = lengths == 0
        cells = pc.if_else(empty, "0", cells)
    try:
        values: Floats = cells.cast(_FLOAT).to_numpy().copy()
    except pa.ArrowInvalid:
        return None
    values[np.isnan(values)] = np.inf
    if empty is not None:
        values[empty] = np.nan
    return values


def _respelled(cells: Cells, decimal: str | None, fractional: bool) -> Cells:
    """The cells with a decimal point and no thousands separators."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), "^± ?|°$", "")
        cells = pc.replace_substring(pc.replace_substring(cells, "−", "-"), "’", "'")
    # Most columns hold one mark in each cell, and need no closer look.
    if not (odd := matches(cells, r"^\D*$|[' ]|[.,].*[.,]|^[-+]?[1-9]\d{0,2}[.,]\d{3}$")).any():
        return pc.replace_substring(cells, ",", ".")
    cells = pc.replace_substring_regex(cells, f"^{_BLANK}$", "")
    for mark, other in (",.", ".,"):
        grouped = rf"^[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+"
        certain = odd & matches(cells, rf"{grouped}(\{mark}\d{{3}}|\{other}\d*)$")
        unclear = odd & ~certain & matches(cells, grouped + "$")
        if certain.any():
            cells = pc.if_else(certain | unclear, pc.replace_substring(cells, mark, ""), cells)
        elif unclear.any() and not (~unclear & matches(cells, rf"\{mark}")).any():
            contradicted = decimal == other or matches(cells, rf"\{other}").any()
            if mark != decimal and (contradicted or not (mark == "." or fractional)):
                raise CellError(
                    unclear.argmax().item(),
                    Phrase.of("error.cell_mark_ambiguous", mark=mark),
                )
    spaced = matches(cells, r"^[-+]?\d{1,3}([' ]\d{3})+([.,]\d*)?$")
    cells = pc.if_else(spaced, pc.replace_substring_regex(cells, "[' ]", ""), cells)
    return pc.replace_substring(cells, ",", ".")
