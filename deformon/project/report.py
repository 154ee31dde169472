"""What a project's [report] table, or Python's `title_block`, gives to a document."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from deformon.language import Phrase
from deformon.options import kinds
from deformon.project.entries import Entry
from deformon.survey.errors import check_choice

FACTS = ("site", "client", "number", "instrument", "weather", "works", "standard")
ROLES = ("observed_by", "computed_by", "checked_by", "approved_by")
TEXTS = ("assessment", "recommendations")
"""Each is a text whose lines are paragraphs, or a list of paragraphs."""
TITLE_BLOCK = ("title", *FACTS, *ROLES, *TEXTS, "fields", "logo")


def read_title_block(report: Entry | None) -> dict[str, Any]:
    """The entries that are not empty. A logo's path starts from the project file's folder."""
    block: dict[str, Any] = {}
    for key, entry in (report.table(TITLE_BLOCK) if report else {}).items():
        if entry.value == "":
            continue
        if key == "logo":
            block[key] = entry.path.parent / entry.text()
        elif key == "fields":
            block[key] = {label: _text(own) for label, own in entry.table().items()}
        else:
            block[key] = "\n".join(map(_text, entry.items())) if key in TEXTS else entry.text()
    return block


def checked_title_block(given: Mapping[str, Any]) -> dict[str, Any]:
    """A title block from Python, in the form that `read_title_block` gives."""
    block: dict[str, Any] = {}
    for key, value in given.items():
        check_choice(Phrase.of("error.report_title_key"), key, TITLE_BLOCK)
        if not value:
            continue
        if key == "logo":
            block[key] = Path(kinds.text(value, key))
        elif key == "fields":
            if not isinstance(value, Mapping):
                raise kinds.wrong(key, value, Phrase.of("error.report_give_fields"))
            block[key] = {str(label): str(words) for label, words in value.items()}
        else:
            several = key in TEXTS and isinstance(value, list | tuple)
            block[key] = "\n".join(map(str, value)) if several else str(value)
    return block


def _text(entry: Entry) -> str:
    """A field may hold a number, such as a depth, or be left empty."""
    return str(entry.value) if entry.value == "" or type(entry.value) is float else entry.text()
