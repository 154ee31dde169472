"""Every sentence and label that a user reads, by key and language.

A language is a folder of TOML files under `catalogues/`. An entry is a `str.format` template,
or a table with `one` and `other`, which the value `count` chooses between.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from deformon.errors import check_choice

_CATALOGUES = Path(__file__).parent / "catalogues"
LANGUAGES = tuple(sorted(folder.name for folder in _CATALOGUES.iterdir() if folder.is_dir()))
_MOST_NAMES = 12


@cache
def catalogue(lang: str) -> dict[str, Any]:
    """All entries of a language, by `table.key`."""
    check_choice("--lang", lang, LANGUAGES)
    return {
        f"{table}.{key}": entry
        for file in sorted((_CATALOGUES / lang).glob("*.toml"))
        for table, entries in tomllib.loads(file.read_text(encoding="utf-8")).items()
        for key, entry in entries.items()
    }


def text(key: str, lang: str = "en", /, **values: Any) -> str:
    """Fill in a catalogue entry. A list or tuple becomes an enumeration of bounded length.

    >>> text("list.more", names=("A", "B"), count=3)
    'A, B and 3 more'
    """
    entry = catalogue(lang)[key]
    template: str = entry
    if isinstance(entry, dict):
        template = entry["one" if values["count"] == 1 else "other"]
    return template.format_map(
        {
            name: _enumeration(value, lang) if isinstance(value, list | tuple) else value
            for name, value in values.items()
        }
    )


def _enumeration(names: list[Any] | tuple[Any, ...], lang: str) -> str:
    shown = text("list.separator", lang).join(map(str, names[:_MOST_NAMES]))
    if len(names) <= _MOST_NAMES:
        return shown
    return text("list.more", lang, names=shown, count=len(names) - _MOST_NAMES)
