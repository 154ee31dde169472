"""Large simulated epochs in the formats of other programs, for timing the readers."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import linalg, sparse, spatial

from deformon.arrays import Floats, Integers

_NEIGHBOURS = 11
_SD_DISTANCE_MM, _SD_DIRECTION_MRAD = 0.5, 0.005
_EARTH_AXES = np.array([6378137.0, 6378137.0, 6356752.314])


def write_gama_pair(folder: Path, points: int = 1000) -> tuple[Path, Path]:
    """Two free plane networks of directions and distances. Every tenth point moves 5 to 15 mm."""
    random = np.random.default_rng(1)
    side = int(np.ceil(np.sqrt(points)))
    grid = np.column_stack(np.divmod(np.arange(points), side))
    positions = 5000 + 100 * (grid + random.uniform(-0.25, 0.25, grid.shape))
    neighbours = spatial.KDTree(positions).query(positions, min(_NEIGHBOURS + 1, points))[1][:, 1:]
    stations, targets = np.repeat(np.arange(points), neighbours.shape[1]), neighbours.ravel()
    design = _weighted_design(positions, stations, targets)
    cofactors = _free_cofactors(design, positions)
    matrix = "".join(_gama_matrix(cofactors))
    observations = "".join(_gama_observations(positions, stations, targets))
    paths = folder / "gama1.xml", folder / "gama2.xml"
    for epoch, path in enumerate(paths):
        errors = cofactors @ (design.T @ random.normal(size=design.shape[0]))
        adjusted = positions + errors[: 2 * points].reshape(-1, 2) / 1000
        adjusted += epoch * _movements(random, points, 2)
        with path.open("w", encoding="utf-8") as file:
            file.write(_gama_head(positions, adjusted, design.shape[0], 2025.5 + epoch))
            file.write(matrix)
            file.write("<original-index>\n")
            file.writelines(f"<ind>{index + 1}</ind>\n" for index in range(3 * points))
            file.write("</original-index>\n</coordinates>\n<observations>\n")
            file.write(observations)
            file.write("</observations>\n</gama-local-adjustment>\n")
    return paths


def write_sinex_pair(folder: Path, stations: int = 500) -> tuple[Path, Path]:
    """Two daily solutions of a regional network. Every tenth station moves 15 to 45 mm."""
    random = np.random.default_rng(2)
    longitude, latitude = np.radians(random.uniform((103, 29), (107, 32), (stations, 2))).T
    outward = np.column_stack([np.cos(longitude), np.sin(longitude)])
    positions = _EARTH_AXES * np.column_stack(
        [np.cos(latitude)[:, None] * outward, np.sin(latitude)]
    )
    shared = np.exp(-spatial.distance.cdist(positions, positions) / 200_000)
    block = 1e-6 * np.array([[1.2, -0.4, -0.3], [-0.4, 3.0, 1.1], [-0.3, 1.1, 1.7]])
    covariance = np.kron(0.4 * shared + 0.6 * np.eye(stations), block)
    root, sigmas = np.linalg.cholesky(covariance), np.sqrt(covariance.diagonal())
    matrix = "".join(_sinex_matrix(covariance))
    paths = folder / "solution1.snx", folder / "solution2.snx"
    for epoch, path in enumerate(paths):
        values = (positions + 3 * epoch * _movements(random, stations, 3)).ravel()
        values += root @ random.normal(size=len(values))
        day = f"25:{100 + epoch:03d}"
        estimates = "".join(
            f" {i + 1:5d} STA{'XYZ'[i % 3]}   {i // 3:04d}  A    1 {day}:43200 m    2 "
            f"{value:21.14E} {sigmas[i]:11.5E}\n"
            for i, value in enumerate(values)
        )
        path.write_text(
            f"%=SNX 2.02 SIM {day}:86399 SIM {day}:00000 {day}:86370 P {len(values):05d} 2 S\n"
            "+FILE/COMMENT\n Simulated.\n-FILE/COMMENT\n"
            f"+SOLUTION/ESTIMATE\n{estimates}-SOLUTION/ESTIMATE\n"
            f"+SOLUTION/MATRIX_ESTIMATE L COVA\n{matrix}-SOLUTION/MATRIX_ESTIMATE L COVA\n"
            "%ENDSNX\n",
            encoding="ascii",
        )
    return paths


def _sinex_matrix(matrix: Floats) -> Iterator[str]:
    for row in range(len(matrix)):
        values = [f"{value:21.14E}" for value in matrix[row, : row + 1].tolist()]
        for first in range(0, row + 1, 3):
            yield f" {row + 1:5d} {first + 1:5d} {' '.join(values[first : first + 3])}\n"


def _movements(random: np.random.Generator, points: int, axes: int) -> Floats:
    directions = random.normal(size=(points, axes))
    lengths = random.uniform(0.005, 0.015, points) * (np.arange(points) % 10 == 9)
    return directions * (lengths / np.linalg.norm(directions, axis=1))[:, None]


def _weighted_design(positions: Floats, stations: Integers, targets: Integers) -> sparse.csr_array:
    """Rows for distances, then directions; columns for coordinates in mm, then orientations."""
    sights = positions[targets] - positions[stations]
    lengths = np.linalg.norm(sights, axis=1, keepdims=True)
    along = sights / lengths / _SD_DISTANCE_MM
    across = sights[:, ::-1] * (-1, 1) / lengths**2 / _SD_DIRECTION_MRAD
    turn = np.full_like(lengths, -1 / _SD_DIRECTION_MRAD)
    values = np.block([[-along, along, 0 * turn], [-across, across, turn]])
    ends = [2 * stations, 2 * stations + 1, 2 * targets, 2 * targets + 1]
    columns = np.tile(np.column_stack([*ends, positions.size + stations]), (2, 1))
    rows = np.repeat(np.arange(len(values)), 5)
    return sparse.csr_array((values.ravel(), (rows, columns.ravel())))


def _free_cofactors(design: sparse.csr_array, positions: Floats) -> Floats:
    """The inverse of the normal equations in the datum of all points."""
    x, y = (positions - positions.mean(axis=0)).T
    datum = np.zeros((design.shape[1], 3))
    datum[: positions.size, :2] = np.tile(np.eye(2), (len(positions), 1))
    datum[: positions.size, 2] = np.column_stack([-y, x]).ravel()
    datum /= np.linalg.norm(datum, axis=0)
    inverse = linalg.inv((design.T @ design).toarray() + datum @ datum.T)
    open_part = inverse @ datum
    return inverse - open_part @ open_part.T


def _gama_head(approximate: Floats, adjusted: Floats, equations: int, epoch: float) -> str:
    count = len(adjusted)

    def listed(tag: str, coordinates: Floats, places: int) -> str:
        rows = "".join(
            f"   <point> <id>P{i:04d}</id> <X>{x:.{places}f}</X> <Y>{y:.{places}f}</Y> </point>\n"
            for i, (x, y) in enumerate(coordinates)
        )
        return f"<{tag}>\n{rows}</{tag}>\n"

    def tags(values: dict[str, object]) -> str:
        return "".join(f"<{tag}>{value}</{tag}>\n" for tag, value in values.items())

    summary = {
        f"coordinates-summary-{kind}": tags({"count-xyz": 0, "count-xy": plane, "count-z": 0})
        for kind, plane in (("adjusted", count), ("constrained", count), ("fixed", 0))
    }
    unused = ("angles", "xyz-coords", "h-diffs", "z-angles", "s-dists", "vectors", "azimuths")
    kinds = dict.fromkeys(("distances", "directions"), equations // 2) | dict.fromkeys(unused, 0)
    dof = equations - 3 * count + 3
    sizes = {"equations": equations, "unknowns": 3 * count, "degrees-of-freedom": dof, "defect": 3}
    sigma = {"apriori": 1, "aposteriori": 1, "used": "aposteriori", "probability": 0.95}
    parts = {
        "coordinates-summary": tags(summary),
        "observations-summary": tags(kinds),
        "project-equations": tags(sizes | {"sum-of-squares": dof}) + "<connected-network/>",
        "standard-deviation": tags(sigma | {"ratio": 1, "lower": 0.99, "upper": 1.01})
        + "<passed/><confidence-scale>1.96</confidence-scale>",
    }
    orientations = "".join(
        f"<orientation> <id>P{i:04d}</id> <approx>0.0</approx> <adj>0.0</adj> </orientation>\n"
        for i in range(count)
    )
    return (
        '<?xml version="1.0"?>\n'
        '<gama-local-adjustment xmlns="http://www.gnu.org/software/gama/gama-local-adjustment">\n'
        "<description>simulated</description>\n"
        '<network-general-parameters gama-local-version="2.33" gama-local-algorithm="envelope" '
        f'gama-local-compiler="none" axes-xy="ne" angles="left-handed" epoch="{epoch}"/>\n'
        + tags({"network-processing-summary": tags(parts)})
        + "<coordinates>\n<fixed>\n</fixed>\n"
        + listed("approximate", approximate, 6)
        + listed("adjusted", adjusted, 16)
        + tags({"orientation-shifts": orientations})
    )


def _gama_matrix(matrix: Floats) -> Iterator[str]:
    yield f"<cov-mat>\n<dim>{len(matrix)}</dim> <band>{len(matrix) - 1}</band>\n"
    values = matrix[np.triu(np.ones(matrix.shape, dtype=bool))]
    for part in np.array_split(values, range(30_000, len(values), 30_000)):
        lines, rest = divmod(len(part), 3)
        template = "<flt>%.7e</flt> <flt>%.7e</flt> <flt>%.7e</flt>\n" * lines
        yield (template + "<flt>%.7e</flt> " * rest) % tuple(part.tolist())
    yield "</cov-mat>\n"


def _gama_observations(positions: Floats, stations: Integers, targets: Integers) -> Iterator[str]:
    """Error-free observations. No comparison uses them, but every reader has to pass them."""
    for station, target in zip(stations, targets, strict=True):
        x, y = positions[target] - positions[station]
        bearing = np.arctan2(y, x) * 200 / np.pi % 400
        for tag, value in (("direction", bearing), ("distance", np.hypot(x, y))):
            yield (
                f"<{tag}> <from>P{station:04d}</from> <to>P{target:04d}</to>\n"
                f"   <obs>{value:.16f}</obs> <adj>{value:.16f}</adj> <stdev>{0.3:.16f}</stdev>\n"
                "   <qrr>0.900</qrr> <f>60.000</f> <std-residual>0.000</std-residual>\n"
                f"   <err-obs>0.000</err-obs> <err-adj>0.000</err-adj>\n   </{tag}>\n"
            )
