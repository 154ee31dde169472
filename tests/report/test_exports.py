import json

import ezdxf
import numpy as np
import pyproj
import pytest
from scipy import stats

from deformon import DeformonError, Epoch, compare, write_report

NAMES = ["R1", "=1+1", "%%d^J", "监测点", "H1"]
# On the central meridian of UTM zone 50, where grid north is true north.
PLACES = np.array([[0, 0, 5], [90, 0, 5], [0, 70, 6], [90, 70, 7], [np.nan, np.nan, 8]])
PLACES += [500_000, 3_400_000, 0]
MOVES = np.array([[0, 0, 0], [0, 0, -7], [6, -8, 0], [0, 1, 0], [0, 0, -4]]) / 1000
# Semi-axes of 1 mm towards the north-east and 0.5 mm across it, for the displacement.
BLOCK = np.array([[0.625, 0.375, 0], [0.375, 0.625, 0], [0, 0, 1]]) / 2e6
CONFIDENCE = np.sqrt(stats.chi2.ppf(0.95, 2))


def result(columns=slice(None), **facts):
    facts = {"crs": "EPSG:32650", "reference": ["R1"], **facts}
    blocks = np.tile(BLOCK[columns, columns], (5, 1, 1))
    epochs = (Epoch(NAMES, at[:, columns], blocks, **facts) for at in (PLACES, PLACES + MOVES))
    return compare(*epochs, datum="given")


def test_geojson_has_the_numbers_of_the_json_at_the_right_places(tmp_path):
    for kind in ("geojson", "json"):
        write_report(result(), tmp_path / f"site.{kind}")
    site, data = (json.loads((tmp_path / f"site.{k}").read_bytes()) for k in ("geojson", "json"))
    found = {(f["properties"]["layer"], f["properties"]["point"]): f for f in site["features"]}
    for row in data["points"][:4]:
        assert row.items() <= found["points", row["point"]]["properties"].items()
    assert site["points_without_position"] == ["H1"]

    earth = pyproj.Geod(ellps="WGS84")
    longitude, latitude = found["points", "R1"]["geometry"]["coordinates"]
    assert longitude == pytest.approx(117, abs=1e-9)
    assert earth.inv(117, 0, 117, latitude)[2] == pytest.approx(3_400_000 / 0.9996, abs=0.001)
    start, tip = found["vectors", "%%d^J"]["geometry"]["coordinates"]
    azimuth, _, metres = earth.inv(*start, *tip)
    assert azimuth == pytest.approx(143.13, abs=0.01)
    assert metres == pytest.approx(0.010 * site["exaggeration"], rel=0.001)
    (ring,) = found["ellipses", "%%d^J"]["geometry"]["coordinates"]
    area = earth.polygon_area_perimeter(*np.transpose(ring))[0]  # positive if anticlockwise
    assert ring[0] == ring[-1]
    assert area == pytest.approx(np.pi * 0.5 * (CONFIDENCE * metres / 10) ** 2, rel=0.02)


def test_dxf_has_layers_true_coordinates_and_the_stated_scale(tmp_path):
    write_report(result(), tmp_path / "site.dxf")
    drawing = ezdxf.readfile(tmp_path / "site.dxf")
    assert not drawing.audit().has_errors
    handles = [int(entity.dxf.handle, 16) for entity in drawing.modelspace()]
    assert len(set(handles)) == len(handles)
    assert max(handles) < int(drawing.header["$HANDSEED"], 16)
    assert drawing.styles.get("Standard").dxf.font == "simsun.ttc"
    layers = drawing.modelspace().groupby("layer")
    points = [*layers["REFERENCE_POINTS"], *layers["POINTS"]]
    np.testing.assert_allclose([point.dxf.location.xyz for point in points], PLACES[:4])
    values = [tag.value for tag in points[2].get_xdata("DEFORMON")]
    assert values[:3] == ["%%d^J", "unstable", "d_east_mm"]
    assert values[3::2] == pytest.approx([6, -8, 0], abs=1e-5)
    # %%% is a per cent sign and "^ " a caret, in the DXF reference's control codes.
    assert [name.dxf.text for name in layers["NAMES"]] == ["R1", "=1+1", "%%%%%%d^ J", "监测点"]

    legend = " ".join(line.dxf.text for line in layers["LEGEND"])
    factor = int(legend.split(" times")[0].split()[-1])
    assert "H1" in legend
    line = layers["VECTORS"][0].dxf
    start, tip = np.array([line.start.xyz[:2], line.end.xyz[:2]])
    np.testing.assert_allclose(tip - start, MOVES[2, :2] * factor, atol=1e-5)
    ellipse = layers["ELLIPSES"][2].dxf
    np.testing.assert_allclose(ellipse.center.xyz[:2], tip)
    np.testing.assert_allclose(ellipse.major_axis.xyz[:2], CONFIDENCE * factor / 1000 / np.sqrt(2))
    assert ellipse.ratio == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("kind", "facts", "remedy"),
    [
        ("geojson", {"crs": None}, 'crs="EPSG:4547"'),
        ("geojson", {"crs": None, "axes": ["x", "y", "up"]}, 'axes="ne"'),
        ("dxf", {"crs": None, "axes": ["x", "y", "up"]}, 'axes="ne"'),
        ("dxf", {"crs": None, "columns": slice(2, 3)}, "no plan coordinates"),
    ],
)
def test_what_has_no_place_on_earth_is_refused(tmp_path, kind, facts, remedy):
    with pytest.raises(DeformonError, match=remedy):
        write_report(result(**facts), tmp_path / f"site.{kind}")
    assert not list(tmp_path.iterdir())


def test_vectors_of_a_wide_network_keep_their_true_azimuth(tmp_path):
    earth = pyproj.Geod(ellps="WGS84")
    stations = np.array([[10.0, 70, 0], [40, 0, 0], [-30, -50, 0], [179.9999, 20, 0]])
    ends = earth.fwd(*stations.T[:2], [45] * 4, [0.02] * 4)
    moved = np.column_stack([*ends[:2], stations[:, 2]])
    facts = {"sigmas": 0.001, "axes": ["longitude", "latitude", "up"], "crs": "EPSG:4979"}
    epochs = (Epoch("ABCD", places, **facts) for places in (stations, moved))
    write_report(compare(*epochs, datum="given"), tmp_path / "world.geojson")
    features = json.loads((tmp_path / "world.geojson").read_bytes())["features"]
    lines = [
        f["geometry"]["coordinates"] for f in features if f["properties"]["layer"] == "vectors"
    ]
    assert [earth.inv(*start, *tip)[0] for start, tip in lines] == pytest.approx([45] * 4, abs=0.01)
    assert all(0 < tip[0] - start[0] < 180 for start, tip in lines)
