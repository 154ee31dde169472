"""The values of a project file, each able to say what is wrong with it and where."""

import datetime as dt
import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deformon.language import Phrase
from deformon.options import kinds
from deformon.options.declaration import nearest
from deformon.survey.errors import DeformonError


@dataclass(frozen=True)
class Entry:
    value: Any
    path: Path
    key: str = ""
    """The way to it from the top of the file, such as groups.crest.bearing."""

    @property
    def place(self) -> str:
        """The start of a message."""
        return f"{self.path}: {self.key}"

    def wrong(self, remedy: Phrase) -> DeformonError:
        return kinds.wrong(self.place, self.value, remedy)

    def table(
        self, known: Collection[str] | None = None, required: Collection[str] = ()
    ) -> dict[str, "Entry"]:
        """A table's entries. `known` keys may be spelled with - for _, as options are."""
        if not isinstance(self.value, dict):
            raise self.wrong(Phrase.of("error.give_table", key=self.key))
        entries: dict[str, Entry] = {}
        for written, value in self.value.items():
            entry = Entry(value, self.path, f"{self.key}.{written}".removeprefix("."))
            key = written if known is None else written.replace("-", "_")
            if known is not None and key not in known:
                remedy = nearest(key, list(known))
                if self.key and "words" in remedy.values:
                    remedy = Phrase.of("error.options_go_first", remedy=remedy)
                raise DeformonError("project_unknown_key", place=entry.place, remedy=remedy)
            if key in entries:
                raise DeformonError("project_key_twice", place=entry.place)
            entries[key] = entry
        if missing := [key for key in required if key not in entries]:
            raise DeformonError("project_key_missing", place=self.place, key=missing[0])
        return entries

    def items(self) -> list["Entry"]:
        """A list's entries; a single value counts as a list of one."""
        if not isinstance(self.value, list):
            return [self]
        return [Entry(v, self.path, f"{self.key}[{i}]") for i, v in enumerate(self.value, 1)]

    def read(self, kind: kinds.Kind) -> Any:
        """The value as an option of that kind. Paths start from the project file's folder."""
        if isinstance(self.value, dict) and kind in (kinds.names, kinds.defect):
            raise self.wrong(Phrase("error.give_text"))  # or its keys would pass for the names
        try:
            value = kind(self.value, self.key)
        except DeformonError as error:
            raise error.at(self.path) from None
        return tuple(self.path.parent / path for path in value) if kind is kinds.paths else value

    def text(self) -> str:
        return kinds.text(self.value, self.place)

    def number(self) -> float:
        if type(self.value) not in (int, float) or not math.isfinite(self.value):
            raise self.wrong(Phrase("error.give_bare_number"))
        return float(self.value)

    def date(self) -> dt.datetime:
        """A time with a zone becomes UTC, as in the epochs."""
        try:
            moment = dt.datetime.fromisoformat(str(self.value))
            return moment.astimezone(dt.UTC).replace(tzinfo=None) if moment.tzinfo else moment
        except (ValueError, OverflowError):
            raise self.wrong(Phrase("error.give_date")) from None
