"""Sum the posterior over the sets of moved points that matter, found best first.

Nothing is sampled, so the result is the same in every run, datum and order of points.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from deformon.arrays import Floats, Mask

Keys = NDArray[np.int64]
Score = Callable[[Mask], tuple[Floats, Floats, Floats]]
"""For sets (S, n): the log posterior of each, roughly that of each with one point switched, and
the quadratic form that each leaves."""

NEGLIGIBLE = 6.0
"""A set this many nats below the best is left to the rough figure."""
_MOST_ROUNDS = 12


@dataclass(frozen=True)
class Scored:
    """S sets of moved points."""

    sets: Mask
    logs: Floats
    """Their log posterior, up to a constant, (S,)."""
    given_rest: Floats
    """Each point's probability of having moved, if the others are as in the set, (S, n)."""
    forms: Floats


def search(
    score: Score, starts: Mask, batch: int, as_one: Callable[[Mask], bool], rival: float = -np.inf
) -> Scored:
    """Score `starts`, then `batch` sets a round, while the best improves or for a few rounds.

    If the best set moves `as_one`, its mirror image is tried too, for no switch leads there. The
    search ends early where it has no hope against a `rival` log posterior.
    """
    # A set's key is the XOR of its points' tags, so its neighbours' keys are one XOR away.
    tags = np.random.default_rng(0).integers(0, 2**63, size=starts.shape[1:])
    sets = starts[_first_of_each(_keys(starts, tags))]
    (logs, switched, forms), improved, mirrored = score(sets), True, False
    for done in range(_MOST_ROUNDS):
        if max(logs.max(), switched.max()) < rival - NEGLIGIBLE:
            break
        keys, best, new = _keys(sets, tags), sets[logs.argmax()], sets[:0]
        if improved or (done < batch // 8 and logs.max() > rival - 3):
            new = _most_promising(sets, keys, logs, switched, tags, batch)
        if mirror := not (len(new) or mirrored) and as_one(best):
            new, mirrored = (~best)[None][~np.isin(_keys(~best[None], tags), keys)], True
        if not len(new):
            break
        more = score(new)
        improved = more[0].max() > logs.max() + 1
        improved |= mirror and more[1].max() > logs.max() - NEGLIGIBLE
        sets = np.vstack([sets, new])
        logs, switched, forms = map(np.concatenate, zip((logs, switched, forms), more, strict=True))

    # A point's probability given the rest also counts the sets one step beyond those scored.
    # Where that neighbour was scored, its exact figure is used.
    keys = _keys(sets, tags)
    order = np.argsort(keys)
    neighbours = keys[:, None] ^ tags
    found = order[np.minimum(np.searchsorted(keys[order], neighbours), len(keys) - 1)]
    gain = np.where(keys[found] == neighbours, logs[found], switched) - logs[:, None]
    # In a large network the sets around one that was scored far outweigh it.
    around = np.logaddexp(0, np.where(keys[found] == neighbours, -np.inf, -abs(gain)))
    return Scored(
        sets, logs + around.sum(axis=1), special.expit(np.where(sets, -gain, gain)), forms
    )


def _most_promising(
    sets: Mask, keys: Keys, logs: Floats, switched: Floats, tags: Keys, batch: int
) -> Mask:
    """Single switches near the best, and leaps that make many good switches at once."""
    gain = switched - logs[:, None]
    parents, points = np.nonzero(switched > logs.max() - NEGLIGIBLE)
    promise = switched[parents, points]
    single = np.argsort(-promise)[: 8 * batch]
    singles = sets[parents[single]]
    singles[np.arange(len(single)), points[single]] ^= True

    # Switches do not add up, for neighbours may explain the same misfit: try the better half too.
    good = np.maximum(gain, 0)
    leaps = np.vstack([gain > 0, gain > good.max(axis=1, keepdims=True) / 3])
    hopes = np.tile(logs + good.max(axis=1), 2) + 0.6 * (
        (np.tile(good, (2, 1)) * leaps).sum(axis=1) - np.tile(good.max(axis=1), 2)
    )
    worth = (leaps.sum(axis=1) > 1) & (hopes > logs.max() - NEGLIGIBLE)
    candidates = np.vstack([singles, (np.tile(sets, (2, 1)) ^ leaps)[worth]])
    candidates = candidates[np.argsort(-np.concatenate([promise[single], hopes[worth]]))]
    fresh = _first_of_each(np.concatenate([keys, _keys(candidates, tags)])) - len(keys)
    return np.asarray(candidates[fresh[fresh >= 0][:batch]])


def _keys(sets: Mask, tags: Keys) -> Keys:
    return np.asarray(np.bitwise_xor.reduce(sets * tags, axis=1))


def _first_of_each(keys: Keys) -> NDArray[np.intp]:
    return np.sort(np.unique(keys, return_index=True)[1])
