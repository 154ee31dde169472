"""The options of an analysis, checked before any work is done."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from deformon.statistics.bayes import bayes_threshold
from deformon.survey.axes import checked_defect
from deformon.survey.errors import DeformonError, check_choice
from deformon.survey.units import LARGEST_BARE_SIGMA, length_in_metres

Lengths: TypeAlias = str | float | Sequence[str | float]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The keywords of `compare`. A length is text with its unit ("0.5mm"), or metres."""

    error_rate: float = 0.05
    """P0, the acceptable Bayes error, from which D0 follows."""
    alpha: float = 0.05
    """Significance level of the t- and F-tests."""
    miss_cost: float = 1.0
    """How many false alarms a missed movement costs."""
    datum: str = "auto"
    """auto, given, centroid or stable."""
    reference: str | Sequence[str] = ()
    """The points that were built to be stable; * matches any characters."""
    exclude: str | Sequence[str] = ()
    """Points to leave out."""
    defect: int | str | Sequence[str] | None = None
    """The open datum parameters, as a count or by name, in place of the files'."""
    identify: str = "posterior"
    """The search for the stable points: posterior, hannover or iwst."""
    variance: str = "auto"
    """auto, pooled, separate or apriori."""
    dof: str | float | Sequence[float] | None = None
    """Degrees of freedom, in place of the files': one value, or one for each epoch."""
    sigma: Lengths | None = None
    """A coordinate's standard deviation in files without one: one value, or one for each epoch."""
    sigma_scale: float = 1.0
    """Multiplies all standard deviations."""
    extra_sigma: Lengths | None = None
    """Centring error added to each epoch: one value, or horizontal and vertical."""

    def __post_init__(self) -> None:
        bayes_threshold(self.error_rate)
        if not 0 < self.alpha < 0.5:
            raise DeformonError(
                f"--alpha is {self.alpha}; it must lie between 0 and 0.5. For 5 % give 0.05."
            )
        for option, value in (("--miss-cost", self.miss_cost), ("--sigma-scale", self.sigma_scale)):
            if not 1e-9 <= value <= 1e9:
                raise DeformonError(f"{option} is {value}; give a positive factor, such as 2.")
        check_choice("--datum", self.datum, ("auto", "given", "centroid", "stable"))
        check_choice("--identify", self.identify, ("posterior", "hannover", "iwst"))
        check_choice("--variance", self.variance, ("auto", "pooled", "separate", "apriori"))
        checked_defect(self.defect)

    def sigmas(self, epochs: int) -> list[float | None]:
        """`sigma` in metres, for each epoch."""
        values = _one_each(self.sigma, epochs, "--sigma")
        sigmas = [None if value is None else _sigma(value, "--sigma") for value in values]
        if 0 in sigmas:
            raise DeformonError("--sigma is 0; give the real precision, such as 0.5mm.")
        return sigmas

    def dofs(self, epochs: int) -> list[float | None]:
        """`dof` for each epoch."""
        values = _one_each(self.dof, epochs, "--dof")
        try:
            if all(value is None or float(value) >= 1 for value in values):
                return [None if value is None else float(value) for value in values]
        except ValueError:
            pass
        raise DeformonError(f"--dof is {self.dof!r}; give numbers of 1 or more, such as 30,42.")

    def extra_sigmas(self) -> tuple[float, float]:
        """`extra_sigma` in metres: horizontal, vertical."""
        horizontal, vertical = _one_each(self.extra_sigma or 0, 2, "--extra-sigma")
        return _sigma(horizontal, "--extra-sigma"), _sigma(vertical, "--extra-sigma")


def _one_each(value: Any, count: int, option: str) -> list[Any]:
    if isinstance(value, str):
        value = value.split(",")
    values = list(value) if isinstance(value, Sequence) or np.ndim(value) else [value]
    if len(values) not in (1, count):
        raise DeformonError(f"{option} has {len(values)} values; give one, or {count}.")
    return values * (count // len(values))


def _sigma(value: str | float, option: str) -> float:
    metres = length_in_metres(value, option)
    if not isinstance(value, str) and LARGEST_BARE_SIGMA < metres < math.inf:
        raise DeformonError(
            f"{option} is {value}, which would be metres. Give its unit, such as '{value}mm'."
        )
    return metres
