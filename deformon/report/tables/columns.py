"""The columns of a report's table, made from those of a result."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import pandas as pd

from deformon.plot.rates import rate_unit
from deformon.plot.words import level_name
from deformon.report.tables.model import Column, ReportTable
from deformon.report.wording import Wording
from deformon.results.limit_check import WITHIN
from deformon.survey.units import MM_PER_METRE

Source: TypeAlias = "str | pd.Series[Any]"
_TONES = {"unstable": "alarm", "marginal": "caution", "undetermined": "caution"}
_SEVERITY = {
    "untested": 1,
    "undetermined": 2,
    "marginal": 3,
    "unstable": 4,
    "stable": 0,
    "fixed": -1,
}
_FINE_SIGMA = 0.05  # mm; two decimals would leave a smaller one with a single digit


class ColumnMaker:
    """Makes columns from one table of a result, with titles and words in one language.

    The methods have these arguments in common:

    key: names the column, and its title in the catalogue's `report_column`.
    source: the values, or the name of the frame's column that has them; by default `key`.
    form: further fields of `Column`. Of these, `group` is a key of `report_column` as well.
    """

    def __init__(self, frame: pd.DataFrame, say: Wording) -> None:
        self.frame, self.say = frame, say

    @cached_property
    def _millimetres(self) -> dict[str, Any]:
        """The form of a length: a third decimal where an axis's median sigma calls for it."""
        sigmas = self.frame.filter(regex=r"^sd_.*_mm$")
        fine = sigmas[sigmas > 0].median().min() < _FINE_SIGMA
        return {"unit": "mm", "decimals": 3 if fine else 2, "terminal_decimals": 2}

    def table(self, name: str, columns: Sequence[Column], *notes: str, **form: Any) -> ReportTable:
        """The table whose catalogue entries are `report.<name>_sheet` and `report.<name>_caption`.

        Empty `notes` are left out. Here `form` holds further fields of `ReportTable`.
        """
        form["caption"] = form.get("caption") or self.say(f"{name}_caption")
        shown = list(filter(None, notes))
        return ReportTable(self.say(f"{name}_sheet"), columns=columns, notes=shown, **form)

    def title(self, key: str) -> str:
        return key and self.say(f"report_column.{key}")

    def text(self, key: str, source: Source = "", title: str = "", **form: Any) -> Column:
        """A column of the values as they are. `title`, in words, replaces the catalogue's."""
        values = self.frame[source or key] if isinstance(source, str) else source
        form["group"] = self.title(form.get("group", ""))
        return Column(key, title or self.title(key), values, **form)

    def number(self, key: str, source: Source = "", **form: Any) -> Column:
        return self.text(key, source, kind="number", **form)

    def probability(self, key: str, source: Source = "", decimals: int = 4, **form: Any) -> Column:
        return self.text(key, source, kind="probability", decimals=decimals, **form)

    def length(self, key: str, source: Source, **form: Any) -> Column:
        return self.number(key, source, **self._millimetres, **form)

    def date(self, key: str, **form: Any) -> Column:
        return self.text(key, kind="date", **form)

    def rate_form(self, pattern: str, axes: Sequence[str], finer: int = 0) -> dict[str, Any]:
        """For `by_axis`: the unit that suits these rates in mm/d, with `finer` more decimals."""
        unit = rate_unit(lengths(self.frame, pattern, axes).dropna(), self.say.lang)
        decimals = 3 + finer if unit.factor <= 1 else 2
        return {"unit": unit.name, "factor": unit.factor, "decimals": decimals}

    def names(self, **form: Any) -> Column:
        return self.text("point", self.frame.index.to_series(), **form)

    def yes_or_no(self, key: str, truths: "pd.Series[Any]", **form: Any) -> Column:
        return self.text(key, truths.map({True: self.say("yes"), False: self.say("no")}), **form)

    def state(self, key: str, source: str = "", **form: Any) -> Column:
        """Verdicts in words. Those that need attention have a tone, unless the point is at rest."""
        states = self.frame[source or key]
        tones = states.map(_TONES)
        if "course" in self.frame:
            at_rest = self.frame["stabilised"].fillna(False) | (self.frame["course"] == "cyclic")
            tones = tones.mask(at_rest.astype(bool) & (states == "unstable"))
        form = {"tones": tones, "ranks": states.map(_SEVERITY).astype(float), **form}
        return self.text(key, self.say.states(states), **form)

    def decision(self, key: str, source: str = "", *, brief: bool = False, **form: Any) -> Column:
        """The outcomes of one test; `brief` ones stand beside its statistic."""
        states = self.frame[source or key]
        ranks = states.map(_SEVERITY).astype(float)
        form |= {"title": self.title("decision")} if brief else {}
        return self.text(key, self.say.decisions(states, brief=brief), ranks=ranks, **form)

    def course(self, **form: Any) -> Column:
        """Each point's course, or that it has stabilised after it moved."""
        courses, moved = self.frame["course"], self.frame["verdict"] == "unstable"
        known = (courses != "none") & (self.frame["verdict"] != "undetermined")
        at_rest = moved & self.frame["stabilised"].fillna(False).astype(bool)
        words = self.say.words(
            "course", courses.astype(object).where(known).mask(at_rest, "stabilised")
        )
        tones = (courses == "accelerating").map({True: "alarm"})
        return self.text("course", words, tones=tones, ranks=courses.cat.codes * ~at_rest, **form)

    def levels(self, name: str = "limit") -> list[Column]:
        """The level of the limits that each row reaches, if the frame has the column `name`."""
        if name not in self.frame:
            return []
        levels, names = self.frame[name], self.frame[name].cat.categories
        words = levels.map({level: level_name(level, self.say.lang) for level in names})
        tones = levels.map(dict.fromkeys(names, "caution") | {names[-1]: "alarm", WITHIN: ""})
        return [self.text(name, words, self.title("level"), tones=tones, ranks=levels.cat.codes)]

    def by_axis(
        self, group: str, pattern: str, axes: Sequence[str], factor: float = 1, **form: Any
    ) -> list[Column]:
        """A column for each axis that the frame has, under the common title `group`.

        `pattern` is the name of the frame's columns, with {} for the axis. They are lengths in mm
        unless `form` gives a unit, into which `factor` turns them.
        All get the key `<group>_by_axis`. In levelling, and
        for readings in one direction, the one column takes the group's title as its own.
        """
        form = form if "unit" in form else self._millimetres | form
        alone = tuple(axes) in (("up",), ("along",))
        form |= {"title": self.title(group)} if alone else {"group": group}
        columns = []
        for axis in (axis for axis in axes if pattern.format(axis) in self.frame):
            # Beside "across", "along" is a component to a group's bearing, and not the axis.
            measured = axis == "along" and "across" not in axes
            values = self.frame[pattern.format(axis)] * factor
            own = {"title": self.title("along_axis" if measured else axis), **form}
            if measured and own["unit"] == "m":
                values, own = values * MM_PER_METRE, own | self._millimetres
            columns.append(self.number(f"{group}_by_axis", values, axis=axis, **own))
        return columns

    def components(self, **form: Any) -> list[Column]:
        """The change along and across the bearing of each point's group, where there is one."""
        return self.by_axis("bearing", "{}_mm", ("along", "across"), **form)

    def rules(self, axes: Sequence[str], *, marked: bool = False, **form: Any) -> list[Column]:
        """The Bayes rule and the t-test side by side, and whether they agree.

        The terminal has no room for that last column. With `marked`, it stars the t-test instead.
        """
        frame, decision = self.frame, {"brief": True, **form}
        agree = (frame["bayes"] == frame["t_test"]).where(frame["mahalanobis"].notna())
        stars = agree.map({False: "*"}) if marked else None
        t_title = self.title("t" if len(axes) == 1 else "max_t")
        return [
            self.number("mahalanobis", group="bayes", **form),
            self.probability("bayes_error", group="bayes", **form),
            self.decision("bayes", group="bayes", **decision),
            self.number("t", largest_t(frame, axes), title=t_title, group="t_test", **form),
            self.decision("t_test", group="t_test", marks=stars, **decision),
            self.yes_or_no("agree", agree, tones=agree.map({False: "caution"}), **form),
        ]


def largest_t(frame: pd.DataFrame, axes: Sequence[str]) -> "pd.Series[float]":
    """Each row's largest |t| over the axes, which decides its t-test. NaN without any t."""
    return frame.reindex(columns=[f"t_{axis}" for axis in axes]).abs().max(axis=1)


def lengths(frame: pd.DataFrame, pattern: str, axes: Sequence[str]) -> "pd.Series[float]":
    """Each row's length of a vector such as "current_{}_mm"; NaN where it has no component."""
    return (frame[[pattern.format(axis) for axis in axes]] ** 2).sum(axis=1, min_count=1) ** 0.5
