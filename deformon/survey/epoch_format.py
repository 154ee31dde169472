"""What the reader and the writer of our own epoch file agree on."""

from pathlib import Path

from deformon.survey.errors import DeformonError

FORMAT_VERSION = 1
"""Raised only when a file could be misread by an earlier deformon."""


def matrix_paths(path: Path) -> tuple[Path, Path]:
    """Where the covariance of an epoch file may lie: as text, and as an array."""
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return plain.with_suffix(".cov.txt"), plain.with_suffix(".cov.npy")


def matrix_beside(path: Path) -> Path | None:
    """The covariance file of an epoch file, if it has one."""
    found = [beside for beside in matrix_paths(path) if beside.exists()]
    if len(found) > 1:
        raise DeformonError(
            "covariance_files_both", file=path, text=found[0].name, array=found[1].name
        )
    return found[0] if found else None
