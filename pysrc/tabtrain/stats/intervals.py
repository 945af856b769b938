"""95% confidence intervals of a mean or a proportion.

Rows of one cluster are not independent, so standard errors are cluster-robust (Liang and Zeger
1986). The interval of a proportion is Wilson's score interval (1927).
"""

import math

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.moments import root_mean_square

# The standard deviations on each side of a normal mean that hold 90% and 95%.
Z_90, Z_95 = 1.645, 1.959964


def student_t_95(freedom: int) -> float:
    """Student's critical value, by its expansion in 1 / degrees of freedom."""
    return Z_95 + 2.37 / freedom + 2.82 / freedom**2 + 2.56 / freedom**3 + 3 / freedom**4


def margin_of_mean(values: Array, clusters: Array | None) -> float | None:
    """Half the interval's width. None with fewer than two clusters."""
    deviations: Array = values - float(values.mean())
    if clusters is not None:
        deviations = np.bincount(clusters, deviations)[np.bincount(clusters) > 0]
    if (freedom := len(deviations) - 1) < 1:
        return None
    spread = root_mean_square(deviations) * len(deviations) / math.sqrt(freedom)
    return student_t_95(freedom) * spread / len(values)


def mean_interval(values: Array, clusters: Array | None) -> tuple[float, ...]:
    mean, margin = float(values.mean()), margin_of_mean(values, clusters)
    return () if margin is None else (mean - margin, mean + margin)


def wilson_interval(proportion: float, rows: float) -> tuple[float, ...]:
    middle = proportion + Z_95**2 / (2 * rows)
    half = Z_95 * math.sqrt(proportion * (1 - proportion) / rows + (Z_95 / (2 * rows)) ** 2)
    return tuple((middle + side * half) / (1 + Z_95**2 / rows) for side in (-1, 1))


def proportion_interval(successes: Array, clusters: Array | None) -> tuple[float, ...]:
    """Wilson's interval over the rows, or Student's over their clusters where that is wider."""
    ends = wilson_interval(float(successes.mean()), len(successes))
    if clusters is not None:
        ends += mean_interval(successes, clusters)
    return max(min(ends), 0.0), min(max(ends), 1.0)
