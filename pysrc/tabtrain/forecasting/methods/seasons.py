"""The pattern that repeats with a season, kept as far as its cycles agree on it."""

import math
from functools import cache

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.forecasting.methods.rows import TINY, fading, mean, moving_average

_HALF_LIFE = 4.0  # cycles, since seasons drift
_DOUBT = 1.5  # a wave is dropped unless its power is this many times what noise would give it
_BAND = 1.0  # waves are judged together with those within about this factor, as a logarithm
_FEWEST_REPEATS = 1 / 3  # of a cycle; with less, noise cannot be told from season


@cache
def _waves(periods: int) -> tuple[Array, Array]:
    """Orthonormal waves as columns, and the averaging of each with those of like frequency."""
    frequency = np.arange(2, periods + 1) // 2
    angles = np.outer(np.arange(periods), frequency) * (2 * math.pi / periods)
    waves = np.where(np.arange(periods - 1) % 2, np.sin(angles), np.cos(angles))
    apart = np.log(frequency)[:, None] - np.log(frequency)
    near = np.exp(-((apart / _BAND) ** 2)) / frequency[:, None] ** 0.5
    unit = waves / np.sqrt(np.square(waves).sum(axis=0))
    return unit.astype(np.float32), (near / near.sum(axis=0)).astype(np.float32)


def _product(left: Array, right: Array) -> Array:
    flat = left.reshape(-1, left.shape[-1]).astype(np.float32)
    return matmul(flat, np.ascontiguousarray(right)).reshape(*left.shape[:-1], -1)


def seasonal_pattern(values: Array, season: float, horizon: int) -> Array:
    """The season's part in each period of the history and of the horizon. It averages zero."""
    length = values.shape[1]
    periods, cycles = math.ceil(season), math.ceil(length / season)
    swings = values - moving_average(values, round(season))
    # Counted back from the end, so that a fractional season, such as 52.18 weeks, stays in step.
    starts = length - np.rint(np.arange(cycles, 0, -1) * season).astype(np.intp)
    at = starts[:, None] + np.arange(periods)
    folded = np.where((at >= 0) & (at < length), swings[:, at.clip(0, length - 1)], np.nan)
    known = ~np.isnan(folded)
    weights = known * fading(cycles, max(_HALF_LIFE, 50 / season))[:, None]
    shares = weights / (weights.sum(axis=1, keepdims=True) + TINY)
    pattern = (np.nan_to_num(folded) * shares).sum(axis=1)

    waves, bands = _waves(periods)
    deviations = np.nan_to_num(folded - pattern[:, None]) * np.sqrt(shares)
    concentration = mean(np.square(shares).sum(axis=1), np.sign(known.sum(axis=1)))
    noise = np.square(_product(deviations, waves)).sum(axis=1)
    noise = noise * concentration / (1 - concentration).clip(0.01)
    sizes = _product(pattern, waves)
    trust = 1 - _DOUBT * _product(noise, bands) / (_product(sizes * sizes, bands) + TINY)
    repeats = (known.sum(axis=1) - 1).clip(0).sum(axis=1, keepdims=True)
    trust = trust.clip(0) * (repeats >= max(_FEWEST_REPEATS * season, 3))
    phases = (np.arange(-length, horizon) + 0.5) % season
    return _product(sizes * trust, waves.T)[:, phases.astype(np.intp)].astype(float)
