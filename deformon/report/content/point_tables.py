"""The tables with a row for each point: the rules' results, and the precision behind them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from deformon.plot.displacements import DisplacementField
from deformon.report.content.limits import level_column
from deformon.report.content.table import Column, Table
from deformon.report.content.wording import Wording

_TONES = {"unstable": "alarm", "marginal": "caution", "undetermined": "caution"}


class Columns:
    """Makes the columns of a table from those of a result."""

    def __init__(self, frame: pd.DataFrame, say: Wording) -> None:
        self.frame, self.say = frame, say
        sigmas = frame.filter(regex=r"^sd_.*_mm$")
        self._decimals = 3 if sigmas[sigmas > 0].median().min() < 0.05 else 2

    def names(self) -> Column:
        return Column(self.title("point"), self.frame.index.get_level_values(0).to_series())

    def title(self, key: str) -> str:
        return self.say(f"report_column.{key}")

    def number(self, name: str, title: str, **form: Any) -> Column:
        return Column(self.title(title), self.frame[name], **{"kind": "number", **form})

    def length(self, name: str, title: str, **form: Any) -> Column:
        return self.number(name, title, unit="mm", decimals=self._decimals, **form)

    def state(self, name: str, title: str, **form: Any) -> Column:
        states = self.frame[name]
        tones = states.map(_TONES)
        return Column(self.title(title), self.say.states(states), tones=tones, **form)

    def by_axis(self, pattern: str, axes: Sequence[str], group: str, **form: Any) -> list[Column]:
        """One column for each axis that the result has, under a common title."""
        form = {"kind": "number", "decimals": self._decimals, "unit": "mm", **form}
        if tuple(axes) == ("up",):
            name = pattern.format("up")
            return (
                [Column(self.title(group), self.frame[name], **form)] if name in self.frame else []
            )
        return [
            Column(self.title(axis), self.frame[name], group=self.title(group), **form)
            for axis in axes
            if (name := pattern.format(axis)) in self.frame
        ]

    def levels(self) -> list[Column]:
        return [level_column(self.frame["limit"], self.say)] if "limit" in self.frame else []

    def components(self, **form: Any) -> list[Column]:
        """Along and across a group's bearing."""
        return self.by_axis("{}_mm", ("along", "across"), "bearing", **form)

    def rules(self, axes: Sequence[str]) -> list[Column]:
        """The Bayes rule and the t-test side by side, and whether they agree."""
        frame, bayes, t_test = self.frame, self.title("bayes"), self.title("t_test")
        largest = frame[[f"t_{axis}" for axis in axes]].abs().max(axis=1)
        agree = (frame["bayes"] == frame["t_test"]).where(frame["mahalanobis"].notna())
        return [
            self.number("mahalanobis", "mahalanobis", group=bayes),
            self.number("bayes_error", "bayes_error", kind="probability", decimals=4, group=bayes),
            replace(self.state("bayes", "decision", group=bayes), tones=None),
            Column(self.title("t" if len(axes) == 1 else "max_t"), largest, "number", group=t_test),
            replace(self.state("t_test", "decision", group=t_test), tones=None),
            Column(
                self.title("agree"), self.say.yes_or_no(agree), tones=agree.map({False: "caution"})
            ),
        ]


def result_table(field: DisplacementField, say: Wording, *, series: bool = False) -> Table:
    make, axes = Columns(field.points, say), field.axes
    columns = [
        make.names(),
        *make.by_axis(field.pattern, axes, "cumulative" if series else "displacement"),
        *make.rules(axes),
        make.number("p_moved", "p_moved", kind="probability"),
        make.state("verdict", "verdict"),
    ]
    columns += [] if series else make.levels()
    caption = say("series_results_caption" if series else "results_caption")
    fixed = (field.points["bayes"] == "fixed").any()
    notes = [say.joined([say("results_note"), say("fixed_note") if fixed else ""])]
    return Table(say("results_sheet"), caption, columns, notes, field.by_urgency(), True)


def precision_table(field: DisplacementField, say: Wording) -> Table:
    points, axes = field.points, field.axes
    make = Columns(points, say)
    roles = pd.Series(field.reference).map({True: say("reference"), False: say("monitoring")})
    columns = [make.names(), Column(make.title("role"), roles)]
    if len(axes) > 1:
        columns.append(make.length("displacement_mm", "length"))
    if "azimuth_deg" in points:
        # What is left of a fixed point's displacement is rounding, and has no direction.
        azimuths = points["azimuth_deg"].where(abs(field.vectors) > 1e-4)
        columns.append(Column(make.title("azimuth"), azimuths, "number", 0, "°"))
    columns += [*make.components(detail=len(axes) > 2), *make.by_axis("sd_{}_mm", axes, "sigma")]
    if len(axes) > 1:
        columns += make.by_axis("mahalanobis_{}", axes, "axis_distance", unit="", decimals=2)
    columns += [
        make.length("mdd_mm", "mdd"),
        Column(make.title("in_datum"), say.yes_or_no(points["in_datum"]), detail=len(axes) > 2),
        *make.by_axis("raw_{}_mm", axes, "raw", detail=len(axes) > 1),
        *make.by_axis("t_{}", axes, "signed_t", unit="", decimals=2, detail=True),
        make.number("f_statistic", "f_statistic", group=make.title("f_test"), detail=True),
        make.number("f_p_value", "p_value", decimals=4, group=make.title("f_test"), detail=True),
        make.state("f_test", "decision", group=make.title("f_test"), detail=True),
    ]
    notes = [say("precision_note", alpha=field.alpha)]
    caption = say("precision_caption")
    return Table(say("precision_sheet"), caption, columns, notes, field.by_urgency(), True)


def agreement_table(points: pd.DataFrame, say: Wording) -> Table:
    """The count of points by the Bayes rule's decision and the t-test's."""
    states, make = ["unstable", "stable"], Columns(points, say)
    columns = [Column(make.title("bayes"), say.states(pd.Series(states)))]
    for t_test in states:
        chosen = points["bayes"][points["t_test"] == t_test]
        counts = pd.Series([int((chosen == bayes).sum()) for bayes in states])
        columns.append(
            Column(say(f"state.{t_test}"), counts, "number", 0, group=make.title("t_test"))
        )
    return Table(say("agreement_sheet"), say("agreement_caption"), columns)
