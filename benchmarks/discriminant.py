"""Discriminant analysis of 100,000 samples of 10 features, against scikit-learn."""

from timeit import timeit

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from deformon import Discriminant

SAMPLES, FEATURES, ROUNDS = 100_000, 10, 5


def measure() -> list[tuple[str, float, float, float]]:
    """Work, our seconds, the baseline's seconds, and the largest ratio allowed."""
    return [row for classes in (2, 5) for row in _measure(classes)]


def _measure(classes: int) -> list[tuple[str, float, float, float]]:
    random = np.random.default_rng(classes)
    labels = random.integers(classes, size=SAMPLES)
    centres = random.normal(size=(classes, FEATURES))
    mixing = random.normal(size=(FEATURES, FEATURES))
    samples = (centres[labels] + random.normal(size=(SAMPLES, FEATURES))) @ mixing
    works = (
        lambda: Discriminant.fit(samples, labels).predict(samples),
        lambda: LinearDiscriminantAnalysis().fit(samples, labels).predict(samples),
        lambda: Discriminant.fit(samples, labels).leave_one_out(),
    )
    # In turns, so that a busy moment slows all three alike.
    rounds = [[timeit(work, number=1) for work in works] for _ in range(ROUNDS)]
    ours, theirs, left_out = map(min, zip(*rounds, strict=True))
    size = f"{SAMPLES:,} x {FEATURES}, {classes} classes"
    return [
        (f"fit and predict {size}, against scikit-learn", ours, theirs, 0.5),
        (f"fit and leave-one-out {size}, against fit and predict", left_out, ours, 5.0),
    ]
