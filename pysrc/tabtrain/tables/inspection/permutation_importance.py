"""Permutation importance (Breiman 2001): the rise in held-out loss when a column is shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.intervals import margin_of_mean
from tabtrain.stats.metrics import log_losses
from tabtrain.stats.moments import mean_and_std
from tabtrain.stats.targets import Regression
from tabtrain.steps import Steps
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.predicting.batches import compute_predicted
from tabtrain.tables.predicting.inputs import cell_rows
from tabtrain.tables.predicting.predictor import Predictor

_MOST_SHUFFLED = 60  # columns; each costs a prediction of every row
_LEAST_ROWS, _MOST_ROWS = 150, 2000  # between them, as many as the budget allows
_MOST_REPEATS = 12
_CELLS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Importance:
    name: str
    increase: float
    """How much the RMSE or log loss rises when this column is shuffled."""
    low: float
    high: float
    """The ends of its 95% interval."""


@dataclass(frozen=True, eq=False)
class EvaluationSet:
    """A predictor, and rows that it did not learn from."""

    predictor: Predictor
    cells: Array
    actual: Array
    clusters: Array

    def take(self, rows: Array) -> "EvaluationSet":
        cells, actual, clusters = self.cells[:, rows], self.actual[rows], self.clusters[rows]
        return EvaluationSet(self.predictor, cells, actual, clusters)


def _losses(held_out: EvaluationSet, cells: Array, unit: float) -> Steps[Array]:
    """Of shape (copies, rows), for cells that hold some copies of the rows."""
    predicted = yield from compute_predicted(held_out.predictor, cells)
    actual = np.tile(held_out.actual, len(predicted) // len(held_out.actual))
    if isinstance(held_out.predictor.target, Regression):
        losses = np.square(np.minimum(np.abs(predicted - actual), 1e50 * min(unit, 1e200)) / unit)
    else:
        losses = log_losses(predicted, actual)
    return np.asarray(losses.reshape(-1, len(held_out.actual)))


def _shuffled_losses(
    held_out: EvaluationSet, donors: Array, bundles: list[list[int]], unit: float
) -> Steps[Array]:
    """Of shape (bundles, rows): each row's mean loss when a bundle of cells is the donors'."""
    repeats = donors.shape[1] // len(held_out.actual)
    repeated = np.tile(held_out.cells, repeats)
    step, found = max(_CELLS_AT_ONCE // repeated.size, 1), []
    for start in range(0, len(bundles), step):
        some = bundles[start : start + step]
        cells = np.repeat(repeated[:, None], len(some), axis=1)
        for at, bundle in enumerate(some):
            cells[bundle, at] = donors[bundle]
        losses = yield from _losses(held_out, cells.reshape(len(cells), -1), unit)
        found.append(losses.reshape(len(some), repeats, -1).mean(axis=1))
    return np.vstack(found)


def explaining_budget(problem: Problem) -> float:
    """In the nanoseconds of `Predictor.cost`: about a fortieth of the default model's own."""
    return float(2e8 * (problem.rows / 16_000) ** 0.3)


def permutation_importance(
    problem: Problem, sets: Sequence[EvaluationSet]
) -> Steps[tuple[Importance, ...]]:
    """Largest first. Of a very wide table, only the columns that matter most."""
    budget = explaining_budget(problem)
    random, owned = problem.random("importance"), cell_rows(problem.inputs)
    is_regression = isinstance(problem.target, Regression)
    unit = mean_and_std(problem.actual)[1] if is_regression else 1.0
    afforded = int(budget / sets[0].predictor.cost / min(len(owned), _MOST_SHUFFLED))
    each_rows = min(max(afforded, _LEAST_ROWS), _MOST_ROWS) // len(sets) + 1
    sets = [each.take(random.permutation(len(each.actual))[:each_rows]) for each in sets]
    rows = sum(len(each.actual) for each in sets)

    def losses(columns: Sequence[Array], repeats: int) -> Steps[Array]:
        bundles = [[row for at in each for row in owned[at]] for each in columns]
        found = []
        for held_out in sets:
            donors = problem.cells[:, random.integers(repeats * len(held_out.actual), problem.rows)]
            shuffling = _shuffled_losses(held_out, donors, bundles, unit)
            found.append((yield from shuffling))
        return np.hstack(found)

    columns = np.arange(len(owned))
    # Too many columns to try one by one are tried in bundles, and the best bundles are split.
    while len(columns) > _MOST_SHUFFLED:
        bundles = np.array_split(columns, _MOST_SHUFFLED // 2)
        totals = (yield from losses(bundles, 1)).sum(axis=1)
        best = np.argsort(-totals, kind="stable")[: max(8, _MOST_SHUFFLED // len(bundles[0]))]
        columns = np.sort(np.concatenate([bundles[at] for at in best]))
    before = (yield from losses([np.arange(0)], 1))[0]
    predictions = min(max(afforded, 2 * _LEAST_ROWS), 2 * _MOST_ROWS)
    repeats = min(max(predictions // rows, 1), _MOST_REPEATS)
    rises = (yield from losses(list(columns[:, None]), repeats)) - before
    clusters, usual = np.concatenate([each.clusters for each in sets]), float(before.mean())

    def in_units(rise: float) -> float:
        return unit * (max(usual + rise, 0) ** 0.5 - usual**0.5) if is_regression else rise

    found = []
    for column, values in zip(columns.tolist(), rises, strict=True):
        mean = float(values.mean())
        margin = margin_of_mean(values, clusters) or abs(mean)
        ends = (float(in_units(each)) for each in (mean, mean - margin, mean + margin))
        found.append(Importance(problem.inputs[column].name, *ends))
    return tuple(sorted(found, key=lambda each: -each.increase))
