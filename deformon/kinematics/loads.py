"""The part of a series that follows its loads: reservoir level, temperature, rain, fill height.

`load_terms` turns a table of loads into groups of design columns, whatever the loads are called.
`fit_loads` gives each group's coefficients a normal prior, whose variance, or zero, is chosen by
evidence. The errors are white plus a first-order Gauss-Markov process. Every reading is used,
because means over weeks hide the quick responses; time and memory are linear in the readings.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import linalg

from deformon.arrays import Floats, Integers, Mask, squared_lengths

LONGEST_GAP = 10
"""A load is interpolated across a gap of up to this many of its usual intervals."""
LEAST_EVIDENCE = 3.0
"""The natural logarithm of the Bayes factor that a group needs, for there are many to try."""
PRIOR_VARIANCES = np.logspace(-3, 9, 25)
"""Those tried for a standardised column's coefficient, in units of a reading's variance."""
LONGEST_DELAY = 100.0
"""In days, for a load that rises and falls. A slower response could imitate a lasting drift."""
MOST_PRODUCTS = 150
"""About as many columns of products are made; with many loads, of fewer of their delays."""


@dataclass(frozen=True)
class LoadTerm:
    """A group of design columns that enter a model together."""

    kind: str
    """One of linear, curved (powers 2 to 4), delayed (exponentially smoothed) and product."""
    loads: tuple[str, ...]
    one_way: bool
    """A load of the term has mostly gone one way, so nothing shows its effect to be reversible."""
    columns: Floats
    """(T, q), of mean 0 and variance 1 in the learning period; NaN where a load is not known."""


@dataclass(frozen=True)
class LoadFit:
    """One series' model at all T epochs, in metres; NaN where a chosen load is not known."""

    terms: tuple[LoadTerm, ...]
    """Those that the evidence supports; empty if the series does not follow these loads."""
    reversible: Floats
    """(T,): the cycles, and the terms that are not one-way. Its mean while learning is near 0."""
    reversible_root: Floats
    """(T, q): R, such that R Rᵀ is the covariance of `reversible`."""
    drift: Floats
    """(T,): the lasting columns with the offset, the chosen trends, and the one-way terms."""
    expected_variance: Floats
    """(T,): of a new reading about `expected`, from the model's errors and the reading's."""
    sigma: float
    """The standard deviation of a reading about the model, white and correlated together."""

    @property
    def expected(self) -> Floats:
        return self.reversible + self.drift


