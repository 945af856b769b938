"""Values that say nothing about ordinary periods: lone freaks, and spells of being shut.

Freaks are found much as by Hampel's filter: far from a running median, in robust deviations.
"""

import math

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods import medians
from tabtrain.forecasting.methods.averages import TINY, interpolated, moving_average, padded

_NEIGHBOURS = 2  # on each side, so three odd values in a row are a change of level
_FREAK, _FREAK_AT_AN_END = 8.0, 14.0  # standard deviations; an end may be at another level
_SMALLEST_FREAK, _SMALLEST_AT_AN_END = 0.25, 0.8  # of the level
_BEYOND_ANY_SEASON = 4.0  # times the level, where no other cycle shows what is usual
_FEWEST_VALUES = 8  # to know the noise
_MOST_FREAKS, _FEW_FREAKS = 0.05, 2  # a share, or a count; more are the nature of the series
_FEWEST_ALIKE, _ALIKE = 4, 1 / 3  # so many freaks, each with this share of one's size, are a habit
_NEAR = 1 / 52  # of a year, on each side of a date
_MEDIAN_CHANGE = 0.954  # between two values of standard normal noise

_SHUT, _LOW = 0.5, 0.8  # of the usual value: at a spell's depth, and all through it
_SHUT_DEVIATIONS = 5.0  # of a year's usual change
_NOISE_QUANTILE = 0.7  # of those changes: a spell, and the year after it, may be the rest
_NOTHING = 0.1  # of a high value, which is added so that a small count may be zero by chance
_OTHER_YEARS = (-3, -2, -1, 1, 2, 3)
_SHORTEST_SPELL = 1 / 20  # of a year; a shorter one is a holiday


def _noise_in_other_years(values: Array, places: Array, year: int) -> Array:
    """About the same date, for each place. A December that is always restless has no freaks."""
    (rows, at), near = np.nonzero(places), max(round(_NEAR * year), 1)
    at = at[:, None] + (year * np.array(_OTHER_YEARS)[:, None] + np.arange(-near, near + 1)).ravel()
    rows, is_inside = rows[:, None], (at > 0) & (at < values.shape[1])
    changes = values[rows, at * is_inside] - values[rows, (at - 1) * is_inside]
    sizes = medians.median(np.where(is_inside, np.abs(changes), np.nan))
    return np.nan_to_num(sizes / _MEDIAN_CHANGE)


def _recurring(sizes: Array, year: int) -> Array:
    """Which freaks have several like them, or one a year away. Other periods' sizes are zero."""
    recurs = np.zeros(sizes.shape, bool)
    for row in np.flatnonzero(np.count_nonzero(sizes, axis=1) > 1):
        at = np.flatnonzero(sizes[row])
        is_alike = sizes[row, at] / sizes[row, at, None] >= _ALIKE
        events = (is_alike & (np.diff(at, prepend=-2) > 1)).sum(axis=1)  # neighbours are one
        is_yearly = np.abs(np.abs(at - at[:, None]) - year) <= round(_NEAR * year)
        recurs[row, at] = (events >= _FEWEST_ALIKE) | (is_alike & is_yearly).any(axis=1) * (
            year > 0
        )
    return recurs


