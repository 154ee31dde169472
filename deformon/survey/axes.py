"""The names of the axes, and of the parameters of a datum."""

from collections.abc import Iterable

from deformon.language import Phrase
from deformon.survey.errors import DeformonError, check_choice

LOCAL_AXES = ("east", "north", "up")
BARE_AXES = ("x", "y", "up")
"""For a file that does not say which of x and y is north."""
GEOCENTRIC_AXES = ("geocentric_x", "geocentric_y", "geocentric_z")
GEOGRAPHIC_AXES = ("longitude", "latitude", "up")
"""Degrees, with the covariance in m² along each point's east, north and up."""
ALONG_AXES = ("along", "up")
"""Readings in one direction that is not a height: a pendulum, or "towards the pit"."""
AXIS_SYSTEMS = (LOCAL_AXES, BARE_AXES, GEOCENTRIC_AXES, GEOGRAPHIC_AXES, ALONG_AXES)

DATUM_PARAMETERS = ("shift_east", "shift_north", "shift_up", "rotation", "tilts", "scale")
"""What a free network may leave undetermined.

`rotation` is about the vertical, and `tilts` are the rotations about the two horizontal axes.
With `BARE_AXES`, x counts as east and y as north. `along` counts as east.
"""


def axis_name(axis: str) -> Phrase | str:
    """An axis as a value of a message. East, north and up are words, and so are translated."""
    return Phrase(f"axis.{axis}") if axis in LOCAL_AXES + ALONG_AXES else axis


def checked_defect(defect: int | str | Iterable[str] | None) -> int | tuple[str, ...] | None:
    """A datum defect as a count from 0 to 7, or as names in the order of `DATUM_PARAMETERS`.

    Either may be given as text, and "shifts" stands for all three shifts. Seven is the number of
    parameters of a spatial similarity transformation: three shifts, three rotations and the scale.

    >>> checked_defect("3"), checked_defect("shift_up, scale")
    (3, ('shift_up', 'scale'))
    """
    if defect is None:
        return None
    several = isinstance(defect, Iterable) and not isinstance(defect, str)
    written = " ".join(map(str, defect)) if several else str(defect)  # type: ignore[arg-type]
    if written.removeprefix("-").isdecimal():
        if not 0 <= int(written) <= 7:
            raise DeformonError("defect_count", defect=written)
        return int(written)
    words = written.lower().replace(",", " ").split()
    for word in words:
        check_choice(Phrase("error.defect_parameter"), word, ("shifts", *DATUM_PARAMETERS))
    return tuple(
        name
        for name in DATUM_PARAMETERS
        if name in words or ("shifts" in words and "shift" in name)
    )
