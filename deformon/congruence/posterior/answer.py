"""Answer a question at any size: a sample shows the errors, and all the points what moved."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from deformon.arrays import Floats, Mask, sample_of, squared_lengths
from deformon.congruence.posterior.errors import ErrorModel, error_models, may_share
from deformon.congruence.posterior.mixture import fit_mixture
from deformon.congruence.posterior.priors import PRIORS
from deformon.congruence.posterior.readings import SUSPECT, Posterior, likeliest_first
from deformon.congruence.posterior.sets import Question

_SAMPLE, _NEIGHBOURS = 48, 16  # points
_FEWEST_TO_SHOW_A_SHIFT = 3  # some shift always brings one or two points to rest
_SURELY_NOISY = 1.6  # a smaller factor may be a patch that the sample took for noise
_RARE = 0.01  # a reading that is not worth extending to all points


def answer(question: Question, models: Sequence[ErrorModel] = ()) -> Posterior:
    """Under these error models, or under all that are worth trying."""
    difference = question.difference
    if len(difference) <= 2 * (_SAMPLE + _NEIGHBOURS):
        return _in_either_datum(question, models or error_models(difference, learn=question.learn))
    few = _sample(question)
    part = question.among(few)
    found = _in_either_datum(part, models or error_models(part.difference, learn=part.learn))
    if not difference.many_independent:
        # Only all the points can tell a patch that moved from errors that neighbours share.
        both = (False, True) if may_share(difference) else (False,)
        twins = {replace(m, shared=s, log_odds=0): None for s in both for m in found.noise.models}
        factor = found.noise.factor if found.noise.factor > _SURELY_NOISY else 1.0
        return _in_either_datum(replace(question, known_factor=factor), list(twins))

    readings, noise = [], found.spread(few).noise
    for reading in (each for each in found.spread(few).readings if each.probability > _RARE):
        asked = question.opened() if reading.shifted else question
        p_moved, factors = fit_mixture(asked, noise, reading.p_moved)
        # The sample may have mistaken which group is the larger.
        larger = np.nanmean(p_moved < SUSPECT) / np.mean(reading.p_moved[few] < SUSPECT).clip(0.01)
        odds = np.clip(larger**PRIORS.majority, 1 / 3, 3) if asked.open_datum else 1
        readings.append(replace(reading, probability=reading.probability * odds, p_moved=p_moved))
        noise = noise if readings[1:] else noise.refined(factors, question.factor)
    return replace(found, readings=likeliest_first(readings), noise=noise)


def _sample(question: Question) -> Mask:
    """Points from all over the site, some of those that are settled, and a group of neighbours.

    Centring error shows best between neighbours, whose other errors cancel.
    """
    difference, few = question.difference, np.zeros(len(question.judged), dtype=bool)
    for group, count in ((question.judged, _SAMPLE), (~question.judged, _NEIGHBOURS)):
        few[group] = sample_of(int(group.sum()), count)
    if not difference.many_independent and question.places.size:
        distances = squared_lengths(question.places - question.places[few.argmax()])
        few[np.argsort(distances, kind="stable")[:_NEIGHBOURS]] = True
    return few


def _in_either_datum(question: Question, models: Sequence[ErrorModel]) -> Posterior:
    """As given; and if lists that state no datum leave much to explain, with the datum open."""
    given = Posterior.of(question, models)
    strained = np.nanmean(given.p_moved) > 0.3 or given.noise.probability > 0.3
    if question.unstated is None or not strained:
        return given
    opened = Posterior.of(question.opened(), models)
    log_odds = opened.log_evidence + _log_shift(question, question.unstated) - given.log_evidence
    shifted = float(special.expit(log_odds))
    readings = [replace(r, probability=r.probability * (1 - shifted)) for r in given.readings]
    readings += [
        replace(reading, probability=reading.probability * shifted, shifted=True)
        for reading in opened.readings
        if (reading.p_moved < SUSPECT).sum() >= _FEWEST_TO_SHOW_A_SHIFT
    ]
    ranked = likeliest_first(readings) or given.readings
    return replace(opened if ranked[0].shifted else given, readings=ranked)


def _log_shift(question: Question, design: Floats) -> float:
    """What turns the evidence with an open datum t into odds against that with t = 0.

    It is the prior odds, times the prior density of t, times the volume |GᵀW G|^-½ that the data
    leave to t.
    """
    difference, n = question.difference, len(design)
    design = design / np.sqrt((design**2).sum(axis=(0, 1)).clip(1e-300) / n)
    weighted = difference.weight.times(np.moveaxis(design, 2, 0))
    normal, values = np.tensordot(weighted, design, 2), difference.values
    shift = np.linalg.lstsq(normal, np.tensordot(weighted, values, 2))[0]
    widths = np.maximum(PRIORS.usual_size * question.unit, abs(shift))
    volume = np.linalg.slogdet(np.eye(len(shift)) + widths[:, None] * normal * widths)[1]

    common, own = (float(np.sum(x**2)) for x in (design @ shift, values - design @ shift))
    cancels = math.exp(-common / (0.2 * own + 1e-300))
    sinks = question.vertical and values[:, -1].mean() < -0.7 * math.sqrt(common / n)
    other = PRIORS.other_datum_odds / (PRIORS.settlement_odds if sinks else 1)
    odds = PRIORS.free_list_odds * cancels + other
    return math.log(odds) - float(volume + np.sum((shift / widths) ** 2)) / 2
