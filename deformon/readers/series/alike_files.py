"""Read hundreds of plain files of one layout as one table, which is many times faster.

Whatever is not plain is left to be read on its own, so results and messages are the same.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from deformon.options import ReadOptions
from deformon.readers.input_file import decode
from deformon.readers.series.rows import TableRows, read_rows
from deformon.readers.tables import read_tables, vocabulary
from deformon.readers.tables.facts import Facts, epoch_keywords, find_facts
from deformon.readers.tables.grid import Origin
from deformon.readers.tables.schema import infer_schema
from deformon.survey.errors import DeformonError

WORTH_JOINING = 20
_OF_ONE_EPOCH = ("dof", "variance_factor")
_HEAD = re.compile(r"((?:# .*\n)*)([^#\n]+\n)")


@dataclass(frozen=True)
class _Plain:
    path: Path
    head: str
    body: str
    facts: Facts


def read_alike(files: Iterable[tuple[Path, bytes]], options: ReadOptions) -> dict[Path, TableRows]:
    """The epoch of each text file that could be joined with others."""
    layouts: dict[tuple[str, ...], list[_Plain]] = defaultdict(list)
    for path, data in files:
        text = decode(data, path, options.encoding)
        head = _HEAD.match(text)
        if not head or not text.endswith("\n") or "#" in text[head.end() :]:
            continue
        comments = dict(enumerate(head[1].splitlines(), 1))
        facts = find_facts(Origin(path, ""), comments, {}, {})
        shared = [
            f"{k}: {v.text * (k not in _OF_ONE_EPOCH)}" for k, v in facts.items() if k != "date"
        ]
        layouts[head[2], *shared].append(_Plain(path, head[0], text[head.end() :], facts))
    found: dict[Path, TableRows] = {}
    for alike in layouts.values():
        try:
            found |= _joined(alike, options) if len(alike) >= WORTH_JOINING else {}
        except DeformonError:  # which the file at fault will raise with its own name and line
            continue
    return found


def _joined(files: list[_Plain], options: ReadOptions) -> dict[Path, TableRows]:
    data = "".join([files[0].head, *(file.body for file in files)]).encode()
    (table,) = read_tables(files[0].path, replace(options, encoding="utf-8"), data)
    schema, counts = infer_schema(table, options), [file.body.count("\n") for file in files]
    # Whether a bare standard deviation can be in metres is judged on each file's own.
    kinds = {*vocabulary.PRECISION, "sd_position", "major"} - {"correlation"}
    bare = [column for kind in kinds for column in schema.all(kind)]
    if (
        len(table) != sum(counts)
        or table.skipped
        or not any(table.header)
        or "covariance" in table.facts
        or schema.when
        or schema.all("epoch")
        or any(meaning.quantity not in ("", "other") for meaning in schema.meanings)
        or not (options.sigma_unit or all(map(schema.unit, bare)))
    ):
        return {}
    codes = np.repeat(np.arange(len(files)), counts)
    epochs = read_rows(schema, options, codes, [*map(str, range(len(files)))]).epochs()
    # A last row that the last file does not have could be a row of totals.
    names = table.text(schema.point)
    usual = names[np.cumsum(counts) - 1].isin(names[-counts[-1] :])
    found = {}
    for epoch in epochs:
        file = files[code := int(epoch.source.details.pop("epoch"))]
        if usual[code] and len(epoch) == counts[code] and not epoch.notes:
            facts = epoch_keywords({k: v for k, v in file.facts.items() if k in _OF_ONE_EPOCH})
            if all(0 < value < np.inf for value in facts.values()):
                source = replace(epoch.source, name=str(file.path), files=(file.path,))
                stated = [file.facts["date"]] if "date" in file.facts else []
                found[file.path] = TableRows.of(
                    epoch.unchecked_copy(source=source, **facts), None, stated
                )
    return found
