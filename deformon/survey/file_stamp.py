"""Detect that an input file has changed between its reading and the report on it."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from deformon.survey.errors import DeformonError


@dataclass(frozen=True)
class FileStamp:
    """A file's size and time of modification at the moment when it was read.

    Hashing every input as it is read would slow every analysis, and only reports need the hash.
    So it is computed later, and the stamp shows whether the content is still the same.
    """

    path: Path = field(compare=False)
    absolute: Path
    """The path by which to find the file again, since the working folder may change."""
    state: tuple[int, int] | None
    """Its size in bytes and its time of modification in ns; None if it is missing or a pipe."""

    @classmethod
    def of(cls, path: Path) -> "FileStamp":
        status = path.stat() if path.is_file() else None
        return cls(path, path.absolute(), status and (status.st_size, status.st_mtime_ns))

    def checksum(self) -> str | None:
        """The file's SHA-256 in hexadecimal; None if it is gone or was a pipe.

        It is an error if the file has changed since the stamp was taken.
        """
        now = FileStamp.of(self.absolute)
        if not (self.state and now.state):
            return None
        if now != self:
            raise DeformonError("input_changed_since_read", file=self.path)
        with self.absolute.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
