"""An empty A4 Word document with the report's styles, so that all of it can be restyled."""

from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

TEXT_WIDTH = Mm(170)
W = nsdecls("w")
_ACCENT, _GREY, _ALARM = "004488", "5C5C5C", "A4162C"

# Name: based on, size, colour, bold, and the space before and after, in points.
_PARAGRAPHS = {
    "Normal": (None, 10, None, False, 0, 6),
    "Title": ("Normal", 20, _ACCENT, True, 0, 8),
    "Subtitle": ("Normal", 10, _GREY, False, 0, 2),
    "Heading 1": ("Normal", 13, _ACCENT, True, 16, 6),
    "Heading 2": ("Normal", 10.5, _ACCENT, True, 10, 3),
    "List Bullet": ("Normal", 10, None, False, 0, 6),
    "Caption": ("Normal", 9, "222222", False, 4, 4),
    "Footer": ("Normal", 8, _GREY, False, 0, 0),
    "Lead": ("Normal", 10, None, True, 0, 6),
    "Opening": ("Normal", 10, None, False, 0, 6),
    "Alert": ("Normal", 10, None, False, 4, 8),
    "Figure": ("Normal", 10, None, False, 4, 0),
    "Table Caption": ("Caption", 9, "222222", False, 10, 4),
    "Table Note": ("Normal", 8, _GREY, False, 4, 4),
    "Table Text": ("Normal", 8, None, False, 1, 1),
    "Table Number": ("Table Text", 8, None, False, 1, 1),
    "Table Indented": ("Table Text", 8, None, False, 1, 1),
    "Table Heading": ("Table Text", 8, None, True, 1, 1),
    "Fact": ("Normal", 10, None, False, 1, 1),
    "Fact Label": ("Fact", 10, _GREY, False, 1, 1),
    "Checksum": ("Fact", 8, None, False, 2.5, 1),
    "Table End": ("Normal", 4, None, False, 0, 0),
}


def _rule(side: str, size: int, colour: str = "222222") -> str:
    return f'<w:{side} w:val="single" w:sz="{size}" w:space="0" w:color="{colour}"/>'


def _margins(left: int, right: int = 60) -> str:
    sides = f'<w:left w:w="{left}" w:type="dxa"/><w:right w:w="{right}" w:type="dxa"/>'
    return f"<w:tblCellMar>{sides}</w:tblCellMar>"


_TABLES = {
    "Frame": f"<w:tblPr>{_margins(0, 0)}</w:tblPr>",
    "Facts": f"<w:tblPr>{_margins(0)}</w:tblPr>",
    "Signatures": f"""<w:tblPr><w:tblBorders>{_rule("bottom", 4, "AAAAAA")}
        {_rule("insideH", 4, "AAAAAA")}</w:tblBorders>{_margins(0)}</w:tblPr>""",
    "Results": f"""<w:tblPr><w:tblStyleRowBandSize w:val="1"/>
        <w:tblBorders>{_rule("top", 8)}{_rule("bottom", 8)}</w:tblBorders>{_margins(60)}</w:tblPr>
        <w:tblStylePr w:type="band2Horz">
        <w:tcPr><w:shd w:val="clear" w:color="auto" w:fill="F3F5F7"/></w:tcPr></w:tblStylePr>""",
}
UNDERLINED_CELL = f"<w:tcBorders>{_rule('bottom', 4)}</w:tcBorders>"


def styled_document(lang: str) -> Document:
    document = docx.Document()
    # The template is of Word 2010, which later versions would open in compatibility mode.
    for mode in document.settings.element.xpath('.//*[@w:name="compatibilityMode"]'):
        mode.set(qn("w:val"), "15")
    section = document.sections[0]
    section.page_width, section.page_height = Mm(210), Mm(297)
    section.left_margin = section.right_margin = Mm(20)
    section.top_margin, section.bottom_margin, section.footer_distance = Mm(18), Mm(22), Mm(11)
    styles: Any = document.styles
    for name, (base, size, colour, bold, before, after) in _PARAGRAPHS.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.element.remove_all("w:rPr")  # the template's theme fonts would override ours
        style.base_style = base and styles[base]
        style.font.size, style.font.bold = Pt(size), bold
        style.font.color.rgb = RGBColor.from_string(colour) if colour else None
        style.paragraph_format.space_before = Pt(before)
        style.paragraph_format.space_after = Pt(after)
    _set_fonts(styles, lang)
    styles["Normal"].paragraph_format.line_spacing = 1.05
    # A fixed height keeps numbers and Chinese words, whose fonts differ, on one baseline.
    styles["Table Text"].paragraph_format.line_spacing = Pt(10)
    styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    styles["Table Heading"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    styles["Table Indented"].paragraph_format.left_indent = Pt(5)
    for name in ("Lead", "Opening", "Table Caption"):
        styles[name].paragraph_format.keep_with_next = True
    for name in ("Opening", "List Bullet", "Table Note"):
        styles[name].paragraph_format.keep_together = True
    tabs = styles["Footer"].paragraph_format.tab_stops
    tabs.clear_all()
    tabs.add_tab_stop(TEXT_WIDTH, WD_TAB_ALIGNMENT.RIGHT)
    alert = styles["Alert"].element.pPr
    alert.insert(0, parse_xml(f'<w:shd {W} w:val="clear" w:color="auto" w:fill="F9EEEE"/>'))
    alert.insert(0, parse_xml(f"<w:pBdr {W}>{_rule('left', 24, _ALARM)}</w:pBdr>"))
    alert.find(".//" + qn("w:left")).set(qn("w:space"), "6")
    for name, colour in (("Alarm", _ALARM), ("Caution", "7A5200"), ("Unit", _GREY)):
        font = styles.add_style(name, WD_STYLE_TYPE.CHARACTER).font
        font.color.rgb = RGBColor.from_string(colour)
    styles["Alarm"].font.bold = styles["Caution"].font.bold = True
    for name, properties in _TABLES.items():
        head = f'w:type="table" w:customStyle="1" w:styleId="{name}"><w:name w:val="{name}"/>'
        styles.element.append(parse_xml(f"<w:style {W} {head}{properties}</w:style>"))
    return document


def _set_fonts(styles: Any, lang: str) -> None:
    """Fonts that every Word has. Other programs put their own sans-serif in their place."""
    styles["Normal"].font.name, styles["Checksum"].font.name = "Arial", "Courier New"
    styles["Normal"].element.rPr.rFonts.set(qn("w:eastAsia"), "Microsoft YaHei")
    for language in styles.element.xpath("w:docDefaults//w:lang"):
        language.set(qn("w:val"), "en-GB" if lang in ("en", "zh") else lang)
        language.set(qn("w:eastAsia"), "zh-CN")
