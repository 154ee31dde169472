"""What makes a report traceable: its title block, method, settings, inputs and program."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deformon import __version__
from deformon.analysis.result import Comparison
from deformon.analysis.settings import Settings
from deformon.epoch import Source
from deformon.errors import check_choice
from deformon.project import TITLE_BLOCK
from deformon.report.content.model import (
    Block,
    Document,
    Facts,
    Formulas,
    Heading,
    Paragraph,
    Signatures,
    finished,
    formula,
)
from deformon.report.content.wording import Wording
from deformon.report.plain_text import printable
from deformon.units import MM_PER_METRE

if TYPE_CHECKING:
    from deformon.analysis.series.result import Series

_ROLES = ("observed_by", "computed_by", "checked_by")
_MOST_INPUTS = 200
_ALWAYS_STATED = ("error_rate", "alpha", "miss_cost", "datum", "variance")
_FORMULAS = {
    "displacement": "d = x_{2} − x_{1},   Σ = C_{d} / 2",
    "distance": "D = (d^{T} Σ^{−1} d)^{1/2}",
    "error": "P(e) = Φ(−D / 2)",
    "threshold": "D_{0} = −2 Φ^{−1}(P_{0})",
    "t_test": "t = d_{i} / s_{i}",
}
_OF_COMPARISON = {"global_test": "F = d^{T} W d / h"}
_OF_SERIES = {"rate": "v = (x_{k} − x_{k−1}) / Δt"}


def document(
    survey: Mapping[str, str],
    result: "Comparison | Series",
    body: Iterable[Block],
    title_block: Mapping[str, str],
    say: Wording,
) -> Document:
    """The title block, with what `survey` says of the epochs, and then the body."""
    for key in title_block:
        check_choice("a key of the title block", key, TITLE_BLOCK)
    given = {
        key: printable(" ".join(str(title_block.get(key) or "").split())) for key in TITLE_BLOCK
    }
    counts = [
        say("verdict_count", count=count, state=say(f"state.{verdict}"))
        for verdict, count in result.summary["verdicts"].items()
        if count
    ]
    facts = {
        say("site"): given["site"],
        say("client"): given["client"],
        **survey,
        say("points"): say("point_counts", count=len(result.points), verdicts=counts),
        say("crs"): _system_name(result.crs),
    }
    header = ["", say("name"), say("signature"), say("date")]
    blocks = [
        Facts([(label, value) for label, value in facts.items() if value]),
        Signatures(header, [(say(role), given[role]) for role in _ROLES]),
        *body,
    ]
    title = given["title"] or say("title")
    subtitle = say("title" if given["title"] else "subtitle")
    return Document(title, subtitle, given["site"] or title, say.lang, finished(blocks, say.lang))


def _system_name(crs: str | None) -> str:
    """A code such as EPSG:4547 stands for itself; a definition is too long for a title block."""
    if crs is None or len(crs) <= 40:
        return crs or ""
    import pyproj

    system = pyproj.CRS(crs)
    return crs if system.name == "unknown" else system.name


def method(say: Wording, *, series: bool = False, tested: bool = True) -> list[Block]:
    sources = (_FORMULAS if tested else {}) | (_OF_SERIES if series else _OF_COMPARISON)
    formulas = [(formula(source), say(f"method.{key}")) for key, source in sources.items()]
    topics = ["signs", "rule", "series" if series else "verdict"] if tested else ["signs"]
    paragraphs = (Paragraph(say(f"method.{topic}")) for topic in topics)
    return [Heading(say("method")), Formulas(formulas), *paragraphs]


def provenance(
    settings: Settings, sources: Sequence[Source], say: Wording, more: Mapping[str, str] = {}
) -> list[Block]:
    """The settings, each input's name and SHA-256, and the program's version."""
    rows = {
        say(f"setting.{setting.name}"): _setting(value, setting.name, say)
        for setting in fields(Settings)
        if repr(value := getattr(settings, setting.name)) != repr(setting.default)
        or setting.name in _ALWAYS_STATED
    }
    rows = {label: value for label, value in rows.items() if value}
    files = list(dict.fromkeys(file for source in sources for file in source.files))
    distinct = len({file.name for file in files}) == len(files)
    inputs = [
        (file.name if distinct else file.as_posix(), _checksum(file) or say("no_checksum"))
        for file in files[:_MOST_INPUTS]
    ]
    if len(files) > _MOST_INPUTS:
        inputs.append(("…", say("files_left_out", count=len(files) - _MOST_INPUTS)))
    return [
        Heading(say("settings"), 2),
        Facts([*rows.items(), *more.items(), (say("program"), f"deformon {__version__}")]),
        Heading(say("inputs"), 2),
        Facts(inputs, code=True),
        Paragraph("" if all(source.files for source in sources) else say("not_from_files")),
    ]


def _setting(value: Any, name: str, say: Wording) -> str:
    if value is None:
        return "–"
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable):
        return say.listed(_setting(item, name, say) for item in value)
    if name in ("sigma", "extra_sigma"):
        return f"{value * MM_PER_METRE:g} mm"
    return "∞" if value == math.inf else f"{value:g}"


def _checksum(file: Path) -> str | None:
    if not file.is_file():
        return None
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
