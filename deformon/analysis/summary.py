"""The figures that hold for a comparison as a whole."""

import math
from typing import Any

import numpy as np
import pandas as pd

from deformon.analysis.pair import Pair
from deformon.analysis.settings import Settings
from deformon.analysis.solution import Solution
from deformon.statistics.bayes import bayes_threshold
from deformon.statistics.distributions import t_critical
from deformon.statistics.point_tests import (
    PointTests,
    bayes_false_alarm_rate,
    t_false_alarm_rate,
)

_MOST_STEPS = 2000


def summarise(
    pair: Pair, solution: Solution, tests: PointTests, points: pd.DataFrame
) -> dict[str, Any]:
    """Plain values only, so that the summary is the JSON's as it stands."""
    settings, match, pooling = pair.settings, pair.match, pair.pooling
    difference, names, searched = solution.difference, match.names, pair.datum == "stable"
    candidates = names[pair.reference] if pair.reference.any() else names
    bayes, t_test = (points[rule] == "unstable" for rule in ("bayes", "t_test"))
    reference_test = None
    if pair.reference.any():
        reference_test = difference.select(pair.reference).global_test(settings.alpha)
    return {
        "earlier": match.epochs[0].source.name,
        "later": match.epochs[1].source.name,
        "dates": [epoch.date and epoch.date.isoformat() for epoch in match.epochs],
        "axes": list(match.axes),
        "points": len(points),
        "lost_points": match.lost.tolist(),
        "new_points": match.new.tolist(),
        "error_rate": settings.error_rate,
        "d0": bayes_threshold(settings.error_rate),
        "alpha": settings.alpha,
        "t_critical": t_critical(settings.alpha, pooling.dof),
        "miss_cost": settings.miss_cost,
        "variance": pooling.mode,
        "variance_factor": pooling.variance_factor,
        "dof": None if math.isinf(pooling.dof) else pooling.dof,
        "variance_test": pooling.test,
        "datum": pair.datum,
        "datum_parameters": list(pair.parameters),
        "datum_points": names[solution.found.in_datum].tolist(),
        "reference_points": names[pair.reference].tolist(),
        "identify": settings.identify if searched else None,
        "hannover_steps": [
            {
                "points": candidates[step.points].tolist(),
                "drop": float(step.drops.sum()),
                **step.test,
            }
            for step in solution.found.steps[:_MOST_STEPS]
        ],
        "global_test": difference.global_test(settings.alpha),
        "reference_test": reference_test,
        **false_alarms(tests, settings),
        "flagged": {
            rule: int((points[rule] == "unstable").sum()) for rule in ("bayes", "t_test", "f_test")
        },
        "agreement": {
            "both": int((bayes & t_test).sum()),
            "only_bayes": int((bayes & ~t_test).sum()),
            "only_t_test": int((t_test & ~bayes).sum()),
            "neither": int((~bayes & ~t_test & (tests.rank > 0)).sum()),
        },
        "verdicts": points["verdict"].value_counts(sort=False).to_dict(),
    }


def false_alarms(tests: PointTests, settings: Settings) -> dict[str, Any]:
    """Each rule's chance to flag a stable point, and how many flags chance alone explains."""
    tested = tests.rank > 0
    axes = np.count_nonzero(tests.sigmas, axis=-1)[tested]
    chances = {
        "bayes": bayes_false_alarm_rate(settings.error_rate, tests.rank[tested], tests.dof),
        "t_test": t_false_alarm_rate(settings.alpha, axes, tests.dof),
        "f_test": np.full(len(axes), settings.alpha),
    }
    expected = {rule: float(chance.sum()) for rule, chance in chances.items()}
    rates = {rule: count / max(1, len(axes)) for rule, count in expected.items()}
    return {
        "false_alarm_rate": rates["bayes"],
        "false_alarm_rates": rates,
        "expected_false_alarms": expected,
    }
