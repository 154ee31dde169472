"""A Word document that can be edited: styles, real tables, numbered captions, page numbers."""

import datetime as dt
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO
from xml.sax.saxutils import escape

from docx.document import Document as Word
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.shared import Mm

from deformon.report.content import model
from deformon.report.content.logo import size_in_mm
from deformon.report.tables.model import SHORT, ReportTable
from deformon.report.writers.word_styles import TEXT_WIDTH, UNDERLINED_CELL, W, styled_document

_PARAGRAPH_STYLES = {"body": "Normal", "lead": "Lead", "alert": "Alert", "opening": "Opening"}
_STRONG = '<w:rStyle w:val="Strong"/>'
_FEW_BULLETS = 5  # which stay on one page
_CHARACTER = 0.56  # of the type size


def write(document: model.Document, stream: BinaryIO) -> None:
    word = styled_document(document.lang)
    facts = word.core_properties
    facts.title, facts.author, facts.comments = document.title[:255], "", ""
    facts.created = facts.modified = dt.datetime.now(dt.UTC)
    footer = word.sections[0].footer.paragraphs[0]
    footer.add_run(f"{document.footer}\t")
    _add_field(footer, "PAGE", "1")
    footer.add_run(" / ")
    _add_field(footer, "NUMPAGES", "1")
    if document.logo:
        picture = word.add_paragraph(style="Subtitle")
        picture.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        picture.add_run().add_picture(io.BytesIO(document.logo), Mm(size_in_mm(document.logo)[0]))
    word.add_paragraph(document.subtitle, "Subtitle")
    word.add_paragraph(document.title, "Title")
    for block in document.blocks:
        _add(word, block, document.lang)
    # A zip archive that fails half way complains again when it is collected.
    word.save(content := io.BytesIO())
    stream.write(content.getvalue())


def _add(word: Word, block: model.Block, lang: str) -> None:
    match block:
        case model.Heading():
            word.add_heading(block.text, block.level)
        case model.Paragraph():
            word.add_paragraph(block.text, _PARAGRAPH_STYLES[block.style])
        case model.Bullets():
            for item in block.items:
                bullet = word.add_paragraph(item, "List Bullet")
                if len(block.items) <= _FEW_BULLETS and item is not block.items[-1]:
                    bullet.paragraph_format.keep_with_next = True
        case model.Facts():
            style = "Checksum" if block.code else "Fact"
            rows = [_cell(_run(a), "FactLabel") + _cell(_run(b), style) for a, b in block.rows]
            if block.paired:
                rows += [2 * _cell("", style)] * (len(rows) % 2)
                rows = [left + right for left, right in zip(rows[::2], rows[1::2], strict=True)]
            _add_grid(word, "Facts", [19, 31, 19, 31] if block.paired else [27, 73], rows)
        case model.Signatures():
            rows = ["".join(_cell(_run(title), "FactLabel", bottom=True) for title in block.header)]
            for role, name in block.rows:
                cells = _cell(_run(role), "FactLabel", bottom=True)
                cells += "".join(
                    _cell(_run(words), "Fact", bottom=True) for words in (name, "", "")
                )
                rows.append(cells)
            _add_grid(word, "Signatures", [27, 28.5, 28.5, 16], rows, height=400)
        case model.Formulas():
            rows = [
                _cell("".join(map(_formula_run, runs)), "Fact") + _cell(_run(meaning), "Fact")
                for runs, meaning in block.rows
            ]
            _add_grid(word, "Facts", [27, 73], rows)
        case model.Picture():
            _add_picture(word, block)
        case ReportTable():
            _add_table(word, block.bounded(lang))


def _add_picture(word: Word, picture: model.Picture) -> None:
    """In a table's cell, or LibreOffice may leave the heading above it on the page before."""
    figure = word.add_paragraph(style="Figure")
    shape = figure.add_run().add_picture(io.BytesIO(picture.drawing.file("png")), TEXT_WIDTH)
    shape._inline.docPr.set("descr", picture.caption)
    shape._inline.attrib.update({"distL": "0", "distR": "0"})
    caption = _add_caption(word, picture, "Caption")
    cell = _add_grid(word, "Frame", [1], ["<w:tc/>"]).tr_lst[0].tc_lst[0]
    cell.extend([figure._p, caption._p])


