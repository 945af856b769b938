"""Finds totals, wherever they stand, and statistics below the data. Only numbers prove them."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import log
from typing import Any

import numpy as np

from tabtrain.steps import Steps
from tabtrain.tables.cells import Floats, Indices
from tabtrain.tables.reading.layout.sum_evidence import (
    LEVELS,
    PROOF,
    ROUNDING,
    SAMPLE,
    Scale,
    prove,
)
from tabtrain.tables.table import Table

_EXPECTED = log(30)  # a total in the first or last row is that much likelier than any other sum
_COLUMNS_SEEN, _COLUMNS_USED = 24, 8  # a few with the most digits are proof enough
_STATISTICS = (np.sum, np.median, np.min, np.max, np.std, partial(np.std, ddof=1), len)
_STALE = 0.1  # how far a total may lag behind its rows, and still be asked about
_LARGE = 10  # times a column's typical value, for a sum of many rows
_HINT = re.compile(  # a label, and no sentence
    r"(?i)(?!.{50}).*(?:totaa?l|\b(?:sum(?:m?[ae])?|mean|avg)\b|average|somme|gesamt|итого|всего"
    r"|[合小总][計计])"
)


def _one_level(
    scales: list[Scale], numbers: Floats, blanks: Indices
) -> Steps[tuple[Indices, Indices]]:
    """One level of totals, below their rows, above or among them. Also the rows that add up."""
    every, adding = np.arange(len(numbers)), np.arange(0)
    orders = [(every, every, _EXPECTED), (every[::-1], every, _EXPECTED)]
    for row in {*np.abs(np.nan_to_num(numbers)).argmax(0).tolist()} - {0, every[-1]}:
        if (np.abs(np.nansum(numbers, 0) / numbers[row] - 2) < _STALE).any():
            last = np.append(np.delete(every, row), row)
            orders.append((last, every[-1:], _EXPECTED - log(len(every))))
    for order, rows, odds in orders:
        proved, sums = yield from prove(scales, numbers[order], blanks[order], rows, odds)
        adding = np.append(adding, order[sums])
        if proved:
            break
    return order[proved], adding


def _has_long_sums(column: Floats, scale: Scale) -> bool:
    """Whether a value is the sum of all before or after it, or of the rest with its subtotals."""
    large = np.flatnonzero((column > _LARGE * scale.size) | (column < -_LARGE * scale.size))
    if not len(large):
        return False
    running = np.nancumsum(column)
    whole, above = running[-1] / column[large], running[large] / column[large]
    ratios = [above - 1, whole - above, *(whole / (2 + level) for level in range(LEVELS))]
    return bool((np.abs(np.array(ratios) - 1) < ROUNDING).any())


def _statistics(scales: list[Scale], columns: list[Floats], apart: Indices) -> tuple[int, bool]:
    """Where the last rows begin to be statistics of those above, and whether that is proved.

    One of them is the mean, unless they stand `apart`: after an empty row, or with no first value.
    """

    def evidence(end: int, statistic: Callable[[Floats], Any]) -> Floats:
        """For each row from `end` on. It is NaN where a number disagrees."""
        found = np.zeros(count - end)
        for scale, column in zip(scales, columns, strict=True):
            body, values = column[:end], column[end:]
            body = body[~np.isnan(body)] if np.isnan(body.sum()) else body
            if len(body) > 1:
                odds = body[:: end // SAMPLE + 1].std() / scale.width(values, statistic(body), 0)
                if (odds > 1).any() and Scale.of(body).resolution > 1.5 * scale.resolution:
                    odds *= end * scale.tolerance / scale.resolution  # more decimals than any row
                found += np.where(np.isnan(values), 0, np.log(odds).clip(0) * (values != 0))
            if np.isnan(found).all():
                break
        return found

    likely = count = len(columns[0])
    for end in range(max(count - len(_STATISTICS), 3), count):
        if ((means := evidence(end, np.mean)) > 0).any() or end in apart:
            every = np.array([means, *(evidence(end, each) for each in _STATISTICS)])
            if (every >= 0).any(0).all():
                best = np.nan_to_num(every).max(1)  # a statistic counts once
                if (best.sum() + _EXPECTED if end in apart else best[:2].sum()) > PROOF:
                    return end, True
                likely = min(likely, end)
    return likely, False


def _labelled(table: Table, rest: Indices, adding: Indices) -> Indices:
    """The rows under a label such as Total, if most of them add up. That only raises a question."""
    # Among numbers or dates, a label is read as missing.
    strays = adding[table.columns[0].is_missing[adding]][:SAMPLE].astype(np.intp)
    found = strays[[bool(_HINT.match(t)) for t in table.spell_column(table.names[0], strays)]]
    for column in (column for column in table.columns if column.levels):
        codes = {*column.values[adding].tolist()} - {-1}
        if hints := [code for code in codes if _HINT.match(column.levels[code])]:
            rows = rest[np.isin(column.values[rest], hints)]
            found = np.union1d(found, rows) if np.isin(rows, adding).mean() > 0.5 else found
    return found


def _find(table: Table, columns: list[Floats]) -> Steps[tuple[Indices, Indices]]:
    pairs = [(Scale.of(column), column) for column in columns]
    pairs.sort(key=lambda pair: float(np.nan_to_num(pair[0].tolerance / pair[0].size, nan=2)))
    scales, columns = ([*each] for each in zip(*pairs[:_COLUMNS_USED], strict=True))
    gaps = np.diff(table.row_numbers, prepend=table.row_numbers[0]) > 1
    apart = np.flatnonzero(gaps | table.columns[0].is_missing)[-len(_STATISTICS) :]
    statistics, sure = _statistics(scales, columns, apart)
    end = statistics if sure else table.rows

    def first(count: int) -> tuple[Floats, Indices]:
        seen = (replace(each, values=each.values[:count]) for each in table.columns[:_COLUMNS_SEEN])
        beside = (gaps | np.roll(gaps, -1))[:count]  # an empty row counts as an empty cell does
        blanks = np.sum([beside, *(each.is_missing for each in seen)], 0)
        return np.column_stack([column[:count] for column in columns]), blanks

    # In a long table, totals are either huge, or frequent enough to show at its top.
    plain = end > SAMPLE and not any(map(_has_long_sums, columns, scales))
    if plain and not len((yield from _one_level(scales, *first(SAMPLE)))[0]):
        return np.arange(end, table.rows), np.arange(0)
    (numbers, blanks), rest = first(end), np.arange(end)
    for _ in range(2 * LEVELS):
        proved, adding = yield from _one_level(scales, numbers[rest], blanks[rest])
        adding, rest = rest[adding], np.delete(rest, proved)
        if not len(proved):
            break
    # A total that has gone stale is still near the sum, or the largest row and the emptiest.
    ends, sizes = rest[[0, -1]], np.abs(numbers[rest])
    near = (np.abs(np.nansum(sizes, 0) / sizes[[0, -1]] - 2) < _STALE).any(1)
    largest = ~(sizes[[0, -1]] < np.fmax.reduce(sizes)).any(1)
    stale = ends[near | (largest & (blanks[ends] > blanks[rest[1:-1]].max(initial=0)))]
    likely = np.concatenate([adding, stale, np.arange(statistics, end)])
    doubtful = _labelled(table, rest, np.intersect1d(rest, likely))
    # A few rows that follow a total and are emptier than any above it may be a tax or a fee.
    *above, tail = np.split(rest, np.flatnonzero(np.diff(rest) > 1)[-1:] + 1)
    if above and len(tail) <= LEVELS and blanks[tail].min() > blanks[above[0]].max():
        doubtful = np.union1d(doubtful, tail)
    return np.delete(np.arange(table.rows), rest), doubtful


def find_totals(table: Table) -> Steps[tuple[Indices, Indices]]:
    """The rows that are proved to be totals, and those that may be."""
    columns = [column.values for column in table.columns if column.kind == "number"]
    if not columns or table.rows < 3:
        return np.arange(0), np.arange(0)
    steps = _find(table, columns[:: len(columns) // _COLUMNS_SEEN + 1])
    while True:
        try:
            with np.errstate(all="ignore"):  # which must not outlast a yield
                next(steps)
        except StopIteration as done:
            found: tuple[Indices, Indices] = done.value
            return found
        yield 1.0
