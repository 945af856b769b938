"""Classical additive decomposition, with its seasonal indices shrunk as Fourier terms.

See Hyndman and Athanasopoulos (2021), "Forecasting: Principles and Practice", third edition.
"""

import math
from functools import cache

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.forecasting.methods import averages
from tabtrain.forecasting.methods.averages import TINY, weighted_mean

_HALF_LIFE_CYCLES, _HALF_LIFE_PERIODS = 4.0, 50  # the longer applies, since seasons drift slowly
_NOISE_MARGIN = 1.5  # a term is dropped unless its power is this many times what noise would give
_BANDWIDTH = 1.0  # in log frequency: neighbouring terms are judged together, as one alone is noisy
_FEWEST_REPEATS = 1 / 3  # of a cycle; with less, noise cannot be told from season


@cache
def _fourier_terms(periods: int) -> tuple[Array, Array]:
    """An orthonormal basis as columns, and the kernel that smooths a periodogram in it."""
    frequency = np.arange(2, periods + 1) // 2
    angles = np.outer(np.arange(periods), frequency) * (2 * math.pi / periods)
    terms = np.where(np.arange(periods - 1) % 2, np.sin(angles), np.cos(angles))
    apart = np.log(frequency)[:, None] - np.log(frequency)
    kernel = np.exp(-((apart / _BANDWIDTH) ** 2)) / frequency[:, None] ** 0.5
    basis = terms / np.sqrt(np.square(terms).sum(axis=0))
    return basis.astype(np.float32), (kernel / kernel.sum(axis=0)).astype(np.float32)


def _product(left: Array, right: Array) -> Array:
    flat = left.reshape(-1, left.shape[-1]).astype(np.float32)
    return matmul(flat, np.ascontiguousarray(right)).reshape(*left.shape[:-1], -1)


def seasonal_component(
    values: Array, season: float, horizon: int, half_life: float = 0
) -> tuple[Array, Array]:
    """Over the history and the horizon, averaging zero. Also its standard error, for each row."""
    length = values.shape[1]
    periods, cycles = math.ceil(season), math.ceil(length / season)
    detrended = values - averages.moving_average(values, round(season))
    # Counted back from the end, so that a fractional season, such as 52.18 weeks, stays in step.
    starts = length - np.rint(np.arange(cycles, 0, -1) * season).astype(np.intp)
    at = starts[:, None] + np.arange(periods)
    by_cycle = np.where((at >= 0) & (at < length), detrended[:, at.clip(0, length - 1)], np.nan)
    known, half_life = (
        ~np.isnan(by_cycle),
        half_life or max(_HALF_LIFE_CYCLES, _HALF_LIFE_PERIODS / season),
    )
    weights = known * averages.decay_weights(cycles, half_life)[:, None]
    shares = weights / (weights.sum(axis=1, keepdims=True) + TINY)
    indices = (np.nan_to_num(by_cycle) * shares).sum(axis=1)

    # Each coefficient's variance comes from how far the cycles disagree about it.
    basis, kernel = _fourier_terms(periods)
    deviations = np.nan_to_num(by_cycle - indices[:, None]) * np.sqrt(shares)
    concentration = weighted_mean(np.square(shares).sum(axis=1), np.sign(known.sum(axis=1)))
    variances = np.square(_product(deviations, basis)).sum(axis=1)
    variances = variances * concentration / (1 - concentration).clip(0.01)
    coefficients = _product(indices, basis)
    power, noise = _product(coefficients**2, kernel), _product(variances, kernel)
    kept = averages.shrinkage(power, _NOISE_MARGIN * noise)
    repeats = (known.sum(axis=1) - 1).clip(0).sum(axis=1, keepdims=True)
    kept = kept * (repeats >= max(_FEWEST_REPEATS * season, 3))
    phases = (np.arange(-length, horizon) + 0.5) % season
    component = _product(coefficients * kept, basis.T).astype(float).take(phases.astype(np.intp), 1)
    # A term that was dropped is as uncertain as its size, which the noise bounds.
    errors = np.sqrt((variances * kept + (1 - kept) * (power - noise).clip(0)).mean(axis=1))
    return component, errors
