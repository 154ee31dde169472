"""The settings of an analysis, from its keywords and a project file."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from deformon.analysis.settings import Settings
from deformon.epoch import Epoch
from deformon.errors import DeformonError
from deformon.notes import Note
from deformon.project import Project, with_facts


def project_settings(project: Project, options: Mapping[str, Any]) -> Settings:
    """The keywords win. A wrong value in the project is refused with the file's name."""
    keywords = [field.name for field in fields(Settings)]
    own = project.merged(keywords, {})
    try:
        settings = Settings(**own)
        settings.extra_sigmas()
        settings.sigmas(_count(own.get("sigma")))
        settings.dofs(_count(own.get("dof")))
    except DeformonError as error:
        raise DeformonError(f"{project.path}: {str(error).removeprefix('--')}") from None
    return Settings(**project.merged(keywords, options))


def project_pair(
    earlier: Epoch, later: Epoch, project: Project, options: Mapping[str, Any]
) -> tuple[Epoch, Epoch, Settings]:
    """Two epochs with the project's dates, less the marks that were set again between them."""
    earlier, later = project.dated(earlier), project.dated(later)
    settings = project_settings(project, options)
    renamed: dict[str, str] = {}
    replaced = []
    for reset in sorted(project.resets, key=lambda reset: reset.date):
        name = renamed.get(reset.point, reset.point)
        renamed[reset.point] = reset.new_name or name
        if name not in earlier.names or name not in later.names:
            continue
        if not (earlier.date and later.date):
            raise DeformonError(
                f"{project.path} resets {name!r} on a date, but the epochs have no dates. "
                "Give them under [dates]."
            )
        replaced += [name] * (earlier.date < reset.date <= later.date)
    if not replaced:
        return earlier, later, settings
    note = Note("reset_not_compared", {"points": replaced})
    exclude = settings.exclude.split(",") if isinstance(settings.exclude, str) else settings.exclude
    earlier = with_facts(earlier, notes=(*earlier.notes, note))
    return earlier, later, replace(settings, exclude=[*exclude, *replaced])


def _count(value: Any) -> int:
    values = value.split(",") if isinstance(value, str) else value
    return max(len(values), 1) if isinstance(values, list) else 1
