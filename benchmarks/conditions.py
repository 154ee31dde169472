"""Errors that a real survey has and its covariance does not state."""

import numpy as np

from survey_examples.simulate.networks import Network

FIELD_CONDITIONS = ("errors 1.5 times", "errors 3 times", "centring error", "5 ppm of scale")
OTHER_CONDITIONS = (
    *("errors 2 times and centring", "heavy-tailed centring", "one axis 2.5 times"),
    *("later epoch 3 times", "refraction", "30 ppm of scale"),
)
"""Not in the totals. The posterior has no term for most of them."""


def true_sigma(condition: str) -> float:
    """The true standard deviation of a difference, as a multiple of the stated one."""
    return {
        "errors 1.5 times": 1.5,
        "errors 3 times": 3,
        "centring error": 2**0.5,
        "errors 2 times and centring": 5**0.5,
        "heavy-tailed centring": 2**0.5,
        "one axis 2.5 times": 2.5,
        "later epoch 3 times": 5**0.5,
        "refraction": 2**0.5,
    }.get(condition, 1)


def true_errors(
    rng: np.random.Generator, condition: str, network: Network, stated: np.ndarray, sigma: float
) -> np.ndarray:
    """Two epochs' errors, (2, n, k), from those of the stated covariance and its median sigma."""
    match condition.split():
        case ["as", "stated"]:
            return stated
        case ["errors", factor, "times"]:
            return float(factor) * stated
        case ["centring", "error"]:
            return stated + sigma * rng.standard_normal(stated.shape)
        case ["errors", factor, "times", "and", "centring"]:
            return float(factor) * stated + sigma * rng.standard_normal(stated.shape)
        case ["heavy-tailed", "centring"]:  # Student's t with 5 degrees of freedom
            return stated + sigma * 0.6**0.5 * rng.standard_t(5, stated.shape)
        case ["one", "axis", factor, "times"]:
            return stated * [*[1] * (stated.shape[2] - 1), float(factor)]
        case ["later", "epoch", factor, "times"]:
            return stated * np.array([1, float(factor)])[:, None, None]
        case ["refraction"]:  # waves of about 400 m, as large as the stated errors
            waves, phases = rng.normal(0, 1 / 90, (2, 2, 12)), rng.uniform(0, 7, (2, 1, 12))
            field = np.cos(network.plan @ waves + phases)
            return stated + sigma * field @ rng.normal(0, 6**-0.5, (2, 12, stated.shape[2]))
        case [ppm, "ppm", "of", "scale"]:
            offsets = network.coordinates - network.coordinates.mean(axis=0)
            return stated + np.multiply.outer([0, float(ppm) * 1e-6], offsets)
    raise ValueError(condition)
