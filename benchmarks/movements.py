"""Simulated pairs of epochs in which it is known what moved."""

from dataclasses import dataclass

import numpy as np

from benchmarks.conditions import true_errors, true_sigma
from deformon import Epoch
from survey_examples.simulate.networks import Network, error_source, random_network

PATTERNS = ("none", "15 % scattered", "40 % scattered", "40 % block", "30 % bowl", "60 % scattered")
OTHER_PATTERNS = (
    *("one point", "two blocks", "tilting block", "rigid block", "loose block"),
    *("block and strays", "one motion anywhere", "wide sizes", "small sizes"),
)
"""Not in the totals: further ways in which ground and structures move."""

SMALLEST, LARGEST = 3.0, 10.0


@dataclass(frozen=True)
class Case:
    pattern: str
    corridor: bool
    earlier: Epoch
    later: Epoch
    moved: np.ndarray


def simulate(
    seed: int,
    index: int,
    patterns: tuple[str, ...] = PATTERNS,
    per_point: bool = False,
    condition: str = "as stated",
    sizes: tuple[int, ...] = (20,),
    network: Network | None = None,
) -> Case:
    """Consecutive indices go through every pattern, dimension and shape of site.

    Unless a `network` is given, it has one of `sizes` points. Movements are in units of the true
    standard deviation.
    """
    rng = np.random.default_rng([seed, index])
    rest, pattern = divmod(index, len(patterns))
    k, corridor = 1 + rest % 3, bool(rest // 3 % 2)
    n = int(rng.choice(sizes))
    network = network or random_network(rng, n, k, corridor)
    covariance = network.free_covariance()
    sigma = true_sigma(condition) * np.median(np.sqrt(2 * covariance.diagonal()))
    movement = sigma * pattern_of_movement(rng, patterns[pattern], network)
    root = error_source(covariance)
    earlier, later = observe(
        rng, network, root, movement, network.dof, per_point=per_point, condition=condition
    )
    return Case(patterns[pattern], corridor, earlier, later, movement.any(axis=1))


def observe(
    rng: np.random.Generator,
    network: Network,
    root: np.ndarray,
    movement: np.ndarray,
    dof: int | None = None,
    *,
    per_point: bool = False,
    condition: str = "as stated",
) -> tuple[Epoch, Epoch]:
    """Two free adjustments, each with its own errors and its own estimate of the variance.

    `root` is the `error_source` of their covariance.
    """
    n, k = movement.shape
    covariance, epochs = root @ root.T, []
    draws = [
        (rng.chisquare(dof) / dof if dof else 1.0, root @ rng.standard_normal(n * k)) for _ in "12"
    ]
    stated = np.reshape([errors for _, errors in draws], (2, n, k))
    true = true_errors(rng, condition, network, stated, np.median(np.sqrt(covariance.diagonal())))
    for (factor, _), errors, shown in zip(draws, true, (0 * movement, movement), strict=True):
        blocks = np.einsum("iaib->iab", covariance.reshape(n, k, n, k))
        epochs.append(
            Epoch(
                [f"P{i + 1}" for i in range(n)],
                network.coordinates + network.in_centroid_datum(shown + errors),
                factor * (blocks if per_point else covariance),
                datum="free",
                defect=network.design.shape[1],
                dof=dof,
                variance_factor=factor,
            )
        )
    return epochs[0], epochs[1]


def pattern_of_movement(rng: np.random.Generator, pattern: str, network: Network) -> np.ndarray:
    """(n, k), in units of the median standard deviation of a coordinate difference."""
    plan, (n, k) = network.plan, network.coordinates.shape
    movement = np.zeros((n, k))

    def directions(count: int) -> np.ndarray:
        vectors = rng.standard_normal((count, k))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def scatter(count: int, sizes: np.ndarray | None = None) -> None:
        sizes = rng.uniform(SMALLEST, LARGEST, count) if sizes is None else sizes
        movement[rng.permutation(n)[:count]] = sizes[:, None] * directions(count)

    def around(centre: np.ndarray, count: int) -> np.ndarray:
        return np.argsort(np.linalg.norm(plan - centre, axis=1))[:count]

    def block(count: int) -> None:
        points = around(plan[rng.integers(n)], count)
        headings = directions(1) + (k > 1) * 0.15 * rng.standard_normal((count, k))
        sizes = rng.uniform(SMALLEST, LARGEST) * (1 + 0.2 * rng.standard_normal(count))
        sizes = np.clip(sizes, SMALLEST, LARGEST) / np.linalg.norm(headings, axis=1)
        movement[points] = sizes[:, None] * headings

    match pattern.split():
        case [share, "%", "scattered"]:
            scatter(round(int(share) * n / 100))
        case [share, "%", "block"]:
            block(round(int(share) * n / 100))
        case [share, "%", "bowl"]:  # down, deepest in the middle; in the plane, towards the middle
            centre = plan[rng.integers(n)] + rng.normal(0, 10, 2)
            points = around(centre, round(int(share) * n / 100))
            inward = centre - plan[points]
            radii = np.linalg.norm(inward, axis=1, keepdims=True)
            sizes = SMALLEST + (LARGEST - SMALLEST) * (1 - (radii / radii.max()) ** 2)
            headings = {1: -np.ones((1, 1)), 2: inward / radii}.get(
                k, np.hstack([0.3 * inward / radii, -np.ones_like(radii)]) / np.hypot(0.3, 1)
            )
            movement[points] = sizes * headings
        case ["one", "point"]:
            scatter(1)
        case [count, "scattered"]:
            scatter(int(count))
        case ["two", "blocks"]:
            block(round(0.2 * n))
            block(round(0.2 * n))
        case ["tilting", "block"]:
            along = plan @ rng.standard_normal(2)
            points = np.argsort(along)[: round(0.4 * n)]
            share = (along[points].max() - along[points]) / np.ptp(along[points])
            movement[points] = (SMALLEST + (LARGEST - SMALLEST) * share[:, None]) * directions(1)
        case ["block", "and", "strays"]:
            block(round(0.3 * n))
            scatter(round(0.1 * n))
        case ["rigid", "block"]:
            points = around(plan[rng.integers(n)], round(0.4 * n))
            movement[points] = rng.uniform(SMALLEST, LARGEST) * directions(1)
        case ["loose", "block"]:
            points = around(plan[rng.integers(n)], round(0.4 * n))
            headings = directions(1) + (k > 1) * 0.3 * rng.standard_normal((len(points), k))
            sizes = rng.uniform(SMALLEST, LARGEST, len(points)) / np.linalg.norm(headings, axis=1)
            movement[points] = sizes[:, None] * headings
        case ["one", "motion", "anywhere"]:
            block(round(0.4 * n))
            rng.shuffle(movement)
        case ["small", "sizes"]:
            scatter(round(0.3 * n), rng.uniform(1.5, 4, round(0.3 * n)))
        case ["wide", "sizes"]:
            scatter(round(0.3 * n), np.exp(rng.uniform(np.log(2), np.log(300), round(0.3 * n))))
    return movement
