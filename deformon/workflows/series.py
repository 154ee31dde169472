"""Many epochs: each point's changes, rates and trend in one datum, and whether it is moving."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from deformon.arrays import any_axis, covariances_at_epochs, last_by_axis, previous_epochs
from deformon.congruence.verdict import CONTESTED
from deformon.datum.changes import Changes
from deformon.datum.choice import ChosenDatum, choose_datum
from deformon.network.campaign import Campaign
from deformon.network.timeline import reported_epochs
from deformon.options import (
    AnalysisOptions,
    EpochName,
    Files,
    Lengths,
    Names,
    Numbers,
    SeriesOptions,
)
from deformon.options.declaration import takes
from deformon.project import Project, ProjectLike, read_project
from deformon.readers.reading import as_the_project_reads
from deformon.results.series import Series
from deformon.results.summary import SeriesSummary
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError, listed
from deformon.survey.notes import Note
from deformon.workflows.as_reported import as_reported
from deformon.workflows.findings import (
    common_notes,
    common_summary,
    failed_references,
    on_epochs,
)
from deformon.workflows.judgement import Judgement
from deformon.workflows.plausibility import refuse_gross_differences
from deformon.workflows.series_tables import change_table, point_table


@takes(SeriesOptions, AnalysisOptions)
def analyse_series(
    epochs: Iterable[Epoch] | pd.DataFrame,
    *,
    project: ProjectLike = None,
    progress: Callable[[int, int], None] | None = None,
    base: EpochName | None = None,
    until: EpochName | None = None,
    since: EpochName | None = None,
    zero_rounds: int | None = None,
    initial: Files | None = None,
    rate_days: float | None = None,
    error_rate: float | None = None,
    alpha: float | None = None,
    miss_cost: float | None = None,
    datum: str | None = None,
    reference: Names | None = None,
    exclude: Names | None = None,
    defect: int | Names | None = None,
    identify: str | None = None,
    variance: str | None = None,
    dof: Numbers | None = None,
    sigma: Lengths | None = None,
    precision: str | None = None,
    sigma_scale: float | None = None,
    extra_sigma: Lengths | None = None,
) -> Series:
    """Each point's changes, rates and trend over many epochs, and whether it is moving.

    Every change gets the tests of `compare`. A point's verdict rests on its whole series, which
    is tested for a straight line, a step, a creep and scatter.

    epochs: in any order if they have dates, and otherwise the earliest first. Or a DataFrame in
        any layout that `read_series` takes.
    project: a project file, for options, dates, reset marks and limits.
    progress: called with the number of steps done, and of all steps.

    >>> epochs = [
    ...     Epoch(["A", "B"], [10.0, 12.5 - 0.002 * i], sigmas=0.0003, date=f"2026-03-{1 + i:02}")
    ...     for i in range(4)
    ... ]
    >>> analyse_series(epochs).points.loc["B", ["verdict", "moving_since"]].tolist()
    ['unstable', Timestamp('2026-03-02 00:00:00')]
    """
    keywords, project = locals(), read_project(project)
    options = AnalysisOptions.of(keywords, project.options)
    own = SeriesOptions.of(keywords, project.options)
    given, progress = _given_epochs(epochs, project), progress or (lambda done, steps: None)

    # 1. All epochs in order of time, and one datum: the marks that are stable throughout.
    order, left_out = reported_epochs(given, own, project)
    campaign = Campaign.of(given, options, project, order)
    progress(1, 4)
    with campaign.blunders.named_in_errors():
        chosen = choose_datum(campaign)
    placement, owner = chosen.placement, campaign.marks.owner
    progress(2, 4)

    # 2. Each observation's change since the point's first one, and since its previous one.
    by_mark = Changes.since_first(placement)
    cumulative = by_mark.of_points(owner, cumulative=True)
    current = Changes.since_previous(placement).of_points(owner, cumulative=False)
    refuse_gross_differences(chosen.definition, current)

    # 3. The tests of a comparison on each change.
    each = np.arange(len(campaign))
    since_base = Judgement.of(chosen, cumulative, 0 * each, each)
    previous = previous_epochs(placement.placed).clip(0)
    since_previous = Judgement.of(chosen, current, previous, each, since_base)
    changes = change_table(chosen, by_mark, since_base, since_previous)
    progress(3, 4)

    # 4. Each point's whole series.
    selected = np.flatnonzero(cumulative.present.any(axis=(0, 2)))
    points = point_table(chosen, changes, since_base, own.rate_days).iloc[selected]
    last = last_by_axis(cumulative.present)[None]
    notes = [
        *_notes(chosen, since_base, points),
        *left_out,
        *_input_notes(campaign, given, project),
    ]
    result = Series(
        changes=changes,
        points=points,
        summary=_summary(chosen, points, own.rate_days),
        notes=common_notes(chosen, current, notes),
        options=options,
        project=project,
        names=points.index,
        positions=campaign.frame.map_positions(placement.initial)[selected],
        blocks=covariances_at_epochs(cumulative.covariances, last)[0, selected],
        placement=placement,
        rivals=chosen.rivals if project.limits else (),
        selected=selected,
        cumulative=cumulative,
        current=current,
    )
    return as_reported(result, own)


def _given_epochs(epochs: Iterable[Epoch] | pd.DataFrame, project: Project) -> list[Epoch]:
    if isinstance(epochs, pd.DataFrame):
        from deformon.readers.series import read_series

        epochs = read_series(epochs, project=project)
    given: list[Any] = list(epochs) if isinstance(epochs, Iterable) else [epochs]
    if not all(isinstance(epoch, Epoch) for epoch in given):
        raise DeformonError("not_a_series")
    given = as_the_project_reads(given, project)
    # Two epochs need not have a mark that the project resets, but a whole series has.
    known = {name for epoch in given for name in epoch.names.tolist()} if project.resets else set()
    for reset in project.resets:
        if not known & {reset.point, reset.new_name}:
            names = listed(sorted(known), 10)
            raise DeformonError("reset_unknown_point", point=repr(reset.point), known=names)
    return given


def _summary(datum: ChosenDatum, points: pd.DataFrame, rate_days: float) -> SeriesSummary:
    campaign, factors = datum.campaign, datum.campaign.model.variance_factors
    ranks = (points[[f"sd_{axis}_mm" for axis in campaign.axes]].to_numpy() > 0).sum(axis=1)
    summary = common_summary(datum, points, ranks, factors.of_pair(0, campaign.latest).dof)
    dof = factors.of_all()[1]
    summary["dof"] = None if np.isinf(dof) else dof
    summary["dates"] = summary["dates"] if campaign.dated else []
    return {
        "epochs": len(campaign),
        **summary,
        "files": list(dict.fromkeys(str(f) for e in campaign.epochs for f in e.source.files[:1])),
        "tested": campaign.model.tested,
        "moving": points.index[points["moving"]].tolist(),
        "rate_days": rate_days,
    }


def _notes(datum: ChosenDatum, since_base: Judgement, points: pd.DataFrame) -> Iterator[Note]:
    """What only a series has to say of its datum and its observations."""
    campaign, placement = datum.campaign, datum.placement
    if not campaign.model.tested:
        yield Note("series_untested")
        if datum.definition.kind == "stable":
            yield Note.about("series_unchecked_datum", points.index[points["in_datum"]])
    if len(campaign) == 2:
        return
    failed = points[points.index.isin(campaign.marks.points[failed_references(datum)])]
    for name, epoch in failed.loc[failed["moving"], "moving_since_epoch"].items():
        values = {"point": name, "epoch": int(epoch), "date": campaign.labels[epoch - 1]}
        yield Note("series_reference_moved", {"points": [name], **values})
    if not failed["moving"].all():
        yield Note.about("series_reference_doubtful", failed.index[~failed["moving"]])

    observed = campaign.present.any(axis=(1, 2))
    yield from on_epochs("series_not_placed", campaign, observed & ~placement.placed)
    if campaign.model.tested and not datum.ambiguities:
        yield from on_epochs("series_unconfirmed", campaign, placement.unconfirmed)
        compared = any_axis(since_base.changes.compared)
        in_doubt = (compared & (since_base.datum_states > CONTESTED)).any(axis=1)
        in_doubt &= ~placement.unconfirmed
        yield from on_epochs("series_datum_in_doubt", campaign, in_doubt)
    first = any_axis(since_base.changes.present).argmax(axis=0)
    span = points["last_epoch"] - first[campaign.marks.points.get_indexer(points.index)]
    if (gaps := points["observations"] < span).any():
        yield Note.about("series_gaps", points.index[gaps])


def _input_notes(campaign: Campaign, given: list[Epoch], project: Project) -> Iterator[Note]:
    if not campaign.dated:
        yield Note("series_undated")
    if unused := project.unused_dates(given):
        yield Note("series_dates_unused", {"names": unused})
