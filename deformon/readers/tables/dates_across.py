"""A row for each point, and a column or a block of columns for each date."""

import re
from collections import Counter
from dataclasses import replace

import pandas as pd

from deformon.language import Phrase
from deformon.readers.tables.dates import dates_within, is_date, parse_dates
from deformon.readers.tables.header import NUMBERED
from deformon.readers.tables.schema import Schema
from deformon.readers.tables.stacking import NO_MOVEMENT, Blocks, stacked, without_totals
from deformon.readers.tables.titles import Meaning, hints_at, meaning_of, unit_of, without_topics

# A month, or a day without its year, names an epoch and does not date it.
_PART_OF_A_DATE = r"\d+[年月]\d+[月日]|\d{4}[-/.]\d\d?\b|(\d\d?|[^\W\d]{3,9})[-/. ](19|20)\d\d\b"
_OF_EACH_POINT = ("role", "type", "is_reference", "in_datum", "sigma")


def dates_across(schema: Schema, order: str | None) -> Schema | None:
    """The schema of the long form. None if the table has another layout."""
    key, blocks = ("", blocks) if (blocks := _repeated(schema)) else titled_blocks(schema, order)
    if len(blocks) < 2:
        return None
    within = [column for block in blocks.values() for column in block]
    wide = without_totals(schema.meaning(dict.fromkeys(within, Meaning("left out"))), within)
    shared = {wide.point: Meaning("point")}
    for column, meaning in enumerate(wide.meanings):
        if meaning.kind in _OF_EACH_POINT and meaning.axes in ((), ("up",), ("z",)):
            shared[column] = meaning
        elif meaning.kind != "left out" and column not in shared:
            quantity = "initial" if meaning.quantity == "initial" else "other"
            shared[column] = replace(meaning, kind="", quantity=quantity)
    long = _with_undated(wide, stacked(wide, key, blocks, shared), [*shared], min(within))
    return replace(long, layout="dates across" if key else "long")


def titled_blocks(schema: Schema, order: str | None) -> tuple[str, Blocks]:
    """The columns under each "date", or else under each "epoch" that is only numbered."""
    table, dated, numbered = schema.table, {}, {}
    for column, titles in enumerate(zip(table.header, table.groups, strict=True)):
        for own, other in (titles[::-1], titles):
            if schema.meanings[column].kind == "left out" or not re.search(r"\d", own):
                continue
            bare = re.split(r"\s*[(\[（]", own)[0]
            if found := (bare, own[len(bare) :]) if is_date(bare) else next(dates_within(own), ()):
                dated[column] = found[0], _title(other, found[1])
            elif match := re.match(_PART_OF_A_DATE, own) or re.match(NUMBERED, own):
                numbered[column] = match[0].strip(), _title(other, own[match.end() :])
    key, labels = "epoch", [label for label, _ in numbered.values()]
    if len(set(days := [day for day, _ in dated.values()])) > 1:
        dates = parse_dates(days, order, lambda index: table.place(None, [*dated][index]))
        key, labels, numbered = "date", [date.isoformat() for date in dates], dated
    elif schema.when or {*schema.all("coordinate")} - {*numbered}:
        return key, {}
    blocks: Blocks = {}
    for label, (column, (_, title)) in zip(labels, numbered.items(), strict=True):
        blocks.setdefault(label, {})[column] = title.strip()
    return key, blocks


def _title(*parts: str) -> str:
    """A column's title, and what stands beside its date unless that only names the survey."""
    own, beside = (re.sub(r"第?\d+[期次]", "", part).strip() for part in parts)
    # Unless it is of a change, the date says better which survey it is.
    if not meaning_of(own).topics & {"change", "settlement", "increment"}:
        own = without_topics(own, "initial", "previous")
    beside = without_topics(beside, "initial", "previous")
    meaning = meaning_of(beside)
    telling = meaning.kind or meaning.topics or unit_of(beside)
    return f"{own} {beside}" if telling or not own else own


def _repeated(schema: Schema) -> Blocks:
    """Date, X, Y, Z over and over: each title's first column is in the first block, and so on."""
    if not schema.when:
        return {}
    titles = [re.sub(r"[\s_.]*\d+(?=\W*(\(.*)?$)", "", title) for title in schema.table.header]
    counts, seen = Counter(titles), Counter[str]()
    blocks: Blocks = {}
    for column, title in enumerate(titles):
        if title and counts[title] == counts[titles[schema.day]] > 1:
            seen[title] += 1
            blocks.setdefault(str(seen[title]), {})[column] = title
    return blocks if len(seen) > 1 else {}


def _with_undated(wide: Schema, long: Schema, shared: list[int], first_dated: int) -> Schema:
    """What the undated numbers beside heights or changes are, by their values.

    Before the dates and close to the first heights, they are the initial heights. If they are the
    sum of each row, that holds increments.
    """
    table, meanings, changed = wide.table, long.meanings, {}
    chosen = long.all("coordinate") or [
        c for c, meaning in enumerate(meanings) if meaning.quantity in ("reading", "change")
    ]
    undated = [c for i, c in enumerate(shared) if not meanings[i].kind and table.is_numeric(c)]
    if len(chosen) != 1 or not undated:
        return long
    grid = pd.DataFrame(long.table.numbers(chosen[0], fractional=True).reshape(-1, len(table)))
    first, last = grid.bfill().iloc[0], grid.ffill().iloc[-1]
    near = max(20 * (grid.max() - grid.min()).median(), 0.02)
    for column in undated:
        meaning = wide.meanings[column]
        if meaning.quantity in (*NO_MOVEMENT, "initial") or {*meaning.axes} - {"up", "z"}:
            continue
        values = pd.Series(table.numbers(column, fractional=True))
        to_first, to_last, to_sum = ((values - x).abs().median() for x in (first, last, grid.sum()))
        if to_sum < 0.05 * to_last:
            changed[chosen[0]] = replace(meanings[chosen[0]], quantity="increment")
        elif meaning.aside or not to_last or to_first > max(first.abs().median() / 5, near / 20):
            continue  # the latest value again, or no value of this sort
        elif column < first_dated and to_first <= near:
            changed[shared.index(column)] = Meaning(quantity="initial", unit=wide.unit(column))
        elif to_first and (meaning.kind or hints_at(meaning.word, "up")):
            cause = Phrase.of("error.wide_heights_undated", column=table.label(column))
            raise wide.unclear(cause, {column: "initial"}, {column: "-"})
        else:
            changed[shared.index(column)] = meaning  # so that a note names it
    return long.meaning(changed)
