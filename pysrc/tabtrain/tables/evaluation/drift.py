"""Concept drift, after a split by time: how far ahead a score holds, and what becomes of it."""

import math
from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.intervals import Z_90
from tabtrain.stats.targets import Classification, Target
from tabtrain.steps import Steps
from tabtrain.tables.evaluation.held_out import in_row_order, predicted_by
from tabtrain.tables.evaluation.scores import Drift, measure, row_errors
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.fitting.results import FoldResult, rows_of
from tabtrain.tables.table import Column

_PERIODS = 4  # as many as there are folds by time
_MOST_FAR_ROWS = 6000  # predictions, which cost no training but are not free
_LEAST_ROWS = 8  # in a figure
# Student's t for a 90% interval, by the number of periods.
_STUDENT_T_90 = {2: 6.314, 3: 2.92, 4: 2.353}


def _next_period(errors: Array, times: Array) -> tuple[float, ...]:
    """The 90% prediction interval of one more period's mean error.

    It is reckoned in cube roots, which are about normal (Wilson and Hilferty). Only the differences
    between periods that sampling noise does not explain are drift.
    """
    numbers = np.searchsorted(np.sort(times), times) * _PERIODS // len(times)
    mean, count = float(errors.mean()), len(np.unique(numbers))
    if count < 2 or len(errors) < _LEAST_ROWS or not mean:
        return ()
    periods = [errors[numbers == each] / mean for each in np.unique(numbers)]
    roots = np.cbrt([each.mean() for each in periods])
    noise = np.mean([each.var() / len(each) for each in periods]) / 9  # the root's slope is 1/3
    drift = max(roots.var(ddof=1) - noise, 0.0)
    margin = math.sqrt((_STUDENT_T_90[count] ** 2 * drift + Z_90**2 * noise) * (1 + 1 / count))
    low, high = np.clip(roots.mean() - margin, 0, 1), max(roots.mean() + margin, 1)
    return mean * float(low) ** 3, mean * float(high) ** 3


def measure_drift(
    problem: Problem, target: Target, results: Sequence[FoldResult], column: Column, rows: Array
) -> Steps[Drift | None]:
    """Each fit is also tried on the rows of later folds, which lie further ahead of it.

    rows are the problem's in the time column.
    """
    times, entities = column.values[rows].astype(np.float64), problem.splitter.entities
    if column.levels or not np.abs(np.nan_to_num(times)).max() < 1e150:
        return None
    times[np.isnan(times)] = -np.inf  # the split takes an empty time for the earliest
    results = [each for each in results if np.isfinite(times[each.train].max())]
    if not results:
        return None
    tested = np.sort(rows_of(results))
    lasts = [times[each.train].max() for each in results]
    ahead = np.mean([times[e.rows].max() - last for e, last in zip(results, lasts, strict=True)])
    farthest = float(times[tested].max() - min(lasts))
    far = []
    for result, last in zip(results, lasts, strict=True):
        later = tested[times[tested] - last > farthest / 2]
        if entities is not None:
            later = later[~np.isin(entities[later], entities[result.train])]
        far.append(later)
    # If all the test rows lie that far ahead, as those of a single year do, the score is theirs.
    is_news = not all(np.array_equal(own, e.rows) for own, e in zip(far, results, strict=True))
    stride = sum(map(len, far)) // _MOST_FAR_ROWS + 1
    far = [each[::stride] for each in far]
    further = None
    if is_news and len(np.unique(np.concatenate(far))) >= _LEAST_ROWS:
        predicted = yield from predicted_by(results, problem, far)
        further = measure(target, predicted, problem.actual[np.concatenate(far)])
    own = in_row_order(results, [each.predicted for each in results])
    interval = _next_period(row_errors(target, own, problem.actual[tested]), times[tested])
    if isinstance(target, Classification):
        interval = tuple(max(1 - each, 0.0) for each in reversed(interval))
    return Drift(column.kind == "date", float(ahead), interval, farthest, further)
