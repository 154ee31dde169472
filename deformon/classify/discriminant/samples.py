"""Convert a user's table or array to numbers and class labels, refusing missing values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deformon.arrays import Floats, Integers
from deformon.classify.discriminant.classes import Moments
from deformon.classify.feature_columns import MOST_CLASSES, default_features
from deformon.language import Phrase
from deformon.survey.errors import DeformonError, listed

Samples: TypeAlias = pd.DataFrame | Mapping[Any, Any] | ArrayLike
"""A row for each sample and a column for each feature; or the values of one sample."""

_LARGEST = 1e100  # its square, summed over any table, is still a number


@dataclass(frozen=True)
class Training:
    """Labelled samples: `values` (n, p), and in `truth` (n,) each one's position in `classes`.

    `rows` names the n samples, and `features` the p columns.
    """

    values: Floats
    truth: Integers
    rows: pd.Index
    features: pd.Index
    classes: pd.Index

    @cached_property
    def moments(self) -> Moments:
        return Moments.of(self.values, self.truth)

    @classmethod
    def of(cls, samples: Any, label: Any, features: Sequence[Any] | None) -> "Training":
        """`label` is a column of `samples`, or holds the class of each."""
        table = _as_table(samples, one_row=False)
        if not pd.api.types.is_list_like(label):
            label = _columns(table, [label]).iloc[:, 0]
        if isinstance(label, pd.Series) and isinstance(samples, pd.DataFrame):
            if not label.index.equals(table.index):
                raise DeformonError("labels_misaligned")
            table = table.drop(columns=[label.name], errors="ignore")
        truth, classes = _numbered(label, table.index)
        if features is None:
            titled = isinstance(samples, pd.DataFrame | Mapping)
            features = default_features(_columns(table, list(table))) if titled else list(table)
        table = _columns(table, [features] if isinstance(features, str) else list(features))
        return cls(_values(table).copy(), truth, table.index, table.columns, classes)


def unnamed_features(count: int) -> list[str]:
    """The names x1, x2, ... of features that have no titles."""
    return [f"x{number + 1}" for number in range(count)]


def sample_values(samples: Any, features: pd.Index, reach: Floats) -> tuple[Floats, pd.Index]:
    """The values (n, p) of samples to classify, and their row names.

    Columns are matched to `features` by title if both have titles, and else by position. A value
    whose magnitude is past its feature's `reach`, (p,), is refused.
    """
    table = _as_table(samples, one_row=len(features) > 1)
    titled = isinstance(samples, pd.DataFrame | pd.Series | Mapping)
    both_titled = all(list(each) != unnamed_features(len(each)) for each in (features, list(table)))
    if titled and (both_titled or features.isin(table.columns).any()):
        table = _columns(table, list(features))
    elif table.shape[1] != len(features):
        raise DeformonError(
            "samples_width", given=table.shape[1], count=len(features), features=listed(features)
        )
    return _values(table, reach), table.index


def _as_table(samples: Any, one_row: bool) -> pd.DataFrame:
    """A flat list is one sample if `one_row`, and else one feature."""
    try:
        if isinstance(samples, Mapping):
            flat = not any(map(pd.api.types.is_list_like, samples.values()))
            samples = [samples] if flat else dict(samples)
        elif one_row and np.ndim(samples) == 1 and np.isscalar(next(iter(samples), None)):
            samples = samples.to_frame().T if isinstance(samples, pd.Series) else [list(samples)]
        table = pd.DataFrame([samples] if np.isscalar(samples) else samples, copy=False)
    except (TypeError, ValueError):
        raise DeformonError("samples_not_a_table") from None
    if isinstance(table.columns, pd.RangeIndex):
        return table.set_axis(unnamed_features(table.shape[1]), axis="columns")
    return table


def _columns(table: pd.DataFrame, titles: list[Any]) -> pd.DataFrame:
    if missing := [title for title in titles if title not in table.columns]:
        raise DeformonError(
            "samples_column_unknown", missing=listed(missing), titles=listed(table.columns, 20)
        )
    chosen = table[titles]
    if not titles:
        raise DeformonError("features_empty")
    if (repeated := chosen.columns.duplicated()).any():
        raise DeformonError("feature_repeated", title=chosen.columns[repeated][0])
    return chosen


def _values(table: pd.DataFrame, reach: Floats | float = _LARGEST) -> Floats:
    """A table as numbers (n, p). The first cell that is missing or past `reach` is refused."""
    numbers = table
    if any(dtype.kind not in "biuf" for dtype in table.dtypes):
        numbers = table.astype(object).apply(pd.to_numeric, errors="coerce")
    values = numbers.to_numpy(dtype=float)
    # Two quick passes clear nearly every table. They fail on NaN too.
    if np.maximum(-values.min(initial=0), values.max(initial=0)) < np.min(reach):
        return values
    if (unusable := ~(np.abs(values) < reach)).any():
        row, column = map(int, np.argwhere(unusable)[0])
        cell: Any = table.iat[row, column]
        if pd.isna(cell):
            fault = Phrase.of("error.sample_value_missing")
        elif np.isnan(values[row, column]):
            fault = Phrase.of("error.sample_value_not_number", text=cell)
        else:
            fault = Phrase.of("error.sample_value_too_large", text=cell)
        raise DeformonError(
            "sample_value_unusable", title=table.columns[column], fault=fault, row=table.index[row]
        )
    return values


def _numbered(label: Any, rows: pd.Index) -> tuple[Integers, pd.Index]:
    """Each sample's class as a number from 0, and the classes' names.

    Classes are sorted, unless the labels are categorical and bring their own order.
    """
    if np.ndim(label) != 1 or len(label) != len(rows):
        raise DeformonError("labels_count", count=len(rows))
    labels = label if isinstance(label, np.ndarray) else pd.Series(label)
    title = getattr(labels, "name", None)
    where = (
        Phrase.of("error.labels_given")
        if title is None
        else Phrase.of("error.labels_column", title=title)
    )
    truth, classes = pd.factorize(labels, sort=True)
    if (unlabelled := truth < 0).any():
        raise DeformonError("label_missing", row=rows[unlabelled][0], where=where)
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise DeformonError(
            "labels_class_count",
            where=where,
            count=len(classes),
            classes=listed(classes, 3),
            limit=MOST_CLASSES,
        )
    return truth, pd.Index(classes.tolist())
