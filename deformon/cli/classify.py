"""deformon classify: discriminant analysis of a labelled table."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from deformon.cli import options
from deformon.cli.progress import Progress
from deformon.language import Option, Phrase, text
from deformon.report.files import check_output, whole_file
from deformon.report.plain_text import paragraph
from deformon.survey.errors import DeformonError, listed

if TYPE_CHECKING:
    from deformon.classify.classification import Classification

_DATA, _FIGURES = ("csv", "json"), ("png", "svg", "pdf")
_ASSIGNMENT = re.compile(r"(?P<name>.+?)[=＝]\s*(?P<value>[^\s=,，;]+(,\d+)?)\s*([,，;]\s*|$)")


@click.command("classify", short_help="Assign points to classes by discriminant analysis.")
@click.argument("training", type=options.FILE)
@click.option("--label", required=True, metavar="COLUMN", help="The column of known classes.")
@click.option("--predict", type=options.FILE, help="A table of new samples to classify.")
@click.option(
    "--features",
    metavar="LIST",
    help="Columns to use, such as rate,tilt.  [default: all numbers but names and dates]",
)
@click.option(
    "--name", metavar="COLUMN", help="The column of point names, if its title is unusual."
)
@click.option(
    "--rule",
    type=click.Choice(["bayes", "distance", "euclidean"]),
    default="bayes",
    help="Least expected cost, or the nearest class.  [default: bayes]",
)
@click.option(
    "--covariance",
    type=click.Choice(["pooled", "separate"]),
    default="pooled",
    help="One for all classes, or one each.  [default: pooled]",
)
@click.option(
    "--priors",
    metavar="PRIORS",
    help="proportional, equal, or as stable=0.9,failing=0.1.  [default: proportional]",
)
@click.option(
    "--cost",
    multiple=True,
    metavar="TRUE:CHOSEN=C",
    help="Of one mistake, as failing:stable=20. The others cost 1. Repeatable.",
)
@click.option(
    "--alpha",
    type=click.FloatRange(0, 0.5, min_open=True, max_open=True),
    default=0.05,
    help="Level of the checks.  [default: 0.05]",
)
@options.table_reading
@click.option("--predict-sheet", metavar="NAME", help="The sheet of the --predict workbook.")
@options.output(".csv, .json, or a figure as .png, .svg or .pdf")
def command(
    training: Path,
    predict: Path | None,
    format: str,
    output: tuple[Path, ...],
    lang: str,
    **settings: Any,
) -> None:
    """Fit a rule to the labelled samples in TRAINING, show how often it errs, and apply it.

    Each table has a row for each sample and a column for each feature, such as rate or tilt.
    """
    inputs = [training, predict] if predict else [training]
    kinds = [check_output(path, _DATA + _FIGURES, inputs) for path in output]

    from deformon.report.classification import classification_text

    with Progress(text("classify.working", lang, file=training.name)):
        result = _analyse(training, predict, **settings)
        for path, kind in zip(output, kinds, strict=True):
            with whole_file(path) as stream:
                _write(result, kind, stream, lang, to_file=True)
    if format == "table":
        click.echo(classification_text(result, lang))
    else:
        _write(result, format, sys.stdout.buffer, lang, to_file=False)
    if format == "csv":  # it has no place for them
        for note in result.notes:
            click.echo(paragraph(note.in_language(lang), "- "), err=True)


def _analyse(
    training: Path,
    predict: Path | None,
    *,
    label: str,
    features: str | None,
    name: str | None,
    priors: str | None,
    cost: tuple[str, ...],
    alpha: float,
    sheet: str | None,
    predict_sheet: str | None,
    encoding: str | None,
    **choices: Any,
) -> "Classification":
    from deformon.classify.classification import classify
    from deformon.classify.discriminant import Discriminant
    from deformon.classify.sample_files import naming, read_new, read_training
    from deformon.options import ReadOptions

    titles = [title.strip() for title in re.split("[,，]", features or "") if title.strip()]
    known = read_training(
        training, ReadOptions(sheet=sheet, encoding=encoding), label, titles, name
    )
    classes = known.labels.cat.categories.tolist()
    choices |= {"priors": _priors(priors), "costs": _costs(cost, classes)}
    with naming(training):
        model = Discriminant.fit(
            known.features, known.labels, features=list(known.features), **choices
        )
    if predict is None:
        return classify(model, None, alpha, known.notes)
    new, notes = read_new(predict, ReadOptions(sheet=predict_sheet, encoding=encoding), known, name)
    with naming(predict):
        return classify(model, new, alpha, known.notes + notes)


def _assignments(option: Option, written: str, example: Phrase) -> dict[str, str]:
    """The values of a list such as `a=1,b=2`, whose names may hold commas."""
    pairs = list(_ASSIGNMENT.finditer(written))
    values = {pair["name"].strip(): pair["value"].replace(",", ".") for pair in pairs}
    if len(values) < max(len(pairs), 1) or "".join(pair[0] for pair in pairs) != written:
        raise DeformonError("assignments_unreadable", option=option, text=written, example=example)
    return values


def _priors(written: str | None) -> str | dict[str, str] | None:
    if written in (None, "proportional", "equal"):
        return written
    return _assignments(Option("priors"), str(written), Phrase.of("error.assignments_of_priors"))


def _costs(entries: tuple[str, ...], classes: list[str]) -> dict[str, dict[str, str]]:
    costs: dict[str, dict[str, str]] = {}
    example = Phrase.of("error.assignments_of_costs")
    written = _assignments(Option("cost"), ";".join(entries), example) if entries else {}
    for mistake, cost in written.items():
        # A class's name may hold a colon too.
        cuts = [colon.start() for colon in re.finditer("[:：]", mistake)]
        pairs = [(mistake[:cut].strip(), mistake[cut + 1 :].strip()) for cut in cuts]
        if len(pairs := [pair for pair in pairs if set(pair) <= set(classes)]) != 1:
            raise DeformonError("cost_classes_unknown", text=mistake, classes=listed(classes, 20))
        costs.setdefault(pairs[0][0], {})[pairs[0][1]] = cost
    return costs


def _write(result: "Classification", kind: str, stream: BinaryIO, lang: str, to_file: bool) -> None:
    if kind in _FIGURES:
        from deformon.plot.classes import classification_figure

        stream.write(classification_figure(result, kind, lang))
        return

    from deformon.report.data import notes_as_data, write_csv, write_json

    if kind == "csv":
        rows = result.predictions if len(result.new) else result.training
        write_csv(rows, stream, mark_encoding=to_file)
        return
    tables = {"training": result.training, "predictions": result.predictions}
    notes = notes_as_data(result.notes, lang)
    write_json({"summary": result.summary, **tables, "notes": notes}, stream)
