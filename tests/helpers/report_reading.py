"""Read each format of a report back, with libraries that did not write it where there are any."""

import os
import re
import shutil
from html.parser import HTMLParser

import docx
import openpyxl
import pytest
from pypdf import PdfReader

from deformon import DeformonError
from deformon.plot.canvas import fonts_for


def require(available, what):
    """Skip without it, except in CI, which is to install it."""
    if not available and os.environ.get("CI") != "true":
        pytest.skip(f"{what} is not installed")
    assert available, f"{what} is not installed"
    return available


def chromium():
    return require(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium")


def require_chinese_font():
    try:
        fonts = fonts_for("稳定")
    except DeformonError:
        fonts = None
    require(fonts, "a Chinese font")


class _Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.words, self.rows, self.tag, self.in_cell = [], [], "", False
        self.feed(re.sub(r"(?s)<nav.*</nav>", "", path.read_text("utf-8")))  # less the contents

    def handle_starttag(self, tag, attributes):
        self.tag = tag
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag):
        self.in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        if self.tag not in ("style", "script"):
            self.words.append(data)
        if self.in_cell:
            self.rows[-1][-1] += data


def rows_of(path):
    """The rows of all tables. A PDF has only lines of words."""
    if path.suffix == ".html":
        return _Page(path).rows
    if path.suffix == ".docx":
        rows = docx.Document(path).element.body.xpath(".//w:tr")
        return [["".join(cell.xpath(".//w:t/text()")) for cell in row.tc_lst] for row in rows]
    if path.suffix == ".xlsx":
        return [list(row) for sheet in openpyxl.load_workbook(path) for row in sheet.values]
    return [line.replace("−", "-").split() for line in _pdf_text(path).splitlines()]


def text_of(path):
    """All words, without the spaces and line breaks in which formats differ."""
    if path.suffix == ".html":
        words = _Page(path).words
    elif path.suffix == ".docx":
        words = docx.Document(path).element.body.xpath(".//w:t/text()")
    elif path.suffix == ".xlsx":
        words = [str(cell) for row in rows_of(path) for cell in row if cell is not None]
    else:
        words = [_pdf_text(path)]
    return packed("".join(words))


def packed(words):
    return re.sub(r"\s", "", words)


def _pdf_text(path):
    return "\n".join(page.extract_text() for page in PdfReader(path).pages)
