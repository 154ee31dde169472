"""The notes and the summary of a series."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from deformon.analysis.doubts import NOTABLE_SCATTER, gnss_note, scatter_factor
from deformon.analysis.matching import GROSS_DIFFERENCE, match_epochs, similar_names
from deformon.analysis.series.anchor import Anchor
from deformon.analysis.series.changes import Changes
from deformon.analysis.series.stable_throughout import Solved
from deformon.analysis.series.stack import Stack
from deformon.analysis.series.weights import series_factors
from deformon.analysis.settings import Settings
from deformon.arrays import any_axis
from deformon.statistics.bayes import bayes_threshold
from deformon.statistics.point_tests import bayes_false_alarm_rate
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note

_MOST_ALIKE = 5
# What the anchor says of its two epochs and holds for the series.
_FROM_PAIR = ("free_by_zero_sum", "free_by_covariance", "defect_differs", "coarse_rounding")
_FROM_SOLUTION = ("common_motion", "relative_to_stable_group", "imprecise_not_in_datum")


def refuse_gross_differences(stack: Stack, changes: Changes, settings: Settings) -> None:
    """An epoch in which most points jump by metres is in another system."""
    current, epochs = changes.current, stack.frame.epochs
    far = (np.einsum("tni,tni->tn", current.values, current.values) > GROSS_DIFFERENCE**2).sum(1)
    wrong = np.flatnonzero(2 * far > any_axis(current.compared).sum(axis=1))
    if not wrong.size:
        return
    before, after = epochs[wrong[0] - 1 : wrong[0] + 1]
    if before.names.isin(after.names).any():
        match_epochs(before, after)  # which names swapped axes
    if settings.datum != "given":
        raise DeformonError(
            f"{after.source.name}: most points are metres from where they were before, so it "
            "seems to differ in coordinate system, unit or point names. Correct that, or give "
            "--datum given if the points really moved so far."
        )


def series_notes(
    stack: Stack,
    anchor: Anchor,
    solved: Solved,
    changes: Changes,
    points: pd.DataFrame,
    settings: Settings,
) -> tuple[Note, ...]:
    timeline = stack.timeline
    notes = [doubt.note for doubt in solved.doubts]
    if anchor.solution:
        notes += _datum_notes(stack, anchor, solved, points)
        notes += [note for note in anchor.solution.notes if note.code in _FROM_SOLUTION]
        notes += _precision_notes(stack, changes, settings)
        notes += [note for note in anchor.pair.notes if note.code in _FROM_PAIR]
    else:
        notes.append(Note("series_untested"))
        if anchor.datum == "stable":
            notes.append(Note.about("series_unchecked_datum", points.index[points["in_datum"]]))
        elif anchor.datum == "given" and anchor.free:
            notes.append(Note("series_free_as_given"))
    by_epoch = {
        "series_not_placed": stack.present.any(axis=(1, 2))
        > solved.placed.present.any(axis=(1, 2)),
        "series_unconfirmed": solved.placed.unconfirmed & timeline.tested & (not solved.doubts),
    }
    for code, epochs in by_epoch.items():
        notes += _on_epochs(code, stack, np.flatnonzero(epochs))
    lost, new = _lost_and_new(points, stack)
    gaps = points["observations"] < points["last_epoch"] - _first_epochs(changes, points, stack)
    listings = {
        "series_lost": lost,
        "series_new": new,
        "similar_names": pd.Index(similar_names(lost, new)),
        "series_gaps": points.index[gaps],
    }
    notes += [Note.about(code, names) for code, names in listings.items() if len(names)]
    notes += [*stack.marks.notes, *timeline.notes, *stack.notes]
    return (*notes, *_few_alike(note for epoch in timeline.epochs for note in epoch.notes))


def series_summary(
    stack: Stack, anchor: Anchor, solved: Solved, points: pd.DataFrame, settings: Settings
) -> dict[str, Any]:
    timeline, (lost, new) = stack.timeline, _lost_and_new(points, stack)
    ranks = (points[[f"sd_{axis}_mm" for axis in stack.axes]].to_numpy() > 0).sum(axis=1)
    dof = anchor.pair.pooling.dof
    chances = bayes_false_alarm_rate(settings.error_rate, ranks[ranks > 0], dof)
    return {
        "epochs": len(timeline.epochs),
        "points": len(points),
        "dates": list(timeline.dates),
        "files": list(dict.fromkeys(str(f) for e in timeline.epochs for f in e.source.files[:1])),
        "axes": list(stack.axes),
        "tested": timeline.tested,
        "error_rate": settings.error_rate,
        "d0": bayes_threshold(settings.error_rate),
        "alpha": settings.alpha,
        "miss_cost": settings.miss_cost,
        "dof": None if np.isinf(solved.dof) else solved.dof,
        "datum": anchor.datum,
        "datum_parameters": list(anchor.parameters),
        "datum_points": points.index[points["in_datum"]].tolist(),
        "reference_points": stack.marks.points[stack.marks.of_points(anchor.reference)].tolist(),
        "moving": points.index[points["moving"]].tolist(),
        "lost_points": lost.tolist(),
        "new_points": new.tolist(),
        "false_alarm_rate": float(chances.mean()) if len(chances) else None,
        "verdicts": points["verdict"].value_counts(sort=False).to_dict(),
    }


def _lost_and_new(points: pd.DataFrame, stack: Stack) -> tuple[pd.Index, pd.Index]:
    in_base = stack.marks.points[stack.marks.of_points(any_axis(stack.present[0]))]
    lost = points["last_epoch"] < len(stack.timeline.epochs)
    return points.index[lost], points.index[~points.index.isin(in_base)]


def _first_epochs(changes: Changes, points: pd.DataFrame, stack: Stack) -> Any:
    first = any_axis(changes.present).argmax(axis=0)
    return first[stack.marks.points.get_indexer(points.index)]


def _datum_notes(
    stack: Stack, anchor: Anchor, solved: Solved, points: pd.DataFrame
) -> Iterator[Note]:
    marks = stack.marks
    changed = any_axis(stack.fixed & (stack.ranges > 1e-6))
    if anchor.datum == "given" and changed.any():
        yield Note.about("fixed_point_differs", marks.names[changed])
    if anchor.datum != "stable" or solved.doubts:  # in doubt, no reference point is to blame
        return
    dropped = marks.of_points(anchor.reference & ~solved.stable & any_axis(stack.repeated))
    failed = points[points.index.isin(marks.points[dropped])]
    for name, epoch in failed.loc[failed["moving"], "moving_since_epoch"].items():
        values = {"point": name, "epoch": int(epoch), "date": stack.timeline.label(epoch - 1)}
        yield Note("series_reference_moved", {"points": [name], **values})
    if not failed["moving"].all():
        yield Note.about("series_reference_doubtful", failed.index[~failed["moving"]])


def _precision_notes(stack: Stack, changes: Changes, settings: Settings) -> Iterator[Note]:
    """Say so if the points scatter about their own courses more than their precision allows."""
    epochs, current = stack.timeline.epochs, changes.current
    yield from _on_epochs("series_unequal_precision", stack, series_factors(epochs, settings)[2])
    gnss = any(epoch.gnss for epoch in epochs)
    if len(epochs) > 2:
        # A change less what the change before it predicts is free of any steady movement.
        later = np.arange(2, len(epochs), 1 + current.dof.size // 20_000)
        gaps = np.diff(stack.timeline.days)
        ratio = (gaps[later - 1] / gaps[later - 2])[:, None, None]
        both = current.compared[later] & current.compared[later - 1]
        scatter = current.values[later] - ratio * current.values[later - 1]
        scatter *= both / np.sqrt(1 + ratio + ratio**2)
        blocks = current.blocks[later] * (both[..., None] & both[..., None, :])
        enough = any_axis(both).sum() >= 20
    else:
        scatter, blocks, enough = current.values, current.blocks, False
    factor = scatter_factor(scatter, blocks)
    if gnss and settings.sigma_scale == 1:
        yield gnss_note(factor)
    elif enough and factor > NOTABLE_SCATTER:
        yield Note("series_scatter", {"factor": factor, "scale": factor * settings.sigma_scale})


def _on_epochs(code: str, stack: Stack, epochs: Any) -> list[Note]:
    labels = [stack.timeline.label(epoch) for epoch in epochs]
    return [Note(code, {"epochs": labels, "count": len(labels)})] if labels else []


def _few_alike(notes: Iterable[Note]) -> list[Note]:
    """The readers' notes, of which a thousand files may each have the same kind."""
    distinct = {(note.code, repr(note.values)): note for note in notes}
    counts: Counter[str] = Counter()
    kept = []
    for note in distinct.values():
        counts[note.code] += 1
        kept += [note] * (counts[note.code] <= _MOST_ALIKE)
    more = len(distinct) - len(kept)
    return kept + [Note("series_more_notes", {"count": more})] * bool(more)
