"""One HTML file that needs nothing else: its figures, style and script are inside it."""

import base64
from pathlib import Path
from typing import BinaryIO

import jinja2

from deformon.language import text
from deformon.report.content.model import Document

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.filters["base64"] = lambda data: base64.b64encode(data).decode()
_TEMPLATES.filters["kind"] = lambda block: type(block).__name__


def write(document: Document, stream: BinaryIO) -> None:
    hint = text("report.interactive", document.lang)
    page = _TEMPLATES.get_template("report.html").render(document=document, hint=hint)
    stream.write(page.encode())
