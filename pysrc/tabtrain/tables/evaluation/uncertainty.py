"""How far an average over rows might move with other rows."""

import math

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.fitting.problem import root_mean_square

_Z = 1.959964


def student(freedom: int) -> float:
    """Student's t for a 95% interval."""
    return _Z + 2.37 / freedom + 2.82 / freedom**2 + 2.56 / freedom**3 + 3 / freedom**4


def margin_of_mean(values: Array, groups: Array | None) -> float | None:
    """Half of Student's 95% interval. Rows of one group count as one draw, and it takes two."""
    deviations: Array = values - float(values.mean())
    if groups is not None:
        deviations = np.bincount(groups, deviations)[np.bincount(groups) > 0]
    if (freedom := len(deviations) - 1) < 1:
        return None
    spread = root_mean_square(deviations) * len(deviations) / math.sqrt(freedom)
    return student(freedom) * spread / len(values)


def mean_interval(values: Array, groups: Array | None) -> tuple[float, ...]:
    mean, margin = float(values.mean()), margin_of_mean(values, groups)
    return () if margin is None else (mean - margin, mean + margin)


def wilson_interval(share: float, rows: float) -> tuple[float, ...]:
    middle = share + _Z**2 / (2 * rows)
    half = _Z * math.sqrt(share * (1 - share) / rows + (_Z / (2 * rows)) ** 2)
    return tuple((middle + side * half) / (1 + _Z**2 / rows) for side in (-1, 1))


def share_interval(marks: Array, groups: Array | None) -> tuple[float, ...]:
    """Wilson's interval for a share of rows, or Student's over their groups if that is wider."""
    ends = wilson_interval(float(marks.mean()), len(marks))
    if groups is not None:
        ends += mean_interval(marks, groups)
    return max(min(ends), 0.0), min(max(ends), 1.0)
