"""What limits add to the time of a series: python -m benchmarks.limits

The target is a fifth at most. Each time is the least CPU time of several runs, taken in turn.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import deformon
from benchmarks.series import write_series

TARGET = 0.2
SIZES = ((20, 50), (200, 200), (1000, 200), (100, 5000))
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


def added(plain: Callable[[], object], *limited: Callable[[], object], runs: int) -> str:
    """The time without limits, and what each project adds to it."""
    times = [[_cpu_time(work) for work in (plain, *limited)] for _ in range(runs)]
    without, *others = map(min, zip(*times, strict=True))
    shares = (each / without - 1 for each in others)
    return f"{without:.3f} s | " + " | ".join(
        f"{x:+.0%}{' (missed)' * (x > TARGET)}" for x in shares
    )


def _cpu_time(work: Callable[[], object]) -> float:
    def now() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = now()
    work()
    return now() - start


def main() -> None:
    print("| Epochs | Points | Through | Without limits | Usual limits | Everything |")
    print("|---|---|---|---|---|---|")
    for epochs, points in SIZES:
        with tempfile.TemporaryDirectory() as name:
            words = write_series(folder := Path(name), epochs, points)
            projects = [folder / f"{number}.toml" for number in range(3)]
            for path, text in zip(projects, ("", USUAL, EVERYTHING), strict=True):
                path.write_text(f'reference = "R*"\n{text}')
            given = deformon.read_series(words[1])
            command = [sys.executable, "-m", "deformon", *words, "--project"]
            ways: dict[str, list[Callable[[], object]]] = {
                "`analyse_series`": [
                    partial(deformon.analyse_series, given, project=p) for p in projects
                ]
            }
            if "--python" not in sys.argv:
                run = partial(subprocess.run, stdout=subprocess.DEVNULL, check=True)
                ways["command"] = [partial(run, [*command, path]) for path in projects]
            for way, works in ways.items():
                runs = 9 if way != "command" and epochs * points < 100_000 else 3
                print(
                    f"| {epochs:,} | {points:,} | {way} | {added(*works, runs=runs)} |", flush=True
                )


if __name__ == "__main__":
    main()
