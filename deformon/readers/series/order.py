"""The order of files that have no dates. That of a shell is the alphabet's, not that of time."""

import re
from pathlib import Path

import numpy as np

from deformon.project import natural_order
from deformon.readers.series.rows import TableRows
from deformon.readers.tables.titles import topics_of
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note


def in_order(parts: list[TableRows], files: list[Path]) -> list[TableRows]:
    """The parts as given; or by number, if a shell may have listed names that only count."""
    given = [*map(str, files)]
    # In most languages a shell sorts without regard to case and punctuation.
    collated = sorted(given, key=lambda name: re.sub(r"[\W_]", "", name).casefold())
    undated = all(np.isnat(part.dates).all() for part in parts)
    if len(parts) < 2 or len(files) < 2 or not undated or given not in (sorted(given), collated):
        return parts
    parts = sorted(parts, key=lambda part: natural_order(str(part.whole.source.files[0])))
    files = [*dict.fromkeys(part.whole.source.files[0] for part in parts)]
    initial = [*filter(_is_initial, files)]
    if _only_count(files[1:] if initial == files[:1] else files):
        return parts
    if len(files) > 2 or initial == files[1:]:
        raise DeformonError("series_order_open", files=listed(dict.fromkeys(initial + files), 4))
    note = Note("series_order_assumed", {"files": [*map(str, files)]})
    return [parts[0].having(note), *parts[1:]]


def _is_initial(file: Path) -> bool:
    return "initial" in topics_of(file.stem) or bool(re.search(r"(?i)base|before", file.stem))


def _only_count(files: list[Path]) -> bool:
    """Whether names differ only in numbers or single letters, with no year behind a month."""
    names = [str(file.with_suffix("")) for file in files]
    forms = {re.sub(r"\d+|(?<![^\W_])[A-Za-z](?![^\W_])", "0", name) for name in names}
    numbers = zip(*(re.findall(r"\d+", name) for name in names), strict=False)
    varying = [own for own in numbers if len(set(own)) > 1]
    return len(forms) <= 1 and not any(len(own[0]) == 4 for own in varying[1:])
