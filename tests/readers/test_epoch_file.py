"""Our own epoch file: its `#` lines, the matrix beside it, and conversion without loss."""

import datetime as dt
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from deformon import DeformonError, Epoch, read_epoch
from deformon.report.epoch_file import write_epoch
from deformon.survey.axes import GEOCENTRIC_AXES, GEOGRAPHIC_AXES
from deformon.survey.notes import Note
from tests.helpers import places

LISTS = places.DATA / "lists"
HEIGHTS = "point,up\nA,1.5\nB,2.5\nC,3.5\n"
MATRIX = np.array([[4, 1, -0.5], [1, 9, 2], [-0.5, 2, 16]]) * 1e-6


@pytest.fixture
def read(tmp_path):
    def read(table, matrix=None):
        (tmp_path / "e.csv").write_text(table, encoding="utf-8")
        if isinstance(matrix, str):
            (tmp_path / "e.cov.txt").write_text(matrix)
        elif matrix is not None:
            np.save(tmp_path / "e.cov.npy", matrix)
        return read_epoch(tmp_path / "e.csv")

    return read


@pytest.mark.parametrize(
    "lines",
    [
        "# date: 2026-03-14\n# datum: free\n# defect: shift_up\n# dof: 30\n"
        "# variance_factor: 0.94\n",
        "# A comment: with a colon\n#Datum: 14.03.2026,\n# DATUM = Free,\n"
        '"# defect: shift_up, shift_up",\n# Degrees of freedom:,30\n# variance factor: 0,94\n',
    ],
)
def test_facts(read, lines):
    epoch = read(lines + HEIGHTS)
    assert (epoch.date, epoch.datum) == (dt.datetime(2026, 3, 14), "free")
    assert (epoch.defect, epoch.dof, epoch.variance_factor) == (("shift_up",), 30, 0.94)


@pytest.mark.parametrize(
    "matrix",
    [
        "4e-6 1e-6 -5e-7\n1e-6 9e-6 2e-6\n-5e-7 2e-6 16e-6\n",
        "# lower\r\n4e-6\r\n1e-6, 9e-6\r\n\r\n-5e-7, 2e-6, 16e-6",
        "4e-6;1e-6;-5e-7\n;9e-6;2e-6\n;;16e-6\n",
        "4,0D-6 0 0\n1,0D-6 9,0D-6 0\n-5,0D-7 2,0D-6 1,6D-5\n",
        "4e-6\t1e-6\t-5e-7\n-\t9e-6\t2e-6\n-\t-\t16e-6\n",
        MATRIX,
        np.asfortranarray(np.triu(MATRIX)),
        np.tril(MATRIX),
    ],
)
def test_ways_to_store_a_matrix(read, matrix):
    assert_allclose(read(HEIGHTS, matrix).covariance.matrix, MATRIX)


def test_a_matrix_in_other_units(read):
    assert_allclose(read("# covariance: mm²\n" + HEIGHTS, MATRIX * 1e6).covariance.matrix, MATRIX)
    epoch = read("# covariance: cofactors\n# sigma0: 2 mm\n" + HEIGHTS, MATRIX * 1e6 / 4)
    assert_allclose(epoch.covariance.matrix, MATRIX)


def test_the_matrix_follows_the_files_columns_and_the_coordinates_present(read):
    epoch = read("point,up,east\nA,1.5,2.5\nB,3.5,\n", MATRIX)
    assert epoch.axes == ("east", "up")
    assert_allclose(epoch.covariance.variances * 1e6, [[9, 4], [0, 16]])


