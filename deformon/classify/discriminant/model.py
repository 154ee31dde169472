"""`Discriminant`: classes and a rule, with the user's names on every result."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deformon.arrays import Floats, Integers
from deformon.classify.discriminant import leave_one_out
from deformon.classify.discriminant.assumptions import Checks, check_assumptions
from deformon.classify.discriminant.class_checks import estimated_classes, given_classes
from deformon.classify.discriminant.classes import Distances, NormalClasses
from deformon.classify.discriminant.rule_checks import Costs, Priors, checked_rule
from deformon.classify.discriminant.rules import Rule, first_highest
from deformon.classify.discriminant.samples import Samples, Training, sample_values
from deformon.classify.discriminant.validation import Validation
from deformon.language import Option
from deformon.statistics.bayes import bayes_error
from deformon.survey.errors import DeformonError, check_choice, listed


@dataclass(frozen=True, eq=False)
class Discriminant:
    """A rule that assigns samples to normal classes. Make one with `fit` or `from_parameters`.

    Methods take samples as a DataFrame, whose columns are found by title, as an array with a row
    for each, or as one sample. They return a row for each sample.

    >>> rule = Discriminant.from_parameters([[5, 1], [3, -2]], [[5.8, 2.1], [2.1, 7.6]])
    >>> rule.classify([6, 0]).round(4)
       decision     p_1     p_2    d2_1    d2_2
    0         1  0.6491  0.3509  0.4437  1.6738
    """

    classes: pd.Index
    features: pd.Index
    normal: NormalClasses
    rule: Rule
    fitted_to: Training | None = None

    @classmethod
    def fit(
        cls,
        samples: Samples,
        label: Hashable | ArrayLike,
        *,
        features: Sequence[Hashable] | None = None,
        covariance: Literal["pooled", "separate"] = "pooled",
        rule: Literal["bayes", "distance", "euclidean"] = "bayes",
        priors: Priors = None,
        costs: Costs = None,
    ) -> "Discriminant":
        """Estimate the mean and covariance of each class from n labelled samples in g classes.

        samples: a table or an array (n, p), with a row for each sample.
        label: the title of the column that holds the classes, or the class of each sample.
        features: the titles of the columns to use. By default, all that hold numbers, except
            names, serial numbers and dates.
        covariance: "pooled" for one matrix (divisor n - g), which gives linear boundaries; or
            "separate" for one in each class (divisor nₖ - 1), which gives quadratic ones.
        rule: "bayes" chooses the class of least expected cost. "distance" chooses the nearest
            class by Mahalanobis distance, and "euclidean" the nearest in the features' own units.
        priors: "proportional" to the numbers of samples, "equal", or a probability for each
            class, by name or in order. The default is proportional under the Bayes rule.
        costs: `costs[true][chosen]` is the cost of one mistake, as a matrix (g, g) or a nested
            mapping. Mistakes that are not named cost 1.

        >>> rule = Discriminant.fit([0.1, 0.3, 0.2, 2.0, 2.4], ["stable"] * 3 + ["moving"] * 2)
        >>> rule.predict([0.4, 1.9]).tolist()
        ['stable', 'moving']
        """
        check_choice(Option("covariance"), covariance, ("pooled", "separate"))
        training = Training.of(samples, label, features)
        normal = estimated_classes(training, pooled=covariance == "pooled")
        chosen = checked_rule(rule, priors, costs, training.classes, training.moments.counts)
        return cls(training.classes, training.features, normal, chosen, training)

    @classmethod
    def from_parameters(
        cls,
        means: pd.DataFrame | Mapping[Any, ArrayLike] | ArrayLike,
        covariance: Mapping[Any, ArrayLike] | ArrayLike,
        *,
        classes: Sequence[Hashable] | None = None,
        features: Sequence[Hashable] | None = None,
        rule: Literal["bayes", "distance", "euclidean"] = "bayes",
        priors: Priors = None,
        costs: Costs = None,
    ) -> "Discriminant":
        """Make a rule for g classes whose means and covariances in p features are known.

        means: (g, p), a row for each class. A table's index and columns, or a mapping's keys,
            give the names.
        covariance: one matrix (p, p) for all classes; or one for each, as (g, p, p) or by name.
        classes: their names; by default 1, 2, ...
        features: their names; by default x1, x2, ...
        rule, priors, costs: as in `fit`, except that priors are equal unless they are given.
        """
        normal, names, titles = given_classes(means, covariance, classes, features)
        return cls(names, titles, normal, checked_rule(rule, priors, costs, names, None))

    @property
    def means(self) -> pd.DataFrame:
        """Each class's mean (rows) in each feature (columns)."""
        return pd.DataFrame(self.normal.means, self.classes, self.features)

    @property
    def covariances(self) -> Floats:
        """One matrix for each class, (g, p, p); under a pooled covariance all are the same."""
        return np.broadcast_to(self.normal.covariances, (*self.means.shape, len(self.features)))

    @property
    def priors(self) -> "pd.Series[float]":
        """Each class's prior probability."""
        return pd.Series(self.rule.priors, self.classes, name="prior")

    @property
    def costs(self) -> pd.DataFrame:
        """The cost of each decision (columns) for each true class (rows)."""
        return pd.DataFrame(self.rule.costs, self.classes, self.classes)

    @property
    def coefficients(self) -> pd.DataFrame | None:
        """Each class's linear function: a factor for each feature, then the `constant`.

        The largest function wins, costs aside. The Bayes rule's constant includes ln(prior).
        None under separate covariances, where the functions are quadratic.
        """
        if not self._metric.pooled:
            return None
        factors, constants = self._metric.linear_functions()
        if self.rule.name == "bayes":
            constants = constants + np.log(self.rule.priors)
        functions = np.column_stack([factors, constants])
        return pd.DataFrame(functions, self.classes, [*self.features, "constant"])

    @property
    def theoretical_error_rate(self) -> float | None:
        """For two classes with one covariance: Φ(-D/2), or its form for priors and costs."""
        return self.rule.error_rate(self.normal)

    @property
    def separations(self) -> pd.DataFrame | None:
        """For each pair of classes with one covariance, the distance D and Bayes error Φ(-D/2)."""
        if not self.normal.pooled:
            return None
        first, second = np.array(list(combinations(range(len(self.classes)), 2))).T
        distance = np.sqrt(self.normal.between[first, second])
        pairs = {"class": self.classes[first], "other": self.classes[second]}
        return pd.DataFrame(
            {**pairs, "mahalanobis": distance, "bayes_error": bayes_error(distance)}
        )

    def squared_distances(self, samples: Samples) -> pd.DataFrame:
        """d² to each class: Mahalanobis, or Euclidean under that rule."""
        distances, rows = self._distances(samples, self._metric)
        return pd.DataFrame(distances.squared.T, rows, self.classes, copy=False)

    def posteriors(self, samples: Samples) -> pd.DataFrame:
        """Each class's probability, given the sample. The distance rules have equal priors."""
        distances, rows = self._distances(samples, self.normal)
        return pd.DataFrame(self.rule.posteriors(distances).T, rows, self.classes, copy=False)

    def scores(self, samples: Samples) -> pd.DataFrame:
        """What the rule maximises. The boundaries lie where the two highest scores are equal."""
        distances, rows = self._distances(samples, self._metric)
        return pd.DataFrame(self.rule.scores(distances).T, rows, self.classes, copy=False)

    def predict(self, samples: Samples) -> "pd.Series[Any]":
        """The class that the rule chooses. An exact tie goes to the earlier class."""
        values, rows = sample_values(samples, self.features, self.normal.reach)
        chosen = self._chosen(self._metric.relative_distances(values))
        return pd.Series(self.classes.take(chosen), rows, name="decision", copy=False)

    def classify(self, samples: Samples) -> pd.DataFrame:
        """`decision`, the Bayes rule's posteriors `p_<class>`, and distances `d2_<class>`."""
        distances, rows = self._distances(samples, self._metric)
        return self._table(distances, self._chosen(distances), rows)

    def resubstitution(self) -> Validation:
        """The rule applied to its own training samples, which underestimates its error rate."""
        return self._validation(self._metric.distances(self.training.values))

    def leave_one_out(self) -> Validation:
        """Each training sample judged by the rule fitted to the others, with the priors held."""
        euclidean = self.rule.name == "euclidean"
        update = leave_one_out.euclidean if euclidean else leave_one_out.mahalanobis
        return self._validation(update(self.normal, self.training))

    def checks(self, alpha: float = 0.05) -> Checks:
        """Shapiro-Wilk for each feature and Box's M, with a note for each that fails."""
        return check_assumptions(self.training, self.normal.pooled, alpha)

    @property
    def training(self) -> Training:
        """The samples that the rule was fitted to. A rule from `from_parameters` has none."""
        if self.fitted_to is None:
            raise DeformonError("rule_not_fitted")
        return self.fitted_to

    def __repr__(self) -> str:
        covariance = "pooled" if self.normal.pooled else "separate"
        return (
            f"Discriminant(classes=[{listed(self.classes)}], features=[{listed(self.features)}], "
            f"covariance={covariance!r}, rule={self.rule.name!r})"
        )

    @property
    def _metric(self) -> NormalClasses:
        return self.normal.euclidean() if self.rule.name == "euclidean" else self.normal

    def _distances(self, samples: Samples, metric: NormalClasses) -> tuple[Distances, pd.Index]:
        values, rows = sample_values(samples, self.features, self.normal.reach)
        return metric.distances(values), rows

    def _chosen(self, distances: Distances) -> Integers:
        # Rounding must not settle a tie. The margin follows the scale of Euclidean distances.
        return first_highest(
            self.rule.scores(distances), 1e-12 * min(self._metric.between.max(), 1e3)
        )

    def _table(self, distances: Distances, chosen: Integers, rows: pd.Index) -> pd.DataFrame:
        blocks = {"p": self.rule.posteriors(distances)} if self.rule.name == "bayes" else {}
        columns = {
            f"{prefix}_{name}": values
            for prefix, block in (blocks | {"d2": distances.squared}).items()
            for name, values in zip(self.classes, block, strict=True)
        }
        decisions = self.classes.take(chosen).where(chosen >= 0)
        return pd.DataFrame({"decision": decisions, **columns}, rows, copy=False)

    def _validation(self, distances: Distances) -> Validation:
        chosen = self._chosen(distances)
        table = self._table(distances, chosen, self.training.rows)
        return Validation.of(table, self.training, chosen, self.rule.costs)
