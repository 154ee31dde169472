"""The Bayes error of telling two normal classes apart, and the threshold that it sets."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from deformon.language import Option, Phrase
from deformon.options.kinds import wrong
from deformon.survey.errors import DeformonError


def bayes_error(distance: ArrayLike) -> Any:
    """P(e) = Φ(-D/2) for two classes with equal priors at Mahalanobis distance D.

    >>> print(f"{bayes_error(3.2897):.4f}")
    0.0500
    """
    distance = np.asarray(distance, dtype=float)
    if (distance < 0).any():
        raise DeformonError("negative_distance")
    return special.ndtr(-distance / 2)


def bayes_threshold(error_rate: float) -> float:
    """D0 = -2 Φ⁻¹(P0): the distance at which the Bayes error falls to the acceptable rate P0.

    >>> round(bayes_threshold(0.05), 4)
    3.2897
    """
    if not 0 < error_rate < 0.5:
        raise wrong(Option("error_rate"), error_rate, Phrase("error.give_risk"))
    return float(-2 * special.ndtri(error_rate))
