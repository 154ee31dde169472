"""Whatever happens to a program's file, only DeformonError comes out."""

import contextlib
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deformon import DeformonError, read_epoch
from deformon.coordinate_systems import common_frame
from tests.helpers.places import DATA

SAMPLES = [
    *("gama/ne-left.xml", "gama/en-left-band0.xml"),
    *("jag3d/levels.info", "jag3d/levels.cxx", "jag3d/plane.mat"),
    *("listings/solution.snx", "listings/starnet.lst", "listings/dynadjust.adj"),
    *("programs/cosa/a.ou1", "programs/cosa/a.ou2"),
]
INSERTS = [b"", b"\n", b" ", b"-", b"<", b"0", b"9" * 30, b"e300", b"nan", b"\0", b"\xff", b"*"]


def read_as(path, data):
    """Read a damaged copy of a file, beside a sound copy of its partner."""
    with tempfile.TemporaryDirectory() as folder:
        for each in path.parent.glob(f"{path.stem}.*"):
            (Path(folder) / each.name).write_bytes(data if each == path else each.read_bytes())
        return read_epoch(Path(folder) / path.name)


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_cut_file_is_refused_unless_nothing_is_lost(sample):
    data, whole = (DATA / sample).read_bytes(), read_epoch(DATA / sample)
    anywhere = np.random.default_rng(1).integers(0, len(data), 60)
    for length in [*anywhere, *range(len(data) - 90, len(data))]:
        try:
            cut = read_as(DATA / sample, data[:length])
        except DeformonError:
            continue
        if "sinex_no_end" in [note.code for note in cut.notes]:
            assert data[:length].rstrip().endswith(b"-SOLUTION/ESTIMATE")
            continue
        # The matrix has other unknowns too, so nothing shows how many lines a .info had.
        points = len(cut) if sample.endswith(".info") else len(whole)
        np.testing.assert_array_equal(cut.coordinates, whole.coordinates[:points])
        np.testing.assert_array_equal(cut.covariance.blocks, whole.covariance.blocks[:points])


@pytest.mark.parametrize("sample", SAMPLES)
@settings(max_examples=50)
@given(seed=st.integers(0, 2**32))
def test_a_mutated_file_is_read_or_refused(sample, seed):
    data, random = bytearray((DATA / sample).read_bytes()), np.random.default_rng(seed)
    for _ in range(random.integers(1, 4)):
        start = random.integers(len(data))
        data[start : start + random.choice([0, 1, 1, 5, 80])] = INSERTS[random.integers(12)]
    with contextlib.suppress(DeformonError):
        (epoch,) = common_frame([read_as(DATA / sample, bytes(data))], tied=False).epochs
        assert not np.isinf(epoch.coordinates).any()
        assert epoch.covariance is None or not np.isinf(epoch.covariance.blocks).any()
