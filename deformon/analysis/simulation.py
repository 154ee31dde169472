"""Simulated pairs of epochs on a real network, and what each rule makes of them."""

import math
from dataclasses import dataclass

import numpy as np

from deformon.analysis.datum import Datum
from deformon.analysis.difference import Difference
from deformon.analysis.pair import Pair
from deformon.analysis.solution import solve_difference
from deformon.analysis.stable_datum import precise_enough
from deformon.analysis.verdict import UNSTABLE, verdicts
from deformon.arrays import Floats, Mask, any_axis
from deformon.statistics.point_tests import PointTests
from deformon.survey.covariance import FullCovariance
from deformon.survey.errors import DeformonError

_ERROR_RATES = (0.01, 0.05, 0.1)
_RULE_DRAWS = 40  # the rules are cheap, so each trial draws this many sets of errors for them


@dataclass(frozen=True)
class Simulation:
    pair: Pair
    difference: Difference
    root: Floats
    """R with R Rᵀ = C: one matrix (1, n k, n k), or a block for each point."""
    movable: Mask
    moved: int
    rules: list[tuple[str, float]]
    random: np.random.Generator

    @classmethod
    def of(cls, pair: Pair, moved: int, seed: int) -> "Simulation":
        difference = pair.difference()
        covariance = difference.covariance
        variances, directions = np.linalg.eigh(
            covariance.matrix[None] if isinstance(covariance, FullCovariance) else covariance.blocks
        )
        root = directions * np.sqrt(np.maximum(variances, 0))[:, None]
        movable = any_axis(difference.present & ~pair.fixed)
        if (movable & ~pair.reference).any():
            movable &= ~pair.reference
        most = movable.sum() - (2 if difference.design.size and movable.all() else 0)
        if not 1 <= moved <= most:
            raise DeformonError(
                f"{pair.match.epochs[0].source.name}: --moved is {moved}, but at most "
                f"{max(most, 0)} of its points can move while others hold the datum."
            )
        error_rates = sorted({*_ERROR_RATES, pair.settings.error_rate})
        rules = [("bayes", rate) for rate in error_rates]
        rules += [(rule, math.nan) for rule in ("t_test", "f_test", "verdict")]
        return cls(pair, difference, root, movable, moved, rules, np.random.default_rng(seed))

    def trial(self, size: float) -> Floats:
        """By rule: movers found, movers, false alarms, stable points, alarmed pairs, pairs."""
        pair, difference, settings = self.pair, self.difference, self.pair.settings
        movers = np.zeros(len(difference), dtype=bool)
        if size:
            movers[self.random.choice(np.flatnonzero(self.movable), self.moved, False)] = True
        values = self._observe(size * movers)

        solution = solve_difference(pair, difference.with_values(values[0]))
        one = self._tests(solution.displacements, solution.blocks)
        bayes_rule = one.bayes_rule(settings.error_rate)
        verdict = verdicts(bayes_rule, one.rank > 0, solution.p_moved, settings, solution.doubts)

        on = np.ones_like(movers)
        if pair.datum == "stable":
            on = precise_enough(difference, (pair.reference | ~pair.reference.any()) & ~movers)
        datum = Datum.on(difference.design, on)
        tests = self._tests(datum.displacements(values), pair.blocks_in(datum, difference))
        flags = [tests.bayes_rule(rate) for rule, rate in self.rules if rule == "bayes"]
        flags += [tests.t_test(settings.alpha), tests.f_test(settings.alpha)]
        flags.append(verdict[None] == UNSTABLE)
        stable = ~movers & (tests.rank > 0)
        counts = []
        for flagged in flags:
            hits, alarms = flagged[:, movers], flagged[:, stable]
            counts.append(
                [hits.sum(), hits.size, alarms.sum(), alarms.size, alarms.any(1).sum(), len(hits)]
            )
        return np.array(counts)

    def _observe(self, lengths: Floats) -> Floats:
        """Differences (draws, n, k), in units of each pair's own estimate of the variance."""
        difference, shape = self.difference, (_RULE_DRAWS, *self.difference.values.shape)
        headings = self.random.standard_normal(shape) * (difference.present & ~self.pair.fixed)
        headings /= np.maximum(np.linalg.norm(headings, axis=2, keepdims=True), 1e-300)
        errors = self.root @ self.random.standard_normal((*self.root.shape[:2], _RULE_DRAWS))
        values = lengths[:, None] * headings + np.moveaxis(errors, 2, 0).reshape(shape)
        values *= difference.covariance.variances > 0
        if (dof := difference.dof) < math.inf:
            values /= np.sqrt(self.random.chisquare(dof, (_RULE_DRAWS, 1, 1)) / dof)
        return np.asarray(values)

    def _tests(self, displacements: Floats, blocks: Floats) -> PointTests:
        blocks, displacements = self.pair.along_local_axes(blocks, displacements)
        return PointTests.of(displacements, blocks, self.difference.dof, self.difference.tolerance)
