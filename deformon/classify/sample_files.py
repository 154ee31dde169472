"""Tables of samples for discriminant analysis: the labelled ones, and new ones like them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import pandas as pd

from deformon.classify.feature_columns import (
    MOST_CLASSES,
    default_features,
    describes_rows,
    name_column,
    spelling,
)
from deformon.options import ReadOptions
from deformon.readers.tables import Table, read_table
from deformon.readers.tables.numbers import matches
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note

# One such cell is enough, so that a typing error or a unit is reported and drops no feature.
_MEASUREMENT = r"^[-+−]?(\d+|\d*[.,]\d+(\D*|[eE].*))$"
_UNIT_SIGNS = re.compile("[%％‰′″'\"]")
_NO_CLASS = re.compile(r"[-–—?]*|#?n/?a|nan|null")
_PADDING = re.compile(r"[\s_]|[.,;。]$|^0+(?=\d+$)|(?<=\d)[.,]0+$")


@dataclass(frozen=True, eq=False)
class Labelled:
    """The training samples of a file, with the `table` that they were read from.

    `features` (n, p) and `labels` (n,) are indexed by point name, or else by row number from 1.
    """

    table: Table
    features: pd.DataFrame
    labels: "pd.Series[str]"
    notes: tuple[Note, ...]


def read_training(
    path: Path, options: ReadOptions, label: str, features: Sequence[str] | None, name: str | None
) -> Labelled:
    """Read labelled samples from a text table or a workbook.

    label: the title of the column of classes.
    features: the titles of the columns to use. Without any, all that hold measurements are used.
    name: the title of the column of point names. By default it is found by its usual titles.
    """
    table = _titled_table(path, options)
    labels = table.index(label)
    chosen = [table.index(title) for title in features or ()]
    if labels in chosen:
        raise DeformonError("samples_label_is_feature", column=table.label(labels))
    others = [column for column in range(len(table.header)) if column not in (labels, *chosen)]
    names = table.index(name) if name else _name_column(table, others)
    others = [column for column in others if column != names]
    values = _frame(table, chosen) if chosen else _measurements(table, others)
    notes = _skipped(table)
    unused = [table.header[k] for k in others if table.header[k] not in ("", *values)]
    if unused and not chosen:
        notes += (Note("unused_columns", {"columns": unused, "count": len(unused)}),)
    rows = _rows(table, names)
    return Labelled(table, values.set_axis(rows), _labels(table, labels).set_axis(rows), notes)


def read_new(
    path: Path, options: ReadOptions, training: Labelled, name: str | None
) -> tuple[pd.DataFrame, tuple[Note, ...]]:
    """Read the samples to classify, (n, p), and the notes on reading them.

    The training table's features are found by title, in any order, and must have the same units.
    """
    try:
        table, titles = _titled_table(path, options), training.features.columns
    except DeformonError as error:
        if error.code not in ("workbook_several_tables", "workbook_sheet_unknown"):
            raise
        # The reader's advice names the option for the training table's sheet.
        sheets = error.values["sheets"]
        raise DeformonError("samples_sheet_needed", file=path, sheets=sheets) from None
    columns = [table.index(title) for title in titles]
    for title, column in zip(titles, columns, strict=True):
        if not _same_unit(training.table, title, table, table.header[column]):
            raise DeformonError(
                "samples_units_differ",
                file=table.name,
                column=table.label(column),
                title=title,
                training=training.table.name,
            )
    others = [column for column in range(len(table.header)) if column not in columns]
    names = table.index(name) if name else _name_column(table, others)
    values = _frame(table, columns).set_axis(titles, axis="columns")
    return values.set_axis(_rows(table, names)), _skipped(table)


def _same_unit(table: Table, title: str, other_table: Table, other: str) -> bool:
    """Whether two columns with matching titles are in the same unit.

    Titles are matched without units and signs, so a tilt in % would otherwise pass for one in ‰.
    """
    units = {table.unit(title), other_table.unit(other)}
    if spelling(title) == spelling(other):  # a unit beside the numbers of one table only
        units.discard(None)
    return len(units) <= 1 and _UNIT_SIGNS.findall(title) == _UNIT_SIGNS.findall(other)


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Put a file's name before the errors of code that sees only the file's numbers."""
    try:
        yield
    except DeformonError as error:
        raise error.at(file) from None


