"""The tables of a project's limits: what is limited, what reaches a limit, and the pairs."""

import numpy as np

from deformon.plot.words import level_name
from deformon.report.tables.columns import ColumnMaker
from deformon.report.tables.model import Column, ReportTable, TerminalLayout
from deformon.report.wording import Wording
from deformon.results.limit_check import LimitCheck

_ON_TERMINAL = ("point_or_pair", "quantity", "value", "limit", "unit", "level", "since")


def overview_table(check: LimitCheck, say: Wording) -> ReportTable:
    """A row for each set of limits, with the point or pair that comes closest to it."""
    limits = [f"limit_{level}" for level in check.levels]
    sets = check.checks.groupby(["quantity", *limits], sort=False, dropna=False)["value"]
    make = ColumnMaker(check.checks.loc[sets.idxmax()], say)
    columns = [
        *_quantity_and_unit(make),
        *_limit_of_each_level(make, check),
        make.number("checked", sets.size(), decimals=0),
        make.number("largest", "value", decimals=3),
        make.text("at", "name"),
        *make.levels("level"),
    ]
    return make.table("limits", columns, say("limits_note"))


def reached_table(check: LimitCheck, say: Wording, most: int | None = None) -> ReportTable:
    """The limits that are reached, the highest level first: all of them, or the first `most`.

    A document gives the limit of every level, and the terminal that of the level reached.
    """
    reached = check.reached().sort_values("level", ascending=False, kind="stable")[:most]
    make, own = ColumnMaker(reached, say), reached["value"] * np.nan
    for level in check.levels:
        own = own.mask(reached["level"] == level, reached[f"limit_{level}"])
    decimals = np.where(reached["unit"] == "mm", 2, 3)
    columns = [
        make.text("point_or_pair", "name"),
        *_quantity_and_unit(make),
        make.number("value", decimals=3, terminal_decimals=decimals),
        make.number("limit", own, terminal_decimals=decimals, terminal_only=True),
        *_limit_of_each_level(make, check),
        *make.levels("level"),
        make.date("since"),
    ]
    return make.table("reached", columns, terminal=TerminalLayout(_ON_TERMINAL))


def pair_table(check: LimitCheck, say: Wording) -> ReportTable:
    """Each pair's differential movement and tilt, at its latest observation."""
    make = ColumnMaker(check.pairs.drop_duplicates("pair", keep="last"), say)
    columns = [
        *map(make.text, ("pair", "first", "second")),
        make.number("distance", "distance_m", unit="m"),
        make.number("vertical", "differential_mm", unit="mm", group="differential"),
        make.number("horizontal", "differential_horizontal_mm", unit="mm", group="differential"),
        make.number("tilt", "tilt_mm_per_m", unit="mm/m", decimals=3),
        *make.levels(),
    ]
    return make.table("pairs", columns)


def _quantity_and_unit(make: ColumnMaker) -> list[Column]:
    quantities = make.frame["quantity"]
    words = {quantity: make.say(f"quantity.{quantity}") for quantity in quantities.unique()}
    return [make.text("quantity", quantities.map(words)), make.text("unit")]


def _limit_of_each_level(make: ColumnMaker, check: LimitCheck) -> list[Column]:
    titles = {f"limit_{level}": level_name(level, make.say.lang) for level in check.levels}
    return [make.number(key, title=titles[key], decimals=3, group="limit") for key in titles]
