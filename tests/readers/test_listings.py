"""The listings of STAR*NET and DynAdjust."""

import datetime as dt
import re

import numpy as np
import pytest

from deformon import DeformonError, compare, read_epoch
from tests.helpers import places

DATA = places.DATA / "listings"
US_FOOT = 1200 / 3937


@pytest.fixture
def edited(tmp_path):
    def edited(name, old, new):
        (path := tmp_path / name).write_text((DATA / name).read_text().replace(old, new))
        return read_epoch(path)

    return edited


def test_starnet_in_feet_with_its_tables_in_different_orders():
    epoch = read_epoch(DATA / "starnet.lst")
    assert list(epoch.names) == ["BASE", "0101", "P2"]
    assert epoch.coordinates[0] == pytest.approx([1200, 2400, 120])
    assert (epoch.dof, epoch.variance_factor, epoch.date) == (10, 1.44, None)
    expected = [np.zeros((3, 3)), [[25, 15, 0], [15, 25, 0], [0, 0, 64]], np.diag([9, 16, 36])]
    found = epoch.covariance.blocks / (1.2 * US_FOOT / 1000) ** 2
    np.testing.assert_allclose(found, expected, atol=0.002)


def test_starnet_has_scaled_the_sigmas_itself_where_its_test_failed(edited):
    epoch = edited("starnet.lst", "Level Passed", "Level Exceeded Upper Bound")
    assert np.sqrt(epoch.covariance.variances[2, 0]) == pytest.approx(0.003 * US_FOOT)


def test_starnet_lists_a_priori_sigmas_where_its_test_passed(shared):
    # Adjust the listed height differences again, at the listed 1.5 mm per √km.
    file = shared / "starnet" / "industry_case_leveling_output.txt"
    lines = re.findall(r"(?m)^(\w+) +(\w+) +\S+ +(0\.\d+) +(\d+|n/a)$", file.read_text())
    epoch = read_epoch(file)
    design = np.array([[(n == b) - (n == a) for n in epoch.names[1:]] for a, b, _, _ in lines])
    variances = [float(s) ** 2 if m == "n/a" else 0.0015**2 * int(m) / 1000 for _, _, s, m in lines]
    cofactors = np.linalg.inv(design.T @ np.diag(np.reciprocal(variances)) @ design).diagonal()
    np.testing.assert_allclose(epoch.covariance.variances[1:, 0], 0.905**2 * cofactors, rtol=0.01)


def test_starnet_ellipses_in_gons(edited):
    block = edited("starnet.lst", "45-00", "150.00").covariance.blocks[1]
    assert block[0, 1] / block[0, 0] == pytest.approx(-0.6, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "stations", "dof", "error_factor", "name", "position", "sigmas"),
    [
        ("leveling", 12, 49, 0.905, "GPS3", [51.9278], [0.535]),
        ("gnss", 7, 27, 1.225, "GPS1", [2488810.237, 7438438.7334, 64.8732], [0.305, 0.428, 2.005]),
        ("underground_industry", 16, 134, 1.055, "12", [85.4356, 11.2447], [2.720, 25.279]),
    ],
)
def test_public_starnet_listings(shared, kind, stations, dof, error_factor, name, position, sigmas):
    epoch = read_epoch(shared / "starnet" / f"industry_case_{kind}_output.txt")
    assert (len(epoch), epoch.dof, epoch.gnss) == (stations, dof, kind == "gnss")
    assert np.sqrt(epoch.variance_factor) == pytest.approx(error_factor, abs=5e-4)
    row = epoch.names.get_loc(name)
    assert list(epoch.coordinates[row]) == position
    found = 1000 * np.sqrt(epoch.covariance.variances[row] / epoch.variance_factor)
    assert found == pytest.approx(sigmas)
    assert not epoch.covariance.blocks[0].any()


def test_starnets_printed_ellipse_comes_back(shared):
    epoch = read_epoch(shared / "starnet" / "industry_case_underground_industry_output.txt")
    block = epoch.covariance.blocks[epoch.names.get_loc("6")] / epoch.variance_factor
    squares, directions = np.linalg.eigh(block)
    assert 2.44775 * np.sqrt(squares) == pytest.approx([0.001903, 0.028641], abs=3e-6)
    assert np.degrees(np.arctan2(*directions[:, 1])) % 180 == pytest.approx(5.65, abs=0.02)


def test_dynadjust_with_packed_degrees():
    epoch = read_epoch(DATA / "dynadjust.adj")
    assert list(epoch.names) == ["BASE", "PM 47", "0101"]
    np.testing.assert_allclose(epoch.coordinates[1], [145.755, -36.51, 181.3005], rtol=1e-13)
    assert (epoch.dof, epoch.variance_factor, epoch.date) == (12, 2.25, dt.datetime(2026, 3, 14))
    # The last station is free, so its 0.0000 is a small sigma and not a fixed coordinate.
    sigmas = 1000 * np.sqrt(epoch.covariance.variances) / 1.5
    np.testing.assert_allclose(sigmas, [[0, 0, 0], [2, 3, 6], [0.05, 1, 4]])


def test_dynadjusts_coordinate_file_in_one_map_grid_zone(tmp_path):
    (tmp_path / "site.xyz").write_text(
        "DYNADJUST COORDINATE OUTPUT FILE\nReference frame:   GDA2020\nEpoch:   01.01.2020\n\n"
        "Adjusted Coordinates\n-----\n\n"
        "Station  Const  Easting  Northing  Zone  H(Ortho)  SD(e)  SD(n)  SD(up)\n-----\n"
        "A        FFF  400000.1000  5950000.2000  55  170.3000  0.0020  0.0030  0.0060\n\n"
    )
    epoch = read_epoch(tmp_path / "site.xyz")
    assert (epoch.crs, epoch.date, epoch.dof) == ("EPSG:7855", None, None)
    assert list(epoch.coordinates[0]) == [400000.1, 5950000.2, 170.3]
    assert np.sqrt(epoch.covariance.variances[0]) == pytest.approx([0.002, 0.003, 0.006])


def test_dynadjust_with_decimal_degrees(edited):
    epoch = edited("dynadjust.adj", "dnaadjust site", "dnaadjust site --angular-stn-type 1")
    assert epoch.coordinates[1, 1] == -36.3036


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Converged", "Failed to converge", "did not converge"),
        ("-36.3036", "-36.7036", "not packed degrees"),
        ("blocks:        No", "blocks:        Yes", "--output-stn-blocks"),
    ],
)
def test_dynadjust_refusals(edited, old, new, message):
    with pytest.raises(DeformonError, match=message):
        edited("dynadjust.adj", old, new)


def test_dynadjusts_geocentric_and_geographic_columns_agree(shared, tmp_path):
    path = shared / "dynadjust" / "gnss.simult.adj"
    geocentric = read_epoch(path)
    assert (len(geocentric), geocentric.dof, geocentric.variance_factor) == (43, 288, 1.169)
    assert geocentric.date is None
    (tmp_path / "b.adj").write_text(re.sub(r" X( +Y +Z +SD)", r" U\1", path.read_text()))
    geographic = read_epoch(tmp_path / "b.adj")
    points = compare(geocentric, geographic, datum="given").points
    assert geographic.axes[0] == "longitude" and points["displacement_mm"].max() < 0.4
    sigmas = points.iloc[0][["sd_east_mm", "sd_north_mm", "sd_up_mm"]] / np.sqrt(2 * 1.169)
    assert list(sigmas) == pytest.approx([2.3, 2.3, 6.9])
