"""The tables of a project's limits: what is limited, what reaches a limit, and the pairs."""

from typing import Any

import numpy as np
import pandas as pd

from deformon.plot.words import level_name
from deformon.report.content.model import Block, Heading
from deformon.report.content.table import Column, Table
from deformon.report.content.wording import Wording
from deformon.results.limit_check import WITHIN, LimitCheck


def limit_blocks(check: LimitCheck | None, say: Wording) -> list[Block]:
    if not check:
        return []
    tables = [_overview(check, say), _reached(check, say)] if len(check.checks) else []
    return [Heading(say("limits"), 2), *tables, _pairs(check, say)]


def level_column(levels: "pd.Series[Any]", say: Wording) -> Column:
    names = levels.cat.categories
    words = levels.map({level: level_name(level, say.lang) for level in names})
    tones = levels.map(dict.fromkeys(names, "caution") | {names[-1]: "alarm", WITHIN: ""})
    return Column(say("report_column.level"), words, tones=tones)


def _overview(check: LimitCheck, say: Wording) -> Table:
    """A row for each set of limits, with the point or pair that comes closest to it."""
    ladder = [f"limit_{level}" for level in check.levels]
    sets = check.checks.groupby(["quantity", *ladder], sort=False, dropna=False)["value"]
    closest = check.checks.loc[sets.idxmax()]
    columns = [
        *_quantity_columns(closest, say),
        *_ladder_columns(closest, check, say),
        Column(say("report_column.checked"), sets.size(), "number", 0),
        Column(say("report_column.largest"), closest["value"], "number", 3),
        Column(say("report_column.at"), closest["name"]),
        level_column(closest["level"], say),
    ]
    return Table(say("limits_sheet"), say("limits_caption"), columns, [say("limits_note")])


def _reached(check: LimitCheck, say: Wording) -> Table:
    reached = check.reached().sort_values("level", ascending=False, kind="stable")
    columns = [
        Column(say("report_column.point_or_pair"), reached["name"]),
        *_quantity_columns(reached, say),
        Column(say("report_column.value"), reached["value"], "number", 3),
        *_ladder_columns(reached, check, say),
        level_column(reached["level"], say),
        Column.of_dates(say("report_column.since"), reached["since"]),
    ]
    return Table(say("reached_sheet"), say("reached_caption"), columns, of_points=True)


def _pairs(check: LimitCheck, say: Wording) -> Table:
    pairs = check.pairs.drop_duplicates("pair", keep="last")
    group = say("report_column.differential")

    def number(name: str, title: str, unit: str, decimals: int = 2, group: str = "") -> Column:
        return Column(say(f"report_column.{title}"), pairs[name], "number", decimals, unit, group)

    columns = [
        *(
            Column(say(f"report_column.{name}"), pairs[name])
            for name in ("pair", "first", "second")
        ),
        number("distance_m", "distance", "m"),
        number("differential_mm", "vertical", "mm", group=group),
        number("differential_horizontal_mm", "horizontal", "mm", group=group),
        number("tilt_mm_per_m", "tilt", "mm/m", 3),
        level_column(pairs["limit"], say),
    ]
    return Table(say("pairs_sheet"), say("pairs_caption"), columns)


def _quantity_columns(checks: pd.DataFrame, say: Wording) -> list[Column]:
    words = {quantity: say(f"quantity.{quantity}") for quantity in np.unique(checks["quantity"])}
    return [
        Column(say("report_column.quantity"), checks["quantity"].map(words)),
        Column(say("report_column.unit"), checks["unit"]),
    ]


def _ladder_columns(checks: pd.DataFrame, check: LimitCheck, say: Wording) -> list[Column]:
    group = say("report_column.limit")
    return [
        Column(level_name(level, say.lang), checks[f"limit_{level}"], "number", 3, group=group)
        for level in check.levels
    ]
