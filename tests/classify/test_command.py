"""`deformon classify`, from files as users save them to what it prints and draws."""

import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from deformon.plot import canvas, classes
from survey_examples.simulate import slope_classes
from tests.helpers import places

MIDGES = places.DATA / "midges"
TRAINING, UNKNOWN = (pd.read_csv(MIDGES / f"{name}.csv") for name in ("training", "unknown"))
PUBLISHED = [0.85302, 0.72139, 0.82846]
SLOPE = places.EXAMPLES / "slope-classes"


@pytest.fixture
def classify(run, tmp_path):
    """Run on tables or texts; by default on the midges."""

    def saved(name, content):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    def classify(*words, training=TRAINING, new=UNKNOWN):
        predict = [] if new is None else ["--predict", saved("new.csv", new)]
        return run("classify", saved("old.csv", training), "--label", "species", *predict, *words)

    return classify


def document(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def posteriors(result):
    return [round(row["p_Apf"], 5) for row in document(result)["predictions"]]


def retyped(old, new):
    return TRAINING.to_csv(index=False).replace(old, new, 1)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_terminal_shows_the_published_figures(classify, lang):
    shown = classify("--lang", lang).stdout
    for figure in (*PUBLISHED, "0.68426", "6.67 %", "0.961894 (0.7253)", "p = 0.4359"):
        assert str(figure) in shown


@pytest.mark.parametrize(
    ("flag", "value", "remedy"),
    [
        ("--rule", "near", "'distance'"),
        ("--covariance", "own", "'separate'"),
        ("--alpha", 5, "0.05"),
    ],
)
def test_a_bad_option_is_refused_in_the_chosen_language(classify, flag, value, remedy):
    result = classify(flag, value, "--lang", "zh")
    assert result.exit_code == 2
    assert flag in result.stderr
    assert remedy in result.stderr
    assert "Usage" not in result.stderr
    assert not result.stderr.isascii()


def test_json_has_the_rule_and_its_error_rates(classify):
    summary = document(classify("--format", "json"))["summary"]
    assert (summary["classes"], summary["priors"]) == (["Apf", "Af"], [0.4, 0.6])
    assert summary["leave_one_out"]["confusion"] == [[6, 0], [1, 8]]
    assert summary["resubstitution"]["error_rate"] == 0
    means = TRAINING.groupby("species").mean()
    pooled = (TRAINING[["antenna", "wing"]] - means.loc[TRAINING["species"]].values).cov() * 14 / 13
    assert summary["coefficients"][0][:2] == pytest.approx(
        np.linalg.solve(pooled, means.loc["Apf"])
    )


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
@pytest.mark.parametrize("form", ["csv", "json"])
@pytest.mark.parametrize("new", [None, pd.DataFrame({"size": [590.5]})])
def test_sixty_classes_are_written_without_a_warning(classify, form, new):
    rows = [(f"c{i}", 10 * i + step) for i in range(60) for step in (0.1, 0.4, 1.2)]
    result = classify(
        "--format", form, training=pd.DataFrame(rows, None, ["species", "size"]), new=new
    )
    assert result.exit_code == 0
    assert "p_c59" in result.stdout


def test_csv_without_new_samples_has_the_training_samples(classify):
    rows = pd.read_csv(io.StringIO(classify("--format", "csv", new=None).stdout), index_col="row")
    assert rows.loc[7, ["class", "decision", "loo_decision"]].tolist() == ["Af", "Af", "Apf"]
    assert rows.loc[7, ["p_Apf", "loo_p_Apf"]].tolist() == pytest.approx(
        [0.2165, 0.68426], abs=5e-6
    )


@pytest.mark.parametrize(
    "words",
    [
        ["--cost", "Af:Apf=0.75", "--cost", "Apf:Af=0.25"],
        ["--cost", "Af : Apf = 0,75, Apf：Af=0,25", "--priors", "Af=0,6,Apf=0,4"],
        ["--cost", "Af:Apf=4.5", "--priors", "equal"],
    ],
)
def test_costs_and_priors(classify, words):
    result = document(classify("--format", "json", *words))
    assert [row["decision"] for row in result["predictions"]] == ["Apf", "Af", "Apf"]
    assert result["summary"]["leave_one_out"]["errors"] == 0


def test_new_columns_are_found_by_title(classify):
    new = "remark;Wing ;Point No.;ANTENNA\nok;1,80;007;1,24\n;1,84;=A1;1,28\n;2,04;NA;1,40\n"
    result = classify("--format", "json", new=new)
    assert posteriors(result) == PUBLISHED
    assert [row["point"] for row in document(result)["predictions"]] == ["007", "=A1", "NA"]
    assert "\n'=A1," in classify("--format", "csv", new=new).stdout


@pytest.mark.parametrize("title", ["point", "点号", "Nr.", ""])
def test_point_numbers_and_dates_are_no_features(classify, title):
    table = pd.concat([pd.Series(range(101, 116), name=title), TRAINING], axis="columns")
    result = classify("--format", "json", training=table.assign(year=range(15), by="Li"))
    assert posteriors(result) == PUBLISHED
    assert document(result)["training"][0]["point"] == "101"
    assert document(result)["notes"][0]["values"]["columns"] == ["year", "by"]


def test_point_numbers_under_an_unknown_title(classify):
    tables = {
        "training": TRAINING.assign(borne=range(15)),
        "new": UNKNOWN.assign(borne=[20, 21, 22]),
    }
    assert "'borne' runs like point numbers" in classify(**tables).stderr
    for remedy in (["--name", "borne"], ["--features", "wing, antenna"]):
        assert posteriors(classify("--format", "json", *remedy, **tables)) == PUBLISHED


@pytest.fixture
def book(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "midges.xlsx") as writer:
        TRAINING.to_excel(writer, sheet_name="old", index=False, startrow=2)
        UNKNOWN.to_excel(writer, sheet_name="new", index=False)
    return path


def test_one_workbook_may_hold_both_tables(run, book):
    sheets = ["--sheet", "old", "--predict", book, "--predict-sheet", "new"]
    assert posteriors(run("classify", book, "--label", "species", *sheets, "--format", "json")) == (
        PUBLISHED
    )


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("sheet", [[], ["--predict-sheet", "absent"]])
def test_the_advice_on_the_sheet_of_new_samples_works(classify, book, sheet, lang):
    words = ["--predict", book, "--lang", lang, "--format", "json"]
    refusal = classify(*words, *sheet, new=None).stderr
    assert "'old', 'new'" in refusal
    (advised,) = re.findall(r"--[a-z-]*sheet", refusal)
    assert posteriors(classify(*words, advised, "new", new=None)) == PUBLISHED


@pytest.mark.parametrize(
    ("words", "tables", "message"),
    [
        ([], {"training": retyped("1.86", "")}, "old.csv, line 4, column 'wing': the value is mis"),
        ([], {"training": retyped("1.86", "1.8b")}, "line 4, column 'wing': '1.8b'"),
        ([], {"training": retyped("Af,", ",")}, "line 8, column 'species': the class is missing"),
        ([], {"training": retyped("Af,", "NA,")}, "line 8, column 'species': the class is missing"),
        (
            [],
            {"training": retyped("Apf", "ＡＰＦ.")},
            "line 2, column 'species': class 'ＡＰＦ.' looks",
        ),
        ([], {"training": TRAINING.assign(rate="1.5 mm/d")}, "column 'rate': '1.5 mm/d'"),
        ([], {"training": TRAINING.assign(tilt=0)}, "old.csv: column 'tilt' is constant"),
        ([], {"training": TRAINING.to_csv(header=False)}, "has no header"),
        (["--covariance", "separate"], {"training": TRAINING[4:]}, "class 'Apf' is too small"),
        ([], {"new": UNKNOWN[["wing"]]}, "new.csv: there is no column 'antenna'"),
        ([], {"new": "antenna,wing\n1.2,1.8\n1.3,---\n"}, "new.csv, line 3, column 'wing'"),
        ([], {"new": "antenna,wing\n1.2,-3.4e38\n"}, "new.csv: column 'wing' has '-3.4e+38'"),
        (
            [],
            {"training": retyped("wing", "wing (mm)"), "new": "antenna,wing (cm)\n1.2,0.18\n"},
            "'wing (cm)' is not in the unit of 'wing (mm)'",
        ),
        (
            [],
            {"training": retyped("wing", "wing (‰)"), "new": "antenna,wing (%)\n1.2,0.18\n"},
            "'wing (%)' is not in the unit of 'wing (‰)'",
        ),
        (["--features", "wing,species"], {}, "'species' is the --label"),
        (["--priors", "0.4,0.6"], {}, "stable=0.9,failing=0.1"),
        (["--priors", "Af=0.4,Af=0.6"], {}, "each name once"),
        (["--priors", "Af=40%,Apf=60%"], {}, "prior of class 'Apf' is 60%"),
        (["--cost", "Af:apf=2"], {}, "two of the classes 'Apf', 'Af'"),
        (["--cost", "Af:Apf=-2"], {}, "calling class 'Af' 'Apf' is -2"),
    ],
)
def test_a_refusal_names_the_place_and_cause(classify, words, tables, message):
    result = classify(*words, **tables)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("rows", ["B,,\nC,1.28,1.84\n", "B\nC,1.28,1.84\n", "B,,\n"])
def test_a_name_without_values_is_refused(classify, rows):
    result = classify(new="point,antenna,wing\nA,1.24,1.80\n" + rows)
    assert result.exit_code == 2
    assert "line 3: the values of 'B' are missing" in result.stderr


def test_notes_name_what_a_decision_hides(classify):
    new = "point,antenna,wing\nA,1.24,1.80\nC,12.8,18.4\nMean,7.02,10.1\n"
    result = document(classify("--format", "json", training=retyped("Apf", "other"), new=new))
    notes = {note["code"]: note["values"] for note in result["notes"]}
    assert notes["unlike_every_class"]["points"] == ["C"]
    assert notes["lines_not_samples"]["lines"] == [4]
    assert notes["cannot_leave_out"] == {"points": [1], "count": 1, "classes": ["other"]}
    assert result["training"][0]["loo_decision"] is None


def test_a_large_result_fits_the_terminal(classify):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(900, 12))).add_prefix("displacement_")
    table["species"] = [f"class {k}\x1b[31m" for k in random.integers(9, size=900)]
    shown = classify(training=table, new=table).stdout
    assert max(map(len, shown.splitlines())) <= 100
    assert "60 of 900 are shown" in shown
    assert "\x1b" not in shown


