"""Tables and paragraphs for a terminal, where a Chinese character is two columns wide."""

import textwrap
from collections.abc import Container, Sequence

from deformon.language import printable

__all__ = ["WIDTH", "paragraph", "printable", "table", "table_width", "text_width"]

WIDTH = 100


def paragraph(text: str, bullet: str = "") -> str:
    """Wrap to the terminal's width, hanging behind a bullet if there is one."""
    text, hanging = printable(text), " " * text_width(bullet)
    if text.isascii():
        return textwrap.fill(
            text, WIDTH, initial_indent=bullet, subsequent_indent=hanging, break_on_hyphens=False
        )
    import wcwidth

    return "\n".join(wcwidth.wrap(text, WIDTH, initial_indent=bullet, subsequent_indent=hanging))


def table(header: Sequence[str], rows: Sequence[Sequence[str]], left: Container[int] = (0,)) -> str:
    """Align cells under a header whose titles may have several lines.

    Columns are set to the right, but for those in `left`.

    >>> print(table(["point", "mm"], [["A", "-1.5"], ["B", "12.25"]]))
    point     mm
    -----  -----
    A       -1.5
    B      12.25
    """
    titles = [title.split("\n") for title in header]
    depth = max(map(len, titles))
    top = list(zip(*([""] * (depth - len(title)) + title for title in titles), strict=True))
    cells = [[printable(cell) for cell in row] for row in (*top, *rows)]
    widths = [max(map(text_width, column)) for column in zip(*cells, strict=True)]
    cells.insert(depth, ["-" * width for width in widths])

    def aligned(cell: str, column: int) -> str:
        padding = " " * (widths[column] - text_width(cell))
        return cell + padding if column in left else padding + cell

    return "\n".join(
        "  ".join(aligned(cell, column) for column, cell in enumerate(row)).rstrip()
        for row in cells
    )


def table_width(lines: str) -> int:
    """The columns that a `table` takes: the length of its rule, which has no wide character."""
    return len(next(line for line in lines.split("\n") if line and set(line) <= set("- ")))


def text_width(text: str) -> int:
    """The columns that a text takes. Plain ASCII is spared the import of wcwidth."""
    if text.isascii():
        return len(text)
    import wcwidth

    return int(wcwidth.wcswidth(text))
