"""The one exception that deformon raises, and helpers that keep its messages alike."""

from collections.abc import Collection, Iterable
from itertools import islice


class DeformonError(ValueError):
    """Input that cannot be analysed. The message gives the file, place, cause and remedy."""


def listed(names: Iterable[object], most: int = 6) -> str:
    """Quote the first few names for a message.

    >>> listed(["A", "B", "C"], most=2)
    "'A', 'B', ..."
    """
    shown = [repr(str(name)) for name in islice(names, most + 1)]
    return ", ".join([*shown[:most], "..."] if len(shown) > most else shown)


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of an option's choices."""
    if value not in choices:
        raise DeformonError(f"{option} is {value!r}; choose one of {listed(choices, 20)}.")
