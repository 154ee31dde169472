"""What a verdict must not depend on."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deformon import compare
from tests.helpers.simulated import free_pair, s_matrix, transformed

COLUMNS = ["mahalanobis", "f_statistic", "displacement_mm", "mdd_mm"]


@st.composite
def cases(draw, per_point=st.booleans()):  # noqa: B008
    k, n = draw(st.integers(1, 3)), draw(st.integers(6, 12))
    moves = {1: [9, -4, 5][:k], 4: [-30, 2, 1][:k]}
    pair = free_pair(draw(st.integers(0, 999)), n, k, moves, dof=25, per_point=draw(per_point))
    return pair, draw(st.sampled_from(["centroid", "stable"]))


def assert_same(result, expected, scale=1):
    points = result.points.loc[expected.points.index]
    found = points[COLUMNS].to_numpy() / [1, 1, scale, scale]
    assert found == pytest.approx(expected.points[COLUMNS].to_numpy(), rel=3e-4, abs=1e-4)
    assert points["p_moved"].tolist() == pytest.approx(expected.points["p_moved"], abs=0.005)
    assert points["verdict"].tolist() == expected.points["verdict"].tolist()
    assert result.summary["global_test"] == pytest.approx(expected.summary["global_test"], rel=1e-4)


@given(cases(), st.integers(0, 1), st.sampled_from([np.radians(30), -2.0, np.pi]))
def test_a_large_shift_and_rotation_of_either_epoch(case, which, angle):
    epochs, datum = list(case[0]), case[1]
    expected = compare(*epochs, datum=datum)
    epochs[which] = transformed(epochs[which], angle, 1000.0)
    assert_same(compare(*epochs, datum=datum), expected)


@settings(max_examples=15)
@given(cases(per_point=st.just(False)), st.integers(0, 1), st.booleans())
def test_an_epoch_adjusted_on_other_datum_points(case, which, stated):
    epochs, datum = list(case[0]), case[1]
    expected = compare(*epochs, datum=datum)
    epoch = epochs[which]
    s = s_matrix(epoch.coordinates, [0, 2, 5])
    facts = {} if stated else {"datum": None, "defect": None}
    epochs[which] = replace(epoch, covariance=s @ epoch.covariance.matrix @ s.T, **facts)
    assert_same(compare(*epochs, datum=datum), expected)


@given(cases(), st.randoms(use_true_random=False))
def test_order_of_points_and_of_epochs(case, random):
    epochs, datum = case
    n = len(epochs[0])
    shuffled = [transformed(e, order=random.sample(range(n), n)) for e in epochs]
    # Sinking is likelier than rising, so only in the plane can the epochs change places.
    order = -1 if len(epochs[0].axes) == 2 else 1
    assert_same(compare(*shuffled[::order], datum=datum), compare(*epochs, datum=datum))


@settings(max_examples=15)
@given(cases(), st.sampled_from([1, 1 / 0.3048]))
def test_coordinates_of_ten_million_metres_and_other_units(case, scale):
    epochs, datum = case
    far = [transformed(epoch, shift=1e7, scale=scale) for epoch in epochs]
    assert_same(compare(*far, datum=datum), compare(*epochs, datum=datum), scale)


def test_displacements_are_later_minus_earlier_in_the_earlier_frame():
    earlier, later = free_pair(3, 8, 2, {2: [40, 0]})
    point = compare(earlier, transformed(later, 1.0, 500.0)).points.loc["P3"]
    assert point["azimuth_deg"] == pytest.approx(90, abs=5)
    assert compare(later, earlier).points.loc["P3", "azimuth_deg"] == pytest.approx(270, abs=5)


def test_a_point_that_moved_by_metres_does_not_turn_the_others():
    earlier, later = free_pair(5, 9, 2)
    coordinates = later.coordinates.copy()
    coordinates[0] += [30, -40]
    result = compare(earlier, replace(later, coordinates=coordinates))
    expected = compare(earlier, later, exclude="P1").points
    assert result.with_verdict("unstable") == ["P1"]
    assert result.points.loc["P1", ["d_east_mm", "d_north_mm"]].tolist() == pytest.approx(
        [30_000, -40_000], abs=3
    )
    assert result.points["mahalanobis"][1:].tolist() == pytest.approx(
        expected["mahalanobis"].tolist(), rel=1e-3
    )
