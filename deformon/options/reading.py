"""The options that tell the readers what a file leaves open."""

from dataclasses import dataclass

from deformon.options import kinds
from deformon.options.declaration import Options, option
from deformon.options.kinds import Choice
from deformon.survey.units import METRES_PER_UNIT


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    """What a user can tell the readers. Each fills in what a file leaves open."""

    axes: str | None = option(
        Choice(("ne", "en")), "What bare x and y mean: ne if x is north, en if x is east."
    )
    crs: str | None = option(
        kinds.text,
        "The coordinate system of files that state none, such as EPSG:4547.",
        None,
        "CRS",
    )
    columns: str | tuple[str, ...] | None = option(
        kinds.text_or_names, "What each column holds, such as point,east,north,up.", None, "LIST"
    )
    sigma_unit: str | None = option(
        Choice(tuple(METRES_PER_UNIT)), "The unit of standard deviations whose title has none."
    )
    sheet: str | None = option(kinds.text, "The sheet of a workbook.", None, "NAME")
    encoding: str | None = option(
        kinds.text, "The encoding of a text file, such as gbk or cp1252.", None, "NAME"
    )
    date_order: str | None = option(
        Choice(("dmy", "mdy", "ymd")), "For dates such as 03/04/2026, which are otherwise refused."
    )


@dataclass(frozen=True, kw_only=True)
class SeriesReadOptions(ReadOptions):
    """The same for tables of many epochs."""

    values: str | None = option(
        kinds.text,
        "What numbers are whose titles do not say: mm, increment_mm, cumulative_along_mm, up.",
        None,
        "WORDS",
    )
    positive: str | None = option(
        Choice(("up", "down")), "Which way a table's vertical changes count as positive."
    )
