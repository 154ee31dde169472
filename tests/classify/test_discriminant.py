"""Discriminant analysis against published figures, scikit-learn and brute force."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.neighbors import NearestCentroid

from deformon import Discriminant, bayes_error
from tests.helpers import places

MIDGES = places.DATA / "midges"
# P(Apf) as SAS prints it for Grogan and Wirth's midges.
RESUBSTITUTED = """.99891 .99999 .99829 .99973 .99913 .98730 .21650 .00055 .00000 .00356 .06987
    .00001 .00001 .00000 .00198"""
LEFT_OUT = """.99697 .99999 .99696 .99946 .99827 .98175 .68426 .00100 .00000 .00469 .08330
    .00001 .00001 .00000 .04986"""
TEXTBOOK = [[5, 1], [3, -2]], [[5.8, 2.1], [2.1, 7.6]]


@pytest.fixture
def midges():
    return pd.read_csv(MIDGES / "training.csv")


@pytest.fixture
def unknown():
    return pd.read_csv(MIDGES / "unknown.csv")


def printed(probabilities):
    return [f"{p:.5f}"[1:] for p in probabilities]


def random_classes(g, smallest=12, p=3):
    """Overlapping classes of unequal size and shape, in random order."""
    random = np.random.default_rng(g)
    labels = random.permutation(np.repeat(np.arange(g), smallest + 3 * np.arange(g)))
    shapes = np.eye(p) + 0.4 * random.normal(size=(g, p, p))
    noise = np.einsum("nij,nj->ni", shapes[labels], random.normal(size=(len(labels), p)))
    return random.normal(size=(g, p))[labels] + noise, labels


def test_midges_resubstitution(midges):
    result = Discriminant.fit(midges, "species").resubstitution()
    assert printed(result.samples["p_Apf"]) == RESUBSTITUTED.split()
    assert result.error_rate == 0


def test_midges_leave_one_out(midges):
    result = Discriminant.fit(midges, "species").leave_one_out()
    assert printed(result.samples["p_Apf"]) == LEFT_OUT.split()
    assert list(result.samples.query("`class` != decision").index + 1) == [7]
    assert f"{result.error_rate:.2%}" == "6.67%"
    assert result.confusion.loc["Af"].to_dict() == {"Af": 8, "Apf": 1}
    assert result.confusion.loc["Apf"].to_dict() == {"Af": 0, "Apf": 6}


def test_midges_unknowns(midges, unknown):
    rule = Discriminant.fit(midges, "species")
    assert printed(rule.posteriors(unknown)["Apf"]) == [".85302", ".72139", ".82846"]
    assert list(rule.predict(unknown)) == ["Apf"] * 3


def test_midges_distance_rule(midges, unknown):
    rule = Discriminant.fit(midges, "species", rule="distance")
    assert list(rule.predict(unknown)) == ["Apf"] * 3
    assert (rule.resubstitution().errors, rule.leave_one_out().errors) == (0, 1)


def test_midges_checks(midges):
    checks = Discriminant.fit(midges, "species").checks()
    antennae = checks.normality.iloc[0]
    assert (antennae["feature"], antennae["class"], antennae["count"]) == ("antenna", None, 15)
    assert (f"{antennae['w']:.6f}", f"{antennae['p_value']:.4f}") == ("0.961894", "0.7253")
    assert f"{checks.box_m.p_value:.4f}" == "0.4359"
    assert checks.notes == ()


@pytest.mark.parametrize(
    "costs",
    [
        {"Af": {"Apf": 0.75}, "Apf": {"Af": 0.25}},
        [[0, 0.75], [0.25, 0]],
        pd.DataFrame([[0, 0.25], [0.75, 0]], ["Apf", "Af"], ["Apf", "Af"]),
    ],
)
def test_midges_costs(midges, unknown, costs):
    rule = Discriminant.fit(midges, "species", costs=costs)
    assert rule.leave_one_out().errors == 0
    assert list(rule.predict(unknown)) == ["Apf", "Af", "Apf"]


@pytest.mark.parametrize("name", ["bayes", "distance"])
def test_textbook_case(name):
    rule = Discriminant.from_parameters(*TEXTBOOK, rule=name)
    assert [f"{d:.6f}" for d in rule.squared_distances([6, 0]).iloc[0]] == ["0.443660", "1.673809"]
    assert list(rule.predict([6, 0])) == [1]


def test_parameters_are_matched_by_name():
    means = pd.DataFrame(TEXTBOOK[0], ["a", "b"], ["u", "v"])
    covariance = pd.DataFrame([[7.6, 2.1], [2.1, 5.8]], ["v", "u"], ["v", "u"])
    rule = Discriminant.from_parameters(means, {"b": covariance, "a": covariance})
    assert_allclose(rule.squared_distances({"v": 0, "u": 6}), [[0.443660, 1.673809]], atol=1e-6)


@pytest.mark.parametrize("g", [2, 3, 4, 5])
def test_pooled_covariance_agrees_with_scikit_learn(g):
    samples, labels = random_classes(g)
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(samples, labels)
    # Their divisor is n, and ours n - g: that scales all but the prior's term.
    scale, log_priors = 1 - g / len(labels), np.log(theirs.priors_)
    theirs.coef_ *= scale
    log_priors = np.diff(log_priors) if g == 2 else log_priors
    theirs.intercept_ = (theirs.intercept_ - log_priors) * scale + log_priors
    ours = Discriminant.fit(samples, labels)
    assert_allclose(ours.posteriors(samples), theirs.predict_proba(samples), atol=1e-10)
    assert list(ours.predict(samples)) == list(theirs.predict(samples))
    functions = np.diff(ours.coefficients, axis=0) if g == 2 else ours.coefficients
    assert_allclose(functions, np.column_stack([theirs.coef_, theirs.intercept_]))


class Unbiased:
    def fit(self, samples):
        self.covariance_ = np.cov(samples.T)


@pytest.mark.parametrize("g", [2, 3, 4, 5])
def test_separate_covariances_agree_with_scikit_learn(g):
    samples, labels = random_classes(g)
    priors = np.arange(g, 0, -1) / (g * (g + 1) / 2)
    theirs = QuadraticDiscriminantAnalysis(
        solver="eigen", covariance_estimator=Unbiased(), priors=priors
    ).fit(samples, labels)
    ours = Discriminant.fit(samples, labels, covariance="separate", priors=priors)
    assert_allclose(ours.posteriors(samples), theirs.predict_proba(samples), atol=1e-10)
    assert list(ours.predict(samples)) == list(theirs.predict(samples))


def test_euclidean_rule_agrees_with_scikit_learn():
    samples, labels = random_classes(4)
    ours = Discriminant.fit(samples * 1e-9, labels, rule="euclidean").predict(samples * 1e-9)
    assert list(ours) == list(NearestCentroid().fit(samples, labels).predict(samples))


@pytest.mark.parametrize("g", [2, 3, 5])
@pytest.mark.parametrize("covariance", ["pooled", "separate"])
@pytest.mark.parametrize("name", ["bayes", "distance", "euclidean"])
def test_leave_one_out_agrees_with_refitting(g, covariance, name):
    samples, labels = random_classes(g, smallest=5)
    options = {"covariance": covariance, "rule": name}
    if name == "bayes":
        options["priors"] = np.bincount(labels) / len(labels)
        options["costs"] = np.abs(np.subtract.outer(range(g), range(g))) + 2 * np.tri(g, k=-1)
    refits = pd.concat(
        Discriminant.fit(np.delete(samples, i, 0), np.delete(labels, i), **options).classify(row)
        for i, row in enumerate(samples)
    )
    result = Discriminant.fit(samples, labels, **options).leave_one_out()
    assert_allclose(result.samples.drop(columns="class"), refits, rtol=1e-7, atol=1e-10)
    assert result.errors == (refits["decision"] != labels).sum()
    if name == "bayes":
        assert_allclose(result.mean_cost, options["costs"][labels, refits["decision"]].mean())


@pytest.mark.parametrize(
    ("options", "size"), [({}, 1), ({"rule": "euclidean"}, 1), ({"covariance": "separate"}, 3)]
)
def test_a_sample_that_cannot_be_left_out_counts_as_an_error(midges, options, size):
    rare = pd.DataFrame({"species": "Z", "antenna": [3, 3.1, 3.3], "wing": [4, 4.3, 4.1]})[:size]
    table = pd.concat([midges, rare], ignore_index=True)
    result = Discriminant.fit(table, "species", **options).leave_one_out()
    assert list(result.samples["decision"].isna()) == [False] * 15 + [True] * size
    assert result.confusion.to_numpy().sum() == 15
    assert result.errors == len(table) - np.trace(result.confusion)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rule": "euclidean"},
        {"priors": [0.8, 0.2]},
        {"priors": [0.97, 0.03]},
        {"priors": [0.7, 0.3], "costs": [[0, 1], [9, 0]]},
    ],
)
def test_the_theoretical_error_rate_is_the_simulated_one(options):
    means, covariance = [[0, 0], [2, 0.5]], [[4, 1.5], [1.5, 0.7]]
    rule = Discriminant.from_parameters(means, covariance, **options)
    noise = np.random.default_rng(1).multivariate_normal([0, 0], covariance, 200_000)
    wrong = [(rule.predict(noise + means[k]) != k + 1).mean() for k in (0, 1)]
    assert rule.theoretical_error_rate == pytest.approx(rule.priors @ wrong, abs=0.003)


def test_the_stability_rule_is_the_two_class_case():
    rule = Discriminant.from_parameters([0.0, 3.2897e-3], 1e-6)
    assert rule.theoretical_error_rate == pytest.approx(0.05, abs=1e-5)
    assert rule.separations["bayes_error"][0] == pytest.approx(bayes_error(3.2897))


def test_a_tie_goes_to_the_earlier_class():
    for middle in np.arange(1, 30) / 10:
        rule = Discriminant.from_parameters([middle - 0.3, middle + 0.3], 0.7)
        assert (rule.predict(middle)[0], rule.classify(middle)["decision"][0]) == (1, 1)


@pytest.mark.parametrize("covariance", ["pooled", "separate"])
@pytest.mark.parametrize("sigmas", [1e3, 1e9])
def test_posteriors_stay_finite_far_away(midges, covariance, sigmas):
    rule = Discriminant.fit(midges, "species", covariance=covariance, costs={"Af": {"Apf": 3}})
    far = rule.classify([1.3 + sigmas * 0.1, 1.8])
    assert far[["decision", "p_Af", "p_Apf"]].iloc[0].tolist() in (["Af", 1, 0], ["Apf", 0, 1])
    assert covariance == "separate" or far["decision"][0] == "Af"


@pytest.mark.parametrize("covariance", ["pooled", "separate"])
@pytest.mark.parametrize(("unit", "origin"), [([1e-25, 1, 1e12], 0), (1e-3, [5e5, 3.4e6, 0])])
def test_neither_unit_nor_origin_changes_a_result(covariance, unit, origin):
    samples, labels = random_classes(3)
    other = samples * unit + origin
    plain, changed = (Discriminant.fit(x, labels, covariance=covariance) for x in (samples, other))
    assert_allclose(changed.posteriors(other), plain.posteriors(samples), atol=1e-5)
    assert list(changed.predict(other)) == list(plain.predict(samples))
    assert_allclose(changed.leave_one_out().samples, plain.leave_one_out().samples, 1e-4, 1e-5)
    assert_allclose(changed.checks().normality["w"], plain.checks().normality["w"], atol=1e-5)
    assert changed.checks().box_m.m == pytest.approx(plain.checks().box_m.m, rel=1e-4)


def test_changing_the_table_does_not_change_the_rule():
    samples, labels = random_classes(2)
    rule = Discriminant.fit(samples, labels)
    before = rule.leave_one_out().samples
    samples[:] = 0
    assert rule.leave_one_out().samples.equals(before)


def test_box_m_of_one_feature_is_close_to_bartletts_test():
    samples, labels = random_classes(3, smallest=60, p=1)
    bartlett = stats.bartlett(*(samples[labels == k, 0] for k in range(3)))
    # Bartlett divides by 1 + c where Box multiplies by 1 - c.
    chi_square = Discriminant.fit(samples, labels).checks().box_m.chi_square
    assert chi_square == pytest.approx(bartlett.statistic, rel=1e-4)


def test_a_failed_assumption_gets_a_sentence():
    random = np.random.default_rng(3)
    table = pd.DataFrame(random.normal(size=(12_000, 2)), columns=["rate", "tilt"])
    table["state"] = ["stable", "failing"] * 6000
    table.loc[table["state"] == "failing", "tilt"] = random.exponential(5, 6000)
    skewed, unequal = Discriminant.fit(table, "state").checks().notes
    assert "In class failing, tilt is not normally distributed" in skewed.message
    assert 'covariance="separate"' in unequal.message
    assert Discriminant.fit(table, "state", covariance="separate").checks().notes == (skewed,)
