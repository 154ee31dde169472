"""`deformon compare`: which points moved between two epochs."""

from pathlib import Path
from typing import Any

import click

from deformon.cli import options
from deformon.cli.delivery import OUTPUT_KINDS, Delivery
from deformon.cli.progress import Progress
from deformon.language import text
from deformon.options import AnalysisOptions, ReadOptions


@click.command("compare")
@click.argument("earlier", type=options.FILE)
@click.argument("later", type=options.FILE)
@options.flags(AnalysisOptions)
@options.flags(ReadOptions)
@options.output(OUTPUT_KINDS)
@options.project
def command(earlier: Path, later: Path, **given: Any) -> None:
    """Which points moved between two epochs."""
    delivery = Delivery.take(given)
    delivery.check_outputs((earlier, later))

    from deformon.readers import read_epochs
    from deformon.report.comparison_text import comparison_text
    from deformon.workflows.compare import compare

    project = delivery.project
    with Progress(text("series.reading", delivery.lang)) as progress:
        reading = options.take(ReadOptions, given)
        first, second = read_epochs([earlier, later], project=project, **reading)
        progress.begin(text("series.analysing", delivery.lang))
        result = compare(first, second, project=project, **options.take(AnalysisOptions, given))
        delivery.write_files(result, progress)
    delivery.finish(result, comparison_text)
