"""The tables of a series: the latest epoch, the trends, and every observation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from deformon.plot.displacements import DisplacementField
from deformon.report.content.point_tables import Columns
from deformon.report.content.table import Column, Table
from deformon.report.content.wording import Wording
from deformon.results.series import Series

_RATE = {"unit": "mm/d", "decimals": 3}
_MOST_LISTED = 100
_RECENT_EPOCHS = 50


def at_last_observation(result: Series, field: DisplacementField) -> DisplacementField:
    """With the tests of each point's last observation, of which `points` has only some."""
    last = result.changes.drop_duplicates("point", keep="last").set_index("point")
    tests = last[last.columns.difference(result.points.columns, sort=False)]
    return replace(field, points=result.points.join(tests))


def latest_table(result: Series, field: DisplacementField, say: Wording) -> Table:
    points, axes = field.points, result.axes
    make = Columns(points, say)
    columns = [
        make.names(),
        *make.by_axis("value_{}_m", axes, "coordinate", unit="m", decimals=5, detail=len(axes) > 1),
        *make.by_axis("current_{}_mm", axes, "current"),
        *make.by_axis("cumulative_{}_mm", axes, "cumulative"),
        *make.by_axis("rate_{}_mm_per_day", axes, "rate", **_RATE),
        *make.levels(),
        make.state("verdict", "verdict"),
    ]
    footnotes = [
        note.in_language(say.lang)
        for note in result.notes
        if note.code.startswith(("series_reset", "series_lost", "series_new"))
    ]
    notes = [say.joined([say("latest_note"), _if_tested("verdict_note", result, say)]), *footnotes]
    urgency = field.by_urgency()
    return Table(say("latest_sheet"), say("latest_caption"), columns, notes, urgency, True)


def trend_table(result: Series, field: DisplacementField, say: Wording) -> Table:
    points, axes = field.points, result.axes
    make = Columns(points, say)
    since = Column.of_dates(make.title("moving_since"), points["moving_since"])
    if not result.summary["dates"]:
        since = make.number("moving_since_epoch", "moving_since_epoch", decimals=0)
    fine = _RATE | {"decimals": 4}
    columns = [
        make.names(),
        *make.by_axis("velocity_{}_mm_per_day", axes, "velocity", **fine),
        *make.by_axis("sd_velocity_{}_mm_per_day", axes, "sigma", **fine),
        *make.by_axis("recent_rate_{}_mm_per_day", axes, "recent_rate", **_RATE),
        make.number("recent_days", "recent_days", unit="d", decimals=0, detail=len(axes) > 2),
        make.number(
            "moving_p_value", "p_value", kind="probability", decimals=4, detail=len(axes) > 2
        ),
        since,
        replace(make.state("verdict", "verdict"), detail=len(axes) > 2),
    ]
    slopes = say("trend_note", days=result.summary["rate_days"])
    notes = [say.joined([slopes, _if_tested("p_value_note", result, say) * (len(axes) < 3)])]
    urgency = field.by_urgency()
    return Table(say("trend_sheet"), say("trend_caption"), columns, notes, urgency, True)


def history_table(result: Series, field: DisplacementField, say: Wording) -> Table:
    """Point by point. Where rows must be left out, the flagged points keep their latest ones."""
    rows = result.points.index.get_indexer(pd.Index(result.changes["point"]))
    by_point = np.argsort(rows, kind="stable")
    changes, axes = result.changes.iloc[by_point].set_index("point"), result.axes
    make, wide = Columns(changes, say), len(axes) > 1
    columns = [
        make.names(),
        make.number("epoch", "epoch", decimals=0, detail=bool(result.summary["dates"]) and wide),
        Column.of_dates(say("date"), changes["date"]),
        *make.by_axis("value_{}_m", axes, "coordinate", unit="m", decimals=5, detail=wide),
        *make.by_axis("current_{}_mm", axes, "current"),
        *make.by_axis("cumulative_{}_mm", axes, "cumulative"),
        *make.components(detail=True),
        *make.by_axis("rate_{}_mm_per_day", axes, "rate", detail=len(axes) > 2, **_RATE),
        *(replace(column, detail=True) for column in make.rules(axes)),
        *make.levels(),
        make.state("verdict", "against_base"),
        make.state("current_verdict", "against_previous", detail=True),
    ]
    places = np.argsort(field.by_urgency(reference_first=False))[rows[by_point]]
    ages = len(result.epochs) - changes["epoch"].to_numpy()
    urgency = np.lexsort((ages, places, ages // _RECENT_EPOCHS))
    caption, notes = say("history_caption"), [say("history_note")] * result.summary["tested"]
    return Table(say("history_sheet"), caption, columns, notes, urgency, True)


def reference_table(field: DisplacementField, say: Wording) -> Table:
    chosen = field.select(field.reference | field.points["in_datum"].to_numpy())
    make = Columns(chosen.points, say)
    columns = [
        make.names(),
        *make.by_axis(field.pattern, field.axes, "cumulative"),
        make.number("moving_p_value", "p_value", kind="probability", decimals=4),
        Column.of_dates(make.title("moving_since"), chosen.points["moving_since"]),
        Column(make.title("in_datum"), say.yes_or_no(chosen.points["in_datum"])),
        make.state("verdict", "verdict"),
    ]
    caption, urgency = say("reference_caption"), chosen.by_urgency()
    return Table(say("reference_points"), caption, columns, (), urgency, True, most=_MOST_LISTED)


def epoch_table(result: Series, say: Wording) -> Table:
    """How much each epoch observed, and how precisely."""
    changes = result.changes
    epochs = changes.groupby("epoch").agg(date=("date", "first"), points=("point", "size"))
    sigmas = changes[[f"sd_{axis}_mm" for axis in result.axes]]
    epochs = epochs.join(sigmas[sigmas > 0].groupby(changes["epoch"]).median()).reset_index()
    for fact in ("variance_factor", "dof"):
        epochs[fact] = pd.Series(
            [getattr(result.epochs[i - 1], fact) for i in epochs["epoch"]], dtype=float
        )
    make = Columns(epochs, say)
    columns = [
        make.number("epoch", "epoch", decimals=0),
        Column.of_dates(say("date"), epochs["date"]),
        make.number("points", "observed", decimals=0),
        make.number("variance_factor", "variance_factor", decimals=3),
        make.number("dof", "dof", decimals=0),
        *make.by_axis("sd_{}_mm", result.axes, "median_sigma"),
    ]
    latest_first = np.arange(len(epochs))[::-1]
    caption = say("epochs_caption" if result.summary["tested"] else "untested_epochs_caption")
    return Table(say("epochs"), caption, columns, (), latest_first, most=_MOST_LISTED)


def _if_tested(key: str, result: Series, say: Wording) -> str:
    return say(key) if result.summary["tested"] else ""
