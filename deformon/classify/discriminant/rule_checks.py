"""From a user's priors and costs to a `Rule`, refusing what cannot be one."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deformon.arrays import Floats, Integers
from deformon.classify.discriminant.rules import Rule
from deformon.survey.errors import DeformonError, check_choice, listed

Priors: TypeAlias = str | Mapping[Any, float] | ArrayLike | None
Costs: TypeAlias = Mapping[Any, Any] | ArrayLike | None

_ROUNDING = 0.0051  # of each prior, so that 0.33 three times is accepted


def checked_rule(
    name: str, priors: Priors, costs: Costs, classes: pd.Index, counts: Integers | None
) -> Rule:
    """`counts` are the training samples of each class, if there are any."""
    check_choice("--rule", name, ("bayes", "distance", "euclidean"))
    if priors is None:
        priors = "proportional" if name == "bayes" and counts is not None else "equal"
    rule = Rule(name, _priors(priors, classes, counts), _costs(costs, classes))
    if name != "bayes" and (np.ptp(rule.priors) or rule.weighs_costs):
        raise DeformonError(
            f"--rule {name} chooses the nearest class, whatever the priors and costs. "
            "Leave them out, or use --rule bayes."
        )
    return rule


def _priors(given: Any, classes: pd.Index, counts: Integers | None) -> Floats:
    if isinstance(given, str):
        check_choice("--priors", given, ["equal"] if counts is None else ["proportional", "equal"])
        weights = np.ones(len(classes)) if given == "equal" else np.asarray(counts)
        return np.asarray(weights / weights.sum())
    by_class = _by_class(given, classes, "priors")
    if lacking := [name for name in classes if name not in by_class]:
        raise DeformonError(f"class {listed(lacking)} has no prior. Give one for every class.")
    priors = np.array([_number(by_class[name]) for name in classes])
    for name, prior in zip(classes, priors, strict=True):
        if not 0 < prior < 1:
            raise DeformonError(
                f"the prior of class '{name}' is {by_class[name]}; it must be a number between "
                "0 and 1. For 5 % give 0.05."
            )
    if abs(priors.sum() - 1) > min(_ROUNDING * len(classes), 0.03):
        raise DeformonError(
            f"the priors of classes {listed(classes)} add up to {priors.sum():.4g}. "
            "Make them add up to 1."
        )
    return np.asarray(priors / priors.sum())


def _costs(given: Any, classes: pd.Index) -> Floats:
    costs = 1 - np.eye(len(classes))
    if given is None:
        return costs
    if isinstance(given, pd.DataFrame):
        given = given.to_dict("index")
    for true, row in _by_class(given, classes, "costs").items():
        for chosen, value in _by_class(row, classes, f"costs of class '{true}'").items():
            cost = _number(value)
            if not 0 <= cost < np.inf or (true == chosen and cost):
                rule = "0, as the decision is right" if true == chosen else "a number, 0 or more"
                raise DeformonError(
                    f"the cost of calling class '{true}' '{chosen}' is {value}; it must be {rule}."
                )
            costs[classes.get_loc(true), classes.get_loc(chosen)] = cost
    if free := [name for name, row in zip(classes, costs, strict=True) if not row.any()]:
        raise DeformonError(
            f"no mistake on class {listed(free)} costs anything, so the rule would "
            "ignore that class. Give one of them a cost above 0."
        )
    return costs


def _by_class(given: Any, classes: pd.Index, what: str) -> dict[Any, Any]:
    """Values that are given by name, or in the order of the classes."""
    if isinstance(given, Mapping | pd.Series):
        if unknown := [name for name in dict(given) if name not in classes.tolist()]:
            raise DeformonError(
                f"the {what} name {listed(unknown)}, which is no class. "
                f"The classes are {listed(classes, 20)}."
            )
        return dict(given)
    if not np.iterable(given) or len(values := list(given)) != len(classes):
        raise DeformonError(
            f"the {what} need one entry for each of the {len(classes)} classes "
            f"{listed(classes, 20)}: in that order, or by name."
        )
    return dict(zip(classes, values, strict=True))


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return np.nan
