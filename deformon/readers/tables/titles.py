"""What a column's title says, in the words of `vocabulary`."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from deformon.readers.tables import vocabulary

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def by_word(entries: Mapping[str, str]) -> dict[str, str]:
    """Turn a part of the vocabulary round: from each word to what it means."""
    return {word: meaning for meaning, words in entries.items() for word in words.split()}


_AXES = by_word(vocabulary.AXES)
_PRECISION = by_word(vocabulary.PRECISION)
_TITLES = by_word(vocabulary.TITLES)
_UNITS = by_word(vocabulary.UNITS)
_FILLERS = sorted(vocabulary.FILLERS.split(), key=len, reverse=True)
_HORIZONTAL = vocabulary.HORIZONTAL.split()
_CHANGES = {"change", "settlement", "heave", "cumulative", "increment"}
_TOTALS = vocabulary.TOTALS.split()
_BARE = ("x", "y", "z")
_SIGNS = {"'": "ft", "′": "ft", '"': "in", "″": "in", "′′": "in"}


def _pattern(word: str) -> str:
    """A short word stands alone: "rate" is a part of "accurate", and BS1 is the name of a point."""
    if max(word) >= "а" or (len(word) > 5 and "_" not in word):
        return word
    numbered = r"|[-_ ]?\d" * (len(word) < 4)
    return f"(?<![a-zà-ž]){word.replace('_', '[ _/-]?')}(?![a-zà-ž]{numbered})"


_TOPICS = {word.replace("_", ""): topic for word, topic in by_word(vocabulary.TOPICS).items()}
# A length by anything is a rate, as mm/d and mm/mois are, unless it spells out a date.
_BY_TIME = r"(?<![a-z/])[cm]m ?/(?!dd|yy|jj|aa|tt)[^\W\d]+"
_WORDS = sorted(by_word(vocabulary.TOPICS), key=len, reverse=True)
_TOPIC = re.compile("|".join([_BY_TIME, *map(_pattern, _WORDS)]))


@dataclass(frozen=True)
class Meaning:
    """A title, understood.

    kind: "coordinate", a key of `vocabulary.PRECISION` or `vocabulary.TITLES`, or "" if unknown.
    axes: those that it is about.
    letter: the x, y or z that a title such as "X (north)" ties to its axis.
    word: the title without its unit, squeezed.
    confidence: the level of a precision that is not one sigma, such as 0.95.
    quantity: what a column of no kind holds: a "reading"; a "cumulative" change, an "increment" or
        a "change" of either sort; an "initial" or "previous" value; a "rate", "load" or "other".
    topics: the keys of `vocabulary.TOPICS` that the title speaks of; "up" if it counts upwards.
    rest: what is left of such a title beside its known words, such as the name of a point.
    given: it comes from `--columns`.
    """

    kind: str = ""
    axes: tuple[str, ...] = ()
    unit: str | None = None
    letter: str | None = None
    word: str = ""
    confidence: float | None = None
    geocentric: bool = False
    quantity: str = ""
    topics: frozenset[str] = frozenset()
    rest: str = ""
    given: bool = False

    @property
    def vague(self) -> bool:
        """Whether it is a title such as "No.", which may stand over names or over row numbers."""
        return self.word in vocabulary.NAME_OR_SERIAL.split()

    @property
    def aside(self) -> bool:
        """Whether it is known to be no coordinate or precision of this survey."""
        return self.quantity not in ("", "reading")


@lru_cache(maxsize=4096)
def squeezed(text: str) -> str:
    """Text as the vocabulary spells it.

    >>> squeezed("Höhe ü. NN")
    'hoeheuenn'
    """
    return re.sub(r"[^\w°]|_", "", _folded(text))


@lru_cache(maxsize=4096)
def unit_of(text: str) -> str | None:
    """The unit that a cell such as "[mm]" or "m²" consists of. A square is left out."""
    if re.fullmatch(r"\W*°\s*['′].*", text):
        return "dms"
    word = squeezed(text).removesuffix("2")
    sign = _SIGNS.get(text.strip("[]()（） "))
    return sign or _UNITS.get(word) or _UNITS.get(word.removeprefix("in"))


@lru_cache(maxsize=4096)
def meaning_of(title: str, group: str = "") -> Meaning:
    """Understand a title, which may stand under the title of a group of columns.

    >>> meaning = meaning_of("SD Easting [mm]")
    >>> meaning.kind, meaning.axes, meaning.unit
    ('sigma', ('east',), 'mm')
    """
    own = _meaning(title[:100])
    if not group or own.kind not in ("", "coordinate", *vocabulary.PRECISION):
        return own
    above = Meaning(unit=unit_of(group)) if unit_of(group) else _meaning(group[:100])
    if above.aside and not above.rest:  # X and Y under "Displacement"
        whole = _with_quantity(own, _without_unit(_folded(f"{title} {group}"))[0])
        axes = own.axes if own.kind == "coordinate" else whole.axes
        return replace(whole, kind="", axes=axes, unit=own.unit or above.unit)
    joined = _meaning(above.word + own.word) if above.kind or not own.kind else Meaning()
    # Metres from a neighbour's group would pass by the check on sigmas that state no unit.
    unit = above.unit if joined.kind or above.unit != "m" or own.kind == "coordinate" else None
    return replace(
        joined if joined.kind else own,
        unit=own.unit or unit,
        confidence=own.confidence or above.confidence,
        geocentric=own.geocentric or above.geocentric,
    )


def hints_at(word: str, axis: str) -> bool:
    """Whether a title that is not understood holds a word for an axis, as "Height NAP" does."""
    words = vocabulary.AXES[axis].split()
    return any(known in word for known in words if len(known) > (3 if known.isascii() else 1))


def is_total(label: str) -> bool:
    """Whether a row or a column sums up the points: "Mean", "Max. settlement", 平均沉降量."""
    first = squeezed(re.split(r"[\s(（]", label)[0])
    chinese = any(first.startswith(word) for word in _TOTALS if not word.isascii())
    return chinese or squeezed(label) in _TOTALS or (first in _TOTALS and bool(topics_of(label)))


@lru_cache(maxsize=4096)
def topics_of(text: str) -> frozenset[str]:
    """The keys of `vocabulary.TOPICS` whose words are in a text.

    >>> sorted(topics_of("累计沉降量(mm)")), sorted(topics_of("Water level"))
    (['cumulative', 'settlement'], ['load'])
    """
    words = [re.sub("[ _/-]", "", word) for word in _TOPIC.findall(_folded(text))]
    # A phrase such as 本次沉降 holds another word.
    words += [w[2:4] for w in words if _TOPICS.get(w) == "increment" and w[2:4] in _TOPICS]
    return frozenset(_TOPICS.get(word, "rate") for word in words)


def without_topics(text: str, *keys: str) -> str:
    """A title without its words for these topics."""
    if not topics_of(text) & {*keys}:
        return text
    return _TOPIC.sub(lambda word: "" if topics_of(word[0]) & {*keys} else word[0], _folded(text))


def _with_quantity(found: Meaning, text: str) -> Meaning:
    """What a title that names no coordinate or precision says: "ΔX", "Höhe alt", 累计沉降."""
    text = re.sub(r"^[dδ][_ ]?(?=([xyzhenu]|east|north|up|along|height)\W*$)", "delta ", text)
    topics, rest = topics_of(text), squeezed(_TOPIC.sub("", text))
    for filler in (*_FILLERS, "量", "观测", "survey"):
        rest = rest.replace(filler, "")
    if topics <= {"period"}:
        return replace(found, rest=found.word)
    axis = (_axis(rest) or [""])[0]
    if axis in ("up", "z") and rest not in ("vertical", "垂直", "竖向"):
        topics |= {"up"}
    rest = "" if axis else rest
    axis = axis or ("up" if topics & {"settlement", "heave"} else "along" * ("along" in topics))
    order = ["load", "other", "rate", "increment"]
    if not topics & _CHANGES:
        quantity = next((t for t in (*order, "initial", "previous") if t in topics), "reading")
    else:
        usual = "cumulative" if topics & {"cumulative", "initial"} else "change"
        quantity = next(
            (t for t in order if t in topics), "other" * ("previous" in topics) or usual
        )
    return replace(found, quantity=quantity, topics=topics, rest=rest, axes=(axis,) * bool(axis))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().translate(_UMLAUTS)


def _meaning(title: str) -> Meaning:
    text, confidence = _folded(title), None
    if level := re.search(r"([1-9]\d(?:\.\d+)?) ?%", text):
        text, confidence = text.replace(level[0], ""), float(level[1]) / 100
    squared = re.search(r"m\^?2\W*$", text)
    text, unit = _without_unit(text)
    word = bare = squeezed(text)
    for marker in vocabulary.GEOCENTRIC.split():
        bare = bare.replace(marker, "")
    found = Meaning(unit=unit, word=word, confidence=confidence, geocentric=bare != word)
    if word in _TITLES:
        return replace(found, kind=_TITLES[word])
    for filler in _FILLERS:
        bare = bare.replace(filler, "")
    if bare in _TITLES:
        return replace(found, kind=_TITLES[bare])
    if axis := _axis(bare):
        return replace(found, kind="coordinate", axes=axis[:1], letter=axis[1])
    if precision := _precision(bare):
        kind, axes = precision
        if kind == "sigma" and squared and unit:  # "sxy [mm²]"
            kind = "covariance" if len(axes) == 2 else "variance"
        return replace(found, kind=kind, axes=axes)
    return _with_quantity(found, text)


def _without_unit(text: str) -> tuple[str, str | None]:
    """Take a unit from brackets, or from the end of the title."""
    for pattern in (
        r"[(\[【]([^()\[\]]+)[)\]】]",
        r"(?<=.)[\s_/,]+(?:in[\s_])?(us[\s_-]?ft)\s*$",
        r"(?<=.)[\s_/,]+(?:in[\s_])?([^\s_/,]+)\s*$",
        r"(?<=[^\x00-\x7f])([a-z]{2})$",
    ):
        for match in re.finditer(pattern, text):
            if unit := unit_of(match[1]):
                return text[: match.start()] + text[match.end() :], unit
    return text, None


def _axis(word: str) -> tuple[str, str | None] | None:
    """An axis, named once ("north") or twice ("北X", "Height H"), and its letter."""
    if word in _AXES:
        return _AXES[word], None
    if word == "hz" or word.endswith("alt"):  # horizontal, and German for old
        return None
    for first, second in _halves(word):
        if first in _AXES and second in _AXES:
            named, other = sorted((_AXES[first], _AXES[second]), key=_BARE.__contains__)
            if named == other and first != second:
                return named, None
            if (named, other) == ("up", "z") or (
                named in ("east", "north") and other in ("x", "y")
            ):
                return named, other
    return None


def _precision(word: str) -> tuple[str, tuple[str, ...]] | None:
    if _PRECISION.get(word) and word not in ("s", "m", "r", "c"):
        return _PRECISION[word], ()
    for first, second in _halves(word):
        # One letter counts only in front: "sx" is a sigma, but "xs" may be anything.
        is_word = len(second) > 1 or not second.isascii()
        for marker, rest in ((first, second), (second, first))[: 1 + is_word]:
            if not (kind := _PRECISION.get(marker)):
                continue
            pairs = [(_AXES[a], _AXES[b]) for a, b in _halves(rest) if a in _AXES and b in _AXES]
            axis = _axis(rest)
            if pairs and kind in ("correlation", "covariance", "cofactor"):
                return kind, pairs[0]
            if axis and kind in ("sigma", "variance", "cofactor"):
                return kind, axis[:1]
            if kind == "sigma" and rest in _HORIZONTAL:
                return "sd_position", ()
            if kind == "sigma" and pairs and len(set(pairs[0])) == 2:
                return kind, pairs[0]
    # "高程中误差Mh" says the same thing twice.
    twice = re.fullmatch(r"(.*[^\x00-\x7f])([a-z]+)", word)
    return _precision(twice[2]) if twice and _precision(twice[1]) else None


def _halves(word: str) -> list[tuple[str, str]]:
    return [(word[:cut], word[cut:]) for cut in range(1, len(word))]
