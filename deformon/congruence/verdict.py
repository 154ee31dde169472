"""The conclusion for each point, from the Bayes rule and the probability of movement."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deformon.arrays import Floats, Mask
from deformon.options import AnalysisOptions

Codes = NDArray[np.int8]

STATES = pd.CategoricalDtype(["stable", "unstable", "marginal", "undetermined", "fixed"])
SERIES_STATES = pd.CategoricalDtype([*STATES.categories, "untested"])
STABLE, UNSTABLE, MARGINAL, UNDETERMINED, FIXED, UNTESTED = range(6)
ABSENT = -1

SETTLED, CONTESTED, UNCONFIRMED, OPEN = range(4)
"""How far the data settle a point's case. It is contested if unstated errors and movement both
explain it. If the datum is unconfirmed, the point can be shown to have moved, but not to be stable.
If that is open, neither can be shown."""


def rule_codes(unstable: Mask, tested: Mask, present: Mask | bool = True) -> Codes:
    """One rule's decisions as codes of `STATES`. What has no variance is fixed, never stable."""
    return np.where(present, np.where(tested, unstable, np.int8(FIXED)), np.int8(ABSENT))


def verdicts(
    bayes_rule: Mask, tested: Mask, p_moved: Floats, options: AnalysisOptions, datum: Codes
) -> Codes:
    """Join the Bayes rule with q = c p / (c p + 1 - p), where a missed movement costs c alarms.

    Where the rule and q >= 0.5 agree, that is the verdict. Where they disagree, q decides if it is
    within P0 of 0 or 1, and otherwise the point is marginal. `datum` holds each point's state, from
    SETTLED to OPEN; a contested one is marginal unless q is near 1. A point without variance is
    fixed if its `p_moved` is NaN; otherwise it alone defines an open datum, and is undetermined.
    """
    weighted = options.miss_cost * p_moved
    q = weighted / (weighted + 1 - p_moved)
    sure = ((q < options.error_rate) & (datum != CONTESTED)) | (q > 1 - options.error_rate)
    agree = (bayes_rule == (q >= 0.5)) & (datum != CONTESTED)
    codes = np.where(agree | sure, q >= 0.5, np.int8(MARGINAL))
    codes[~tested | (datum == OPEN) | ((datum == UNCONFIRMED) & (codes == STABLE))] = UNDETERMINED
    codes[~tested & np.isnan(p_moved)] = FIXED
    return codes
