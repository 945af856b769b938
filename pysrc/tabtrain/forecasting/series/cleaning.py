"""Rows that are in a table by mistake: those of a mistyped year, and those exported twice."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.frequency import YEARLY_GAP
from tabtrain.forecasting.series.time_index import TimeIndex
from tabtrain.tables.table import Table

_FEWEST_TIMES = 12  # to know a usual gap
_FAR = 5  # usual gaps
_NEAREST_STRAY = 28  # days; a shorter silence is an outage or a holiday
_MOST_STRAYS = 0.1  # of the rows
_SHORTEST_OVERLAP = 4  # times in a row; by chance, runs average at most two
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # a multiplicative hash: 2**64 over the golden ratio


def stray_times(index: TimeIndex) -> Array:
    """Lone times that a long silence parts from the first or last run of the others."""
    instants, gaps = index.instants, np.diff(index.instants)
    if len(instants) < _FEWEST_TIMES:
        return np.zeros(len(index.times), bool)
    # The bulk of the times lies between the 2nd and the 98th percentile.
    few, usual = len(instants) // 50 + 1, np.quantile(gaps, 0.9, method="lower")
    low, high = instants[few], instants[-1 - few]
    # Yearly figures and counts often begin or end with a lone one.
    is_coarse = index.style == "count" or usual > YEARLY_GAP
    wide = np.flatnonzero(gaps > (high - low if is_coarse else max(_FAR * usual, _NEAREST_STRAY)))
    close = (gaps < 2 * usual) & (np.abs(instants[1:] - (low + high) / 2) < 1.5 * (high - low))
    runs = np.flatnonzero(close[1:] & close[:-1])
    first = wide[wide < runs.min(initial=len(gaps))].max(initial=-1) + 1
    last = wide[wide > runs.max(initial=0)].min(initial=len(gaps))
    strays: Array = (index.times < instants[first]) | (index.times > instants[last])
    return strays & bool(strays.mean() <= _MOST_STRAYS)


def repeated_rows(table: Table, index: TimeIndex) -> Array:
    """Second copies, where all rows of a time stand twice: in runs, or among even readings."""
    copies = np.zeros(table.rows, bool)
    if len(index.instants) == table.rows:
        return copies
    hashes = np.zeros(table.rows, np.uint64)
    for column in table.columns:
        hashes = (hashes ^ column.values.astype(float).view(np.uint64)) * _MIXER
        hashes ^= hashes >> np.uint64(32)
    at, unpaired = np.searchsorted(index.instants, index.times), np.zeros(table.rows, np.uint64)
    np.bitwise_xor.at(unpaired, at, hashes)  # equal rows cancel
    doubled = unpaired[: at.max() + 1] == 0
    runs = np.count_nonzero(np.diff(doubled.astype(int), prepend=0) == 1)
    is_one_each = index.is_even and not np.ptp(np.bincount(at) / (1 + doubled))
    if runs and (doubled.sum() >= _SHORTEST_OVERLAP * runs or is_one_each):
        rows = np.flatnonzero(doubled[at])
        copies[rows[np.argsort(hashes[rows], kind="stable")][1::2]] = True
    return copies
