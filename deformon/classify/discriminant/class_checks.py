"""Classes that distances can be taken to, or a message that names the column or class at fault."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from deformon.arrays import Floats
from deformon.classify.discriminant.classes import NormalClasses
from deformon.classify.discriminant.samples import Training, unnamed_features
from deformon.survey.errors import DeformonError, listed

_DUST = 1e-14  # a scatter this small beside the values is the rounding of arithmetic


def estimated_classes(training: Training, pooled: bool) -> NormalClasses:
    """Classes with unbiased covariances, which must be regular."""
    moments, names, features = training.moments, training.classes, training.features
    p, short = len(features), moments.dof(pooled) < len(features)
    if short.any() and pooled:
        raise DeformonError(
            f"classes {listed(names)} have {moments.counts.sum()} samples between them, too few "
            f"for the covariance of {p} features, which needs {p + len(names)}. Add samples, or "
            "choose fewer columns with --features."
        )
    if short.any():
        raise DeformonError(
            f"class '{names[short][0]}' is too small for a covariance of its own: {p} features "
            f"need {p + 1} samples, and it has {moments.counts[short][0]}. Add samples, choose "
            "fewer columns with --features, or use --covariance pooled."
        )
    classes = moments.classes(pooled)
    sizes = np.abs(classes.means).max(axis=0, keepdims=True) if pooled else np.abs(classes.means)
    for k, covariance in enumerate(classes.covariances):
        where = "within every class" if pooled else f"within class '{names[k]}'"
        remedy = "Leave it out with --features" + ("." if pooled else ", or pool the covariances.")
        if (constant := np.sqrt(covariance.diagonal()) <= _DUST * sizes[k]).any():
            raise DeformonError(f"column '{features[constant][0]}' is constant {where}. {remedy}")
        if (dependent := classes.whitenings[k].diagonal == 0).any():
            column = int(dependent.argmax())
            raise DeformonError(
                f"column '{features[column]}' is collinear with "
                f"{listed(features[_sources(covariance, column)])} {where}, so it adds nothing. "
                + remedy
            )
    return classes


def _sources(covariance: Floats, column: int) -> Any:
    """The earlier columns that a dependent one is made of."""
    deviations = np.sqrt(covariance.diagonal())
    correlation = covariance / np.outer(deviations, deviations)
    weights = np.linalg.solve(correlation[:column, :column], correlation[:column, column])
    return np.flatnonzero(np.abs(weights) > 1e-3)


def given_classes(
    means: Any, covariance: Any, names: Any, features: Any
) -> tuple[NormalClasses, pd.Index, pd.Index]:
    """Classes from a user's parameters, with the names of the classes and of the features."""
    if isinstance(means, Mapping):
        means = pd.DataFrame.from_dict(dict(means), orient="index")
    if isinstance(means, pd.DataFrame):
        names = means.index if names is None else names
        if features is None and not isinstance(means.columns, pd.RangeIndex):
            features = means.columns
    centres = _numbers(means, "means")
    centres = centres[:, None] if centres.ndim == 1 else centres
    if centres.ndim != 2 or len(centres) < 2 or not centres.size:
        raise DeformonError("the means must be a table with a row for each of two or more classes.")
    g, p = centres.shape
    names = _distinct(range(1, g + 1) if names is None else names, g, "classes")
    features = _distinct(unnamed_features(p) if features is None else features, p, "features")
    if (missing := ~np.isfinite(centres)).any():
        row, column = np.argwhere(missing)[0]
        raise DeformonError(f"class '{names[row]}' has no mean for '{features[column]}'. Give one.")
    classes = NormalClasses(centres, _given_covariances(covariance, names, features))
    for name, matrix, whitening in zip(
        names, classes.covariances, classes.whitenings, strict=False
    ):
        whose = "the covariance" if classes.pooled else f"the covariance of class '{name}'"
        scale = np.sqrt(np.abs(np.outer(matrix.diagonal(), matrix.diagonal())))
        for fault, columns in {
            "symmetric": (np.abs(matrix - matrix.T) > 1e-6 * scale).any(axis=0),
            "positive definite": whitening.diagonal == 0,
        }.items():
            if columns.any():
                raise DeformonError(
                    f"{whose} is not {fault}, first at '{features[columns][0]}'. Check that "
                    "column's variance and covariances."
                )
    return classes, names, features


def _given_covariances(given: Any, names: pd.Index, features: pd.Index) -> Floats:
    def in_order(matrix: Any) -> Any:
        named = isinstance(matrix, pd.DataFrame) and set(matrix) == set(features)
        return matrix.reindex(index=features, columns=features) if named else matrix

    if isinstance(given, Mapping):
        if lacking := [name for name in names if name not in given]:
            raise DeformonError(f"class {listed(lacking)} has no covariance. Give one.")
        given = [given[name] for name in names]
    given = list(map(in_order, given)) if isinstance(given, list | tuple) else in_order(given)
    matrices, p = _numbers(given, "covariances"), len(features)
    if p == 1:  # plain variances
        matrices = matrices.reshape(-1, 1, 1)
    if matrices.shape not in {(p, p), (1, p, p), (len(names), p, p)}:
        raise DeformonError(
            f"the covariance has shape {matrices.shape}. Give one {p} x {p} matrix, or one for "
            f"each of the classes {listed(names)}."
        )
    matrices = matrices.reshape(-1, p, p)
    if (missing := ~np.isfinite(matrices).all(axis=(0, 1))).any():
        raise DeformonError(
            f"the covariance lacks a value for '{features[int(missing.argmax())]}'. Give it."
        )
    return matrices


def _numbers(given: Any, what: str) -> Floats:
    try:
        return np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise DeformonError(f"the {what} must be numbers, in rows of one length.") from None


def _distinct(given: Any, count: int, what: str) -> pd.Index:
    names: pd.Index = pd.Index(list(given))
    if len(names) != count or not names.is_unique:
        raise DeformonError(f"the {what} are {listed(names)}; give {count} different names.")
    return names