def load_terms(loads: pd.DataFrame, dates: pd.DatetimeIndex, learning: Mask) -> list[LoadTerm]:
    """The candidate terms at T ascending `dates`, standardised on the (T,) `learning` epochs.

    `loads` has a DatetimeIndex in the time zone of `dates`, and a column for each load. Values
    of one time are averaged. A load that is constant, or unknown, while learning gives no term.
    """
    days = np.asarray((dates - dates[0]) / pd.Timedelta(days=1))
    terms, factors = [], []
    for name, column in loads.items():
        column = column[np.isfinite(column)].groupby(level=0).mean()
        if len(column) < 2 or learning.sum() < 3:
            continue
        load_days = np.asarray((pd.DatetimeIndex(column.index) - dates[0]) / pd.Timedelta(days=1))
        load = column.to_numpy(float)
        one_way = bool(abs(load[-1] - load[0]) > 0.5 * np.abs(np.diff(load)).sum())
        columns = _at_epochs(load_days, load, one_way, days, float(np.ptp(days[learning])))
        known = columns[learning & np.isfinite(columns[:, 0])]
        if len(known) < 3 or np.ptp(known, axis=0).max() <= 1e-9 * np.abs(known).max():
            continue
        columns = _standardised(columns, learning)
        powers = _standardised(columns[:, :1] ** np.arange(2, 5), learning)
        kinds = {"linear": columns[:, :1], "curved": powers, "delayed": columns[:, 1:]}
        terms += [LoadTerm(kind, (str(name),), one_way, part) for kind, part in kinds.items()]
        factors.append((str(name), one_way, columns))
    pairs = list(combinations(factors, 2))
    for (first, first_way, a), (second, second_way, b) in pairs:
        most = max(math.isqrt(MOST_PRODUCTS // len(pairs)), 1)
        a, b = (x[:, :: math.ceil(x.shape[1] / most)] for x in (a, b))
        products = (a[:, :, None] * b[:, None, :]).reshape(len(days), -1)
        if np.isfinite(products[learning, 0]).sum() >= 3:
            products = _standardised(products, learning)
            terms.append(LoadTerm("product", (first, second), first_way or second_way, products))
    return terms


def fit_loads(
    days: Floats,
    values: Floats,
    terms: Sequence[LoadTerm],
    learning: Mask,
    lasting: Floats,
    trends: Sequence[Floats] = (),
    cycles: Sequence[Floats] = (),
) -> LoadFit | None:
    """Choose among `terms` and fit them to the `learning` epochs of one series.

    `days` (T,) ascend; `values` (T,) are NaN where missing or set aside. The columns `lasting`
    (T, p) are always fitted, with a flat prior: the offset and known steps. Each of `trends`
    (a line, a decay) and of `cycles` (a sine and cosine) is a (T, q) group chosen like a term.

    A load that covers under half as many readings as the best-covered one is not tried. Of the
    others, all must be known at a reading for it to be used. None if under p + 6 readings remain.

    A slope that slides in wet seasons and rests between them looks like a line plus a reversible
    part. So none is given if the readings never move back by a tenth of it, unless the model
    meets them within three times their scatter from one reading to the next.
    """
    used = learning & np.isfinite(values)
    covered = [used & np.isfinite(term.columns[:, 0]) for term in terms]
    most = max((mask.sum() for mask in covered), default=0)
    terms = [term for term, mask in zip(terms, covered, strict=True) if 2 * mask.sum() >= most]
    for term in terms:
        used &= np.isfinite(term.columns[:, 0])
    if not terms or used.sum() < lasting.shape[1] + 6:
        return None
    fit = _fit(days, values, used, lasting, terms, trends, cycles)
    scatter = np.median(np.abs(np.diff((values - fit.expected)[used])))
    if np.ptp(fit.reversible[used]) > 10 * _retreat(values[used]) and fit.sigma > 3 * scatter:
        return _fit(days, values, used, lasting, [t for t in terms if t.one_way], trends, ())
    return fit


def _retreat(values: Floats) -> float:
    """The greatest movement against a series' main direction."""
    return float(min((np.maximum.accumulate(x) - x).max() for x in (values, -values)))


def _fit(
    days: Floats,
    values: Floats,
    used: Mask,
    lasting: Floats,
    terms: Sequence[LoadTerm],
    trends: Sequence[Floats],
    cycles: Sequence[Floats],
) -> LoadFit:
    n = int(used.sum())
    # Orthonormal lasting columns, taken out of the values first, keep the normal equations sound.
    lasting = lasting @ (np.linalg.pinv(lasting[used]) @ linalg.orth(lasting[used])) * np.sqrt(n)
    free, start = lasting.shape[1], lasting @ (values[used] @ lasting[used]) / n
    groups = [term.columns for term in terms]
    groups += [_standardised(group, used) for group in (*trends, *cycles)]
    sizes = [free, *(group.shape[1] for group in groups)]
    lasts = [True, *(term.one_way for term in terms), *[True] * len(trends), *[False] * len(cycles)]
    design = np.column_stack([lasting, *groups])
    members = np.split(np.arange(design.shape[1]), np.cumsum(sizes)[:-1])[1:]
    table = np.column_stack([design, values - start])[used]
    prior, normal = _learn(days[used], table, members, free)

    chosen = np.flatnonzero(prior)
    cofactors = np.linalg.inv(normal[chosen[:, None], chosen] + np.diag(1 / prior[chosen]))
    coefficients = cofactors @ normal[chosen, -1]
    variance = max(normal[-1, -1] - normal[chosen, -1] @ coefficients, 0.0) / (n - free - 2)
    eigenvalues, basis = np.linalg.eigh(variance * cofactors)
    root, design = basis * np.sqrt(eigenvalues.clip(0)), design[:, chosen]
    # Errors smoother than the noise model allows must not narrow the band below the residuals.
    variance = max(variance, np.mean((table[:, -1] - design[used] @ coefficients) ** 2))
    returns = ~np.repeat(lasts, sizes)[chosen]
    return LoadFit(
        tuple(term for term, columns in zip(terms, members, strict=False) if prior[columns[0]]),
        design[:, returns] @ coefficients[returns],
        design[:, returns] @ root[returns],
        start + design[:, ~returns] @ coefficients[~returns],
        squared_lengths(design @ root) + variance,
        math.sqrt(variance),
    )


def _at_epochs(load_days: Floats, load: Floats, one_way: bool, days: Floats, span: float) -> Floats:
    """A load at the epochs, then its responses for time constants a factor 3 apart, (T, 1 + q).

    A load that mostly goes one way, such as a fill, is entered when it changes: no gap in it is
    too long, it was at rest before its first entry, and the response may take the whole `span`.
    """
    gaps = np.diff(load_days)
    usual = float(np.median(gaps))
    after = np.clip(np.searchsorted(load_days, days), 1, len(gaps))
    beside = np.minimum(np.abs(load_days[after] - days), np.abs(days - load_days[after - 1]))
    within = (load_days[0] <= days) & (days <= load_days[-1])
    held = usual if one_way else min(usual, max(usual / 4, 1))
    known = (beside <= held) | within & (one_way | (gaps[after - 1] <= LONGEST_GAP * usual))

    if one_way:
        constants = span / 3.0 ** np.arange(5)
    else:
        longest = min(span / 5, LONGEST_DELAY)
        shortest = min(max(usual, longest / 3**7), longest / 3)
        constants = shortest * 3.0 ** np.arange(int(math.log(longest / shortest, 3) + 1e-9) + 1)
    times = np.union1d(load_days, days)
    level = np.interp(times, load_days, load)
    responses = []
    for constant in constants:
        before = load[0] if one_way else load[load_days <= load_days[0] + 2 * constant].mean()
        responses.append(_response(times, level, constant, before))
    columns = np.column_stack([level, *responses])[np.searchsorted(times, days)]
    return np.where(known[:, None], columns, np.nan)


def _response(days: Floats, load: Floats, constant: float, before: float) -> Floats:
    """The solution of τ dr/dt = load - r from r = `before`, exact for a piecewise linear load."""
    steps = np.diff(days) / constant
    band = np.stack([np.ones(len(days)), np.append(-np.exp(-steps), 0.0)])
    lag = np.append(before - load[0], np.diff(load) * np.expm1(-steps) / steps)
    return np.asarray(load + linalg.lapack.dtbtrs(band, lag[:, None], uplo="L")[0][:, 0])


def _standardised(columns: Floats, learning: Mask) -> Floats:
    known = columns[learning & np.isfinite(columns[:, 0])]
    spread = known.std(axis=0)
    constant = spread <= 1e-12 * np.abs(known).max(axis=0)
    return np.asarray((columns - known.mean(axis=0)) / np.where(constant, np.inf, spread))


def _learn(
    days: Floats, table: Floats, members: Sequence[Integers], free: int
) -> tuple[Floats, Floats]:
    """Choose the priors and the noise in turn. Return the priors and the normal equations.

    `table` holds `free` columns with a flat prior, the groups' columns, and then the values.
    """
    times = np.geomspace(np.ptp(days) / len(days), np.ptp(days), 7).tolist()
    noises = [(1.0, 1.0), *((white, t) for t in times for white in (0.7, 0.3, 0.1, 0.01, 0.001))]
    prior = np.where(np.arange(table.shape[1] - 1) < free, np.inf, 0.0)
    noise, tried, dof = (0.1, times[3]), set(), len(days) - free
    while noise not in tried:
        tried.add(noise)
        normal, _ = _normal_equations(days, table, *noise)
        prior = _choose(normal, prior, members, dof)
        part, variances = table[:, np.append(prior > 0, True)], prior[prior > 0]
        evidence = [_evidence(*_normal_equations(days, part, *n), variances, dof) for n in noises]
        noise = noises[np.argmax(evidence)]
    return prior, normal


def _normal_equations(
    days: Floats, table: Floats, white: float, correlation_time: float
) -> tuple[Floats, float]:
    """AᵀC⁻¹A and ln det C, for C = white I + (1 - white) exp(-|Δt| / τ).

    The differences a[i] - φ[i] a[i-1], with φ = exp(-Δt / τ), have a tridiagonal covariance.
    """
    phi = np.append(0.0, np.exp(-np.diff(days) / correlation_time))
    band = [white * (1 + phi**2) + (1 - white) * (1 - phi**2), np.roll(-white * phi, -1)]
    root = linalg.cholesky_banded(np.array(band), lower=True)
    differences = table - phi[:, None] * np.roll(table, 1, axis=0)
    whitened = linalg.lapack.dtbtrs(root, differences, uplo="L")[0]
    return whitened.T @ whitened, 2 * float(np.log(root[0]).sum())


def _evidence(normal: Floats, log_det: float, prior: Floats, dof: int) -> float:
    """The log marginal likelihood, up to a constant, with the variance of a reading unknown."""
    matrix = normal[:-1, :-1] + np.diag(1 / prior)
    squares = normal[-1, -1] - normal[-1, :-1] @ np.linalg.solve(matrix, normal[-1, :-1])
    return float(-(dof * np.log(max(squares, 1e-30)) + log_det + np.linalg.slogdet(matrix)[1]) / 2)


def _choose(normal: Floats, prior: Floats, members: Sequence[Integers], dof: int) -> Floats:
    """Each column's prior variance: one group at a time is changed, the one that gains the most.

    With the other groups eliminated, let e be the eigenvalues of a group's normal matrix and b
    its right-hand side in their basis. A prior variance λ lowers the sum of squares by
    Σ b² / (e + 1/λ), and costs Σ ln(1 + λe) / 2.
    """
    prior, variances = prior.copy(), np.append(0.0, PRIOR_VARIANCES)[:, None]

    def gains(columns: Integers) -> Floats:
        others = prior > 0
        others[columns] = False
        rest, own = np.flatnonzero(others), np.append(columns, -1)
        cross = normal[rest[:, None], own]
        matrix = normal[rest[:, None], rest] + np.diag(1 / prior[rest])
        reduced = normal[own[:, None], own] - cross.T @ np.linalg.solve(matrix, cross)
        e, basis = np.linalg.eigh(reduced[:-1, :-1])
        growth = 1 + variances * e.clip(0)
        explained = (variances * (reduced[-1, :-1] @ basis) ** 2 / growth).sum(axis=1)
        squares = np.maximum(reduced[-1, -1] - explained, 1e-12 * normal[-1, -1] + 1e-30)
        evidence = -(dof * np.log(squares) + np.log(growth).sum(axis=1)) / 2
        evidence[1:] -= LEAST_EVIDENCE
        return np.asarray(evidence - evidence[np.searchsorted(variances[:, 0], prior[columns[0]])])

    for _ in range(10 * len(members)):
        table = np.array([gains(columns) for columns in members])
        group, best = np.unravel_index(table.argmax(), table.shape)
        if table[group, best] < 0.1:
            break
        prior[members[int(group)]] = variances[best, 0]
    return prior
