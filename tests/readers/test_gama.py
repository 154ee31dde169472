import datetime as dt
import json
import re

import numpy as np
import pytest

from deformon import DeformonError, compare, read_epoch
from deformon.readers import bulk_numbers, read_epochs
from tests.helpers import places

DATA = places.DATA / "gama"
SAMPLE = (DATA / "ne-left.xml").read_text()


def pair(shared, name):
    return read_epochs([shared / "gama" / name / f"epoch{number}.xml" for number in (1, 2)])


def read_text(tmp_path, text, encoding="utf-8", /, **options):
    (path := tmp_path / "epoch.txt").write_text(text, encoding=encoding)
    return read_epoch(path, **options)


@pytest.mark.parametrize("name", ["ws-left", "sw-right"])
def test_axes_and_handedness_do_not_change_the_epoch(name):
    plain, turned = read_epoch(DATA / "ne-left.xml"), read_epoch(DATA / f"{name}.xml")
    np.testing.assert_allclose(plain.coordinates[1], [2120, 5030, 14], atol=0.003)
    np.testing.assert_allclose(turned.coordinates, plain.coordinates, rtol=0, atol=1e-7)
    np.testing.assert_allclose(turned.covariance.matrix, plain.covariance.matrix, atol=1e-12)


def test_a_diagonal_matrix_takes_its_correlations_from_the_ellipses():
    plain, diagonal = read_epoch(DATA / "ne-left.xml"), read_epoch(DATA / "en-left-band0.xml")
    expected = plain.covariance.blocks * [[1, 1, 0], [1, 1, 0], [0, 0, 1]]
    np.testing.assert_allclose(diagonal.covariance.blocks, expected, atol=1e-12)
    assert [note.code for note in diagonal.notes] == ["gama_band"]


def test_a_matrix_read_in_many_pieces_has_each_value_in_its_place(monkeypatch):
    monkeypatch.setattr(bulk_numbers, "_PIECE", 100)
    upper = np.zeros((14, 14))
    upper[np.triu_indices(14)] = re.findall(r"<flt>(.*?)</flt>", SAMPLE)
    east_first = (np.arange(4)[:, None] * 3 + [1, 0, 2]).ravel()
    expected = (upper + np.triu(upper, 1).T)[np.ix_(east_first, east_first)] / 1e6
    np.testing.assert_allclose(read_epoch(DATA / "ne-left.xml").covariance.matrix, expected)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_old_file_has_a_doctype_and_no_namespace(tmp_path, encoding):
    old = re.sub(
        r"<gama-local-adjustment .*?>",
        '<!DOCTYPE gama-local-adjustment SYSTEM "absent.dtd">\n<gama-local-adjustment>',
        SAMPLE.replace("<id>A</id>", "<id>Věž &amp; 1</id>"),
    )
    assert list(read_text(tmp_path, old, encoding).names) == ["Věž & 1", "B", "C", "D"]


