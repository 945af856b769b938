"""What holidays, dates and days of the month add to a history, as far as it bears them out.

The periods are put in groups, such as all Christmas Eves. In each group a ridge regression has two
terms: the day goes some way towards a Sunday, and is scaled. So a holiday that falls on a weekend
does not water down the others. Each group's fit is then shrunk by its own significance.
"""

from typing import NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods.averages import TINY, shrinkage

_SUNDAY_SPREAD, _SCALE_SPREAD = 0.5, 1.0  # the two terms' prior standard deviations
_PRIOR_FREEDOM = 2.0  # the series' own noise counts as so many of a group's residuals
_STANDS_OUT = 2.0  # standard deviations


class Grouping(NamedTuple):
    keys: Array
    """Each period's group, or -1. Of shape (rows, periods + horizon)."""
    groups: int
    hurdle: float
    """The squared t statistic below which a group's effect is dropped."""
    fewest: int = 0
    """How often a group must have stood out the same way."""
    towards_sunday: bool = True


class Residuals(NamedTuple):
    """All as shares of the level."""

    values: Array
    """Of shape (rows, periods), with NaN where there is none."""
    to_sunday: Array
    """What the period would gain by being a Sunday's, of shape (rows, periods + horizon)."""
    usual: Array
    """Its expected value, of that shape too."""
    noise: Array
    """The standard deviation of `values`, of shape (rows, 1)."""
    weight: float
    """Of one period. The hours of a day move together, so each is less than one observation."""


class Fit(NamedTuple):
    effects: Array
    variances: Array
    """What each period has beyond the usual noise. Both are (rows, periods + horizon)."""
    sightings: Array
    """Likewise, how often each period's group was seen."""
    gain: Array
    """The fall in each row's squared residuals."""
    estimates: Array
    """Of shape (rows, groups, 3): the mean share, its standard error, and the sightings."""


def fit_groups(residuals: Residuals, grouping: Grouping) -> Fit:
    (rows, length), groups = residuals.values.shape, grouping.groups
    width = grouping.keys.shape[1]
    inside = np.flatnonzero(grouping.keys >= 0)
    keys = grouping.keys.ravel().take(inside) + inside // width * groups
    y = np.full((rows, width), np.nan)
    y[:, :length] = residuals.values
    y = y.ravel().take(inside)
    seen = np.isfinite(y)
    y[~seen] = 0
    sunday, usual = residuals.to_sunday.ravel().take(inside), residuals.usual.ravel().take(inside)
    sunday *= grouping.towards_sunday
    a, b, noise = sunday * seen, usual * seen, residuals.noise**2 + TINY

    def total(terms: Array) -> Array:
        sums = np.bincount(keys, terms, rows * groups).reshape(rows, groups)
        return np.asarray(residuals.weight * sums)

    count, aa, ab, bb, ay, by, yy = map(total, (seen, a * a, a * b, b * b, a * y, b * y, y * y))
    # The least noise keeps the two terms apart where a holiday always has the same weekday.
    penalty = noise.clip(1e-6)
    first, second = aa + penalty / _SUNDAY_SPREAD**2, bb + penalty / _SCALE_SPREAD**2
    shift = ((ay * second - by * ab) / (first * second - ab * ab)).clip(0, 1)
    scale = (by - shift * ab) / second
    explained = shift * (2 * ay - shift * aa - 2 * scale * ab) + scale * (2 * by - scale * bb)
    freedom = _PRIOR_FREEDOM + (count - 1).clip(0)
    variance = (_PRIOR_FREEDOM * noise + (yy - explained).clip(0)) / freedom
    # The ratio is squared, so that a plain effect, such as being closed, is kept whole.
    kept = shrinkage(np.square(explained.clip(0) / variance), np.array(grouping.hurdle**2))
    if grouping.fewest:
        limits = _STANDS_OUT * residuals.noise.take(keys // groups) * usual.clip(1)
        kept *= total(y * np.sign(by).take(keys) > limits) >= grouping.fewest

    def placed(values: Array) -> Array:
        whole = np.zeros(rows * width)
        whole[inside] = values
        return whole.reshape(rows, width)

    effects = placed((kept * shift).take(keys) * sunday + (kept * scale).take(keys) * usual)
    extra = kept * ((variance - noise).clip(0) + variance / count.clip(1))
    mean = by / (bb + TINY)
    spread = (_PRIOR_FREEDOM * noise + (yy - mean * by).clip(0)) / freedom
    estimates = np.stack([mean, np.sqrt(spread / (bb + TINY)), count], axis=2)
    gain = (kept * explained).sum(axis=1)
    estimates[:, :, 2] *= (kept > 0) | (not grouping.fewest)
    return Fit(effects, placed(extra.take(keys)), placed(count.take(keys)), gain, estimates)
