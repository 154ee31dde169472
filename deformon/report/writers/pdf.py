"""PDF, set by Typst. The content goes in as data, so no text is ever read as markup."""

import base64
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib
import typst

from deformon.plot.canvas import fonts_for
from deformon.report.content.logo import size_in_mm
from deformon.report.content.model import Block, Document, Picture
from deformon.report.tables.model import ReportTable

_TEMPLATE = Path(__file__).parent / "templates" / "report.typ"


def write(document: Document, stream: BinaryIO) -> None:
    blocks = [
        {"kind": type(block).__name__, **_as_data(block, document.lang)}
        for block in document.blocks
    ]
    content = json.dumps({**vars(document), "blocks": blocks, "logo": None}, ensure_ascii=False)
    inputs = {"document": content, "fonts": json.dumps(fonts_for(content))}
    inputs["logo"] = _as_svg(document.logo) if document.logo else ""
    fonts = [Path(matplotlib.get_data_path()) / "fonts" / "ttf"]
    stream.write(typst.compile(_TEMPLATE, font_paths=fonts, sys_inputs=inputs))


def _as_svg(png: bytes) -> str:
    """Typst takes its inputs as text."""
    size = 'width="{:g}mm" height="{:g}mm"'.format(*size_in_mm(png))
    image = f'<image {size} href="data:image/png;base64,{base64.b64encode(png).decode()}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{image}</svg>'


def _as_data(block: Block, lang: str) -> dict[str, Any]:
    if isinstance(block, Picture):
        svg = block.drawing.file("svg").decode()
        return {"label": block.label, "caption": block.caption, "svg": svg}
    if not isinstance(block, ReportTable):
        return asdict(block)
    table = block.bounded(lang)
    columns = [
        {"title": c.title, "unit": c.unit, "numeric": c.numeric, "indented": table.indented(i)}
        for i, c in enumerate(table.columns)
    ]
    shown = ("label", "caption", "notes", "groups", "rows", "widths", "short")
    return {name: getattr(table, name) for name in shown} | {"columns": columns}
