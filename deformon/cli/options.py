"""Options that several commands share. Their names are the library's keywords."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from deformon.language import LANGUAGES
from deformon.units import METRES_PER_UNIT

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
