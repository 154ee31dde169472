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
Score = Callable[[Mask], tuple[Floats, Floats]]
"""For sets (S, n): the log posterior of each, and roughly of each with one point switched."""

_NEGLIGIBLE = 6.0  # a set this many nats below the best is left to the rough figure
_MOST_ROUNDS = 12


@dataclass(frozen=True)
class Sum:
    probabilities: Floats
    none_moved: float


def sum_over_sets(score: Score, starts: Mask, batch: int, rounds: int) -> Sum:
    """Score `starts`, then `batch` sets a round, for `rounds` rounds or while the best improves."""
    # A set's key is the XOR of its points' tags, so its neighbours' keys are one XOR away.
    tags = np.random.default_rng(0).integers(0, 2**63, size=starts.shape[1:])
    sets = starts[_first_of_each(_keys(starts, tags))]
    logs, switched = score(sets)
    improved = True
    for done in range(_MOST_ROUNDS):
        keys = _keys(sets, tags)
        if done >= rounds and not improved:
            break
        new = _most_promising(sets, keys, logs, switched, tags, batch)
        if not len(new):
            break
        new_logs, new_switched = score(new)
        improved = new_logs.max() > logs.max() + 1
        sets, logs = np.vstack([sets, new]), np.concatenate([logs, new_logs])
        switched = np.vstack([switched, new_switched])

    # Each set contributes each point's probability given the rest, which also counts the sets
    # one step beyond those scored. Where that neighbour was scored, its exact figure is used.
    keys = _keys(sets, tags)
    order = np.argsort(keys)
    neighbours = keys[:, None] ^ tags
    found = order[np.minimum(np.searchsorted(keys[order], neighbours), len(keys) - 1)]
    scored = keys[found] == neighbours
    gain = np.where(scored, logs[found], switched) - logs[:, None]
    weights = special.softmax(logs)
    given_rest = special.expit(np.where(sets, -gain, gain))
    return Sum(weights @ given_rest, float(weights[keys == 0].sum()))


def _most_promising(
    sets: Mask, keys: Keys, logs: Floats, switched: Floats, tags: Keys, batch: int
) -> Mask:
    """Single switches near the best, and leaps that make many good switches at once."""
    gain = switched - logs[:, None]
    parents, points = np.nonzero(switched > logs.max() - _NEGLIGIBLE)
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
    worth = (leaps.sum(axis=1) > 1) & (hopes > logs.max() - _NEGLIGIBLE)
    candidates = np.vstack([singles, (np.tile(sets, (2, 1)) ^ leaps)[worth]])
    candidates = candidates[np.argsort(-np.concatenate([promise[single], hopes[worth]]))]
    # A best set that is a majority may be the mirror image of the truth, which no switch leads to.
    if (best := sets[logs.argmax()]).mean() >= 0.5:
        candidates = np.vstack([~best, candidates])
    fresh = _first_of_each(np.concatenate([keys, _keys(candidates, tags)])) - len(keys)
    return np.asarray(candidates[fresh[fresh >= 0][:batch]])


def _keys(sets: Mask, tags: Keys) -> Keys:
    return np.asarray(np.bitwise_xor.reduce(sets * tags, axis=1))


def _first_of_each(keys: Keys) -> NDArray[np.intp]:
    return np.sort(np.unique(keys, return_index=True)[1])
