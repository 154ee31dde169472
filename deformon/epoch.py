"""One survey of a network: adjusted coordinates and all that is known of their precision."""

import datetime as dt
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deformon.arrays import Floats, Mask, any_axis
from deformon.covariance import Covariance, PointCovariance
from deformon.covariance_checks import checked_covariance
from deformon.errors import DeformonError, check_choice, listed
from deformon.file_stamp import FileStamp
from deformon.notes import Note
from deformon.units import MM_PER_METRE

LOCAL_AXES = ("east", "north", "up")
BARE_AXES = ("x", "y", "up")
"""For a file that does not say which of x and y is north."""
GEOCENTRIC_AXES = ("geocentric_x", "geocentric_y", "geocentric_z")
GEOGRAPHIC_AXES = ("longitude", "latitude", "up")
"""Degrees, with the covariance in m² along each point's east, north and up."""
AXIS_SYSTEMS = (LOCAL_AXES, BARE_AXES, GEOCENTRIC_AXES, GEOGRAPHIC_AXES)

DATUM_PARAMETERS = ("shift_east", "shift_north", "shift_up", "rotation", "tilts", "scale")
"""What a free network may leave open. With bare axes, x counts as east and y as north."""

_LARGEST_COORDINATE = 1e9


@dataclass(frozen=True)
class Source:
    """Where an epoch came from, and how the file was understood."""

    name: str = "epoch"
    """What messages call the epoch."""
    files: tuple[Path, ...] = ()
    """Every file that was read, the main one first."""
    format: str = "arrays"
    details: dict[str, str] = field(default_factory=dict)
    """What `deformon inspect` shows of the reading: encoding, columns, units."""
    stamps: tuple[FileStamp, ...] = field(init=False, repr=False, compare=False)
    """Of `files` as they were read, so that no report gives the checksum of other content."""

    def __post_init__(self) -> None:
        vars(self)["stamps"] = tuple(map(FileStamp.of, self.files))


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Epoch:
    """Adjusted coordinates of n points on k axes, checked on construction.

    names: one text for each point.
    coordinates: (n, k) in metres, NaN where a point lacks an axis; (n,) for heights.
    covariance: in m², already scaled by the variance factor. A square matrix, point by point;
        or (n, k, k), one block for each point. A fixed coordinate has variance 0.
    sigmas: standard deviations in metres, broadcast to (n, k), in place of `covariance`.
    axes: by default up; east, north; or east, north, up. They are stored in that order.
    datum: "free" or "fixed", where known.
    defect: what a free network leaves open: a count, or names from `DATUM_PARAMETERS`.
    dof, variance_factor: of the adjustment.
    reference: the points that were built to be stable.
    datum_points: the points that defined the adjustment's datum, if not all.
    crs: anything that pyproj accepts as text.
    gnss: whether the coordinates come from satellite positioning.

    >>> Epoch(["A", "B"], [10.0, 12.5], sigmas=0.0003)
    <Epoch 'epoch': 2 points; up; per-point precision>
    """

    names: pd.Index
    coordinates: Floats
    covariance: Covariance | None
    axes: tuple[str, ...]
    date: dt.datetime | None
    datum: str | None
    defect: int | tuple[str, ...] | None
    dof: float | None
    variance_factor: float | None
    reference: tuple[str, ...]
    datum_points: tuple[str, ...]
    crs: str | None
    gnss: bool
    source: Source
    notes: tuple[Note, ...]

    def __init__(
        self,
        names: Iterable[object],
        coordinates: ArrayLike,
        covariance: Covariance | ArrayLike | None = None,
        *,
        sigmas: ArrayLike | None = None,
        axes: Sequence[str] | None = None,
        date: dt.date | str | None = None,
        datum: str | None = None,
        defect: int | Sequence[str] | None = None,
        dof: float | None = None,
        variance_factor: float | None = None,
        reference: Iterable[str] = (),
        datum_points: Iterable[str] = (),
        crs: str | None = None,
        gnss: bool = False,
        source: Source | None = None,
        notes: Iterable[Note] = (),
    ) -> None:
        source = source or Source()
        try:
            index = _checked_names(names)
            values = _checked_coordinates(coordinates, index)
            axes, order = _ordered_axes(axes, values.shape[1])
            if sigmas is not None:
                if covariance is not None:
                    raise DeformonError("give `covariance` or `sigmas`, not both.")
                covariance = _blocks_from_sigmas(sigmas, index, values.shape)
            if covariance is not None and not isinstance(covariance, Covariance):
                covariance = checked_covariance(covariance, index, ~np.isnan(values))
            values = values[:, order].copy()
            values.flags.writeable = False
            vars(self).update(
                names=index,
                coordinates=values,
                covariance=covariance and covariance.select(np.arange(len(index)), np.array(order)),
                axes=axes,
                date=_checked_date(date),
                datum=datum,
                defect=checked_defect(defect),
                dof=None if dof == math.inf else _positive("dof", dof),
                variance_factor=_positive("variance_factor", variance_factor),
                reference=_known_points("reference", reference, index),
                datum_points=_known_points("datum", datum_points, index),
                crs=crs,
                gnss=gnss,
                source=source,
                notes=tuple(notes),
            )
            if datum is not None:
                check_choice("datum", datum, ("free", "fixed"))
        except ValueError as error:  # ours, or numpy's for text where numbers belong
            raise DeformonError(f"{source.name}: {error}") from None

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, covariance: Any = None, **facts: Any) -> "Epoch":
        """Build an epoch from a table with the columns of the epoch file.

        Names are in the column `point`, or else in the index. Precision is `covariance`, or the
        columns `sd_<axis>_mm` and `corr_<axis>_<axis>`. `facts` are the keywords of `Epoch`.
        """
        axes = [str(column) for column in frame if any(column in s for s in AXIS_SYSTEMS)]
        if not axes:
            raise DeformonError("The table has no coordinates: name a column east, north or up.")
        names = pd.Index(frame.get("point", frame.index)).astype(str)
        if "role" in frame:
            roles = frame["role"].astype(str).str.strip().str.lower()
            facts.setdefault("reference", names[(roles == "reference").to_numpy()])
        if covariance is None:
            try:
                covariance = _blocks_from_columns(frame, axes, names)
            except ValueError as error:
                raise DeformonError(f"{facts.get('source', Source()).name}: {error}") from None
        return cls(names, frame[axes], covariance, axes=axes, **facts)

    def unchecked_copy(self, **fields: Any) -> "Epoch":
        """A copy with fields that are already checked and in their stored form.

        `dataclasses.replace` checks everything again, which a series of many epochs cannot afford.
        """
        copy = object.__new__(Epoch)
        vars(copy).update(vars(self), **fields)
        return copy

    @property
    def present(self) -> Mask:
        """Which coordinates the points have, (n, k)."""
        return ~np.isnan(self.coordinates)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        per_point = isinstance(self.covariance, PointCovariance)
        kind = "per-point precision" if per_point else "full covariance"
        return (
            f"<Epoch {self.source.name!r}: {len(self)} points; {', '.join(self.axes)}; "
            f"{kind if self.covariance else 'no precision'}>"
        )


