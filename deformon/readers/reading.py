"""Epochs remember how they were read, so that a project's options for reading always apply."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from deformon.language import Option
from deformon.options import ReadOptions
from deformon.project import Project
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError
from deformon.survey.file_stamp import FileStamp
from deformon.survey.notes import Note


@dataclass(frozen=True, eq=False)
class Reading:
    """A call of a reader that can be made again with other options."""

    read: Callable[..., list[Epoch]]
    """Takes the options and the project."""
    options: ReadOptions

    def epochs(self, project: Project, **more: Any) -> list[Epoch]:
        epochs = self.read(self.options, project, **more)
        for epoch in epochs:  # a source outlives changes to its epoch
            vars(epoch.source)["reading"] = self
        return [epoch.unchecked_copy(reading=self) for epoch in epochs]


def as_the_project_reads(epochs: Sequence[Epoch], project: Project) -> list[Epoch]:
    """The epochs with the project's dates, read again if that was done without its options.

    With `sigma_unit = "cm"` passed over, every standard deviation would be 100 times too large.
    A keyword that the reader was given still wins. An epoch that was changed since cannot be read
    again, and is refused. One that was built in Python gets a note.
    """

    def lacking(options: ReadOptions) -> dict[str, Any]:
        unset = (name for name, value in vars(options).items() if value is None)
        return {name: project.options[name] for name in unset if name in project.options}

    @cache
    def read_again(reading: Reading) -> dict[str, Epoch]:
        again = replace(reading, options=replace(reading.options, **lacking(reading.options)))
        return {epoch.source.name: epoch for epoch in again.epochs(project)}

    def as_read(epoch: Epoch) -> Epoch:
        read = epoch.source.reading
        if not (names := list(lacking(read.options if read else ReadOptions()))):
            return epoch
        if not read:
            note = Note("reading_options_unused", {"options": names})
            return epoch.unchecked_copy(notes=(*epoch.notes, note))
        same = all(each.state and FileStamp.of(each.path) == each for each in epoch.source.stamps)
        if epoch.reading and same and (again := read_again(epoch.reading).get(epoch.source.name)):
            return again
        options = [*map(Option, names)]
        raise DeformonError("read_without_project", file=epoch.source.name, options=options)

    return [project.dated(as_read(epoch) if project.options else epoch) for epoch in epochs]
