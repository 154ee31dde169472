"""`deformon study`: what each rule would find on a network."""

import sys
from pathlib import Path
from typing import Any

import click

from deformon.cli import options
from deformon.cli.progress import Progress
from deformon.report.files import check_output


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
    from deformon.report.study_text import study_text
    from deformon.report.writing import STUDY_KINDS, write_data, write_reports

    with Progress("Simulating") as progress:
        network = read_epoch(epoch, **options.take(given, options.READING_KEYWORDS))
        for path in output:
            check_output(path, STUDY_KINDS, network.source.files)
        result = study(network, progress=progress, **options.take(given, tuple(given)))
        write_reports(result, output, lang=lang)
    if format == "table":
        click.echo(study_text(result, lang))
    else:
        write_data(result, format, lang, sys.stdout.buffer)
