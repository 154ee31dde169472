"""Lengths are metres inside and millimetres in results."""

import re

from deformon.survey.errors import DeformonError

MM_PER_METRE = 1000.0
METRES_PER_UNIT = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "us-ft": 1200 / 3937}
"""The international foot, `ft`, and the US survey foot, `us-ft`, differ by 2 ppm."""

# A standard deviation above this, with no unit stated, is more likely millimetres than metres:
# a monitoring network is seldom worse than 5 cm, and seldom better than 0.05 mm.
LARGEST_BARE_SIGMA = 0.05


def length_in_metres(value: str | float, what: object) -> float:
    """Read a length that is not negative: text with its unit, or a number of metres.

    `what` leads a message: an `Option`, a `Phrase` or a name.

    >>> length_in_metres("0.5 mm", "sigma0")
    0.0005
    """
    if not isinstance(value, str):
        if not 0 <= value < float("inf"):
            raise DeformonError("negative_length", what=what, value=value)
        return float(value)
    match = re.fullmatch(r"\s*(\d+\.?\d*(?:e-?\d{1,2})?|\.\d+)\s*([a-z-]*)\s*", value.lower())
    if match and (match[2] in METRES_PER_UNIT or (not match[2] and float(match[1]) == 0)):
        return float(match[1]) * METRES_PER_UNIT.get(match[2], 1.0)
    raise DeformonError("length", what=what, value=repr(value), units=list(METRES_PER_UNIT))
