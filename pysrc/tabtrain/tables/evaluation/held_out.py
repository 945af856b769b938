"""Scoring a fit on the rows that were held out of it, beside baselines that met the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.evaluation.scores import constant_guesses
from tabtrain.tables.evaluation.splits import Fold, Splitter
from tabtrain.tables.features.table_cells import compute_predicted, joined
from tabtrain.tables.fitting.problem import Problem, Trial
from tabtrain.tables.fitting.vocabularies import scored_cells
from tabtrain.tables.predicting.inputs import EMPTY
from tabtrain.tables.predicting.predictor import Margins, Predictions
from tabtrain.tables.predicting.tasks import Regression, Target

_PERIODS = 12
_FAMILIAR_PART = 16  # one row in this many
_LEAST_FAMILIAR, _MOST_FAMILIAR = 15, 3000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The rows that a model is scored on."""

    rows: Array
    """Their positions in the table."""
    actual: Array
    """Numbers, or positions in the model's classes."""
    groups: Array | None = None
    """Rows with one number rise and fall together, and count as one draw."""


def draws(splitter: Splitter, rows: Array) -> Array | None:
    """The groups of some rows: their entities or copies, or else stretches of time."""
    if splitter.keys is None or not len(rows):
        return None
    if splitter.groups is not None:
        return np.asarray(splitter.groups[rows])
    keys = splitter.keys[rows]
    return np.asarray(np.searchsorted(np.sort(keys), keys) * _PERIODS // len(keys))


def in_row_order(trials: Sequence[Trial], pieces: Sequence[Array]) -> Array:
    """One piece for each trial, joined."""
    return np.asarray(np.concatenate(pieces)[np.argsort(np.concatenate([e.rows for e in trials]))])


def trial_predictions(
    trials: Sequence[Trial], margins: Sequence[Margins | None], target: Target
) -> Steps[Predictions]:
    """In the order of their rows. Each trial has margins on the scale of this target, or none."""
    pieces = []
    for trial, own in zip(trials, margins, strict=True):
        empty = np.isnan(trial.cells[: len(trial.predictor.inputs)])
        found = trial.predictor.conclude(
            trial.outputs, (empty * EMPTY).astype(np.uint8), trial.cells
        )
        if own and isinstance(target, Regression):
            middle, ends = trial.outputs_on(target), []
            for block in trial.predictor.blocks(len(middle)):
                ends.append(own.ends(target, middle[block], trial.cells[:, block]))
                yield 0.0
            low, high = np.concatenate(ends, axis=1)
            found = replace(found, low=low, high=high)
        pieces.append(found)
    return joined(pieces, np.argsort(np.concatenate([each.rows for each in trials])))


def constant_baselines(trials: Sequence[Trial], target: Target, actual: Array) -> dict[str, Array]:
    """What each constant baseline predicts for each of the trials' rows."""
    guesses = [constant_guesses(target, actual[each.fitted]) for each in trials]
    return {
        name: in_row_order(
            trials,
            [
                np.full((len(e.rows), *own[name].shape), own[name])
                for e, own in zip(trials, guesses, strict=True)
            ],
        )
        for name in guesses[0]
    }


def sparing_familiar(
    folds: Sequence[Fold], splitter: Splitter, copies: Array, shuffled: Array
) -> tuple[list[Fold], list[Array]]:
    """Folds that leave out a few rows of the groups or the period that they do fit.

    Those rows, a set for each fold, show how the model does on familiar ground. copies
    gives each row's original, and shuffled is a permutation of the rows.
    """
    assert splitter.keys is not None
    parts = max(_FAMILIAR_PART, splitter.rows * len(folds) // _MOST_FAMILIAR)
    numbers, spared, familiar = shuffled[copies] % parts, [], []
    for at, (fitted, held) in enumerate(folds):
        chosen = numbers[fitted] == at
        if splitter.groups is not None:
            keys = splitter.groups[fitted]
            chosen &= np.bincount(keys, ~chosen)[keys] > 0
        spared.append((fitted[~chosen], held))
        familiar.append(fitted[chosen])
    is_enough = sum(map(len, familiar)) >= _LEAST_FAMILIAR
    if not is_enough or not all(len(fitted) for fitted, _ in spared):
        return list(folds), []
    return spared, familiar


def predicted_by(trials: Sequence[Trial], problem: Problem, rows: Sequence[Array]) -> Steps[Array]:
    """Each trial's fit on a set of other rows, one after another."""
    pieces = []
    for trial, own in zip(trials, rows, strict=True):
        if len(own):
            cells = yield from scored_cells(problem, trial.predictor.inputs, own)
            pieces.append((yield from compute_predicted(trial.predictor, cells)))
    return np.concatenate(pieces)


def chances_and_classes(trials: Sequence[Trial], problem: Problem) -> tuple[Array, Array]:
    """The trials' probabilities for their own rows, and those rows' classes."""
    chances = [each.predictor.target.predicted(each.outputs) for each in trials]
    return np.concatenate(chances), problem.actual[np.concatenate([each.rows for each in trials])]
