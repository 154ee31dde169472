"""What cannot be done with columns x and y until it is known which of them is north."""

from collections.abc import Sequence

from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError


def is_bare(epoch: Epoch) -> bool:
    return epoch.axes[0] in ("x", "y")


def stated_grid(epochs: Sequence[Epoch]) -> str | None:
    """The system of epochs that are in one grid, unless it is open which axis is north."""
    bare = [epoch for epoch in epochs if is_bare(epoch)]
    if bare and any(epoch.axes[0] in ("east", "north") for epoch in epochs):
        raise axes_unknown(bare[0])
    return None if bare else next((epoch.crs for epoch in epochs if epoch.crs), None)


def axes_unknown(epoch: Epoch) -> DeformonError:
    return DeformonError("crs_north_unknown", file=epoch.source.name)
