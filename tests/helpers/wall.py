"""A simulated pit wall, read in one direction only."""

import numpy as np

from deformon import Epoch

NAMES = [f"W{number}" for number in range(1, 9)]
RATES = [0, 0, 0, 2, -1, 0, 0, 0]


def wall(epochs=2, rates=RATES, noise=0.3):
    """Daily epochs on the axis `along`, with `rates` in mm a day from a first reading of zero."""
    readings = np.outer(np.arange(epochs), rates).astype(float)
    readings[1:] += np.random.default_rng(1).normal(0, noise, readings[1:].shape)
    return [
        Epoch(NAMES, row / 1000, sigmas=0.0003, axes=["along"], date=f"2026-05-{day:02}")
        for day, row in enumerate(readings, 1)
    ]
