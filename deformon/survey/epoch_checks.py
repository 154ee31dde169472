"""Validate the arguments of `Epoch`, and convert each to the form in which it is stored."""

import datetime as dt
import math
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deformon.arrays import Floats, any_axis
from deformon.language import Phrase
from deformon.survey.axes import AXIS_SYSTEMS, LOCAL_AXES
from deformon.survey.covariance import PointCovariance
from deformon.survey.errors import DeformonError, listed
from deformon.survey.units import MM_PER_METRE

_LARGEST_COORDINATE = 1e9  # metres; an easting led by its zone number can pass 1e8


def checked_names(names: Iterable[object]) -> pd.Index:
    """The points' names as an index of text. There must be some, and none blank or repeated."""
    index = names if isinstance(names, pd.Index) else pd.Index(list(names))
    index = index.astype(str).rename("point")
    if not len(index):
        raise DeformonError("epoch_no_points")
    if (blank := index.isna() | (index == "")).any():
        raise DeformonError("epoch_point_unnamed", number=blank.argmax() + 1)
    if len(index.array.unique()) < len(index):
        repeated = listed(index[index.duplicated()].unique())
        raise DeformonError("epoch_name_repeated", names=repeated)
    return index


def checked_coordinates(coordinates: ArrayLike, names: pd.Index) -> Floats:
    """Coordinates as an array (n, k), for k from 1 to 3. A flat list (n,) has one axis."""
    values = np.asarray(coordinates, dtype=float)
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or len(values) != len(names) or not 1 <= values.shape[1] <= 3:
        raise DeformonError("epoch_coordinates_shape", shape=str(values.shape), count=len(names))
    if (wild := any_axis(np.abs(values) > _LARGEST_COORDINATE)).any():
        raise DeformonError("epoch_coordinate_too_large", points=listed(names[wild]))
    return values


def ordered_axes(axes: Sequence[str] | None, k: int) -> tuple[tuple[str, ...], list[int]]:
    """The k axes in the order of their system in `AXIS_SYSTEMS`, and the given position of each.

    >>> ordered_axes(["north", "east"], 2)
    (('east', 'north'), [1, 0])
    """
    given = list(axes or (("up",) if k == 1 else LOCAL_AXES[:k]))
    for system in AXIS_SYSTEMS:
        ordered = tuple(axis for axis in system if axis in given)
        if len(ordered) == len(given) == k:
            return ordered, [given.index(axis) for axis in ordered]
    systems = reduce(
        lambda one, other: Phrase.of("error.epoch_axes_either", one=one, other=other),
        list[object](map(", ".join, AXIS_SYSTEMS)),
    )
    raise DeformonError("epoch_axes_mixed", axes=listed(given), count=k, systems=systems)


def blocks_from_sigmas(sigmas: ArrayLike, names: pd.Index, shape: tuple[int, ...]) -> Floats:
    """Diagonal point covariances (n, k, k), in m², from standard deviations in metres.

    `sigmas` is one number, or has one for each point, axis or coordinate. `shape` is (n, k).
    """
    values = np.asarray(sigmas, dtype=float)
    if values.shape == (len(names),):
        if len(names) == shape[1] > 1 and np.ptp(values) > 0:
            raise DeformonError("epoch_sigmas_ambiguous")
        values = values[:, None]
    values = np.broadcast_to(values, shape)
    if (wrong := any_axis((values < 0) | (values > _LARGEST_COORDINATE))).any():
        raise DeformonError("epoch_sigma_impossible", points=listed(names[wrong]))
    return PointCovariance.from_sigmas(values).blocks


def blocks_from_columns(frame: pd.DataFrame, axes: list[str], names: pd.Index) -> Floats | None:
    """Point covariances (n, k, k), in m², from a table; None if it has no standard deviations.

    The entry for two axes is r σ₁ σ₂, with σ from `sd_<axis>_mm` and r from `corr_<axis>_<axis>`.
    A missing correlation is 0. Longitude and latitude have their precision along east and north.
    """
    along = [{"longitude": "east", "latitude": "north"}.get(axis, axis) for axis in axes]
    columns = [f"sd_{axis}_mm" for axis in along]
    if not any(column in frame for column in columns):
        return None
    sigmas = frame.reindex(columns=columns).to_numpy(dtype=float) / MM_PER_METRE
    blocks = blocks_from_sigmas(sigmas, names, sigmas.shape)
    for a, b in combinations(range(len(axes)), 2):
        for column in {f"corr_{along[a]}_{along[b]}", f"corr_{along[b]}_{along[a]}"} & set(frame):
            correlation = frame[column].astype(float).fillna(0).to_numpy()
            if (beyond := np.abs(correlation) > 1).any():
                raise DeformonError(
                    "epoch_correlation_impossible", column=column, points=listed(names[beyond])
                )
            blocks[:, a, b] = blocks[:, b, a] = correlation * sigmas[:, a] * sigmas[:, b]
    return blocks


def checked_date(date: dt.date | str | None) -> dt.datetime | None:
    """A date, or its ISO 8601 text, as a datetime without a zone. A time with one becomes UTC."""
    if date is None:
        return None
    moment = dt.datetime.fromisoformat(date if isinstance(date, str) else date.isoformat())
    return moment.astimezone(dt.UTC).replace(tzinfo=None) if moment.tzinfo else moment


def checked_positive(what: str, value: float | None) -> float | None:
    """The value of the keyword `what`, which must be None, or finite and above 0."""
    if value is not None and not 0 < value < math.inf:
        raise DeformonError("epoch_fact_not_positive", key=what, value=value)
    return value


def known_points(role: Phrase, points: Iterable[str], names: pd.Index) -> tuple[str, ...]:
    """The names of the points that have a `role`, all of which must be among `names`."""
    chosen = tuple(map(str, [points] if isinstance(points, str) else points))
    if unknown := [point for point in chosen if point not in names]:
        raise DeformonError("epoch_point_unknown", role=role, points=listed(unknown))
    return chosen
