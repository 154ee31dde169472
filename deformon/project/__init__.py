"""The project file: a site's options, dates, reset marks, limits and title block, in TOML."""

import datetime as dt
import glob
import os
import re
import tomllib
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from deformon.language import LANGUAGES
from deformon.project.entries import Entry
from deformon.project.limits import Limits, read_limits
from deformon.survey.errors import DeformonError
from deformon.survey.file_stamp import FileStamp
from deformon.survey.units import METRES_PER_UNIT

if TYPE_CHECKING:
    from deformon.survey.epoch import Epoch

FORMAT_VERSION = 1
TITLE_BLOCK = ("title", "site", "client", "observed_by", "computed_by", "checked_by")
DATE_ORDERS = ("dmy", "mdy", "ymd")
DIRECTIONS = ("up", "down")

_LARGEST_FILE = 10_000_000
_TABLES = ("report", "dates", "resets", "limits", "groups", "pairs")
_OPTIONS: dict[str, Callable[[Entry], Any]] = {
    **dict.fromkeys(("error_rate", "alpha", "miss_cost", "sigma_scale", "rate_days"), Entry.number),
    **dict.fromkeys(("datum", "identify", "variance", "crs", "sheet", "encoding"), Entry.text),
    **dict.fromkeys(("reference", "exclude", "fail_on"), Entry.texts),
    **dict.fromkeys(("dof", "sigma", "extra_sigma"), Entry.numbers_or_texts),
    "defect": lambda entry: ",".join(entry.texts()),
    "columns": lambda entry: entry.value if isinstance(entry.value, str) else entry.texts(),
    "base": lambda entry: str(entry.value) if isinstance(entry.value, dt.date) else entry.text(),
    "axes": lambda entry: entry.choice(("ne", "en")),
    "sigma_unit": lambda entry: entry.choice(METRES_PER_UNIT),
    "date_order": lambda entry: entry.choice(DATE_ORDERS),
    "positive": lambda entry: entry.choice(DIRECTIONS),
    "format": lambda entry: entry.choice(("table", "csv", "json")),
    "lang": lambda entry: entry.choice(LANGUAGES),
    "output": Entry.paths,
    "files": Entry.paths,
}


@dataclass(frozen=True)
class Reset:
    """A mark that was destroyed and set again. From `date` on, the new mark is observed."""

    point: str
    date: dt.datetime
    new_name: str | None = None


