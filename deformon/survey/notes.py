"""Notes are data, so that the terminal, JSON and each language's report show the same ones."""

from dataclasses import dataclass, field
from typing import Any

from deformon.language import Phrase, text


@dataclass(frozen=True)
class Note:
    """Something that changes how a result is read. Its wording is catalogue entry `note.<code>`."""

    code: str
    values: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def about(cls, code: str, points: Any, /, **values: Any) -> "Note":
        """A note on the points in an index or array; its wording gets `points` and `count`."""
        return cls(code, {"points": points.tolist(), "count": len(points), **values})

    def in_language(self, lang: str) -> str:
        """The wording for the terminal, JSON and the reports."""
        return text(f"note.{self.code}", lang, **self.values)

    @property
    def message(self) -> str:
        """The wording in English, which names Python's keywords."""
        return str(Phrase(f"note.{self.code}", self.values))

    def __str__(self) -> str:
        return self.message
