"""What `Discriminant` makes of a user's table, and what it refuses."""

import numpy as np
import pandas as pd
import pytest

from deformon import DeformonError, Discriminant
from tests.helpers import places

MIDGES = pd.read_csv(places.DATA / "midges" / "training.csv")
SHUFFLED = np.random.default_rng(0).permutation(15)


def changed(column, row, value):
    table = MIDGES.astype({column: object}) if isinstance(value, str) else MIDGES.copy()
    table.loc[row, column] = value
    return table


@pytest.mark.parametrize(
    "title", ["point", "Point No.", "ID", "点号", "测点编号", "Unnamed: 0", "year", "pillar_id"]
)
def test_a_name_or_date_is_no_feature(title):
    table = MIDGES.assign(**{title: SHUFFLED**2}, remark="checked", empty=np.nan)
    assert list(Discriminant.fit(table, "species").features) == ["antenna", "wing"]


@pytest.mark.parametrize(
    "numbers",
    [SHUFFLED, np.r_[101:107, 201:210], np.arange(15) % 5, np.arange(15) ** 2 + 1000.0],
)
def test_point_numbers_under_an_unknown_title_are_refused_unless_chosen(numbers):
    table = pd.concat([pd.Series(numbers, name="borne"), MIDGES], axis="columns")
    with pytest.raises(
        DeformonError, match=r"'borne' runs like point numbers.*`features`.*the index"
    ):
        Discriminant.fit(table, "species")
    assert "borne" in Discriminant.fit(table, "species", features=["borne", "wing"]).features


def test_measurements_in_whole_numbers_are_features():
    table = MIDGES.assign(antenna=round(MIDGES["antenna"] * 100), wing=round(MIDGES["wing"] * 100))
    assert list(Discriminant.fit(table, "species").features) == ["antenna", "wing"]


def test_samples_in_any_form_give_one_result():
    rule = Discriminant.fit(MIDGES.set_index(np.arange(15) + 5), "species")
    sample = {"wing": 1.80, "point": "A", "antenna": 1.24}
    for form in (sample, pd.Series(sample), pd.DataFrame([sample]), [1.24, 1.8], [[1.24, 1.8]]):
        assert rule.posteriors(form)["Apf"].tolist() == pytest.approx([0.85302], abs=5e-6)
    assert rule.classify(MIDGES[:0]).empty


def test_labels_may_come_apart_from_the_table_and_bring_their_order():
    labels = MIDGES["species"].astype(pd.CategoricalDtype(["Apf", "unused", "Af"]))
    rule = Discriminant.fit(MIDGES[["antenna", "wing"]], labels)
    assert rule.priors.to_dict() == {"Apf": 0.4, "Af": 0.6}
    assert list(rule.classes) == ["Apf", "Af"]


def test_numeric_labels_are_no_feature():
    table = MIDGES.assign(species=(MIDGES["species"] == "Af").astype(int))
    assert list(Discriminant.fit(table, "species").features) == ["antenna", "wing"]


