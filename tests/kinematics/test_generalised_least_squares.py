"""Normal points, noise and terms against plain generalised least squares on every reading."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag

from deformon.kinematics.motion import Motion, MotionSettings
from deformon.kinematics.noise import SeriesNoise
from deformon.kinematics.normal_points import NormalPoints
from deformon.kinematics.term_fit import Slopes, TermFit
from deformon.kinematics.terms import STEP, Terms, line, offsets, yearly_cycle
from deformon.kinematics.time_series import TimeSeries

TIMES, VARIANCES = np.array([5.0, 200.0]), np.array([0.7, 0.5, 1.5])
STATED = MotionSettings(0.05, 1, np.inf, tested=True, stated=True, learn=False, dated=True)


def series_of(days, values, sigmas):
    return TimeSeries.of(days, values[:, None, None], sigmas[:, None, None, None] ** 2, 0)


def covariance_of(days, sigmas):
    lasting = np.exp(-np.abs(days - days[:, None])[..., None] / TIMES) @ VARIANCES[1:]
    return np.diag(VARIANCES[0] * sigmas**2) + np.mean(sigmas**2) * lasting


def both_fits(days, sigmas, rng):
    """Of a line, a step and a yearly cycle: ours, and the textbook's with its covariance."""
    covariance, start, angle = covariance_of(days, sigmas), days[len(days) // 3], 2 * np.pi / 365.25
    waves = [f(h * angle * days) for h in (1, 2) for f in (np.cos, np.sin)]
    design = np.column_stack([days**0, days / days[-1], days >= start, *waves])
    values = design @ [3, 20, 40, 5, 2, 0, 1] + np.linalg.cholesky(covariance) @ rng.normal(
        size=len(days)
    )
    weighted = np.linalg.solve(covariance, design)
    cofactors = np.linalg.inv(design.T @ weighted)

    series = series_of(days, values, sigmas)
    points, noise = (
        NormalPoints.of(series),
        SeriesNoise(TIMES, VARIANCES[None, None], np.ones((1, 1))),
    )
    parts = [offsets(points), line(points), Terms.of(STEP, [[start]], 1)]
    terms = Terms.joined([*parts, yearly_cycle(points, np.array([True]))])
    return (
        TermFit.of(terms, points, noise, series.sigmas),
        cofactors @ weighted.T @ values,
        cofactors,
    )


def test_a_short_series_is_fitted_exactly():
    rng = np.random.default_rng(0)
    days = np.r_[0, np.sort(rng.uniform(0, 900, 39))]
    fit, sizes, covariance = both_fits(days, rng.uniform(0.5, 2, 40), rng)
    assert_allclose(fit.sizes[0, 0], sizes, atol=1e-6)
    assert_allclose(fit.covariance[0, 0], covariance, atol=1e-6)


def test_the_normal_points_of_a_long_series_lose_next_to_nothing():
    rng = np.random.default_rng(1)
    days = np.flatnonzero(np.r_[True, rng.random(1499) > 0.1]).astype(float)
    fit, sizes, covariance = both_fits(days, rng.uniform(0.8, 1.2, len(days)), rng)
    sigmas, ideal = np.sqrt(fit.covariance[0, 0].diagonal()), np.sqrt(covariance.diagonal())
    assert (np.abs(fit.sizes[0, 0] - sizes) < sigmas).all()
    smooth = [0, 1, 3, 4, 5, 6]
    assert_allclose(sigmas[smooth], ideal[smooth], rtol=0.15)


def test_the_covariance_of_means_is_the_mean_of_the_covariances():
    days = np.arange(700.0)
    points = NormalPoints.of(series_of(days, np.random.default_rng(2).normal(size=700), days**0))
    means = block_diag(*(np.full(count, 1 / count) for count in points.readings[0]))
    assert len(means) < 80
    for own, time in zip(points.correlations(TIMES)[0], TIMES, strict=True):
        expected = means @ np.exp(-np.abs(days - days[:, None]) / time) @ means.T
        assert_allclose(own, expected, atol=1e-6)


def test_a_velocity_with_correlated_axes_and_a_mark_that_was_set_again():
    rng, days = np.random.default_rng(3), np.array([0, 3, 10, 30, 31, 70, 150, 200, 260.0])
    root = rng.standard_normal((3, 5))
    values, covariance = rng.standard_normal((9, 2, 3)), root @ root.T
    values[5:, 0] = values[:5, 1] = np.nan
    marks = TimeSeries.of(days, values, np.broadcast_to(covariance, (9, 2, 3, 3)), 0)
    motion = Motion.of(marks.of_points(np.array([0, 0])), STATED)
    found = Slopes.of(motion, motion.points, Terms.blank(1, 0))

    design = np.kron(np.column_stack([days, days < 50, days > 50]), np.eye(3))
    weight = np.kron(np.eye(9), np.linalg.inv(covariance))
    cofactors = np.linalg.inv(design.T @ weight @ design)
    solution = cofactors @ design.T @ weight @ np.nansum(values, axis=1).ravel()
    assert found.values[0] == pytest.approx(solution[:3])
    assert_allclose(found.covariance[0], cofactors[:3, :3], rtol=1e-6)
