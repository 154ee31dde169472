"""Refuse work that cannot fit in the machine's memory, before it starts to swap."""

import os

from deformon.errors import DeformonError


def check_memory(needed: float, work: str, remedy: str) -> None:
    """`needed` is in bytes. Windows has no `sysconf`, but fails an allocation at once."""
    if not hasattr(os, "sysconf"):
        return
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > installed:
        raise DeformonError(
            f"{work} needs about {needed / 1e9:.1f} GB of memory, and this machine has "
            f"{installed / 1e9:.1f} GB. {remedy}"
        )
