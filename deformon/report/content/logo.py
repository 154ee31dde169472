"""A project's logo, as a small PNG that every format can hold."""

import io
import warnings
from pathlib import Path

from PIL import Image, ImageOps

from deformon.survey.errors import DeformonError

_MOST_MEGABYTES, _MOST_MEGAPIXELS = 10, 25
_PIXELS = 900, 300
BOX_MM = 45, 15
"""The room that a page has for it."""


def read_logo(path: Path) -> bytes:
    too_large = DeformonError(
        "logo_too_large", file=path, megabytes=_MOST_MEGABYTES, megapixels=_MOST_MEGAPIXELS
    )
    try:
        if not path.is_file():
            raise DeformonError("logo_missing", file=path)
        if path.stat().st_size > _MOST_MEGABYTES * 1e6:
            raise too_large
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=("PNG", "JPEG", "GIF", "BMP", "WEBP")) as image,
        ):
            if image.width * image.height > _MOST_MEGAPIXELS * 1e6:
                raise too_large
            logo = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError):  # Pillow has the latter for a broken PNG
        raise DeformonError("logo_no_picture", file=path) from None
    logo.thumbnail(_PIXELS)
    logo.save(content := io.BytesIO(), "png", icc_profile=None)
    return content.getvalue()


def size_in_mm(png: bytes) -> tuple[float, float]:
    """The width and height at which it fills its room."""
    width, height = Image.open(io.BytesIO(png)).size
    scale = min(BOX_MM[0] / width, BOX_MM[1] / height)
    return width * scale, height * scale
