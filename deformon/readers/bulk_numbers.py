"""Millions of printed numbers to arrays, without a Python object for each.

Arrow and numpy release the interpreter's lock, so pieces of a file can be read side by side.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deformon.arrays import Floats, Integers
from deformon.language import Phrase
from deformon.readers.input_file import decode_as, detect_encoding
from deformon.survey.errors import DeformonError

_PIECE = 1 << 20  # fits the processor's cache


def number(text: str | None, what: Phrase | str) -> float:
    """One finite number, or a refusal that names `what`: a phrase, or the file's own label."""
    try:
        value = float(text or "")
    except ValueError:
        value = math.nan
    if math.isfinite(value):
        return value
    if not text:
        raise DeformonError("adjustment_value_missing", what=what)
    raise DeformonError("adjustment_value_not_number", what=what, text=text.strip()[:40])


def plain_bytes(data: bytes, path: Path, encoding: str | None) -> bytes:
    """A file in UTF-8 or ASCII with line feeds. It is copied only if it is something else."""
    encoding = encoding or detect_encoding(data, path, _PIECE)  # the names come first
    if encoding not in ("ascii", "utf-8"):
        data = decode_as(data, path, encoding).encode()
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def pieces(data: bytes, start: int, stop: int, mark: bytes) -> Iterator[memoryview]:
    """Cut `data[start:stop]` into views of about a megabyte, each ending after a `mark`."""
    cuts = [start]
    while (found := data.find(mark, cuts[-1] + _PIECE, stop)) >= 0:
        cuts.append(found + len(mark))
    return (memoryview(data)[a:b] for a, b in pairwise([*cuts, stop]) if a < b)


def numbers_between(piece: memoryview, starts: Integers, stops: Integers) -> Floats:
    """The number in each `piece[start:stop]`. The ranges ascend and do not overlap."""
    if not len(starts):
        return np.empty(0)
    edges = np.column_stack([starts, stops]).ravel()
    # Every second text is the gap between two numbers. Marked as null, it is never looked at.
    valid = np.full(len(starts) // 4 + 1, 0b01010101, dtype=np.uint8)
    buffers = [pa.py_buffer(valid), pa.py_buffer(edges), pa.py_buffer(piece)]
    texts = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)
    try:
        parsed = pc.cast(texts, pa.float64())
    except (pa.ArrowInvalid, UnicodeError):
        # Arrow does not say where; Python's reading also allows padding.
        words = (str(piece[a:b], "latin-1") for a, b in zip(starts, stops, strict=True))
        what = Phrase.of("error.adjustment_matrix_value")
        return np.array([number(word, what) for word in words])
    return np.frombuffer(parsed.buffers()[1], count=len(parsed))[::2]


def numbers_by_line(piece: memoryview) -> tuple[Floats, Integers]:
    """The numbers that white space separates, and how many are on each line that has any."""
    characters = np.frombuffer(piece, dtype=np.uint8)
    edges = np.flatnonzero(np.diff(characters > ord(" "), prepend=False, append=False))
    starts, stops = edges[::2], edges[1::2]
    before_line_end = np.searchsorted(starts, np.flatnonzero(characters == ord("\n")))
    counts = np.diff(before_line_end, prepend=0, append=len(starts))
    return numbers_between(piece, starts, stops), counts[counts > 0]
