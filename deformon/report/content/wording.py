"""The words of a document, whose reader runs no program and need be no geodesist."""

import re
from typing import Any

import pandas as pd

from deformon.language import Phrase, catalogue
from deformon.report.wording import Wording
from deformon.results.result import Result
from deformon.survey.notes import Note

_WHOLE_CLAUSES = re.compile(r"(.*)(?:[.;] |[。；])", re.DOTALL)


class DocumentWording(Wording):
    """A monitoring mark has "moved", and only a reference point is "unstable". No option is named.

    An entry `document.<table>_<key>` takes the place of the terminal's `<table>.<key>`.
    """

    @classmethod
    def of(cls, result: Result, lang: str) -> "DocumentWording":
        return cls(lang, result.points.index, result.summary["reference_points"])

    def __call__(self, key: str, /, **values: Any) -> str:
        if (own := f"document.{key.replace('.', '_')}") in catalogue(self.lang):
            key = own
        words = super().__call__(key, **values)
        if "--" not in words:
            return words
        # Advice on options ends a text. It begins where two interfaces' spellings first differ.
        phrase = Phrase(key if "." in key else f"report.{key}", values)
        pairs = zip(phrase.worded(self.lang), phrase.worded(self.lang, "python"), strict=False)
        if (option := next((i for i, (a, b) in enumerate(pairs) if a != b), None)) is None:
            return words
        before = _WHOLE_CLAUSES.match(words[:option])
        return before[1] + super().__call__("full_stop") if before else ""

    def note(self, note: Note) -> str:
        """Empty if the note is only about options."""
        return self(f"note.{note.code}", **note.values)

    def states(self, states: "pd.Series[Any]") -> "pd.Series[Any]":
        """For verdicts that are indexed by their point."""
        findings = self.words("finding", states).astype(object)
        stability = self.words("state", states).astype(object)
        return findings.mask(states.index.isin(self.reference), stability.to_numpy())

    def decisions(self, states: "pd.Series[Any]", *, brief: bool = False) -> "pd.Series[Any]":
        return self.words("brief_decision" if brief else "decision", states)
