"""Whether an epoch is a free network, and which datum parameters it leaves open, by name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from deformon.analysis.datum import SHIFT_OF_AXIS, datum_design
from deformon.analysis.factorisation import nullity
from deformon.analysis.matching import Match
from deformon.analysis.precision import coordinate_step
from deformon.arrays import Floats
from deformon.survey.axes import DATUM_PARAMETERS, checked_defect
from deformon.survey.covariance import FullCovariance
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note


@dataclass(frozen=True)
class Defect:
    """What two epochs leave open between them."""

    parameters: tuple[str, ...]
    """Their union, or the usual ones if neither epoch is free."""
    free: tuple[bool, bool]
    notes: tuple[Note, ...] = ()


def find_defect(match: Match, raw: Floats, stated: int | str | Sequence[str] | None) -> Defect:
    """Take the defect from the user, the files, their covariances or the displacements."""
    option = checked_defect(stated)
    found, notes = [], []
    for epoch in match.epochs:
        if option is not None:
            found.append(_by_name(epoch, option) if isinstance(option, int) else set(option))
            continue
        parameters, note = open_parameters(epoch)
        if not parameters and _is_silent(epoch) and _sum_to_zero(match, raw):
            parameters, note = usual_parameters(epoch), Note("free_by_zero_sum")
        found.append(parameters)
        notes += [note] if note and note not in notes else []
    # A point that is lost or new spoils the zero sum, and with it the only sign of a free list.
    if (
        not any(found)
        and all(map(_is_bare_list, match.epochs))
        and len(match.lost) + len(match.new)
    ):
        notes.append(Note("datum_not_stated"))
    union = found[0] | found[1] or set.union(*map(usual_parameters, match.epochs))
    return Defect(usable_parameters(union, match.axes), (bool(found[0]), bool(found[1])), (*notes,))


def open_parameters(epoch: Epoch) -> tuple[set[str], Note | None]:
    """One epoch's open parameters, none if it is not free, and a note if they were inferred."""
    if isinstance(epoch.defect, tuple):
        return set(epoch.defect), None
    if not (epoch.defect or epoch.datum == "free" or _is_silent(epoch)):
        return set(), None
    shown = _shown_by_covariance(epoch)
    file = {"file": epoch.source.name}
    if epoch.defect:
        if _count(shown) == epoch.defect:
            return shown, None
        counted = _by_name(epoch, epoch.defect)
        if shown <= counted:
            return counted, None
        return counted | shown, Note("defect_differs", {**file, "defect": epoch.defect})
    missing = _count(shown)
    if not shown and isinstance(epoch.covariance, FullCovariance):
        missing = nullity(epoch.covariance)  # a datum on some of the points, we know not which
    if epoch.datum != "free" and missing < len(epoch.axes):
        return set(), None
    usual = usual_parameters(epoch)
    if shown >= _open_shifts(epoch):
        parameters = shown or usual
    elif shown:  # rounding hides the rest
        parameters = shown | usual
    else:
        parameters = _shorthand(epoch).get(missing) or usual
    return parameters, None if epoch.datum == "free" else Note("free_by_covariance", file)


def usual_parameters(epoch: Epoch) -> set[str]:
    """The shifts and, except for GNSS, the rotation about the vertical."""
    return {SHIFT_OF_AXIS[axis] for axis in epoch.axes} | (set() if epoch.gnss else {"rotation"})


def usable_parameters(parameters: Iterable[str], axes: tuple[str, ...]) -> tuple[str, ...]:
    """Those that act on these axes, with the shifts that a turn about the centroid implies."""
    shifts = {SHIFT_OF_AXIS[axis] for axis in axes}
    plane = {"shift_east", "shift_north"}
    implied = {"scale": shifts}
    implied |= {"rotation": plane} if plane <= shifts else {}
    implied |= {"tilts": shifts | {"rotation"}} if len(axes) == 3 else {}
    usable = set(parameters) & (shifts | implied.keys())
    usable = usable.union(*(implied.get(name, ()) for name in usable))
    return tuple(name for name in DATUM_PARAMETERS if name in usable)


