"""What the `#` lines of an epoch file state: date, datum, degrees of freedom and the like."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias
from urllib.parse import unquote

from deformon.language import LANGUAGES, Phrase
from deformon.readers.tables import vocabulary
from deformon.readers.tables.dates import is_date
from deformon.readers.tables.grid import Origin
from deformon.readers.tables.prose import stated_dates, stated_unit
from deformon.readers.tables.titles import by_word, squeezed
from deformon.survey.epoch_format import FORMAT_VERSION
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note

_KEYS = by_word(vocabulary.FACTS)


@dataclass(frozen=True)
class Fact:
    """The value of one line, and the start of a message about it."""

    text: str
    place: Phrase | str = field(hash=False)

    def number(self) -> float:
        try:
            return float(self.text.replace(",", "."))
        except ValueError:
            raise self.wrong(Phrase.of("error.fact_number")) from None

    def choice(self, *choices: str) -> str:
        if self.text.lower() not in choices:
            raise self.wrong(Phrase.of("error.fact_choice", choices=listed(choices)))
        return self.text.lower()

    def wrong(self, expected: Phrase) -> DeformonError:
        return DeformonError("fact_wrong", place=self.place, text=self.text[:60], expected=expected)


Facts: TypeAlias = Mapping[str, Fact]


def find_facts(
    origin: Origin, comments: Mapping[int, str], titles: Mapping[int, str], prose: Mapping[int, str]
) -> Facts:
    """The `# key: value` lines by key, the unit in the `titles`, and the dates in all `prose`."""
    facts: dict[str, Fact] = {}
    for line, comment in comments.items():
        # A spreadsheet pads these lines with separators, and may quote them.
        comment = comment.rstrip(",;\t ")
        if comment.startswith('"'):
            comment = comment[1:].removesuffix('"').replace('""', '"')
        if not (match := re.fullmatch(r"#+([^:：=]{1,40})[:：=][\s,;]*(.+)", comment)):
            continue
        fact = Fact(match[2].strip(), origin.place(line))
        key = _key(match[1].strip(), fact)
        if key == "note":
            key = f"note {line}"
        if key and facts.setdefault(key, fact).text != fact.text:
            raise DeformonError("fact_repeated", place=fact.place, key=key)
    for key, value, line in (*stated_unit(titles), *stated_dates(prose)):
        facts.setdefault(key, Fact(value, origin.place(line)))
    if "version" in facts and facts["version"].number() != FORMAT_VERSION:
        raise DeformonError(
            "fact_version_newer",
            place=facts["version"].place,
            version=facts["version"].text,
            supported=FORMAT_VERSION,
        )
    return facts


def epoch_keywords(facts: Facts) -> dict[str, Any]:
    """The facts that `Epoch` takes as they are."""
    keywords: dict[str, Any] = {key: facts[key].text for key in ("defect", "crs") if key in facts}
    keywords |= {key: facts[key].number() for key in ("dof", "variance_factor") if key in facts}
    if "datum" in facts:
        keywords["datum"] = facts["datum"].choice("free", "fixed")
    if "gnss" in facts:
        keywords["gnss"] = facts["gnss"].choice("yes", "no", "true", "false") in ("yes", "true")
    return keywords


def kept_notes(facts: Facts) -> list[Note]:
    """The notes of the reader of the file that this one was converted from."""
    notes = []
    for fact in (fact for key, fact in facts.items() if key.startswith("note ")):
        code, _, values = fact.text.partition(" ")
        try:
            notes.append(Note(code, json.loads(unquote(values))))
            for lang in LANGUAGES:
                notes[-1].in_language(lang)
        except (ValueError, LookupError, TypeError, RecursionError):
            raise fact.wrong(Phrase.of("error.fact_note")) from None
    return notes


def _key(written: str, fact: Fact) -> str | None:
    word = squeezed(written)
    if word == "datum" and is_date(fact.text):  # German for date
        return "date"
    if word not in _KEYS and len(word) > 4:
        from difflib import get_close_matches

        meant = get_close_matches(word, ["variancefactor", "defect", "sigma0"], 1, cutoff=0.9)
        if meant:
            raise DeformonError(
                "fact_key_unknown", place=fact.place, key=written, meant=_KEYS[meant[0]]
            )
    return _KEYS.get(word)
