"""Columns that are joined to a finished result's tables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from deformon.arrays import any_axis
from deformon.results.result import Result
from deformon.results.series import Series

AnyResult = TypeVar("AnyResult", bound=Result)


def with_columns(table: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """The table with further columns, in one step; `assign` takes one for each."""
    kept = table.drop(columns=taken) if (taken := [c for c in columns if c in table]) else table
    return pd.concat([kept, pd.DataFrame(columns, index=table.index, copy=False)], axis=1)


def with_attributes(result: AnyResult) -> AnyResult:
    """The result with the files' further columns, such as chainage, in its tables of points.

    They are text, under their own titles; one that a result's column has already gets "input_" in
    front. Where the epochs differ, the latest counts.
    """
    sources = (epoch.source.attributes for epoch in reversed(result.epochs))
    tables = {id(table): table for table in sources if table is not None}
    if not tables:
        return result
    if len(tables) == 1:
        (given,) = tables.values()
    else:
        given = pd.concat(tables.values()).groupby(level=0, sort=False).first()
    given = given.reindex(result.names).dropna(axis=1, how="all")
    changes = result.changes if isinstance(result, Series) else result.points
    taken = {"point", *result.points, *changes}
    columns = {"input_" * (title in taken) + str(title): given[title].array for title in given}
    fields: dict[str, Any] = {"points": with_columns(result.points, columns)}
    if isinstance(result, Series) and columns:
        rows = np.flatnonzero(any_axis(result.cumulative.present)[:, result.selected]) % len(given)
        fields["changes"] = with_columns(changes, {k: v.take(rows) for k, v in columns.items()})
    return replace(result, attributes=tuple(columns), **fields)
