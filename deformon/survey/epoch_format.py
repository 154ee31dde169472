"""What the reader and the writer of our own epoch file agree on."""

from pathlib import Path

from deformon.survey.errors import DeformonError

FORMAT_VERSION = 1
"""The epoch file's version. It goes up only when an earlier deformon could misread a new file."""


def matrix_paths(path: Path) -> tuple[Path, Path]:
    """Where the covariance of NAME.csv or NAME.csv.gz may lie: NAME.cov.txt and NAME.cov.npy."""
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return plain.with_suffix(".cov.txt"), plain.with_suffix(".cov.npy")


def matrix_beside(path: Path) -> Path | None:
    """The covariance file of an epoch file, or None. It is an error if both kinds exist."""
    found = [beside for beside in matrix_paths(path) if beside.exists()]
    if len(found) > 1:
        raise DeformonError(
            "covariance_files_both", file=path, text=found[0].name, array=found[1].name
        )
    return found[0] if found else None
