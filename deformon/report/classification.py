"""A discriminant analysis as text for the terminal, and as a file."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, BinaryIO

import pandas as pd

from deformon.classify.classification import Classification
from deformon.classify.discriminant import Discriminant
from deformon.language import text
from deformon.plot.words import rule_words
from deformon.report.data import notes_as_data, write_csv, write_json
from deformon.report.plain_text import WIDTH, note_lines, paragraph, table, table_width

_MOST_ROWS = 60
_NONE = "-"


def classification_text(result: Classification, lang: str) -> str:
    """The conclusion, the decisions, then the rule, its error rates and its checks."""
    parts = [
        paragraph(_conclusion(result, lang)),
        *_samples(result, lang),
        *_rule(result.discriminant, lang),
        *_error_rates(result, lang),
        *_checks(result, lang),
    ]
    return "\n\n".join(parts)


def write_classification(
    result: Classification, kind: str, lang: str, stream: BinaryIO, *, mark_encoding: bool = False
) -> None:
    """Write "json"; "csv", with the new samples or else the training samples; or the figure.

    `mark_encoding` is that of `write_csv`.
    """
    if kind == "csv":
        rows = result.predictions if len(result.new) else result.training
        write_csv(rows, stream, mark_encoding=mark_encoding)
    elif kind == "json":
        tables = {"training": result.training, "predictions": result.predictions}
        notes = notes_as_data(result.notes, lang)
        write_json({"summary": result.summary, **tables, "notes": notes}, stream)
    else:
        from deformon.plot.classes import classification_figure

        stream.write(classification_figure(result, kind, lang))


def _conclusion(result: Classification, lang: str) -> str:
    model, left_out = result.discriminant, result.leave_one_out
    names = {"classes": list(model.classes), "features": list(model.features)}
    words = {**names, **rule_words(model, lang), "count": len(left_out.samples)}
    sentences = [
        text("classify.fitted", lang, **words),
        text("classify.left_out", lang, errors=left_out.errors, rate=_percent(left_out.error_rate)),
    ]
    if len(result.new):
        counts = result.predictions["decision"].value_counts()
        tally = [text("classify.tally", lang, name=k, count=n) for k, n in counts.items()]
        sentences.append(text("classify.decided", lang, count=len(result.new), tally=tally))
    return text("sentence.separator", lang).join(sentences)


def _samples(result: Classification, lang: str) -> Iterator[str]:
    left_out = result.leave_one_out.samples
    wrong = left_out["class"] != left_out["decision"]
    if len(result.new):
        yield _decisions("new_samples", result.predictions, lang)
    if not len(result.new) and len(left_out) <= _MOST_ROWS:
        marked = left_out["decision"].fillna(_NONE).astype(str) + wrong.map({True: " *", False: ""})
        yield _decisions("training_samples", left_out.assign(decision=marked), lang)
    elif wrong.any():
        yield _decisions("misclassified", left_out[wrong].fillna({"decision": _NONE}), lang)


def _decisions(title: str, samples: pd.DataFrame, lang: str) -> str:
    footer = []
    if len(samples) > _MOST_ROWS:
        footer = [paragraph(text("classify.rarest", lang, shown=_MOST_ROWS, count=len(samples)))]
        frequency = samples.groupby("decision")["decision"].transform("size")
        samples = samples.iloc[frequency.to_numpy().argsort(kind="stable")[:_MOST_ROWS]]
    columns = [[text(f"classify.{samples.index.name or 'row'}", lang), *map(str, samples.index)]]
    for name, values in samples.items():
        kind, _, label = str(name).partition("_")
        if label:
            heading, form = ("P", ".5f") if kind == "p" else ("d²", "#.5g")
            columns.append([f"{heading}\n{label}", *_numbers(values, form)])
        else:
            columns.append([text(f"classify.{name}", lang), *map(str, values)])
    words = 3 if "class" in samples else 2
    return "\n".join([_section(text(f"classify.{title}", lang), columns, words), *footer])


def _rule(model: Discriminant, lang: str) -> Iterator[str]:
    def word(key: str) -> str:
        return text(f"classify.{key}", lang)

    classes = list(map(str, model.classes))
    columns = [
        [word("class"), *classes],
        [word("samples"), *_numbers(model.training.moments.counts)],
    ]
    if model.rule.name == "bayes":
        columns.append([word("prior"), *_numbers(model.priors, ".4f")])
    yield _section(word("classes"), [*columns, *_columns(model.means, ".7g")])
    if model.rule.weighs_costs:
        yield _section(word("costs"), [[word("true_class"), *classes], *_columns(model.costs, "g")])
    if (functions := model.coefficients) is not None:
        terms = [word("feature"), *map(str, model.features), word("constant")]
        yield _section(word("functions"), [terms, *_columns(functions.T, "#.7g")])
    if (pairs := model.separations) is not None:
        closest = pairs.nsmallest(_MOST_ROWS, "mahalanobis")
        columns = [[word("class"), *map(str, closest[side])] for side in ("class", "other")]
        columns.append(["D", *_numbers(closest["mahalanobis"], ".4f")])
        columns.append(["P(e)", *map(_percent, closest["bayes_error"])])
        yield _section(word("separations"), columns, words=2)


def _error_rates(result: Classification, lang: str) -> Iterator[str]:
    model = result.discriminant
    rows = [["", *(text(f"classify.{key}", lang) for key in ("errors", "rate", "mean_cost"))]]
    for key in ("resubstitution", "leave_one_out"):
        rates = getattr(result, key)
        cells = str(rates.errors), _percent(rates.error_rate), f"{rates.mean_cost:.4f}"
        rows.append([text(f"classify.{key}", lang), *cells])
    if (theoretical := model.theoretical_error_rate) is not None:
        rows.append([text("classify.theoretical", lang), "", _percent(theoretical), ""])
    columns = list(zip(*rows, strict=True))[: 4 if model.rule.weighs_costs else 3]
    yield _section(text("classify.error_rates", lang), columns)
    left_out, resubstituted = result.leave_one_out.confusion, result.resubstitution.confusion
    counts = [
        [str(k), *map("{} ({})".format, left_out[k], resubstituted[k])] for k in model.classes
    ]
    true = [text("classify.true_class", lang), *map(str, model.classes)]
    yield _section(text("classify.confusion", lang), [true, *counts])


def _checks(result: Classification, lang: str) -> Iterator[str]:
    checks, model = result.checks, result.discriminant
    tests = [
        _NONE if pd.isna(w) else f"{w:.6f} ({p:.4f})"
        for w, p in checks.normality[["w", "p_value"]].to_numpy()
    ]
    groups = [text("classify.all_samples", lang), *map(str, model.classes)]
    columns = [[group, *tests[k :: len(groups)]] for k, group in enumerate(groups)]
    features = [text("classify.feature", lang), *map(str, model.features)]
    title = text("classify.normality", lang, level=checks.normality_level)
    yield _section(title, [features, *columns])
    if checks.box_m is not None:
        yield paragraph(text("classify.box_m", lang, **asdict(checks.box_m)))
    if result.notes:
        yield text("classify.notes", lang) + "\n" + note_lines(result.notes, lang)


def _section(title: str, columns: Sequence[Sequence[str]], words: int = 1) -> str:
    """A table from columns that begin with their heading; the first `words` are not numbers.

    Columns that do not fit the terminal go on below.
    """
    parts = [list(columns[:words])]
    for column in columns[words:]:
        if len(parts[-1]) > words and table_width(table([*parts[-1], column])) > WIDTH:
            parts.append(list(columns[:words]))
        parts[-1].append(column)
    return paragraph(title) + "\n" + "\n\n".join(table(part, range(words)) for part in parts)


def _columns(frame: pd.DataFrame, form: str) -> list[list[str]]:
    return [[str(name), *_numbers(values, form)] for name, values in frame.items()]


def _numbers(values: Any, form: str = "") -> list[str]:
    return [_NONE if pd.isna(value) else format(value, form).removesuffix(".") for value in values]


def _percent(share: float) -> str:
    return f"{100 * share:.2f} %"
