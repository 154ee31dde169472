import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from pyproj import CRS, Proj, Transformer
from scipy.linalg import block_diag

from deformon import DeformonError, Epoch, compare
from deformon.coordinate_systems import PLAIN_GRIDS, common_frame, metres_per_unit
from deformon.survey.axes import GEOCENTRIC_AXES, GEOGRAPHIC_AXES

NAMES = list("ABCDEFGH")
SHIFTS = ["d_east_mm", "d_north_mm", "d_up_mm"]
RANDOM = np.random.default_rng(5)
# Near Chengdu, between the central meridians of two Gauss-Krüger zones of CGCS2000.
PLACES = np.array([103.6, 30.6, 600]) + RANDOM.uniform(-1, 1, (8, 3)) * (0.01, 0.01, 40)
MOVES = RANDOM.normal(0, 0.0005, (8, 3))
MOVES[2] += (0.012, -0.007, -0.02)
ROOT = np.tile([0.5, 1, 2], 8)[:, None] * RANDOM.normal(0, 1e-4, (24, 60))
COVARIANCE = ROOT @ ROOT.T  # along each point's east, north and up


def moved(places, moves):
    """By PROJ's topocentric conversion, which the code under test does not use."""
    pipeline = (
        "+proj=pipeline +step +inv +proj=topocentric +ellps=GRS80 +lon_0={} +lat_0={} +h_0={} "
        "+step +inv +proj=cart +ellps=GRS80"
    )
    return np.array(
        [
            Transformer.from_pipeline(pipeline.format(*place)).transform(*move)
            for place, move in zip(places, moves, strict=True)
        ]
    )


LATER = moved(PLACES, MOVES)
STEPS = [moved(PLACES, np.tile(step, (8, 1))) for step in np.eye(3)]


def epoch_in(crs, places, **facts):
    if crs == "EPSG:4490":
        return Epoch(NAMES, places, COVARIANCE, axes=GEOGRAPHIC_AXES, crs=crs, **facts)
    transformer = Transformer.from_crs("EPSG:4480", CRS(crs).to_3d(), always_xy=True)

    def convert(rows):
        return np.column_stack(transformer.transform(*rows.T))

    turn = block_diag(*np.stack([convert(step) - convert(PLACES) for step in STEPS], axis=-1))
    axes = GEOCENTRIC_AXES if CRS(crs).is_geocentric else None
    return Epoch(NAMES, convert(places), turn @ COVARIANCE @ turn.T, axes=axes, crs=crs, **facts)


def codes(result):
    return [note.code for note in result.notes]


GEOCENTRIC, GEOGRAPHIC, ZONE_102, ZONE_105 = "EPSG:4479", "EPSG:4490", "EPSG:4543", "EPSG:4544"


@pytest.mark.parametrize("first", [GEOCENTRIC, GEOGRAPHIC, ZONE_102])
@pytest.mark.parametrize("second", [GEOCENTRIC, GEOGRAPHIC, ZONE_102, ZONE_105])
def test_every_mix_of_systems_gives_the_same_distances(first, second):
    points = compare(epoch_in(first, PLACES), epoch_in(second, LATER), datum="given").points
    blocks = [COVARIANCE[i : i + 3, i : i + 3] for i in range(0, 24, 3)]
    expected = [np.sqrt(d @ np.linalg.solve(b, d)) for d, b in zip(MOVES, blocks, strict=True)]
    np.testing.assert_allclose(points["mahalanobis"], expected, atol=1e-3)
    if first != ZONE_102:
        np.testing.assert_allclose(points[SHIFTS], 1000 * MOVES, atol=1e-3)


def test_a_free_datum_gives_the_same_distances_in_every_system():
    results = [
        compare(epoch_in(crs, PLACES), epoch_in(crs, LATER), datum="stable", defect="shifts")
        for crs in (GEOCENTRIC, GEOGRAPHIC, ZONE_105)
    ]
    for result in results:
        assert result.with_verdict("unstable") == ["C"]
        distances = result.points["mahalanobis"], results[0].points["mahalanobis"]
        np.testing.assert_allclose(*distances, atol=1e-3)


