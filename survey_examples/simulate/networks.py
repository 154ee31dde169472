"""Simulated survey networks whose covariance comes from real normal equations.

This uses numpy alone, and nothing of deformon, so that tests can take it as independent.
"""

from dataclasses import dataclass

import numpy as np

ARC_SECOND = np.pi / 648_000


@dataclass(frozen=True)
class Network:
    plan: np.ndarray
    """East and north of each point, (n, 2), which a levelling network's files do not show."""
    coordinates: np.ndarray
    """(n, k): up; east, north; or east, north, up."""
    normal: np.ndarray
    """The normal matrix of the coordinates, with the orientation unknowns eliminated."""
    observations: int
    orientations: int

    @property
    def design(self) -> np.ndarray:
        """G: the shifts, and the rotation about the vertical."""
        n, k = self.coordinates.shape
        shifts = np.tile(np.eye(k), (n, 1))
        if k == 1:
            return shifts
        east, north = (self.plan - self.plan.mean(axis=0)).T
        return np.column_stack([shifts, np.column_stack([-north, east, 0 * east])[:, :k].ravel()])

    @property
    def dof(self) -> int:
        return self.observations - self.orientations - len(self.normal) + self.design.shape[1]

    def free_covariance(self) -> np.ndarray:
        """Of the free adjustment, in the centroid datum."""
        basis = np.linalg.qr(self.design)[0]
        scale = np.trace(self.normal) / len(self.normal)
        inverse = np.linalg.inv(self.normal + scale * basis @ basis.T) - basis @ basis.T / scale
        return (inverse + inverse.T) / 2

    def fixed_covariance(self, points: list[int]) -> np.ndarray:
        """With some points held fixed."""
        n, k = self.coordinates.shape
        free = np.ix_(*[~np.isin(np.arange(n), points).repeat(k)] * 2)
        covariance = np.zeros_like(self.normal)
        covariance[free] = np.linalg.inv(self.normal[free])
        return (covariance + covariance.T) / 2

    def in_centroid_datum(self, vectors: np.ndarray) -> np.ndarray:
        """What a free adjustment shows of (n, k) movements."""
        fitted = self.design @ np.linalg.lstsq(self.design, vectors.ravel())[0]
        return vectors - fitted.reshape(vectors.shape)


def sight_lines(plan: np.ndarray, neighbours: int) -> np.ndarray:
    """Pairs of points: each with its nearest, and more until the network holds together."""
    n = len(plan)
    distances = np.linalg.norm(plan[:, None] - plan, axis=2)
    order = np.argsort(distances, axis=1)
    lines = {(i, j) for i in range(n) for j in order[i, 1 : neighbours + 1]}
    # Tying each point to those nearest before it along the site leaves no loose part.
    along = np.argsort(plan[:, 0])
    for position, i in enumerate(along[1:], 1):
        before = along[:position]
        lines |= {(i, j) for j in before[np.argsort(distances[i, before])[: min(2, neighbours)]]}
    return np.array(sorted({(min(line), max(line)) for line in lines}))


def levelling(
    plan: np.ndarray, heights: np.ndarray, lines: np.ndarray, sigma_per_km: float = 0.001
) -> Network:
    """Height differences, whose variance grows with the length of the line."""
    design = np.zeros((len(lines), len(plan)))
    design[np.arange(len(lines))[:, None], lines] = [-1, 1]
    km = np.maximum(np.linalg.norm(design @ plan, axis=1), 15) / 1000
    normal = design.T @ (design / (sigma_per_km**2 * km[:, None]))
    return Network(plan, heights[:, None], normal, len(lines), 0)


def total_station(
    coordinates: np.ndarray,
    sights: np.ndarray,
    angle: float = 1.5 * ARC_SECOND,
    distance: float = 0.001,
    centring: float = 0.0003,
) -> Network:
    """Directions and distances from station to target, and in space zenith angles too."""
    n, k = coordinates.shape
    normal = np.zeros((n * k, n * k))
    stations = np.unique(sights[:, 0])
    for station in stations:
        targets = sights[sights[:, 0] == station, 1]
        vectors = coordinates[targets] - coordinates[station]
        slope, level = np.linalg.norm(vectors, axis=1), np.linalg.norm(vectors[:, :2], axis=1)
        along = vectors / slope[:, None]
        across = np.zeros_like(vectors)
        across[:, :2] = vectors[:, 1::-1] * [1, -1] / level[:, None] ** 2
        kinds = [(across, np.hypot(angle, centring / level)), (along, distance + 1e-6 * slope)]
        if k == 3:
            kinds.append(
                (np.cross(across * level[:, None], along), np.hypot(angle * slope, centring))
            )
        columns = (np.append(targets, station)[:, None] * k + np.arange(k)).ravel()
        for kind, (gradients, sigmas) in enumerate(kinds):
            ends = np.column_stack([np.eye(len(targets)), -np.ones(len(targets))])
            rows = (ends[:, :, None] * gradients[:, None]).reshape(len(targets), -1)
            weight = np.diag(sigmas**-2.0)
            if kind == 0:  # the directions of one station share an unknown orientation
                weight -= np.outer(sigmas**-2.0, sigmas**-2.0) / np.sum(sigmas**-2.0)
            normal[np.ix_(columns, columns)] += rows.T @ weight @ rows
    return Network(coordinates[:, :2], coordinates, normal, len(sights) * k, len(stations))


def both_ways(lines: np.ndarray) -> np.ndarray:
    return np.vstack([lines, lines[:, ::-1]])


def random_network(rng: np.random.Generator, n: int, k: int, corridor: bool = False) -> Network:
    """An open field with points about 80 m apart, or a corridor 20 m wide, turned at random."""
    if corridor:
        plan = np.column_stack(
            [30 * (np.arange(n) + rng.uniform(0, 0.8, n)), rng.uniform(0, 20, n)]
        )
    else:
        side = int(np.ceil(np.sqrt(1.5 * n)))
        cells = rng.permutation(side**2)[:n]
        plan = 65 * (np.column_stack(np.divmod(cells, side)) + rng.uniform(0, 0.8, (n, 2)))
    lines = sight_lines(plan, rng.integers(2, 5) if k == 1 else rng.integers(4, 8))
    turn = np.exp(1j * rng.uniform(0, 2 * np.pi)) * (plan @ [1, 1j])
    plan, heights = np.column_stack([turn.real, turn.imag]), rng.uniform(100, 110, n)
    if k == 1:
        return levelling(plan, heights, lines)
    return total_station(np.column_stack([plan, heights])[:, :k], both_ways(lines))


def error_source(covariance: np.ndarray) -> np.ndarray:
    """R with R Rᵀ = C, singular or not: R times standard normal numbers has covariance C."""
    variances, directions = np.linalg.eigh(covariance)
    # The symmetric root is unique, so a seed gives the same errors on every machine.
    real = variances > 1e-12 * variances.max()
    return (directions[:, real] * np.sqrt(variances[real])) @ directions[:, real].T
