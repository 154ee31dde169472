"""The words for limited quantities, which a project may name itself."""

from collections.abc import Sequence

from deformon.language import catalogue, text


def direction_name(name: str, axes: Sequence[str], lang: str) -> str:
    """The usual directions are translated; others keep the project's own words."""
    key = "direction.measured" if name == "along" and name in axes else f"direction.{name}"
    return text(key, lang) if key in catalogue(lang) else name


def quantity_name(quantity: str, window: float, axes: Sequence[str], lang: str) -> str:
    """Such as "settlement", or "downstream rate over 7 d". A window of one day goes unsaid."""
    name = quantity.removesuffix("_rate")
    if f"quantity.{quantity}" in catalogue(lang) and name not in axes:
        words = text(f"quantity.{quantity}", lang)
    elif name in axes:
        words = text(f"limit.measured{quantity.removeprefix(name)}", lang)
    else:
        key = "limit.movement" if name == quantity else "limit.rate"
        words = text(key, lang, direction=direction_name(name, axes, lang))
    return over_window(words, window, lang)


def over_window(words: str, days: float, lang: str) -> str:
    if not days > 0 or days == 1:
        return words
    span = f"{days:.4g} d" if days > 1 else f"{days * 24:.3g} h"
    return text("limit.over_window", lang, quantity=words, span=span)