def test_a_projected_epoch_keeps_its_grid_north():
    result = compare(epoch_in(ZONE_102, PLACES), epoch_in(GEOCENTRIC, LATER), datum="given")
    convergence = Proj(ZONE_102).get_factors(*PLACES[2, :2]).meridian_convergence
    azimuth = np.degrees(np.arctan2(*MOVES[2, :2])) - convergence
    assert result.points.loc["C", "azimuth_deg"] == pytest.approx(azimuth, abs=1e-3)
    assert result.crs == ZONE_102


@pytest.mark.parametrize("crs", [GEOCENTRIC, GEOGRAPHIC])
def test_the_map_lies_where_the_network_is(crs):
    result = compare(epoch_in(crs, PLACES), epoch_in(crs, LATER), datum="given")
    back = Transformer.from_crs(result.crs, GEOGRAPHIC, always_xy=True)
    np.testing.assert_allclose(
        np.column_stack(back.transform(*result.positions.T)), PLACES, rtol=1e-8
    )


def test_epochs_with_different_points_share_one_frame():
    fewer = Epoch(NAMES[:4], LATER[:4], sigmas=0.001, axes=GEOGRAPHIC_AXES)
    result = compare(epoch_in(GEOCENTRIC, PLACES), fewer, datum="given")
    np.testing.assert_allclose(result.points[SHIFTS], 1000 * MOVES[:4], atol=1e-3)
    assert "datum_assumed" in codes(result)


def test_geographic_coordinates_without_heights():
    epochs = [
        Epoch(NAMES, places[:, :2], sigmas=[0.001, 0.002], axes=GEOGRAPHIC_AXES[:2])
        for places in (PLACES, LATER)
    ]
    points = compare(*epochs, datum="given").points
    np.testing.assert_allclose(points[SHIFTS[:2]], 1000 * MOVES[:, :2], atol=0.002)
    np.testing.assert_allclose(points["sd_north_mm"], 2 * np.sqrt(2))


def test_missing_and_fixed_coordinates_stay_on_their_own_axes():
    gaps, sigmas = np.zeros((8, 3)), np.full((8, 3), 0.001)
    gaps[0, :2] = gaps[1, 2] = np.nan
    sigmas[3, 2] = 0
    later = LATER.copy()
    later[3, 2] = PLACES[3, 2]
    epochs = [Epoch(NAMES, p + gaps, sigmas=sigmas, axes=GEOGRAPHIC_AXES) for p in (PLACES, later)]
    points = compare(*epochs, datum="given").points
    expected = 1000 * MOVES + gaps
    expected[3, 2] = 0
    np.testing.assert_allclose(points[SHIFTS], expected, atol=0.002)
    assert points.loc["D", "bayes_up"] == "fixed"


def test_a_blank_sigma_does_not_spread():
    sigmas = np.full((8, 3), 0.001)
    sigmas[0, 2] = np.nan
    frame = common_frame([Epoch(NAMES, PLACES, sigmas=sigmas, axes=GEOGRAPHIC_AXES)], tied=False)
    np.testing.assert_allclose(np.sqrt(frame.epochs[0].covariance.variances), sigmas, rtol=1e-3)


def test_levelled_heights_against_geographic_coordinates():
    levelled = Epoch(NAMES, LATER[:, 2], sigmas=0.001)
    points = compare(epoch_in(GEOGRAPHIC, PLACES), levelled, datum="given").points
    np.testing.assert_allclose(points["d_up_mm"], 1000 * MOVES[:, 2], atol=1e-3)


def test_a_global_network_with_a_station_at_the_pole():
    places = np.array([[0, -90, 2800], [179.9, 10, 0], [-179.9, -20, 50], [8, 47, 900.0]])
    moves = np.array([[0, 0, 0.004], [0.03, 0.01, 0], [-0.06, 0.03, 0], [0.02, 0.016, 0.001]])
    epochs = [
        Epoch(NAMES[:4], each, sigmas=0.001, axes=GEOGRAPHIC_AXES)
        for each in (places, moved(places, moves))
    ]
    result = compare(*epochs, datum="given")
    np.testing.assert_allclose(result.points[SHIFTS], 1000 * moves, atol=0.005)
    assert np.isfinite(result.positions).all()


