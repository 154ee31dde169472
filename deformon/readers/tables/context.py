"""Titles that mean something only beside other titles, or above certain cells."""

import re
from dataclasses import replace
from itertools import product

from deformon.readers.tables import vocabulary
from deformon.readers.tables.table import Table
from deformon.readers.tables.titles import Meaning, meaning_of


def meanings_in_context(table: Table) -> tuple[Meaning, ...]:
    return _with_ref(table, _with_sigma_pairs(_with_letters(table.meanings)))


def _with_letters(meanings: tuple[Meaning, ...]) -> tuple[Meaning, ...]:
    """Read letters that mean something only as a set: R and H, B and L, an ellipse's E and F."""
    for letters in vocabulary.LETTER_SETS:
        words = {meaning.word for meaning in meanings}
        if not words >= letters.keys():
            continue
        others = [m for m in meanings if m.kind == "coordinate" and m.word not in letters]
        has_plan = sum(m.axes[0] not in ("up", "z") for m in others) > 1
        if has_plan == ("major" in letters.values()):
            meanings = tuple(_spelled_out(meaning, letters) for meaning in meanings)
    return meanings


def _with_sigma_pairs(meanings: tuple[Meaning, ...]) -> tuple[Meaning, ...]:
    """Read a standard deviation that is unknown alone, as sR or VRMS, along with its twin."""
    words = {meaning.word for meaning in meanings}
    unknown = [meaning.word for meaning in meanings if not meaning.kind]
    full: dict[str, Meaning] = {}
    for word, pair in product(unknown, vocabulary.SIGMA_PAIRS):
        forms = [word.removesuffix(letter) + "{}" for letter in pair if word.endswith(letter)]
        forms += ["{}" + word.removeprefix(letter) for letter in pair if word.startswith(letter)]
        for form in forms:
            twins = {form.format(k): meaning_of(form.format(axis)) for k, axis in pair.items()}
            kinds = {twin.kind for twin in twins.values()}
            if twins.keys() <= words and kinds <= {"sigma", "sd_position"}:
                full |= twins
    return tuple(
        replace(m, kind=full[m.word].kind, axes=full[m.word].axes) if m.word in full else m
        for m in meanings
    )


def _with_ref(table: Table, meanings: tuple[Meaning, ...]) -> tuple[Meaning, ...]:
    """A "Ref" that differs in each row is a point's name, not whether it is a reference point."""
    return tuple(
        replace(meaning, kind="point")
        if meaning.kind == "is_reference"
        and all(m.kind != "point" or m.vague for m in meanings)
        and len(set(cells := table.first_cells(column))) == len(cells) > 2
        else meaning
        for column, meaning in enumerate(meanings)
    )


def _spelled_out(meaning: Meaning, letters: dict[str, str]) -> Meaning:
    match = re.fullmatch(rf"(sd?|m|σ|)({'|'.join(letters)})", meaning.word)
    if not match:
        return meaning
    full = meaning_of(match[1] + letters[match[2]])
    return replace(meaning, kind=full.kind, axes=full.axes)
