"""Array types and helpers. Shapes in docstrings use n points, k axes and p datum parameters."""

from functools import reduce
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]


def any_axis(mask: Mask) -> Mask:
    """The points for which an (..., k) mask holds on some axis.

    Axis by axis, which is many times faster than numpy's reduction over a short last axis.
    """
    return np.array(reduce(np.logical_or, np.moveaxis(mask, -1, 0)))


def sample_of(count: int, most: int) -> Mask:
    """All of `count` points, or about `most` of them, the same in every run.

    They are drawn at random, for files repeat in patterns: every tenth point may be a crown.
    """
    return np.random.default_rng(0).random(count) * count < most


def last_true(mask: Mask) -> Integers:
    """The last index along the first axis at which a mask holds."""
    return np.asarray(len(mask) - 1 - mask[::-1].argmax(axis=0))
