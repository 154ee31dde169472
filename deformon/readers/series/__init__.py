"""Read a series: a file or a sheet for each epoch, a long table, or a wide one."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from deformon.language import Phrase
from deformon.options import Names, SeriesReadOptions
from deformon.options.declaration import takes
from deformon.project import Project, ProjectLike, natural_order, read_project
from deformon.readers import program_of, read_file
from deformon.readers.input_file import as_path, read_bytes
from deformon.readers.reading import Reading
from deformon.readers.series.alike_files import WORTH_JOINING, read_alike
from deformon.readers.series.data_frame import as_csv
from deformon.readers.series.dating import date_within, read_dates
from deformon.readers.series.long_table import long_epochs
from deformon.readers.series.wide_header import with_wide_header
from deformon.readers.series.wide_table import as_long_table
from deformon.readers.series.wide_values import holds_changes, upwards
from deformon.readers.tables import Table, epoch_from_table, find_columns, read_tables
from deformon.readers.tables.facts import Fact
from deformon.readers.tables.workbook import is_workbook
from deformon.survey.epoch import Epoch
from deformon.survey.epoch_format import matrix_beside
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note

_SMALL = 200_000  # bytes; in a larger file, finding the header is a small part of the work
_FRAME = Path("DataFrame")  # what messages call one

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class _Found:
    epoch: Epoch
    date: Fact | None = None
    """As written. All are read together, so that one 31/01 settles the order for the others."""
    changes: bool = False
    """It holds cumulative changes, not coordinates."""


@takes(SeriesReadOptions)
def read_series(
    paths: Paths | pd.DataFrame = (),
    *,
    project: ProjectLike = None,
    progress: Callable[[int, int], None] | None = None,
    axes: str | None = None,
    crs: str | None = None,
    columns: Names | None = None,
    sigma_unit: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    positive: str | None = None,
) -> list[Epoch]:
    """All epochs in these files or in this DataFrame, or else in the project's `files`.

    A DataFrame may have any layout that a file may. A date comes from the project, the file's
    content, the sheet's name or the file's name.

    project: a project file, for the files, their dates and the options below.
    progress: called with the number of files read, and of all files.

    >>> dates = ["2026-03-14", "2026-04-11"]
    >>> table = pd.DataFrame({"point": "A", "date": dates, "up": [10.0, 9.998]})
    >>> [f"{epoch.date:%d %b}" for epoch in read_series(table)]
    ['14 Mar', '11 Apr']
    """
    project = read_project(project)
    if isinstance(paths, pd.DataFrame):
        return Reading.of(partial(_read_frame, as_csv(paths)), SeriesReadOptions, locals()).epochs()
    several = paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    if not (files := [*map(as_path, several)] or project.files()):
        raise DeformonError("no_files")
    if len(set(files)) < len(files):
        twice = next(file for file, count in Counter(files).items() if count > 1)
        raise DeformonError("file_twice", file=twice)
    reading = Reading.of(partial(_read_files, files), SeriesReadOptions, locals())
    return reading.epochs(progress=progress)


def _read_frame(data: bytes, options: SeriesReadOptions, project: Project) -> list[Epoch]:
    found = _read_tables(_FRAME, data, replace(options, encoding="utf-8"))
    epochs = _dated(found, options, project)
    return [epoch.unchecked_copy(source=replace(epoch.source, files=())) for epoch in epochs]


def _read_files(
    files: list[Path],
    options: SeriesReadOptions,
    project: Project,
    progress: Callable[[int, int], None] | None = None,
) -> list[Epoch]:
    joined = read_alike(_text_tables(files), options) if len(files) >= WORTH_JOINING else {}
    by_folder = len({file.name for file in files}) < len(files)
    found: list[_Found] = []
    for done, file in enumerate(files, 1):
        own = [_Found(*joined[file])] if file in joined else _read_file(file, options)
        if len(own) == 1 and not (own[0].date or own[0].epoch.date):
            names = (file.stem, file.resolve().parent.name if by_folder else "")
            own = [replace(own[0], date=_date_in_name(str(file), *names))]
        found += own
        if progress:
            progress(done, len(files))
    epochs = _dated(found, options, project)
    # Without dates the order counts, and a shell puts epoch10 before epoch2.
    given = [*map(str, files)]
    by_shell = given in (sorted(given), sorted(given, key=_collated))
    if by_shell and not any(epoch.date for epoch in epochs):
        epochs.sort(key=lambda epoch: natural_order(str(epoch.source.files[0])))
    return epochs


def _dated(found: list[_Found], options: SeriesReadOptions, project: Project) -> list[Epoch]:
    """The epochs with their dates, and with changes counted upwards."""
    if options.positive == "down":
        found = [replace(each, epoch=upwards(each.epoch, changes=each.changes)) for each in found]
    facts = [each.date for each in found if each.date and not project.date_of(each.epoch)]
    texts = [fact.text for fact in facts]
    dates = read_dates(texts, options.date_order, lambda index: facts[index].place)
    date_of: dict[Fact | None, Any] = dict(zip(facts, dates, strict=True))
    return [
        project.dated(each.epoch.unchecked_copy(date=date_of.get(each.date, each.epoch.date)))
        for each in found
    ]


def _collated(name: str) -> str:
    """As a shell sorts in most languages: without regard to case and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def _text_tables(files: list[Path]) -> Iterator[tuple[Path, bytes]]:
    """Those that are small, and have no matrix beside them."""
    for file in files:
        if file.suffix.lower() in (".csv", ".txt") and not matrix_beside(file):
            data = read_bytes(file)
            if len(data) < _SMALL and not (program_of(data) or is_workbook(data)):
                yield file, data


