"""Whole-process time and peak memory, on Linux and macOS."""

import subprocess
import sys
from dataclasses import dataclass
from statistics import median

# A child's peak memory starts at its parent's, so a small process has to start it.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float | None = None


def run_in_turn(commands: list[list[object]], repeats: int) -> list[Cost]:
    """Each command's median. Taking turns lets all of them feel the same changes of load."""
    runs = [[_run(command) for command in commands] for _ in range(repeats)]
    return [
        Cost(median(seconds for seconds, _ in one), max(memory for _, memory in one))
        for one in zip(*runs, strict=True)
    ]


def _run(command: list[object]) -> tuple[float, float]:
    words = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    seconds, peak = subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout.split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6