def checked_defect(defect: int | str | Sequence[str] | None) -> int | tuple[str, ...] | None:
    """A datum defect as a count or as names, from either or from text such as "shifts, scale"."""
    if defect is None:
        return None
    if isinstance(defect, int | np.integer) or (isinstance(defect, str) and defect.isdecimal()):
        if not 0 <= int(defect) <= 7:
            raise DeformonError(f"the defect is {defect}; a datum has 0 to 7 parameters.")
        return int(defect)
    words = defect.lower().replace(",", " ").split() if isinstance(defect, str) else list(defect)
    for word in words:
        check_choice("a parameter of the defect", word, ("shifts", *DATUM_PARAMETERS))
    return tuple(
        name
        for name in DATUM_PARAMETERS
        if name in words or ("shifts" in words and "shift" in name)
    )


def _checked_names(names: Iterable[object]) -> pd.Index:
    index = names if isinstance(names, pd.Index) else pd.Index(list(names))
    index = index.astype(str).rename("point")
    if not len(index):
        raise DeformonError("there are no points. Give one row for each point.")
    if (blank := index.isna() | (index == "")).any():
        raise DeformonError(f"point number {blank.argmax() + 1} has no name. Give it one.")
    if len(index.array.unique()) < len(index):
        repeated = listed(index[index.duplicated()].unique())
        raise DeformonError(f"the name {repeated} is used twice. Give each point its own name.")
    return index


