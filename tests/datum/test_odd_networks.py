"""Tiny and degenerate networks under every option: a sound result or a clear refusal."""

import numpy as np

from deformon import DeformonError, Epoch, compare
from deformon.report.comparison_text import comparison_text


def odd_case(seed):
    rng = np.random.default_rng(seed)
    n, k = rng.choice([1, 2, 3, 4, 5, 8]), rng.integers(1, 4)
    layout = rng.choice([1, 1, 1, 0], k)  # an axis of zeros makes a line, or one spot
    start = rng.uniform(0, 200, (n, k)) * layout
    held = (rng.random((n, 1)) < 0.15) | (rng.random((n, k)) < 0.05)
    sigmas = 0.001 * rng.choice([0.1, 1, 1, 1, 30], (n, 1)) * ~held
    epochs = []
    for later in (0, 1):
        moves = later * rng.choice([0, 0, 0, 0.005, 0.5], (n, 1)) * rng.standard_normal((n, k))
        coordinates = start + moves * ~held + sigmas * rng.standard_normal((n, k))
        if k == 3:
            coordinates[rng.random(n) < 0.1, :2] = np.nan
        root = rng.standard_normal((n * k, max(1, n * k + rng.choice([-2, 0, 5, 5]))))
        root *= sigmas.reshape(-1, 1) / np.linalg.norm(root, axis=1, keepdims=True)
        precision = {"sigmas": sigmas} if rng.random() < 0.5 else {"covariance": root @ root.T}
        facts = {"datum": rng.choice([None, "free", "fixed"]), "dof": rng.choice([None, 1, 20])}
        epochs.append(Epoch(range(n), coordinates, gnss=seed % 7 == 0, **precision, **facts))
    options = {
        "datum": rng.choice(["auto", "given", "centroid", "stable"]),
        "identify": rng.choice(["posterior", "hannover", "iwst"]),
        "reference": rng.permutation(n)[: rng.choice([0, 0, 1, 2, 3])].tolist(),
        "defect": rng.choice([None, None, None, "shifts", "shifts,scale"]),
    }
    return epochs, options


def check(seed):
    """Whether the case gave a result, which then has to be sound."""
    epochs, options = odd_case(seed)
    try:
        result = compare(*epochs, **options)
    except DeformonError:
        return False
    points = result.points
    judged = points[points["verdict"] != "fixed"]
    assert judged["p_moved"].between(0, 1).all()
    assert np.isfinite(points["displacement_mm"]).all()
    assert (points["mahalanobis"].isna() == (points["bayes"] == "fixed")).all()
    assert not (points["verdict"] == "stable")[points["bayes"] == "fixed"].any()
    assert not (judged["verdict"] == "stable")[judged["mahalanobis"] > 100].any() or (
        result.summary["datum"] == "centroid"
    )
    assert comparison_text(result, "zh")
    return True


def test_odd_networks():
    assert sum(map(check, range(120))) > 80
