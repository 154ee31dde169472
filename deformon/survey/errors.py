"""The one exception that deformon raises. Like a note it is data: a code and its values."""

from collections.abc import Collection, Iterable
from functools import partial
from itertools import islice
from typing import Any

from deformon.language import Interface, Phrase


class DeformonError(ValueError):
    """Input that cannot be analysed. The message gives the file, place, cause and remedy.

    `code` names the cause, and `values` holds what the message is about. The wording is the
    catalogue's entry `error.<code>`. `str(error)` is English, and names Python's keywords.

    >>> error = DeformonError("choice", what="datum", value="'loose'", choices="'free'")
    >>> error.code, str(error)
    ('choice', "datum is 'loose'; choose one of 'free'.")
    """

    def __init__(self, code: str, /, **values: Any) -> None:
        super().__init__(code)
        self.code, self.values = code, values

    def worded(self, lang: str = "en", interface: Interface = "python") -> str:
        """The message in a language, with options spelled for an interface."""
        return Phrase(f"error.{self.code}", self.values).worded(lang, interface)

    def at(self, place: object) -> "DeformonError":
        """The same error, with its message led by the file or the place in which it arose."""
        return LocatedError(self, place)

    def __str__(self) -> str:
        return self.worded()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self.code, **self.values), ()


class LocatedError(DeformonError):
    """An error with its `place`. It keeps the code and the values of its cause."""

    def __init__(self, cause: DeformonError, place: object) -> None:
        super().__init__(cause.code, **cause.values)
        self.cause, self.place = cause, place

    def worded(self, lang: str = "en", interface: Interface = "python") -> str:
        return Phrase.of("error.at", place=self.place, cause=self.cause).worded(lang, interface)

    def __reduce__(self) -> tuple[Any, ...]:
        return LocatedError, (self.cause, self.place)


def listed(names: Iterable[object], most: int = 6) -> str:
    """Quote the first few names for a message.

    >>> listed(["A", "B", "C"], most=2)
    "'A', 'B', ..."
    """
    shown = [repr(str(name)) for name in islice(names, most + 1)]
    return ", ".join([*shown[:most], "..."] if len(shown) > most else shown)


def check_choice(what: object, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is none of the choices. `what` is an `Option`, a `Phrase` or a name."""
    if not isinstance(value, str) or value not in choices:
        raise DeformonError("choice", what=what, value=repr(value), choices=listed(choices, 20))
