"""What limits add to the time of a series: python -m benchmarks.limits

The target is a fifth at most. Limits are checked on a finished series, so that step is timed on its
own, together with its sentences and against the analysis. Times are the least CPU time of 3 runs.
"""

import tempfile
import time
import timeit
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import deformon
from benchmarks.series import write_series
from deformon.limits.check import with_limits
from deformon.report.limit_sentences import limit_statement
from deformon.report.wording import Wording
from deformon.results.series import Series

TARGET = 0.2
SIZES = ((20, 50), (200, 200), (100, 5000))
USUAL = """
[limits]
allowed_gap = 3
horizontal = { warning = "8mm", alarm = "12mm" }
vertical = { warning = "8mm", alarm = "12mm" }
vertical_rate = { alarm = "5mm/d" }
"""
# A tenth of the points are the first of a pair.
EVERYTHING = f"""{USUAL}
sustained = {{ share = "70%", readings = 3 }}
[groups.arch]
points = "P*"
centre = [5300, 7000]
radial = {{ warning = ["-4mm", "+8mm"] }}
radial_rate = {{ alarm = "5mm/d" }}
[pairs.ring]
points = ["P*0", "P*1"]
convergence = {{ alarm = "8mm" }}
"""


def _seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=3))


def _check(result: Series, project: Path) -> None:
    checked = with_limits(replace(result, project=deformon.read_project(project)))
    limit_statement(checked, Wording("en", checked.names))


def main() -> None:
    print("| Epochs | Points | Analysis | Usual limits | Everything |\n|---|---|---|---|---|")
    for epochs, points in SIZES:
        with tempfile.TemporaryDirectory() as name:
            given = deformon.read_series(write_series(Path(name), epochs, points)[1])
            analyse = partial(deformon.analyse_series, given, reference="R*")
            result, plain = analyse(), _seconds(analyse)
            cells = [f"{epochs:,}", f"{points:,}", f"{plain:.2f} s"]
            for text in (USUAL, EVERYTHING):
                (project := Path(name, "site.toml")).write_text(text)
                seconds = _seconds(partial(_check, result, project))
                missed = ", missed" * (seconds > TARGET * plain)
                cells.append(f"{seconds:.3f} s ({seconds / plain:.0%}{missed})")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