@pytest.mark.parametrize(
    ("crs", "twin", "place"),
    [("EPSG:2263", "EPSG:32118", (-73.9, 40.8)), ("EPSG:5513", "EPSG:5514", (14.4, 50.1))],
)
def test_grids_in_feet_or_pointing_south_are_their_twins(crs, twin, place):
    metres = np.array(Proj(twin)(*place)) + 100 * RANDOM.normal(size=(8, 2))
    own, other = (Epoch(NAMES, metres, sigmas=[0.001, 0.002], crs=each) for each in (crs, twin))
    converted = common_frame([own, other], tied=False).epochs[1]
    np.testing.assert_allclose(converted.coordinates, metres, rtol=0, atol=1e-6)
    np.testing.assert_allclose(converted.covariance.blocks, other.covariance.blocks, atol=1e-12)


def test_the_map_of_a_grid_in_feet_is_in_metres():
    epoch = Epoch(["A"], [Proj("EPSG:32118")(-73.9, 40.8)], crs="EPSG:2263")
    projection = Proj(common_frame([epoch, epoch], tied=False).crs)
    assert projection(*epoch.coordinates[0], inverse=True) == pytest.approx((-73.9, 40.8))
    assert metres_per_unit("EPSG:2263") == pytest.approx(1200 / 3937)


@pytest.mark.parametrize(
    ("first", "second"),
    [(ZONE_105, "EPSG:2381"), ("EPSG:4544+5737", "EPSG:4544+5736")],
    ids=["Xi'an 1980", "heights of 1956"],
)
def test_a_change_of_datum_needs_reference_points(first, second):
    earlier = replace(epoch_in(ZONE_105, PLACES, datum="fixed", defect=0), crs=first)
    later = epoch_in(ZONE_105 if "+" in second else second, LATER, datum="fixed", defect=0)
    later = replace(later, crs=second, coordinates=later.coordinates + np.array([0, 0, 0.029]))
    with pytest.raises(DeformonError, match=r"change of datum.*`reference`"):
        compare(earlier, later)
    result = compare(earlier, later, reference=["A", "B", "D", "E"])
    assert result.with_verdict("unstable") == ["C"] and "datum_changed" in codes(result)


def test_the_ellipsoid_as_a_height_datum_is_translated():
    earlier = replace(epoch_in(ZONE_105, PLACES), crs="EPSG:4544+5737")
    later = Epoch(NAMES, LATER, sigmas=0.001, crs="EPSG:4480")
    notes = compare(earlier, later, reference=["A", "B", "D", "E"]).notes
    (note,) = (note for note in notes if note.code == "datum_changed")
    assert note.values["source"] == "the ellipsoid"
    assert "is on the ellipsoid" in note.message and "参考椭球面" in note.in_language("zh")


def test_degrees_in_columns_called_east_and_north():
    epochs = [Epoch(NAMES, places, sigmas=0.001, crs="EPSG:4326") for places in (PLACES, LATER)]
    points = compare(*epochs, datum="given").points
    np.testing.assert_allclose(points[SHIFTS], 1000 * MOVES, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"crs": "EPSG:99999"}, "is unknown"),
        ({"crs": None}, "`crs`"),
        ({"crs": GEOGRAPHIC}, "not a projection"),
        ({"axes": ("x", "y", "up")}, 'axes="ne"'),
        ({"axes": GEOCENTRIC_AXES}, "not on the Earth's surface"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(DeformonError, match=message):
        compare(epoch_in(GEOCENTRIC, PLACES), replace(epoch_in(ZONE_105, LATER), **change))


def test_the_plain_grids_run_east_and_north_in_metres():
    for code in (code for codes in PLAIN_GRIDS for code in codes):
        axes = {(axis.direction, axis.unit_name) for axis in CRS(code).axis_info}
        assert axes == {("east", "metre"), ("north", "metre")}, code


def test_a_plain_grid_does_not_load_pyproj():
    script = (
        "import sys, deformon; e = deformon.Epoch('A', [[1, 2]], sigmas=1, crs='EPSG:4547')"
        "; deformon.compare(e, e); sys.exit('pyproj' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
