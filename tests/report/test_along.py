"""Readings in one direction are never called a height or given a bearing."""

import numpy as np
import openpyxl
import pytest

from deformon import DeformonError, Epoch, analyse_series, compare, read_epoch, write_report
from deformon.report.epoch_file import epoch_frame, write_epoch
from tests.helpers.wall import wall


def test_the_epoch_files_table_has_them_in_millimetres():
    epoch = Epoch(["A"], [[10.5, 0.0123]], sigmas=[[0.0002, 0.0005]], axes=["up", "along"])
    frame = epoch_frame(epoch)
    expected = {"along_mm": 12.3, "up": 10.5, "sd_along_mm": 0.5, "sd_up_mm": 0.2}
    assert [*frame.loc["A"].items()] == [*expected.items()]
    back = Epoch.from_frame(frame)
    assert back.axes == ("along", "up")
    np.testing.assert_allclose(back.coordinates, epoch.coordinates, rtol=1e-15)
    np.testing.assert_allclose(back.covariance.blocks, epoch.covariance.blocks)


@pytest.mark.parametrize("axes", [("along",), ("along", "up")])
def test_they_come_back_from_the_epoch_file(tmp_path, axes):
    values, size = np.array([[0.0123, 5.1], [-0.004, 6.2]])[:, : len(axes)], 2 * len(axes)
    epoch = Epoch(["A", "B"], values, 1e-6 * np.eye(size) + 1e-7, axes=axes)
    back = read_epoch(write_epoch(epoch, tmp_path / "wall.csv")[0])
    assert back.axes == axes
    np.testing.assert_allclose(back.coordinates, values, rtol=1e-14)
    np.testing.assert_array_equal(back.covariance.matrix, epoch.covariance.matrix)


def test_readings_have_no_scale():
    assert compare(*wall(), defect="shifts scale").summary["datum_parameters"] == ["shift_east"]


def test_a_report_gives_the_readings_in_millimetres(tmp_path):
    write_report(analyse_series(wall(4, noise=0)), path := tmp_path / "wall.xlsx")
    rows = [row for sheet in openpyxl.load_workbook(path) for row in sheet.values]
    assert any(
        row[:4] == ("W4", pytest.approx(6), pytest.approx(2), pytest.approx(6)) for row in rows
    )
    assert not any("(m)" in str(cell) or cell == "m" for row in rows for cell in row)


@pytest.mark.parametrize("kind", ["dxf", "geojson"])
def test_they_make_no_map(tmp_path, kind):
    with pytest.raises(DeformonError, match="no plan coordinates"):
        write_report(compare(*wall()), tmp_path / f"wall.{kind}")
