"""A category with many levels as one number for each: the target's average at that level."""

from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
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


def level_averages(
    problem: Problem, sources: list[Levels], fitted: Array
) -> Steps[tuple[tuple[Lookup, ...], Array]]:
    """Lookups learned from the fitted rows, and every row's values, in shape (features, rows)."""
    signals = problem.loss.signals(problem.scaled_target)
    signals = signals - signals[:, fitted].mean(axis=1, keepdims=True)
    # Every fitted row needs stand-ins, and folds by time would leave the earliest without.
    splitter = replace(problem.splitter.take(fitted), by_time=False)
    folds = splitter.folds(_INNER_FOLDS, problem.random("averages"))
    inner = [(fitted[others], fitted[rows]) for others, rows in folds if len(others)]
    lookups, seen = [], []
    for source in sources:
        codes = np.fmin(source.values, source.count).astype(np.intp)
        lookup = Lookup(source.row, _averages(codes[fitted], signals[:, fitted], source.count))
        values = lookup.values.take(codes, axis=1)
        if len(fitted) < _AMPLE_ROWS * source.count or splitter.keys is not None:
            # In a small level a row's own target would show through, so other rows stand in.
            for others, rows in inner:
                averages = _averages(codes[others], signals[:, others], source.count)
                values[:, rows] = averages.take(codes[rows], axis=1)
                yield 0.0
        lookups.append(lookup)
        seen.append(values)
    return tuple(lookups), np.concatenate(seen)
