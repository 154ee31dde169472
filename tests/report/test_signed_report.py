"""The report as it is signed: its words, the project's parts, the checks and the daily forms."""

import math
import re

import docx
import numpy as np
import openpyxl
import pytest
from PIL import Image
from pypdf import PdfReader
from scipy import stats

import deformon
from deformon import DeformonError, Epoch, analyse_series, compare, write_report
from deformon.report.content.comparison import comparison_document
from deformon.report.content.daily import daily_document
from deformon.report.content.model import Bullets, Paragraph
from deformon.report.content.series import series_document
from deformon.report.tables.model import ReportTable
from tests.helpers.places import EXAMPLES
from tests.helpers.report_reading import packed, text_of

DAM = EXAMPLES / "dam"


@pytest.fixture(scope="module")
def dam():
    epochs = (deformon.read_epoch(DAM / f"epoch{i}.csv") for i in (1, 2))
    return compare(*epochs, project=DAM / "site.toml")


def table(document, sheet):
    found = next(b for b in document.blocks if isinstance(b, ReportTable) and b.sheet == sheet)
    return [[cell for cell, _ in row] for row in found.bounded(document.lang).rows], found


def words(document):
    texts = (
        b.items if isinstance(b, Bullets) else [b.text]
        for b in document.blocks
        if isinstance(b, Bullets | Paragraph)
    )
    return " ".join(text for part in texts for text in part).replace("\xa0", " ")


def levelled(*rounds, names="ABCD", **options):
    """Heights of 10, 11, ... m with these changes in mm, a day apart."""
    return [
        Epoch(
            names,
            10 + np.arange(len(mm)) + np.array(mm) / 1000,
            sigmas=0.0003,
            date=f"2026-03-0{day}",
            **options,
        )
        for day, mm in enumerate(rounds, 1)
    ]


def test_marks_move_and_only_reference_points_are_unstable(dam):
    for lang, expected in (
        ("en", ["stable", "unstable", "no significant movement", "moved"]),
        ("zh", ["稳定", "不稳定", "不显著", "变形显著"]),
    ):
        document = comparison_document(dam, lang, {})
        rows, _ = table(document, "Results" if lang == "en" else "判别结果")
        verdicts = {row[0]: row[-2] for row in rows}
        assert [verdicts[name] for name in ("R1", "R4", "C01", "C05")] == expected


def test_a_document_names_no_option_but_keeps_a_name_that_looks_like_one():
    epochs = [Epoch(["a--b", "--sigma"], [1, 2 - i / 100], date=f"2026-03-0{i}") for i in (1, 2, 3)]
    said = words(series_document(analyse_series(epochs), "en", {}))
    assert "There is no precision, so changes and rates are not tested." in said
    assert "0.5mm" not in said
    assert "Fastest in the last interval: --sigma, 10.000 mm/d." in said


def test_the_movements_that_are_not_described_get_their_sizes():
    names = [f"P{i}" for i in range(9)]
    result = compare(*levelled([0] * 9, -50.0 - np.arange(9), names=names), datum="given")
    assert "4 more points moved, by 50.00 to 53.00 mm." in words(
        comparison_document(result, "en", {})
    )


def test_the_datum_alone_takes_the_dam_from_14_flags_to_7(dam):
    rows, found = table(comparison_document(dam, "en", {}), "Tests side by side")
    earlier, later = dam.epochs
    raw = (later.coordinates - earlier.coordinates) / np.sqrt(
        earlier.covariance.variances + later.covariance.variances
    )
    assert [float(row[1]) for row in rows] == pytest.approx(abs(raw).max(axis=1), abs=0.006)
    assert "14 on the raw differences, 7 by the t-test in the datum" in found.notes[0]
    assert all((row[2] != row[4]) == (row[-1] == "datum") for row in rows)


def test_height_differences_of_reference_points_have_their_tolerance():
    """Four readings of 0.3 mm give 0.6 mm, and 1.96 times that is 1.18 mm. A, B and C lie 0.2, -0.2
    and 0 mm from their mean change, so F = 0.08 / 0.18 / 2."""
    result = compare(*levelled([0] * 4, [0.2, -0.2, 0, -5]), datum="given", reference="A,B,C,D")
    document = comparison_document(result, "en", {})
    rows, _ = table(document, "Between reference points")
    assert rows[0] == [
        "A",
        "B",
        "height difference",
        "1.00000",
        "0.99960",
        "-0.40",
        "1.18",
        "within",
    ]
    assert [row[1] for row in rows if row[-1] == "exceeded"] == ["D"] * 3
    kept = next(row for row in table(document, "Network tests")[0] if "(A, B, C)" in row[0])
    assert kept[1:] == ["2", "0.222", "2.996", "no change found"]


