import io

import matplotlib
import pytest
from pypdf import PdfReader

from deformon import DeformonError
from deformon.plot import canvas
from tests.helpers.report_reading import require_chinese_font


def titled(title, kind="png"):
    return canvas.render(lambda figure: figure.subplots().set_title(title), kind, (3, 2))


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_the_same_figure_gives_the_same_bytes(kind, start):
    assert titled("A", kind).startswith(start)
    assert titled("A", kind) == titled("A", kind)


def test_a_name_is_never_a_formula_or_a_control_character():
    page = PdfReader(io.BytesIO(titled("$x_1$ $\\nosuch$\x1b", "pdf"))).pages[0]
    assert "$x_1$ $\\nosuch$\\x1b" in page.extract_text()


def test_the_callers_settings_are_neither_used_nor_changed():
    plain = titled("A")
    with matplotlib.rc_context({"axes.facecolor": "black", "font.size": 30}):
        assert titled("A") == plain
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.filterwarnings("error:Glyph")
def test_chinese_is_lettered_rather_than_boxed():
    require_chinese_font()
    assert titled("稳定") != titled("定稳")


def test_without_a_chinese_font_the_message_names_one(monkeypatch):
    latin = next(canvas._installed_fonts())
    monkeypatch.setattr(canvas, "_installed_fonts", lambda: [latin])
    with pytest.raises(DeformonError, match=r"'稳'.*Noto Sans CJK SC"):
        titled("稳")