@pytest.mark.parametrize("entity", ['"A"', 'SYSTEM "name.txt"'])
def test_entities_are_never_expanded(tmp_path, entity):
    (tmp_path / "name.txt").write_text("A")
    text = SAMPLE.replace("?>", f"?><!DOCTYPE d [<!ENTITY name {entity}>]>", 1)
    with pytest.raises(DeformonError, match="entities"):
        read_text(tmp_path, text.replace("<id>A</id>", "<id>&name;</id>"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<dim>14</dim> <band>13", "<dim>1000000000</dim> <band>999999999", "1,000,000,000"),
        ("<dim>14", "<dim>15", "declares dim 15"),
        ("<flt>", "<flt>x", "not a number"),
        ("gama-local-adjustment", "gama-local", "gama-local INPUT --xml"),
        ("<id>B</id>", "<id>A</id>", "'A' is listed twice"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, old, new, message):
    with pytest.raises(DeformonError, match=rf"epoch\.txt: .*{message}"):
        read_text(tmp_path, SAMPLE.replace(old, new))


def test_all_that_the_file_knows_is_taken(shared):
    epoch = pair(shared, "stabledatum_10")[0]
    assert (epoch.datum, epoch.defect, epoch.dof) == ("free", 3, 113)
    assert epoch.variance_factor == pytest.approx(107.16072 / 113)
    assert epoch.date == dt.datetime(2025, 7, 2, 12)
    assert set(epoch.names) - set(epoch.datum_points) == {"P0003", "P0004"}
    fixed = pair(shared, "fixed2d_10")[0]
    assert (fixed.datum, fixed.datum_points) == ("fixed", ("P0001", "P0010"))


def test_a_point_can_be_fixed_in_height_alone(shared):
    epoch = pair(shared, "mixeddim_12")[0]
    row = epoch.names.get_loc("P0001")
    assert epoch.coordinates[row] == pytest.approx([1986.840744, 4979.282474, 306.025])
    assert list(epoch.covariance.variances[row] > 0) == [True, True, False]


@pytest.mark.parametrize(
    ("name", "quadratic_form", "rank"),
    [
        *[(f"{kind}_10", 2197.41, 17) for kind in ("free2d", "apriori", "axes_en", "stabledatum")],
        ("ids_10", 2197.41, 17),
        ("diffdatum_10", 2197.41, 17),
        ("dironly_10", 1164.04, 16),
        ("lev1d_12", 20243.62, 11),
        ("null2d_10", 20.63, 17),
        ("free2d_100", 15016.80, 197),
        *[(f"{kind}_10", None, None) for kind in ("band0", "band3", "fixed2d", "fixed_vs_free")],
        ("mixeddim_12", None, None),
    ],
)
def test_the_simulated_movements_are_found(shared, name, quadratic_form, rank):
    result = compare(*pair(shared, name))
    truth = json.loads((shared / "gama" / name / "truth.json").read_text("utf-8"))
    assert set(result.with_verdict("unstable")) == set(truth["moved_mm"])
    if quadratic_form:
        test = result.summary["global_test"]
        found = test["statistic"] * test["rank"] * result.summary["variance_factor"]
        assert (found, test["rank"]) == (pytest.approx(quadratic_form, abs=0.01), rank)


@pytest.mark.parametrize(
    ("name", "cause"), [("dof0_3", "0 degrees of freedom"), ("ampersand_10", "'A&B' has an '&'")]
)
def test_files_that_are_no_valid_input(shared, name, cause):
    with pytest.raises(DeformonError, match=cause):
        pair(shared, name)


@pytest.mark.parametrize(
    ("files", "axes"),
    [
        (
            ["free2d_10/" + n for n in ("epoch1.xml", "epoch2.xml", "gama-local-deformation.txt")],
            -1,
        ),
        (["public/" + n for n in ("data-1.xml", "data-2.xml", "data-1-2.txt")], 1),
    ],
)
def test_the_given_datum_has_gamas_own_shifts(shared, files, axes):
    *epochs, listing = (shared / "gama" / name for name in files)
    points = compare(*read_epochs(epochs), datum="given").points
    rows = re.findall(r"(?m)^(\w+) +\d+ +\d+ +0 +(\S+) +(\S+)", listing.read_text())
    found = points.loc[[row[0] for row in rows], ["d_east_mm", "d_north_mm"][::axes]]
    assert len(rows) >= 7
    np.testing.assert_allclose(found, 1000 * np.array(rows)[:, 1:].astype(float), atol=0.0051)


def test_instrument_stations_that_reuse_a_name_stand_out_in_the_prague_tunnel(shared):
    files = sorted((shared / "gama" / "public").glob("2020-barta-*.xml"))
    result = compare(*read_epochs(files))
    assert {"4901", "4902"} <= set(result.with_verdict("unstable"))
    assert result.points["displacement_mm"].drop(["4901", "4902"]).max() < 2
