"""`deformon compare`: which points moved between two epochs."""

from pathlib import Path
from typing import Any

import click

from deformon.cli import options
from deformon.cli.delivery import OUTPUT_KINDS, Delivery
from deformon.cli.progress import Progress
from deformon.language import text


@click.command("compare")
@click.argument("earlier", type=options.FILE)
@click.argument("later", type=options.FILE)
@options.analysis
@options.reading
@options.output(OUTPUT_KINDS)
@options.project
def command(earlier: Path, later: Path, **given: Any) -> None:
    """Which points moved between two epochs."""
    delivery = Delivery.take(given)
    delivery.check_outputs((earlier, later))

    from deformon.analysis.comparison import compare
    from deformon.readers import read_epochs
    from deformon.report.comparison_text import comparison_text

    project, keywords = delivery.project, options.READING_KEYWORDS
    with Progress(text("series.reading", delivery.lang)) as progress:
        reading = project.merged(keywords, options.take(given, keywords))
        first, second = read_epochs([earlier, later], **reading)
        progress.begin(text("series.analysing", delivery.lang))
        settings = options.take(given, options.ANALYSIS_KEYWORDS)
        result = compare(first, second, project=project, **settings)
        delivery.write_files(result, progress)
    delivery.finish(result, comparison_text)
