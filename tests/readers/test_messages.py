"""A bad file's error has a code, reads as Chinese throughout, and names keywords in Python."""

import pickle
import re
from pathlib import Path

import pytest
import xlsxwriter

from deformon import DeformonError, read_epoch, read_series

HEADER = "点名,东坐标,北坐标"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(read, text=None, name="一期"):
    if text is not None:
        Path(name).write_text(text, encoding="utf-8")
    with pytest.raises(DeformonError) as caught:
        read(name)
    return caught.value


@pytest.mark.parametrize(
    ("text", "code", "start"),
    [
        (None, "input_missing", "一期：文件不存在"),
        (
            f"{HEADER}\n甲,1.5,2.5\n乙,1.5,缺\n丙,1.5,2.5\n",
            "cell_unreadable",
            "一期 第 3 行，“北坐标”列",
        ),
        (f"{HEADER}\n甲,1.5,2.5\n甲,3.5,4.5\n", "epoch_name_repeated", "一期：点名 '甲' 重复"),
        (
            f"{HEADER}\n甲,1.5,2.5\n乙,1.5\n丙,1.5,2.5\n",
            "table_row_width",
            "一期 第 3 行：该行有 2",
        ),
        (f"{HEADER},东坐标\n甲,1.5,2.5,3.5\n", "table_columns_unclear", "一期：“东坐标”列与"),
        (f"{HEADER},东中误差(mm)\n甲,1.5,2.5,0.9\n", "table_columns_unclear", "一期：部分"),
        (
            f"{HEADER},中误差\n甲,1.5,2.5,0.9\n",
            "table_sigma_unit_missing",
            "一期：“中误差”列未注明",
        ),
        (f"# dof: 若干\n{HEADER}\n甲,1.5,2.5\n", "fact_wrong", "一期 第 1 行：'若干' 不是数值"),
        (
            f"# date: 昨天\n{HEADER}\n甲,1.5,2.5\n",
            "cell_unreadable",
            "一期 第 1 行：'昨天' 不是日期",
        ),
        ("点名,纬度(度),经度(度)\n甲,95.5,110.5\n", "table_angle_out_of_range", "一期 第 2 行"),
    ],
)
def test_a_bad_table_is_refused_in_chinese(text, code, start):
    error = refusal(read_epoch, text)
    message = error.worded("zh", "command line")
    assert error.code == code
    assert message.startswith(start)
    assert not re.search("[a-z]{2}", re.sub(r"--[a-z-]+( [a-z,]+| \S+=\S+)?|\bdeg\b", "", message))
    assert "--" not in str(error).replace("---", "")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_a_cell_of_a_workbook_is_placed_in_chinese():
    with xlsxwriter.Workbook("一期") as book:
        sheet = book.add_worksheet("三月")
        for row, cells in enumerate([("点名", "高程"), ("甲", 1.5), ("乙", "缺"), ("丙", 2.5)]):
            sheet.write_row(row, 0, cells)
    assert refusal(read_epoch).worded("zh") == (
        "一期 [三月] 第 3 行，“高程”列：'缺' 不是有限的数值。请改正，或将单元格留空。"
    )


def test_an_option_is_spelled_for_its_interface():
    error = refusal(read_series, "点名,03/04/2026,05/06/2026\n甲,10.501,10.502\n乙,11.501,11.502\n")
    assert "Give --date-order dmy (2026-04-03), or else mdy" in error.worded("en", "command line")
    assert 'Give date_order="dmy" (2026-04-03)' in str(error)
    assert "顺序无法确定。请给出 --date-order dmy" in error.worded("zh", "command line")


def test_a_bad_matrix_is_refused_in_chinese():
    Path("一期.cov.txt").write_text("1e-6 0\n0 -1e-6\n", encoding="utf-8")
    error = refusal(read_epoch, "点名,高程\n甲,1.5\n乙,2.5\n")
    assert error.code == "covariance_negative_variance"
    assert error.worded("zh").startswith("一期：协方差阵第 2 行（点 '乙'）的方差为负。")
