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
        raise DeformonError(f"{path}: the ending chooses the format; use one of {endings}.")
    if not path.parent.is_dir():
        raise DeformonError(f"{path}: the folder does not exist. Create it or choose another.")
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise DeformonError(f"{path}: this is one of the inputs. Choose another name.")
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
        raise DeformonError(
            f"{path}: cannot be written ({error.strerror}). Close it in other programs, "
            "or choose another place."
        ) from None
