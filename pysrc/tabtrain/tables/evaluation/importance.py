"""How much worse a model does on held-out rows when a column holds other rows' values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.evaluation.uncertainty import margin_of_mean
from tabtrain.tables.evaluation.verdicts import log_losses
from tabtrain.tables.features.table_cells import compute_predicted
from tabtrain.tables.fitting.problem import Problem, mean_and_spread
from tabtrain.tables.predicting.inputs import cell_rows
from tabtrain.tables.predicting.predictor import Predictor
from tabtrain.tables.predicting.tasks import Regression

_MOST_SHUFFLED = 60
_LEAST_ROWS, _MOST_ROWS = 150, 2000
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
class Unseen:
    """A predictor, and rows that it did not learn from."""

    predictor: Predictor
    cells: Array
    actual: Array
    groups: Array
    """Rows with one number count as one draw."""

    def take(self, rows: Array) -> "Unseen":
        return Unseen(self.predictor, self.cells[:, rows], self.actual[rows], self.groups[rows])


def _losses(unseen: Unseen, cells: Array, unit: float) -> Steps[Array]:
    """Of shape (copies, rows), for cells that hold some copies of the rows."""
    predicted = yield from compute_predicted(unseen.predictor, cells)
    actual = np.tile(unseen.actual, len(predicted) // len(unseen.actual))
    if isinstance(unseen.predictor.target, Regression):
        losses = np.square(np.minimum(np.abs(predicted - actual), 1e50 * min(unit, 1e200)) / unit)
    else:
        losses = log_losses(predicted, actual)
    return np.asarray(losses.reshape(-1, len(unseen.actual)))


def _shuffled_losses(
    unseen: Unseen, donors: Array, bundles: list[list[int]], unit: float
) -> Steps[Array]:
    """Of shape (bundles, rows): each row's mean loss when a bundle of cells is the donors'."""
    repeats = donors.shape[1] // len(unseen.actual)
    repeated = np.tile(unseen.cells, repeats)
    step, found = max(_CELLS_AT_ONCE // repeated.size, 1), []
    for start in range(0, len(bundles), step):
        some = bundles[start : start + step]
        cells = np.repeat(repeated[:, None], len(some), axis=1)
        for at, bundle in enumerate(some):
            cells[bundle, at] = donors[bundle]
        losses = yield from _losses(unseen, cells.reshape(len(cells), -1), unit)
        found.append(losses.reshape(len(some), repeats, -1).mean(axis=1))
    return np.vstack(found)


def explaining_budget(problem: Problem) -> float:
    """In the nanoseconds of `Predictor.cost`: about a fortieth of the default model's own."""
    return float(2e8 * (problem.rows / 16_000) ** 0.3)


def measure_importance(problem: Problem, parts: Sequence[Unseen]) -> Steps[tuple[Importance, ...]]:
    """Largest first. Of a very wide table, only the columns that matter most."""
    budget = explaining_budget(problem)
    random, owned = problem.random("importance"), cell_rows(problem.inputs)
    is_regression = isinstance(problem.target, Regression)
    unit = mean_and_spread(problem.actual)[1] if is_regression else 1.0
    afforded = int(budget / parts[0].predictor.cost / min(len(owned), _MOST_SHUFFLED))
    each_rows = min(max(afforded, _LEAST_ROWS), _MOST_ROWS) // len(parts) + 1
    parts = [each.take(random.permutation(len(each.actual))[:each_rows]) for each in parts]
    rows = sum(len(each.actual) for each in parts)

    def losses(columns: Sequence[Array], repeats: int) -> Steps[Array]:
        bundles = [[row for at in each for row in owned[at]] for each in columns]
        found = []
        for part in parts:
            donors = problem.cells[:, random.integers(repeats * len(part.actual), problem.rows)]
            shuffling = _shuffled_losses(part, donors, bundles, unit)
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
    repeats = min(
        max(min(max(afforded, 2 * _LEAST_ROWS), 2 * _MOST_ROWS) // rows, 1), _MOST_REPEATS
    )
    rises = (yield from losses(list(columns[:, None]), repeats)) - before
    groups, usual = np.concatenate([each.groups for each in parts]), float(before.mean())

    def in_units(rise: float) -> float:
        return unit * (max(usual + rise, 0) ** 0.5 - usual**0.5) if is_regression else rise

    found = []
    for column, values in zip(columns.tolist(), rises, strict=True):
        mean = float(values.mean())
        margin = margin_of_mean(values, groups) or abs(mean)
        ends = (float(in_units(each)) for each in (mean, mean - margin, mean + margin))
        found.append(Importance(problem.inputs[column].name, *ends))
    return tuple(sorted(found, key=lambda each: -each.increase))
