"""Which pairs of a campaign's epochs are compared in full.

A full comparison takes milliseconds to seconds, too long for each of thousands of epochs. But
where a network kept its shape, it would find neither movement nor ambiguity. Each choice here
depends only on the epochs up to the pair, so that a new epoch changes no earlier row.
"""

import math
from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats, Integers, Mask, any_axis, ever, which
from deformon.congruence.verdict import CONTESTED, OPEN, SETTLED, UNCONFIRMED, Codes
from deformon.datum.choice import ChosenDatum
from deformon.datum.solution import may_drift
from deformon.statistics.distributions import f_survival
from deformon.statistics.point_tests import PointTests

# Up to so many epochs, and epochs times marks, every pair that changed is compared in full.
_AFFORDABLE_EPOCHS, _AFFORDABLE_OBSERVATIONS = 8, 400
# Reference points leave the datum in doubt only if a good share of them moved, which at least
# doubles their mean squared misfit. Among many, less than that can be significant.
_LEAST_MISFIT = 2.0
_PLAINLY_OFF = 12.0  # a point's own dᵀC⁻¹d


def compare_in_full(
    datum: ChosenDatum, tests: PointTests, earlier: Integers, later: Integers
) -> tuple[Floats, Codes]:
    """For L pairs of epochs, p_moved and how far the data settle the datum, both (L, n).

    `tests` are those of the points' changes between them. p_moved is NaN where a point was not
    judged. These pairs are compared:

    - The first two epochs, which are a campaign of their own.
    - The base with any epoch in which the network changed, as far as that is affordable.
    - For its datum alone, any pair in which the candidates for the datum changed. Beyond what is
      affordable, it takes the ambiguities of the earlier pairs that misfit alike, and is itself
      compared only if there is none.
    """
    definition, placement, marks = datum.definition, datum.placement, datum.campaign.marks
    common = placement.sound[earlier] & placement.sound[later]
    checked = (earlier < later) & ~placement.borrowed[earlier] & ~placement.borrowed[later]
    aside = ever(datum.campaign.outliers.set_aside[:, placement.in_datum].T)
    checked &= ~aside[later] & ~(aside[earlier] & (earlier > 0))
    common &= checked[:, None, None]
    whole = (later == 1) & common.any(axis=(1, 2))
    few = (earlier == 0) & _affordable(later, any_axis(common).sum(axis=1)) & ~whole
    if few.any():
        whole |= Misfit.of(datum, tests, earlier, later, common & few[:, None, None]).changed

    p_moved = np.full((len(later), len(marks)), np.nan)
    states = np.zeros(p_moved.shape, dtype=np.int8)
    states[placement.unconfirmed[earlier] | placement.unconfirmed[later]] = UNCONFIRMED

    def take(row: int) -> Codes:
        solution = datum.solutions(int(earlier[row]), int(later[row]), whole=bool(whole[row]))
        p_moved[row] = solution.p_moved
        # Its probabilities say nothing of changes in a datum whose marks it finds moved.
        return solution.states | np.int8(OPEN * solution.contradicts(placement.in_datum))

    for row in which(whole):
        states[row] = np.maximum(states[row], take(row))
    if len(datum.campaign) > 2 and (definition.kind != "given" or may_drift(definition)):
        misfit = Misfit.of(datum, tests, earlier, later, common & definition.candidates[:, None])
        open_datum = definition.kind != "given"
        states[(misfit.rank <= 0) & ~whole & checked & open_datum] = UNCONFIRMED
        in_doubt = misfit.changed | (definition.kind == "given")  # all can drift by little
        if not definition.candidates.all():
            in_doubt &= misfit.statistic > _LEAST_MISFIT
        alike: dict[tuple[int, ...], Codes] = {}
        affordable = _affordable(later, misfit.marks)
        for row in which(in_doubt & (misfit.rank > 0) & ~whole):
            kind = misfit.kind(row)
            if kind not in alike or affordable[row]:
                found = take(row)
                doubts = np.where(found > CONTESTED, found, np.int8(SETTLED))
                alike[kind] = np.maximum(alike.get(kind, doubts), doubts)
            else:
                found = alike[kind]
            states[row] = np.maximum(states[row], found)
    return marks.largest_by_point(p_moved), marks.largest_by_point(states)


def _affordable(later: Integers, marks: Integers) -> Mask:
    return (later < _AFFORDABLE_EPOCHS) & ((later + 1) * marks <= _AFFORDABLE_OBSERVATIONS)


@dataclass(frozen=True)
class Misfit:
    """A quick congruence test of some marks in each of L pairs of epochs. All arrays are (L,)."""

    marks: Integers
    rank: Integers
    statistic: Floats
    """dᵀW d / rank. For point covariances, the mean of the points' own F statistics stands in."""
    off: Integers
    """How many of the points are plainly off."""
    changed: Mask
    """Whether it fails at twice alpha, or two points are off: few of many can be a group."""

    @classmethod
    def of(
        cls, datum: ChosenDatum, tests: PointTests, earlier: Integers, later: Integers, among: Mask
    ) -> "Misfit":
        """`among` are the coordinates to test in each pair, (L, m, k)."""
        definition, needed = datum.solutions.definition, datum.placement.needed
        chosen = any_axis(among)
        rank = np.count_nonzero(among, axis=(1, 2)) - np.minimum(needed[earlier], needed[later])
        points = datum.campaign.marks.largest_by_point(chosen) & (tests.rank > 0)
        forms = np.where(points, tests.quadratic_form, 0)
        statistic = forms.sum(axis=1) / (tests.rank * points).sum(axis=1).clip(1)
        matrices, level = definition.model.adjustments.matrices, 2 * datum.campaign.options.alpha
        for row in which(rank > 0) if matrices else ():
            if earlier[row] in matrices or later[row] in matrices:
                pair = definition.pair(earlier[row], later[row])
                test = pair.difference.select(chosen[row, pair.marks]).global_test(level)
                statistic[row] = test["statistic"] or 0
        off = np.count_nonzero(forms > _PLAINLY_OFF, axis=1)
        changed = (f_survival(statistic, rank.clip(1), math.inf) < level) | (off >= 2)
        return cls(chosen.sum(axis=1), rank, statistic, off, changed & (rank > 0))

    def kind(self, row: int) -> tuple[int, ...]:
        """A pair's statistic in powers of four; and its marks and those that are off, if few."""
        size, marks, off = (int(each[row]) for each in (self.statistic, self.marks, self.off))
        return (size.bit_length() + 1) // 2, min(marks, 5), min(off, 2)
