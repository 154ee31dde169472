"""Simulated targets on a slope: past ones whose fate is known, and new ones to classify."""

from pathlib import Path

import numpy as np
import pandas as pd

FEATURES = ["displacement_mm", "rate_mm_per_month", "tilt_mrad"]
# Each state's number of past targets, and its features' means and standard deviations.
STATES = {
    "stable": (60, [1.0, 0.1, 0.02], [2.0, 0.5, 0.12]),
    "creeping": (36, [9.0, 1.5, 0.25], [3.5, 0.8, 0.20]),
    "failing": (18, [17.0, 4.6, 0.75], [5.5, 1.7, 0.35]),
}
CORRELATION = np.array([[1, 0.5, 0.3], [0.5, 1, 0.3], [0.3, 0.3, 1]])
NEW = ["stable"] * 4 + ["creeping"] * 4 + ["failing"] * 2


def write(folder: Path) -> None:
    random = np.random.default_rng(3)
    past = random.permutation(
        [state for state, (count, *_) in STATES.items() for _ in range(count)]
    )
    history = _targets(random, list(past), first=101)
    history = history.sort_values("state", key=lambda s: s.map(list(STATES).index), kind="stable")
    new = _targets(random, NEW, first=301)
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in {"history": history, "new": new[FEATURES], "truth": new["state"]}.items():
        table.to_csv(folder / f"{name}.csv", float_format="%.2f", lineterminator="\n")


def _targets(random: np.random.Generator, states: list[str], first: int) -> pd.DataFrame:
    means, deviations = (np.array([STATES[state][k] for state in states]) for k in (1, 2))
    noise = random.standard_normal(means.shape) @ np.linalg.cholesky(CORRELATION).T
    points = pd.RangeIndex(first, first + len(states), name="point")
    return pd.DataFrame(means + deviations * noise, points, FEATURES).assign(state=states)
