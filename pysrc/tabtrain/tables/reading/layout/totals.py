"""Finds totals and subtotals, by their sums as well as their names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tabtrain.steps import Steps
from tabtrain.tables.reading.cells import Floats, Indices
from tabtrain.tables.table import Table

TOTAL = re.compile(
    r"\b(?:(?:sub)?(?:totals?|totale|totaal)|sum|suma|somme|\w*summe|(?:ins)?gesamt\w*|ergebnis"
    r"|итого|всего)\b|[合小総总][計计]",
    re.IGNORECASE,
)
_SURELY = re.compile(r"(?i)\b(?:sub|grand)[- ]?totals?\b")
_SUMMARY = re.compile(r"(?i)(?:average|avg|mean|all|overall):?")
_ROUNDING = 0.003
_NEAREST_BREAKS = 30
_LEVELS_SEARCHED = 10_000
_LONG_TABLE = 100_000


class _Suspects(NamedTuple):
    """Rows that look alike, and so are judged together."""

    rows: Indices
    label: str
    """Empty for rows that lack a label."""


def _suspects(table: Table) -> Iterator[_Suspects]:
    labels = [column for column in table.columns if column.levels][:4]
    for column in labels:
        count = len(column.levels)
        for level in {*range(min(count, _LEVELS_SEARCHED)), count - 1}:
            name = column.levels[level]
            if len(name) < 60 and (TOTAL.search(name) or _SUMMARY.fullmatch(name)):
                yield _Suspects(np.flatnonzero(column.values == level), name)
    if table.rows <= _LONG_TABLE:
        for column in {*labels, table.columns[0]}:
            if 0 < column.missing <= table.rows / 3:
                yield _Suspects(np.flatnonzero(column.is_missing), "")
    if all(column.values[-1] < 0 for column in labels) and _ends_high(table):
        yield _Suspects(np.array([table.rows - 1]), "")


def _ends_high(table: Table) -> bool:
    """A quick test that spares adding up a long table."""
    ends = [np.abs(column.values[-100:]) for column in table.columns if column.kind == "number"]
    high = sum(not (end[:-1] > end[-1]).any() for end in ends)
    return table.rows <= _LONG_TABLE or high >= len(ends) / 2


class _Ledger:
    """Running sums of the number columns, over the rows that are not under suspicion."""

    def __init__(self, table: Table, numbers: Floats, left_out: Indices) -> None:
        self.numbers = numbers
        plain = np.vstack([np.full(numbers.shape[1], np.nan), numbers])
        plain[left_out + 1] = np.nan
        self.low, self.high = np.fmin.reduce(plain), np.fmax.reduce(plain)
        self.counts = np.cumsum(~np.isnan(plain), axis=0)
        self.terms = np.cumsum(np.abs(plain) > 0, axis=0)
        self.sums = np.nancumsum(plain, axis=0)
        jumps = np.flatnonzero(np.diff(table.row_numbers) > 1) + 1
        self.breaks = np.unique(np.concatenate([[0, table.rows], left_out, jumps]))

    def adds_up(self, row: int, label: str, fewest_terms: int, fewest_sums: int) -> bool:
        """Whether the row sums the rows between it and a break, and averages where it does not."""
        near = int(np.searchsorted(self.breaks, row))
        ends = [0, *self.breaks[max(near - _NEAREST_BREAKS, 0) : near]]
        if label:  # only a total that says so can stand above its rows
            ends += [*self.breaks[near : near + _NEAREST_BREAKS], -1]
        values = self.numbers[row]
        direction = np.array([[1 if 0 <= end < row else -1] for end in ends])
        sums, terms, counts = (
            (running[row] - running[ends]) * direction
            for running in (self.sums, self.terms, self.counts)
        )
        is_mean = label[:2].lower() in ("av", "me") and bool(_SUMMARY.fullmatch(label))
        found = sums / counts if is_mean else sums
        tolerance = np.abs(values) * (_ROUNDING if label else 1e-12)
        fits = (np.abs(found - values) <= tolerance) & (terms >= fewest_terms) & (values != 0)
        if not label:  # one huge value swamps the others, and then equals their sum
            fits &= (values != self.high) & (values != self.low)
        ordinary = np.isnan(values) | (values == 0) | ((self.low <= values) & (values <= self.high))
        matches, present = fits.sum(axis=1), np.count_nonzero(np.nan_to_num(values))
        mostly = matches > present / 2
        explained = (fits | ordinary).all(axis=1) & (fits & (terms > 2) & ~ordinary).any(axis=1)
        return bool(((matches >= fewest_sums) & (mostly | explained)).any())

    def towers(self, row: int) -> bool:
        """Whether each of the row's numbers is beyond all others, as in a total gone stale."""
        return not (self.numbers[row] <= self.high).any()


def find_totals(table: Table) -> Steps[set[int]]:
    groups = list(_suspects(table))
    columns = [column.values for column in table.columns if column.kind == "number"][:12]
    totals = {row for group in groups if _SURELY.search(group.label) for row in group.rows.tolist()}
    if not groups or not columns:
        # Sums that cannot be read for their decimal marks leave only the name to go by.
        last = [g for g in groups if TOTAL.fullmatch(g.label) and g.rows[0] == table.rows - 1]
        return totals | {table.rows - 1 for _ in last if table.ambiguities}
    numbers = np.column_stack(columns)
    named = np.concatenate([np.empty(0, np.intp), *(g.rows for g in groups if g.label)])
    with np.errstate(all="ignore"):
        named_ledger = _Ledger(table, numbers, named)
    for rows, label in groups:
        gaps = sum(_is_gap(table, place, rows[0]) for place in range(len(table.columns)))
        with np.errstate(all="ignore"):
            ledger = named_ledger if label else _Ledger(table, numbers, np.append(named, rows))
            fewest_terms = 1 if TOTAL.search(label) else 2 if len(rows) > 2 else 3
            fewest_sums = 1 if label or gaps else 3
            tried = rows[: _NEAREST_BREAKS * 2].tolist()
            sound = [row for row in tried if ledger.adds_up(row, label, fewest_terms, fewest_sums)]
            stale = gaps and TOTAL.search(label) and all(map(ledger.towers, tried))
        if stale or len(sound) > len(tried) / 2:
            totals.update(rows.tolist() if label or len(rows) > len(tried) else sound)
        yield 1.0
    return totals


def _is_gap(table: Table, place: int, row: int) -> bool:
    column = table.columns[place]
    return bool(column.values[row] < 0 if column.levels else np.isnan(column.values[row]))
