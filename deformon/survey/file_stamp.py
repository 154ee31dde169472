"""What tells whether an input file still is the one that was read."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from deformon.survey.errors import DeformonError


@dataclass(frozen=True)
class FileStamp:
    """A file at one moment. To hash every input as it is read would slow every analysis."""

    path: Path = field(compare=False)
    absolute: Path
    """For the working folder may change."""
    state: tuple[int, int] | None
    """Size and time of change; None if it is missing or a pipe."""

    @classmethod
    def of(cls, path: Path) -> "FileStamp":
        status = path.stat() if path.is_file() else None
        return cls(path, path.absolute(), status and (status.st_size, status.st_mtime_ns))

    def checksum(self) -> str | None:
        """The SHA-256 of what was read, if that can be read again."""
        now = FileStamp.of(self.absolute)
        if not (self.state and now.state):
            return None
        if now != self:
            raise DeformonError("input_changed_since_read", file=self.path)
        with self.absolute.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
