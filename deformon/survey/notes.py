"""Notes are data, so that the terminal, JSON and each language's report show the same ones."""

from dataclasses import dataclass, field
from typing import Any

from deformon.language import Phrase, text


@dataclass(frozen=True)
class Note:
    """A remark that changes how a result is to be read, such as an assumption that was made.

    Its wording is the catalogue's entry `note.<code>`, filled in with `values`. Those are written
    to JSON as they are, so they must be plain data.
    """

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
