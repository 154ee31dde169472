"""Write a result to a file, in the format that its ending names."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from deformon.analysis.result import Comparison
from deformon.report.data import notes_as_data, write_csv, write_json
from deformon.report.files import check_output, whole_file

KINDS = ("csv", "json")


def write_report(
    result: Comparison,
    path: str | os.PathLike[str],
    *,
    lang: str = "en",
    title_block: Mapping[str, str] | None = None,
) -> None:
    """The file appears whole or not at all, and never replaces an input."""
    path = Path(path)
    kind = check_output(path, KINDS, (file for e in result.epochs for file in e.source.files))
    with whole_file(path) as stream:
        if kind == "csv":
            write_csv(result.points, stream, mark_encoding=True)
        else:
            write_json(as_json(result, lang), stream)


def as_json(result: Comparison, lang: str) -> dict[str, Any]:
    notes = notes_as_data(result.notes, lang)
    return {"summary": result.summary, "points": result.points, "notes": notes}
