"""Refuse work that cannot fit in the machine's memory, before it starts to swap."""

import os

from deformon.survey.errors import DeformonError


def check_memory(needed: float, work: object, remedy: object) -> None:
    """Refuse work whose `needed` bytes exceed the machine's physical memory.

    `work` and `remedy` are phrases for the message. Nothing is checked on Windows, which has no
    `sysconf`, and where too large an allocation fails at once.
    """
    if not hasattr(os, "sysconf"):
        return
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > installed:
        raise DeformonError(
            "memory", work=work, needed=needed / 1e9, installed=installed / 1e9, remedy=remedy
        )
