"""Means and standard deviations that do not overflow, however large the values."""

import numpy as np

from tabtrain.core.arrays import Array


def root_mean_square(values: Array) -> float:
    largest = float(np.abs(values).max()) or 1.0
    shrunk = (values / largest).ravel()
    return largest * float(np.sqrt(shrunk.dot(shrunk) / shrunk.size))


def mean_and_std(values: Array) -> tuple[float, float]:
    """The standard deviation of equal values is given as 1, so that it can always divide."""
    low, high = float(values.min()), float(values.max())
    if low == high:
        return low, 1.0
    unit = 2.0**64 if max(-low, high) > 1e200 else 1.0
    shrunk = values / unit
    mean = float(shrunk.mean())
    return mean * unit, max(root_mean_square(shrunk - mean) * unit, 1e-300)
