"""Write a result to a file, in the format that its ending names."""

import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias
from weakref import WeakKeyDictionary

from deformon.language import LANGUAGES
from deformon.report.data import notes_as_data, write_csv, write_json
from deformon.report.files import check_output, whole_file
from deformon.results.comparison import Comparison
from deformon.survey.errors import DeformonError, check_choice

if TYPE_CHECKING:
    from deformon.report.content.model import Document
    from deformon.results.series import Series

Reported: TypeAlias = "Comparison | Series"
KINDS = ("html", "pdf", "docx", "xlsx", "png", "svg", "geojson", "dxf", "csv", "json")

# Each result's last document, so that several files share one drawing of its figures.
_DOCUMENTS: "WeakKeyDictionary[Reported, tuple[object, Document]]" = WeakKeyDictionary()


def write_report(
    result: Reported,
    path: str | os.PathLike[str],
    *,
    lang: str = "en",
    title_block: Mapping[str, str] | None = None,
) -> None:
    """Write the result of `compare` or `analyse_series`; the ending of `path` names the format.

    `title_block` may hold title, site, client, observed_by, computed_by and checked_by, which
    overrule those of the result's project.
    The file appears whole or not at all, and never replaces an input.
    """
    if not hasattr(result, "epochs"):
        raise DeformonError(
            f"A report is written from the result of compare or analyse_series, "
            f"not from {type(result).__name__}."
        )
    check_choice("--lang", lang, LANGUAGES)
    path = Path(path)
    kind = check_output(path, KINDS, (file for e in result.epochs for file in e.source.files))
    with whole_file(path) as stream:
        if kind == "csv":
            write_csv(main_table(result), stream, mark_encoding=True)
        elif kind == "json":
            write_json(as_json(result, lang), stream)
        elif kind in ("geojson", "dxf"):
            from deformon.plot.displacements import displacement_field

            _writer(kind).write(displacement_field(result), path, lang, stream)
        else:
            titles = {**result.project.title_block, **(title_block or {})}
            _write_document(_document(result, lang, titles), path, kind, stream)


def main_table(result: Reported) -> Any:
    """What CSV holds: a row for each point, and in a series for each point and epoch."""
    return result.points if isinstance(result, Comparison) else result.changes


def as_json(result: Reported, lang: str) -> dict[str, Any]:
    tables = {"points": result.points}
    if not isinstance(result, Comparison):
        tables["changes"] = result.changes
    if result.limits:
        tables |= {"limits": result.limits.checks, "pairs": result.limits.pairs}
    return {"summary": result.summary, **tables, "notes": notes_as_data(result.notes, lang)}


def _document(result: Reported, lang: str, title_block: dict[str, str]) -> "Document":
    wanted = (lang, title_block)
    if result not in _DOCUMENTS or _DOCUMENTS[result][0] != wanted:
        if isinstance(result, Comparison):
            from deformon.report.content.comparison import comparison_document

            _DOCUMENTS[result] = wanted, comparison_document(result, lang, title_block)
        else:
            from deformon.report.content.series import series_document

            _DOCUMENTS[result] = wanted, series_document(result, lang, title_block)
    return _DOCUMENTS[result][1]


def _write_document(document: "Document", path: Path, kind: str, stream: BinaryIO) -> None:
    if kind in ("png", "svg"):
        _writer("images").write(document, path.stem, kind, stream)
    else:
        _writer(kind).write(document, stream)


def _writer(name: str) -> Any:
    """Loaded on use, for each brings a large library."""
    return import_module(f"deformon.report.writers.{name}")
