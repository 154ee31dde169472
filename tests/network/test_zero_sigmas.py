"""A standard deviation of zero never hides a change."""

from dataclasses import replace

import numpy as np
import pytest

from deformon import DeformonError, analyse_series, compare
from tests.helpers.sites import epochs_of, notes_of, surveys


@pytest.mark.parametrize("zeros", [np.zeros((6, 6)), np.zeros((6, 1, 1))])
def test_an_epoch_of_zeros_is_refused_until_it_gets_a_sigma(zeros):
    earlier, later = epochs_of(surveys(n=6, k=1))
    later = replace(later, covariance=zeros)
    with pytest.raises(DeformonError, match="e1: every standard deviation is zero"):
        compare(earlier, later)
    result = compare(earlier, later, sigma="2mm")
    assert result.points["sd_up_mm"].to_numpy() == pytest.approx(np.hypot(1, 2))
    assert notes_of(result)["zero_precision_replaced"] == {"file": "e1"}


def test_a_rounded_sigma_is_half_its_step():
    x = surveys(n=6, k=1)
    x[1, 0] = x[0, 0]
    x[1, 1] -= 0.03
    result = compare(*epochs_of(x, sigmas=[0, 0, 0.001, 0.001, 0.002, 0.001]))
    assert result.points["verdict"][:2].tolist() == ["fixed", "unstable"]
    assert result.points.loc["P1", "sd_up_mm"] == pytest.approx(0.5 * np.sqrt(2))
    assert notes_of(result)["sigma_rounded"]["points"] == ["P1"]


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("held", [slice(None), 2])
def test_a_fixed_coordinate_that_changes_is_undetermined(count, held):
    x, sigmas = surveys(count, n=6), np.full((6, 3), 0.0012)
    sigmas[:2, held], x[:, :2] = 0, x[0, :2]
    x[-1, 1, 2] -= 0.03
    epochs = epochs_of(x, sigmas=sigmas)
    result = compare(*epochs) if count == 2 else analyse_series(epochs)
    assert result.with_verdict("undetermined") == ["P1"]
    assert notes_of(result)["fixed_point_differs"]["points"] == ["P1"]
    assert result.fails("unstable")
