"""Simulated series for the tests, made with numpy alone."""

import datetime as dt

import numpy as np

from deformon import Epoch
from survey_examples.simulate import networks

START = dt.datetime(2026, 1, 1)


def levelled(heights_mm, sigma=0.3, days=None, names=None, **facts):
    """Independent heights, by epoch and point, about 10 m. NaN is a point not observed."""
    heights = np.asarray(heights_mm, dtype=float)
    names = np.array(names or [f"P{i}" for i in range(heights.shape[1])])
    days = 10 * np.arange(len(heights)) if days is None else days
    return [
        Epoch(
            names[seen := ~np.isnan(row)],
            10 + row[seen] / 1000,
            sigmas=sigma and sigma / 1000,
            date=START + dt.timedelta(days=float(day)),
            **facts,
        )
        for row, day in zip(heights, days, strict=True)
    ]


class FreeSite:
    """A free network, each epoch in the centroid datum of the points that it has."""

    def __init__(self, seed, n, k):
        self.rng = np.random.default_rng(seed)
        self.network = networks.random_network(self.rng, n, k)
        self.covariance = self.network.free_covariance()
        self.source = networks.error_source(self.covariance)
        self.sigma = np.sqrt(np.median(self.covariance.diagonal()))
        self.names = np.array([f"P{i}" for i in range(n)])

    def epochs(self, movement, *, full=True, seen=None, dof=None):
        """`movement` (T, n, k) is in typical standard deviations; `seen` is (T, n)."""
        count, n, k = movement.shape
        epochs = []
        for index in range(count):
            points = np.ones(n, dtype=bool) if seen is None else seen[index]
            rows = points.repeat(k)
            design = self.network.design[rows]
            centre = np.eye(rows.sum()) - design @ np.linalg.pinv(design)
            errors = self.source @ self.rng.standard_normal(n * k)
            offsets = centre @ (movement[index].ravel() * self.sigma + errors)[rows]
            factor = self.rng.chisquare(dof) / dof if dof else 1
            covariance = factor * centre @ self.covariance[np.ix_(rows, rows)] @ centre
            if not full:
                covariance = np.einsum("iaib->iab", covariance.reshape(-1, k, points.sum(), k))
            epochs.append(
                Epoch(
                    self.names[points],
                    self.network.coordinates[points] + offsets.reshape(-1, k),
                    covariance,
                    datum="free",
                    date=START + dt.timedelta(days=10 * index),
                    dof=dof,
                    variance_factor=factor if dof else None,
                )
            )
        return epochs
