"""How often the posterior, Hannover and IWST call a point wrongly: python -m benchmarks.accuracy"""

import argparse
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

from benchmarks.movements import OTHER_PATTERNS, PATTERNS, observe, simulate
from deformon import Epoch, compare
from deformon.congruence.difference import Difference
from deformon.congruence.hannover import hannover
from deformon.congruence.iwst import iwst
from deformon.datum.definition import DatumDefinition
from deformon.network.campaign import Campaign
from deformon.options import AnalysisOptions
from survey_examples.simulate.networks import error_source, random_network

TUNING_SEED, REPORTING_SEED = 1, 2028
"""The priors were chosen on the first. Figures in the docs come from the second."""

METHODS = ["hannover", "iwst", "posterior"]


def difference_of(earlier: Epoch, later: Epoch) -> Difference:
    """What the searches work on, under the default options."""
    campaign = Campaign.of([earlier, later], AnalysisOptions())
    return DatumDefinition.of(campaign).pair(0, 1).difference


def calls(seed: int, each: int, patterns: tuple[str, ...], per_point: bool = False) -> pd.DataFrame:
    """One row for each point of `each` networks per pattern: the truth, and each method's call."""
    tables = []
    for index in range(each * len(patterns)):
        case = simulate(seed, index, patterns, per_point)
        difference = difference_of(case.earlier, case.later)
        p_moved = compare(case.earlier, case.later).points["p_moved"].to_numpy()
        found = [~hannover(difference, 0.05)[0], ~iwst(difference, 0.05)[0], p_moved >= 0.5]
        table = pd.DataFrame(np.column_stack(found) != case.moved[:, None], columns=METHODS)
        site = f"{len(case.earlier.axes)}D {'corridor' if case.corridor else 'field'}"
        facts = {"network": index, "pattern": case.pattern, "site": site}
        tables.append(table.assign(**facts, p_moved=p_moved, moved=case.moved))
    return pd.concat(tables)


def wrong_calls(points: pd.DataFrame, by: str) -> pd.DataFrame:
    """Per network, with the posterior's standard error and its ratio to the better classic."""
    networks = points.groupby([by, "network"], sort=False)[METHODS].sum()
    groups = dict(iter(networks.groupby(level=0, sort=False)))
    groups["all"] = networks
    table = pd.DataFrame({name: group.mean() for name, group in groups.items()}).T
    table["+-"] = [group["posterior"].sem() for group in groups.values()]
    table["ratio"] = table["posterior"] / table[["hannover", "iwst"]].min(axis=1)
    return table.round(2)


def calibration(points: pd.DataFrame) -> pd.DataFrame:
    tenths = points.groupby(np.minimum((10 * points["p_moved"]).astype(int), 9).to_numpy() / 10)
    columns = {
        "points": ("moved", "size"),
        "mean p": ("p_moved", "mean"),
        "moved": ("moved", "mean"),
    }
    return tenths.agg(**columns).round(2)


def still_networks(seed: int, runs: int) -> pd.DataFrame:
    """The per cent of networks with any `unstable` verdict where nothing moved."""
    rows = []
    for n, per_point, dof in np.ndindex(2, 2, 2):
        n, dof = (20, 500)[n], (None, 10)[dof]
        row = {"points": n, "precision": ("full", "per point")[per_point], "dof": dof or "inf"}
        for k, corridor in ((1, True), (2, False), (2, True)):
            rng = np.random.default_rng([seed, n, k, corridor, per_point, dof or 0])
            alarms = []
            for run in range(runs if n < 100 else runs // 2):
                if run % (5 if n < 100 else 50) == 0:
                    network = random_network(rng, n, k, corridor)
                    root = error_source(network.free_covariance())
                epochs = observe(
                    rng, network, root, np.zeros((n, k)), dof and dof // 2, per_point=per_point
                )
                alarms.append(bool(compare(*epochs).with_verdict("unstable")))
            row[f"{k}D {'corridor' if corridor else 'field'}"] = round(100 * np.mean(alarms), 1)
        rows.append(row)
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=REPORTING_SEED)
    parser.add_argument("--networks", type=int, default=600, help="of each pattern")
    options = parser.parse_args()
    seed, third = options.seed, options.networks // 3
    with ProcessPoolExecutor() as pool:
        jobs = [
            pool.submit(still_networks, seed, third),
            pool.submit(calls, seed, options.networks, PATTERNS),
            pool.submit(calls, seed, third, OTHER_PATTERNS),
            pool.submit(calls, seed, third, PATTERNS, per_point=True),
        ]
    still, points, others, lists = (job.result() for job in jobs)
    print("Wrong calls per network", wrong_calls(points, "pattern"), sep="\n", end="\n\n")
    print(wrong_calls(points, "site"), end="\n\n")
    print("Other patterns", wrong_calls(others, "pattern"), sep="\n", end="\n\n")
    print("Per-point precision only", wrong_calls(lists, "pattern"), sep="\n", end="\n\n")
    tables = {"main patterns": points, "others": others, "per point": lists}
    tenths = pd.concat({name: calibration(table) for name, table in tables.items()}, axis=1)
    print("Calibration", tenths.to_string(), sep="\n", end="\n\n")
    print("Still networks with any unstable verdict, %", still.to_string(index=False), sep="\n")


if __name__ == "__main__":
    main()
