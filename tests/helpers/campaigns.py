"""Random simulated campaigns: any dimension, datum and precision, with gaps and movements."""

import datetime as dt
from dataclasses import replace

import numpy as np

from deformon import Epoch
from survey_examples.simulate import networks


def random_campaign(seed, count=None):
    """Epochs of points P0, P1, ..., and options for them. P0 to P4 may be reference points."""
    rng = np.random.default_rng([11, seed])
    count = count or int(rng.integers(3, 7))
    n, k = int(rng.integers(7, 14)), int(rng.integers(1, 4))
    network = networks.random_network(rng, n, k)
    free, full, dof = rng.random() < 0.75, rng.random() < 0.5, rng.choice([None, 25])
    covariance = network.free_covariance() if free else network.fixed_covariance([0, 1][:k])
    source, sigma = networks.error_source(covariance), np.sqrt(np.median(covariance.diagonal()))
    movement = sigma * _movement(rng, count, n, k) * (covariance.diagonal() > 0).reshape(n, k)
    seen = rng.random((count, n)) > rng.choice([0, 0, 0.12])
    seen[:, :2] = True

    epochs, names = [], np.array([f"P{i}" for i in range(n)])
    for index, points in enumerate(seen):
        rows = points.repeat(k)
        errors = (movement[index].ravel() + source @ rng.standard_normal(n * k))[rows]
        own = covariance[np.ix_(rows, rows)]
        if free:  # into the centroid datum of the points that this epoch has
            design = network.design[rows]
            centre = np.eye(rows.sum()) - design @ np.linalg.pinv(design)
            errors, own = centre @ errors, centre @ own @ centre
        factor = rng.chisquare(dof) / dof if dof else 1
        if not full:
            own = np.einsum("iaib->iab", own.reshape(-1, k, points.sum(), k))
        epoch = Epoch(
            names[points],
            network.coordinates[points] + errors.reshape(-1, k),
            factor * own,
            datum="free" if free else None,
            date=dt.date(2026, 1, 1) + dt.timedelta(days=10 * index),
            dof=dof,
            variance_factor=factor if dof else None,
        )
        epochs.append(replace(epoch, coordinates=epoch.coordinates + free * rng.normal(0, 0.02, k)))

    options = {
        "datum": rng.choice(["auto", "auto", "auto", "centroid"]),
        "reference": names[: rng.choice([0, 0, 3, 4, 5])].tolist(),
        "extra_sigma": rng.choice([None, None, "0.2mm,0.1mm"]),
        "sigma_scale": rng.choice([1, 1, 1.3]),
        "identify": rng.choice(["posterior", "posterior", "hannover", "iwst"]),
    }
    return epochs, options


def _movement(rng, count, n, k):
    """In standard deviations: up to two groups, each of which creeps, steps or steps back."""
    movement = np.zeros((count, n, k))
    for _ in range(rng.integers(3)):
        group = rng.permutation(n)[: rng.choice([1, 1, 2, 4, n - 2])]
        after = np.maximum(np.arange(count) - rng.integers(count - 1), 0)
        course = [after / 2, after > 0, (after > 0) & (after < 3)][rng.integers(3)]
        movement[:, group] += course[:, None, None] * rng.normal(0, 7, k)
    return movement
