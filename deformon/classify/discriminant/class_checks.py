"""Make normal classes from samples or from given parameters, refusing singular covariances.

A Mahalanobis distance needs the inverse, so each error names the column or class that prevents it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from deformon.arrays import Floats
from deformon.classify.discriminant.classes import NormalClasses
from deformon.classify.discriminant.samples import Training, unnamed_features
from deformon.language import Phrase
from deformon.survey.errors import DeformonError, listed

# A standard deviation below this share of the mean is rounding error: some 50 units of a double's
# last place. The feature is then constant.
_RELATIVE_ROUNDING = 1e-14


def estimated_classes(training: Training, pooled: bool) -> NormalClasses:
    """The classes' means, and their unbiased covariances: one if `pooled`, or else one each.

    A covariance of p features is regular only with at least p degrees of freedom, and with no
    feature constant or a linear combination of others.
    """
    moments, names, features = training.moments, training.classes, training.features
    p, short = len(features), moments.dof(pooled) < len(features)
    if short.any() and pooled:
        raise DeformonError(
            "classes_too_small",
            classes=listed(names),
            count=moments.counts.sum(),
            features=p,
            needed=p + len(names),
        )
    if short.any():
        raise DeformonError(
            "class_too_small",
            name=names[short][0],
            features=p,
            needed=p + 1,
            count=moments.counts[short][0],
        )
    classes = moments.classes(pooled)
    sizes = np.abs(classes.means).max(axis=0, keepdims=True) if pooled else np.abs(classes.means)
    for k, covariance in enumerate(classes.covariances):
        if pooled:
            where = Phrase.of("error.within_every_class")
            remedy = Phrase.of("error.feature_leave_out")
        else:
            where = Phrase.of("error.within_class", name=names[k])
            remedy = Phrase.of("error.feature_leave_out_or_pool")
        if (constant := np.sqrt(covariance.diagonal()) <= _RELATIVE_ROUNDING * sizes[k]).any():
            raise DeformonError(
                "feature_constant", title=features[constant][0], where=where, remedy=remedy
            )
        if (dependent := classes.whitenings[k].diagonal == 0).any():
            column = int(dependent.argmax())
            raise DeformonError(
                "feature_collinear",
                title=features[column],
                others=listed(features[_sources(covariance, column)]),
                where=where,
                remedy=remedy,
            )
    return classes


def _sources(covariance: Floats, column: int) -> Any:
    """The positions of the earlier columns of which `column` is a linear combination.

    They are those with a standardised regression coefficient above 0.001.
    """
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
    centres = _numbers(means, Phrase.of("error.class_means"))
    centres = centres[:, None] if centres.ndim == 1 else centres
    if centres.ndim != 2 or len(centres) < 2 or not centres.size:
        raise DeformonError("class_means_shape")
    g, p = centres.shape
    names = range(1, g + 1) if names is None else names
    features = unnamed_features(p) if features is None else features
    names = _distinct(names, g, Phrase.of("error.class_names"))
    features = _distinct(features, p, Phrase.of("error.feature_names"))
    if (missing := ~np.isfinite(centres)).any():
        row, column = np.argwhere(missing)[0]
        raise DeformonError("class_mean_missing", name=names[row], feature=features[column])
    classes = NormalClasses(centres, _given_covariances(covariance, names, features))
    for name, matrix, whitening in zip(
        names, classes.covariances, classes.whitenings, strict=False
    ):
        whose = (
            Phrase.of("error.class_covariance_common")
            if classes.pooled
            else Phrase.of("error.class_covariance_own", name=name)
        )
        scale = np.sqrt(np.abs(np.outer(matrix.diagonal(), matrix.diagonal())))
        asymmetric = (np.abs(matrix - matrix.T) > 1e-6 * scale).any(axis=0)
        for fault, columns in (
            (Phrase.of("error.class_symmetric"), asymmetric),
            (Phrase.of("error.class_definite"), whitening.diagonal == 0),
        ):
            if columns.any():
                raise DeformonError(
                    "class_covariance_impossible",
                    whose=whose,
                    fault=fault,
                    feature=features[columns][0],
                )
    return classes, names, features


def _given_covariances(given: Any, names: pd.Index, features: pd.Index) -> Floats:
    """Covariances as (1, p, p) or (g, p, p), in the order of the classes and the features."""

    def in_order(matrix: Any) -> Any:
        named = isinstance(matrix, pd.DataFrame) and set(matrix) == set(features)
        return matrix.reindex(index=features, columns=features) if named else matrix

    if isinstance(given, Mapping):
        if lacking := [name for name in names if name not in given]:
            raise DeformonError("class_covariance_missing", classes=listed(lacking))
        given = [given[name] for name in names]
    given = list(map(in_order, given)) if isinstance(given, list | tuple) else in_order(given)
    matrices, p = _numbers(given, Phrase.of("error.class_covariances")), len(features)
    if p == 1:  # plain variances
        matrices = matrices.reshape(-1, 1, 1)
    if matrices.shape not in {(p, p), (1, p, p), (len(names), p, p)}:
        raise DeformonError(
            "class_covariance_shape", shape=str(matrices.shape), features=p, classes=listed(names)
        )
    matrices = matrices.reshape(-1, p, p)
    if (missing := ~np.isfinite(matrices).all(axis=(0, 1))).any():
        raise DeformonError("class_covariance_gap", feature=features[int(missing.argmax())])
    return matrices


def _numbers(given: Any, what: Phrase) -> Floats:
    try:
        return np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise DeformonError("class_parameters_not_numbers", what=what) from None


def _distinct(given: Any, count: int, what: Phrase) -> pd.Index:
    names: pd.Index = pd.Index(list(given))
    if len(names) != count or not names.is_unique:
        raise DeformonError("class_names_wrong", what=what, names=listed(names), count=count)
    return names
