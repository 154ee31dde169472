"""From an adjustment's list of unknowns, in any order, to points and their covariance."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats, Integers
from deformon.survey.covariance_checks import check_matrix_size
from deformon.survey.errors import DeformonError


@dataclass(frozen=True)
class Unknown:
    """One coordinate in metres, and its row of the file's matrix from 0; None if it is fixed."""

    point: str
    axis: str
    value: float
    row: int | None = None


@dataclass(frozen=True)
class Points:
    """n points on k axes. `rows` (n, k) has each coordinate's row of the file's matrix, or -1."""

    names: list[str]
    axes: tuple[str, ...]
    coordinates: Floats
    rows: Integers

    def covariance_from(self, matrix: Floats) -> Floats:
        """The points' part of a matrix over all unknowns."""
        rows = self.rows.ravel()
        if rows.max() >= len(matrix):
            raise DeformonError(
                "adjustment_matrix_too_small", needed=rows.max() + 1, rows=len(matrix)
            )
        check_matrix_size(len(rows))
        covariance = matrix[np.ix_(rows, rows)]
        covariance[rows < 0] = covariance[:, rows < 0] = 0
        return covariance

    def places(self, size: int) -> Integers:
        """Where each of the file's `size` rows lies in the points' covariance, or -1."""
        rows = self.rows.ravel()
        places = np.full(size, -1)
        places[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
        return places


def gather_points(unknowns: Iterable[Unknown], system: tuple[str, ...]) -> Points:
    """Points in the order of their first mention, on those axes of `system` that any has."""
    by_point: dict[str, dict[str, Unknown]] = {}
    for unknown in unknowns:
        if by_point.setdefault(unknown.point, {}).setdefault(unknown.axis, unknown) is not unknown:
            raise DeformonError("adjustment_point_repeated", point=unknown.point)
    if not by_point:
        raise DeformonError("adjustment_no_points")
    axes = tuple(axis for axis in system if any(axis in point for point in by_point.values()))
    coordinates = np.full((len(by_point), len(axes)), np.nan)
    rows = np.full(coordinates.shape, -1)
    for index, (name, point) in enumerate(by_point.items()):
        if (system[0] in point) != (system[1] in point):
            raise DeformonError("adjustment_coordinate_lacking", point=name)
        for axis, unknown in point.items():
            coordinates[index, axes.index(axis)] = unknown.value
            rows[index, axes.index(axis)] = -1 if unknown.row is None else unknown.row
    if len(np.unique(rows[rows >= 0])) < np.count_nonzero(rows >= 0):
        raise DeformonError("adjustment_row_shared")
    return Points(list(by_point), axes, coordinates, rows)
