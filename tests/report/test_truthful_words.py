"""A document says only what holds for its data, says it once, and shows it alike in each format."""

import re

import numpy as np
import openpyxl
import pytest

from deformon import Epoch, analyse_series, compare, write_report
from deformon.language import LANGUAGES, catalogue
from deformon.report.content.comparison import comparison_document
from deformon.report.content.model import Signatures
from deformon.report.content.series import series_document
from deformon.report.content.wording import DocumentWording
from deformon.report.tables.model import ReportTable
from tests.report.test_signed_report import dam, levelled, table, words  # noqa: F401


def limited(tmp_path, limits, *rounds):
    (project := tmp_path / "site.toml").write_text(f"[limits]\n{limits}")
    return series_document(analyse_series(levelled(*rounds), project=project), "en", {})


def all_words(document):
    tables = [b for b in document.blocks if isinstance(b, ReportTable)]
    return " ".join([words(document), *(t.caption + " ".join(t.notes) for t in tables)])


def test_a_settlement_at_a_limit_stands_once_in_the_conclusion(tmp_path):
    rounds = [0] * 4, [-6, -2, 0, 0], [-12.34, -5, 0, 0]
    said = words(limited(tmp_path, 'settlement = { warning = "10mm" }', *rounds))
    assert said.count("12.34 mm") == 1
    assert "The largest settlement is that of A." in said
    assert "B settled by 5.00 mm" in said


def test_the_tables_of_limits_have_the_digits_of_the_sentences(tmp_path):
    limits = 'settlement = { warning = "1.125mm" }\nsettlement_rate = { warning = "0.0045mm/d" }'
    document = limited(tmp_path, limits, [0] * 4, [-3, 0, 0, 0], [-6.3249, 0, 0, 0])
    figures = {row[1]: row[3:5] for row in table(document, "Limits reached")[0]}
    assert figures == {"settlement": ["6.32", "1.125"], "settlement rate": ["3.325", "0.0045"]}


def test_extremes_say_so_where_a_reference_point_has_a_larger_one():
    def said(*mm):
        result = compare(*levelled([0] * 4, mm), reference="A,B", datum="given")
        return words(comparison_document(result, "en", {}))

    assert "No monitoring point rose." in said(8, 0, -3, -2)
    assert "leave out the reference points" in said(-9, 0, -3, -2)
    assert "No point rose." in said(0, 0, -3, -2)
    assert "leave out the reference points" not in said(0, 0, -3, -2)


def test_a_series_without_dates_or_precision_speaks_of_no_rate_and_gives_no_all_clear():
    def document(**precision):
        epochs = [Epoch("AB", [1, 2 - i / 100], **precision) for i in range(3)]
        return series_document(analyse_series(epochs), "en", {})

    assert not re.search(
        r"and rates at|recent rate|the rate|slope", all_words(document(sigmas=1e-3))
    )
    assert "as planned" not in words(document())
    assert "have an engineer judge the changes" in words(document())


def test_tables_of_three_axes_describe_only_the_columns_that_they_show():
    start = np.array([[0.0, 0, 0], [9, 0, 0], [0, 9, 0]])
    epochs = [
        Epoch("ABC", start + np.eye(3) * i / 100, sigmas=1e-3, date=f"2026-03-0{i}")
        for i in (1, 2, 3)
    ]
    said = all_words(series_document(analyse_series(epochs, datum="given"), "en", {}))
    assert "recent rate" not in said
    assert "The rate is that of the movement in space" in said
    assert "the probability that the latest reading alone" in said


def test_that_a_reference_point_left_the_datum_is_told_with_the_datum(dam):  # noqa: F811
    blocks = comparison_document(dam, "en", {}).blocks
    signed = next(i for i, block in enumerate(blocks) if isinstance(block, Signatures))
    assert blocks[signed + 1].text.endswith("Displacements")
    (told,) = (b.text for b in blocks if "dropped from the datum" in getattr(b, "text", ""))
    assert told.startswith("Datum: 4 stable points")


@pytest.mark.parametrize("lang", LANGUAGES)
def test_no_note_in_a_document_names_a_key_of_the_project_file(lang, dam):  # noqa: F811
    say, named = DocumentWording.of(dam, lang), []
    for key, entry in catalogue(lang).items():
        if key.startswith(("note.", "unchecked.")):
            said = say(key, **dict.fromkeys(re.findall(r"\{(\w+)", str(entry)), 2) | {"count": 2})
            named += [key] * bool(re.search(r"\[[a-z]+\]|[a-z]_[a-z]|--[a-z]", said))
    assert named == []


def test_the_workbook_shows_probabilities_and_long_words_as_the_pages_do(dam, tmp_path):  # noqa: F811
    write_report(dam, path := tmp_path / "dam.xlsx")
    book = openpyxl.load_workbook(path)
    forms = {
        title.value: cell.number_format for title, cell in zip(*book["Results"][1:2], strict=True)
    }
    assert forms["p\xa0moved"] == '[<0.005]"<0.01";[>0.995]">0.99";0.00'
    tests = book["Network tests"]
    assert tests.column_dimensions["A"].width >= max(len(cell.value) for cell in tests["A"])
    assert not any("The workbook of" in (cell.value or "") for cell in book["Report"]["A"])
