"""The ways in which points move together: u = F β + ε, with widths taken from a first estimate."""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats
from deformon.congruence.posterior.adjustment import MovedSets
from deformon.congruence.posterior.places import halves, patches, shapes
from deformon.congruence.posterior.prior import FEWEST_IN_FIELD
from deformon.congruence.posterior.sizes import SizePrior

# Points that move together, in a slide, a block or a bowl, differ from their common motion by
# these shares of its length: along it, and across it.
_ALONG, _ACROSS = 0.27, 0.12
# What a tilt and a bowl usually leave of that scatter, and what a free field leaves of its size.
_SMOOTH, _FIELD = 0.25, 0.15


@dataclass(frozen=True)
class Way:
    """Normal priors for S sets."""

    terms: Floats
    """F, (S, terms, n), acting on each axis alike. The first is the common motion."""
    variance: Floats
    """Of each component of the common motion, (S,)."""
    spread: Floats
    """The covariance of each further coefficient β, (S, k, k)."""
    roughness: Floats
    """The size of ε as a share of that, (S,)."""
    beyond: Floats
    """The further variance that a stray needs, (S, n)."""


def ways_together(
    sets: MovedSets, first: Floats, places: Floats, sizes: SizePrior
) -> list[Way | None]:
    """As a block with scatter; with a tilt and a bowl; as a free field. None for a lost cause."""
    moved, k, noise = sets.moved, first.shape[2], (3 * sizes.unit) ** 2
    count, weights = moved.sum(axis=1), moved + 1e-12
    for _ in range(5):  # towards the spatial median, which a stray does not drag along
        centre = (weights[:, None] @ first)[:, 0] / weights.sum(axis=1, keepdims=True)
        apart = _squares(first - centre[:, None])
        weights = (moved + 1e-12) / np.sqrt(apart + noise)
    length = _squares(centre)
    variance = np.maximum(sizes.usual_variance, length / k)
    ways: list[Way | None] = [None, None, None]

    beyond = np.maximum(0, apart - 9 * _ALONG**2 * length[:, None] - noise)
    if (np.count_nonzero(beyond * moved, axis=1) <= 20 + count / 4).any():
        # A common motion that is lost in the noise has no direction.
        across = _ACROSS**2 * length + _ALONG**2 * np.maximum(0, noise - length)
        along = (_ALONG**2 - _ACROSS**2) * centre[:, :, None] * centre[:, None]
        spread, terms = across[:, None, None] * np.eye(k) + along, shapes(places, moved)
        roughness = _roughness(sets, first, terms * (beyond == 0)[:, None], spread, _SMOOTH)
        ways[0] = Way(terms[:, :1], variance, spread, np.ones(len(moved)), beyond)
        ways[1] = Way(terms, variance, spread, roughness, beyond)

    if places.any() and count.max() >= FEWEST_IN_FIELD:
        size = np.maximum((_squares(first) * moved).sum(axis=1) / np.maximum(count, 1), noise)
        spread, terms = size[:, None, None] / (2 * k) * np.eye(k), patches(places, moved, apart)
        roughness = _roughness(sets, first, terms, spread, _FIELD)
        # Two blocks that each move as one need a single term, where that fits about as well.
        two = np.zeros(terms.shape)
        two[:, 0], two[:, 1] = 1, halves(places, moved)
        of_two = _roughness(sets, first, two, spread, _FIELD)
        terms = np.where((of_two < 1.3 * roughness)[:, None, None], two, terms)
        roughness = np.where(of_two < 1.3 * roughness, of_two, roughness)
        if roughness.min() < 0.7:
            ways[2] = Way(terms, variance, spread, roughness, np.zeros(moved.shape))
    return ways


def _roughness(
    sets: MovedSets, first: Floats, terms: Floats, spread: Floats, usual: float
) -> Floats:
    """What the terms leave of each set's first estimate, as a share of `spread`.

    It is estimated, for in a large set a wrong guess would cost something at every point. The
    `usual` share counts as three points.
    """
    terms = terms * sets.moved[:, None]
    members = terms[:, 0]
    normal = terms @ terms.mT + 1e-3 * np.eye(terms.shape[1])
    left = first * members[..., None] - terms.mT @ np.linalg.solve(normal, terms @ first)
    misfit = np.einsum("sni,sni->s", left, sets.pulls_of(left[:, None])[:, 0])
    spare = np.maximum(members.sum(axis=1) - terms.any(axis=2).sum(axis=1), 0)
    # What one member would add to that misfit if it scattered by the whole spread.
    shares = (members + 1e-9) / (members + 1e-9).sum(axis=1, keepdims=True)
    each = np.einsum("sij,sij->s", np.tensordot(shares, sets.weight.blocks, 1), spread)
    excess = np.maximum(misfit - spare * first.shape[2], 0) * (spare > 0) / np.maximum(each, 1e-9)
    return np.asarray(np.sqrt((excess + 3 * usual**2) / (spare + 3)).clip(max=1))


def _squares(vectors: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", vectors, vectors))
