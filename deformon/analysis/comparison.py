"""Compare two epochs: which points moved."""

from typing import Any

import pandas as pd

from deformon.analysis.columns import length_columns, rule_columns, vector_columns
from deformon.analysis.doubts import common_motion, gnss_note, scatter_factor
from deformon.analysis.pair import Pair
from deformon.analysis.project_settings import project_pair
from deformon.analysis.solution import Solution, solve
from deformon.analysis.summary import summarise
from deformon.analysis.verdict import as_states, verdicts
from deformon.project import ProjectLike, read_project
from deformon.results.comparison import Comparison
from deformon.statistics.point_tests import PointTests, minimal_detectable
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError
from deformon.survey.notes import Note
from deformon.survey.units import MM_PER_METRE


def compare(
    earlier: Epoch, later: Epoch, *, project: ProjectLike = None, **options: Any
) -> Comparison:
    """Judge each point of two epochs by the Bayes error-rate rule, beside the t- and F-test.

    The keywords are those of `Settings`: error_rate, alpha, miss_cost; datum, reference,
    exclude, defect, identify; variance, dof, sigma, sigma_scale, extra_sigma. They overrule
    those of the `project` file, which may also give dates, reset marks and limits.

    >>> before = Epoch(["A", "B", "C"], [10.0, 12.5, 11.2], sigmas=0.0003)
    >>> after = Epoch(["A", "B", "C"], [10.0002, 12.4951, 11.1999], sigmas=0.0003)
    >>> compare(before, after).with_verdict("unstable")
    ['B']
    """
    if not (isinstance(earlier, Epoch) and isinstance(later, Epoch)):
        raise DeformonError("compare takes two Epochs. Read a file with deformon.read_epoch(path).")
    project = read_project(project)
    earlier, later, settings = project_pair(earlier, later, project, options)

    # 1. The common points, their precision, and the datum in which they are to be judged.
    pair = Pair.of(earlier, later, settings)
    solution = solve(pair)
    axes, present = pair.match.axes, pair.match.present

    # 2. Each displacement along its own east, north and up.
    blocks, displacements, raw = pair.along_local_axes(
        solution.blocks, solution.displacements, pair.raw
    )

    # 3. The three rules, and the conclusion from the Bayes rule and the posterior.
    dof = pair.pooling.dof
    tests = PointTests.of(displacements, blocks, dof, solution.difference.tolerance)
    bayes_rule = tests.bayes_rule(settings.error_rate)
    verdict = verdicts(bayes_rule, tests.rank > 0, solution.p_moved, settings, solution.doubts)

    columns = {
        **length_columns("d_{}_mm", displacements, present, axes),
        **length_columns("sd_{}_mm", tests.sigmas, present, axes),
        **vector_columns(displacements, axes),
        **length_columns("raw_{}_mm", raw, present, axes),
        **rule_columns(tests, present, axes, settings),
        "mdd_mm": minimal_detectable(blocks, tests.rank, settings.alpha, dof) * MM_PER_METRE,
        "in_datum": solution.found.in_datum,
        "p_moved": solution.p_moved,
        "verdict": as_states(verdict),
    }
    points = pd.DataFrame(columns, index=pair.match.names, copy=False)
    doubts = [doubt.note for doubt in solution.doubts]
    result = Comparison(
        points=points,
        summary=summarise(pair, solution, tests, points),
        notes=(*doubts, *solution.notes, *_gnss_notes(pair, solution), *pair.notes),
        epochs=(earlier, later),
        settings=settings,
        axes=axes,
        positions=pair.frame.map_positions(pair.coordinates[0]),
        crs=pair.frame.crs,
        project=project,
        blocks=blocks,
    )
    if not project.limits:
        return result
    from deformon.analysis.limits import with_limits

    return with_limits(result, project)


def _gnss_notes(pair: Pair, solution: Solution) -> list[Note]:
    """Formal GNSS figures are often several times too small. The scatter says by how much."""
    settings = pair.settings
    if settings.sigma_scale != 1 or not any(epoch.gnss for epoch in pair.match.epochs):
        return []
    # All candidates count, by their median: those found stable were chosen for scattering little.
    points = pair.reference if pair.reference.sum() > 2 else slice(None)
    scatter = solution.displacements
    if pair.datum == "given":
        scatter = common_motion(pair, solution.difference)[1]
    factor = scatter_factor(scatter[points], solution.blocks[points])
    return [gnss_note(factor)]
