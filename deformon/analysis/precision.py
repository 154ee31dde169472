"""The precision of a difference: each epoch's covariance, and how the two are pooled."""

import math
from dataclasses import dataclass

import numpy as np

from deformon.analysis.matching import Match
from deformon.analysis.settings import Settings
from deformon.arrays import Floats, any_axis
from deformon.statistics.distributions import f_critical
from deformon.survey.covariance import FOUR_DIGITS, Covariance, PointCovariance
from deformon.survey.covariance_checks import decimal_step
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note
from deformon.survey.units import MM_PER_METRE


@dataclass(frozen=True)
class Pooling:
    """C_d = a C1 + b C2, with `dof` degrees of freedom."""

    mode: str
    """pooled, separate, apriori, or given where the variance factors are unknown."""
    factors: tuple[float, float] = (1.0, 1.0)
    dof: float = math.inf
    variance_factor: float | None = None
    """The one variance factor that the tests use, if there is one."""
    test: dict[str, float | bool] | None = None
    """The two-sided F-test of v1 / v2."""
    notes: tuple[Note, ...] = ()


def pool_variances(match: Match, settings: Settings) -> Pooling:
    """Pool the epochs' variance factors v1, v2 if they pass the F-test, or as the user says."""
    v1, v2 = (epoch.variance_factor for epoch in match.epochs)
    f1, f2 = (
        given or epoch.dof or math.inf
        for given, epoch in zip(settings.dofs(2), match.epochs, strict=True)
    )
    mode, known_dof = settings.variance, f1 + f2 < math.inf
    if v1 and v2 and mode == "apriori":
        return Pooling(mode, (1 / v1, 1 / v2), variance_factor=1.0)
    if not (v1 and v2 and known_dof):
        if mode != "auto":
            needs = "variance factor" + ("" if mode == "apriori" else " and degrees of freedom")
            raise DeformonError(
                f"{match.files}: --variance {mode} needs each epoch's {needs}. Add "
                "'# variance_factor:' and '# dof:' lines to the files, or leave the option out."
            )
        return Pooling("given", dof=4 / (1 / f1 + 1 / f2) if known_dof else math.inf)

    lower = 1 / float(f_critical(settings.alpha / 2, f2, f1))
    upper = float(f_critical(settings.alpha / 2, f1, f2))
    rejected = not lower <= v1 / v2 <= upper
    test = {"statistic": v1 / v2, "lower": lower, "upper": upper, "rejected": rejected}
    pooled = mode == "pooled" or (mode == "auto" and not rejected)
    code = "unequal_precision_pooled" if pooled else "unequal_precision"
    notes = (Note(code, {"earlier": v1, "later": v2}),) if rejected else ()
    if pooled:
        v = (f1 * v1 + f2 * v2) / (f1 + f2)
        return Pooling("pooled", (v / v1, v / v2), f1 + f2, v, test, notes)
    dof = (v1 + v2) ** 2 / (v1**2 / f1 + v2**2 / f2)
    return Pooling("separate", dof=dof, test=test, notes=notes)


def epoch_covariances(
    match: Match, raw: Floats, settings: Settings
) -> tuple[list[Covariance], list[Note]]:
    """Both epochs' covariances on the compared points, with --sigma and blank sigmas settled."""
    covariances, notes = [], []
    held = np.zeros(len(match.names), dtype=bool)
    for which, (epoch, sigma) in enumerate(zip(match.epochs, settings.sigmas(2), strict=True)):
        covariance = match.covariance(which)
        if covariance is None:
            if sigma is None:
                raise DeformonError(
                    f"{epoch.source.name}: there is no precision, so nothing can be tested. Add "
                    "standard deviations or a covariance, or give one for all: --sigma 0.5mm."
                )
            covariance = PointCovariance.from_sigmas(np.where(match.present, sigma, 0))
        if (blank := np.isnan(covariance.variances)).any():
            if (changed := any_axis(blank & (np.abs(raw) > 1e-9))).any():
                raise DeformonError(
                    f"{epoch.source.name}: point {listed(match.names[changed])} has a blank "
                    "standard deviation, but was not held fixed, for its coordinates change. "
                    "Fill it in, or use --exclude."
                )
            held |= any_axis(blank)
            covariance = covariance.only(~blank)
        covariances.append(covariance)
        notes += _rounding_note(match, which, covariance)
        if covariance.rounding > FOUR_DIGITS:
            notes.append(Note("coarse_covariance", {"file": epoch.source.name}))
    if not any(covariance.variances.any() for covariance in covariances):
        raise DeformonError(
            f"{match.files}: every standard deviation is zero or blank, so nothing can be tested. "
            "Give the real precision."
        )
    if held.any():
        notes.append(Note.about("blank_sigma_fixed", match.names[held]))
    if settings.sigma is not None and all(epoch.covariance for epoch in match.epochs):
        notes.append(Note("sigma_not_used"))
    return covariances, notes


def centring_error(match: Match, settings: Settings) -> Floats:
    """--extra-sigma on each coordinate, (n, k)."""
    horizontal, vertical = settings.extra_sigmas()
    return np.asarray(match.present * np.where(np.array(match.axes) == "up", vertical, horizontal))


def coordinate_step(match: Match, which: int) -> float:
    """The unit of the last decimal to which an epoch's coordinates are written."""
    sample = match.epochs[which].coordinates[match.rows[which][:1000]]
    return decimal_step(sample[~np.isnan(sample)])


def _rounding_note(match: Match, which: int, covariance: Covariance) -> list[Note]:
    variances = covariance.variances[:1000]
    step = coordinate_step(match, which)
    # Round design values such as 100.0 say nothing of how many decimals were written.
    if not variances.any() or step > 0.01:
        return []
    sigma = math.sqrt(np.median(variances[variances > 0]))
    if step <= sigma * 1.001:
        return []
    values = {"step_mm": step * MM_PER_METRE, "sigma_mm": sigma * MM_PER_METRE}
    return [Note("coarse_rounding", {"file": match.epochs[which].source.name, **values})]
