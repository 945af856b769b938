"""Finds totals and subtotals, by their sums as well as their names."""

import re
from collections.abc import Iterator

import numpy as np

from tabtrain.steps import Steps
from tabtrain.tables.reading.cells import Floats, Indices
from tabtrain.tables.table import Table

TOTAL = re.compile(
    r"(?i)\b(?:(?:sub)?(?:totals?|totale|totaal)|sum|suma|somme|(?:zwischen)?summe|ergebnis"
    r"|(?:ins)?gesamt(?:summe|ergebnis)?|итого|всего)\b|[合小总][計计]"
)
_SURELY = re.compile(r"(?i)\b(?:sub|grand)[- ]?totals?\b")
_MEANS = frozenset({"average", "avg", "mean"})
_OTHER_NAMES = _MEANS | {"all", "overall"}
_ROUNDING = 0.003
_NEAREST_BREAKS = 30
_ROWS_TRIED = 60
_LEVELS_SEARCHED = 5000


def _suspects(table: Table, numbers: list[Floats]) -> Iterator[tuple[Indices, str]]:
    """Rows that are judged together, and the label that they share, or "" if they lack one."""
    labels = [column for column in table.columns if column.levels][:4]
    for column in labels:
        last = len(column.levels) - 1
        for level in {*range(min(last, _LEVELS_SEARCHED)), last}:
            name = column.levels[level]
            if len(name) < 50 and (TOTAL.search(name) or name.lower() in _OTHER_NAMES):
                yield np.flatnonzero(column.values == level), name.lower()
    unlabelled = [np.flatnonzero(c.is_missing) for c in dict.fromkeys([*labels, table.columns[0]])]
    if all(column.values[-1] < 0 for column in labels):
        unlabelled.append(np.array([table.rows - 1]))
    for rows in (rows for rows in unlabelled if 0 < len(rows) <= table.rows / 3):
        # A sum stands out from the rows above it. This spares adding up a long table.
        ends = [np.abs(values[max(rows[0] - 100, 0) : rows[0] + 1]) for values in numbers]
        high = sum(not (end[:-1] >= end[-1]).any() for end in ends)
        if table.rows < 1000 or (rows[0] > 1 and high > len(ends) / 2):
            yield rows, ""


class _Ledger:
    """Running sums of the number columns, over the rows that are not under suspicion."""

    def __init__(self, table: Table, columns: list[Floats], left_out: Indices) -> None:
        self.numbers = np.column_stack(columns)
        plain = np.vstack([np.full(len(columns), np.nan), self.numbers])
        plain[left_out + 1] = np.nan
        self.low, self.high = np.fmin.reduce(plain), np.fmax.reduce(plain)
        self.running = [np.nancumsum(each, 0) for each in (plain, abs(plain) > 0, ~np.isnan(plain))]
        jumps = np.flatnonzero(np.diff(table.row_numbers) > 1) + 1
        self.breaks = np.unique(np.concatenate([[0, table.rows], left_out, jumps]))

    def adds_up(self, row: int, label: str, fewest_terms: int, fewest_sums: int) -> bool:
        """Whether the row sums the rows between it and a break, and averages where it does not."""
        near, values = int(np.searchsorted(self.breaks, row)), self.numbers[row]
        ends = [0, *self.breaks[max(near - _NEAREST_BREAKS, 0) : near]]
        if label:  # only a total that says so can stand above its rows
            ends += [*self.breaks[near : near + _NEAREST_BREAKS], self.breaks[-1]]
        direction = np.sign(row - np.array(ends))[:, None]
        sums, terms, counts = ((each[row] - each[ends]) * direction for each in self.running)
        found = sums / counts if label in _MEANS else sums
        tolerance = np.abs(values) * (_ROUNDING if label else 1e-12)
        fits = (np.abs(found - values) <= tolerance) & (terms >= fewest_terms) & (values != 0)
        if not label:  # one huge value swamps the others, and then equals their sum
            fits &= (values != self.high) & (values != self.low)
        ordinary = np.isnan(values) | (values == 0) | ((self.low <= values) & (values <= self.high))
        mostly = fits.sum(axis=1) > np.count_nonzero(np.nan_to_num(values)) / 2
        explained = (fits | ordinary).all(axis=1) & (fits & (terms > 2) & ~ordinary).any(axis=1)
        return bool(((fits.sum(axis=1) >= fewest_sums) & (mostly | explained)).any())


def find_totals(table: Table) -> Steps[set[int]]:
    numbers = [column.values for column in table.columns if column.kind == "number"][:12]
    groups, totals = list(_suspects(table, numbers)), set()
    named = np.concatenate([np.empty(0, np.intp), *(rows for rows, label in groups if label)])
    ledger = None
    for rows, label in groups:
        says_so = bool(TOTAL.search(label))
        # Sums whose decimal mark is in doubt leave only the name to go by.
        if _SURELY.search(label) or (says_so and table.ambiguities and rows[0] == table.rows - 1):
            totals.update(rows.tolist())
        elif numbers:
            tried, sparse = rows[:_ROWS_TRIED], any(c.missing for c in table.take(rows[:1]).columns)
            fewest = (1 if says_so else 2 if len(rows) > 2 else 3), (1 if label or sparse else 3)
            with np.errstate(all="ignore"):
                if ledger is None or not label:
                    ledger = _Ledger(table, numbers, named if label else np.append(named, rows))
                sound = [row for row in tried.tolist() if ledger.adds_up(row, label, *fewest)]
            # A total that has gone stale is still beyond every other row.
            stale = says_so and sparse and not (ledger.numbers[tried] <= ledger.high).any()
            if stale or len(sound) > len(tried) / 2:
                totals.update(rows.tolist() if label or len(rows) > len(tried) else sound)
        yield 1.0
    return totals
