"""The catalogue in one language, and the terminal's sentences set for paper."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from deformon.language import text

# What a terminal spells in ASCII.
_SYMBOLS = {"P0": "P₀", "D0": "D₀", "alpha": "α", "<=": "≤", ">=": "≥", "p_moved": "p moved"}


class Wording:
    """`say("key")` is the catalogue's `report.key`; a key with a dot names its own table."""

    def __init__(self, lang: str, names: "pd.Index[str]") -> None:
        self.lang = lang
        # A point may be called D0, and must stay so.
        patterns = (rf"(?:^|\b|\s){spelling}(?:\b|\s|$)" for spelling in _SYMBOLS)
        self._symbols = {
            spelling: _SYMBOLS[spelling]
            for spelling, pattern in zip(_SYMBOLS, patterns, strict=True)
            if not names.str.contains(pattern).any()
        }

    def __call__(self, key: str, /, **values: Any) -> str:
        return text(key if "." in key else f"report.{key}", self.lang, **values)

    def typeset(self, sentence: str) -> str:
        """One of the sentences that the terminal shows too."""
        for spelling, symbol in self._symbols.items():
            sentence = re.sub(rf"(?<![!-'*-~]){spelling}(?![0-9A-Za-z_])", symbol, sentence)
        return sentence

    def joined(self, sentences: Iterable[str]) -> str:
        return self("sentence.separator").join(filter(None, sentences))

    def listed(self, words: Iterable[str]) -> str:
        return self("list.separator").join(words)

    def states(self, states: "pd.Series[Any]") -> "pd.Series[Any]":
        return states.astype("category").map(lambda state: self(f"state.{state}"), "ignore")

    def yes_or_no(self, truths: "pd.Series[Any]") -> "pd.Series[Any]":
        return truths.map({True: self("yes"), False: self("no")})