def _titled_table(path: Path, options: ReadOptions) -> Table:
    table = read_table(path, options)
    if not any(table.header):
        raise DeformonError("samples_no_header", file=table.name)
    for line, name in table.headings.items():
        raise DeformonError("samples_row_empty", place=table.origin.place(line), name=name[:60])
    # Under a header of two rows, "rate" over "x" is another feature than "tilt" over "x".
    titles = tuple(
        f"{group} {title}".strip() if table.header.count(title) > 1 else title
        for group, title in zip(table.groups, table.header, strict=True)
    )
    return replace(table, header=titles)


def _name_column(table: Table, columns: list[int]) -> int | None:
    """Which of `columns` names the samples: by its title, or as a first one of distinct words."""
    filled = [k for k in columns if table.header[k] or table.text(k).is_unique]
    if (found := name_column([table.header[k] for k in filled])) is not None:
        return filled[found]
    words = 0 in columns and 0 not in table.numeric and not describes_rows(table.header[0])
    return 0 if words and table.text(0).is_unique else None


def _rows(table: Table, names: int | None) -> pd.Index:
    if names is None:
        return pd.RangeIndex(1, len(table) + 1, name="row")
    return table.text(names).rename("point")


def _measurements(table: Table, columns: list[int]) -> pd.DataFrame:
    numeric = [
        k for k in columns if k in table.numeric or matches(table.cells[k], _MEASUREMENT).any()
    ]
    if untitled := [k for k in numeric if not table.header[k]]:
        raise DeformonError(
            "samples_column_untitled", file=table.name, column=table.label(untitled[0])
        )
    numeric = [column for column in numeric if not describes_rows(table.header[column])]
    try:
        values = _frame(table, numeric)
    except DeformonError as error:
        raise DeformonError("samples_column_unreadable", cause=error) from None
    with naming(table.name):
        return values[default_features(values, from_file=True)]


def _frame(table: Table, columns: list[int]) -> pd.DataFrame:
    titles = [table.header[column] for column in columns]
    if repeated := [title for title in titles if titles.count(title) > 1]:
        raise DeformonError("feature_repeated", title=repeated[0]).at(table.name)
    return pd.DataFrame({table.header[k]: table.numbers(k, required=True) for k in columns})


def _labels(table: Table, column: int) -> "pd.Series[str]":
    """Each row's class, as categories in the order of their first appearance in the file.

    A blank class is refused, and so is one that looks like a misspelling of a commoner one.
    """
    codes, classes = pd.factorize(table.text(column))
    counts = np.bincount(codes)
    # With more classes the column is no label at all, which the fit will say.
    names = classes.tolist() if len(classes) <= MOST_CLASSES else []
    for code, name in enumerate(names):
        rivals = [other for k, other in enumerate(names) if k != code and counts[k] >= counts[code]]
        if _NO_CLASS.fullmatch(name.casefold()):
            error = DeformonError("samples_class_missing")
        elif meant := [other for other in rivals if _misspells(name, other, counts[code] == 1)]:
            error = DeformonError("samples_class_misspelled", name=name, meant=meant[0])
        else:
            continue
        raise error.at(table.place(int((codes == code).argmax()), column))
    return pd.Series(pd.Categorical.from_codes(codes, classes), name=table.header[column])


def _misspells(name: str, other: str, alone: bool) -> bool:
    """Whether `name` is `other` but for case, spaces, punctuation or padding zeros.

    A name that occurs only once (`alone`) may also differ by a typing error.

    >>> [_misspells(name, "stable", True) for name in ("Stable.", "stabel", "unstable")]
    [True, True, False]
    """
    a, b = (_PADDING.sub("", unicodedata.normalize("NFKC", n).casefold()) for n in (name, other))
    words = all(re.fullmatch(r"[^\W\d]{5,}", each) for each in (name, other))
    slip = words and abs(len(a) - len(b)) <= 1 and SequenceMatcher(None, a, b).ratio() > 0.8
    return a == b or (alone and slip)


def _skipped(table: Table) -> tuple[Note, ...]:
    """A note that names every line left out, since a sample could pass for a total or signature."""
    lines = sorted(
        {*table.skipped, *(line for note in table.notes for line in note.values["lines"])}
    )
    values = {"file": table.name, "lines": lines, "count": len(lines)}
    return (Note("lines_not_samples", values),) if lines else ()
