"""Target encoding (Micci-Barreca 2001): a level becomes the target's shrunken mean at that level.

A row's own target would leak into its feature, and a learner would trust it too much. So training
rows get out-of-fold encodings: they are cross-fitted, as in scikit-learn's TargetEncoder.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.splits import out_of_fold
from tabtrain.steps import Steps
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.sources import Levels
from tabtrain.tables.predicting.features import TargetEncoding

_INNER_FOLDS = 10  # so that a training row's encoding rests on nearly as many rows as a new one's
# Limits on the intraclass correlation, whose estimate is noisy. They give 99 to 0.4 prior rows.
_LEAST_ICC, _MOST_ICC = 0.01, 0.7
# With this many rows to a level, one row's own target hardly shows in its level's average.
_AMPLE_ROWS = 50


def _level_means(codes: Array, targets: Array, levels: int) -> Array:
    """The means of centred targets, shrunk towards 0 by empirical Bayes.

    A level seen once gets 0, so that the model never holds one row's target.
    """
    counts = np.bincount(codes, minlength=levels + 1)
    sums = np.array([np.bincount(codes, each, levels + 1) for each in targets])
    sums[:, -1] = 0
    # Two rows of one level vary together by the variance between levels.
    squares = float(np.vdot(targets, targets)) + 1e-12
    between = (np.vdot(sums, sums) - squares) / max(np.vdot(counts, counts - 1.0), 1)
    prior_rows = 1 / np.clip(between / (squares / len(codes)), _LEAST_ICC, _MOST_ICC) - 1
    return np.asarray(sums * (counts > 1) / (counts + prior_rows), np.float32)


def _held_out_means(
    codes: Array, targets: Array, levels: int, train: Array, held: Array
) -> Steps[Array]:
    yield 0.0
    return _level_means(codes[train], targets[:, train], levels).take(codes[held], axis=1).T


def target_encode(
    problem: Problem, sources: list[Levels]
) -> Steps[tuple[tuple[TargetEncoding, ...], Array]]:
    """The encodings, and the training rows' cross-fitted values, in shape (features, rows)."""
    targets = problem.loss.encoding_targets(problem.scaled_target)
    targets = targets - targets.mean(axis=1, keepdims=True)
    # Every row needs an encoding, and folds by time would leave the earliest without.
    splitter = replace(problem.splitter, by_time=False)
    folds = splitter.folds(_INNER_FOLDS, problem.random("averages"))
    encodings, values = [], []
    for source in sources:
        codes = np.fmin(source.values, source.count).astype(np.intp)
        encodings.append(TargetEncoding(source.row, _level_means(codes, targets, source.count)))
        is_ample = problem.rows >= _AMPLE_ROWS * source.count and splitter.keys is None
        if is_ample or len(folds) < 2:
            values.append(encodings[-1].values.take(codes, axis=1))
        else:
            predict = partial(_held_out_means, codes, targets, source.count)
            values.append((yield from out_of_fold(predict, folds, problem.rows)).T)
    return tuple(encodings), np.concatenate(values, dtype=np.float32)
