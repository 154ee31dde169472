"""The conclusion for each point, from the Bayes rule and the posterior."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deformon.analysis.doubts import Doubt
from deformon.analysis.settings import Settings
from deformon.arrays import Floats, Mask

STATES = pd.CategoricalDtype(["stable", "unstable", "marginal", "undetermined", "fixed"])
STABLE, UNSTABLE, MARGINAL, UNDETERMINED, FIXED = range(5)
_ABSENT = -1


def rule_states(unstable: Mask, tested: Mask, present: Mask | bool = True) -> pd.Categorical:
    """One rule's decisions as words. What has no variance is `fixed`, never `stable`."""
    return as_states(np.where(present, np.where(tested, unstable, FIXED), _ABSENT))


def as_states(codes: NDArray[np.integer]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes.astype(np.int8), dtype=STATES)


def verdicts(
    bayes_rule: Mask,
    tested: Mask,
    p_moved: Floats,
    settings: Settings,
    doubts: Iterable[Doubt] = (),
) -> NDArray[np.integer]:
    """Where the Bayes rule and the posterior disagree, the posterior decides only if it is sure."""
    weighted = settings.miss_cost * p_moved
    q = weighted / (weighted + 1 - p_moved)
    sure = (q < settings.error_rate) | (q > 1 - settings.error_rate)
    codes = np.where((bayes_rule == (q >= 0.5)) | sure, q >= 0.5, MARGINAL)
    # Under an open datum a point has no variance only where it alone defines the datum.
    codes = np.where(tested, codes, np.where(np.isnan(p_moved), FIXED, UNDETERMINED))
    for doubt in doubts:
        codes[(codes == STABLE) | (doubt.points & (codes != FIXED))] = UNDETERMINED
    return codes