def test_sigmas_beside_a_matrix_must_agree_with_it(read):
    table = "point,up,sd_up_mm\nA,1.5,2.2\nB,2.5,3.3\nC,3.5,4.4\n"
    assert_allclose(read(table, MATRIX * 1.2).covariance.matrix, MATRIX * 1.2)
    with pytest.raises(DeformonError, match=r"line 2: point 'A'.*2.2 mm.*e.cov.npy gives 2 mm"):
        read(table, MATRIX)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ("", "empty"),
        ("4e-6 1e-6\n1e-6 9e-6\n", "is 2 x 2, but the 3 points"),
        ("4e-6 1e-6 0\n1e-6 9e-6 0\n", "is 2 x 3"),
        ("4e-6 1e-6 0\n1e-6 9e-6 0\n0 0", "row 3, of 2 numbers"),
        ("4.0e-06\n1.0e-06 9.0e-06\n1.0e-06 2.0e-06 1.6e-0", "cut off in its last number"),
        ("4e-6\n1e-6 nan\n0 0 1e-6\n", "no finite number in row 2"),
        ("A B C\n4e-6\n1e-6 9e-6\n0 0 1e-6\n", "'A', not a number.*no header"),
        ("4e-6 1e-6 0\n2e-6 9e-6 0\n0 0 1e-6\n", "not symmetric"),
        ("1e-6 2e-6 0\n2e-6 1e-6 0\n0 0 1e-6\n", "indefinite"),
        (MATRIX * 1e6, "# covariance: mm2"),
        (MATRIX.astype(object), "not a whole .npy file"),
        (MATRIX.astype(complex), "not a whole .npy file"),
    ],
)
def test_bad_matrices(read, matrix, cause):
    with pytest.raises(DeformonError, match=cause):
        read(HEIGHTS, matrix)


def test_an_array_that_declares_a_huge_size(read, tmp_path):
    with (tmp_path / "e.cov.npy").open("wb") as stream:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**9)}
        np.lib.format.write_array_header_1_0(stream, header)
    with pytest.raises(DeformonError, match=r"not a whole .npy file"):
        read(HEIGHTS)


def test_a_matrix_that_is_missing_or_there_twice(read):
    with pytest.raises(DeformonError, match=r"Put e.cov.txt or e.cov.npy beside"):
        read("# covariance: m2\n" + HEIGHTS)
    read(HEIGHTS, MATRIX)
    with pytest.raises(DeformonError, match=r"both e.cov.txt and e.cov.npy"):
        read(HEIGHTS, "1e-6\n")


def test_a_free_networks_matrix_printed_to_four_digits(read):
    centring = (np.eye(3) - 1 / 3) @ MATRIX @ (np.eye(3) - 1 / 3)
    printed = "".join(" ".join(f"{value:.3e}" for value in row) + "\n" for row in centring)
    assert_allclose(read(HEIGHTS, printed).covariance.matrix, centring, rtol=1e-3)


def assert_same_after_conversion(epoch, folder):
    write_epoch(epoch, folder / "converted.csv")
    again = read_epoch(folder / "converted.csv")
    assert list(again.names) == list(epoch.names)
    assert_array_equal(again.coordinates, epoch.coordinates)
    for fact in ("axes", "date", "datum", "defect", "dof", "variance_factor", "crs", "gnss"):
        assert getattr(again, fact) == getattr(epoch, fact)
    assert set(again.reference) == set(epoch.reference)
    assert set(again.datum_points) == set(epoch.datum_points)
    assert type(again.covariance) is type(epoch.covariance)
    if hasattr(epoch.covariance, "matrix"):
        assert_array_equal(again.covariance.matrix, epoch.covariance.matrix)
    elif epoch.covariance:
        assert_allclose(again.covariance.blocks, epoch.covariance.blocks, rtol=1e-11, atol=1e-20)
    return again


@pytest.mark.parametrize("axes", [None, ("x", "y", "up"), GEOCENTRIC_AXES, GEOGRAPHIC_AXES])
@pytest.mark.parametrize("precision", ["none", "per point", "full", "large"])
def test_conversion_loses_nothing(tmp_path, axes, precision):
    random, count = np.random.default_rng(5), 120 if precision == "large" else 4
    coordinates = random.uniform(-80, 80, (count, 3))
    coordinates[1, :2] = np.nan
    factors = random.normal(size=(count, 3, 3 * count)) * 0.1
    factors[2, 2] = 0
    matrix = factors.reshape(3 * count, -1) @ factors.reshape(3 * count, -1).T
    epoch = Epoch(
        [f"{i:03}" for i in range(count)],
        coordinates,
        {"none": None, "per point": factors @ factors.mT}.get(precision, matrix),
        axes=axes,
        date="2026-03-14T08:30:15.25",
        datum="free",
        defect=["shifts", "scale"],
        dof=12.5,
        variance_factor=1 / 3,
        reference=["002", "000"],
        datum_points=["003"],
        crs="EPSG:2222",
        gnss=True,
        notes=[Note("heights_as_ellipsoidal", {"file": "甲,=1+1;%41"})],
    )
    assert assert_same_after_conversion(epoch, tmp_path).notes == epoch.notes
    assert (tmp_path / "converted.cov.npy").exists() == (precision == "large")


