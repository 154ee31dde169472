"""The listings of COSA (科傻): .ou1 for a levelling network, and .ou2 for a plane one.

The layout is known from other programs that read it, and not from COSA's own files. So every
column is found by its title and unit, and whatever else turns up is refused.
"""

import re
from pathlib import Path

import numpy as np

from deformon.arrays import Floats
from deformon.options import ReadOptions
from deformon.readers.input_file import decode_as
from deformon.survey.epoch import Epoch, Source
from deformon.survey.errors import DeformonError
from deformon.survey.units import METRES_PER_UNIT

_HEIGHTS, _PLANE = "高程平差值及其精度", "平差坐标及其精度"
# Earlier sections, by which a listing that is cut off is still known for what it is.
_TITLES = (_HEIGHTS, _PLANE, "已知点信息", "概略高程", "概略坐标", "近似坐标")
_ENCODINGS = ("gb18030", "utf-8", "utf-16-le", "utf-16-be")
_RULE = re.compile(r"-{3,}")
_NUMBER = re.compile(r"-?\d{0,12}\.\d{1,12}")
_HEADERS = {
    _HEIGHTS: r"(序号 )?(?:点号|点名|Name) 高程\(m\) 中误差\((?P<unit>[cm]?m)\)",
    _PLANE: r"(序号 )?(?:点号|点名|Name) X\(m\) Y\(m\) MX\((?P<unit>[cm]?m)\) MY\((?P=unit)\) "
    r"MP\((?P=unit)\) E\((?P=unit)\) F\((?P=unit)\) T\(dms\)",
}


def encoding_of(data: bytes) -> str | None:
    """The encoding in which a section's title stands above a dashed rule; None if none does."""
    for encoding in _ENCODINGS:
        titles = b"|".join(re.escape(title.encode(encoding)) for title in _TITLES)
        if re.search(rb"(?:%b)[\s\0]+-\0?-\0?-" % titles, data):
            return encoding
    return None


def read(path: Path, data: bytes, options: ReadOptions) -> Epoch:
    """Read the adjusted points. Those without precision are fixed, and x is north."""
    text = decode_as(data, path, options.encoding or encoding_of(data) or _ENCODINGS[0])
    title, unit, rows = _section(text)
    k = 1 if title == _HEIGHTS else 2
    values = np.zeros((len(rows), 2 if k == 1 else 8))
    for row, (_, *cells) in zip(values, rows, strict=True):
        row[: len(cells)] = [*map(float, cells)]
    # A sigma that prints as zero is below half the last digit. The point is not fixed.
    least = [0.5 / 10 ** len(x[1 + k].partition(".")[2]) if x[1 + k :] else 0 for x in rows]
    sigmas = np.fmax(values[:, k : 2 * k], np.array(least)[:, None]) * METRES_PER_UNIT[unit]
    blocks = sigmas[:, None] * sigmas[..., None]
    if k == 2:
        blocks[:, [0, 1], [1, 0]] *= _correlations(*values[:, 5:].T)[:, None]
    return Epoch(
        [row[0] for row in rows],
        values[:, :k],
        blocks,
        axes=("up",) if k == 1 else ("north", "east"),
        datum=None if all(least) else "fixed",
        crs=options.crs,
        source=Source(str(path), (path,), "COSA", {"axes": "x is north"} if k == 2 else {}),
    )


def _section(text: str) -> tuple[str, str, list[list[str]]]:
    """The title of the adjusted points, the unit of their precision, and each one's cells."""
    lines = [(n, " ".join(x.split())) for n, x in enumerate(text.splitlines(), 1) if x.strip()]
    starts = [index for index, (_, line) in enumerate(lines) if line in _HEADERS]
    if len(starts) > 1:
        raise DeformonError("cosa_several", line=lines[starts[1]][0])
    if not starts:
        raise DeformonError("cosa_cut_off")
    title, header, rows = lines[starts[0]][1], None, list[list[str]]()
    k, precision = (1, 1) if title == _HEIGHTS else (2, 6)
    for number, line in lines[starts[0] + 1 :]:
        if _RULE.fullmatch(line):
            if header and rows:
                return title, header["unit"], rows
        elif header:
            name, *cells = line.split()[bool(header[1]) :] or [""]
            sound = all(map(_NUMBER.fullmatch, cells)) and "-" not in "".join(cells[k : 2 * k])
            if not sound or len(cells) not in (k, k + precision):
                raise DeformonError("cosa_line_damaged", line=number)
            rows.append([name, *cells])
        elif not (header := re.fullmatch(_HEADERS[title], line)):
            raise DeformonError("cosa_columns", line=number, text=line[:100])
    raise DeformonError("cosa_cut_off")


def _correlations(major: Floats, minor: Floats, packed: Floats) -> Floats:
    """Of x and y, from each error ellipse. Its azimuth is written as D.MMSS."""
    from deformon.readers.tables.ellipses import sigmas_and_correlation
    from deformon.readers.tables.numbers import unpacked_angles

    azimuths = unpacked_angles(packed)
    if np.isinf(azimuths).any():
        raise DeformonError("cosa_azimuth", value=packed[np.isinf(azimuths)][0])
    # An axis that prints as zero would make the correlation 1, and the point fixed in a direction.
    return sigmas_and_correlation(major, minor, np.radians(azimuths))[2].clip(-0.99, 0.99)
