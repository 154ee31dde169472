"""Readings in one direction count from their own zeros, and are no free network."""

from dataclasses import replace

import pytest

from deformon import compare, write_report
from tests.helpers.report_reading import text_of
from tests.helpers.wall import wall


@pytest.mark.parametrize("moves", [[12] * 8, [8, -8, 3, -3, 5, -5, 4, -4]])
def test_a_shift_of_all_or_a_zero_sum_is_movement(moves):
    points = compare(*wall(rates=moves, noise=0)).points
    assert points["d_along_mm"].tolist() == pytest.approx(moves)
    assert set(points["verdict"]) == {"unstable"}


def test_nines_in_millimetres_are_a_null_value():
    first, second = (replace(epoch, coordinates=epoch.coordinates + 0.05) for epoch in wall())
    readings = second.coordinates.copy()
    readings[6] = -9.999
    result = compare(first, replace(second, coordinates=readings))
    assert "blunder_null" in [note.code for note in result.notes]


def test_the_datum_and_the_signs_name_no_compass_or_height(tmp_path):
    write_report(compare(*wall(), datum="stable"), path := tmp_path / "wall.html")
    words = text_of(path).lower()
    assert "shiftinthemeasureddirection" in words
    assert not [word for word in ("shifteast", "heave", "settlement", "azimuth") if word in words]