def freaks(
    values: Array, usual: medians.Baseline, slack: Array, is_dense: bool, year: int
) -> tuple[Array, Array, Array]:
    """Where they are, which of them recur, and what each period was expected to be.

    `slack` is allowed besides.
    """
    length = values.shape[1]
    unit, shape, is_repeated = (each[:, :length] for each in usual[1:4])
    season = unit * shape
    adjusted = values - season
    local = medians.running_median(adjusted, _NEIGHBOURS)
    # The usual level lags behind a new one, which the season and the noise have already followed.
    grown = np.where(usual.is_signed, unit, np.maximum(unit, local))
    moved = np.where(usual.is_signed, 0, np.abs(local - unit))
    sizes = (np.abs(adjusted - local) - slack - np.abs(shape) * moved) / grown
    # From differences, as a running median fits a steady rise exactly. A freak makes two of them.
    noise = medians.deviation(np.diff(adjusted) / unit[:, 1:], 2) / math.sqrt(2)
    found, at = sizes > (_FREAK * noise).clip(_SMALLEST_FREAK), np.arange(length)
    is_end = (at == length - 1) | (at == np.isnan(values).argmin(axis=1)[:, None])
    smallest = _SMALLEST_AT_AN_END if is_dense else _BEYOND_ANY_SEASON
    found &= ~is_end | (sizes > (_FREAK_AT_AN_END * noise).clip(smallest))
    found &= is_repeated | (sizes > _BEYOND_ANY_SEASON)
    if is_dense and year and found.any():
        found[found] = sizes[found] > _FREAK * _noise_in_other_years(adjusted / unit, found, year)
    count = np.isfinite(values).sum(axis=1, keepdims=True)
    found &= (count >= _FEWEST_VALUES) & (unit > 2 * TINY)
    found &= found.sum(axis=1, keepdims=True) <= np.maximum(_MOST_FREAKS * count, _FEW_FREAKS)
    recurs = _recurring(np.where(found, np.copysign(sizes, adjusted - local), 0), year * is_dense)
    return found, recurs, local + season


def _runs(inside: Array, marks: Array, fewest: float) -> Array:
    """Those runs of `inside` that hold so many marks."""
    runs = np.cumsum(~padded(inside, 1, 0, False)).reshape(len(inside), -1)[:, 1:]
    return np.asarray(
        inside & (np.bincount(runs.ravel(), (marks & inside).ravel())[runs] >= fewest)
    )


def without_spells(values: Array, year: int, week: int) -> Array:
    """With what other years suggest in each spell that lay far below them, and has ended."""
    length = values.shape[1]
    smooth = moving_average(values, week) + 0 * values if week > 1 else values
    before = np.fmax.accumulate(smooth, axis=1)
    after = np.fmax.accumulate(smooth[:, ::-1], axis=1)[:, ::-1]
    sunken = smooth < _SHUT * np.minimum(before, after)
    fewest = math.ceil(_SHORTEST_SPELL * year)
    rows = np.flatnonzero((sunken.sum(axis=1) >= fewest) & ~(values < 0).any(axis=1))
    if not len(rows) or length <= year:
        return values
    own, smooth, reach = values[rows], smooth[rows], max(_OTHER_YEARS) * year

    def in_other_years(each: Array) -> Array:
        wide = padded(each.astype(np.float32) if week > 1 else each, reach, reach)
        others = [wide[:, reach + back * year :][:, :length] for back in _OTHER_YEARS]
        return medians.median(np.stack(others, axis=2))

    floor = _NOTHING * medians.high_size(own) + TINY
    others = in_other_years(smooth)
    ratios = np.log((smooth.clip(0) + floor) / (others.clip(0) + floor))
    drift = medians.median(ratios)[:, None]
    # Zero beside zero would make sparse orders look steady.
    changes = np.where(smooth + others > TINY * floor, ratios - drift, np.nan)
    noise = medians.deviation(changes, quantile=_NOISE_QUANTILE)
    deep = sunken[rows] & (ratios < np.minimum(math.log(_SHUT), drift - _SHUT_DEVIATIONS * noise))
    spells = _runs(ratios < np.minimum(math.log(_LOW), drift - 2 * noise), deep, fewest)
    # A spell that reaches either end may be the way things are.
    ends = (np.arange(length) == length - 1) | ~padded(np.isfinite(ratios), 1, 0, False)[:, :-1]
    spells &= ~_runs(spells, ends, 1)
    if not spells.any():
        return values
    growth = np.exp(interpolated(np.where(spells, np.nan, ratios)))
    usual = in_other_years(np.where(spells, np.nan, own)) * growth
    filled = values.copy()
    filled[rows] = np.where(spells & np.isfinite(usual), usual, own)
    return filled
