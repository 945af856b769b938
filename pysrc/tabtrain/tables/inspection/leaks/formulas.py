"""Weighted sums that give a number exactly, but for rounding and a few typos.

Least trimmed squares (Rousseeuw 1984) sets the typos aside, and backward elimination does the rest.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.moments import root_mean_square
from tabtrain.stats.ridge import least_squares
from tabtrain.steps import Steps, finish

_SAMPLE = 1000
_LEAST_ROWS = 12
_MOST_TERMS = 6
# These are shares of the target's usual distance from its median.
_EXACT = 1e-9
_NEGLIGIBLE = 4e-3
_COARSEST_INPUT = 0.08
_COARSEST_TARGET = 0.4
# Weights are estimated, so a miss can be a little more than rounding alone would make it.
_SLACK = 1.15
_NEAR_MISS = 1.5  # times the tolerance
_C_STEPS = 4  # of least trimmed squares: fit, then keep the rows that fit best


@dataclass(frozen=True, eq=False)
class Formula:
    used: list[int]
    weights: Array
    """One for each used column, and then the constant. They have few digits."""
    within: float
    """The largest miss, or 0 if there is none."""
    exceptions: int
    """How many rows are further off than that."""

    def in_order_of(self, places: Sequence[int]) -> "Formula":
        """With its terms sorted by their columns' places."""
        order = np.argsort([places[at] for at in self.used])
        weights = self.weights[[*order, -1]]
        return replace(self, used=[self.used[at] for at in order], weights=weights)

    def spell(self, names: Sequence[str]) -> str:
        text = ""
        terms = zip([*(names[at] for at in self.used), ""], self.weights.tolist(), strict=True)
        for name, weight in terms:
            if weight:
                text += f" {'-' if weight < 0 else '+'} {_term(name, abs(weight))}"
        return text.removeprefix(" + ").strip()


def _term(name: str, size: float) -> str:
    if not name:
        return f"{size:.12g}"
    if size == 1:
        return name
    if float(f"{size:.12g}") != size and round(1 / size) == round(1 / size, 9):
        return f"{name} / {round(1 / size)}"
    return f"{size:.12g} × {name}"


