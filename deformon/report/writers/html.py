"""One HTML file that needs nothing else: its figures, style, script and curves are inside it."""

import base64
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO

import jinja2

from deformon.language import catalogue
from deformon.report.content.model import Block, Bullets, Document, Facts, Heading, Paragraph
from deformon.report.tables.model import ReportTable
from deformon.report.writers.page_data import page_curves, point_states

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.filters["base64"] = lambda data: base64.b64encode(data).decode()
_TEMPLATES.filters["kind"] = lambda block: type(block).__name__
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def write(document: Document, stream: BinaryIO) -> None:
    lang = document.lang
    blocks = [b.bounded(lang) if isinstance(b, ReportTable) else b for b in document.blocks]
    words = {k.removeprefix("page."): v for k, v in catalogue(lang).items() if k[:5] == "page."}
    tables = [block for block in blocks if isinstance(block, ReportTable) and block.of_points]
    data: dict[str, Any] = {
        "words": words,
        **point_states(tables),
        **page_curves(document.pictures),
    }
    page = _TEMPLATES.get_template("report.html").render(
        document=document, blocks=blocks, front=_front(blocks), words=words, data=data
    )
    stream.write(page.encode())


def _front(blocks: Sequence[Block]) -> int:
    """How many blocks the title block and the conclusion after it are; 0 if they do not lead.

    A screen shows the conclusion above the title block, which may be longer than the screen.
    """
    match blocks:
        case [Facts(), Heading(), *rest]:
            conclusion = list(takewhile(_continues, rest))
            while conclusion and isinstance(conclusion[-1], Heading):
                conclusion.pop()
            return 2 + len(conclusion) if conclusion else 0
    return 0


def _continues(block: Block) -> bool:
    return isinstance(block, Paragraph | Bullets) or (
        isinstance(block, Heading) and block.level > 1
    )
