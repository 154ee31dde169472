"""Tables and paragraphs for a terminal, where a Chinese character is two columns wide."""

import textwrap
from collections.abc import Container, Iterable, Sequence

from deformon.language import printable
from deformon.survey.notes import Note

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


def note_lines(notes: Iterable[Note], lang: str) -> str:
    """The notes as a list with bullets; empty if there are none."""
    return "\n".join(paragraph(note.in_language(lang), "- ") for note in notes)


def table(columns: Sequence[Sequence[str]], left: Container[int] = (0,)) -> str:
    """Align columns. Each begins with its title, which may have several lines.

    Columns are set to the right, but for those whose positions are in `left`.

    >>> print(table([["point", "A", "B"], ["mm", "-1.5", "12.25"]]))
    point     mm
    -----  -----
    A       -1.5
    B      12.25
    """
    depth, aligned = max(column[0].count("\n") + 1 for column in columns), []
    for position, (title, *cells) in enumerate(columns):
        heading = title.split("\n")
        cells = [""] * (depth - len(heading)) + list(map(printable, heading + cells))
        width = max(map(text_width, cells))
        cells.insert(depth, "-" * width)
        aligned.append([padded(cell, width, left=position in left) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*aligned, strict=True))


def padded(text: str, width: int, *, left: bool = True) -> str:
    """A text filled up with spaces to `width` columns, and set to the left or the right."""
    padding = " " * (width - text_width(text))
    return text + padding if left else padding + text


def table_width(lines: str) -> int:
    """The columns that a `table` takes: the length of its rule, which has no wide character."""
    return len(next(line for line in lines.split("\n") if line and set(line) <= set("- ")))


def text_width(text: str) -> int:
    """The columns that a text takes. Plain ASCII is spared the import of wcwidth."""
    if text.isascii():
        return len(text)
    import wcwidth

    return int(wcwidth.wcswidth(text))
