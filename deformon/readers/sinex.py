"""SINEX, the exchange format of GNSS and other space geodesy solutions."""

import datetime as dt
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deformon.arrays import Floats, diagonals
from deformon.coordinate_systems import satellite_crs
from deformon.language import Phrase
from deformon.options import ReadOptions
from deformon.readers.bulk_numbers import number, plain_bytes
from deformon.readers.sinex_matrix import read_covariance
from deformon.readers.unknowns import Points, Unknown, gather_points
from deformon.survey.axes import GEOCENTRIC_AXES
from deformon.survey.epoch import Epoch, Source
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note

_AXES = dict(zip(("STAX", "STAY", "STAZ"), GEOCENTRIC_AXES, strict=True))
_OPENING = re.compile(rb"\n\+(\S+)([^\n]*)")
_ESTIMATES, _MATRIX = "SOLUTION/ESTIMATE", "SOLUTION/MATRIX_ESTIMATE"
_DYNADJUST, _SNAP = "DNA", "SNP"  # as the first line names them
_PRINTED = 0.02  # by so much, rounding may part STD_DEV from the matrix


@dataclass(frozen=True)
class _Block:
    words: list[str]
    """What follows the title, such as L and COVA."""
    body: slice


@dataclass(frozen=True)
class _Estimate:
    unknown: Unknown
    solution: int
    epoch: str
    sigma: float


