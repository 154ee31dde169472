"""The engineering limits of a project file: for all points, for groups and for pairs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path
from typing import TypeAlias

from deformon.language import Phrase
from deformon.options import kinds
from deformon.project.entries import Entry
from deformon.survey.errors import DeformonError, listed
from deformon.survey.units import METRES_PER_UNIT, MM_PER_METRE

_CHANGES = ("horizontal", "vertical", "settlement", "heave", "along", "across")
POINT_QUANTITIES = (*_CHANGES, *(f"{change}_rate" for change in _CHANGES))
PAIR_QUANTITIES = ("differential", "differential_horizontal", "tilt")
WITHIN = "within"
"""The level of what has limits and reaches none."""

_NUMBER = r"(\d+\.?\d*|\.\d+)"
_DAYS = {"h": 1 / 24, "d": 1, "day": 1, "week": 7, "month": 30.4375, "a": 365.25, "year": 365.25}
_SLOPES = {"mm/m": 1, "‰": 1, "mrad": 1, "%": 10}

Thresholds: TypeAlias = Mapping[str, Mapping[str, float]]
"""By quantity and level, in the unit that `unit_of` gives."""


@dataclass(frozen=True)
class Group:
    name: str
    points: tuple[str, ...]
    bearing: float | None
    """Degrees clockwise from north."""
    thresholds: Thresholds


@dataclass(frozen=True)
class PointPair:
    name: str
    points: tuple[str, str]
    distance: float | None
    """In metres, where the coordinates do not give it."""
    thresholds: Thresholds


@dataclass(frozen=True)
class Limits:
    levels: tuple[str, ...] = ()
    """From the lowest to the highest."""
    general: Thresholds = field(default_factory=dict)
    groups: tuple[Group, ...] = ()
    pairs: tuple[PointPair, ...] = ()

    @property
    def tables(self) -> list[Thresholds]:
        own = [group.thresholds for group in self.groups] + [pair.thresholds for pair in self.pairs]
        return [self.general, *own]

    def check_conditions(self, conditions: Iterable[str]) -> None:
        """Refuse a condition to fail on that is neither "unstable" nor one of the levels."""
        choices = ("unstable", *self.levels)
        if unknown := [word for word in conditions if word not in choices]:
            raise DeformonError(
                "fail_condition", value=listed(unknown), choices=listed(choices, 20)
            )

    def __bool__(self) -> bool:
        return bool(self.general or self.groups or self.pairs)


def unit_of(quantity: str) -> str:
    return "mm/m" if quantity == "tilt" else "mm/d" if quantity.endswith("_rate") else "mm"


def read_limits(top: Mapping[str, Entry], path: Path) -> Limits:
    """From the tables [limits], [groups.NAME] and [pairs.NAME]."""
    general: Thresholds = {}
    if "limits" in top:
        general = _thresholds(top["limits"].table(POINT_QUANTITIES + PAIR_QUANTITIES))
    groups, pairs = (top[key].table() if key in top else {} for key in ("groups", "pairs"))
    limits = Limits(
        (),
        general,
        tuple(_group(name, entry) for name, entry in groups.items()),
        tuple(_pair(name, entry) for name, entry in pairs.items()),
    )
    ladders = [ladder for table in limits.tables for ladder in table.values()]
    return replace(limits, levels=_ordered_levels(ladders, path))


def _group(name: str, entry: Entry) -> Group:
    entries = entry.table(("points", "bearing", *POINT_QUANTITIES), required=["points"])
    if not (points := entries["points"].read(kinds.names)):
        raise entries["points"].wrong(Phrase("error.give_points"))
    bearing = entries["bearing"].number() if "bearing" in entries else None
    if bearing is not None and not 0 <= bearing <= 360:
        raise entries["bearing"].wrong(Phrase("error.give_bearing"))
    if bearing is None and any(key.startswith(("along", "across")) for key in entries):
        raise DeformonError("project_no_bearing", place=entry.place)
    return Group(name, tuple(points), bearing, _thresholds(entries))


def _pair(name: str, entry: Entry) -> PointPair:
    entries = entry.table(("points", "distance", *PAIR_QUANTITIES), required=["points"])
    points = entries["points"].read(kinds.names)
    if len(points) != 2 or points[0] == points[1]:
        raise entries["points"].wrong(Phrase("error.give_two_points"))
    distance = _value(entries["distance"], "mm") / MM_PER_METRE if "distance" in entries else None
    return PointPair(name, (points[0], points[1]), distance, _thresholds(entries))


def _thresholds(entries: Mapping[str, Entry]) -> Thresholds:
    """`vertical` stands for settlement and heave alike, unless one has its own value."""
    thresholds: dict[str, dict[str, float]] = {}
    for key in sorted(entries, key=lambda key: not key.startswith("vertical")):
        if key not in POINT_QUANTITIES + PAIR_QUANTITIES:
            continue
        entry, unit = entries[key], unit_of(key)
        if not isinstance(entry.value, dict) or not entry.value:
            raise entry.wrong(Phrase.of("error.give_levels", unit=unit))
        ladder = {level: _value(value, unit) for level, value in entry.table().items()}
        if reserved := ladder.keys() & {WITHIN, "unstable", ""}:
            raise DeformonError("project_level_name", place=entry.place, names=listed(reserved))
        for quantity in dict.fromkeys(key.replace("vertical", w) for w in ("settlement", "heave")):
            thresholds.setdefault(quantity, {}).update(ladder)
    return thresholds


def _value(entry: Entry, unit: str) -> float:
    """A limit in `unit`. A bare number is refused: metres for millimetres would never alarm."""
    written = re.sub(r"\s", "", entry.value.lower()) if isinstance(entry.value, str) else ""
    value = 0.0
    if unit == "mm/m":
        if match := re.fullmatch(f"{_NUMBER}({'|'.join(_SLOPES)})", written):
            value = float(match[1]) * _SLOPES[match[2]]
        elif (match := re.fullmatch(f"1[/:]{_NUMBER}", written)) and float(match[1]):
            value = MM_PER_METRE / float(match[1])
    else:
        period = f"/({'|'.join(_DAYS)})" if unit == "mm/d" else "()"
        if match := re.fullmatch(f"{_NUMBER}({'|'.join(METRES_PER_UNIT)}){period}", written):
            value = float(match[1]) * (METRES_PER_UNIT[match[2]] * MM_PER_METRE)
            value /= _DAYS.get(match[3], 1)
    if not value:
        examples = {"mm": ['"20mm"'], "mm/d": ['"2mm/d"'], "mm/m": ['"1/500"', '"2mm/m"']}
        raise entry.wrong(Phrase.of("error.give_limit", examples=examples[unit]))
    return value


def _ordered_levels(ladders: Iterable[Mapping[str, float]], path: Path) -> tuple[str, ...]:
    """A level with the smaller value is the lower one; where values do not tell, the first."""
    lower: dict[str, set[str]] = {}
    for ladder in ladders:
        for level in ladder:
            lower.setdefault(level, set())
        for low, high in permutations(ladder, 2):
            if ladder[low] < ladder[high]:
                lower[high].add(low)
    levels: list[str] = []
    while left := [level for level in lower if level not in levels]:
        if not (ready := [level for level in left if lower[level] <= {*levels}]):
            raise DeformonError("project_level_order", project=path, levels=listed(left))
        levels.append(ready[0])
    return tuple(levels)
