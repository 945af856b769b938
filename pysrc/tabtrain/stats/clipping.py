"""Winsorizing: the few most extreme values at each end are clipped to the next one."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.moments import mean_and_std


def winsorizing_limits(values: Array, clipped: int) -> tuple[float, float]:
    """The lowest and the highest value that are left when this many go from each end."""
    ordered = np.sort(values)
    return ordered[clipped], ordered[-1 - clipped]


def robust_mean_and_std(values: Array) -> tuple[float, float]:
    """Winsorized by about 1% at each end, unless that leaves a single value."""
    low, high = winsorizing_limits(values, len(values) // 100 + int(len(values) > 10))
    return mean_and_std(values.clip(low, high) if low < high else values)


def robust_z_scores(values: Array) -> Array:
    """Winsorized by 0.5% at each end, and standardised. NaN becomes 0, the mean."""
    present = values[~np.isnan(values)]
    if not len(present):
        return np.zeros(len(values))
    limits = winsorizing_limits(present, len(present) // 200)
    mean, std = mean_and_std(present.clip(*limits))
    return np.asarray(np.nan_to_num(values.clip(*limits) / std - mean / std))