@dataclass(frozen=True)
class Project:
    path: Path | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """By the library's keywords."""
    title_block: Mapping[str, str] = field(default_factory=dict)
    dates: Mapping[str, dt.datetime] = field(default_factory=dict)
    """By the name of a file or a sheet."""
    resets: tuple[Reset, ...] = ()
    limits: Limits = field(default_factory=Limits)
    stamp: FileStamp | None = field(default=None, compare=False)

    def merged(self, keywords: Collection[str], given: Mapping[str, Any]) -> dict[str, Any]:
        """The project's values for these keywords, overruled by those that were `given`."""
        own = {key: value for key, value in self.options.items() if key in keywords}
        return own | {key: value for key, value in given.items() if value is not None}

    def date_of(self, epoch: "Epoch") -> dt.datetime | None:
        key = self._key_of(epoch)
        return self.dates[key] if key else None

    def unused_dates(self, epochs: Iterable["Epoch"]) -> list[str]:
        """The keys of [dates] that name none of these epochs."""
        used = set(map(self._key_of, epochs))
        return [key for key in self.dates if key not in used]

    def _key_of(self, epoch: "Epoch") -> str | None:
        """Its title in a table, its sheet, or its file's path from here, name or stem."""
        if not self.dates or not self.path:
            return None
        source = epoch.source
        file = (*source.files, Path(source.name))[0]
        relative = Path(os.path.relpath(file, self.path.parent)).as_posix()
        keys = (*map(source.details.get, ("epoch", "sheet")), relative, file.name, file.stem)
        return next((key for key in keys if key and key in self.dates), None)

    def dated(self, epoch: "Epoch") -> "Epoch":
        """The epoch with the project's date for it, which overrules the file's."""
        return epoch.unchecked_copy(date=date) if (date := self.date_of(epoch)) else epoch

    def under_any_name(self, names: Iterable[str], known: Container[str]) -> list[str]:
        """The names, with a point that was reset under each of its names that is `known`."""
        chains: dict[str, list[str]] = {}
        for reset in sorted(self.resets, key=lambda reset: reset.date):
            chain = chains.setdefault(reset.point, [reset.point])
            if reset.new_name:
                chain.append(reset.new_name)
                chains[reset.new_name] = chain
        return [
            each
            for name in names
            for each in [own for own in chains.get(name, ()) if own in known] or [name]
        ]

    def files(self) -> list[Path]:
        """The epochs' files, with * and ? expanded and numbers in their natural order."""
        files: list[Path] = []
        folder = self.path.parent if self.path else Path()
        for path in self.options.get("files", ()):
            pattern = str(path if not path.is_relative_to(folder) else path.relative_to(folder))
            found = [path] if path.exists() else glob.glob(pattern, root_dir=folder)  # noqa: PTH207
            if not found:
                raise DeformonError(
                    f"{self.path}: files has {pattern!r}, but there is no such file. "
                    "Give its path from the project file's folder."
                )
            paths = [path] if path.exists() else [folder / name for name in found]
            files += sorted(paths, key=lambda path: natural_order(str(path)))
        return list(dict.fromkeys(files))


ProjectLike: TypeAlias = Project | str | os.PathLike[str] | None


def read_project(project: ProjectLike) -> Project:
    """Read and check a project file. None is a project with nothing in it."""
    if project is None or isinstance(project, Project):
        return project or Project()
    path = Path(project)
    document = _document(path)
    version = Entry(document.get("version", FORMAT_VERSION), path, "version")
    if version.number() != FORMAT_VERSION:
        raise DeformonError(
            f"{path}: the file has version {version.value}, and this deformon reads version "
            f"{FORMAT_VERSION}. Install a newer deformon."
        )
    top = Entry(document, path).table(("version", *_OPTIONS, *_TABLES))
    report = top["report"].table(TITLE_BLOCK) if "report" in top else {}
    dates = top["dates"].table() if "dates" in top else {}
    return Project(
        path,
        {key: _OPTIONS[key](entry) for key, entry in top.items() if key in _OPTIONS},
        {key: entry.text() for key, entry in report.items() if entry.value != ""},
        dict(item for name, entry in dates.items() for item in _dates(name, entry)),
        tuple(map(_reset, top["resets"].items() if "resets" in top else ())),
        read_limits(top, path),
        FileStamp.of(path),
    )


def natural_order(name: str) -> str:
    """A key that sorts epoch2 before epoch10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _document(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise DeformonError(f"{path}: a project file has at most 10 MB. Name the TOML file.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise DeformonError(f"{path}: {error.strerror}. Check the name and folder.") from None
    except UnicodeError:
        raise DeformonError(f"{path}: the text is not UTF-8. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DeformonError(
            f"{path}: this is not TOML: {error}. Put text in straight quotes, as in "
            'sigma = "0.5mm", also in a name beyond A to Z, and write / in paths.'
        ) from None


def _dates(name: str, entry: Entry) -> list[tuple[str, dt.datetime]]:
    """TOML reads a file name without quotes, a.csv, as the key csv of a table a."""
    if not isinstance(entry.value, dict):
        return [(name, entry.date())]
    return [item for key, part in entry.table().items() for item in _dates(f"{name}.{key}", part)]


def _reset(entry: Entry) -> Reset:
    entries = entry.table(("point", "date", "new_name"), required=("point", "date"))
    new_name = entries["new_name"].text() if "new_name" in entries else None
    return Reset(entries["point"].text(), entries["date"].date(), new_name)
