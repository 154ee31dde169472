"""Models in time against plain weighted least squares."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag

from deformon.kinematics.time_series import CREEP, STEP, TimeSeries

DAYS = np.array([0, 3, 10, 30, 31, 70, 150, 200, 260.0])


@pytest.fixture
def series():
    """Two points on three axes. The second stands on a new mark from the sixth epoch on."""
    rng = np.random.default_rng(0)
    roots = rng.standard_normal((9, 3, 3, 5))
    weights = roots @ roots.mT
    weights[5:, 1] = weights[:5, 2] = weights[2, 0] = 0
    return TimeSeries(DAYS, rng.standard_normal((9, 3, 3)), weights, np.array([0, 1, 1]))


def least_squares(series, point, design):
    """With a position of its own for each mark. Returns the parameters and their covariance."""
    marks = np.flatnonzero(series.owner == point)
    rows = np.vstack([np.hstack([design, np.tile(marks == mark, (9, 1))]) for mark in marks])
    rows, weight = (
        np.kron(rows, np.eye(3)),
        block_diag(*np.vstack(series.weights.swapaxes(0, 1)[marks])),
    )
    covariance = np.linalg.inv(rows.T @ weight @ rows)
    solution = covariance @ rows.T @ weight @ series.values.swapaxes(0, 1)[marks].ravel()
    size = 3 * design.shape[1]
    return solution[:size], covariance[:size, :size]


@pytest.mark.parametrize("point", [0, 1])
def test_any_design_matrix_is_fitted_and_tested_at_its_rank(series, point):
    angle = 2 * np.pi * DAYS / 365.25
    design = np.column_stack([DAYS, np.sin(angle), np.cos(angle)])
    fit, (parameters, covariance) = series.fit(design), least_squares(series, point, design)
    assert fit.rank[point] == 9
    assert_allclose(fit.parameters[point], parameters, rtol=1e-6)
    assert_allclose(fit.covariance[point], covariance, rtol=1e-6)
    assert fit.quadratic_form[point] == pytest.approx(
        parameters @ np.linalg.solve(covariance, parameters)
    )


@pytest.mark.parametrize("powers", [[STEP], [CREEP], [STEP, CREEP]])
def test_every_onset_has_the_fit_of_its_own_design_matrix(series, powers):
    forms = series.fit_every_onset(powers)
    for onset in (3, 4, 6):
        since = np.maximum(DAYS - DAYS[onset - 1], 0)
        design = np.column_stack([(since > 0) * since**power for power in powers])
        for point in (0, 1):
            parameters, covariance = least_squares(series, point, design)
            expected = parameters @ np.linalg.solve(covariance, parameters)
            assert forms[onset - 1, point] == pytest.approx(expected)
