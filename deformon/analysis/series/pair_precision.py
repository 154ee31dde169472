"""The precision of a pair's relative movement between two epochs of a series."""

import numpy as np

from deformon.analysis.datum import Datum
from deformon.analysis.limits_pairs import PairPrecision, covariance_of, second_less_first
from deformon.analysis.series.anchor import Anchor
from deformon.analysis.series.stable_throughout import Solved
from deformon.analysis.series.weights import pooling_of
from deformon.arrays import Floats, any_axis
from deformon.project.limits import PointPair
from deformon.survey.covariance import PointCovariance


def precision_in_series(anchor: Anchor, solved: Solved) -> PairPrecision:
    aligned, stack = solved.aligned, solved.aligned.stack

    def in_epoch(pair: PointPair, epoch: int, factor: float) -> Floats:
        layer, seen = aligned.layers[epoch], stack.present[epoch]
        first, second = (
            np.flatnonzero(any_axis(seen) & (stack.marks.owner == point))[-1]
            for point in map(stack.marks.points.get_loc, pair.points)
        )
        turns = stack.frame.to_local(aligned.positions)
        picks = second_less_first(first, second, seen.shape, turns)
        datum = Datum.on(aligned.design * seen[..., None], seen & solved.in_datum[:, None])
        datum = Datum(layer.take(datum.design), layer.take(datum.estimator))
        centring = PointCovariance.from_sigmas(layer.take(aligned.centring * seen))
        covariance = layer.covariance.plus(centring, (factor * aligned.scale, 1))
        return covariance_of(layer.take(picks), covariance, datum)

    def precision(pair: PointPair, earlier: int, later: int) -> Floats:
        if not stack.timeline.tested:
            return np.zeros((len(stack.axes),) * 2)
        a, b = pooling_of(stack.timeline.epochs, earlier, later, anchor).factors
        return in_epoch(pair, earlier, a) + in_epoch(pair, later, b)

    return precision
