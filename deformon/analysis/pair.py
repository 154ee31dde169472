"""Two epochs made ready for comparison: matched, with their precision and kind of datum known."""

from dataclasses import dataclass

import numpy as np

from deformon.analysis.datum import SHIFT_OF_AXIS, Datum, align, centred, datum_design, without_dust
from deformon.analysis.datum import variance_taken_by_datum as taken_by_datum
from deformon.analysis.defect import find_defect, usable_parameters
from deformon.analysis.difference import Difference
from deformon.analysis.matching import Match, match_epochs, reference_points
from deformon.analysis.precision import Pooling, centring_error, epoch_covariances, pool_variances
from deformon.analysis.settings import Settings
from deformon.arrays import Floats, Mask, any_axis
from deformon.coordinate_systems import Frame, common_frame
from deformon.survey.covariance import Covariance, PointCovariance
from deformon.survey.epoch import Epoch
from deformon.survey.errors import DeformonError, listed
from deformon.survey.memory import check_memory
from deformon.survey.notes import Note

# A datum of p parameters takes the share p / N of the variance of N coordinates.
_NEGLIGIBLE_SHARE = 2e-5
_BYTES_PER_COORDINATE = 500


@dataclass(frozen=True, eq=False)
class Pair:
    frame: Frame
    match: Match
    settings: Settings
    coordinates: tuple[Floats, Floats]
    raw: Floats
    """The plain difference of the files, (n, k)."""
    covariances: list[Covariance]
    pooling: Pooling
    reference: Mask
    fixed: Mask
    """The coordinates that both epochs held fixed, (n, k)."""
    datum: str
    """given, centroid or stable."""
    parameters: tuple[str, ...]
    """The open datum parameters; none under a given datum."""
    in_own_datum: tuple[bool, bool]
    """Which epochs are free networks known by per-point precision only."""
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, earlier: Epoch, later: Epoch, settings: Settings) -> "Pair":
        work = f"{earlier.source.name}: comparing {len(earlier):,} points"
        check_memory(_BYTES_PER_COORDINATE * earlier.coordinates.size, work, "Split the network.")
        tied = bool(len(settings.reference) or earlier.reference or later.reference)
        frame = common_frame([earlier, later], tied=tied and settings.datum != "given")
        match = match_epochs(frame.epochs[0], frame.epochs[1], settings.exclude)
        coordinates = match.coordinates(0), match.coordinates(1)
        raw = np.where(match.present, coordinates[1] - coordinates[0], 0)
        covariances, precision_notes = epoch_covariances(match, raw, settings)
        pooling = pool_variances(match, settings)
        reference = reference_points(match, settings.reference)
        fixed = match.present & (covariances[0].variances + covariances[1].variances == 0)
        defect = find_defect(match, raw, settings.defect)

        to_check = (match.present & ~fixed)[reference].any()
        datum = settings.datum
        if datum == "auto":
            datum = "stable" if any(defect.free) or to_check else "given"
        parameters = () if datum == "given" else defect.parameters
        if datum == "stable" and to_check and settings.defect is None:
            # A fixed coordinate can only be checked against the others if its shift is open.
            checked = np.array(match.axes)[match.present[reference].any(axis=0)]
            shifts = [SHIFT_OF_AXIS[axis] for axis in checked]
            parameters = usable_parameters([*parameters, *shifts], match.axes)
        _refuse_incomplete_points(match, parameters)

        own = [
            free and isinstance(epoch.covariance, PointCovariance)
            for free, epoch in zip(defect.free, match.epochs, strict=True)
        ]
        notes = [note for epoch in (earlier, later) for note in epoch.notes]
        notes += [*frame.notes, *match.notes, *precision_notes, *pooling.notes]
        # Epochs that are not free matter only to `auto`, and those that are only to an open datum.
        if datum != "given" if any(defect.free) else (settings.datum, datum) == ("auto", "given"):
            notes += defect.notes
        if any(isinstance(covariance, PointCovariance) for covariance in covariances):
            notes.append(Note("per_point_precision"))
        return cls(
            frame,
            match,
            settings,
            coordinates,
            raw,
            covariances,
            pooling,
            reference,
            fixed,
            datum,
            parameters,
            (own[0], own[1]),
            tuple(note for index, note in enumerate(notes) if note not in notes[:index]),
        )

    def difference(self, aligned_on: Mask | None = None, *, restore: bool = True) -> Difference:
        """d and C, with the later epoch turned onto the earlier one by some points, or by all.

        `restore` gives back to free epochs' per-point variances what their own datum took out.
        """
        match = self.match
        on = np.ones(len(match.names), dtype=bool) if aligned_on is None else aligned_on
        values, turn = align(*self.coordinates, match.axes, self.parameters, on)
        # About the midpoints, what is left of a rotation lies in the span of G exactly.
        positions = centred(self.coordinates[0] + values / 2)
        design = datum_design(positions, match.axes, self.parameters)

        covariances = list(self.covariances)
        if turn is not None:
            covariances[1] = covariances[1].turned(turn)
        for which, own in enumerate(self.in_own_datum):
            if own and restore and design.shape[2] > _NEGLIGIBLE_SHARE * values.size:
                taken = PointCovariance(taken_by_datum(covariances[which].blocks, design))
                covariances[which] = covariances[which].plus(taken)
        a, b = (factor * self.settings.sigma_scale**2 for factor in self.pooling.factors)
        covariance = covariances[0].plus(covariances[1], (a, b))
        del covariances
        centring = centring_error(match, self.settings) * ~(self.fixed & (self.datum == "given"))
        if centring.any():
            covariance = covariance.plus(PointCovariance.from_sigmas(centring), (1, 2))
        return Difference(
            np.where(match.present, values, 0),
            match.present,
            np.where(match.present, positions, 0),
            covariance.only(match.present),
            design,
            self.pooling.dof,
        )

    def blocks_in(self, datum: Datum, difference: Difference) -> Floats:
        """The point blocks in a datum. Free epochs' own sigmas are in the centroid's already."""
        if self.datum == "centroid" and all(self.in_own_datum):
            return self.difference(restore=False).covariance.blocks
        return datum.blocks(difference.covariance)

    def along_local_axes(self, blocks: Floats, *vectors: Floats) -> tuple[Floats, ...]:
        """Point blocks and (..., n, k) vectors along each point's own east, north and up."""
        turn = self.frame.to_local(self.coordinates[0])
        if turn is None:
            return blocks, *vectors
        turned = (np.einsum("nij,...nj->...ni", turn, vector) for vector in vectors)
        return without_dust(turn @ blocks @ turn.mT, blocks), *turned


def _refuse_incomplete_points(match: Match, parameters: tuple[str, ...]) -> None:
    """A turn mixes axes, so it cannot be applied to a point that has only some of them."""
    mixed = match.present[:, : 3 if "tilts" in parameters else 2 if "rotation" in parameters else 1]
    if (partial := any_axis(mixed) & any_axis(~mixed)).any():
        raise DeformonError(
            f"{match.files}: point {listed(match.names[partial])} lacks a coordinate that the "
            "datum's rotation needs. Fill it in, or leave the point out with --exclude."
        )
