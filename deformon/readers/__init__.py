"""Read an epoch from any supported file. A format is recognised by content, never by name."""

import os
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deformon.readers.options import ReadOptions

if TYPE_CHECKING:
    from deformon.epoch import Epoch

# What marks a program's file near its start, by the module that reads it.
_SIGNATURES: dict[str, bytes] = {}
_HEAD = 4096
_WORTH_A_THREAD = 2_000_000


def read_epoch(
    path: str | os.PathLike[str],
    *,
    axes: str | None = None,
    crs: str | None = None,
    columns: str | Sequence[str] | None = None,
    sigma_unit: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> "Epoch":
    """Read one epoch from a table, or from the output of an adjustment program."""
    from deformon.readers.input_file import read_bytes

    options = ReadOptions(axes, crs, columns, sigma_unit, sheet, encoding)
    path = Path(path)
    data = read_bytes(path)
    for module, signature in _SIGNATURES.items():
        if re.search(signature, data[:_HEAD]):
            epoch: Epoch = import_module(f"{__name__}.{module}").read(path, data, options)
            return epoch
    from deformon.readers.tables import read_table_epoch

    return read_table_epoch(path, data, options)


def read_epochs(paths: Iterable[str | os.PathLike[str]], **options: Any) -> list["Epoch"]:
    """Read several epochs, in the order given, with the keywords of `read_epoch`."""
    files = [Path(path) for path in paths]
    if sum(file.is_file() and file.stat().st_size > _WORTH_A_THREAD for file in files) < 2:
        return [read_epoch(file, **options) for file in files]
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda file: read_epoch(file, **options), files))
