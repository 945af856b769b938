"""A significance test of whether rows are the sums of the rows above them.

Evidence is minus the logarithm of the chance of a coincidence. Digits that agree add to it, and
each freedom in the search, such as where a total's rows begin and end, takes from it.
"""

from bisect import bisect_left
from fractions import Fraction
from math import lcm, log
from typing import NamedTuple

import numpy as np

from tabtrain.steps import Steps
from tabtrain.tables.cells import Floats, Indices, blocks

PROOF = log(3000)  # a row is dropped only at these odds against chance
ROUNDING = 0.002  # of a total that is written to three digits
LEVELS = 4  # of totals within totals
SAMPLE = 1000  # rows, which bounds the cost of a long table without totals
_MISFIT = log(10)  # for a number that is no sum or average, or for rows that lack a total
_BLANKS = 20  # the most that a row's empty cells multiply the odds by
_INEXACT = 60  # a near miss is far likelier by chance than a total is to be rounded
_COLLINEAR = 0.02  # rounded columns in proportion agree so closely
_FINEST = 10**6  # steps of resolution in a typical value: further digits may be rounding errors
_DRIFT = 0.9  # steps of resolution, times the root of their count, that rounded terms may be off by
_ROWS_FOR_ROUNDNESS = 5  # the total and those just above it
_SPAN_COST, _GAP_COST = 2, 3  # times the logarithm of the rows summed, and of those passed over


