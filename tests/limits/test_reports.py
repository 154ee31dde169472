"""What documents and figures show of limits."""

import numpy as np
import pytest

from deformon import analyse_series, compare, read_series, write_report
from deformon.plot.time_series import curves_by_quantity
from tests.helpers.places import DATA
from tests.helpers.report_reading import packed, text_of
from tests.helpers.series_sites import levelled

PIT = f"""
files = '{DATA / "limits" / "pit" / "pit.csv"}'
axes = "ne"
since = "7d"
[groups.wall]
points = "ZQS*"
outline = [[2000, 1000], [2000, 1060], [2105, 1060], [2105, 1000]]
names = {{ inwards = "towards" }}
inwards = [{{ warning = ["-8mm", "+12mm"] }}, {{ from = 2026-05-12, warning = "+20mm" }}]
[groups.ground]
points = "DBC1-*"
settlement_rate = {{ warning = "2mm/d" }}
horizontal = {{ alarm = "9mm" }}
[pairs."<b>{{span}}"]
points = ["ZQS6", "ZQS15"]
convergence = {{ alarm = "-40mm" }}
[rows.section]
points = "DBC1-*"
distances = "5m"
"""
SAYS = {
    "en": [
        "ZQS14: inwards movement is -9.40 mm, and the warning limit is -8 mm.",
        "<b>{span}: convergence is -42.20 mm",
        "DBC1-3 was at the warning level from 2026-05-16 08:00",
        "Unchecked: DBC1-1, DBC1-2, DBC1-3.",
        *("Each time that a level was reached.", "Changes in the reporting period."),
        *("directions of the structure", "relative bending", "no such axis"),
    ],
    "zh": [
        "ZQS14：inwards位移 -9.40 mm，预警值为 -8 mm。",
        "<b>{span}：收敛 -42.20 mm",
        "DBC1-3 自 2026-05-16 08:00 起达到预警值",
        "未能检查：DBC1-1、DBC1-2、DBC1-3。",
        *("历次达到限值的记录。", "报告时段内的变化量。", "沿结构各方向", "相对弯曲", "无此分量"),
    ],
}


@pytest.fixture(scope="module")
def pit(tmp_path_factory):
    (site := tmp_path_factory.mktemp("pit") / "site.toml").write_text(PIT, encoding="utf-8")
    return analyse_series(read_series(project=site), project=site)


@pytest.mark.parametrize(
    ("kind", "lang"), [("html", "en"), ("docx", "zh"), ("xlsx", "en"), ("pdf", "zh")]
)
def test_a_document_names_each_exceedance_and_has_each_table(pit, tmp_path, kind, lang):
    write_report(pit, path := tmp_path / f"pit.{kind}", lang=lang)
    text = text_of(path)
    assert [words for words in SAYS[lang] if packed(words) not in text] == []


def test_a_limit_that_changes_is_drawn_for_its_own_time(pit):
    curves = next(curves_by_quantity(pit, "en"))[0]
    assert curves.title == "Inwards movement (mm)"
    lines = {(line.value, line.start, line.end) for line in curves.limits}
    assert lines == {(12, 0, 11), (20, 11, 20), (-8, 0, 20)}


def test_a_rate_is_drawn_as_it_was_checked(project):
    epochs = levelled([[0, 0], [-1, 0], [-1, 0], [-4, 0]], None, np.arange(4) / 2)
    result = analyse_series(epochs, project=project('[limits]\nvertical_rate = { a = "2mm/d" }'))
    _, (rates,) = curves_by_quantity(result, "en")
    assert rates.values[:, 0] == pytest.approx([0, -1, -1, -3])
    assert sorted(line.value for line in rates.limits) == [-2, 2]


def test_reference_points_are_out_of_the_largest_settlement_heave_and_rate(tmp_path):
    result = compare(
        *levelled([[0] * 6, [-9, 8, 0, 0, -3, 2]]), reference="P0,P1,P2,P3", datum="given"
    )
    write_report(result, path := tmp_path / "a.html")
    largest = (
        "P4 settled by 3.00 mm. This is the largest settlement.",
        "P5 rose by 2.00 mm. This is the largest heave.",
        "rate is 0.300 mm/d, at P4",
    )
    assert [words for words in largest if packed(words) not in text_of(path)] == []
