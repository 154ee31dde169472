"""Whatever keeps a result from being written gives one line, and the exit status 2."""

import errno
import gc
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers.places import EXAMPLES, ROOT

PAIR = [EXAMPLES / "dam" / f"epoch{n}.csv" for n in (1, 2)]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    "words", [["--help"], ["compare", *PAIR, "--format", "csv", "--fail-on", "unstable"]]
)
def test_standard_output_on_a_full_disk(words):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "deformon", *words]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, cwd=ROOT)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: standard output: cannot be written (No")
    assert "Traceback" not in done.stderr
    assert "Exception" not in done.stderr


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("kind", ["docx", "xlsx", "html", "json"])
def test_a_file_on_a_full_disk_leaves_the_earlier_one(run, tmp_path, monkeypatch, kind):
    class Full(io.FileIO):
        def write(self, data):
            if self.tell() > 100:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data) if len(data) < 100 else self.write(self.seek(101) * b" ")

    (report := tmp_path / f"report.{kind}").write_text("earlier")
    opened = Path.open
    monkeypatch.setattr(
        Path,
        "open",
        lambda path, *how, **more: (
            Full(path, "w+") if path.suffix == ".partial" else opened(path, *how, **more)
        ),
    )
    done = run("compare", *PAIR, "-o", report)
    gc.collect()
    assert (done.exit_code, len(done.stderr.splitlines())) == (2, 1)
    assert "Make room on the disk" in done.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_names_that_are_no_file(run, tmp_path):
    (folder := tmp_path / "out.csv").mkdir()
    assert "a folder or a device" in run("compare", *PAIR, "-o", folder).stderr
    assert "cannot be written" in run("compare", *PAIR, "-o", tmp_path / f"{'a' * 300}.csv").stderr
    assert run("compare", *PAIR, "-o", tmp_path / f"{'a' * 250}.csv").exit_code == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep names in Unicode")
@pytest.mark.parametrize("command", ["inspect", "compare", "series"])
def test_a_name_that_is_not_utf_8_is_spelled_out_in_json(run, tmp_path, command):
    odd = tmp_path / os.fsdecode(b"h\xf6he.csv")
    for ending in (".csv", ".cov.txt"):
        shutil.copy(PAIR[0].with_suffix(ending), odd.with_suffix(ending))
    done = run(command, odd, *PAIR[1:] * (command != "inspect"), "--format", "json")
    assert r"h\\udcf6he.csv" in json.dumps(json.loads(done.stdout_bytes.decode())["summary"])
