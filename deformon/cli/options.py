"""Options that several commands share. Their names are the library's keywords."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from deformon.language import LANGUAGES
from deformon.survey.units import METRES_PER_UNIT

Decorator = Callable[[Any], Any]
FILE = click.Path(path_type=Path, readable=False)  # the readers give the better message


def group(*options: Decorator) -> Decorator:
    """Several options as one decorator."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def take(options: dict[str, Any], keywords: tuple[str, ...]) -> dict[str, Any]:
    """Remove a group's values from a command's options, and return those that were given."""
    return {key: value for key in keywords if (value := options.pop(key)) is not None}


TABLE_KEYWORDS = ("sheet", "encoding")
table_reading = group(
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="Of a text file, such as gbk or cp1252."),
)

READING_KEYWORDS = ("axes", "crs", "columns", "sigma_unit", *TABLE_KEYWORDS)
reading = group(
    click.option(
        "--axes", type=click.Choice(["ne", "en"]), help="What bare x, y mean: ne if x is north."
    ),
    click.option("--crs", metavar="CRS", help="Coordinate system of files that state none."),
    click.option(
        "--columns", metavar="LIST", help="Each column's meaning, such as point,east,north,up."
    ),
    click.option(
        "--sigma-unit",
        type=click.Choice(list(METRES_PER_UNIT)),
        help="Unit of standard deviations whose header has none.",
    ),
    table_reading,
)

ANALYSIS_KEYWORDS = (
    *("error_rate", "alpha", "miss_cost"),
    *("datum", "reference", "exclude", "defect", "identify"),
    *("variance", "dof", "sigma", "sigma_scale", "extra_sigma"),
)
analysis = group(
    click.option(
        "--error-rate", type=float, metavar="P0", help="Acceptable Bayes error.  [default: 0.05]"
    ),
    click.option("--alpha", type=float, help="Level of the t- and F-tests.  [default: 0.05]"),
    click.option(
        "--miss-cost", type=float, help="False alarms that a missed movement costs.  [default: 1]"
    ),
    click.option(
        "--datum",
        type=click.Choice(["auto", "given", "centroid", "stable"]),
        help="[default: auto]",
    ),
    click.option("--reference", metavar="A,B,R*", help="The points built to be stable."),
    click.option("--exclude", metavar="A,B,T*", help="Points to leave out."),
    click.option(
        "--defect", metavar="N|NAMES", help="Open datum parameters, such as 3 or shifts,rotation."
    ),
    click.option(
        "--identify",
        type=click.Choice(["posterior", "hannover", "iwst"]),
        help="Search for the stable points.  [default: posterior]",
    ),
    click.option(
        "--variance",
        type=click.Choice(["auto", "pooled", "separate", "apriori"]),
        help="Use of the epochs' variance factors.  [default: auto]",
    ),
    click.option("--dof", metavar="F[,F]", help="Degrees of freedom, for all epochs or each."),
    click.option(
        "--sigma",
        metavar="LENGTH[,LENGTH]",
        help="One coordinate's standard deviation in files without any, such as 0.5mm.",
    ),
    click.option("--sigma-scale", type=float, help="Multiply all standard deviations."),
    click.option(
        "--extra-sigma", metavar="H[,V]", help="Centring error in each epoch, such as 1mm."
    ),
)

language = click.option("--lang", type=click.Choice(LANGUAGES), default="en", help="[default: en]")


def output(kinds: str) -> Decorator:
    """--format, -o and --lang, as the parameters `format`, `output` and `lang`."""
    return group(
        click.option(
            "--format",
            type=click.Choice(["table", "csv", "json"]),
            default="table",
            help="Of standard output.  [default: table]",
        ),
        click.option(
            "-o", "--output", type=FILE, multiple=True, help=f"Write a file: {kinds}. Repeatable."
        ),
        language,
    )


project = group(
    click.option(
        "--project", type=FILE, help="A TOML file with any of these options, limits and dates."
    ),
    click.option(
        "--fail-on",
        multiple=True,
        metavar="unstable|LEVEL",
        help="Exit with status 3 if a point moved, or reaches this level of a limit. Repeatable.",
    ),
)
