"""`deformon compare`: which points moved between two epochs."""

import sys
from pathlib import Path
from typing import Any

import click

from deformon.cli import options
from deformon.cli.progress import Progress


@click.command("compare")
@click.argument("earlier", type=options.FILE)
@click.argument("later", type=options.FILE)
@options.analysis
@options.reading
@options.output("csv, json")
@click.option("--fail-on", type=click.Choice(["unstable"]), help="Exit with status 3 if met.")
def command(
    earlier: Path,
    later: Path,
    format: str,
    output: tuple[Path, ...],
    lang: str,
    fail_on: str | None,
    **given: Any,
) -> None:
    """Which points moved between two epochs."""
    from deformon.analysis.comparison import compare
    from deformon.readers import read_epochs
    from deformon.report.comparison_text import comparison_text
    from deformon.report.data import write_csv, write_json
    from deformon.report.files import check_output
    from deformon.report.writing import KINDS, as_json, write_report

    for path in output:
        check_output(path, KINDS, (earlier, later))
    with Progress("Reading") as progress:
        first, second = read_epochs(
            [earlier, later], **options.take(given, options.READING_KEYWORDS)
        )
        progress.begin("Comparing")
        result = compare(first, second, **options.take(given, options.ANALYSIS_KEYWORDS))
        for path in output:
            progress.begin(f"Writing {path.name}")
            write_report(result, path, lang=lang)
    if format == "csv":
        write_csv(result.points, sys.stdout.buffer)
    elif format == "json":
        write_json(as_json(result, lang), sys.stdout.buffer)
    else:
        click.echo(comparison_text(result, lang))
    counts = result.summary["verdicts"]
    if fail_on and (counts["unstable"] or counts["undetermined"]):
        sys.exit(3)