def _add_table(word: Word, table: ReportTable) -> None:
    _add_caption(word, table, "Table Caption")
    groups = "".join(
        _cell(_run(title), "TableHeading", span=span, ruled=bool(title), bottom=True)
        for title, span in table.groups
    )
    styles = [
        "TableNumber" if column.numeric else "TableIndented" if table.indented(i) else "TableText"
        for i, column in enumerate(table.columns)
    ]
    titles = "".join(
        _cell(_run(column.title, _STRONG) + _unit(column.unit), style, ruled=True, bottom=True)
        for column, style in zip(table.columns, styles, strict=True)
    )
    rows = [
        "".join(
            _cell(_run(words, f'<w:rStyle w:val="{tone.title()}"/>' * bool(tone)), style)
            for (words, tone), style in zip(row, styles, strict=True)
        )
        for row in table.rows
    ]
    header = list(filter(None, [groups, titles]))
    # Smaller type, where numbers would otherwise be broken across lines.
    half_points = int(2 * TEXT_WIDTH.pt / sum(table.widths) / _CHARACTER)
    if half_points < 16:
        size = f'<w:sz w:val="{half_points}"/></w:rPr>'
        header, rows = ([row.replace("</w:rPr>", size) for row in part] for part in (header, rows))
    share = 0.45 if len(table.columns) < 4 else 1
    _add_grid(word, "Results", table.widths, rows, header, share=share, noted=bool(table.notes))
    for note in table.notes:
        word.add_paragraph(note, "Table Note")


def _add_grid(
    word: Word,
    style: str,
    widths: Sequence[float],
    rows: Sequence[str],
    header: Iterable[str] = (),
    *,
    share: float = 1,
    height: int = 0,
    noted: bool = False,
) -> Any:
    """A table from its XML, for python-docx takes a millisecond or more for each cell."""
    total = round(TEXT_WIDTH.twips * share)
    grid = "".join(f'<w:gridCol w:w="{round(total * width / sum(widths))}"/>' for width in widths)
    *body, last = rows
    if len(rows) <= SHORT:
        body = list(map(_kept_with_next, body))
    rows = [*body, _kept_with_next(last) if noted else last]
    form = "<w:cantSplit/>" + f'<w:trHeight w:val="{height}"/>' * bool(height)
    lines = [
        f"<w:tr><w:trPr>{form}<w:tblHeader/></w:trPr>{_kept_with_next(row)}</w:tr>"
        for row in header
    ]
    lines += [f"<w:tr><w:trPr>{form}</w:trPr>{row}</w:tr>" for row in rows]
    properties = (
        f'<w:tblStyle w:val="{style}"/><w:tblW w:w="{total}" w:type="dxa"/>'
        '<w:tblLayout w:type="fixed"/><w:tblLook w:val="0420" w:firstRow="1" w:noVBand="1"/>'
    )
    table = f"<w:tblPr>{properties}</w:tblPr><w:tblGrid>{grid}</w:tblGrid>{''.join(lines)}"
    # Word joins tables that nothing separates.
    end = word.add_paragraph(style="Table End")
    end.paragraph_format.keep_with_next = noted or None
    end._p.addprevious(element := parse_xml(f"<w:tbl {W}>{table}</w:tbl>"))
    return element


def _kept_with_next(row: str) -> str:
    return re.sub("(<w:pStyle [^>]*>)", r"\1<w:keepNext/>", row)


def _cell(
    runs: str,
    style: str,
    *,
    span: int = 1,
    ruled: bool = False,
    bottom: bool = False,
) -> str:
    form = f'<w:gridSpan w:val="{span}"/>' * (span > 1) + UNDERLINED_CELL * ruled
    form += '<w:vAlign w:val="bottom"/>' * bottom
    paragraph = f'<w:pStyle w:val="{style}"/>'
    return f"<w:tc><w:tcPr>{form}</w:tcPr><w:p><w:pPr>{paragraph}</w:pPr>{runs}</w:p></w:tc>"


def _run(words: str, form: str = "") -> str:
    return f'<w:r><w:rPr>{form}</w:rPr><w:t xml:space="preserve">{escape(words)}</w:t></w:r>'


def _unit(unit: str) -> str:
    form = '<w:rStyle w:val="Unit"/>'
    return f"<w:r><w:br/></w:r>{_run(unit, form)}" if unit else ""


def _formula_run(run: model.Run) -> str:
    shift = f'<w:vertAlign w:val="{run.shift}script"/>' if run.shift else ""
    return _run(run.text, "<w:i/>" * run.italic + shift)


def _add_caption(word: Word, block: model.Picture | ReportTable, style: str) -> Any:
    """The number is a field, so that Word renumbers when a figure or table is added."""
    before, number, after = re.split(r"(\d+)", block.label, maxsplit=1)
    paragraph = word.add_paragraph(style=style)
    paragraph.add_run(before, "Strong")
    sequence = "Table" if isinstance(block, ReportTable) else "Figure"
    _add_field(paragraph, f"SEQ {sequence}", number, _STRONG)
    paragraph.add_run(f"{after}\u2002{block.caption}")
    return paragraph


def _add_field(paragraph: Any, code: str, value: str, form: str = "") -> None:
    field = f'<w:fldSimple {W} w:instr="{code}">{_run(value, form)}</w:fldSimple>'
    paragraph._p.append(parse_xml(field))
