"""How a rule does on samples whose classes are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deformon.arrays import Floats, Integers
from deformon.classify.discriminant.samples import Training


@dataclass(frozen=True, eq=False)
class Validation:
    """`samples` has each one's true `class` beside the columns of `Discriminant.classify`.

    `confusion` counts them by true class (rows) and decision (columns). A sample that could not
    be left out has no decision: it is in no column, and counts as its class's costliest
    mistake. `error_rate` is `errors` over the number of samples, and `mean_cost` is per sample.
    """

    samples: pd.DataFrame
    confusion: pd.DataFrame
    errors: int
    error_rate: float
    mean_cost: float

    @classmethod
    def of(
        cls, table: pd.DataFrame, training: Training, chosen: Integers, costs: Floats
    ) -> "Validation":
        """`chosen` has each training sample's decision as a class number; -1 if there is none."""
        truth, classes, g = training.truth, training.classes, len(training.classes)
        counts = np.bincount(truth * (g + 1) + chosen + 1, minlength=g * (g + 1)).reshape(g, g + 1)
        undecided, confusion = counts[:, 0], counts[:, 1:]
        errors = len(truth) - int(confusion.trace())
        cost = float((confusion * costs).sum() + undecided @ costs.max(axis=1))
        known = pd.DataFrame({"class": classes.take(truth)}, table.index)
        table = pd.concat([known, table], axis=1)
        labelled = pd.DataFrame(confusion, classes.rename("class"), classes.rename("decision"))
        return cls(table, labelled, errors, errors / len(truth), cost / len(truth))

    def __repr__(self) -> str:
        share = f"{self.errors} of {len(self.samples)} misclassified ({self.error_rate:.2%})"
        return f"{share}\n{self.confusion}"
