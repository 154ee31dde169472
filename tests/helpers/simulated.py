"""Simulated epochs for tests."""

from dataclasses import replace

import numpy as np

from benchmarks.movements import observe
from deformon import Epoch
from survey_examples.simulate.networks import error_source, random_network


def free_pair(seed, n, k, moves=None, *, dof=None, per_point=False, corridor=False):
    """Two free epochs P1..Pn. `moves` gives points' movements, by row, in standard deviations."""
    rng = np.random.default_rng(seed)
    network = random_network(rng, n, k, corridor)
    covariance = network.free_covariance()
    movement = np.zeros((n, k))
    for row, vector in (moves or {}).items():
        movement[row] = np.multiply(vector, np.median(np.sqrt(2 * covariance.diagonal())))
    return observe(rng, network, error_source(covariance), movement, dof, per_point=per_point)


def independent_pair(seed, movement, sigma=0.001, **facts):
    """Two epochs of uncorrelated points. `movement` is in standard deviations of a difference."""
    rng = np.random.default_rng(seed)
    start = rng.uniform(0, 500, movement.shape)
    names = [f"P{i + 1}" for i in range(len(start))]
    return [
        Epoch(names, start + shift + rng.normal(0, sigma, start.shape), sigmas=sigma, **facts)
        for shift in (0, movement * sigma * np.sqrt(2))
    ]


def transformed(epoch, angle=0.0, shift=0.0, scale=1.0, order=None):
    """The same epoch turned about the vertical, scaled, shifted and reordered."""
    k = len(epoch.axes)
    turn = np.eye(k)
    if k > 1:
        turn[:2, :2] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    order = np.arange(len(epoch)) if order is None else np.asarray(order)
    turn *= scale
    if hasattr(epoch.covariance, "matrix"):
        whole = np.kron(np.eye(len(epoch))[order], turn)
        covariance = whole @ epoch.covariance.matrix @ whole.T
    else:
        covariance = turn @ epoch.covariance.blocks[order] @ turn.T
    coordinates = epoch.coordinates[order] @ turn.T + shift
    return replace(epoch, names=epoch.names[order], coordinates=coordinates, covariance=covariance)


def s_matrix(coordinates, points):
    """The S-transformation onto some points, written out as textbooks have it."""
    n, k = coordinates.shape
    design = np.tile(np.eye(k), (n, 1))
    if k > 1:
        east, north = (coordinates - coordinates.mean(axis=0)).T[:2]
        design = np.column_stack([design, np.column_stack([-north, east, 0 * east])[:, :k].ravel()])
    chosen = design.T * np.isin(np.arange(n), points).repeat(k)
    return np.eye(n * k) - design @ np.linalg.solve(chosen @ design, chosen)
