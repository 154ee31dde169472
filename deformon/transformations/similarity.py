"""The similarity (Helmert) transformation: its design matrix G, and the exact fit."""

from collections.abc import Collection, Iterable

import numpy as np

from deformon.arrays import Floats, Mask
from deformon.statistics.mahalanobis import Whitening
from deformon.survey.axes import DATUM_PARAMETERS

SHIFT_OF_AXIS = {
    "east": "shift_east",
    "x": "shift_east",
    "along": "shift_east",
    "north": "shift_north",
    "y": "shift_north",
    "up": "shift_up",
}


def usable_parameters(parameters: Iterable[str], axes: tuple[str, ...]) -> tuple[str, ...]:
    """The datum parameters that act on these axes, in their usual order.

    A rotation or a change of scale is about the centroid, so it brings its shifts with it.

    >>> usable_parameters(["rotation", "shift_up"], ("east", "north"))
    ('shift_east', 'shift_north', 'rotation')
    """
    shifts = {SHIFT_OF_AXIS[axis] for axis in axes}
    plane = {"shift_east", "shift_north"}
    implied = {} if "along" in axes else {"scale": shifts}  # readings are no positions
    implied |= {"rotation": plane} if plane <= shifts else {}
    implied |= {"tilts": shifts | {"rotation"}} if len(axes) == 3 else {}
    usable = set(parameters) & (shifts | implied.keys())
    usable = usable.union(*(implied.get(name, ()) for name in usable))
    return tuple(name for name in DATUM_PARAMETERS if name in usable)


def centred(coordinates: Floats) -> Floats:
    """(..., n, k) coordinates from their centroid. A NaN, for a lacking coordinate, becomes 0."""
    present = ~np.isnan(coordinates)
    filled = np.where(present, coordinates, 0)
    filled -= _mean(filled, present)
    return np.asarray(filled * present)


def similarity_design(
    coordinates: Floats, axes: tuple[str, ...], parameters: Collection[str]
) -> Floats:
    """G, (..., n, k, p): the change of each coordinate with each datum parameter.

    A shift has a 1 on its axis. With x, y, z from the centroid, the rotation has (-y, x, 0), the
    two tilts (-z, 0, x) and (0, -z, y), and the scale (x, y, z). A NaN coordinate has zeros.
    """
    position, k = np.moveaxis(centred(coordinates), -1, 0), len(axes)
    columns: list[dict[int, Floats | float]] = [
        {axis: 1.0} for axis in range(k) if SHIFT_OF_AXIS[axes[axis]] in parameters
    ]
    planes = [(0, 1)] * ("rotation" in parameters) + [(0, 2), (1, 2)] * ("tilts" in parameters)
    columns += [{a: -position[b], b: position[a]} for a, b in planes]
    columns += [dict(enumerate(position))] * ("scale" in parameters)
    design = np.zeros((len(columns), *coordinates.shape))
    for index, column in enumerate(columns):
        for axis, value in column.items():
            design[index, ..., axis] = value
    design[:, np.isnan(coordinates)] = 0
    return np.moveaxis(design, 0, -1)


def datum_design(coordinates: Floats, axes: tuple[str, ...], parameters: Collection[str]) -> Floats:
    """G for (n, k) coordinates, with its columns made orthonormal.

    A parameter that these points cannot show, such as the rotation of one point, gets no column.
    """
    n, k = coordinates.shape
    if not parameters:
        return np.zeros((n, k, 0))
    rows = similarity_design(coordinates, axes, parameters).reshape(n * k, -1)
    whitening = Whitening.of(rows.T @ rows, 1e-10)
    return (rows @ whitening.matrix[whitening.diagonal > 0].T).reshape(n, k, -1)


def design_rank(design: Floats) -> int:
    """How many datum parameters some rows, (n, k, p), of an orthonormal G determine."""
    rows = design.reshape(design.shape[0] * design.shape[1], design.shape[2])
    return int(normal_rank(rows.T @ rows))


def normal_rank(normal: Floats) -> np.ndarray:
    """The rank of (..., p, p) matrices GᵀEG, whose eigenvalues are at most 1."""
    return np.asarray((np.linalg.eigvalsh(normal) > 1e-13).sum(axis=-1))


def helmert_fit(
    target: Floats,
    coordinates: Floats,
    axes: tuple[str, ...],
    parameters: Collection[str],
    on: Mask,
) -> tuple[Floats, Floats | None]:
    """Fit (..., n, k) coordinates to an (n, k) target by least squares on the points `on`.

    Only the named parameters are free. The rotation is exact, of any size: R = U Vᵀ from the
    singular value decomposition of Σ target coordinateᵀ about the centroids. The scale is the
    ratio of the two sizes, which is the same whichever epoch comes first.

    Returns the transformed coordinates, and the (..., k, k) matrices s R; None for shifts alone.
    """
    shifted = np.array([SHIFT_OF_AXIS[axis] in parameters for axis in axes])
    if not shifted.any():
        return coordinates, None
    first, second = (x if on.all() else x.compress(on, axis=-2) for x in (target, coordinates))
    used = ~np.isnan(differences := second - first)
    shift = _mean(np.where(used, differences, 0), used) * shifted
    if all(name.startswith("shift") for name in parameters):
        return coordinates - shift, None

    centroid = _mean(np.where(used, first, 0), used)
    first, second = (np.where(used, x, 0) for x in (first - centroid, second - (centroid + shift)))
    rotation = np.tile(np.eye(len(axes)), (*coordinates.shape[:-2], 1, 1))
    if size := 3 if "tilts" in parameters else 2 if "rotation" in parameters else 0:
        u, _, vt = np.linalg.svd((first.mT @ second)[..., :size, :size])
        u[..., -1] *= np.linalg.det(u @ vt)[..., None]  # a rotation, never a mirror image
        rotation[..., :size, :size] = u @ vt
    if "scale" in parameters:
        wanted, found = (np.linalg.norm(x, axis=(-2, -1), keepdims=True) for x in (first, second))
        rotation *= np.divide(wanted, found, out=np.ones_like(found), where=found > 0)
    lacking, arms = np.isnan(coordinates), coordinates - (centroid + shift)
    arms[lacking] = 0
    transformed = arms @ rotation.mT + centroid
    transformed[lacking] = np.nan
    return transformed, rotation


def _mean(values: Floats, present: Mask) -> Floats:
    """Over the points, (..., 1, k), of (..., n, k) values that are zero where not present."""
    ones = np.ones((1, values.shape[-2]))
    return np.asarray(ones @ values / np.maximum(ones @ present, 1))
