"""Each rule's detection rate against the size of movement, beside its false alarms."""

from matplotlib.figure import Figure

from deformon.language import text
from deformon.plot.canvas import BLUE, INK, MARKERS, PAGE_WIDTH, RED, YELLOW, render
from deformon.plot.words import by_rule
from deformon.results.study import Study

_COLOURS = {"bayes": BLUE, "t_test": YELLOW, "f_test": RED, "verdict": INK}
_DASHES = (":", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))


def study_figure(result: Study, kind: str, lang: str) -> bytes:
    """The content of the figure's file; `kind` is png, svg or pdf."""

    def draw(figure: Figure) -> None:
        found, alarms = figure.subplots(1, 2, width_ratios=(3, 2))
        for index, (label, rows) in enumerate(by_rule(result, lang).items()):
            rule, label = rows["rule"].iloc[0], label.replace("\n", " ")
            found.plot(
                rows["size_mm"],
                100 * rows["detection_rate"],
                color=_COLOURS[rule],
                marker=MARKERS[index],
                linestyle=_DASHES[index] if rule == "bayes" else "-",
                label=label,
                clip_on=False,
            )
            bar = alarms.barh(label, 100 * rows["false_alarm_rate"].iloc[0], color=_COLOURS[rule])
            alarms.bar_label(bar, fmt="{:.1f}", padding=2)
        found.set(xlabel=text("study.size", lang), title=text("study.found_title", lang))
        found.set(xlim=0, ylim=(0, 100))
        found.grid()
        figure.legend(loc="outside lower center", ncols=4)
        alarms.set_title(text("study.alarms_title", lang))
        alarms.margins(x=0.18)
        alarms.invert_yaxis()
        figure.suptitle(text("study.figure_title", lang, epoch=result.summary["epoch"]))

    return render(draw, kind, (1.25 * PAGE_WIDTH, 4.2))
