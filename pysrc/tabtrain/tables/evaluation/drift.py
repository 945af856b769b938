"""After a split by time: how far ahead a score holds, and what becomes of it further on."""

import math
from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.evaluation.held_out import in_row_order, predicted_by
from tabtrain.tables.evaluation.out_of_fold import held_rows
from tabtrain.tables.evaluation.scores import Drift, measure, row_errors
from tabtrain.tables.fitting.problem import Problem, Trial
from tabtrain.tables.predicting.tasks import Classification, Target
from tabtrain.tables.table import Column

_PERIODS = 4  # as many as there are folds by time
_MOST_FAR_ROWS = 6000  # predictions, which cost no training but are not free
_LEAST_ROWS = 8  # in a figure
# For nine in ten: the normal distribution's bound, and Student's by the number of periods.
_Z = 1.645
_STUDENT = {2: 6.314, 3: 2.92, 4: 2.353}


def _next_period(errors: Array, times: Array) -> tuple[float, ...]:
    """The 90% prediction interval of one more period's mean error.

    It is reckoned in cube roots, which are about normal (Wilson and Hilferty). Only the differences
    between periods that their rows' luck does not explain are drift.
    """
    numbers = np.searchsorted(np.sort(times), times) * _PERIODS // len(times)
    mean, count = float(errors.mean()), len(np.unique(numbers))
    if count < 2 or len(errors) < _LEAST_ROWS or not mean:
        return ()
    periods = [errors[numbers == each] / mean for each in np.unique(numbers)]
    roots = np.cbrt([each.mean() for each in periods])
    chance = np.mean([each.var() / len(each) for each in periods]) / 9  # the root's slope is 1/3
    drift = max(roots.var(ddof=1) - chance, 0.0)
    margin = math.sqrt((_STUDENT[count] ** 2 * drift + _Z**2 * chance) * (1 + 1 / count))
    low, high = np.clip(roots.mean() - margin, 0, 1), max(roots.mean() + margin, 1)
    return mean * float(low) ** 3, mean * float(high) ** 3


def measure_drift(
    problem: Problem, target: Target, trials: Sequence[Trial], column: Column, rows: Array
) -> Steps[Drift | None]:
    """Each fit is also tried on the rows of later folds, which lie further ahead of it.

    rows are the problem's in the time column.
    """
    times, entities = column.values[rows].astype(np.float64), problem.splitter.entities
    if column.levels or not np.abs(np.nan_to_num(times)).max() < 1e150:
        return None
    times[np.isnan(times)] = -np.inf  # the split takes an empty time for the earliest
    trials = [each for each in trials if np.isfinite(times[each.fitted].max())]
    if not trials:
        return None
    tested = held_rows([(each.fitted, each.rows) for each in trials])
    lasts = [times[each.fitted].max() for each in trials]
    ahead = np.mean([times[e.rows].max() - last for e, last in zip(trials, lasts, strict=True)])
    farthest = float(times[tested].max() - min(lasts))
    far = []
    for trial, last in zip(trials, lasts, strict=True):
        later = tested[times[tested] - last > farthest / 2]
        if entities is not None:
            later = later[~np.isin(entities[later], entities[trial.fitted])]
        far.append(later)
    # If all the test rows lie that far ahead, as those of a single year do, the score is theirs.
    is_news = not all(np.array_equal(own, e.rows) for own, e in zip(far, trials, strict=True))
    stride = sum(map(len, far)) // _MOST_FAR_ROWS + 1
    far = [each[::stride] for each in far]
    further = None
    if is_news and len(np.unique(np.concatenate(far))) >= _LEAST_ROWS:
        predicted = yield from predicted_by(trials, problem, far)
        further = measure(target, predicted, problem.actual[np.concatenate(far)])
    own = in_row_order(trials, [each.predictor.target.predicted(each.outputs) for each in trials])
    interval = _next_period(row_errors(target, own, problem.actual[tested]), times[tested])
    if isinstance(target, Classification):
        interval = tuple(max(1 - each, 0.0) for each in reversed(interval))
    return Drift(column.kind == "date", float(ahead), interval, farthest, further)
