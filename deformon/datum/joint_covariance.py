"""The covariance of several points' changes, with the correlations between them."""

import numpy as np

from deformon.arrays import Floats, Integers, last_true
from deformon.datum.placement import Placement
from deformon.survey.covariance_checks import check_matrix_size

_OVER_MARKS = (0, 1), (0, 1)


def joint_covariance(placement: Placement, points: Integers, earlier: int, later: int) -> Floats:
    """Of the changes of c points from one epoch to another, (c k, c k), in m², point by point.

    Each coordinate of each of a point's marks counts from its first observation in that time to
    its last. The changes are then Σ Lₜᵀ xₜ over the epochs, and their covariance is Σ Lₜᵀ Cₜ Lₜ. Lₜ
    follows from the placement's yₜ = Sₜ xₜ + G Kₜᵀ x₀.
    """
    definition, fit = placement.definition, placement.transformation
    model, owner = definition.model, definition.campaign.marks.owner
    marks, (count, m, k) = np.flatnonzero(np.isin(owner, points)), placement.present.shape
    check_matrix_size(len(marks) * k)
    seen = placement.present[earlier : later + 1, marks].reshape(later + 1 - earlier, -1)
    first, last = earlier + seen.argmax(axis=0), earlier + last_true(seen)
    # A column for each coordinate, which picks it out along the mark's own east, north and up.
    picks = np.zeros((m, k, len(marks), k))
    rotations = np.eye(k) if placement.to_local is None else placement.to_local[marks].mT
    picks[marks, :, np.arange(len(marks))] = rotations
    picks = picks.reshape(m, k, -1) * (seen.sum(axis=0) > 1)

    estimators = np.broadcast_to(fit.estimator, (count, *fit.design.shape))
    columns = {epoch: np.zeros(picks.shape) for epoch in {*first, *last, *placement.base}}
    for epoch in {*first, *last}:
        signed = picks * ((last == epoch).astype(float) - (first == epoch))
        tie = estimators[epoch] @ np.tensordot(fit.design, signed, _OVER_MARKS)
        columns[epoch] += signed - tie
        for axis, base in enumerate(placement.base):
            columns[base][:, axis] += tie[:, axis]

    a, b, _ = model.variance_factors.of_pairs(first, last)
    covariance = np.zeros((picks.shape[2],) * 2)
    for epoch, own in columns.items():
        factors = model.scale * np.where(epoch == first, a, np.where(epoch == last, b, 1))
        adjustment, scaled = placement.components[0].repeated(epoch, 1), own * np.sqrt(factors)
        covariance += np.tensordot(scaled, adjustment.times(scaled)[0], _OVER_MARKS)
        exposed = ~model.fixed | (definition.kind != "given")
        covariance += np.tensordot(own, own * (model.centring * exposed)[..., None], _OVER_MARKS)
    sums = np.kron(points[:, None] == owner[marks], np.eye(k))
    return np.asarray(sums @ covariance @ sums.T)
