"""Validate a user's priors and costs, and make a `Rule` of them."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deformon.arrays import Floats, Integers
from deformon.classify.discriminant.rules import Rule
from deformon.language import Option, Phrase
from deformon.survey.errors import DeformonError, check_choice, listed

Priors: TypeAlias = str | Mapping[Any, float] | ArrayLike | None
Costs: TypeAlias = Mapping[Any, Any] | ArrayLike | None

_ROUNDING = 0.0051  # of each prior, so that 0.33 three times is accepted


def checked_rule(
    name: str, priors: Priors, costs: Costs, classes: pd.Index, counts: Integers | None
) -> Rule:
    """The rule of this `name`, with priors and costs in the order of `classes`.

    `counts`, (g,), are the numbers of training samples, for proportional priors; None if there are
    none. The distance rules take no account of priors and costs, so unequal ones are refused.
    """
    check_choice(Option("rule"), name, ("bayes", "distance", "euclidean"))
    if priors is None:
        priors = "proportional" if name == "bayes" and counts is not None else "equal"
    rule = Rule(name, _priors(priors, classes, counts), _costs(costs, classes))
    if name != "bayes" and (np.ptp(rule.priors) or rule.weighs_costs):
        raise DeformonError("rule_ignores_weights", rule=name)
    return rule


def _priors(given: Any, classes: pd.Index, counts: Integers | None) -> Floats:
    """Prior probabilities (g,), each above 0, scaled to a sum of exactly 1."""
    if isinstance(given, str):
        choices = ["equal"] if counts is None else ["proportional", "equal"]
        check_choice(Option("priors"), given, choices)
        weights = np.ones(len(classes)) if given == "equal" else np.asarray(counts)
        return np.asarray(weights / weights.sum())
    by_class = _by_class(given, classes, Phrase.of("error.by_class_priors"))
    if lacking := [name for name in classes if name not in by_class]:
        raise DeformonError("class_prior_missing", classes=listed(lacking))
    priors = np.array([_number(by_class[name]) for name in classes])
    for name, prior in zip(classes, priors, strict=True):
        if not 0 < prior < 1:
            raise DeformonError("class_prior_impossible", name=name, value=by_class[name])
    if abs(priors.sum() - 1) > min(_ROUNDING * len(classes), 0.03):
        raise DeformonError("class_priors_sum", classes=listed(classes), total=priors.sum())
    return np.asarray(priors / priors.sum())


def _costs(given: Any, classes: pd.Index) -> Floats:
    """Costs (g, g), by true class and decision: 0 on the diagonal, and 1 where none is given."""
    costs = 1 - np.eye(len(classes))
    if given is None:
        return costs
    if isinstance(given, pd.DataFrame):
        given = given.to_dict("index")
    for true, row in _by_class(given, classes, Phrase.of("error.by_class_costs")).items():
        what = Phrase.of("error.by_class_costs_of", name=true)
        for chosen, value in _by_class(row, classes, what).items():
            cost = _number(value)
            if not 0 <= cost < np.inf or (true == chosen and cost):
                rule = Phrase.of("error.cost_of_right" if true == chosen else "error.cost_of_wrong")
                raise DeformonError(
                    "cost_impossible", actual=true, chosen=chosen, value=value, expected=rule
                )
            costs[classes.get_loc(true), classes.get_loc(chosen)] = cost
    if free := [name for name, row in zip(classes, costs, strict=True) if not row.any()]:
        raise DeformonError("costs_all_zero", classes=listed(free))
    return costs


def _by_class(given: Any, classes: pd.Index, what: Phrase) -> dict[Any, Any]:
    """Values that are given by name, or in the order of the classes."""
    if isinstance(given, Mapping | pd.Series):
        if unknown := [name for name in dict(given) if name not in classes.tolist()]:
            raise DeformonError(
                "by_class_unknown", what=what, names=listed(unknown), classes=listed(classes, 20)
            )
        return dict(given)
    if not np.iterable(given) or len(values := list(given)) != len(classes):
        raise DeformonError(
            "by_class_count", what=what, count=len(classes), classes=listed(classes, 20)
        )
    return dict(zip(classes, values, strict=True))


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return np.nan
