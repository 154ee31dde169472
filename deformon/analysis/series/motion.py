"""What a point's whole series says: its velocity, whether it moves, and since when.

Each mark has an unknown position of its own, so the base epoch is one observation among the
others, and its error, which all cumulative changes share, is allowed for exactly. A course z(t)
is tested by hᵀP⁻¹h, with h = Σ z W (y - ȳ) and P = Σ z²W - (Σ zW)(Σ W)⁻¹(Σ zW). Both add up
over the marks of a point.
"""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats, Integers, Mask, any_axis
from deformon.statistics.distributions import f_survival
from deformon.statistics.mahalanobis import Whitening

# How the significance level is shared out: a straight line, a step at any epoch, a creep from
# any epoch, and any other course, such as a seasonal one.
_LINE, _STEP, _CREEP, _SCATTER = 0.4, 0.2, 0.2, 0.2
# Over hundreds of epochs a standard deviation that is 5 % too small would be significant.
_LEAST_SCATTER = 1.5


@dataclass(frozen=True, eq=False)
class Line:
    """Velocities in metres a day, (n, k), with their covariance; zero where there is none."""

    velocity: Floats
    blocks: Floats


@dataclass(frozen=True, eq=False)
class Motion:
    p_value: Floats
    """The chance that any point of a stable network looks as unstable; NaN if not tested."""
    strength: Floats
    """Ranks the points where p-values underflow."""
    onset: Integers
    """The first epoch that shows the movement, by the course that fits best."""


@dataclass(frozen=True, eq=False)
class Courses:
    """The marks' weighted deviations from their own means."""

    weights: Floats
    """W, (T, m, k, k)."""
    deviations: Floats
    pulls: Floats
    """W (y - ȳ), (T, m, k)."""
    of_mean: Floats
    """(Σ W)⁻¹, (m, k, k)."""
    owner: Integers

    @classmethod
    def of(cls, values: Floats, weights: Floats, owner: Integers) -> "Courses":
        of_mean = Whitening.of(weights.sum(axis=0)).inverse
        mean = np.einsum("mij,mj->mi", of_mean, np.einsum("tmij,tmj->mi", weights, values))
        deviations = values - mean
        pulls = np.einsum("tmij,tmj->tmi", weights, deviations)
        return cls(weights, deviations, pulls, of_mean, owner)

    def line(self, days: Floats) -> Line:
        """The weighted straight line through each point's series."""
        pull, information = self._along(days - days.mean())
        blocks = Whitening.of(information).inverse
        return Line(np.einsum("nij,nj->ni", blocks, pull), blocks)

    def motion(self, days: Floats, dof: float) -> Motion:
        """Test each point for every course, allowing for the number of points and courses."""
        pull, information = self._along(days - days.mean())
        whitening = Whitening.of(information)
        line, rank = whitening.squared_distance(pull), np.maximum(whitening.rank, 1)
        weighted = np.einsum("tmii->tmi", self.weights) > 0
        seen = self._by_point(any_axis(weighted).astype(float), 1) > 0
        starts = np.maximum(seen.sum(axis=0) - 1, 1)
        steps, creeps = (form * seen[1:] for form in self._from_each_epoch(days / days[-1]))
        total = self._by_point(np.einsum("tmi,tmi->m", self.pulls, self.deviations))
        freedom = self._by_point(np.maximum(weighted.sum(axis=0) - 1.0, 0).sum(axis=1)).clip(1)
        irregular = total / freedom > _LEAST_SCATTER**2

        chances = [
            f_survival(line / rank, rank, dof) / _LINE,
            f_survival(steps.max(axis=0) / rank, rank, dof) * starts / _STEP,
            f_survival(creeps.max(axis=0) / rank, rank, dof) * starts / _CREEP,
            np.where(irregular, f_survival(total / freedom, freedom, dof) / _SCATTER, 1),
        ]
        tested = whitening.rank > 0
        p_value = np.where(tested, np.minimum(np.min(chances, axis=0) * tested.sum(), 1), np.nan)
        best = np.maximum(steps, creeps)
        strength = np.maximum(best.max(axis=0), total - freedom)
        return Motion(p_value, strength, 1 + best.argmax(axis=0))

    def _along(self, course: Floats) -> tuple[Floats, Floats]:
        """h and P of one course."""
        first, second = (np.tensordot(course**power, self.weights, 1) for power in (1, 2))
        information = second - first @ self.of_mean @ first
        real = np.einsum("mii->mi", information) > 1e-13 * np.einsum("mii->mi", second)
        real &= (np.einsum("tmii->tmi", self.weights) > 0).sum(axis=0) > 1
        information *= real[:, None] & real[..., None]
        return self._by_point(np.tensordot(course, self.pulls, 1)), self._by_point(information)

    def _from_each_epoch(self, times: Floats) -> tuple[Floats, Floats]:
        """hᵀP⁻¹h for a step before each epoch but the first, and a creep since the one before it.

        The sums run backwards from the last epoch, so the cost is linear in the epochs.
        """
        gaps = np.diff(times)[:, None, None, None]
        weight, pull = _from_the_end(self.weights[1:]), _from_the_end(self.pulls[1:])
        moment = _from_the_end(gaps * weight)
        square = _from_the_end(gaps * (2 * moment - gaps * weight))
        creep = _from_the_end(gaps[..., 0] * pull)
        forms = []
        for h, first, second in ((pull, weight, weight), (creep, moment, square)):
            # The margin keeps rounding from passing for information where a course is constant.
            information = second * (1 + 1e-9) - first @ self.of_mean @ first
            whitening = Whitening.of(self._by_point(information, 1))
            forms.append(whitening.squared_distance(self._by_point(h, 1)))
        return forms[0], forms[1]

    def _by_point(self, array: Floats, axis: int = 0) -> Floats:
        n = self.owner.max() + 1
        if n == len(self.owner):
            return array
        marks = np.moveaxis(array, axis, 0)
        points = marks[:n].copy()
        np.add.at(points, self.owner[n:], marks[n:])
        return np.moveaxis(points, 0, axis)


def last_days(seen: Mask, days: Floats, span: float) -> Mask:
    """Of (T, n) observations, those of each point's last `span` days, and the one before them."""
    times = np.where(seen, days[:, None], -np.inf)
    early = times <= times.max(axis=0) - span + 1e-9
    return np.asarray(seen & (times >= np.where(early, times, -np.inf).max(axis=0)))


def _from_the_end(array: Floats) -> Floats:
    return np.cumsum(array[::-1], axis=0)[::-1]