SEPARATE = {"covariance": "separate"}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (MIDGES.assign(tilt=0.1), {}, "'tilt' is constant within every class"),
        (MIDGES.assign(tilt=[0.1 + 0.2, 0.3, 0.3] * 5), {}, "'tilt' is constant"),
        (changed("wing", slice(0, 5), 1.9), SEPARATE, "'wing' is constant within class 'Apf'"),
        (MIDGES.assign(metres=MIDGES["wing"] / 1000), {}, "'metres' is collinear with 'wing' with"),
        (MIDGES.eval("both = wing + antenna"), {}, "'both' is collinear with 'antenna', 'wing'"),
        (MIDGES[4:], SEPARATE, "class 'Apf' is too small .* need 3 samples, and it has 2"),
        (MIDGES[5:8], {}, "classes 'Af', 'Apf' have 3 samples"),
        (changed("wing", 3, np.nan), {}, "'wing' has a missing value in row 3"),
        (changed("wing", 3, np.nan).convert_dtypes(), {}, "'wing' has a missing value in row 3"),
        (changed("wing", 3, np.inf), {}, "'wing' has 'inf'"),
        (changed("wing", 3, "2.o"), {}, "'wing' has '2.o', which is no number, in row 3"),
        (changed("species", 3, None), {}, "class of row 3 is missing in column 'species'"),
        (MIDGES[:6], {}, "number of classes in column 'species' is 1"),
        (MIDGES[["species"]], {}, "holds measurements"),
        (MIDGES[["wing"]], {}, "no column 'species' among 'wing'"),
        (MIDGES[["species", "wing", "wing"]], {}, "'wing' occurs twice"),
        (MIDGES, {"features": ["wnig"]}, "no column 'wnig'"),
        (MIDGES, {"priors": {"Af": 0.5, "Apf": 0.6}}, "'Af', 'Apf' add up to 1.1"),
        (MIDGES, {"priors": {"Af": 60, "Apf": 40}}, "prior of class 'Af' is 60"),
        (MIDGES, {"priors": [0.5, np.nan]}, "prior of class 'Apf' is nan"),
        (MIDGES, {"priors": {"Af": 0.5}}, "class 'Apf' has no prior"),
        (MIDGES, {"priors": {"Af": 0.5, "apf": 0.5}}, "'apf', which is no class"),
        (MIDGES, {"priors": [0.2, 0.3, 0.5]}, "each of the 2 classes 'Af', 'Apf'"),
        (MIDGES, {"priors": "same"}, "'proportional', 'equal'"),
        (MIDGES, {"costs": [[0, -1], [1, 0]]}, "calling class 'Af' 'Apf' is -1"),
        (MIDGES, {"costs": [[1, 2], [1, 0]]}, "calling class 'Af' 'Af' is 1; it must be 0"),
        (MIDGES, {"costs": [[0, 1], [0, 0]]}, "no mistake on class 'Apf'"),
        (MIDGES, {"costs": [1, 2]}, "costs of class 'Af' need one entry"),
        (MIDGES, {"costs": {"Af": {"X": 1}}}, "'X', which is no class"),
        (MIDGES, {"rule": "distance", "priors": [0.3, 0.7]}, 'use rule="bayes"'),
        (MIDGES, {"rule": "nearest"}, "'bayes', 'distance', 'euclidean'"),
    ],
)
def test_a_refusal_names_the_column_or_class(table, options, message):
    with pytest.raises(DeformonError, match=message):
        Discriminant.fit(table, "species", **options)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ({"antenna": 1.2}, "no column 'wing'"),
        ([1.2, 1.8, 3], "3 values each. Give 2"),
        ([[1.2, None]], "missing value in row 0"),
        ({"antenna": 1.2, "wing": -3.4e38}, "'wing' has .* too large"),
    ],
)
def test_unusable_new_samples_are_refused(samples, message):
    with pytest.raises(DeformonError, match=message):
        Discriminant.fit(MIDGES, "species").predict(samples)


@pytest.mark.parametrize(
    ("means", "covariance", "message"),
    [
        ([[0, 0], [1, 1]], [[1, 2], [2, 1]], "not positive definite, first at 'x2'"),
        ([[0, 0], [1, 1]], [np.eye(2), [[1, 0.5], [0.2, 1]]], "class '2' is not symmetric"),
        ([[0, 0], [1, 1]], np.eye(3), "Give one 2 x 2 matrix"),
        ([[0, 0], [1, np.nan]], np.eye(2), "class '2' has no mean for 'x2'"),
        ([[0, 0]], np.eye(2), "two or more classes"),
    ],
)
def test_impossible_parameters_are_refused(means, covariance, message):
    with pytest.raises(DeformonError, match=message):
        Discriminant.from_parameters(means, covariance)


def test_error_rates_from_samples_need_samples():
    with pytest.raises(DeformonError, match="needs training samples"):
        Discriminant.from_parameters([0, 1], 1).leave_one_out()