def test_figures_of_each_kind(classify, tmp_path):
    files = [tmp_path / f"figure.{kind}" for kind in ("png", "svg", "pdf")]
    training = TRAINING.replace({"species": {"Af": "_$x_1$"}})
    assert classify(*(f"-o{file}" for file in files), training=training).exit_code == 0
    assert files[0].read_bytes().startswith(b"\x89PNG")
    assert ElementTree.parse(files[1]).getroot().tag.endswith("svg")
    words = PdfReader(files[2]).pages[0].extract_text()
    assert all(word in words for word in ("_$x_1$", "boundary", "Within classes", "antenna"))


def test_the_drawn_boundary_is_where_the_posteriors_are_equal(classify, tmp_path, monkeypatch):
    figures = []

    def render(draw, *rest):
        return canvas.render(lambda figure: (draw(figure), figures.append(figure)), *rest)

    monkeypatch.setattr(classes, "render", render)
    classify("--covariance", "separate", "-o", tmp_path / "figure.svg")
    line = next(each for each in figures[0].axes[0].collections if not each.filled)
    on_line = pd.DataFrame(line.get_paths()[0].vertices[::25], columns=["antenna", "wing"])
    result = classify("--covariance", "separate", "--format", "json", new=on_line)
    assert posteriors(result) == pytest.approx([0.5] * len(on_line), abs=1e-3)


def test_an_input_is_never_overwritten(classify, tmp_path):
    assert "one of the inputs" in classify("-o", tmp_path / "new.csv").stderr


def test_the_slope_example_is_what_its_readme_says(run, tmp_path):
    slope_classes.write(tmp_path)
    for file in tmp_path.iterdir():
        assert file.read_text() == (SLOPE / file.name).read_text()
    command = ["classify", SLOPE / "history.csv", "--label", "state", "--format", "json"]
    costs = ["--covariance", "separate", "--cost", "failing:stable=20,failing:creeping=10"]
    plain, careful = (
        np.array(document(run(*command, *words))["summary"]["leave_one_out"]["confusion"])
        for words in ([], costs)
    )
    assert (plain[2, :2].sum(), careful[2, :2].sum(), careful[:2, 2].sum()) == (6, 3, 8)