def spatial():
    rng = np.random.default_rng(2)
    start, root = rng.uniform(0, 100, (4, 3)), rng.normal(0, 3e-4, (12, 20))
    shifts = (0, rng.normal(0, 3e-3, (4, 3)))
    return compare(
        *(Epoch("ABCD", start + d, covariance=root @ root.T) for d in shifts), datum="given"
    )


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_the_workbook_s_formulas_give_the_results(dam, tmp_path, axes):
    result = [compare(*levelled([0] * 4, [0.2, -1, 0, -5]), datum="given"), dam, spatial()][
        axes - 1
    ]
    write_report(result, tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx")["Formulas"]
    functions = {"SQRT": math.sqrt, "NORMSDIST": stats.norm.cdf, "NORMSINV": stats.norm.ppf}

    def value(cell):
        if cell.data_type != "f":
            return cell.value or 0
        source = re.sub(r"\b[A-Z]\d+\b", lambda m: f"({value(sheet[m[0]])})", cell.value[1:])
        return eval(source.replace("^", "**"), functions)

    for name, *cells in sheet.iter_rows(min_row=2):
        point, live = result.points.loc[name.value], [c for c in cells if c.data_type == "f"]
        expected = [*(point[f"t_{axis}"] for axis in result.axes), point["mahalanobis"]]
        assert list(map(value, live)) == pytest.approx([*expected, point["bayes_error"], 3.2897073])


def test_a_tie_rounds_away_from_zero_in_sentences_tables_and_the_workbook(tmp_path):
    result = compare(*levelled([0] * 4, [0, 0, 0, -18]), datum="given")
    result.points.loc["D", "d_up_mm"] = -18.0649999999997
    document = comparison_document(result, "en", {})
    assert "D settled by 18.07 mm" in words(document)
    assert table(document, "Results")[0][3][1] == "-18.07"
    write_report(result, tmp_path / "a.xlsx")
    assert openpyxl.load_workbook(tmp_path / "a.xlsx")["Results"]["B5"].value == -18.065


def test_the_project_gives_fields_texts_and_a_logo_to_every_format(tmp_path):
    Image.new("RGB", (2000, 500), "teal").save(tmp_path / "logo.jpg")
    (project := tmp_path / "site.toml").write_text(
        '[report]\nlogo = "logo.jpg"\nnumber = 20\napproved_by = "Chief"\n'
        'assessment = """#strong[As] designed.\n<b>No cracks."""\n'
        'recommendations = ["=1+1", "Go on."]\n'
        'fields = { "Depth of pit" = 8.5 }\n'
    )
    result = compare(*levelled([0] * 4, [0, 0, 0, -5]), datum="given", project=project)
    parts = (
        "Report number 20",
        "Depth of pit 8.5",
        "#strong[As] designed.",
        "<b>No cracks.",
        "=1+1",
        "Go on.",
        "Approved by Chief",
    )
    for kind in ("html", "pdf", "docx", "xlsx"):
        write_report(result, path := tmp_path / f"a.{kind}")
        assert [part for part in parts if packed(part) not in text_of(path)] == []
    assert PdfReader(tmp_path / "a.pdf").pages[0].images
    assert round(docx.Document(tmp_path / "a.docx").inline_shapes[0].width.mm) == 45
    assert openpyxl.load_workbook(tmp_path / "a.xlsx")["Report"]._images


def test_a_logo_that_is_missing_huge_or_no_picture_is_refused(tmp_path):
    result = compare(*levelled([0] * 4, [0, 0, 0, -5]), datum="given")
    Image.new("1", (6000, 6000)).save(tmp_path / "huge.png")
    (tmp_path / "text.png").write_text("no picture")
    (tmp_path / "cut.png").write_bytes((tmp_path / "huge.png").read_bytes()[:20])
    causes = {
        "none": "not found",
        "huge": "too large",
        "text": "cannot be read",
        "cut": "cannot be read",
    }
    for name, cause in causes.items():
        with pytest.raises(DeformonError, match=rf"{name}\.png: the logo.* {cause}"):
            write_report(result, tmp_path / "a.pdf", title_block={"logo": tmp_path / f"{name}.png"})
    with pytest.raises(DeformonError, match="one of the inputs"):
        write_report(result, tmp_path / "huge.png", title_block={"logo": tmp_path / "huge.png"})
    assert not (tmp_path / "a.pdf").exists()


def test_a_daily_form_for_each_group(tmp_path):
    (project := tmp_path / "site.toml").write_text(
        '[groups.ground]\npoints = ["B", "C"]\nsettlement = { warning = "5mm" }\n'
        'settlement_rate = { warning = "9mm/d" }\n'
    )
    epochs = levelled([0] * 4, [0, 1, -2, 0], [0, 1.5, -6, 0])
    result = analyse_series(epochs, datum="given", reference="A", project=project)
    document = daily_document(result, "en", {})
    forms = [block.caption for block in document.blocks if isinstance(block, ReportTable)]
    assert forms == ["ground", "Other monitoring points", "Reference points"]
    rows, form = table(document, "Form 1")
    assert rows[1] == [
        "C",
        "Height",
        "12.00000",
        "11.99800",
        "11.99400",
        "-4.00",
        "-6.00",
        "-4.000",
        "warning",
    ]
    assert "settlement (warning 5 mm); settlement rate (warning 9 mm/d)" in form.notes[0]
    assert (
        "cumulative +1.50 mm at B; cumulative -6.00 mm at C; current -4.00 mm at C" in form.notes[1]
    )
    for kind in ("html", "pdf", "docx", "xlsx"):
        write_report(result, path := tmp_path / f"a.{kind}", layout="daily")
        assert "Dailymonitoringreport" in text_of(path)
    with pytest.raises(DeformonError, match="daily forms show a series"):
        write_report(compare(*epochs[:2]), tmp_path / "b.pdf", layout="daily")
