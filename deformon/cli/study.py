"""`deformon study`: what each rule would find on a network."""

import sys
from pathlib import Path
from typing import Any, BinaryIO

import click

from deformon.cli import options
from deformon.cli.progress import Progress
from deformon.report.files import check_output, whole_file


@click.command("study")
@click.argument("epoch", type=options.FILE)
@click.option("--sizes", metavar="LIST", help="Movements to try, such as 1mm,2mm,5mm.")
@click.option("--moved", type=int, default=1, help="How many points move at once.  [default: 1]")
@click.option("--trials", type=int, default=100, help="For each size.  [default: 100]")
@click.option("--seed", type=int, default=0, help="Of the random numbers.  [default: 0]")
@options.analysis
@options.reading
@options.output(".csv, .json, or a figure as .png, .svg or .pdf")
def command(epoch: Path, format: str, output: tuple[Path, ...], lang: str, **given: Any) -> None:
    """What each rule would find on this network, by simulation."""
    from deformon.analysis.study import study
    from deformon.readers import read_epoch
    from deformon.report.data import notes_as_data, write_csv, write_json
    from deformon.report.study_text import study_text

    def write(kind: str, stream: BinaryIO) -> None:
        if kind == "csv":
            write_csv(result.rates, stream)
        elif kind == "json":
            notes = notes_as_data(result.notes, lang)
            write_json({"summary": result.summary, "rates": result.rates, "notes": notes}, stream)
        else:
            from deformon.plot.study import study_figure

            stream.write(study_figure(result, kind, lang))

    with Progress("Simulating") as progress:
        network = read_epoch(epoch, **options.take(given, options.READING_KEYWORDS))
        endings = ("csv", "json", "png", "svg", "pdf")
        kinds = [check_output(path, endings, network.source.files) for path in output]
        result = study(network, progress=progress, **options.take(given, tuple(given)))
        for path, kind in zip(output, kinds, strict=True):
            with whole_file(path) as stream:
                write(kind, stream)
    if format == "table":
        click.echo(study_text(result, lang))
    else:
        write(format, sys.stdout.buffer)
