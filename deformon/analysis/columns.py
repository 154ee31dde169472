"""The columns of a result, in millimetres and degrees."""

from typing import Any

import numpy as np

from deformon.analysis.settings import Settings
from deformon.analysis.verdict import rule_states
from deformon.arrays import Floats, Mask
from deformon.statistics.bayes import bayes_error, bayes_threshold
from deformon.statistics.point_tests import PointTests
from deformon.survey.units import MM_PER_METRE


def length_columns(
    template: str, lengths: Floats, present: Mask, axes: tuple[str, ...]
) -> dict[str, Any]:
    """One column per axis from (rows, k) metres; empty where a point lacks the axis."""
    return {
        template.format(axis): np.where(present[:, index], lengths[:, index] * MM_PER_METRE, np.nan)
        for index, axis in enumerate(axes)
    }


def vector_columns(displacements: Floats, axes: tuple[str, ...]) -> dict[str, Any]:
    """Length, and azimuth clockwise from north where the axes say which way that is."""
    squares = np.einsum("ni,ni->n", displacements, displacements)
    columns = {"displacement_mm": np.sqrt(squares) * MM_PER_METRE}
    if axes[:2] == ("east", "north"):
        east, north = displacements[:, 0], displacements[:, 1]
        azimuth = np.degrees(np.arctan2(east, north)) % 360
        columns["azimuth_deg"] = np.where((east != 0) | (north != 0), azimuth, np.nan)
    return columns


def rule_columns(
    tests: PointTests, present: Mask, axes: tuple[str, ...], settings: Settings
) -> dict[str, Any]:
    """The Bayes rule per point and per axis, the t-test and the F-test; one row for each test."""
    tested, distance = tests.rank > 0, tests.mahalanobis
    columns: dict[str, Any] = {
        "mahalanobis": distance,
        "bayes_error": bayes_error(distance),
        "bayes": rule_states(tests.bayes_rule(settings.error_rate), tested),
    }
    by_axis = np.ascontiguousarray(tests.axis_mahalanobis.T)
    for axis, distance, has_axis in zip(axes, by_axis, present.T, strict=True):
        unstable = distance >= bayes_threshold(settings.error_rate)
        columns[f"mahalanobis_{axis}"] = distance
        columns[f"bayes_error_{axis}"] = bayes_error(distance)
        columns[f"bayes_{axis}"] = rule_states(unstable, ~np.isnan(distance), has_axis)
    return {
        **columns,
        **{f"t_{axis}": t for axis, t in zip(axes, tests.t.T, strict=True)},
        "t_test": rule_states(tests.t_test(settings.alpha), tested),
        "f_statistic": tests.f_statistic,
        "f_p_value": tests.f_p_value,
        "f_test": rule_states(tests.f_test(settings.alpha), tested),
    }
