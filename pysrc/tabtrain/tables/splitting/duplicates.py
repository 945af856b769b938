"""Duplicate rows: those that agree in some columns more often than chance would have it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, finish
from tabtrain.tables.table import Column

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2 ** 64 over the golden ratio, as in Fibonacci hashing
_ROWS_FOR_SHARES = 20_000
_TIMES_CHANCE = 10
# A row that fills more of a table than this is a common case, which new rows will hold too.
_COMMON_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Partition:
    """Rows, gathered by their values."""

    of_rows: Array
    """Each row's set."""
    firsts: Array
    """Each set's first row."""
    sizes: Array

    @staticmethod
    def of(values: Array) -> "Partition":
        _, firsts, of_rows, sizes = np.unique(values, True, True, True)
        return Partition(of_rows, firsts, sizes)


def comparable(column: Column, rows: Array) -> Array:
    """Values among which empty cells are equal, and come first."""
    values = column.values.take(rows).astype(np.float64)
    return np.where(np.isnan(values), -np.inf, values + 0.0)  # adding 0 turns -0 into 0


def mix(hashes: Array, values: Array) -> Array:
    """Each row's hash, with one more comparable value in it."""
    mixed = (hashes ^ values.view(np.uint64)) * _MIXER
    return np.asarray(mixed ^ (mixed >> np.uint64(32)))


def row_hashes(columns: Sequence[Column], rows: Array) -> Steps[Array]:
    hashes = np.zeros(len(rows), np.uint64)
    for at, column in enumerate(columns):
        hashes = mix(hashes * _MIXER, comparable(column, rows))
        yield at / len(columns)
    return hashes


def ranks(columns: Sequence[Column], rows: Array) -> Array:
    """Each row's group. Those of one column keep its order, with empty cells as the earliest."""
    if len(columns) == 1:
        return Partition.of(comparable(columns[0], rows)).of_rows
    return Partition.of(finish(row_hashes(columns, rows))).of_rows


def beyond_chance(
    columns: Sequence[Column], rows: Array, sets: Partition, times: int
) -> Steps[Array]:
    """Marks the sets that are that many times as large as unrelated columns would make them."""
    open_sets = np.flatnonzero(sets.sizes > 1)
    sample = rows[:: len(rows) // _ROWS_FOR_SHARES + 1]
    expected = np.full(len(open_sets), float(len(rows)))
    found = np.zeros(len(sets.sizes), bool)
    for at, column in enumerate(columns):
        known, counts = np.unique(comparable(column, sample), return_counts=True)
        values = comparable(column, rows[sets.firsts[open_sets]])
        places = np.searchsorted(known, values).clip(max=len(known) - 1)
        expected *= np.where(known[places] == values, counts[places], 1) / len(sample)
        settled = sets.sizes[open_sets] - 1.5 > times * expected
        found[open_sets[settled]] = True
        open_sets, expected = open_sets[~settled], expected[~settled]
        if not len(open_sets):
            break
        yield at / len(columns)
    return found


@dataclass(frozen=True, eq=False)
class Duplicates:
    originals: Array
    """For each row, the position of the first row that it is a copy of, or else its own."""
    keys: Array
    """Rows with one key are held out together."""


def find_duplicates(
    inputs: Sequence[Column], target: Column, rows: Array, has_classes: bool
) -> Steps[Duplicates]:
    """Where a few plain columns allow only so many different rows, equal ones are not copies.

    New rows will equal them too, and to hold them out together would make a good model look bad.
    """
    own = np.arange(len(rows))
    by_inputs = yield from row_hashes(inputs, rows)
    different_inputs = np.count_nonzero(np.diff(np.sort(by_inputs))) + 1
    if different_inputs == len(rows):
        return Duplicates(own, own)
    yield 0.5
    sets = Partition.of(mix(by_inputs * _MIXER, comparable(target, rows)))
    # To hold out one class of some inputs while the other trains would teach the wrong answer.
    together = Partition.of(by_inputs) if has_classes else sets
    sizes = together.sizes[together.of_rows[sets.firsts]]
    copied = (sets.sizes > 1) & (sizes <= max(_COMMON_SHARE * len(rows), 5))
    if np.count_nonzero(sets.sizes == 1) < len(rows) / 2:
        if has_classes and different_inputs < 0.9 * len(sets.sizes):
            return Duplicates(own, own)
        checking = beyond_chance([*inputs, target], rows, sets, _TIMES_CHANCE)
        copied &= yield from checking
    is_copied = copied[sets.of_rows]
    is_tied = np.bincount(together.of_rows, is_copied)[together.of_rows] > 0
    return Duplicates(
        np.where(is_copied, sets.firsts[sets.of_rows], own),
        np.where(is_tied, together.firsts[together.of_rows], own),
    )
