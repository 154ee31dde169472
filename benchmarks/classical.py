"""The classical searches for moved points, against which the posterior is measured.

They follow published descriptions, not the authors' code. Ω(M) is the quadratic form that is left
when the points M move freely.
"""

import numpy as np

from deformon.congruence.difference import Difference
from deformon.congruence.hannover import hannover
from deformon.congruence.iwst import iwst
from deformon.statistics.distributions import f_critical

METHODS = ["hannover", "iwst", "snooping", "combinatorial", "bic", "ebic", "ebic, free"]
ALPHA, BEAM = 0.05, 20


def classical_calls(difference: Difference) -> dict[str, np.ndarray]:
    """The points that each method calls moved.

    snooping: the worst point goes while its own test fails, at a level shared among the points.
    combinatorial: the least set whose rest passes the global test (Neitzel's MSS, Nowel's CIDIA).
    bic: the least Ω + m |M| ln N, for N coordinates on m axes.
    ebic: with a further ln n for the choice of each point (Chen and Chen's extended BIC).
    ebic, free: with 2 ln n, and a variance factor of 1 to 9 that is estimated for each set.

    The last two have the penalties that served them best on the tuning seed.
    """
    (n, k), dof, rank = difference.values.shape, difference.dof, difference.weight.rank
    sets, forms = best_sets(difference, BEAM)
    left = rank - k * np.arange(len(sets))
    passes = forms <= left * f_critical(ALPHA, left, dof)
    penalty = k * np.arange(len(sets)) * np.log(n * k)
    choice = np.arange(len(sets)) * np.log(n)
    variance = np.clip(forms / left, 1, 9)
    greedy, drops = best_sets(difference, 1)
    plain = -np.diff(drops) > k * f_critical(ALPHA / n, k, dof)
    found = [
        ~hannover(difference, ALPHA)[0],
        ~iwst(difference, ALPHA)[0],
        greedy[np.append(plain, False).argmin()],
        sets[passes.argmax() if passes.any() else -1],
        sets[(forms + penalty).argmin()],
        sets[(forms + penalty + choice).argmin()],
        sets[(forms / variance + rank * np.log(variance) + penalty + 2 * choice).argmin()],
    ]
    return dict(zip(METHODS, found, strict=True))


def best_sets(difference: Difference, beam: int) -> tuple[np.ndarray, np.ndarray]:
    """The set of each size with the least Ω, by a beam search, as long as the rest is redundant."""
    (n, k), values = difference.values.shape, difference.values.ravel()
    weights = difference.weight.times(np.eye(n * k).reshape(-1, n, k)).reshape(1, n * k, n * k)
    ridge = 1e-9 * np.trace(weights[0]) / n * np.eye(k)
    sets, forms = np.zeros((1, n), dtype=bool), weights @ values @ values
    best = [(sets[0], forms[0])]
    for _ in range((difference.weight.rank - 1) // k):
        own = np.linalg.inv(np.einsum("biaic->biac", weights.reshape(-1, n, k, n, k)) + ridge)
        sides = (weights @ values).reshape(-1, n, k)
        left = forms[:, None] - np.einsum("bia,biac,bic->bi", sides, own, sides)
        order = np.argsort(np.where(sets, np.inf, left), axis=None)[: (~sets).sum()]
        parent, point = np.divmod(order, n)
        grown = sets[parent] | np.eye(n, dtype=bool)[point]
        kept = np.sort(np.unique(grown, axis=0, return_index=True)[1])[:beam]
        parent, point, sets = parent[kept], point[kept], grown[kept]
        rows = weights.reshape(-1, n, k, n * k)[parent, point]
        weights, forms = weights[parent] - rows.mT @ own[parent, point] @ rows, left[parent, point]
        best.append((sets[0], forms[0]))
    return np.array([each for each, _ in best]), np.array([form for _, form in best])
