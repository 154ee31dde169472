"""The package as a whole: its layers, its start, its process and its examples."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import deformon
from survey_examples.simulate import EXAMPLES

ROOT = Path(__file__).parents[1]
DAM = [str(ROOT / "survey_examples" / "dam" / f"epoch{number}.csv") for number in (1, 2)]
MAY_IMPORT = {
    "statistics": set(),
    "classify": {"readers", "statistics"},
    "readers": set(),
    "analysis": {"statistics"},
    "report": {"analysis", "classify", "statistics"},
    "cli": {"readers", "analysis", "statistics", "classify", "report"},
}


def test_imports_flow_one_way():
    against = []
    for file in (ROOT / "deformon").rglob("*.py"):
        layer = file.relative_to(ROOT / "deformon").parts[0]
        imported = set(re.findall(r"(?:from|import) deformon\.(\w+)", file.read_text("utf-8")))
        if layer != "results" and not layer.startswith("__"):
            wrong = imported & MAY_IMPORT.keys() - MAY_IMPORT.get(layer, set()) - {layer}
            against += [(file.name, name) for name in wrong]
    assert against == []


def test_every_public_name_exists():
    assert [getattr(deformon, name).__name__ for name in deformon.__all__] == deformon.__all__


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"numpy", "pandas"}),
        (["compare", *DAM], {"matplotlib", "pyproj", "scipy.stats"}),
    ],
)
def test_heavy_libraries_load_only_where_needed(words, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "deformon", *words]
    log = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT).stderr
    assert not unwanted & {line.split()[-1] for line in log.splitlines()}


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal and signals")
def test_long_work_shows_progress_and_ends_quietly_on_ctrl_c():
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "deformon", "study", DAM[0], "--trials", "5000"]
    process = subprocess.Popen(
        command,
        stderr=terminal,
        cwd=ROOT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal)
    shown = os.read(screen, 1000)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert b"Simulating" in shown
    assert b"Traceback" not in os.read(screen, 10_000)
    os.close(screen)


@pytest.mark.parametrize("kind", ["table", "csv", "json"])
def test_a_closed_pipe_ends_quietly(kind):
    command = [sys.executable, "-m", "deformon", "compare", *DAM, "--format", kind]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        command, cwd=ROOT, env=os.environ | {"PYTHONUNBUFFERED": ""}, **pipes
    ) as p:
        p.stdout.close()
        assert p.stderr.read() == b""


def test_work_past_the_memory_is_refused(run, monkeypatch):
    monkeypatch.setattr(os, "sysconf", lambda name: 150, raising=False)
    result = run("compare", *DAM)
    assert result.exit_code == 2
    assert "GB of memory" in result.stderr


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_are_what_their_simulation_makes(name, tmp_path):
    def cells(file):
        parts = re.split(r"(-?\d+\.\d+(?:e.\d+)?)", file.read_text("utf-8"))
        return parts[::2], list(map(float, parts[1::2]))

    EXAMPLES[name](tmp_path)
    for file in tmp_path.iterdir():
        words, numbers = cells(ROOT / "survey_examples" / name / file.name)
        assert cells(file) == (words, pytest.approx(numbers, rel=1e-6, abs=1e-13))
    assert "simulated" in (ROOT / "survey_examples" / name / "README.md").read_text("utf-8").lower()
