"""Surveys of a still site, whose coordinates a test then moves or spoils."""

import numpy as np

from deformon import Epoch
from deformon.survey.epoch import Source

LOCAL, MAP = (-60, -40, 3), (500_000, 3_400_000, 300)


def surveys(count=2, n=10, k=3, origin=MAP, seed=1):
    """(count, n, k) coordinates with errors of 0.5 mm, on a site of 200 by 120 by 15 m."""
    rng = np.random.default_rng(seed)
    site = rng.uniform(0, 1, (n, 3)) * (200, 120, 15) + origin
    site = site[:, 2:] if k == 1 else site[:, :k]
    return (site + rng.normal(0, 0.0005, (count, n, k))).round(4)


def epochs_of(coordinates, **facts):
    """Epochs e0, e1, ... of points P0, P1, ..., by default with a sigma of 1 mm."""
    facts = facts if "covariance" in facts else {"sigmas": 0.001} | facts
    names = [f"P{row}" for row in range(len(coordinates[0]))]
    return [
        Epoch(names, own, source=Source(f"e{index}"), date=f"2026-03-{index + 1:02}", **facts)
        for index, own in enumerate(coordinates)
    ]


def notes_of(result):
    return {note.code: note.values for note in result.notes}