def _read_file(path: Path, options: SeriesReadOptions) -> list[_Found]:
    data = read_bytes(path)
    return (
        [_Found(read_file(path, options))]
        if program_of(data)
        else _read_tables(path, data, options)
    )


def _read_tables(path: Path, data: bytes, options: SeriesReadOptions) -> list[_Found]:
    tables = [with_wide_header(table, data, options) for table in read_tables(path, options, data)]
    if len(tables) == 1:
        if "covariance" in tables[0].facts and not matrix_beside(path):
            return [_Found(read_file(path, options))]  # which says what is missing
        return _read_table(tables[0], options, matrix_beside(path))

    # Sheets with coordinates are the epochs; a wide table beside them only sums them up.
    plain = [t for t in tables if any(m.kind == "coordinate" for m in t.meanings)]
    chosen = plain or [t for t in tables if as_long_table(t, options, options.date_order)] or tables
    found = [each for table in chosen for each in _read_table(table, options, None)]
    if skipped := [table.origin.sheet for table in tables if table not in chosen]:
        note = Note("series_sheets_skipped", {"file": str(path), "sheets": skipped})
        first = found[0].epoch
        found[0] = replace(found[0], epoch=first.unchecked_copy(notes=(*first.notes, note)))
    return found


def _read_table(table: Table, options: SeriesReadOptions, matrix: Path | None) -> list[_Found]:
    order = options.date_order
    if long := as_long_table(table, options, order):
        options = replace(options, columns=None)
        epochs = long_epochs(find_columns(long, options), options, order)
        changes = holds_changes(table, long, epochs, sign_given=bool(options.positive))
        return [_Found(epoch, changes=changes) for epoch in epochs]
    columns = find_columns(table, options)
    if (columns.when or columns.all("epoch")) and table.text(columns.point).has_duplicates:
        return [*map(_Found, long_epochs(columns, options, order))]
    date = table.facts.get("date")
    if not date and columns.when:
        first = long_epochs(columns, options, order)[0].date
        date = Fact(first.isoformat(), table.name) if first else None
    facts = {key: fact for key, fact in table.facts.items() if key != "date"}
    epoch = epoch_from_table(replace(table, facts=facts), options, matrix_file=matrix, date=None)
    return [_Found(epoch, date or _date_in_name(table.name, table.origin.sheet or ""))]


def _date_in_name(place: str, *names: str) -> Fact | None:
    found = next(filter(None, map(date_within, names)), None)
    return Fact(found[0], Phrase.of("error.in_its_name", place=place)) if found else None
