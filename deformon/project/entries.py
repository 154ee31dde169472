"""The values of a project file, each able to say what is wrong with it and where."""

import datetime as dt
import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deformon.survey.errors import DeformonError, listed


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

    def wrong(self, expected: str) -> DeformonError:
        shown = "a table" if isinstance(self.value, dict) else repr(self.value)[:60]
        return DeformonError(f"{self.place} is {shown}; give {expected}.")

    def table(
        self, known: Collection[str] | None = None, required: Collection[str] = ()
    ) -> dict[str, "Entry"]:
        """A table's entries. `known` keys may be spelled with - for _, as options are."""
        if not isinstance(self.value, dict):
            raise self.wrong(f"a table, such as [{self.key}]")
        entries: dict[str, Entry] = {}
        for written, value in self.value.items():
            entry = Entry(value, self.path, f"{self.key}.{written}".removeprefix("."))
            key = written if known is None else written.replace("-", "_")
            if known is not None and key not in known:
                from difflib import get_close_matches

                meant = get_close_matches(key, known, 1, cutoff=0.75)
                remedy = f"Did you mean {meant[0]}?" if meant else f"Use {listed(known, 40)}."
                if self.key and not meant:
                    remedy += " Options belong above the first [table]."
                raise DeformonError(f"{entry.place} is no known key. {remedy}")
            if key in entries:
                raise DeformonError(f"{entry.place} is given twice. Keep one line.")
            entries[key] = entry
        if missing := [key for key in required if key not in entries]:
            raise DeformonError(f"{self.place} lacks `{missing[0]}`. Add that line.")
        return entries

    def items(self) -> list["Entry"]:
        """A list's entries; a single value counts as a list of one."""
        if not isinstance(self.value, list):
            return [self]
        return [Entry(v, self.path, f"{self.key}[{i}]") for i, v in enumerate(self.value, 1)]

    def text(self) -> str:
        """Text, or a whole number as text, for points and sheets are often numbered."""
        if type(self.value) not in (str, int) or not str(self.value).strip():
            raise self.wrong("text in quotes")
        return str(self.value)

    def texts(self) -> list[str]:
        """A list, or one text with commas as on the command line."""
        if isinstance(self.value, str):
            return [word.strip() for word in self.text().split(",") if word.strip()]
        return [item.text() for item in self.items()]

    def choice(self, choices: Collection[str]) -> str:
        if self.text() not in choices:
            raise self.wrong(f"one of {listed(choices, 20)}")
        return self.text()

    def number(self) -> float:
        if type(self.value) not in (int, float) or not math.isfinite(self.value):
            raise self.wrong("a number, without quotes")
        return float(self.value)

    def numbers_or_texts(self) -> Any:
        """What may differ by epoch or axis: a value, or a list of them."""
        if any(type(item.value) not in (str, int, float) for item in self.items()):
            raise self.wrong("a number, text in quotes, or a list of them")
        return self.value

    def date(self) -> dt.datetime:
        """A time with a zone becomes UTC, as in the epochs."""
        try:
            moment = dt.datetime.fromisoformat(str(self.value))
        except ValueError:
            raise self.wrong("a date such as 2026-03-14 or 2026-03-14 08:30:00") from None
        return moment.astimezone(dt.UTC).replace(tzinfo=None) if moment.tzinfo else moment

    def paths(self) -> tuple[Path, ...]:
        """Relative to the project file."""
        return tuple(self.path.parent / item.text() for item in self.items())