def test_odd_names_survive_and_stay_text(tmp_path):
    names = ["=1+1", "-5", "'=A", "#1", " a ", "a,b", 'a"b', "a\nb", "100%41", "e\u0301", "Total"]
    epoch = Epoch(names, np.arange(11.0), sigmas=[np.nan, *[0.001] * 10], defect=0)
    assert_same_after_conversion(epoch, tmp_path)
    assert "'=1+1" in (tmp_path / "converted.csv").read_text(encoding="utf-8")


@settings(max_examples=80)
@given(
    st.lists(
        st.text(st.sampled_from("aE1 .,;|\t\n\"'#=-%:点\xa0"), min_size=1), min_size=1, unique=True
    )
)
def test_any_names_survive(names):
    with tempfile.TemporaryDirectory() as folder:
        assert_same_after_conversion(Epoch(names, np.arange(len(names)) + 0.5), Path(folder))


@pytest.mark.parametrize(
    "pattern",
    [
        "gama/band3_10/*1*.xml",
        "gama/mixeddim_12/*1*.xml",
        "gama/ids_10/*1*.xml",
        "gama/stabledatum_10/*1*.xml",
        "jag3d/free2d_10/*1*.mat",
        "sinex/gns*L*",
        "starnet/*",
        "dynadjust/*",
        "pairs/metro-tunnel/epoch1.csv",
    ],
)
def test_the_programs_files_convert(shared, tmp_path, pattern):
    epoch = read_epoch(min(shared.glob(pattern)))
    again = assert_same_after_conversion(epoch, tmp_path)
    assert [note.message for note in again.notes] == [note.message for note in epoch.notes]
    assert again.covariance.rounding == epoch.covariance.rounding


def test_conversion_spares_inputs_and_stray_matrices(read, tmp_path):
    epoch = read(HEIGHTS, MATRIX)
    with pytest.raises(DeformonError, match="one of the inputs"):
        write_epoch(epoch, tmp_path / "e.csv")
    with pytest.raises(DeformonError, match=r"e.cov.npy lies beside it"):
        write_epoch(Epoch(["A"], [1.0]), tmp_path / "e.csv")


def test_inspect_shows_how_a_file_was_understood(run):
    shown = run("inspect", LISTS / "german-cp1252.csv").stdout
    for words in ("semicolon", "Hochwert [m] = north [m]", "per point", "3401120.12340"):
        assert words in shown
    assert "逐点精度" in run("inspect", LISTS / "clean.csv", "--lang", "zh").stdout
    document = json.loads(run("inspect", LISTS / "aligned-cm.txt", "--format", "json").stdout)
    assert (document["summary"]["points"], document["summary"]["dof"]) == (5, None)
    first = {"point": "NA", "east": 500250.1001, "north": 3401190.55}
    assert document["points"][0] == first | {"sd_east_mm": 1.0, "sd_north_mm": 0.8}


def test_inspect_converts(run, tmp_path):
    result = run("inspect", LISTS / "chinese-gbk.csv", "-o", tmp_path / "a.csv", "--format", "csv")
    assert result.stdout == (tmp_path / "a.csv").read_text()
    assert "0101,500401.221,3401230.0008,1.2,0.6\n" in result.stdout
    refused = run("inspect", tmp_path / "a.csv", "-o", tmp_path / "a.csv")
    assert (refused.exit_code, refused.stdout) == (2, "")
