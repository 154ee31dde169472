"""What a user can tell the readers about a file."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_epoch`. Each fills in what a file leaves open."""

    axes: str | None = None
    crs: str | None = None
    columns: str | Sequence[str] | None = None
    sigma_unit: str | None = None
    sheet: str | None = None
    encoding: str | None = None