def typos_allowed(rows: int) -> int:
    return 0 if rows < 30 else max(2, rows * 3 // 100)


def _step(values: Array) -> float:
    """The power of ten that the values are rounded to, or 0."""
    top = math.floor(math.log10(np.abs(values).max() or 1))
    for power in range(top, top - 11, -1):
        units = values / 10.0**power
        if (np.abs(units - units.round()) < 1e-4).mean() > 0.97:
            return float(10.0**power)
    return 0.0


def _solve(columns: Array, actual: Array) -> tuple[Array, float]:
    """The weights with a constant after them, and the size of what they leave."""
    centers = columns.mean(axis=1)
    scales = np.ptp(columns, axis=1)
    scales[scales < 1e-100] = np.inf  # as good as constant
    scaled = (columns.T - centers) / scales
    weights = finish(least_squares(scaled, actual))[:-1]
    left = root_mean_square(actual - actual.mean() - scaled @ weights)
    return np.append(weights / scales, actual.mean() - weights / scales @ centers), left


def _misses(columns: Array, weights: Array, actual: Array) -> Array:
    return np.asarray(np.abs(actual - weights[:-1] @ columns - weights[-1]))


def _without_typos(columns: Array, actual: Array, usual: float) -> Array | None:
    """The rows that a weighted sum fits best, or None if it fits even those badly."""
    kept = len(actual) - typos_allowed(len(actual))
    # A typo that lies far out would pull the first fit to itself, so start without such rows.
    every = np.vstack([columns, actual])
    distances = np.abs(every - np.sort(every)[:, [len(actual) // 2]])
    far = (distances / (distances.mean(axis=1, keepdims=True) + 1e-300)).max(axis=0)
    rows = np.argsort(far, kind="stable")[:kept]
    for attempt in range(_C_STEPS):
        weights, left = _solve(columns[:, rows], actual[rows])
        if attempt and left > _COARSEST_TARGET * usual:
            return None
        residuals = _misses(columns, weights, actual)
        rows = np.argsort(residuals, kind="stable")[:kept]
    return np.flatnonzero(residuals <= 2 * residuals[rows].max() + _EXACT * usual)


def _needed(columns: Array, actual: Array, limit: float) -> Steps[list[int]]:
    """Dropping columns one at a time leaves a short formula even among columns that overlap."""
    used = list(range(len(columns)))
    for column in reversed(range(len(columns))):
        fewer = [at for at in used if at != column]
        if fewer and _solve(columns[fewer], actual)[1] <= limit:
            used = fewer
        yield 0.0
    return used


def _roundings(value: float) -> Iterator[float]:
    yield 0.0
    for digits in range(1, 13):
        yield float(f"{value:.{digits}g}")
        if digits == 1 and 1e-3 < abs(value) < 0.5:
            yield 1 / round(1 / value)


def _shortened(columns: Array, actual: Array, limit: float) -> Array:
    """Weights with as few digits as leave no more than the limit."""
    weights = []
    for at in range(len(columns)):
        best, rest = _solve(columns[at:], actual)[0][0], columns[at + 1 :]
        fitting = (
            e for e in _roundings(best) if _solve(rest, actual - e * columns[at])[1] <= limit
        )
        weights.append(next(fitting, best))
        actual = actual - weights[-1] * columns[at]
    constants = (e for e in _roundings(actual.mean()) if root_mean_square(actual - e) <= limit)
    return np.array([*weights, next(constants, actual.mean())])


def _tolerance(columns: Array, weights: Array, actual: Array, usual: float) -> float:
    """The largest miss that rounding explains."""
    halves = np.array([_step(each) / 2 for each in (*columns, actual)])
    halves[:-1] *= np.abs(weights[:-1])
    tolerances = [_NEGLIGIBLE * usual]
    if halves[-1] <= _COARSEST_TARGET * usual:
        tolerances.append(_SLACK * halves[-1])
    # Counts are whole without being rounded, so the misses must also be as large as rounding's.
    expected = math.sqrt(np.square(halves).sum() / 3)
    is_rounded = root_mean_square(_misses(columns, weights, actual)) > 0.8 * expected
    if is_rounded and halves.sum() <= _COARSEST_INPUT * usual:
        tolerances.append(_SLACK * halves.sum())
    return float(max(tolerances))


def find_formula(every_column: Array, every_actual: Array) -> Steps[Formula | None]:
    """The columns come in order of importance. The formula is checked on every complete row."""
    some = np.flatnonzero((np.abs(every_column) < 1e100).all(axis=0))
    some = some[:: len(some) // _SAMPLE + 1]
    columns, actual = every_column[:, some], every_actual[some]
    if len(actual) < max(2 * len(columns) + 5, _LEAST_ROWS) or np.abs(actual).max() > 1e100:
        return None
    distances = np.sort(np.abs(actual - np.sort(actual)[len(actual) // 2]))
    # A few giant rows must not make the ordinary ones' misses look small.
    usual = float(distances[len(actual) * 2 // 3] or distances.mean())
    if usual < 1e-100 or (rows := _without_typos(columns, actual, usual)) is None:
        return None
    yield 0.0
    columns, actual = columns[:, rows], actual[rows]
    if np.count_nonzero(actual != np.sort(actual)[len(actual) // 2]) < _LEAST_ROWS / 2:
        return None
    spare = len(actual) - len(columns) - 1
    exact = _EXACT * usual + 1e-14 * np.abs(actual).max()
    limit = _solve(columns, actual)[1] * math.sqrt(1 + (2 * len(columns) + 10) / spare) + exact
    used = sorted((yield from _needed(columns, actual, limit)))
    if len(used) > _MOST_TERMS:
        return None
    weights = _shortened(columns[used], actual, limit)
    tolerance = _tolerance(columns[used], weights, actual, usual)
    with np.errstate(all="ignore"):
        residuals = _misses(every_column[used], weights, every_actual)
    residuals = residuals[~np.isnan(residuals)]
    for bound in (10 * exact, tolerance):
        exceptions = int(np.count_nonzero(residuals > bound))
        # Typos are far off. Rows that miss only just are the tail of real noise.
        near_misses = np.count_nonzero((residuals > bound) & (residuals < _NEAR_MISS * bound))
        is_sharp = near_misses <= len(residuals) // 1000
        if is_sharp and exceptions <= typos_allowed(len(residuals)) and weights[:-1].all():
            within = float(residuals[residuals <= bound].max()) if bound > 10 * exact else 0.0
            return Formula(used, weights, within, exceptions)
    return None
