"""How an option is declared, and how a function's keywords follow from the declaration."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ParamSpec, Self, TypeVar

from deformon.language import Option, Phrase
from deformon.options.kinds import Choice, Kind, is_empty
from deformon.survey.errors import DeformonError, listed

_Arguments = ParamSpec("_Arguments")
_Returned = TypeVar("_Returned")


@dataclass(frozen=True)
class Declaration:
    """All that an interface needs to know of one option."""

    kind: Kind
    help: str
    default: Any = None
    placeholder: str = ""
    """What stands for the value in `--help`; a choice shows its words instead."""
    repeatable: bool = False
    """Whether the command line takes the option several times."""

    @property
    def shown_value(self) -> str:
        return "|".join(self.kind.words) if isinstance(self.kind, Choice) else self.placeholder

    @property
    def shown_default(self) -> str:
        """Empty where the option does nothing unless it is given."""
        if self.default in (None, ()):
            return ""
        return self.default if isinstance(self.default, str) else f"{self.default:g}"


def option(kind: Kind, help: str, default: Any = None, placeholder: str = "", **more: Any) -> Any:
    """A field of an `Options` class."""
    declaration = Declaration(kind, help, default, placeholder, **more)
    return field(default=default, metadata={"declaration": declaration})


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options with their values. Each field is made by `option`."""

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        return {each.name: each.metadata["declaration"] for each in fields(cls)}

    @classmethod
    def of(cls, given: Mapping[str, Any], stored: Mapping[str, Any] = {}) -> Self:
        """Check the `given` values. Where one is absent or None, a project's `stored` one counts.

        Both mappings may hold other names too.
        """
        values = {}
        for name, declared in cls.declarations().items():
            if given.get(name) is None:
                values[name] = stored.get(name, declared.default)
            elif not is_empty(given[name], declared.kind):
                values[name] = declared.kind(given[name], Option(name))
        return cls(**values)


class UnknownKeywordError(DeformonError, TypeError):
    """Python's own error for a misspelt keyword is a `TypeError`, so this is one too."""


def takes(
    *groups: type[Options],
) -> Callable[[Callable[_Arguments, _Returned]], Callable[_Arguments, _Returned]]:
    """Mark a public function whose keywords are these groups' options.

    Its docstring gains their descriptions, and a misspelt keyword is told its right spelling.
    """

    def decorate(function: Callable[_Arguments, _Returned]) -> Callable[_Arguments, _Returned]:
        keywords = list(inspect.signature(function).parameters)

        @functools.wraps(function)
        def checked(*arguments: _Arguments.args, **given: _Arguments.kwargs) -> _Returned:
            for name in given.keys() - keywords:
                remedy = nearest(name, keywords)
                raise UnknownKeywordError(
                    "unknown_keyword", function=function.__name__, keyword=name, remedy=remedy
                )
            return function(*arguments, **given)

        entries = [
            _described(name, declared)
            for group in groups
            for name, declared in group.declarations().items()
        ]
        heading = "Options. One that is None has the project's value, or else its default."
        checked.__doc__ = "\n".join([inspect.getdoc(function) or "", "", heading, "", *entries])
        return checked

    return decorate


def nearest(word: str, known: list[str]) -> Phrase:
    """The remedy for a word that is not known: the one that was meant, or else all of them."""
    from difflib import get_close_matches

    if meant := get_close_matches(word, known, 1, cutoff=0.75):
        return Phrase.of("error.did_you_mean", word=meant[0])
    return Phrase.of("error.use_one_of", words=listed(known, 40))


def _described(name: str, declared: Declaration) -> str:
    words = f" ({declared.shown_value})" * isinstance(declared.kind, Choice)
    default = f" Default: {declared.shown_default}." * bool(declared.shown_default)
    return textwrap.fill(f"{name}{words}: {declared.help}{default}", 92, subsequent_indent="    ")
