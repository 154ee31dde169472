import shutil
import struct
import zlib

import numpy as np
import pandas as pd
import pytest
import scipy.io

from deformon import DeformonError, compare, read_epoch
from tests.helpers import places

DATA = places.DATA / "jag3d"


def test_either_file_of_the_text_pair_will_do():
    by_info, by_matrix = read_epoch(DATA / "levels.info"), read_epoch(DATA / "levels.cxx")
    for epoch in (by_info, by_matrix):
        assert epoch.coordinates[0, 0] == 292.88330823930335
        np.testing.assert_array_equal(epoch.covariance.matrix, np.loadtxt(DATA / "levels.cxx"))
    assert by_matrix.source.files == (DATA / "levels.cxx", DATA / "levels.info")


def test_a_missing_partner_is_named(tmp_path):
    with pytest.raises(DeformonError, match=r"levels\.cxx is missing"):
        read_epoch(shutil.copy(DATA / "levels.info", tmp_path))


def test_the_matlab_file_gives_the_statistics_and_the_datum():
    epoch = read_epoch(DATA / "plane.mat")
    assert (epoch.dof, epoch.defect, epoch.datum) == (114, 0, "fixed")
    assert epoch.variance_factor == pytest.approx(0.961422, abs=1e-6)
    assert epoch.coordinates[0] == pytest.approx([2100.640222, 4982.463683])


def test_another_programs_matlab_file_is_refused(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"dispersion": np.eye(3)})
    with pytest.raises(DeformonError, match="not JAG3D's export"):
        read_epoch(tmp_path / "a.mat")


def test_a_variable_that_declares_gigabytes_is_not_unpacked(tmp_path):
    packed = zlib.compress(struct.pack("<II", 14, 4_000_000_000) + bytes(1000))
    header = (DATA / "plane.mat").read_bytes()[:128]
    (tmp_path / "a.mat").write_bytes(header + struct.pack("<II", 15, len(packed)) + packed)
    with pytest.raises(DeformonError, match="limit of 300 MB"):
        read_epoch(tmp_path / "a.mat")


@pytest.mark.parametrize(
    "name", ["free2d_10/epoch1.info", "free2d_10/epoch1.mat", "lev1d_12/epoch1.cxx"]
)
def test_the_same_observations_give_gamas_epoch(shared, name):
    ours = read_epoch(shared / "jag3d" / name)
    gama = read_epoch((shared / "gama" / name).with_suffix(".xml"))
    np.testing.assert_allclose(ours.coordinates, gama.coordinates, rtol=0, atol=1e-7)
    scale = gama.covariance.matrix.max()
    np.testing.assert_allclose(ours.covariance.matrix, gama.covariance.matrix, atol=1e-4 * scale)


@pytest.mark.parametrize("name", ["free2d_10/epoch2.info", "free2d_10/epoch2.mat"])
def test_gama_against_jag3d_gives_the_same_result(shared, name):
    earlier = read_epoch(shared / "gama" / "free2d_10" / "epoch1.xml")
    expected = compare(earlier, read_epoch(shared / "gama" / "free2d_10" / "epoch2.xml"))
    mixed = compare(earlier, read_epoch(shared / "jag3d" / name))
    columns = ["d_east_mm", "d_north_mm"]
    np.testing.assert_allclose(mixed.points[columns], expected.points[columns], atol=1e-3)
    assert mixed.with_verdict("unstable") == ["P0003", "P0004"]


def test_the_first_hannover_step_is_jag3ds_own_point_test(shared):
    folder = shared / "jag3d" / "free2d_10"
    epochs = [read_epoch(folder / f"epoch{number}.mat") for number in (1, 2)]
    expected = pd.read_csv(folder / "point_statistics.csv", index_col="point")["t_prio"]

    def quadratic_form(**options):
        test = compare(*epochs, variance="apriori", identify="hannover", **options).summary
        return test["global_test"]["statistic"] * test["global_test"]["rank"]

    whole = quadratic_form()
    drops = [(whole - quadratic_form(exclude=[name])) / 2 for name in expected.index]
    np.testing.assert_allclose(drops, expected, rtol=1e-4, atol=1e-4)
