import datetime as dt
import gzip
import re

import numpy as np
import pytest

from deformon import DeformonError, compare, read_epoch
from deformon.readers import bulk_numbers
from deformon.survey.covariance import PointCovariance
from tests.helpers import places

SAMPLE = (places.DATA / "listings" / "solution.snx").read_text()
HEAD = SAMPLE[: SAMPLE.index("+SOLUTION/MATRIX")]
# The sample's matrix, with the pole's coordinate first.
COVARIANCE = 1e-6 * np.array(
    [
        [25, 5, 0, 0, 0, 0, 0],
        [5, 4, -1.5, -1, 1, 0, 0],
        [0, -1.5, 9, 2, 0, 2, 0],
        [0, -1, 2, 4, 0, 0, 0],
        [0, 1, 0, 0, 4, -1.5, 0],
        [0, 0, 2, 0, -1.5, 9, 0],
        [0, 0, 0, 0, 0, 0, 1],
    ]
)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (path := tmp_path / "solution.gz").write_bytes(gzip.compress(text.encode()))
        return read_epoch(path)

    return read


def with_matrix(matrix, triangle, kind):
    lines = []
    for row, values in enumerate(matrix):
        start, stop = (0, row + 1) if triangle == "L" else (row, len(matrix))
        for first in range(start, stop, 3):
            numbers = " ".join(f"{value:21.14E}" for value in values[first : min(first + 3, stop)])
            lines.append(f" {row + 1:5d} {first + 1:5d} {numbers}\n")
    title = f"SOLUTION/MATRIX_ESTIMATE {triangle} {kind}\n"
    return f"{HEAD}+{title}{''.join(lines)}-{title}%ENDSNX\n"


def test_the_sample_is_read_without_scaling_it_again(read, monkeypatch):
    monkeypatch.setattr(bulk_numbers, "_PIECE", 100)
    epoch = read(SAMPLE)
    assert list(epoch.names) == ["0101", "DAM1"]
    assert list(epoch.coordinates[0]) == [-1330000.1234, 5326000.5678, 3236000.9012]
    np.testing.assert_allclose(epoch.covariance.matrix, COVARIANCE[1:, 1:])
    assert (epoch.dof, epoch.variance_factor, epoch.gnss) == (1000, 2.5, True)
    assert epoch.date == dt.datetime(2026, 3, 14, 12)


@pytest.mark.parametrize("triangle", "LU")
@pytest.mark.parametrize("kind", ["COVA", "CORR", "INFO"])
def test_every_form_of_the_matrix(read, triangle, kind):
    sigmas = np.sqrt(COVARIANCE.diagonal())
    matrix = {
        "COVA": COVARIANCE,
        "CORR": COVARIANCE / np.outer(sigmas, sigmas) + np.diag(sigmas - 1),
        "INFO": np.linalg.inv(COVARIANCE),
    }[kind]
    epoch = read(with_matrix(matrix, triangle, kind))
    np.testing.assert_allclose(epoch.covariance.matrix, COVARIANCE[1:, 1:], atol=1e-16)


@pytest.mark.parametrize(("old", "new"), [(r"E([+-]\d)", r"D\1"), ("\n", "\r"), ("\n", "  \r\n")])
def test_fortrans_exponent_and_other_line_ends(read, old, new):
    epoch = read(re.sub(old, new, SAMPLE))
    np.testing.assert_allclose(epoch.covariance.matrix, COVARIANCE[1:, 1:])


def test_uncorrelated_stations_never_become_a_dense_matrix(read):
    station = np.array([0, 1, 1, 1, 2, 2, 2])
    epoch = read(with_matrix(COVARIANCE * (station == station[:, None]), "L", "COVA"))
    assert isinstance(epoch.covariance, PointCovariance)
    np.testing.assert_allclose(epoch.covariance.blocks, [COVARIANCE[1:4, 1:4], COVARIANCE[4:, 4:]])


def test_without_a_matrix_the_standard_deviations_are_used(read):
    variances = read(HEAD + "%ENDSNX\n").covariance.variances
    np.testing.assert_allclose(variances.ravel(), COVARIANCE.diagonal()[1:])


def test_the_latest_solution_is_taken_but_another_monument_is_another_point(read):
    epoch = read(SAMPLE.replace("0101  A ----", "DAM1  A    2"))
    assert (list(epoch.names), epoch.coordinates[0, 0]) == (["DAM1"], -1330000.1234)
    np.testing.assert_allclose(epoch.covariance.blocks[0], COVARIANCE[1:4, 1:4])
    assert [note.code for note in epoch.notes] == ["sinex_solutions"]
    assert list(read(SAMPLE.replace("0101  A", "DAM1  B")).names) == ["DAM1_B", "DAM1"]


def test_reference_epochs_that_differ_are_noted(read):
    (note,) = read(SAMPLE.replace("0001 26:073", "0001 25:073")).notes
    assert "365 days" in note.message


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("     7     7 ", "1000000000 7 ", "there are 7 estimates"),
        ("     7     7  0.10000000000000E-05\n", "", "no variance for station 'DAM1'"),
        ("STAZ   DAM1", "VELZ   DAM1", "lacks one of STAX"),
        ("L COVA", "L", "COVA"),
        ("%ENDSNX\n", SAMPLE, "its own file"),
    ],
)
def test_refusals(read, old, new, message):
    with pytest.raises(DeformonError, match=message):
        read(SAMPLE.replace(old, new))


def test_public_lower_and_upper_triangles_agree(shared):
    lower, upper = (read_epoch(shared / "sinex" / f"gns-2001-333-{t}.snx") for t in "LU")
    np.testing.assert_array_equal(lower.covariance.matrix, upper.covariance.matrix)
    assert np.sqrt(lower.covariance.variances[0, 0]) == pytest.approx(0.560395e-2, rel=1e-5)
    auspos = read_epoch(shared / "sinex" / "STR1AUSPOS.SNX")
    assert (len(lower), len(auspos), len(compare(lower, auspos, datum="given").points)) == (
        20,
        15,
        4,
    )


def test_a_year_of_plate_motion_in_the_global_network(shared):
    result = compare(*map(read_epoch, sorted((shared / "sinex").glob("igs*"))), datum="given")
    assert len(result.points) == 469
    assert result.points["displacement_mm"].median() == pytest.approx(26, abs=0.5)
    # Alice Springs goes 32 mm east and 59 mm north a year with the Australian plate.
    alice = result.points.loc["ALIC", ["d_east_mm", "d_north_mm", "d_up_mm"]]
    assert list(alice) == pytest.approx([32, 59, 0], abs=10)
    assert np.isfinite(result.positions).all()


@pytest.mark.parametrize(
    ("name", "stations", "day"),
    [
        ("ESA0OPSFIN_20241850000_01D_01D_SOL.SNX", 150, "2024-07-03"),
        ("F1_231600.SNX", 3, "2023-06-09"),
        ("F1_231620.SNX", 3, "2023-06-11"),
        ("TEST_ITRF05.SNX", 3, "2017-10-25"),
    ],
)
def test_public_files(shared, name, stations, day):
    epoch = read_epoch(shared / "sinex" / name)
    assert (len(epoch), epoch.date.date().isoformat()) == (stations, day)


def test_a_reference_frame_with_velocities_and_many_solutions(shared):
    epoch = read_epoch(shared / "sinex" / "SLRF2008_150928_2015.09.28.snx")
    assert epoch.coordinates[epoch.names.get_loc("7403"), 0] == 1942807.59677235
    assert {"7810", "7810_B"} <= set(epoch.names)
