"""What the script of the HTML report knows: each point's states, and the values of the curves."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from deformon.language import printable
from deformon.plot.curves import MOST_CURVES, Curves
from deformon.plot.time_axis import places_of
from deformon.report.content.model import Picture
from deformon.report.dates import dates_as_text
from deformon.report.tables.model import ReportTable

STATES = ("limit", "verdict", "course")
"""The keys of the columns by which points are filtered."""
_MOST_VALUES = 500_000  # of one quantity, which take 3 MB


def point_states(tables: Sequence[ReportTable]) -> dict[str, Any]:
    """Each point's level, verdict and course, from the first table that gives them.

    states: for each point its name, and its words by the column's key.
    filters: for each key the column's title, and its words with their counts, the worst first.
    """
    states: dict[str, dict[str, str]] = {}
    titles: dict[str, str] = {}
    ranks = {}
    for table in tables:
        names = table.columns[0].cells
        for name in names:
            states.setdefault(name, {})
        for column in (column for column in table.columns if column.key in STATES):
            titles.setdefault(column.key, column.title)
            own = [0] * len(names) if column.ranks is None else column.ranks.tolist()
            for name, word, rank in zip(names, column.cells, own, strict=True):
                if word:
                    states[name].setdefault(column.key, word)
                    ranks[column.key, word] = rank
    filters = []
    for key in (key for key in STATES if key in titles):
        counts = Counter(own[key] for own in states.values() if key in own)
        words = sorted(counts.items(), key=lambda item: -ranks[key, item[0]])
        filters.append({"key": key, "title": titles[key], "words": words})
    return {"states": list(states.items()), "filters": filters}


def page_curves(pictures: Sequence[Picture]) -> dict[str, Any]:
    """The values behind the figures over time. All of them share the epochs of one series.

    times, labels: each epoch's place on the axis, and its date or number.
    quantities: each has a title and curves. Those of the time curves make a point's history.
    panels: for each picture and panel, its quantity, the names that it draws, and its frame.
    """
    shown = [curves for picture in pictures for curves in picture.drawing.curves]
    if not shown:
        return {"quantities": [], "panels": [[] for _ in pictures]}
    quantities: dict[int, dict[str, Any]] = {}
    panels: list[list[dict[str, Any]]] = []
    for picture in pictures:
        panels.append([])
        for curves, frame in zip(picture.drawing.curves, picture.drawing.frames, strict=False):
            if (key := id(curves.values)) not in quantities:
                sharing = [other for other in shown if other.values is curves.values]
                quantities[key] = _quantity(sharing) | {"history": picture.name == "curves"}
            names = [printable(curves.names[i]) for i in curves.order[:MOST_CURVES]]
            quantity = list(quantities).index(key)
            panels[-1].append({"quantity": quantity, "names": names, "frame": frame})
    times, count = shown[0].times, len(shown[0].values)
    return {
        "times": places_of(times, count).round(6).tolist(),
        "dated": times is not None,
        "labels": list(map(str, range(1, count + 1))) if times is None else dates_as_text(times),
        "quantities": list(quantities.values()),
        "panels": panels,
    }


def _quantity(figures: Sequence[Curves]) -> dict[str, Any]:
    """One quantity's curves, from its figures. Of too many, the most important are kept.

    A curve's values are whole numbers of the last decimal, joined by commas. Ties go away from
    zero, as in the tables.
    """
    first = figures[0]
    ranked = sorted((rank, i) for each in figures for rank, i in enumerate(each.order.tolist()))
    kept = list(dict.fromkeys([*(i for _, i in ranked), *range(len(first.names))]))
    kept = kept[: max(1, _MOST_VALUES // len(first.values))]
    values = first.values[:, kept].T
    known = np.isfinite(values)
    decimals = 3 if "mm/" in first.title else 2
    scaled = np.where(known, values, 0) * 10**decimals
    digits = np.where(
        known, np.trunc(scaled + np.copysign(0.500001, scaled)).astype(int).astype(str), ""
    )
    limits = [
        [(x.value, printable(x.level), x.start, x.end) for x in own.limits] for own in figures
    ]
    figure_of = {i: number for number, own in enumerate(figures) for i in own.order.tolist()}
    curves = [
        {
            "name": printable(first.names[i]),
            "values": ",".join(row.tolist()),
            "outliers": np.flatnonzero(first.outliers[:, i]).tolist(),
            "limits": figure_of.get(i),
        }
        for i, row, seen in zip(kept, digits, known, strict=True)
        if seen.any()
    ]
    whole = len(kept) == len(first.names)
    return {
        "title": printable(first.title),
        "decimals": decimals,
        "limits": limits,
        "curves": curves,
        "whole": whole,
    }
