"""Choosing the datum, and saying where the data cannot."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.movements import observe
from deformon import DeformonError, Epoch, compare
from survey_examples.simulate import networks
from tests.helpers.simulated import free_pair, independent_pair, s_matrix, transformed

PILLARS, CREST = [f"P{i}" for i in range(1, 6)], [f"P{i}" for i in range(6, 31)]


def codes(result):
    return [note.code for note in result.notes]


def moving_dam(seed, per_point, scatter=0.0):
    pillars = [[-150, -60], [-90, -170], [10, -220], [110, -160], [160, -50]]
    along = np.linspace(-110, 110, 25)
    plan = np.vstack([pillars, np.column_stack([along, -(along**2) / 400])])
    sights = np.array([(i, j) for i in range(5) for j in range(30) if i != j])
    network = networks.total_station(plan, sights)
    movement = np.zeros((30, 2))
    movement[5:, 1] = -0.008 + scatter * np.cos(np.arange(25) * 2.4)
    root, rng = networks.error_source(network.free_covariance()), np.random.default_rng(seed)
    return observe(rng, network, root, movement, network.dof, per_point=per_point)


@pytest.mark.parametrize("identify", ["posterior", "hannover", "iwst"])
@pytest.mark.parametrize("per_point", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_whole_crest_moves_from_its_pillars(seed, per_point, identify):
    epochs = moving_dam(seed, per_point)
    named = compare(*epochs, reference=PILLARS, identify=identify)
    assert named.with_verdict("unstable") == CREST
    assert named.points.loc[CREST, "d_north_mm"].mean() == pytest.approx(-8, abs=1)
    for datum in ("auto", "centroid"):
        unnamed = compare(*epochs, identify=identify, datum=datum)
        assert not set(unnamed.with_verdict("stable")) & set(CREST)
        assert codes(unnamed)[0] == "two_readings"


@pytest.mark.parametrize("seed", range(4))
def test_scatter_on_the_crest_does_not_outvote_the_pillars(seed):
    assert not set(compare(*moving_dam(seed, False, 0.003)).with_verdict("stable")) & set(CREST)


@pytest.mark.parametrize("identify", ["posterior", "hannover", "iwst"])
@pytest.mark.parametrize("per_point", [False, True])
def test_the_fixed_benchmark_sinks(per_point, identify):
    plan = np.column_stack([np.arange(9) * 80.0, np.zeros(9)])
    lines = np.column_stack([np.arange(8), np.arange(1, 9)])
    covariance = networks.levelling(plan, np.zeros(9), lines).fixed_covariance([0])
    rng, root = np.random.default_rng(4), networks.error_source(covariance)
    names = ["BM1", "BM2", "BM3", *"ABCDEF"]
    precision = (
        {"sigmas": covariance.diagonal() ** 0.5} if per_point else {"covariance": covariance}
    )
    epochs = [
        Epoch(names, 20 + rise * (np.arange(9) > 0) + root @ rng.standard_normal(9), **precision)
        for rise in (0, 0.006)
    ]
    result = compare(*epochs, reference="BM*", identify=identify)
    assert result.with_verdict("unstable") == ["BM1"]
    assert result.points.loc["BM1", "d_up_mm"] == pytest.approx(-6, abs=1)
    assert result.summary["datum_points"] == ["BM2", "BM3"]
    assert "reference_failed" in codes(result)

    unchecked = compare(*epochs, reference="BM1")
    assert unchecked.points["verdict"].tolist() == ["fixed"] + 8 * ["unstable"]
    assert "common_motion" in codes(unchecked)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_against_dense_textbook_formulas(k):
    earlier, later = free_pair(k, 9, k, {0: [12] * k, 5: [-9] * k})
    result = compare(earlier, later, identify="hannover")
    covariance = earlier.covariance.matrix + later.covariance.matrix
    d = (later.coordinates - earlier.coordinates).ravel()
    weight = np.linalg.pinv(covariance, 1e-9, hermitian=True)
    rank = np.linalg.matrix_rank(weight)
    assert result.summary["global_test"]["rank"] == rank
    assert result.summary["global_test"]["statistic"] == pytest.approx(d @ weight @ d / rank, 1e-3)

    s = s_matrix(earlier.coordinates, np.flatnonzero(result.points["in_datum"]))
    found = result.points.filter(regex="^d_").to_numpy().ravel()
    assert found == pytest.approx(1000 * s @ d, abs=2e-3)
    found = result.points.filter(regex="^sd_").to_numpy().ravel()
    assert found == pytest.approx(1000 * np.sqrt(np.diag(s @ covariance @ s.T)), rel=1e-3)

    rest = compare(
        earlier, later, exclude=[s["points"][0] for s in result.summary["hannover_steps"]]
    )
    last = result.summary["hannover_steps"][-1]
    assert rest.summary["global_test"] == pytest.approx(
        {key: last[key] for key in rest.summary["global_test"]}, rel=1e-3
    )


@pytest.mark.parametrize("identify", ["posterior", "hannover", "iwst"])
@pytest.mark.parametrize("datum", ["given", "centroid", "stable"])
def test_blocks_give_what_their_dense_matrix_gives(datum, identify):
    movement = np.zeros((12, 3))
    movement[[2, 7]] = [[9, 0, 3], [0, -5, -9]]
    epochs = independent_pair(2, movement, sigma=np.array([0.001, 0.002, 0.0005]), datum="fixed")
    dense = [replace(e, covariance=np.diag(e.covariance.variances.ravel())) for e in epochs]
    result, expected = (compare(*pair, datum=datum, identify=identify) for pair in (epochs, dense))
    found, wanted = (r.points.drop(columns="p_moved") for r in (result, expected))
    found, wanted = (table.select_dtypes(float).to_numpy() for table in (found, wanted))
    assert found == pytest.approx(wanted, rel=1e-5, abs=1e-5)
    assert result.summary["global_test"] == pytest.approx(expected.summary["global_test"])


def test_over_constrained_epochs_are_tested_on_their_rank():
    rng = np.random.default_rng(1)
    network = networks.random_network(rng, 8, 2)
    covariance = network.fixed_covariance([0, 1, 2])
    errors = (networks.error_source(covariance) @ rng.standard_normal((16, 2))).T.reshape(2, 8, 2)
    epochs = [Epoch(range(8), network.coordinates + error, covariance) for error in errors]
    d = (errors[1] - errors[0]).ravel()
    for datum in ("auto", "centroid"):
        test = compare(*epochs, datum=datum).summary["global_test"]
        assert test["rank"] == 10
        assert test["statistic"] == pytest.approx(d @ network.normal @ d / 2 / 10, rel=1e-3)
    assert compare(*epochs).points["bayes"].tolist()[:3] == 3 * ["fixed"]


def test_a_silent_file_is_free_by_its_covariance():
    epochs = [replace(e, datum=None, defect=None) for e in free_pair(0, 8, 3)]
    result = compare(epochs[0], transformed(epochs[1], 0.4, 20.0))
    assert result.summary["datum_parameters"] == [
        "shift_east",
        "shift_north",
        "shift_up",
        "rotation",
    ]
    assert "free_by_covariance" in codes(result)


def test_a_count_is_checked_against_the_covariance():
    earlier, later = (replace(e, defect=2) for e in free_pair(0, 8, 2))
    result = compare(earlier, transformed(later, 0.001))
    assert "rotation" in result.summary["datum_parameters"]
    assert "defect_differs" in codes(result)


def test_scale_and_tilts_by_name():
    earlier, later = independent_pair(0, np.zeros((10, 3)))
    tilt = np.array([[1, 0, 0], [0, 0.8, -0.6], [0, 0.6, 0.8]])
    turned = replace(later, coordinates=1.001 * later.coordinates @ tilt.T)
    result = compare(earlier, turned, defect="shifts,rotation,tilts,scale")
    expected = compare(earlier, later, defect=7).summary["global_test"]
    assert result.summary["global_test"] == pytest.approx(expected, rel=0.01)
    assert expected["rank"] == 23


def test_a_hand_typed_list_is_not_taken_for_a_free_network():
    heights = np.arange(20.0)
    epochs = [
        Epoch(range(20), h, sigmas=0.0005) for h in (heights, heights + 0.005 * (heights == 3))
    ]
    assert compare(*epochs).summary["datum"] == "given"


def test_an_imprecise_point_does_not_carry_the_datum():
    sigma = np.array([[0.1], [0.001], [0.001], [0.001]])
    result = compare(*independent_pair(1, np.zeros((4, 1)), sigma), datum="stable")
    assert result.summary["datum_points"] == ["P2", "P3", "P4"]
    assert result.points["sd_up_mm"].tolist()[1:] == pytest.approx(3 * [(2 * 2 / 3) ** 0.5])
    assert "imprecise_not_in_datum" in codes(result)


@pytest.mark.parametrize("per_point", [False, True])
def test_without_redundancy_nothing_is_called_stable(per_point):
    result = compare(*free_pair(2, 7, 1, {3: [15]}, per_point=per_point), reference="P1")
    assert result.with_verdict("unstable") == ["P4"]
    assert len(result.with_verdict("undetermined")) == 6
    assert codes(result)[0] == "no_redundancy"


@pytest.mark.parametrize("identify", ["posterior", "hannover", "iwst"])
@pytest.mark.parametrize("k", [1, 2, 3])
def test_two_reference_points_that_disagree_settle_nothing(k, identify):
    earlier, later = free_pair(2, 7, k)
    coordinates = later.coordinates.copy()
    away = coordinates[0] - coordinates[1]
    coordinates[0] += 0.03 * away / np.linalg.norm(away)
    later = replace(later, coordinates=coordinates)
    result = compare(earlier, later, reference="P1,P2", identify=identify)
    assert set(result.points["verdict"]) == {"undetermined"}
    assert codes(result)[0] == "references_disagree"


def test_too_few_reference_points():
    with pytest.raises(DeformonError, match="too few to define the datum"):
        compare(*free_pair(0, 6, 2), reference="P1")


def test_plate_motion_leaves_gnss_stations_undetermined():
    epochs = independent_pair(0, np.tile([20.0, 9, 0], (8, 1)), gnss=True)
    result = compare(*epochs)
    assert set(result.points["verdict"]) == {"undetermined"}
    assert codes(result)[0] == "plate_motion"
    assert set(compare(*epochs, reference="P1,P2,P3").points["verdict"]) == {"stable"}


def test_one_gnss_station_that_moved_far_is_not_plate_motion():
    movement = np.zeros((8, 3))
    movement[0] = 300
    assert compare(*independent_pair(0, movement, gnss=True)).with_verdict("unstable") == ["P1"]


def test_optimistic_gnss_precision_is_estimated():
    epochs = independent_pair(0, np.zeros((200, 3)), 0.004, gnss=True)
    formal = [replace(e, covariance=e.covariance.blocks / 16) for e in epochs]
    (note,) = (n for n in compare(*formal, datum="stable").notes if n.code == "gnss_optimistic")
    assert note.values["factor"] == pytest.approx(4, rel=0.15)


def test_a_fixed_point_whose_coordinates_differ():
    sigmas = [0, 0.0008, 0.0012]
    epochs = [Epoch("ABC", np.add([1, 2, 3], shift), sigmas=sigmas) for shift in (0, 0.01)]
    assert "fixed_point_differs" in codes(compare(*epochs))


@pytest.mark.parametrize("seed", range(4))
def test_references_that_split_evenly_settle_nothing(seed):
    result = compare(*free_pair(seed, 14, 1, {0: [-9], 1: [-9]}), reference="P1,P2,P3,P4")
    assert set(result.points["verdict"]) == {"undetermined"}
    assert codes(result)[0] == "references_disagree"


def test_a_check_point_beside_fixed_control_stays_in_the_datum():
    sigma = np.array([[0], [0], [0.001], [0.001], [0.001]])
    result = compare(*independent_pair(1, np.zeros((5, 1)), sigma), reference="P1,P2,P3")
    assert result.summary["datum_points"] == ["P1", "P2", "P3"]
    assert set(result.points["verdict"]) == {"stable"}


@pytest.mark.parametrize("corridor", [False, True])
def test_a_free_matrix_printed_to_a_fixed_number_of_decimals(corridor):
    exact = free_pair(2, 20, 2, {3: [10, 0]}, corridor=corridor)
    decimals = 2 - int(np.log10(exact[0].covariance.variances.min()))
    printed = [
        replace(e, covariance=e.covariance.matrix.round(decimals), defect=None) for e in exact
    ]
    result = compare(*printed)
    assert result.summary["datum_parameters"] == ["shift_east", "shift_north", "rotation"]
    assert result.with_verdict("unstable") == ["P4"]
    assert "coarse_covariance" in codes(result)


def test_a_free_list_in_whole_millimetres():
    rise = np.array([-4, -6, -9, 2, 3, 2, 1, 2, 2, 3, 2, 2]) / 1000
    epochs = [Epoch(range(12), np.arange(12) * 1.001 + d, sigmas=0.0007) for d in (0, rise)]
    assert compare(*epochs).with_verdict("unstable") == ["0", "1", "2"]