def _count(parameters: set[str]) -> int:
    return len(parameters) + ("tilts" in parameters)


def _fixed_axes(epoch: Epoch) -> set[str]:
    if epoch.covariance is None:
        return set()
    fixed = epoch.present & ~(epoch.covariance.variances > 0)
    return {axis for axis, column in zip(epoch.axes, fixed.T, strict=True) if column.any()}


def _open_shifts(epoch: Epoch) -> set[str]:
    return {SHIFT_OF_AXIS[axis] for axis in set(epoch.axes) - _fixed_axes(epoch)}


def _is_silent(epoch: Epoch) -> bool:
    return epoch.datum is None and epoch.defect is None and not _fixed_axes(epoch)


def _is_bare_list(epoch: Epoch) -> bool:
    return _is_silent(epoch) and not isinstance(epoch.covariance, FullCovariance)


def _shorthand(epoch: Epoch) -> dict[int, set[str]]:
    """What each count means for this epoch. A fixed coordinate closes the shift along its axis."""
    shifts = {SHIFT_OF_AXIS[axis] for axis in epoch.axes}
    beyond: list[set[str]] = [set()]
    if {"shift_east", "shift_north"} <= shifts:
        beyond += [{"rotation"}, {"rotation", "scale"}]
    if len(shifts) == 3:
        beyond += [{"rotation", "tilts"}, {"rotation", "tilts", "scale"}]
    sets: list[set[str]] = [
        base | more for base in (shifts, _open_shifts(epoch)) for more in beyond
    ]
    return {_count(meaning): meaning for meaning in sets}


def _by_name(epoch: Epoch, count: int) -> set[str]:
    meanings: dict[int, set[str]] = _shorthand(epoch) | {0: set()}
    if count not in meanings:
        raise DeformonError(
            f"{epoch.source.name}: a defect of {count} does not fit the axes "
            f"{', '.join(epoch.axes)}. Name what is open, such as --defect shifts,rotation."
        )
    return meanings[count]


def _shown_by_covariance(epoch: Epoch) -> set[str]:
    """The parameters g with C E g = 0, as they are in a datum on the points E."""
    covariance = epoch.covariance
    if not isinstance(covariance, FullCovariance):
        return set()
    coordinates = epoch.coordinates
    if epoch.datum_points:
        coordinates = np.where(epoch.names.isin(epoch.datum_points)[:, None], coordinates, np.nan)
    coordinates = np.where(covariance.variances > 0, coordinates, np.nan)
    tolerance = max(covariance.rounding * 2, 1e-6)

    def is_open(name: str) -> bool:
        design = datum_design(coordinates, epoch.axes, [name])
        variance = (design * covariance.times(design)).sum()
        return bool(abs(variance) < tolerance * (design**2 * covariance.variances[..., None]).sum())

    return {name for name in usable_parameters(DATUM_PARAMETERS, epoch.axes) if is_open(name)}


def _sum_to_zero(match: Match, raw: Floats) -> bool:
    """The mark of a centroid datum: on each axis the displacements cancel, within rounding."""
    size = np.linalg.norm(raw, axis=0)
    if not size.any():
        return False
    step = min(coordinate_step(match, which) for which in (0, 1))
    rounding = (step * np.sqrt(match.present.sum(axis=0) / 6) + 3e-5 * size)[size > 0]
    sums, size = raw.sum(axis=0)[size > 0], size[size > 0]
    # Rounding leaves a free network sums of the one size; accident gives any sum up to the other.
    evidence = np.log(size / rounding) - (sums / rounding) ** 2 / 2 + (sums / size) ** 2 / 2
    return bool((np.abs(sums) <= 3.5 * rounding).all() and evidence.sum() > 0)
