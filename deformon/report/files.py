"""Output files appear whole or not at all, and never replace an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from deformon.survey.errors import DeformonError, listed


def check_output(path: Path, kinds: Iterable[str], inputs: Iterable[Path] = ()) -> str:
    """Refuse, before any work, a file that must not be written. Returns its kind, such as "csv"."""
    kind, kinds = path.suffix.lower().removeprefix("."), list(kinds)
    if kind not in kinds:
        endings = listed((f".{kind}" for kind in kinds), len(kinds))
        raise DeformonError("output_ending", file=path, endings=endings)
    if not path.parent.is_dir():
        raise DeformonError("output_folder", file=path)
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise DeformonError("output_is_input", file=path)
    return kind


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` only once it is complete."""
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        try:
            with partial.open("w+b") as stream:
                yield stream
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise DeformonError("output_unwritable", file=path, reason=error.strerror) from None
