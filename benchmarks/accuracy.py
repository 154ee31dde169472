"""How often the posterior and the classical searches call a point wrongly.

python -m benchmarks.accuracy [tables]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.classical import METHODS, classical_calls
from benchmarks.conditions import FIELD_CONDITIONS, OTHER_CONDITIONS
from benchmarks.movements import OTHER_PATTERNS, observe, simulate
from deformon import Epoch, compare
from deformon.congruence.difference import Difference
from deformon.datum.definition import DatumDefinition
from deformon.network.campaign import Campaign
from deformon.options import AnalysisOptions
from survey_examples.simulate.networks import error_source, random_network

TUNING_SEED, REPORTING_SEED = 1, 2028
"""The priors were chosen on the first. Figures in the docs come from the second."""

STATED, SMALL = "as stated", (5, 6, 7, 8)
TABLES: dict[str, dict[str, dict[str, Any]]] = {
    "conditions": {name: {"condition": name} for name in (STATED, *FIELD_CONDITIONS)},
    "other errors": {name: {"condition": name} for name in OTHER_CONDITIONS},
    "small networks": {
        name: {"condition": name, "sizes": SMALL} for name in (STATED, *FIELD_CONDITIONS)
    },
    "other inputs": {
        "further patterns": {"patterns": OTHER_PATTERNS},
        "per-point precision": {"per_point": True},
        "the same, errors 2 times": {"per_point": True, "condition": "errors 2 times"},
    },
}


def difference_of(earlier: Epoch, later: Epoch) -> Difference:
    """What the searches work on, under the default options."""
    campaign = Campaign.of([earlier, later], AnalysisOptions())
    return DatumDefinition.of(campaign).pair(0, 1).difference


def calls(seed: int, index: int, **kind: Any) -> pd.DataFrame:
    """One row for each point of a network: the truth, and whether each method's call is wrong."""
    case = simulate(seed, index, **kind)
    points = compare(case.earlier, case.later).points[["p_moved", "verdict"]]
    found = classical_calls(difference_of(case.earlier, case.later))
    found["posterior"] = points["p_moved"].to_numpy() >= 0.5
    wrong = {method: called != case.moved for method, called in found.items()}
    return points.assign(network=index, pattern=case.pattern, moved=case.moved, **wrong)


def figures(points: pd.DataFrame) -> dict[str, Any]:
    """Wrong calls per network, and the per cent of the two dangerous verdicts."""
    wrong = points.groupby("network")[[*METHODS, "posterior"]].sum()
    classical, still = wrong[METHODS].mean(), points[points["pattern"] == "none"]
    moved = points["verdict"][points["moved"]]
    return {
        **classical,
        "posterior": wrong["posterior"].mean(),
        "+-": wrong["posterior"].sem(),
        "ratio": wrong["posterior"].mean() / classical.min(),
        "still, alarm %": 100
        * (still["verdict"] == "unstable").groupby(still["network"]).any().mean(),
        "moved, stable %": 100 * (moved == "stable").mean(),
        "moved, unstable %": 100 * (moved == "unstable").mean(),
    }


def calibration(points: pd.DataFrame) -> pd.Series:
    """In each fifth of p_moved, the share that moved less the mean p_moved."""
    fifths = np.minimum((5 * points["p_moved"]).astype(int), 4).to_numpy() / 5
    return (points["moved"] - points["p_moved"]).groupby(fifths).mean()


def patch(seed: int, n: int, k: int, datum: str | None, run: int) -> float:
    """The share called stable of a patch of 15 % that moves by 3 σ, with per-point precision."""
    rng = np.random.default_rng([seed, n, k, run])
    start, heading = rng.uniform(0, 1000, (n, max(k, 2))), rng.standard_normal(k)
    distances = np.linalg.norm(start[:, :2] - start[0, :2], axis=1)
    moved = distances <= np.quantile(distances, 0.15)
    movement = np.outer(moved, 3 * 2**0.5 * heading / np.linalg.norm(heading))
    places = (start[:, :k] + (u + rng.standard_normal((n, k))) / 1000 for u in (0, movement))
    epochs = [Epoch(range(n), place, sigmas=0.001, datum=datum) for place in places]
    return float((compare(*epochs).points["verdict"][moved] == "stable").mean())


def still_alarms(seed: int, n: int, k: int, corridor: bool, per_point: bool, runs: int) -> float:
    """The share of still networks with any `unstable` verdict."""
    rng, alarms = np.random.default_rng([seed, n, k, corridor, per_point]), 0
    for run in range(runs):
        if run % 20 == 0:
            network = random_network(rng, n, k, corridor)
            root = error_source(network.free_covariance())
        epochs = observe(rng, network, root, np.zeros((n, k)), network.dof, per_point=per_point)
        alarms += bool(compare(*epochs).with_verdict("unstable"))
    return alarms / runs


def report(pool: ProcessPoolExecutor, table: str, seed: int, networks: int) -> None:
    if table == "patch":
        for k, datum in ((1, None), (2, None), (2, "free"), (3, None)):
            sizes = (100, 500, 1000, 2000, 8000)
            shares = {n: pool.map(partial(patch, seed, n, k, datum), range(12)) for n in sizes}
            print(
                f"{k}D {datum or 'given'}", {n: f"{np.mean([*s]):.0%}" for n, s in shares.items()}
            )
    elif table == "large":
        sites = [(k, c, p) for p in (False, True) for k, c in ((1, True), (2, False), (2, True))]
        jobs = {site: pool.submit(still_alarms, seed, 500, *site, networks // 12) for site in sites}
        print("(axes, corridor, per point)", {s: f"{job.result():.0%}" for s, job in jobs.items()})
    else:
        count = networks if table == "conditions" else networks // 2
        points = {
            name: pd.concat(pool.map(partial(calls, seed, **kind), range(count), chunksize=12))
            for name, kind in TABLES[table].items()
        }
        rows = {name: figures(each) for name, each in points.items()}
        if set(FIELD_CONDITIONS) <= set(rows):
            field = pd.DataFrame([rows[name] for name in FIELD_CONDITIONS])
            ratio = field["posterior"].sum() / field[METHODS].min(axis=1).sum()
            print(f"Field conditions against the best method for each: {ratio:.2f}")
        first = next(iter(points.values()))
        rows |= {f"  {name}": figures(each) for name, each in first.groupby("pattern", sort=False)}
        print(pd.DataFrame(rows).T.round(2).to_string())
        points["all"] = pd.concat(points.values())
        print(pd.DataFrame({k: calibration(v) for k, v in points.items()}).T.round(2).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=[*TABLES, "patch", "large"])
    parser.add_argument("--seed", type=int, default=REPORTING_SEED)
    parser.add_argument("--networks", type=int, default=1080, help="in each condition")
    options = parser.parse_args()
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for table in options.tables:
            print(f"\n{table.capitalize()}")
            report(pool, table, options.seed, options.networks)


if __name__ == "__main__":
    main()
