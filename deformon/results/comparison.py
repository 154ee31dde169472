"""What a comparison of two epochs returns."""

from dataclasses import dataclass

from deformon.results.result import Result
from deformon.results.summary import ComparisonSummary


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Result):
    """Which points moved. `points` has a row for each point that both epochs observed:

    d_<axis>_mm, sd_<axis>_mm, displacement_mm, azimuth_deg: its displacement in the datum.
    raw_<axis>_mm: the plain difference of the two files.
    mahalanobis, bayes_error, bayes: D, P(e) and the Bayes rule; each also with _<axis>.
    t_<axis>, t_test, f_statistic, f_p_value, f_test: the classical tests.
    mdd_mm: the minimal detectable displacement.
    in_datum, p_moved, verdict: whether it carries the datum, and whether it moved.
    """

    summary: ComparisonSummary

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.points)} points: {self._verdict_counts()}>"

    def _shown_columns(self) -> list[str]:
        tests = ["mahalanobis", "bayes_error", "bayes", "t_test", "p_moved"]
        return [f"d_{axis}_mm" for axis in self.axes] + tests
