"""A building that settles, levelled twelve times as a free network."""

from pathlib import Path

import numpy as np
import pandas as pd

from survey_examples.simulate import networks

DAYS = np.array([0, 14, 28, 45, 63, 91, 119, 150, 182, 227, 273, 322])
BENCHMARKS = [(-70, -40), (-90, 55), (140, 70), (125, -50)]
BOLTS = [(0, 0), (20, 0), (40, 0), (60, 0), (60, 24), (40, 24), (20, 24), (0, 24)]
ANNEX = [(-18, 4), (-18, 20), (-9, 12)]
NAMES = [f"BM{i}" for i in range(1, 5)] + [f"S{i}" for i in range(1, 9)] + ["A1", "A2", "A3"]


def write(folder: Path) -> None:
    """The epochs and the truth. The project file and the README are written by hand."""
    rng, plan = np.random.default_rng(6), np.array(BENCHMARKS + BOLTS + ANNEX, dtype=float)
    heights = np.array([24.5, 25.13, 23.87, 24.21, *(25.3 + 0.04 * np.sin(np.arange(11) * 2.4))])
    dates = (pd.Timestamp("2025-03-03") + pd.to_timedelta(DAYS, "D")).strftime("%Y-%m-%d")
    movement = _movement()
    for epoch, date in enumerate(dates):
        names, true = np.array(NAMES), heights + movement[epoch] / 1000
        if epoch >= 7:  # S3 was knocked off, and set again a little higher
            names[6], true[6] = "S3A", true[6] + 0.0874
        seen = ~np.isin(names, ["A3"] * (epoch < 4) + ["S7"] * (epoch == 8))
        lines = networks.sight_lines(plan[seen], 4)
        network = networks.levelling(plan[seen], true[seen], lines, 0.0012)
        covariance = network.free_covariance()
        shown = network.in_centroid_datum((movement[epoch] / 1000)[seen, None])[:, 0]
        errors = networks.error_source(covariance) @ rng.standard_normal(seen.sum())
        adjusted = (true - movement[epoch] / 1000)[seen] + shown + errors
        factor = rng.chisquare(network.dof) / network.dof
        table = pd.DataFrame({"point": names[seen], "up": [f"{value:.5f}" for value in adjusted]})
        table["sd_up_mm"] = [f"{1000 * v**0.5:.3f}" for v in factor * covariance.diagonal()]
        head = {"date": date, "datum": "free", "dof": network.dof}
        text = "".join(f"# {key}: {value}\n" for key, value in head.items())
        text = f"# Simulated data.\n{text}# variance_factor: {factor:.4f}\n"
        text += table.to_csv(index=False, lineterminator="\n")
        (folder / f"epoch{epoch + 1:02}.csv").write_text(text, encoding="utf-8", newline="\n")
    truth = pd.DataFrame(movement.round(2) + 0, pd.Index(dates, name="date"), NAMES)
    truth = truth.rename_axis(columns="point").stack().rename("cumulative_up_mm")
    truth.to_csv(folder / "truth.csv", lineterminator="\n")


def _movement() -> np.ndarray:
    """In mm, by epoch and point."""
    movement = np.zeros((len(DAYS), len(NAMES)))
    final = np.array([9.0, 13, 19, 27, 32, 22, 14, 9.5])
    movement[:, 4:12] = -final * (1 - np.exp(-DAYS / 95))[:, None]
    movement[:, 2] = -0.01 * np.maximum(DAYS - DAYS[4], 0) - 1.5 * (np.arange(len(DAYS)) >= 5)
    movement[:, 13] = -0.004 * DAYS
    return movement