class Scale(NamedTuple):
    """Of one column or of several. It grows with their units, so units change no evidence."""

    size: Floats
    resolution: Floats
    """The step that all the values are multiples of."""
    tolerance: Floats
    """The resolution, or more where few different values coincide as easily as few digits do."""

    @staticmethod
    def of(column: Floats) -> "Scale":
        step = len(column) // SAMPLE + 1
        some = np.abs(np.append(column[1:step][:10], column[::step]))
        values, counts = np.unique(some[some > 0], return_counts=True)
        size, steps = values[(len(values) - 1) // 2] if len(values) else np.inf, 1
        tried = np.concatenate([values[:10], values[:: len(values) // 20 + 1], np.abs(column[-1:])])
        for ratio in np.nan_to_num(tried / size).clip(0, _FINEST).tolist():
            steps = min(lcm(steps, Fraction(ratio).limit_denominator(_FINEST).denominator), _FINEST)
        ties = counts @ (counts - 1) / (counts.sum() ** 2 + 100)  # one pair is no habit
        return Scale(*size * np.array([1, 1 / steps, max(1 / steps, ties)]))

    def width(self, values: Floats, wanted: Floats, terms: Indices | int) -> Floats:
        """The width of the target that the values hit, or NaN beyond what rounding explains."""
        errors = np.abs(values - wanted)
        drift = self.resolution * _DRIFT * np.sqrt(terms + 1)
        allowed = np.maximum(drift, np.abs(values) * ROUNDING)
        allowed = np.where(terms == 1, self.resolution / 2, allowed)  # a copy needs no rounding
        widths = self.tolerance + _INEXACT * (errors - self.resolution / 2).clip(0)
        return np.where(errors <= allowed, widths, np.nan)


def _spans(scales: list[Scale], numbers: Floats, sums: Floats, rows: Indices) -> Indices:
    """Each row that some column makes the sum of the rows from a start, over that start."""
    count, found = len(numbers), []
    for scale, values, running in zip(scales, numbers[rows].T, sums.T, strict=True):
        order = np.argsort(running, kind="stable")
        place = np.searchsorted(running[order], running[rows] - values).clip(1, count)
        for starts in (order[place - 1], order[place], 0 * rows):
            terms = (rows - starts).clip(0)
            fits = scale.width(values, running[rows] - running[starts], terms) > 0
            # Values of both signs add up to anything sooner or later, but not to much.
            large = (starts == 0) | (9 * (values / scale.size) ** 2 + 30 > terms)
            found.append((rows * count + starts)[fits & large & (terms > 0) & (values != 0)])
    return np.array(np.divmod(np.unique(np.concatenate(found)), count))


def _evidence(scale: Scale, numbers: Floats, sums: Floats, spans: Indices) -> Floats:
    """For each span, the evidence in its digits, over a number that is the same for equal sums."""
    (rows, starts), edges = spans, spans[::-1].T.ravel()
    low, high = (each.reduceat(numbers[: rows[-1] + 1], edges)[::2] for each in (np.fmin, np.fmax))
    values, sizes, largest = numbers[rows], np.abs(numbers[rows]), np.fmax(-low, high)
    totals, terms = sums[rows] - sums[starts], (rows - starts)[:, None]
    widths = scale.width(values, totals, terms)
    # Round numbers add up more easily, and one huge term hides the others.
    near = numbers[np.maximum(rows[:, None] - np.arange(_ROWS_FOR_ROUNDNESS), starts[:, None])]
    multiples = np.nan_to_num(near / scale.resolution).clip(-1e18, 1e18).round().astype(np.int64)
    widths = np.maximum(widths, np.gcd.reduce(multiples, 1) * scale.resolution)
    each = np.log(np.minimum(sizes, 3 * np.abs(sizes - largest)) / widths).clip(0)
    summed, others = (sizes > 0) & (widths > 0), (sizes > 0) & np.isnan(widths)
    means = scale.width(values, totals / terms, 0)
    averaged = np.where(others, np.log((high - low) / 10 / means).clip(0), 0)
    # Columns in proportion, such as a price with and without tax, are one witness.
    shares = np.where(summed, largest / sizes, np.nan)
    copies = (np.abs(shares[:, :, None] / shares[:, None] - 1) < _COLLINEAR).sum(2)
    choices = np.minimum(summed.sum(1), others.sum(1)) * np.log((sizes > 0).sum(1))
    misfits = (others & ~((low <= values) & (values <= high))).sum(1)
    evidence = np.nansum(each / copies, 1) + np.nansum(averaged, 1) - choices - _MISFIT * misfits
    return np.array([evidence, np.nansum(shares + values * summed / scale.size, 1)])


def _salience(numbers: Floats, blanks: Indices, rows: Indices) -> Floats:
    """The evidence in a row's being large, and in its leaving more cells empty than others do."""
    *larger, emptier = (
        1 - np.searchsorted(np.sort(each), each[rows]) / len(each)
        for each in (*np.abs(np.nan_to_num(numbers.T)), blanks)
    )
    filled = np.where(np.isnan(numbers[rows].T), np.nan, larger)
    salience: Floats = -np.log(np.nanmean(filled, 0) * emptier.clip(1 / _BLANKS))
    return salience


def _best_run(sums: list[tuple[int, int, float]], count: int) -> list[int]:
    """By dynamic programming, the best run of these rows, starts and scores, if it is proof."""
    best = {-1: (0.0, -1)}  # by a run's last total: its evidence, and the total before
    records, anywhere = [-1], log(100 * count)  # the totals that beat all before them
    for row, start, score in sums:
        earlier = best.keys() & range(start - LEVELS, start)
        for at in {*earlier, records[bisect_left(records, start) - 1]} if score > 0 else earlier:
            run = score + best[at][0] - min(_GAP_COST * log(start - at), anywhere), at
            if run > best.get(row, (-anywhere, 0)):
                best[row] = run
                records += [row] * (run >= best[records[-1]])
    evidence, row = max((best[at][0] - _MISFIT * (at < count - 1), at) for at in best)
    found = []
    while evidence > PROOF and row >= 0:
        found.append(row)
        row = best[row][1]
    return found


def prove(
    scales: list[Scale], numbers: Floats, blanks: Indices, tried: Indices, expected: float
) -> Steps[tuple[list[int], Indices]]:
    """Of the rows tried, those that are proved to be sums, and those that merely add up.

    `expected` is the evidence with which a last row that sums all the others starts.
    """
    count, scale = len(numbers), Scale(*np.array(scales).T)
    sums = np.nancumsum(np.vstack([np.zeros(len(scales)), numbers]), 0)
    spans, parts = _spans(scales, numbers, sums, tried), [np.empty((2, 0))]
    for some in blocks(spans.shape[1], SAMPLE):
        parts.append(_evidence(scale, numbers, sums, spans[:, some]))
        yield 1.0
    found = np.hstack(parts)
    (rows, starts), (evidence, digests) = spans[:, found[0] >= 0], found[:, found[0] >= 0]
    keys, several = rows * count + starts, rows - starts > 1
    # A series that grows by addition, as 1, 2, 3, 5, 8 does, has such a sum in the next row too.
    beside = keys[:, None] + [count, count + 1, -count, -count - 1]
    grows = several & np.isin(beside, keys[several]).any(1)
    # The same sum again, as in a repeated design, is no news.
    seen = np.unique(digests + 1j * rows).real
    repeats = np.searchsorted(seen, digests, "right") - np.searchsorted(seen, digests)
    scores = (evidence + _salience(numbers, blanks, rows) * (evidence > 0)) / repeats
    # Emptier rows at the end, such as a subtotal, a tax and a total, each count as the last.
    last = min(np.flatnonzero(blanks <= np.median(blanks))[-1] + 1, count - 1)
    scores += np.where(rows < last, -_SPAN_COST * np.log(rows - starts), expected * (starts == 0))
    sound = zip(*(each[~grows].tolist() for each in (rows, starts, scores)), strict=True)
    return _best_run([*sound], count), rows[several]
