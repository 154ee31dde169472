"""Choose the frame for epochs that state a coordinate system, or that lie on the curved Earth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pyproj import CRS
from pyproj.crs import ProjectedCRS

from deformon.arrays import Floats
from deformon.coordinate_systems.bare_axes import axes_unknown, is_bare, stated_grid
from deformon.coordinate_systems.frame import Frame
from deformon.coordinate_systems.located import Located, locate
from deformon.coordinate_systems.systems import (
    USUAL_DATUM,
    Cartesian,
    Grid,
    System,
    datum_of,
    horizontal,
    local_axes,
    parsed,
)
from deformon.epoch import GEOCENTRIC_AXES, GEOGRAPHIC_AXES, Epoch
from deformon.errors import DeformonError
from deformon.notes import Note

_REGIONAL = np.radians(5)  # within this of a map's centre, north is nearly up the page


def converted_frame(epochs: Sequence[Epoch], *, tied: bool) -> Frame:
    """See `common_frame`."""
    epochs = [_on_its_axes(epoch) for epoch in epochs]
    stated = [parsed(epoch.crs) for epoch in epochs if epoch.crs]
    epochs, notes = _on_one_height_datum(epochs, tied=tied)
    placed = [epoch for epoch in epochs if epoch.axes != ("up",)]
    if not any(map(_is_curved, placed)):
        grids = [horizontal(parsed(epoch.crs)) for epoch in placed if epoch.crs]
        if all(grid.equals(grids[0], ignore_axis_order=True) for grid in grids):
            text = stated_grid(placed)
            if text is not None:
                text = Grid(parsed(text)).as_metric(text) if grids[0].is_projected else None
            return Frame(tuple(epochs), text, tuple(notes))

    located = [locate(epoch, _crs_of(epoch, stated, notes)) for epoch in placed]
    located = [_on_datum_of(located[0], each, notes, tied=tied) for each in located]
    first = located[0]
    if any(isinstance(each.system, Grid) and "up" in each.epoch.axes for each in located) and any(
        isinstance(each.system, Cartesian) for each in located
    ):
        notes.append(Note("heights_as_ellipsoidal"))
    if isinstance(first.system, Grid):
        own: System = first.system
        crs, curved = first.system.as_metric(first.epoch.crs or ""), None
        notes.append(Note("converted_to_grid", {"crs": parsed(first.epoch.crs or "").name}))
    else:
        centre, reach = _centre(first.places)
        flat = _projection(first, f"+proj=stere +lon_0={centre[0]} +lat_0={centre[1]}")
        spatial = len(placed) == len(epochs) and all(each.spatial for each in located)
        own = Cartesian(first.system.datum, centre) if spatial else Grid(parsed(flat))
        crs = _map(first, flat, centre, reach)
        curved = own, Grid(parsed(crs))
    converted = iter(located)
    epochs = [each if each.axes == ("up",) else next(converted).given_in(own) for each in epochs]
    return Frame(tuple(epochs), crs, tuple(notes), curved)


def _is_curved(epoch: Epoch) -> bool:
    return epoch.axes[0] in GEOCENTRIC_AXES + GEOGRAPHIC_AXES[:2]


def _on_its_axes(epoch: Epoch) -> Epoch:
    """Name the axes of a table that calls degrees east and north, or geocentric metres x, y, z."""
    if not epoch.crs or _is_curved(epoch) or len(epoch.axes) == 1:
        return epoch
    crs = horizontal(parsed(epoch.crs))
    if crs.is_geocentric and epoch.axes == ("x", "y", "up"):
        return replace(epoch, axes=GEOCENTRIC_AXES)
    if not (crs.is_geographic or crs.is_geocentric):
        return epoch
    in_degrees = np.nanmax(np.abs(epoch.coordinates[:, :2]), initial=0) <= 360
    if crs.is_geographic and in_degrees and "up" not in epoch.axes[:2]:
        if is_bare(epoch):
            raise axes_unknown(epoch)
        return replace(epoch, axes=GEOGRAPHIC_AXES[: len(epoch.axes)])
    raise DeformonError(
        f"{epoch.source.name}: its columns hold grid coordinates, but {crs.name} is not a "
        "projection. Give the grid's code with --crs."
    )


def _crs_of(epoch: Epoch, stated: list[CRS], notes: list[Note]) -> CRS:
    """An epoch's system. Curved coordinates that state none are on the others' datum."""
    if is_bare(epoch):
        raise axes_unknown(epoch)
    crs = parsed(epoch.crs) if epoch.crs else None
    if crs is None and _is_curved(epoch):
        crs = next(filter(_is_geodetic, stated), None)
        if crs is None:
            return USUAL_DATUM
        notes.append(
            Note("datum_assumed", {"file": epoch.source.name, "datum": datum_of(crs).name})
        )
    if crs is None or not _is_geodetic(crs):
        raise DeformonError(
            f"{epoch.source.name}: its place on the Earth is unknown, and another epoch is in a "
            "different coordinate system. Name its system with --crs, such as EPSG:4547."
        )
    return crs


def _is_geodetic(crs: CRS) -> bool:
    return crs.is_projected or crs.is_geographic or crs.is_geocentric


def _on_datum_of(first: Located, other: Located, notes: list[Note], *, tied: bool) -> Located:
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
    return other.on_datum(ours, with_heights=_is_curved(first.epoch) and _is_curved(other.epoch))


def _on_one_height_datum(epochs: list[Epoch], *, tied: bool) -> tuple[list[Epoch], list[Note]]:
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
        return "the ellipsoid"
    if not epoch.crs or "up" not in epoch.axes:
        return None
    crs = parsed(epoch.crs)
    for part in crs.sub_crs_list or [crs]:
        if part.is_vertical and part.datum:
            return part.datum.name
    return "the ellipsoid" if len(crs.axis_info) == 3 else None


def _datum_change(epoch: Epoch, source: str, target: str, *, tied: bool) -> Note:
    if not tied:
        raise DeformonError(
            f"{epoch.source.name}: its datum is {source}, but the first epoch's is {target}. A "
            "change of datum is good only to centimetres or metres, which would show as movement. "
            "Give both epochs on one datum, or tie them together with --reference points."
        )
    return Note("datum_changed", {"file": epoch.source.name, "source": source, "target": target})


def _centre(places: Floats) -> tuple[Floats, float]:
    """The place in a network's middle, and the angle from there to its farthest point."""
    normals = local_axes(places)[:, :, 2]
    x, y, z = normals.mean(axis=0)
    # Rounded, so that the map's definition is short and does not hang on the order of the points.
    angles = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).round(6)
    centre = np.array([*angles, 0])
    return centre, np.arccos((normals @ local_axes(centre[None])[0, :, 2]).min().clip(-1, 1))


def _projection(first: Located, method: str) -> str:
    """A projection on the first epoch's datum, as text."""
    datum = first.system.datum
    if datum.equals(datum_of(USUAL_DATUM)):
        return f"{method} +ellps=GRS80"
    conversion = parsed(f"{method} +ellps=GRS80").coordinate_operation
    return ProjectedCRS(conversion, f"{datum.name} / {method}", geodetic_crs=datum).to_wkt()


def _map(first: Located, flat: str, centre: Floats, reach: float) -> str:
    """The user's projection if there is one; else one on which north is up."""
    if (text := first.epoch.crs) and parsed(text).is_projected:
        grid = Grid(parsed(text))
        with np.errstate(invalid="ignore"):
            inside = np.isfinite(grid.coordinates(first.places)).all()
        if inside and (metric := grid.as_metric(text)):
            return metric
    if reach < _REGIONAL:
        return flat
    latitude = centre[1] if reach < np.pi / 4 else 0
    return _projection(first, f"+proj=eqc +lon_0={centre[0]} +lat_ts={latitude}")
