"""Out-of-fold predictions in the order of their rows, and baselines that met the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.stats.splits import Fold
from tabtrain.stats.targets import Regression, Target
from tabtrain.steps import Steps
from tabtrain.tables.evaluation.scores import constant_guesses
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.text_model import scored_cells
from tabtrain.tables.fitting.results import FoldResult, rows_of
from tabtrain.tables.plan import Plan
from tabtrain.tables.predicting.batches import compute_predicted, joined
from tabtrain.tables.predicting.inputs import EMPTY
from tabtrain.tables.predicting.predictor import Intervals, Predictions

_SPARED_PART = 16  # one row in this many
_LEAST_SPARED, _MOST_SPARED = 15, 3000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The rows that a model is scored on."""

    rows: Array
    """Their positions in the table."""
    actual: Array
    """Numbers, or positions in the model's classes."""
    clusters: Array | None = None
    """Rows with one number are not independent."""


def in_row_order(results: Sequence[FoldResult], pieces: Sequence[Array]) -> Array:
    """One piece for each fold, joined."""
    return np.asarray(np.concatenate(pieces)[np.argsort(rows_of(results))])


def out_of_fold_predictions(
    results: Sequence[FoldResult], intervals: Sequence[Intervals | None], target: Target
) -> Steps[Predictions]:
    """In the order of their rows. Each fold has intervals on the scale of this target, or none."""
    pieces = []
    for result, own in zip(results, intervals, strict=True):
        empty = np.isnan(result.cells[: len(result.predictor.inputs)])
        flags = (empty * EMPTY).astype(np.uint8)
        found = result.predictor.conclude(result.outputs, flags, result.cells)
        if own and isinstance(target, Regression):
            middle, ends = result.outputs_on(target), []
            for block in result.predictor.blocks(len(middle)):
                ends.append(own.ends(target, middle[block], result.cells[:, block]))
                yield 0.0
            low, high = np.concatenate(ends, axis=1)
            found = replace(found, low=low, high=high)
        pieces.append(found)
    return joined(pieces, np.argsort(rows_of(results)))


def constant_baselines(
    results: Sequence[FoldResult], target: Target, actual: Array
) -> dict[str, Array]:
    """What each constant baseline predicts for each of the folds' held-out rows."""
    guesses = [constant_guesses(target, actual[each.train]) for each in results]
    fold_ids = in_row_order(results, [np.full(len(e.rows), at) for at, e in enumerate(results)])
    return {name: np.array([each[name] for each in guesses])[fold_ids] for name in guesses[0]}


def spare_in_distribution(folds: Sequence[Fold], plan: Plan) -> tuple[list[Fold], list[Array]]:
    """Folds that leave out a few rows of the groups or the period that they do fit.

    Those rows, a set for each fold, show how the model does in distribution.
    """
    splitter = plan.splitter
    shuffled = Random(plan.recipe.seed, "familiar").permutation(splitter.rows)
    parts = max(_SPARED_PART, splitter.rows * len(folds) // _MOST_SPARED)
    numbers, spared, in_distribution = shuffled[plan.originals] % parts, [], []
    for at, (train, held) in enumerate(folds):
        chosen = numbers[train] == at
        if splitter.groups is not None:
            keys = splitter.groups[train]
            chosen &= np.bincount(keys, ~chosen)[keys] > 0
        spared.append((train[~chosen], held))
        in_distribution.append(train[chosen])
    is_enough = sum(map(len, in_distribution)) >= _LEAST_SPARED
    if not is_enough or not all(len(train) for train, _ in spared):
        return list(folds), []
    return spared, in_distribution


def predicted_by(
    results: Sequence[FoldResult], problem: Problem, rows: Sequence[Array]
) -> Steps[Array]:
    """Each fold's fit on a set of other rows, one after another."""
    pieces = []
    for result, own in zip(results, rows, strict=True):
        if len(own):
            cells = yield from scored_cells(problem, result.predictor.inputs, own)
            pieces.append((yield from compute_predicted(result.predictor, cells)))
    return np.concatenate(pieces)


def probs_and_classes(results: Sequence[FoldResult], problem: Problem) -> tuple[Array, Array]:
    """The out-of-fold probabilities, and those rows' classes."""
    return np.concatenate([each.predicted for each in results]), problem.actual[rows_of(results)]
