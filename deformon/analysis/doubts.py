"""What the data cannot show. Each doubt is a note, with the points that it leaves undetermined."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from deformon.analysis.datum import Datum, datum_design
from deformon.analysis.defect import usable_parameters, usual_parameters
from deformon.analysis.difference import Difference, congruence_test
from deformon.analysis.hannover import hannover
from deformon.analysis.pair import Pair
from deformon.arrays import Floats, Mask, any_axis, sample_of
from deformon.statistics.mahalanobis import Whitening
from deformon.survey.covariance import PointCovariance
from deformon.survey.notes import Note
from deformon.survey.units import MM_PER_METRE

NOTABLE_SCATTER = 1.5
_SAMPLE = 20_000


@dataclass(frozen=True)
class Doubt:
    note: Note
    points: Mask
    """Undetermined whatever was found. Of the others, only those found stable are."""


def lack_of_redundancy(
    difference: Difference, stable: Mask, names: pd.Index, alpha: float, confirmed: bool = True
) -> Doubt | None:
    """The stable points only just define the datum, or it rests on points that did not pass."""
    if confirmed:
        if stable.sum() > difference.design.shape[2] + 1:
            return None
        test = difference.select(stable).global_test(alpha)
        # A search cannot take out a point that the datum needs, however badly it fits.
        all_spare = all(
            difference.defines_datum(stable & (np.arange(len(stable)) != point))
            for point in np.flatnonzero(stable)
        )
        if test["rank"] and (all_spare or not test["rejected"]):
            return None
    return Doubt(Note.about("no_redundancy", names[stable]), np.zeros(len(stable), dtype=bool))


def disagreeing_references(names: pd.Index, points: int) -> Doubt:
    """Which of the reference points stayed is a guess, and so is every verdict."""
    return Doubt(Note.about("references_disagree", names), np.ones(points, dtype=bool))


def two_readings(
    difference: Difference, stable: Mask, names: pd.Index, alpha: float
) -> Doubt | None:
    """Most of the moved points are rigid among themselves, so they may be the ones that stayed."""
    moved = ~stable
    if moved.sum() < 3:
        return None
    relative = Datum.on(difference.design, stable).displacements(difference.values)
    lengths = np.sqrt(np.einsum("ni,ni->n", relative, relative))
    rigid = _rigid_part(difference, moved, 0.5, alpha)
    # The scatter of a large group that moved as one must not outvote the few points that stayed.
    far = moved & (lengths > np.sort(lengths[moved])[-3] / 2)
    near = lengths[moved & ~far]
    if not rigid.any() and near.size and np.median(near) < 0.45 * np.median(lengths[far]):
        rigid = _rigid_part(difference, far, 0.7, alpha)
    if not rigid.any():
        return None
    larger = rigid if rigid.sum() > stable.sum() else stable
    values = {
        "moved": names[rigid].tolist(),
        "stable": names[stable].tolist(),
        "relative_mm": float(lengths[rigid].mean()) * MM_PER_METRE,
    }
    return Doubt(Note("two_readings", values), larger)


def _rigid_part(difference: Difference, points: Mask, share: float, alpha: float) -> Mask:
    """Those of the points that kept their shape, if they are over that share and three or more."""
    rigid, fewest = np.zeros(len(points), dtype=bool), max(3, int(share * points.sum()) + 1)
    if points.sum() >= fewest:
        rigid[points] = hannover(difference.select(points), alpha, fewest)[0]
    return rigid if rigid.sum() >= fewest else np.zeros_like(rigid)


def common_motion(pair: Pair, difference: Difference) -> tuple[Note | None, Floats]:
    """Under a given datum: a significant shift or rotation of all points, and what it leaves."""
    match = pair.match
    usual = usable_parameters(set.intersection(*map(usual_parameters, match.epochs)), match.axes)
    variances = difference.covariance.variances
    sample = sample_of(len(difference), _SAMPLE)
    if any_axis(variances[sample] > 0).sum() < 3:
        return None, difference.values
    few, variances = difference.select(sample), variances[sample]
    design = datum_design(np.where(variances > 0, few.positions, np.nan), match.axes, usual)
    tested = any_axis(variances > 0)
    weights, kept = (variances > 0) / np.where(variances > 0, variances, 1), tested
    for _ in range(4):  # a few points that moved far must not pass for a motion of all
        datum = Datum.on(design, weights * kept[:, None])
        left = datum.displacements(few.values)
        misfit = (left**2 * weights).sum(axis=1)
        kept = tested & (misfit <= max(9 * np.median(misfit[tested]), 9))
    spread = np.tensordot(datum.estimator, few.covariance.times(datum.estimator), ((0, 1), (0, 1)))
    whitening = Whitening.of(spread)
    quadratic_form = float(whitening.squared_distance(datum.parameters(few.values)))
    gnss = any(epoch.gnss for epoch in match.epochs)
    if isinstance(few.covariance, PointCovariance) and not gnss:
        quadratic_form /= 1 + kept.sum() / 2  # half of each point's variance may be shared by all
    test = congruence_test(quadratic_form, int(whitening.rank), few.dof, pair.settings.alpha)
    explains_most = misfit[kept].sum() < (few.values**2 * weights)[kept].sum() / 2
    rest = left if sample.all() else difference.values
    if not test["rejected"] or not (gnss or explains_most):
        return None, rest
    size = np.linalg.norm((few.values - left)[kept], axis=1).mean() * MM_PER_METRE
    plate = gnss and pair.settings.datum == "auto" and not pair.reference.any()
    return Note("plate_motion" if plate else "common_motion", {"size_mm": float(size)}), rest


def gnss_note(factor: float) -> Note:
    """Formal GNSS figures are often several times too small. `scatter_factor` says by how much."""
    return Note(
        "gnss_optimistic" if factor > NOTABLE_SCATTER else "gnss_precision", {"factor": factor}
    )


def scatter_factor(displacements: Floats, blocks: Floats) -> float:
    """By how much the points scatter more than their standard deviations say, by the median."""
    whitening = Whitening.of(blocks)
    tested = whitening.rank > 0
    expected = special.chdtri(whitening.rank[tested], 0.5)
    ratios = whitening.squared_distance(displacements)[tested] / expected
    return float(np.sqrt(np.median(ratios))) if tested.any() else 1.0