def _checked_coordinates(coordinates: ArrayLike, names: pd.Index) -> Floats:
    values = np.asarray(coordinates, dtype=float)
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or len(values) != len(names) or not 1 <= values.shape[1] <= 3:
        raise DeformonError(
            f"the coordinates have shape {values.shape}; give one row of 1 to 3 values "
            f"for each of the {len(names)} points."
        )
    if (wild := any_axis(np.abs(values) > _LARGEST_COORDINATE)).any():
        raise DeformonError(
            f"point {listed(names[wild])} has a coordinate that is infinite or "
            "beyond 10^9 m. Correct it."
        )
    return values


def _ordered_axes(axes: Sequence[str] | None, k: int) -> tuple[tuple[str, ...], list[int]]:
    given = list(axes or (("up",) if k == 1 else LOCAL_AXES[:k]))
    for system in AXIS_SYSTEMS:
        ordered = tuple(axis for axis in system if axis in given)
        if len(ordered) == len(given) == k:
            return ordered, [given.index(axis) for axis in ordered]
    raise DeformonError(
        f"the axes {listed(given)} do not name {k} columns of one system. Choose from "
        + "; or ".join(", ".join(system) for system in AXIS_SYSTEMS)
        + "."
    )


def _blocks_from_sigmas(sigmas: ArrayLike, names: pd.Index, shape: tuple[int, ...]) -> Floats:
    values = np.asarray(sigmas, dtype=float)
    if values.shape == (len(names),):
        if len(names) == shape[1] > 1 and np.ptp(values) > 0:
            raise DeformonError("`sigmas` could be by point or by axis. Give it the shape (n, k).")
        values = values[:, None]
    values = np.broadcast_to(values, shape)
    if (wrong := any_axis((values < 0) | (values > _LARGEST_COORDINATE))).any():
        raise DeformonError(
            f"point {listed(names[wrong])} has a standard deviation that is negative "
            "or infinite. Correct it; a fixed coordinate has 0."
        )
    return PointCovariance.from_sigmas(values).blocks


def _blocks_from_columns(frame: pd.DataFrame, axes: list[str], names: pd.Index) -> Floats | None:
    along = [{"longitude": "east", "latitude": "north"}.get(axis, axis) for axis in axes]
    columns = [f"sd_{axis}_mm" for axis in along]
    if not any(column in frame for column in columns):
        return None
    sigmas = frame.reindex(columns=columns).to_numpy(dtype=float) / MM_PER_METRE
    blocks = _blocks_from_sigmas(sigmas, names, sigmas.shape)
    for a, b in combinations(range(len(axes)), 2):
        for column in {f"corr_{along[a]}_{along[b]}", f"corr_{along[b]}_{along[a]}"} & set(frame):
            correlation = frame[column].astype(float).fillna(0).to_numpy()
            if (beyond := np.abs(correlation) > 1).any():
                raise DeformonError(
                    f"{column} of point {listed(names[beyond])} is beyond -1 to 1. "
                    "Give the correlation, not the covariance."
                )
            blocks[:, a, b] = blocks[:, b, a] = correlation * sigmas[:, a] * sigmas[:, b]
    return blocks


def _checked_date(date: dt.date | str | None) -> dt.datetime | None:
    if date is None:
        return None
    moment = dt.datetime.fromisoformat(date if isinstance(date, str) else date.isoformat())
    return moment.astimezone(dt.UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _positive(what: str, value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise DeformonError(f"{what} is {value}; it must be above 0. Correct it or leave it out.")
    return value


def _known_points(role: str, points: Iterable[str], names: pd.Index) -> tuple[str, ...]:
    chosen = tuple(map(str, [points] if isinstance(points, str) else points))
    if unknown := [point for point in chosen if point not in names]:
        raise DeformonError(f"the {role} point {listed(unknown)} is not among the points.")
    return chosen
