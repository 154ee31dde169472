"""Make free epochs alike, so that what is left between their datums is small and linear."""

from dataclasses import replace

import numpy as np

from deformon.analysis.datum import align, centred, variance_taken_by_datum
from deformon.analysis.defect import usable_parameters
from deformon.analysis.series.anchor import Anchor
from deformon.analysis.series.stack import Layer, Stack
from deformon.arrays import Floats, Integers, Mask, any_axis
from deformon.survey.covariance import PointCovariance

NOTABLE_TURN = 1e-4
"""Radians. A linear fit of less is off by under 0.01 mm in a kilometre."""

_AT_ONCE = 20_000  # blocks whose working arrays stay in the processor's cache


def restore_variances(stack: Stack, epochs: Integers, design: Floats, layers: list[Layer]) -> None:
    """Give back, in `layers`, what their own datum took from free epochs' per-point variances."""
    m, k, _ = design.shape
    repeated = stack.repeated[:, None] & stack.repeated[..., None]
    for batch in np.array_split(epochs, 1 + len(epochs) * m // _AT_ONCE):
        blocks = np.zeros((len(batch), m, k, k))
        for own, epoch in zip(blocks, batch, strict=True):
            layers[epoch].put(own, layers[epoch].covariance.blocks)
        present = stack.present[batch]
        blocks += variance_taken_by_datum(blocks * repeated, design)
        blocks *= present[:, :, None] & present[..., None]
        for own, epoch in zip(blocks, batch, strict=True):
            layer = layers[epoch]
            restored = PointCovariance(layer.take(own)[..., layer.axes], layer.covariance.rounding)
            layers[epoch] = replace(layer, covariance=restored)


def close_together(stack: Stack, on: Mask) -> bool:
    """Whether many epochs differ so little that the S-transformation is as good as an exact fit."""
    near = NOTABLE_TURN * np.nanmax(np.abs(centred(stack.initial[on])), initial=0)
    ranges = np.nan_to_num(stack.ranges)
    return len(stack.layers) > 2 and ranges[on].max(initial=0) < near and ranges.max() < 10 * near


def fitted(stack: Stack, anchor: Anchor, on: Mask, layers: list[Layer]) -> tuple[Floats, Floats]:
    """Fit each epoch to the marks seen before it, and turn its covariance in `layers`.

    Returns the offsets from the marks' first positions, and those positions.
    """
    first, values = stack.coordinates[0].copy(), np.zeros(stack.coordinates.shape)
    for epoch in range(1, len(values)):
        layer = layers[epoch]
        before, after = layer.take(first), layer.take(stack.coordinates[epoch])
        common = ~np.isnan(before + after)
        axes = tuple(stack.axes[axis] for axis in layer.axes)
        chosen = on[layer.marks] & any_axis(common)
        chosen = chosen if chosen.sum() >= min(len(axes), 2) else any_axis(common)
        shared = (np.where(common, coordinates, np.nan) for coordinates in (before, after))
        usable = usable_parameters(anchor.parameters, axes) if common.any() else ()
        left, turn = align(next(shared), next(shared), axes, usable, chosen)
        left = np.where(common, left, 0)
        layer.put(values[epoch], left)
        if turn is not None:
            layers[epoch] = replace(layer, covariance=layer.covariance.turned(turn))
        if (new := np.isnan(before) & ~np.isnan(after)).any():
            turned = after if turn is None else np.nan_to_num(after) @ turn.T
            shift = np.where(common, before + left - turned, 0).sum(axis=0)
            shift /= np.maximum(common.sum(axis=0), 1)
            layer.put(first, np.where(new, turned + shift, before))
    return values, first
