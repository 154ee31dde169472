"""Figures alone, as PNG or SVG. Several share one file, one below the other."""

import io
import re
from typing import BinaryIO

import numpy as np
from PIL import Image

from deformon.plot.canvas import PAGE_WIDTH
from deformon.report.content.model import Document, Picture

_POINTS_PER_INCH = 72


def _chosen(document: Document, stem: str) -> list[Picture]:
    """Those that the last word of a file's name asks for, or else all of the movements."""
    word = re.split(r"[\W_]", stem.lower())[-1]
    named = [picture for picture in document.pictures if picture.name == word]
    return named or [picture for picture in document.pictures if picture.name != "error"]


def write(document: Document, stem: str, kind: str, stream: BinaryIO) -> None:
    pictures = _chosen(document, stem)
    files = [picture.drawing.file(kind) for picture in pictures]
    if len(files) == 1:
        stream.write(files[0])
    elif kind == "png":
        images = [Image.open(io.BytesIO(file)).convert("RGB") for file in files]
        whole = Image.fromarray(np.vstack(list(map(np.asarray, images))))
        whole.save(stream, "png", dpi=images[0].info["dpi"])
    else:
        _stack_drawings(files, [picture.drawing.height for picture in pictures], stream)


def _stack_drawings(files: list[bytes], heights: list[float], stream: BinaryIO) -> None:
    width, height = PAGE_WIDTH * _POINTS_PER_INCH, sum(heights) * _POINTS_PER_INCH
    stream.write(
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width:g}pt" height="{height:g}pt" viewBox="0 0 {width:g} {height:g}">\n'.encode()
    )
    for position, file in enumerate(files):
        content = file[file.index(b"</metadata>") + len(b"</metadata>") : file.rindex(b"</svg>")]
        top = sum(heights[:position]) * _POINTS_PER_INCH
        stream.write(f'<g transform="translate(0 {top:g})">'.encode() + content + b"</g>\n")
    stream.write(b"</svg>\n")
