"""The covariance of several points' changes, with the correlations between them."""

import numpy as np

from deformon.arrays import Floats, Integers, last_true
from deformon.datum.placement import Placement
from deformon.network.epoch_covariances import EpochCovariances
from deformon.survey.covariance_checks import check_matrix_size

_OVER_MARKS = (0, 1), (0, 1)


def joint_covariance(placement: Placement, points: Integers, earlier: int, later: int) -> Floats:
    """Of the changes of c points from one epoch to another, (c k, c k), in m², point by point.

    Each coordinate of each of a point's marks counts from its first observation in that time to
    its last. The changes are then Σ Lₜᵀ xₜ over the epochs, and their covariance is Σ Lₜᵀ Cₜ Lₜ. Lₜ
    follows from the placement's yₜ = Sₜ xₜ + G Kₜᵀ x₀. It is P + B Z, where P concerns only these
    points and B has a few columns for the datum, so that no array is as large as m times c.
    """
    definition, fit = placement.definition, placement.transformation
    model, owner = definition.model, definition.campaign.marks.owner
    marks, (count, m, k) = np.flatnonzero(np.isin(owner, points)), placement.present.shape
    check_matrix_size(len(marks) * k)
    seen = placement.present[earlier : later + 1, marks].reshape(later + 1 - earlier, -1)
    first, last = earlier + seen.argmax(axis=0), earlier + last_true(seen)
    # A column for each coordinate, which picks it out along the mark's own east, north and up.
    c, exposed = len(marks), ~model.fixed | (definition.kind != "given")
    picks = np.zeros((c, k, c, k))
    rotations = np.eye(k) if placement.to_local is None else placement.to_local[marks].mT
    picks[np.arange(c), :, np.arange(c)] = rotations
    picks = picks.reshape(c, k, -1) * (seen.sum(axis=0) > 1)

    estimators = np.broadcast_to(fit.estimator, (count, *fit.design.shape))
    epochs = {*first, *last, *placement.base}
    signed = {e: picks * ((last == e).astype(float) - (first == e)) for e in epochs}
    ties = {e: np.tensordot(fit.design[marks], signed[e], _OVER_MARKS) for e in epochs}
    a, b, _ = model.variance_factors.of_pairs(first, last)
    covariance = np.zeros((c * k, c * k))
    for epoch in epochs:
        # Its own datum leaves it, and as the base it enters the datum of every epoch.
        is_base = (placement.base == epoch)[:, None]
        others = epochs if is_base.any() else [epoch]
        basis = np.concatenate([estimators[e] * (1.0 * is_base - (e == epoch)) for e in others], 2)
        parts = signed[epoch], basis, np.concatenate([ties[e] for e in others])
        own = placement.components[0].repeated(epoch, 1)
        factors = np.sqrt(model.scale * np.where(epoch == first, a, np.where(epoch == last, b, 1)))
        covariance += _propagated(own, marks, *parts) * factors * factors[:, None]
        if model.centring.any():
            centring = np.broadcast_to(model.centring * exposed, (m, k))[..., None] * np.eye(k)
            covariance += _propagated(EpochCovariances(centring[None]), marks, *parts)
    sums = np.kron(points[:, None] == owner[marks], np.eye(k))
    return np.asarray(sums @ covariance @ sums.T)


def _propagated(
    epoch: EpochCovariances, marks: Integers, picks: Floats, basis: Floats, ties: Floats
) -> Floats:
    """(P + B Z)ᵀ C (P + B Z), for `picks` P on these marks, (c, k, j), B (m, k, q) and Z (q, j)."""
    if epoch.matrices:
        rotation = np.eye(picks.shape[1]) if epoch.rotations is None else epoch.rotations[0]
        among = epoch.of_epoch(0, marks, np.arange(picks.shape[1]), 0)
        own = rotation @ among.times(rotation.T @ picks)
    else:
        own = epoch.blocks[0, marks] @ picks
    spread = epoch.times(basis)[0]
    cross = np.tensordot(picks, spread[marks], _OVER_MARKS) @ ties
    datum = ties.T @ np.tensordot(basis, spread, _OVER_MARKS) @ ties
    return np.asarray(np.tensordot(picks, own, _OVER_MARKS) + cross + cross.T + datum)
