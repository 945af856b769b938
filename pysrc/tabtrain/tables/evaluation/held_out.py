"""Scoring a fit on the rows that were held out of it, beside baselines that met the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.importance import Unseen
from tabtrain.tables.evaluation.scores import Metrics, constant_guesses, measure
from tabtrain.tables.evaluation.splits import Fold, Splitter
from tabtrain.tables.features.table_cells import compute_predicted, joined, predict_cells
from tabtrain.tables.fitting.linear import fit_linear
from tabtrain.tables.fitting.problem import Problem, Trial
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.predicting.tasks import Target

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
    cells: Array
    flags: Array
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


@dataclass(frozen=True, eq=False)
class Test:
    """The trials' `rows` are positions in `held`, and their `fitted` in `problem`."""

    problem: Problem
    held: HeldOut
    trials: Sequence[Trial]

    def predictions(self) -> Steps[Predictions]:
        pieces = []
        for at, trial in enumerate(self.trials):
            cells, flags = self.held.cells[:, trial.rows], self.held.flags[:, trial.rows]
            span = at / len(self.trials), (at + 1) / len(self.trials)
            pieces.append((yield from within(predict_cells(trial.predictor, cells, flags), *span)))
        return joined(pieces, np.argsort(np.concatenate([each.rows for each in self.trials])))

    def unseen(self) -> list[Unseen]:
        held = self.held
        groups = np.arange(len(held.rows)) if held.groups is None else held.groups
        return [
            Unseen(each.predictor, held.cells, held.actual, groups).take(each.rows)
            for each in self.trials
        ]

    def constants(self, target: Target) -> dict[str, Array]:
        """What each constant baseline predicts for each row."""
        found: dict[str, Array] = {}
        for trial in self.trials:
            for name, guess in constant_guesses(target, self.problem.actual[trial.fitted]).items():
                if name not in found:
                    found[name] = np.empty((len(self.held.rows), *np.shape(guess)))
                found[name][trial.rows] = guess
        return found

    def linear(self) -> Steps[Array]:
        """As a yardstick it needs neither every row of a huge table nor the last digits."""
        width = sum(min(len(each.levels), 300) + 1 for each in self.problem.inputs)
        most = max(min(2_000_000 // width, 300_000_000 // width**2), 3000)
        pieces, rival, fitted = [], None, None
        for at, trial in enumerate(self.trials):
            span = at / len(self.trials), (at + 1) / len(self.trials)
            if rival is None or trial.fitted is not fitted:
                fitted = trial.fitted
                sample = self.problem.take(fitted).at_most(most)
                # In proportion to its size, a small table gets about a hundred steps.
                size = sample.rows * sample.width * sample.target.width
                fitting = fit_linear(sample, effort=min(size / 2e7, 0.08 / len(self.trials)))
                rival = (yield from within(fitting, *span)).predictor
            predicting = compute_predicted(rival, self.held.cells[:, trial.rows])
            pieces.append((yield from within(predicting, span[1], span[1])))
        order = np.argsort(np.concatenate([each.rows for each in self.trials]))
        return np.concatenate(pieces)[order]


def sparing_familiar(
    folds: Sequence[Fold], splitter: Splitter, copies: Array, shuffled: Array
) -> tuple[list[Fold], dict[int, Array]]:
    """Folds that leave out a few rows of the groups or the period that they do fit.

    Those rows, by the number of their fold, show how the model does on familiar ground. copies
    gives each row's original, and shuffled is a permutation of the rows.
    """
    assert splitter.keys is not None
    parts = max(_FAMILIAR_PART, splitter.rows * len(folds) // _MOST_FAMILIAR)
    numbers, spared, familiar = shuffled[copies] % parts, [], {}
    for at, (fitted, held) in enumerate(folds):
        chosen = numbers[fitted] == at
        if splitter.groups is not None:
            keys = splitter.groups[fitted]
            chosen &= np.bincount(keys, ~chosen)[keys] > 0
        spared.append((fitted[~chosen], held))
        familiar[at] = fitted[chosen]
    is_enough = sum(map(len, familiar.values())) >= _LEAST_FAMILIAR
    if not is_enough or not all(len(fitted) for fitted, _ in spared):
        return list(folds), {}
    return spared, familiar


def familiar_metrics(
    problem: Problem,
    target: Target,
    folds: Sequence[Fold],
    familiar: Mapping[int, Array],
    trials: Sequence[Trial],
) -> Steps[Metrics]:
    pieces = []
    for at, rows in familiar.items():
        trial = next(each for each in trials if each.rows[0] in folds[at][1])
        pieces.append((yield from compute_predicted(trial.predictor, problem.cells[:, rows])))
    actual = problem.actual[np.concatenate(list(familiar.values()))]
    return measure(target, np.concatenate(pieces), actual)
