"""deformon inspect: show how a file was understood, and convert it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deformon.cli import options
from deformon.cli.progress import Progress
from deformon.language import printable, text
from deformon.options import ReadOptions, SeriesReadOptions
from deformon.report.files import check_output, whole_file
from deformon.survey.errors import DeformonError

if TYPE_CHECKING:
    from deformon.survey.epoch import Epoch

_KINDS = ("csv", "json")
_SERIES = ("table_several_epochs", "table_of_changes")


@click.command("inspect", short_help="Show what was read from a file; with -o, convert it.")
@click.argument("file", type=options.FILE)
@options.flags(SeriesReadOptions)
@click.option("--project", type=options.FILE, help="A TOML file with any of these options.")
@options.output(".csv (deformon's epoch file, with any full covariance beside it) or .json")
def command(file: Path, format: str, output: tuple[Path, ...], lang: str, **reading: Any) -> None:
    """Show how FILE was understood: format, columns, units, axes, precision and datum.

    Of a table of many epochs it shows the last. With -o NAME.csv, convert one epoch to
    deformon's own epoch file, without loss.
    """
    kinds = [check_output(path, _KINDS, [file]) for path in output]

    from deformon.report.data import write_json
    from deformon.report.epoch_file import write_epoch, write_epoch_table
    from deformon.report.inspection import inspection_data, inspection_text

    written: list[Path] = []
    with Progress(text("inspect.reading", lang, file=file.name)) as progress:
        epoch = _epoch_to_show(file, reading, converting="csv" in (*kinds, format))
        for path, kind in zip(output, kinds, strict=True):
            progress.begin(text("inspect.writing", lang, file=path.name))
            if kind == "csv":
                written += write_epoch(epoch, path)
                continue
            check_output(path, _KINDS, epoch.source.files)
            with whole_file(path) as stream:
                write_json(inspection_data(epoch, lang), stream)
            written.append(path)

    if format == "json":
        write_json(inspection_data(epoch, lang), sys.stdout.buffer)
    elif format == "csv":
        write_epoch_table(epoch, sys.stdout.buffer)
    else:
        click.echo(inspection_text(epoch, lang))
    if written:
        click.echo(printable(text("inspect.written", lang, files=written)), err=True)


def _epoch_to_show(file: Path, reading: dict[str, Any], *, converting: bool) -> "Epoch":
    """The file's epoch, or the last of its series with the count and the dates of all."""
    from deformon.readers import read_epoch

    try:
        names = ("project", *ReadOptions.declarations())
        return read_epoch(file, **{name: reading[name] for name in names})
    except DeformonError as error:
        if converting or error.code not in _SERIES:
            raise
    from deformon.readers.series import read_series

    epochs = read_series(file, **reading)
    first, last = (epoch.source.details.get("epoch", "") for epoch in (epochs[0], epochs[-1]))
    epochs[-1].source.details["epochs"] = f"{len(epochs)} ({first} … {last})"
    notes = {repr(note): note for epoch in epochs for note in epoch.notes}
    return epochs[-1].unchecked_copy(notes=tuple(notes.values()))
