"""The settings of an analysis, from its keywords and a project file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from deformon.analysis.settings import Settings
from deformon.project import Project
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note


def project_settings(
    project: Project, options: Mapping[str, Any], epochs: Sequence[Epoch]
) -> Settings:
    """The keywords win. A wrong value in the project is refused with the file's name."""
    keywords = [field.name for field in fields(Settings)]
    own = project.merged(keywords, {})
    try:
        settings = Settings(**own)
        settings.extra_sigmas()
        settings.sigmas(len(_listed(own.get("sigma"))) or 1)
        settings.dofs(len(_listed(own.get("dof"))) or 1)
    except DeformonError as error:
        raise DeformonError(f"{project.path}: {str(error).removeprefix('--')}") from None
    settings = Settings(**project.merged(keywords, options))
    if not project.resets:
        return settings
    known = {name for epoch in epochs for name in epoch.names.tolist()}
    return replace(
        settings,
        reference=project.under_any_name(filter(None, _listed(settings.reference)), known),
        exclude=project.under_any_name(_listed(settings.exclude), known),
    )


def project_pair(
    earlier: Epoch, later: Epoch, project: Project, options: Mapping[str, Any]
) -> tuple[Epoch, Epoch, Settings]:
    """Two epochs with the project's dates, less the marks that were set again between them."""
    earlier, later = project.dated(earlier), project.dated(later)
    settings = project_settings(project, options, (earlier, later))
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
    earlier = earlier.unchecked_copy(notes=(*earlier.notes, note))
    return earlier, later, replace(settings, exclude=[*settings.exclude, *replaced])


def _listed(value: Any) -> list[str]:
    """The items of an option that is a list, text with commas, or a single value."""
    items = value.split(",") if isinstance(value, str) else value
    return [str(item).strip() for item in (items if isinstance(items, Iterable) else [items])]
