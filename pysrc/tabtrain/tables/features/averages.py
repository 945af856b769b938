"""Target encoding: a category with many levels as the target's smoothed average at each level.

The rows that it is learned from are cross-fitted, as in scikit-learn's TargetEncoder.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.evaluation.out_of_fold import out_of_fold
from tabtrain.tables.features.sources import Levels
from tabtrain.tables.fitting.problem import Problem
from tabtrain.tables.predicting.features import Lookup

_INNER_FOLDS = 10
# With this many rows to a level, one row's own target hardly shows in its level's average.
_AMPLE_ROWS = 50


def _averages(codes: Array, signals: Array, levels: int) -> Array:
    """Each level's mean, drawn towards 0 as far as chance could explain it.

    A level seen once gets 0, so that the model never holds one row's target.
    """
    counts = np.bincount(codes, minlength=levels + 1)
    sums = np.array([np.bincount(codes, each, levels + 1) for each in signals])
    sums[:, -1] = 0
    # Two rows of one level vary together by the variance between levels.
    squares = float(np.vdot(signals, signals)) + 1e-12
    between = (np.vdot(sums, sums) - squares) / max(np.vdot(counts, counts - 1.0), 1)
    prior_rows = 1 / np.clip(between / (squares / len(codes)), 0.01, 0.7) - 1
    return np.asarray(sums * (counts > 1) / (counts + prior_rows), np.float32)


def _held_averages(
    codes: Array, signals: Array, levels: int, fitted: Array, held: Array
) -> Steps[Array]:
    yield 0.0
    return _averages(codes[fitted], signals[:, fitted], levels).take(codes[held], axis=1).T


def level_averages(
    problem: Problem, sources: list[Levels]
) -> Steps[tuple[tuple[Lookup, ...], Array]]:
    """The lookups, and the problem's own rows' values, in shape (features, rows)."""
    signals = problem.loss.signals(problem.scaled_target)
    signals = signals - signals.mean(axis=1, keepdims=True)
    # Every row needs stand-ins, and folds by time would leave the earliest without.
    splitter = replace(problem.splitter, by_time=False)
    folds = splitter.folds(_INNER_FOLDS, problem.random("averages"))
    lookups, seen = [], []
    for source in sources:
        codes = np.fmin(source.values, source.count).astype(np.intp)
        lookups.append(Lookup(source.row, _averages(codes, signals, source.count)))
        is_ample = problem.rows >= _AMPLE_ROWS * source.count and splitter.keys is None
        if is_ample or len(folds) < 2:
            seen.append(lookups[-1].values.take(codes, axis=1))
        else:
            predict = partial(_held_averages, codes, signals, source.count)
            seen.append((yield from out_of_fold(predict, folds, problem.rows)).T)
    return tuple(lookups), np.concatenate(seen, dtype=np.float32)
