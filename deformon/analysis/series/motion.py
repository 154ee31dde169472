"""What a point's whole series says: its velocity, whether it moves, and since when.

Each mark has an unknown position of its own, so the base epoch is one observation among the
others, and its error, which all cumulative changes share, is allowed for exactly. A course z(t)
is tested by hᵀP⁻¹h, with h = Σ z W (y - ȳ) and P = Σ z²W - (Σ zW)(Σ W)⁻¹(Σ zW). Both add up
over the marks of a point.
"""

from dataclasses import dataclass

import numpy as np

from deformon.arrays import Floats, Integers, Mask
from deformon.statistics.distributions import f_critical, f_survival
from deformon.statistics.mahalanobis import Whitening

# How the significance level is shared out: a straight line, a step at any epoch, a creep from
# any epoch, and any other course, such as a seasonal one.
_LINE, _STEP, _CREEP, _SCATTER = 0.4, 0.2, 0.2, 0.2
# The factor by which a point may scatter more than stated, for over hundreds of epochs even 5 %
# would be significant; and the observations that the stated precision counts for beside its own.
# In a new datum, per-point precision is only approximate.
_LENIENCE = {"exact": (1.5, 10), "approximate": (2.0, 3)}
_CLEARLY = 0.01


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

    def motion(self, days: Floats, dof: float, *, approximate: bool) -> Motion:
        """Test each point for every course, allowing for the number of points and courses."""
        pull, information = self._along(days - days.mean())
        whitening = Whitening.of(information)
        line, rank = whitening.squared_distance(pull), np.maximum(whitening.rank, 1)
        weighted = np.einsum("tmii->tmi", self.weights) > 0
        seen, (pulls, sums) = self._seen(), self._from_each_epoch(days)
        starts = np.maximum(seen.sum(axis=0) - 1, 1)
        step, creep = ((self._fit(pulls, sums, (j,)) * seen[1:]).max(axis=0) for j in (0, 1))
        total = self._by_point(np.einsum("tmi,tmi->m", self.pulls, self.deviations))
        freedom = self._by_point(np.maximum(weighted.sum(axis=0) - 1.0, 0).sum(axis=1)).clip(1)
        scatter, trust = _LENIENCE["approximate" if approximate else "exact"]
        irregular = total / freedom > scatter**2

        # A point that scatters about its best course more than stated is judged by that scatter,
        # up to where the scatter itself counts as movement.
        left = total - np.maximum(step, creep)
        variance = (trust + left) / (trust + freedom - rank)
        expected = rank * variance.clip(1, scatter**2)

        chances = [
            f_survival(line / expected, rank, dof) / _LINE,
            f_survival(step / expected, rank, dof) * starts / _STEP,
            f_survival(creep / expected, rank, dof) * starts / _CREEP,
            np.where(irregular, f_survival(total / freedom, freedom, dof) / _SCATTER, 1),
        ]
        tested = whitening.rank > 0
        p_value = np.where(tested, np.minimum(np.min(chances, axis=0) * tested.sum(), 1), np.nan)
        return Motion(p_value, np.max([step, creep, total - freedom], axis=0))

    def _along(self, course: Floats) -> tuple[Floats, Floats]:
        """h and P of one course."""
        first, second = (np.tensordot(course**power, self.weights, 1) for power in (1, 2))
        information = second - first @ self.of_mean @ first
        real = np.einsum("mii->mi", information) > 1e-13 * np.einsum("mii->mi", second)
        real &= (np.einsum("tmii->tmi", self.weights) > 0).sum(axis=0) > 1
        information *= real[:, None] & real[..., None]
        return self._by_point(np.tensordot(course, self.pulls, 1)), self._by_point(information)

    def onset(self, days: Floats, points: Mask) -> Integers:
        """For these points, the first epoch of the step, the creep or both that fit best."""
        marks = points[self.owner]
        owner = np.cumsum(points)[self.owner[marks]] - 1
        own = (self.weights[:, marks], self.deviations[:, marks], self.pulls[:, marks])
        courses = Courses(*own, self.of_mean[marks], owner)
        pulls, sums = courses._from_each_epoch(days)
        steps, creeps, both = (courses._fit(pulls, sums, c) for c in ((0,), (1,), (0, 1)))
        # A creep with a step must fit clearly better, for it can start at either of two epochs.
        both -= f_critical(_CLEARLY, self.pulls.shape[-1], np.inf) * self.pulls.shape[-1]
        return np.asarray(
            1 + (np.max([steps, creeps, both], axis=0) * courses._seen()[1:]).argmax(0)
        )

    def _from_each_epoch(self, days: Floats) -> tuple[list[Floats], list[Floats]]:
        """Σ zʲW (y - ȳ) and Σ zʲW from each epoch but the first on.

        z is the time since the epoch before it. The sums run backwards, so their cost is linear.
        """
        gaps = np.diff(days / days[-1])[:, None, None, None]
        weight, pull = _from_the_end(self.weights[1:]), _from_the_end(self.pulls[1:])
        moment = _from_the_end(gaps * weight)
        square = _from_the_end(gaps * (2 * moment - gaps * weight))
        return [pull, _from_the_end(gaps[..., 0] * pull)], [weight, moment, square]

    def _fit(self, pulls: list[Floats], sums: list[Floats], powers: tuple[int, ...]) -> Floats:
        """hᵀP⁻¹h from each epoch on, for a step (the power 0 of z), a creep (1) or both."""
        # The margin keeps rounding from passing for information where a course is constant.
        information = np.block(
            [
                [
                    sums[i + j] * (1 + 1e-9 * (i == j)) - sums[i] @ self.of_mean @ sums[j]
                    for j in powers
                ]
                for i in powers
            ]
        )
        pull = np.concatenate([pulls[i] for i in powers], axis=-1)
        return Whitening.of(self._by_point(information, 1)).squared_distance(
            self._by_point(pull, 1)
        )

    def _seen(self) -> Mask:
        """The observations that have weight, (T, n)."""
        return self._by_point(np.einsum("tmii->tm", self.weights), 1) > 0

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
