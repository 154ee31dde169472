"""How far points moved and which way, in plain sentences."""

import numpy as np

from deformon.report.content.wording import Wording
from deformon.report.movements import Movements

_MOST_DESCRIBED = 12
_COMPASS = ("n", "ne", "e", "se", "s", "sw", "w", "nw")


def movement_sentences(movements: Movements, say: Wording) -> list[str]:
    """One for each point that moved, the largest first."""
    moved = movements.select(movements.verdicts == "unstable")
    sizes = np.nansum([moved.along(axis) ** 2 for axis in moved.axes], axis=0)
    rows = np.argsort(-sizes, kind="stable")[:_MOST_DESCRIBED]
    sentences = [_described(moved.select(np.array([row])), say) for row in rows]
    if rest := len(moved) - len(rows):
        sentences.append(say("more_moved", count=rest))
    return sentences


def extreme_sentences(movements: Movements, days: float | None, say: Wording) -> list[str]:
    """The largest horizontal movement, settlement and heave; with `days`, the largest rate."""
    quantities = {}
    if movements.on_plan.any():
        quantities["horizontal"] = abs(movements.vectors)
    if "up" in movements.axes:
        quantities |= {"settlement": -movements.along("up"), "heave": movements.along("up")}
    if days:
        squares = np.nansum([movements.along(axis) ** 2 for axis in movements.axes], axis=0)
        quantities["rate"] = np.sqrt(squares) / days
    sentences = []
    for quantity, values in quantities.items():
        row = np.nan_to_num(values).argmax()
        if values[row] >= (1e-9 if quantity == "rate" else 0.005):
            point, state = movements.points.index[row], say(f"state.{movements.verdicts[row]}")
            found = {"value": values[row], "point": point, "state": state, "days": days}
            sentences.append(say(f"largest_{quantity}", **found))
        elif quantity in ("settlement", "heave"):
            sentences.append(say(f"no_{quantity}"))
    return sentences


def _described(point: Movements, say: Wording) -> str:
    """A component within its own confidence interval is left out, for its direction is noise."""
    parts: list[tuple[float, str]] = []
    in_plan = point.axes[:2] if point.has_north and point.on_plan[0] else ()
    if in_plan:
        vector, ellipse = point.vectors[0], point.ellipses()
        azimuth = np.degrees(np.arctan2(vector.real, vector.imag)) % 360
        direction = say(f"compass.{_COMPASS[round(azimuth / 45) % 8]}")
        words = say(
            "moved_towards", mm=abs(vector), direction=direction, azimuth=round(azimuth) % 360
        )
        turned = vector * np.exp(-1j * ellipse.angle[0])
        ratios = np.array([turned.real, turned.imag]) / np.maximum(
            [*ellipse.major, *ellipse.minor], 1e-9
        )
        parts.append((float(np.hypot(*ratios)), words))
    for axis in point.axes[len(in_plan) :]:
        if np.isnan(change := point.along(axis)[0]):
            continue
        if axis == "up":
            words = say("settled" if change < 0 else "rose", mm=abs(change))
        else:
            words = say("moved_along", mm=change, axis=say(f"axis.{axis}"))
        parts.append((abs(change) / max(point.half_widths(axis)[0], 1e-9), words))
    enough = min(1.0, max(ratio for ratio, _ in parts))
    shown = [words for ratio, words in parts if ratio >= enough]
    return say("point_moved", point=point.points.index[0], how=say("and").join(shown))
