"""The findings: which points moved, how far and which way, and which limits they reach."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from deformon.arrays import Floats
from deformon.plot.displacements import DisplacementField
from deformon.report.content.model import Block, Bullets, Heading, Paragraph
from deformon.report.dates import dates_as_text
from deformon.report.limit_sentences import limit_statement, period_sentence
from deformon.report.sentences import doubts_and_notes
from deformon.report.tables import limits as tables
from deformon.report.wording import Wording
from deformon.results.limit_check import LimitCheck
from deformon.results.result import Result

_MOST_DESCRIBED = 12
_COMPASS = ("n", "ne", "e", "se", "s", "sw", "w", "nw")
_NOTHING = 0.005  # mm, which is printed as 0.00


class _Component(NamedTuple):
    words: str
    size: float
    significant: bool


def conclusion(
    result: Result,
    field: DisplacementField,
    verdicts: Sequence[str],
    rates: Floats | None,
    say: Wording,
    courses: Sequence[str] = (),
) -> list[Block]:
    """The first section. A doubt about the datum leads, for it governs all that follows.

    `verdicts` are the conclusion of the result's `Statement`. `rates` are the points' mean rates in
    mm/d, (n,), if the largest is to be named.
    """
    doubts, notes = doubts_and_notes(result, say)
    limits, period = limit_statement(result, say), list[Block]()
    if result.period:
        period = [Heading(say("period"), 2), Paragraph(period_sentence(result, say), "opening")]
        period.append(tables.period_table(result, say))
    return [
        Heading(say("conclusion")),
        *(Paragraph(doubt, "alert") for doubt in doubts),
        Paragraph(verdicts[0], "lead"),
        Bullets(_movement_sentences(field, say)),
        Bullets(courses),
        Paragraph(limits.headline, "alert" if limits.urgent else "body"),
        Bullets(limits.details),
        *map(Paragraph, limits.precision),
        Paragraph(say.typeset(say.joined(verdicts[1:]))),
        Paragraph(say.joined(_extreme_sentences(field, rates, say))),
        *[Heading(say("notes"), 2)] * bool(notes),
        Bullets(notes),
        *period,
    ]


def limit_section(check: LimitCheck | None, say: Wording) -> list[Block]:
    """The limits and what reached them; then directions, pairs and rows."""
    if not check:
        return []
    blocks: list[Block] = [Heading(say("limits"), 2)]
    if len(check.checks):
        blocks += [tables.overview_table(check, say), tables.reached_table(check, say)]
        blocks.append(tables.unchecked_table(check, say))
    if check.exceedances["ended_epoch"].notna().any() or (check.exceedances["readings"] > 1).any():
        blocks.append(tables.exceedance_table(check, say))
    further = (
        (check.directions, tables.direction_table),
        (check.pairs, tables.pair_table),
        (check.rows, tables.row_table),
    )
    return blocks + [table(check, say) for rows, table in further if len(rows)]


def _movement_sentences(field: DisplacementField, say: Wording) -> list[str]:
    """One for each point that moved, the largest first."""
    moved = field.select(field.verdicts == "unstable")
    rows = np.argsort(-moved.sizes, kind="stable")[:_MOST_DESCRIBED]
    sentences = [_described(moved.select(np.array([row])), say) for row in rows]
    if rest := len(moved) - len(rows):
        sentences.append(say("more_moved", count=rest))
    return sentences


def _extreme_sentences(field: DisplacementField, rates: Floats | None, say: Wording) -> list[str]:
    """The largest horizontal displacement, settlement, heave and rate, of the object points."""
    in_doubt = "undetermined" in field.verdicts
    if field.reference.any() and not field.reference.all():
        field, rates = (
            field.select(~field.reference),
            None if rates is None else rates[~field.reference],
        )
    quantities = {}
    if field.on_plan.any():
        quantities["horizontal"] = abs(field.vectors)
    if "along" in field.axes:
        quantities["along"] = abs(field.along("along"))
    if "up" in field.axes:
        quantities |= {"settlement": -field.along("up"), "heave": field.along("up")}
    if rates is not None:
        quantities["rate"] = rates
    sentences = []
    for quantity, values in quantities.items():
        row = np.nan_to_num(values).argmax()
        if values[row] >= (1e-9 if quantity == "rate" else _NOTHING):
            point, state = field.points.index[row], say(f"state.{field.verdicts[row]}")
            value = field.along("along")[row] if quantity == "along" else values[row]
            sentences.append(say(f"largest_{quantity}", value=value, point=point, state=state))
        elif quantity in ("settlement", "heave") and not in_doubt:
            sentences.append(say(f"no_{quantity}"))
    return sentences


def _described(point: DisplacementField, say: Wording) -> str:
    """A component within its own confidence interval is left out, unless it is a large one."""
    components = [*_components(point, say)]
    largest = max(component.size for component in components)
    any_significant = any(component.significant for component in components)
    shown = [
        words if significant or not any_significant else say("within_noise", how=words)
        for words, size, significant in components
        if significant or size >= largest / 2
    ]
    how = say("and").join(filter(None, [say("comma").join(shown[:-1]), shown[-1]]))
    if (name := point.points.index[0]).isdecimal():  # it would read as a count
        name = say("numbered_point", name=name)
    if pd.isna(since := point.points.iloc[0].get("moving_since")):
        return say("point_moved", point=name, how=how)
    date = dates_as_text([since])[0]
    return say("point_moving", point=name, how=how, date=date)


def _components(point: DisplacementField, say: Wording) -> Iterator[_Component]:
    """The vector in plan, where north is known, and each other axis that the point has."""
    in_plan = point.axes[:2] if point.has_north and point.on_plan[0] else ()
    if in_plan:
        vector, ellipse = point.vectors[0], point.ellipses()
        azimuth = np.degrees(np.arctan2(vector.real, vector.imag)) % 360
        direction = say(f"compass.{_COMPASS[round(azimuth / 45) % 8]}")
        words = say(
            "moved_towards", mm=abs(vector), direction=direction, azimuth=round(azimuth) % 360
        )
        turned = vector * np.exp(-1j * ellipse.angle[0])
        semi_axes = np.maximum([*ellipse.major, *ellipse.minor], _NOTHING)
        yield _Component(words, abs(vector), np.hypot(*[turned.real, turned.imag] / semi_axes) >= 1)
    for axis in point.axes[len(in_plan) :]:
        if np.isnan(change := point.along(axis)[0]):
            continue
        if axis == "up":
            words = say("settled" if change < 0 else "rose", mm=abs(change))
        elif axis == "along":
            words = say("moved_as_measured", mm=change)
        else:
            words = say("moved_along", mm=change, axis=say(f"axis.{axis}"))
        yield _Component(
            words, abs(change), abs(change) >= max(point.half_widths(axis)[0], _NOTHING)
        )
