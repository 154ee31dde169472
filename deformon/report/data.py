"""Tables as CSV and results as JSON, at full precision."""

import codecs
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

from deformon.survey.notes import Note

_ROWS_AT_ONCE = 20_000
# What a spreadsheet would run as a formula. A leading apostrophe makes it text.
# White space is spelled out, for with \s pandas leaves Arrow's fast search.
_FORMULA_START = "^[ \t\r\n\xa0\u3000]*[-=+@]"


def write_csv(frame: pd.DataFrame, stream: BinaryIO, *, mark_encoding: bool = False) -> None:
    """Write a table as UTF-8, with its index if that has a name.

    `mark_encoding` adds the byte order mark, without which Excel garbles text beyond ASCII.
    """
    frame = _with_index(frame)
    header = pd.Series(frame.columns, dtype=str)
    texts = {name: frame[name] for name in frame if isinstance(frame[name].dtype, pd.StringDtype)}
    labels = [
        pd.Series(frame[name].cat.categories, dtype=str) for name in frame.select_dtypes("category")
    ]
    words = pd.concat([header, *labels, *texts.values()]).dropna()
    if mark_encoding and not words.str.isascii().all():
        stream.write(codecs.BOM_UTF8)
    if words.str.contains(_FORMULA_START).any():
        header = _as_text(header)
        frame = frame.copy()
        for name in (*texts, *frame.select_dtypes("category")):
            frame[name] = _as_text(frame[name].astype(str))
    quoting = "needed" if words.str.contains(r'[",;\r\n]').any() else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)

    def lines(table: Any) -> Any:
        sink = pa.BufferOutputStream()
        pyarrow.csv.write_csv(table, sink, options)
        return sink.getvalue()

    stream.write(lines(pa.table({str(i): [name] for i, name in enumerate(header)})))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for chunk in pool.map(lines, _batches(frame)):
            stream.write(chunk)


def write_json(document: Mapping[str, Any], stream: BinaryIO) -> None:
    """Write strict JSON: NaN and infinity become null, and a DataFrame a list of rows."""
    for position, (key, value) in enumerate(document.items()):
        stream.write((b",\n" if position else b"{\n") + orjson.dumps(key) + b": ")
        if not isinstance(value, pd.DataFrame):
            stream.write(_json(value))
            continue
        stream.write(b"[\n")
        for number, rows in enumerate(json_rows(value)):
            stream.write(b",\n" * bool(number) + b",\n".join(rows))
        stream.write(b"\n]")
    stream.write(b"\n}\n")


def _json(value: Any) -> bytes:
    option = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY
    try:
        return orjson.dumps(value, option=option)
    except orjson.JSONEncodeError:
        return orjson.dumps(_in_unicode(value), option=option)


def _in_unicode(value: Any) -> Any:
    r"""Spell out the bytes of a file's name that are not UTF-8, as the terminal shows them.

    >>> print(*_in_unicode({"files": ["h\udcf6he.csv"]})["files"])
    h\udcf6he.csv
    """
    if isinstance(value, dict):
        return {key: _in_unicode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_in_unicode, value)]
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def json_rows(frame: pd.DataFrame) -> Iterator[list[bytes]]:
    """A JSON object for each row, in batches. By columns, it needs no Python object for a cell."""
    for batch in _batches(_with_index(frame)):
        pieces = []
        for position, name in enumerate(batch.column_names):
            key = (b"," if position else b"{") + orjson.dumps(name) + b":"
            pieces += [key, _json_values(batch.column(position))]
        yield pyarrow.compute.binary_join_element_wise(*pieces, b"}", b"").to_pylist()


def notes_as_data(notes: Iterable[Note], lang: str) -> list[dict[str, Any]]:
    """Notes as JSON has them."""
    return [
        {"code": note.code, "message": note.in_language(lang), "values": note.values}
        for note in notes
    ]


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Without `reset_index`, which warns if a table was built of more than 100 parts."""
    if frame.index.names == [None]:
        return frame
    return pd.concat([frame.index.to_frame(index=False), frame.reset_index(drop=True)], axis=1)


def _batches(frame: pd.DataFrame) -> Any:
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    return [batch for batch in table.to_batches(_ROWS_AT_ONCE) if len(batch)]


def _json_values(column: Any) -> Any:
    if pa.types.is_floating(column.type):
        numbers = column.to_numpy(zero_copy_only=False)
        listing = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
        return pyarrow.compute.split_pattern(pa.array([listing]), b",").values
    coded = column.dictionary_encode()
    distinct = pa.array(map(orjson.dumps, coded.dictionary.to_pylist()), pa.binary())
    return distinct.take(coded.indices).fill_null(b"null")


def _as_text(column: "pd.Series[str]") -> "pd.Series[str]":
    return column.mask(column.str.contains(_FORMULA_START), "'" + column)
