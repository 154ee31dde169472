"""What the last epoch of a series changes in the figures that were reported before it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats, Integers, any_axis, squared_lengths
from deformon.datum.choice import ChosenDatum, choose_datum
from deformon.datum.placement import Placement
from deformon.kinematics.time_series import ENOUGH_TO_LEARN, LOG_READINGS
from deformon.network.campaign import Campaign
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note
from deformon.survey.units import MM_PER_METRE

_PRINTED = 5e-6  # metres, which is half the last digit of a report


@dataclass(frozen=True)
class Revision:
    """Of the cumulative changes of n points."""

    sizes: Floats
    """The largest of each point's, (n,), in metres; zero if none is revised."""
    epochs: Integers
    """Where it is, (n,)."""
    causes: list[str]
    """The marks that left or joined the datum, or whose outliers have changed."""

    @classmethod
    def of(cls, datum: ChosenDatum, before: Callable[[], Campaign]) -> "Revision":
        """`before` gives the campaign without its last epoch."""
        now, campaign = datum.placement, datum.campaign
        marks, n = campaign.marks, len(campaign.marks.points)
        none = cls(np.zeros(n), np.zeros(n, dtype=np.intp), [])
        if len(campaign) < 3 or not _may_have_changed(now):
            return none
        try:
            earlier = choose_datum(before()).placement
        except DeformonError:  # there were no earlier figures
            return none
        old, axes = earlier.definition.campaign, campaign.axes
        if old.axes != axes:
            return none
        # A mark that was set again repeats its name, so marks are matched by their first row.
        rows = np.flatnonzero(old.marks.of_rows >= 0)
        same = np.zeros(len(old.marks), dtype=np.intp)
        same[old.marks.of_rows[rows]] = marks.of_rows[rows]
        differences = _cumulative(now)[:-1, same] - _cumulative(earlier)
        sizes = np.zeros((len(old), len(marks)))
        sizes[:, same] = np.sqrt(squared_lengths(np.nan_to_num(differences)))
        sizes = marks.largest_by_point(sizes * (sizes > _PRINTED))

        aside = (campaign.outliers.set_aside[:-1, same] != old.outliers.set_aside).any(axis=0)
        rezeroed = (now.zero[0, same] != earlier.zero[0]).any(axis=1)
        changed = (now.in_datum[same] != earlier.in_datum) | (aside & earlier.in_datum) | rezeroed
        return cls(sizes.max(axis=0), sizes.argmax(axis=0), old.marks.names[changed].tolist())

    def notes(self, campaign: Campaign) -> list[Note]:
        if not self.sizes.any():
            return []
        order = np.argsort(-self.sizes, kind="stable")[: np.count_nonzero(self.sizes)]
        names, sizes = campaign.marks.points[order].tolist(), self.sizes[order] * MM_PER_METRE
        revised = [f"{name} {size:.2f} mm" for name, size in zip(names, sizes, strict=True)]
        values = {"points": names, "revised": revised, "causes": self.causes or names}
        return [Note("series_revised", values | {"date": campaign.labels[self.epochs[order[0]]]})]


def _cumulative(placement: Placement) -> Floats:
    return np.where(placement.present, placement.coordinates - placement.initial, np.nan)


def _may_have_changed(now: Placement) -> bool:
    """Whether the datum or a zero can have been another before the last epoch.

    In a long log with a given datum, that takes a young mark or a close call on a first reading.
    """
    definition, campaign, seen = now.definition, now.definition.campaign, any_axis(now.present)
    if definition.parameters or (definition.unstated and len(campaign) <= LOG_READINGS):
        return True
    counts = seen.sum(axis=0)[seen[-1]]
    young = (counts >= ENOUGH_TO_LEARN) & (counts <= LOG_READINGS)
    return bool(young.any() or campaign.outliers.close_call)