def read(path: Path, data: bytes, options: ReadOptions) -> Epoch:
    """Read the stations' positions, each in its latest solution. Velocities are not applied."""
    data = plain_bytes(data, path, options.encoding)
    blocks, ended = _blocks(data)
    if _ESTIMATES not in blocks:
        raise DeformonError("sinex_no_estimates")
    agency = found[1].decode() if (found := re.search(rb"%=SNX +\S+ +(\w+)", data)) else ""
    names = _snap_names(_lines(data, blocks.get("SITE/ID"))) if agency == _SNAP else None
    estimates, parameters = _estimates(_lines(data, blocks[_ESTIMATES]), names)
    estimates, several = _latest_solutions(estimates)
    points = gather_points((estimate.unknown for estimate in estimates), GEOCENTRIC_AXES)
    if points.rows.size != 3 * len(points.names) or points.rows.min() < 0:
        raise DeformonError("sinex_coordinate_lacking")

    sigmas = np.zeros(parameters)
    sigmas[[estimate.unknown.row or 0 for estimate in estimates]] = [e.sigma for e in estimates]
    dof, variance_factor = _statistics(_lines(data, blocks.get("SOLUTION/STATISTICS")))
    notes = [] if ended else [Note("sinex_no_end", {"file": path.name})]
    covariance, precision = None, "STD_DEV"
    if matrix := blocks.get(_MATRIX):
        kind = matrix.words[1] if len(matrix.words) > 1 else ""
        covariance = read_covariance(data, matrix.body, kind, points, parameters)
        if covariance is not None:
            _check_complete(covariance, sigmas[points.rows], points)
            precision = " ".join(matrix.words)
            notes += _reconcile(covariance, sigmas[points.rows], variance_factor, path)
    if agency == _DYNADJUST and variance_factor:  # which scales neither by its variance factor
        sigmas *= np.sqrt(variance_factor)
        covariance = None if covariance is None else covariance * variance_factor

    # DynAdjust writes the epoch of its datum, which is the same for every survey.
    dates = [] if agency == _DYNADJUST else _dates(estimates)
    if several:
        notes.append(Note.about("sinex_solutions", np.array(several), file=path.name))
    if dates and (days := (dates[-1] - dates[0]).days) > 0:
        notes.append(Note("sinex_epochs", {"file": path.name, "days": days}))
    details = {"estimates": str(parameters), "precision from": precision}
    return Epoch(
        points.names,
        points.coordinates,
        covariance,
        sigmas=sigmas[points.rows] if covariance is None and sigmas.any() else None,
        axes=GEOCENTRIC_AXES,
        date=dates[len(dates) // 2] if dates else None,
        dof=dof,
        variance_factor=variance_factor,
        crs=satellite_crs(options.crs),
        gnss=True,
        source=Source(str(path), (path,), "SINEX", details, map_crs=options.crs),
        notes=notes,
    )


def _blocks(data: bytes) -> tuple[dict[str, _Block], bool]:
    """The blocks by title, and whether the file has its last line."""
    blocks: dict[str, _Block] = {}
    position = 0
    while opening := _OPENING.search(data, position):
        title = opening[1].decode(errors="replace")
        # Programs misspell closing titles, so any will do.
        position = data.find(b"\n-", opening.end())
        if position < 0:
            raise DeformonError("sinex_block_cut_off", block=title)
        if title in blocks and title in (_ESTIMATES, _MATRIX):
            raise DeformonError("sinex_block_repeated", block=title)
        words = opening[2].decode(errors="replace").split()
        blocks[title] = _Block(words, slice(opening.end(), position + 1))
    ended = b"%ENDSNX" in data[position:]
    # People cut the matrix off a large file on purpose, just after the estimates.
    if not ended and data[position:].strip() != b"-" + _ESTIMATES.encode():
        raise DeformonError("sinex_cut_off")
    return blocks, ended


def _lines(data: bytes, block: _Block | None) -> list[str]:
    lines = data[block.body].decode(errors="replace").split("\n") if block else []
    return [line for line in lines if line.strip() and not line.startswith("*")]


def _snap_names(lines: list[str]) -> dict[tuple[str, str], str]:
    """The stations' whole names by code and point code. SNAP puts them in the DOMES field."""
    return {(line[1:5].strip(), line[6:8].strip()): line[9:18].strip() for line in lines}


def _name(code: str, mark: str, snap_names: dict[tuple[str, str], str] | None) -> str:
    """A second monument at a site is another point, whichever epoch it turns up in."""
    if snap_names is not None:  # the point code is a name's fifth and sixth characters, or else 01
        return snap_names.get((code, mark)) or code + mark * (mark != "01")
    return code if mark.strip("-").lstrip("0") in ("", "A", "1") else f"{code}_{mark}"


def _estimates(
    lines: list[str], snap_names: dict[tuple[str, str], str] | None
) -> tuple[list[_Estimate], int]:
    """The stations' coordinates, and the largest index of any parameter."""
    estimates, parameters = [], 0
    for line in lines:
        words = line.split()
        if not re.fullmatch(r"0*[1-9]\d{0,6}", words[0][:20]) or len(words) < 2:
            raise _damaged(line)
        parameters = max(parameters, index := int(words[0][:20]))
        if words[1] not in _AXES:
            continue
        if len(words) < 9 or words[-4] != "m":
            raise _damaged(line)
        code, (mark, solution) = words[2], ["", *words[3:-5]][-2:]
        what = Phrase.of("error.sinex_estimate", index=index)
        value, sigma = (number(word.replace("D", "E"), what) for word in words[-2:])
        unknown = Unknown(_name(code, mark, snap_names), _AXES[words[1]], value, index - 1)
        order = int(solution) if re.fullmatch(r"\d{1,9}", solution) else 0
        estimates.append(_Estimate(unknown, order, words[-5], sigma))
    return estimates, parameters


def _damaged(line: str) -> DeformonError:
    return DeformonError("sinex_estimate_damaged", text=line.strip()[:80])


def _latest_solutions(estimates: list[_Estimate]) -> tuple[list[_Estimate], list[str]]:
    """Each station's estimates of its highest solution number, and the stations with several."""
    solutions = defaultdict(set)
    for estimate in estimates:
        solutions[estimate.unknown.point].add(estimate.solution)
    latest = {name: max(numbers) for name, numbers in solutions.items()}
    chosen = [each for each in estimates if each.solution == latest[each.unknown.point]]
    return chosen, [name for name, numbers in solutions.items() if len(numbers) > 1]


def _check_complete(covariance: Floats, sigmas: Floats, points: Points) -> None:
    """A station that the matrix leaves out must not pass for a fixed one."""
    variances = diagonals(covariance).reshape(sigmas.shape)
    if (missing := ((variances == 0) & (sigmas > 0)).any(axis=1)).any():
        raise DeformonError(
            "sinex_variance_missing", points=listed(np.array(points.names)[missing])
        )


def _reconcile(
    covariance: Floats, sigmas: Floats, variance_factor: float | None, path: Path
) -> list[Note]:
    """Compare the matrix with STD_DEV, and scale it in place if only STD_DEV was scaled.

    That is so, as in ITRF2005, if one ratio holds for all stations and it is above 1 or is the
    root of the variance factor. Otherwise the matrix stands.
    """
    variances = diagonals(covariance).reshape(sigmas.shape)
    stated = (sigmas > 0) & (variances > 0)
    ratios = sigmas[stated] / np.sqrt(variances[stated])
    if np.allclose(ratios, 1, rtol=_PRINTED):
        return []
    ratio = float(np.median(ratios))
    explained = ratio > 1 or np.isclose(ratio**2, variance_factor or 1, rtol=_PRINTED)
    if explained and np.allclose(ratios, ratio, rtol=_PRINTED):
        covariance *= ratio**2
        return [Note("sinex_matrix_scaled", {"file": path.name, "ratio": ratio})]
    least, most = float(ratios.min()), float(ratios.max())
    return [Note("sinex_sigmas_differ", {"file": path.name, "least": least, "most": most})]


def _dates(estimates: list[_Estimate]) -> list[dt.datetime]:
    """The reference epochs in order. They are year, day and second; day 0 means none."""
    dates = {}
    for text in {estimate.epoch for estimate in estimates}:
        if not (match := re.fullmatch(r"((?:19|20)?\d\d):([0-3]\d\d):(\d{5})", text)):
            raise DeformonError("sinex_epoch_unreadable", text=text[:20])
        year, day, second = map(int, match.groups())
        year += 2000 if year <= 50 else 1900 if year < 100 else 0
        if day:
            dates[text] = dt.datetime(year, 1, 1) + dt.timedelta(day - 1, second)
    return sorted(dates[estimate.epoch] for estimate in estimates if estimate.epoch in dates)


def _statistics(lines: list[str]) -> tuple[float | None, float | None]:
    """Degrees of freedom and variance factor. The format has the matrix scaled by the latter."""
    texts = {" ".join(words[:-1]): words[-1] for words in map(str.split, lines)}

    def value(label: str) -> float:
        return number(texts.get(label, "0").replace("D", "E"), label)

    dof = value("NUMBER OF DEGREES OF FREEDOM")
    if not dof and (unknowns := value("NUMBER OF UNKNOWNS")):
        dof = value("NUMBER OF OBSERVATIONS") - unknowns
    return dof if dof > 0 else None, value("VARIANCE FACTOR") or None
