"""What each rule would find on a network, by simulating pairs of epochs with its precision."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from deformon.analysis.pair import Pair
from deformon.analysis.settings import Settings
from deformon.analysis.simulation import Simulation
from deformon.results.study import Study
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError
from deformon.survey.units import MM_PER_METRE, length_in_metres

LARGEST_NETWORK = 2000


def study(
    epoch: Epoch,
    *,
    sizes: str | Sequence[str | float] | None = None,
    moved: int = 1,
    trials: int = 100,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Study:
    """Observe the network twice, with `moved` points displaced by each size in a random direction.

    The verdict comes from the whole procedure of `compare`, whose keywords apply, in `trials`
    pairs for each size. The other rules are given a datum on points that truly stayed.
    """
    if len(epoch) > LARGEST_NETWORK:
        raise DeformonError(
            f"{epoch.source.name}: a study takes at most {LARGEST_NETWORK:,} points, and this has "
            f"{len(epoch):,}. Study a typical part of the network."
        )
    if not 1 <= trials <= 100_000 or seed < 0:
        raise DeformonError("--trials must be 1 to 100,000, and --seed 0 or more.")
    pair = Pair.of(epoch, epoch, Settings(**options))
    simulation = Simulation.of(pair, moved, seed)
    lengths = _sizes(sizes, simulation.difference.typical_sigma)

    rows = []
    for step, size in enumerate(lengths):
        counts = np.zeros((len(simulation.rules), 6))
        for trial in range(trials):
            counts += simulation.trial(size)
            if progress:
                progress(step * trials + trial + 1, len(lengths) * trials)
        for (rule, error_rate), count in zip(simulation.rules, counts, strict=True):
            found, movers, alarms, stable, networks, pairs = count
            rows.append(
                {
                    "size_mm": round(size * MM_PER_METRE, 9),
                    "rule": rule,
                    "error_rate": error_rate,
                    "detection_rate": found / movers if movers else math.nan,
                    "false_alarm_rate": alarms / stable if stable else math.nan,
                    "network_alarm_rate": networks / pairs,
                    "pairs": int(pairs),
                }
            )
    summary = {
        "epoch": epoch.source.name,
        "points": len(pair.match.names),
        "typical_sigma_mm": simulation.difference.typical_sigma * MM_PER_METRE,
        "moved": moved,
        "trials": trials,
        "seed": seed,
        "datum": pair.datum,
        "error_rate": pair.settings.error_rate,
        "alpha": pair.settings.alpha,
        "dof": None if math.isinf(pair.pooling.dof) else pair.pooling.dof,
    }
    return Study(pd.DataFrame(rows), summary, pair.notes, (epoch,))


def _sizes(sizes: str | Sequence[str | float] | None, sigma: float) -> list[float]:
    """Zero and the user's sizes; or six round steps, to about 7 standard deviations."""
    if sizes is not None:
        listed = sizes.split(",") if isinstance(sizes, str) else sizes
        return sorted({0.0, *(length_in_metres(size, "--sizes") for size in listed)})
    decade = 10.0 ** math.floor(math.log10(1.2 * sigma))
    step = min(
        (decade * m for m in (1, 1.5, 2, 3, 4, 5, 7.5, 10)), key=lambda s: abs(s - 1.2 * sigma)
    )
    return [step * multiple for multiple in range(7)]
