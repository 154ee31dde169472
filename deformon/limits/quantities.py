"""The quantities that a project limits, for points and for pairs of points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deformon.arrays import Floats, diagonals
from deformon.limits.vectors import Vectors
from deformon.project.limits import PointPair
from deformon.results.result import Result


@dataclass(frozen=True, eq=False)
class Quantity:
    """What a limit is set on, for T epochs and n points or pairs."""

    name: str
    components: Vectors
    """One component, or two for a length in the plane."""
    sign: int = 0
    """The direction that counts; both if 0."""

    @property
    def values(self) -> Floats:
        """(T, n), signed if there is one component."""
        values = self.components.values
        return values[..., 0] if values.shape[-1] == 1 else np.hypot(values[..., 0], values[..., 1])

    @property
    def towards_limit(self) -> Floats:
        """The values with the sign that makes them grow towards the limit."""
        return self.values * self.sign + 0.0 if self.sign else np.abs(self.values)

    def or_worse(self, other: "Quantity") -> "Quantity":
        """At each epoch and point, whichever of two readings is nearer to the limit."""
        worse = (other.towards_limit > self.towards_limit)[..., None]
        values = np.where(worse, other.components.values, self.components.values)
        return Quantity(self.name, Vectors(values, self.components.blocks), self.sign)


def point_quantities(
    vectors: Vectors, axes: tuple[str, ...], bearings: Floats, suffix: str = ""
) -> Iterator[Quantity]:
    """Those that these axes can show. `bearings` are in degrees, NaN where a point has none."""
    plane, up = _directions(axes)
    if len(plane):
        yield Quantity(f"horizontal{suffix}", vectors.along(plane))
    if len(up):
        vertical = vectors.along(up)
        yield Quantity(f"settlement{suffix}", vertical, -1)
        yield Quantity(f"heave{suffix}", vertical, 1)
    if "along" in axes:
        yield Quantity(f"along{suffix}", vectors.along(plane))
    if len(plane) == 2 and not np.isnan(bearings).all():
        for name, turn in (("along", 0), ("across", 90)):
            angles = np.radians(bearings + turn)
            directions = np.column_stack([np.sin(angles), np.cos(angles)]) @ plane
            yield Quantity(name + suffix, vectors.along(directions[:, None]))


def pair_quantities(
    pairs: Sequence[PointPair], relative: Vectors, result: Result
) -> tuple[list[Quantity], Floats]:
    """Those of the pairs' `relative` movements; and their distances.

    Tilt is settlement over the distance in plan. For points above each other, as on a tower, it
    is the movement in plan over the difference in height.
    """
    names, positions, axes = result.names, result.positions, result.axes
    first, second = (names.get_indexer(pd.Index([p.points[end] for p in pairs])) for end in (0, 1))
    plane, up = _directions(axes)
    horizontal, vertical = (
        relative.along(d if len(d) else np.full((1, len(axes)), np.nan)) for d in (plane, up)
    )
    offsets = np.nan_to_num(positions[second] - positions[first])
    run, rise = (np.linalg.norm(offsets @ directions.T, axis=1) for directions in (plane, up))
    has_plane, has_up = (~np.isnan(v.values).all(axis=(0, 2)) for v in (horizontal, vertical))
    upright = has_plane & (~has_up | (rise > run))
    known = np.where(upright, rise, run)
    stated = np.array([pair.distance or np.nan for pair in pairs])
    distances = np.where(np.isnan(stated), np.where(known > 0, known, np.nan), stated)

    quantities = [
        Quantity("differential", vertical),
        Quantity("differential_horizontal", horizontal),
    ]
    lean, sag = (quantity.values for quantity in quantities[::-1])
    variances = [diagonals(v.blocks).max(axis=1) for v in (horizontal, vertical)]
    tilt = Vectors(
        (np.where(upright, lean, sag) / distances)[..., None],
        np.nan_to_num(np.where(upright, *variances) / distances**2)[:, None, None],
    )
    return [*quantities, Quantity("tilt", tilt)], distances


def _directions(axes: tuple[str, ...]) -> tuple[Floats, Floats]:
    """The unit vectors of the axes in the plane, and that of the vertical if there is one."""
    units, is_up = np.eye(len(axes)), np.array(axes) == "up"
    return units[~is_up], units[is_up]
