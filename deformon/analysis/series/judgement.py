"""The tests of `compare` on every change of a series at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deformon.analysis.columns import length_columns, rule_columns
from deformon.analysis.posterior.mixture import independent_probabilities
from deformon.analysis.posterior.sizes import Measurement, SizePrior
from deformon.analysis.series.anchor import Anchor
from deformon.analysis.series.changes import Change
from deformon.analysis.series.stable_throughout import Solved
from deformon.analysis.settings import Settings
from deformon.analysis.verdict import STABLE, STATES, UNDETERMINED, as_states, verdicts
from deformon.arrays import Floats, Integers, any_axis
from deformon.statistics.mahalanobis import RANK_TOLERANCE, Whitening
from deformon.statistics.point_tests import PointTests, minimal_detectable
from deformon.survey.units import MM_PER_METRE

SERIES_STATES = pd.CategoricalDtype([*STATES.categories, "untested"])
UNTESTED = len(STATES.categories)
_AT_ONCE = 20_000  # rows whose working arrays stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Judge:
    anchor: Anchor
    solved: Solved
    settings: Settings
    axes: tuple[str, ...]
    rows: tuple[Integers, Integers]
    """The epoch and the point of each observation."""

    def columns(self, change: Change, known: Floats | None) -> pd.DataFrame:
        """A comparison's test columns for each row. `known` is the anchor's own p_moved, (n,).

        The posterior of the whole network takes too long to run on every epoch. The others get
        its form for independent points, which in a settled datum they nearly are.
        """
        epochs, points = self.rows
        values, compared = change.values[self.rows], change.compared[self.rows]
        blocks, dofs = change.blocks[self.rows], change.dof[self.rows]
        variances = np.einsum("nii->ni", blocks[:: 1 + len(blocks) // _AT_ONCE])
        unit = np.sqrt(np.median(variances[variances > 0])) if variances.any() else 1.0
        sizes = SizePrior.of(float(unit), len(self.axes))
        solution = self.anchor.solution
        tolerance = solution.difference.tolerance if solution else RANK_TOLERANCE

        parts, evidence = [], np.full(change.dof.shape, -np.inf)
        groups = _by_dof(dofs)
        for rows in groups:
            d, own, dof = values[rows], blocks[rows], float(dofs[rows[0]])
            tests = PointTests.of(d, own, dof, tolerance)
            detectable = minimal_detectable(own, tests.rank, self.settings.alpha, dof)
            parts.append(
                length_columns("sd_{}_mm", tests.sigmas, compared[rows], self.axes)
                | rule_columns(tests, compared[rows], self.axes, self.settings)
                | {"mdd_mm": detectable * MM_PER_METRE}
            )
            weight = Whitening.of(own, tolerance).inverse
            measured = Measurement(weight, np.einsum("nij,nj->ni", weight, d)).uncertain(dof)
            factors = np.where(tests.rank > 0, sizes.log_factor(measured), -np.inf)
            evidence[epochs[rows], points[rows]] = factors
        back = np.argsort(np.concatenate(groups), kind="stable")
        columns = {name: _joined([part[name] for part in parts])[back] for name in parts[0]}

        tested, p_moved = evidence > -np.inf, np.zeros(evidence.shape)
        p_moved[tested.any(axis=1)] = independent_probabilities(evidence[tested.any(axis=1)])
        p_moved[~tested] = 0.5 if self.anchor.parameters else np.nan
        if known is not None:
            np.copyto(p_moved[self.anchor.epoch], known, where=~np.isnan(known))
        bayes_rule = np.zeros(tested.shape, dtype=bool)
        bayes_rule[self.rows] = columns["bayes"] == "unstable"
        codes = verdicts(bayes_rule, tested, p_moved, self.settings, self.solved.doubts)
        codes[self.solved.placed.unconfirmed[:, None] & (codes == STABLE)] = UNDETERMINED
        columns |= {"p_moved": p_moved[self.rows], "verdict": as_states(codes[self.rows])}
        judged = any_axis(compared)
        return pd.DataFrame(
            {name: self._shown(column, judged) for name, column in columns.items()}, copy=False
        )

    def _shown(self, column: Any, judged: Any) -> Any:
        """Nothing is judged at a first observation, nor without precision."""
        tested = self.anchor.solution is not None
        if not isinstance(column, pd.Categorical):
            return np.where(judged & tested, column, np.nan)
        codes = column.codes if tested else np.where(column.codes < 0, -1, UNTESTED)
        return pd.Categorical.from_codes(np.where(judged, codes, -1), dtype=SERIES_STATES)


def _by_dof(dofs: Floats) -> list[Integers]:
    """The rows, in batches that have one number of degrees of freedom."""
    order = np.argsort(dofs, kind="stable")
    starts = np.flatnonzero(dofs[order][1:] != dofs[order][:-1]) + 1
    return np.split(order, np.union1d(starts, np.arange(_AT_ONCE, len(dofs), _AT_ONCE)))


def _joined(parts: list[Any]) -> Any:
    if isinstance(parts[0], pd.Categorical):
        return as_states(np.concatenate([part.codes for part in parts]))
    return np.concatenate(parts)
