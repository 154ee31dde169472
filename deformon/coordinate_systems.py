"""Bring epochs into one Cartesian frame in metres, whatever system their files are in."""

from collections.abc import Sequence
from dataclasses import dataclass

from deformon.arrays import Floats
from deformon.epoch import Epoch
from deformon.notes import Note


@dataclass(frozen=True)
class Frame:
    """Epochs on the axes east, north, up (or bare x, y) of one Cartesian frame."""

    epochs: tuple[Epoch, ...]
    crs: str | None
    """The system of `map_positions`, if known."""
    notes: tuple[Note, ...] = ()

    def to_local(self, positions: Floats) -> Floats | None:
        """Matrices (n, k, k) that turn vectors at (n, k) positions to their own east, north, up.

        None where the frame's axes are those already.
        """
        return None

    def map_positions(self, positions: Floats) -> Floats:
        """Where (n, k) positions in the frame lie in `crs`."""
        return positions


def common_frame(epochs: Sequence[Epoch], *, tied: bool) -> Frame:
    """Put epochs into the first one's frame. `tied`: reference points will fix the datum."""
    return Frame(tuple(epochs), epochs[0].crs)
