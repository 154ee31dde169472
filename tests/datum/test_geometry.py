"""Geometry that cannot fix a datum parameter leaves it as given, or is refused with a remedy."""

import numpy as np
import pytest
from scipy.linalg import block_diag

from deformon import DeformonError, analyse_series, compare
from tests.helpers.simulated import s_matrix
from tests.helpers.sites import MAP, epochs_of, notes_of, surveys


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("datum", [None, "fixed"])
def test_one_reference_point_is_checked_in_the_datum_of_the_files(count, datum):
    x = surveys(count)
    x[1:, 1:, 1] -= 0.01
    epochs = epochs_of(x, datum=datum, reference=["P0"])
    result = compare(*epochs) if count == 2 else analyse_series(epochs)
    assert result.points["verdict"].tolist() == ["stable"] + ["unstable"] * 9
    assert "rotation" in notes_of(result)["left_as_given"]["parameters"]


def test_one_reference_point_takes_out_a_shift_that_all_share():
    x = surveys()
    x[1] += (0.05, -0.03, 0.02)
    x[1, 5, 0] += 0.02
    result = compare(*epochs_of(x), reference="P0")
    assert result.with_verdict("unstable") == ["P5"]
    assert notes_of(result)["left_as_given"] == {"parameters": ["rotation"]}


def test_one_reference_point_cannot_hold_free_networks():
    x = surveys()
    x[1, 5, 0] += 0.02
    with pytest.raises(DeformonError, match='defect="shifts"'):
        compare(*epochs_of(x, datum="free"), reference="P0")
    result = compare(*epochs_of(x, datum="free"), reference="P0", defect="shifts")
    assert result.with_verdict("unstable") == ["P5"]


def test_benchmarks_without_a_position_leave_the_plan_as_given():
    x = surveys()
    x[:, :3, :2] = np.nan
    x[1, :, 2] += 0.05
    x[1, 5, 0] += 0.02
    result = compare(*epochs_of(x), reference="P0,P1,P2")
    assert result.summary["datum_parameters"] == ["shift_up"]
    assert result.with_verdict("unstable") == ["P5"]


@pytest.mark.parametrize(("width", "move"), [(0, 0.03), (0.01, 0.03), (0.1, 0.4)])
@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("reference", [None, "P0,P1,P2,P3"])
def test_a_plumb_line_fixes_no_rotation(width, move, count, reference):
    rng = np.random.default_rng(4)
    line = np.column_stack([rng.uniform(-width, width, (9, 2)), 10 * np.arange(9)]) + MAP
    x = line + rng.normal(0, 0.0005, (count, 9, 3))
    x[1:, 6:, 0] += move * np.array([1, 2, 3]) / 3
    epochs = epochs_of(x, datum="free", reference=reference.split(",") if reference else ())
    result = compare(*epochs) if count == 2 else analyse_series(epochs)
    top = result.points.filter(regex="^(d|cumulative)_").loc["P8"]
    assert top.to_numpy() == pytest.approx([1000 * move, 0, 0], abs=3)
    assert notes_of(result)["left_as_given"] == {"parameters": ["rotation"]}


@pytest.mark.parametrize(
    ("k", "stated"), [(1, "nothing"), (1, "defect"), (2, "defect"), (2, "free"), (3, "nothing")]
)
def test_separate_free_networks_are_analysed_one_at_a_time(k, stated):
    x = surveys(n=12, k=k)
    x[1, 6:] += 0.04
    x[1, 11, 0] += 0.02
    parts = [s_matrix(part, range(6)) * 1e-6 for part in (x[0, :6], x[0, 6:])]
    facts = {"free": {"datum": "free"}, "defect": {"defect": 2 * (k + (k > 1))}}.get(stated, {})
    epochs = epochs_of(x, covariance=block_diag(*parts), **facts)
    with pytest.raises(DeformonError, match=r"2 separate free networks.*'P5'; 'P6'"):
        compare(*epochs)
    names = [f"P{row}" for row in range(12)]
    assert compare(*epochs, exclude=names[:6]).with_verdict("unstable") == ["P11"]
    assert compare(*epochs, exclude=names[6:]).with_verdict("stable") == names[:6]
