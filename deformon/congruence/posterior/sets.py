"""The posterior as a sum over error models and sets of moved points: prior times evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from deformon.arrays import Floats, Mask
from deformon.congruence.difference import Difference
from deformon.congruence.posterior.errors import ErrorModel, FactorPrior, median_strain
from deformon.congruence.posterior.evidence import Likelihood
from deformon.congruence.posterior.places import places, regions
from deformon.congruence.posterior.priors import PRIORS
from deformon.congruence.posterior.search import Scored, search
from deformon.congruence.posterior.set_prior import SetPrior
from deformon.congruence.posterior.sizes import Measurement, SizePrior
from deformon.congruence.posterior.starts import starting_sets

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

        def starts_of(of: Difference) -> Mask:
            parts = self._whole(areas) & self.judged
            return starting_sets(of, parts, self.unit, max(1, batch // 4))[:, self.judged]

        starts = starts_of(difference)
        if max(model.scale for model in models) > 2 * PRIORS.scale:
            unscaled = difference.values - median_strain(difference) * difference.positions
            starts = np.vstack([starts, starts_of(difference.with_values(unscaled))])
        for model in models:
            weight = model.weight(difference, self.places, self._misfit)
            likelihood = Likelihood(
                difference.values,
                weight,
                self.factor,
                self.sizes(model),
                self.places,
                self.vertical,
            )
            score = partial(self._score, prior, likelihood, model.log_odds)
            found.append(scored := search(score, starts, batch, 4 if n <= LARGE else 1, best))
            starts = np.vstack([starts, scored.sets[np.argsort(-scored.logs)[: batch // 4]]])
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
