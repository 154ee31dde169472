"""Under an open datum, coordinates that a full matrix holds fixed still check each other."""

import numpy as np
import pytest

from deformon import Epoch, analyse_series, compare


@pytest.mark.parametrize("n", [6, 140])
def test_a_fixed_point_that_changed_is_unstable(n):
    covariance, heights = np.diag((np.arange(n) == 0) * 5e-4**2), 10 + np.arange(n) / 10
    epochs = [Epoch(range(n), heights + u * (np.arange(n) == n - 1), covariance) for u in (0, 0.02)]
    assert compare(*epochs, reference="0,1").with_verdict("unstable") == [str(n - 1)]


def test_a_full_matrix_gives_the_global_test_of_its_diagonal():
    rng = np.random.default_rng(0)
    sigmas = np.repeat([0, 0, 0, 1e-3, 1e-3, 2e-3], 2).reshape(6, 2)
    places = rng.uniform(0, 100, (6, 2)) + sigmas * rng.standard_normal((2, 6, 2))
    tests = [
        compare(*(Epoch(range(6), x, **stated) for x in places), datum="stable").summary[
            "global_test"
        ]
        for stated in ({"sigmas": sigmas}, {"covariance": np.diag(sigmas.ravel() ** 2)})
    ]
    squares = np.sum((np.diff(places, axis=0)[0, 3:] / sigmas[3:]) ** 2) / 2
    assert [test["rank"] for test in tests] == [6, 6]
    assert [test["statistic"] for test in tests] == pytest.approx([squares / 6] * 2, rel=1e-3)


def test_coincident_references_with_a_fixed_axis():
    rng, sigmas = np.random.default_rng(257), np.tile([5e-4, 0], (129, 1))
    movement = np.outer(np.arange(129) == 128, [2.345, 2.345])
    epochs = [
        Epoch(
            range(129),
            [1100, 5100] + step * movement + sigmas * rng.standard_normal((129, 2)),
            np.diag(sigmas.ravel() ** 2),
            date=f"2024-0{month}-01",
            datum="fixed",
        )
        for month, step in enumerate((0, 1, 1), 1)
    ]
    result = analyse_series(epochs, reference="*", precision="stated")
    assert result.points["verdict"].iloc[-1] != "stable"
