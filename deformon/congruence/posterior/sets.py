"""The posterior as a sum over error models and sets of moved points: prior times evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from deformon.arrays import Floats, Mask, squared_lengths
from deformon.congruence.difference import Difference
from deformon.congruence.posterior.errors import ErrorModel, FactorPrior, median_strain
from deformon.congruence.posterior.evidence import Likelihood
from deformon.congruence.posterior.places import places, regions
from deformon.congruence.posterior.priors import PRIORS
from deformon.congruence.posterior.search import Scored, search
from deformon.congruence.posterior.set_prior import SetPrior
from deformon.congruence.posterior.sizes import Measurement, SizePrior
from deformon.congruence.posterior.starts import NOISE_LEVELS, starting_sets
from deformon.transformations.s_transformation import STransformation

LARGE = 200
"""Beyond this many points a few good sets do, and each point is judged given the rest."""


@dataclass(frozen=True, eq=False)
class Question:
    """Which of the `judged` points moved, given that of the others the `settled` ones did."""

    difference: Difference
    judged: Mask
    settled: Mask
    unit: float
    """The typical stated standard deviation of the whole network, in metres."""
    factor: FactorPrior
    vertical: bool
    """Whether the last axis is up."""
    learn: bool
    """Whether the errors that the covariance leaves out are to be learnt."""
    references: bool = False
    """Whether the judged points were built to be stable."""
    known_factor: float | None = None
    """k, where a sample has shown it and the error model."""
    unstated: Floats | None = None
    """G, (n, k, p), of a datum in which lists that are compared as given may differ."""

    @property
    def open_datum(self) -> bool:
        """Whether the judged points have to carry the datum."""
        return bool(self.difference.design.size) and bool((self.judged | self.settled).all())

    def among(self, points: Mask) -> "Question":
        return replace(
            self,
            difference=self.difference.select(points),
            judged=self.judged[points],
            settled=self.settled[points],
            unstated=None if self.unstated is None else self.unstated[points],
        )

    def opened(self) -> "Question":
        """With the unstated datum left open."""
        assert self.unstated is not None
        return replace(
            self, difference=replace(self.difference, design=self.unstated), unstated=None
        )

    def sizes(self, model: ErrorModel) -> SizePrior:
        values = self.difference.values
        largest = math.sqrt(np.einsum("ni,ni->n", values, values).max())
        return SizePrior.of(math.hypot(self.unit, model.centring), values.shape[1], largest)

    def sum(self, models: Sequence[ErrorModel]) -> list[Scored]:
        """Search under each model in turn, from the common starts and the best sets so far."""
        difference, found, best = self.difference, list[Scored](), -np.inf
        n, areas = len(difference), regions(self.places[self.judged], self._misfit[self.judged])
        prior = SetPrior.of(areas, open_datum=self.open_datum, references=self.references)
        batch = int(np.clip(2000 // n, 2, 32))

        first = models[0].weight(difference, self.places, self._misfit)

        def starts_of(values: Floats) -> Mask:
            of, unit, levels = difference.with_values(values), self.unit, NOISE_LEVELS
            if self.known_factor:
                of = difference.with_values(values / self.known_factor, first)
                unit, levels = math.hypot(unit, models[0].centring), (1.0,)
            parts = self._whole(areas) & self.judged
            return starting_sets(of, parts, unit, levels, max(1, batch // 4))[:, self.judged]

        starts = starts_of(difference.values)
        kept = [starts[:4], np.full((int(n <= LARGE and not self.open_datum), len(areas.T)), True)]
        if max(model.scale for model in models) > 2 * PRIORS.scale:
            kept.append(
                starts_of(difference.values - median_strain(difference) * difference.positions)
            )
        starts = np.vstack([starts, *kept])
        for model in models:
            weight = model.weight(difference, self.places, self._misfit) if found else first
            likelihood = Likelihood(
                difference.values,
                weight,
                self.factor,
                self.sizes(model),
                self.places,
                self.vertical,
            )
            score = partial(self._score, prior, likelihood, model.log_odds)
            found.append(scored := search(score, starts, batch, self._as_one, best))
            if len(found) == 1:  # under other errors, only what is good or simple has a chance
                simple = scored.sets.sum(axis=1) < scored.sets[scored.logs.argmax()].sum()
                ranks = np.argsort(-scored.logs)
                good = [*ranks[: 1 + batch // 8], *ranks[simple[ranks]][: 1 + batch // 8]]
                starts = np.vstack([*kept, scored.sets[good]])
            best = max(best, scored.logs.max())
        return found

    @cached_property
    def places(self) -> Floats:
        return places(self.difference)

    @cached_property
    def _misfit(self) -> Floats:
        """Rises with each point's own evidence. It only breaks ties."""
        weight = self.difference.weight
        points = Measurement(weight.blocks, weight.times(self.difference.values))
        alone = self.sizes(ErrorModel()).log_factor(points)
        return np.asarray(np.log1p(alone - alone.min()))

    def _as_one(self, moved: Mask) -> bool:
        """Whether these points could as well have stayed: they keep their shape fairly well."""
        moved, design, values = (
            self._whole(moved[None])[0],
            self.difference.design,
            self.difference.values,
        )
        if not self.open_datum or moved.sum() < 2 or moved.all():
            return False
        apart, own = (
            squared_lengths(STransformation.onto(design, on).displacements(values)[moved])
            for on in (~moved, moved)
        )
        return bool(np.median(own) < np.median(apart) / 4)

    def _whole(self, sets: Mask) -> Mask:
        moved = np.tile(self.settled, (len(sets), 1))
        moved[:, self.judged] = sets
        return moved

    def _score(
        self, prior: SetPrior, likelihood: Likelihood, log_odds: float, sets: Mask
    ) -> tuple[Floats, Floats, Floats]:
        if len(self.difference) > LARGE and len(sets) > 1:  # all would be padded to the largest
            each = (self._score(prior, likelihood, log_odds, one[None]) for one in sets)
            own, switched, forms = map(np.concatenate, zip(*each, strict=True))
            return own, switched, forms
        evidence = likelihood(self._whole(sets))
        own, switched = prior(sets)
        own += [way.own + log_odds for way in evidence]
        switched += [way.switched[:, self.judged] + log_odds for way in evidence]
        forms = np.choose(own.argmax(axis=0), [way.form for way in evidence])
        return np.logaddexp.reduce(own), np.logaddexp.reduce(switched), forms
