"""deformon inspect: show how a file was understood, and convert it."""

import sys
from pathlib import Path
from typing import Any

import click

from deformon.cli import options
from deformon.cli.progress import Progress
from deformon.language import printable, text
from deformon.options import ReadOptions
from deformon.report.files import check_output, whole_file

_KINDS = ("csv", "json")


@click.command("inspect", short_help="Show what was read from a file; with -o, convert it.")
@click.argument("file", type=options.FILE)
@options.flags(ReadOptions)
@options.output(".csv (deformon's epoch file, with any full covariance beside it) or .json")
def command(file: Path, format: str, output: tuple[Path, ...], lang: str, **reading: Any) -> None:
    """Show how FILE was understood: format, columns, units, axes, precision and datum.

    With -o NAME.csv, convert it to deformon's own epoch file, without loss.
    """
    kinds = [check_output(path, _KINDS, [file]) for path in output]

    from deformon.readers import read_epoch
    from deformon.report.data import write_json
    from deformon.report.epoch_file import write_epoch, write_epoch_table
    from deformon.report.inspection import inspection_data, inspection_text

    written: list[Path] = []
    with Progress(text("inspect.reading", lang, file=file.name)) as progress:
        epoch = read_epoch(file, **reading)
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
