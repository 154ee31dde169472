"""Epochs on different geodetic or height datums, which only reference points can tie together."""

from dataclasses import replace

from deformon.coordinate_systems.located import Located, is_curved
from deformon.coordinate_systems.systems import parsed
from deformon.language import Interface, Phrase
from deformon.survey.axes import GEOCENTRIC_AXES
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note


class _Ellipsoid(str):
    """The one height datum that has no name: plain text in a note's data, worded in a message."""

    def worded(self, lang: str, interface: Interface) -> str:
        return Phrase.of("error.crs_ellipsoid").worded(lang, interface)


_ELLIPSOID = _Ellipsoid("the ellipsoid")


def on_datum_of(first: Located, other: Located, notes: list[Note], *, tied: bool) -> Located:
    """`other` on the geodetic datum of `first`. What was assumed or done is added to `notes`."""
    ours, theirs = first.system.datum, other.system.datum
    if ours.equals(theirs):
        return other
    # A site grid is often defined by its ellipsoid alone.
    unnamed = [each for each in (first, other) if each.system.datum.name.startswith("Unknown")]
    if unnamed and ours.get_geod() == theirs.get_geod():
        name = (theirs if unnamed[0] is first else ours).name
        notes.append(Note("datum_assumed", {"file": unnamed[0].epoch.source.name, "datum": name}))
        return other
    notes.append(_datum_change(other.epoch, theirs.name, ours.name, tied=tied))
    # Heights beside a grid are nearly always above sea level, which no ellipsoid changes.
    return other.on_datum(ours, with_heights=is_curved(first.epoch) and is_curved(other.epoch))


def on_one_height_datum(epochs: list[Epoch], *, tied: bool) -> tuple[list[Epoch], list[Note]]:
    """Heights are never converted: a change of their datum is left to the reference points."""
    datums = [_height_datum(epoch) for epoch in epochs]
    first = next(filter(None, datums), "")
    freed, notes = list(epochs), []
    for index, (epoch, datum) in enumerate(zip(epochs, datums, strict=True)):
        if datum and datum != first:
            notes.append(_datum_change(epoch, datum, first, tied=tied))
            freed[index] = replace(epoch, datum="free", defect=epoch.defect or None)
    return freed, notes


def _height_datum(epoch: Epoch) -> str | None:
    if epoch.axes[0] in GEOCENTRIC_AXES:
        return _ELLIPSOID
    if not epoch.crs or "up" not in epoch.axes:
        return None
    crs = parsed(epoch.crs)
    for part in crs.sub_crs_list or [crs]:
        if part.is_vertical and part.datum:
            return part.datum.name
    return _ELLIPSOID if len(crs.axis_info) == 3 else None


def _datum_change(epoch: Epoch, source: str, target: str, *, tied: bool) -> Note:
    if not tied:
        raise DeformonError(
            "crs_datums_differ", file=epoch.source.name, source=source, target=target
        )
    return Note("datum_changed", {"file": epoch.source.name, "source": source, "target": target})
