"""Which columns a trained model leans on, and how its prediction moves with each."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.leaks import Leak, find_leak
from tabtrain.tables.evaluation.scores import measure
from tabtrain.tables.features.table_cells import compute_outputs
from tabtrain.tables.job import Job
from tabtrain.tables.predicting.inputs import cell_rows
from tabtrain.tables.predicting.predictor import Predictor

_NANOSECONDS = 6e8  # in the browser, for the importances, and again for the curves
_MOST_SHUFFLED = 60
_POINTS = 16


@dataclass(frozen=True)
class Importance:
    name: str
    increase: float
    """How much the RMSE or log loss rises when this column is shuffled."""


@dataclass(frozen=True, eq=False)
class Curve:
    """The mean prediction over real rows when one column is set to each of some values."""

    name: str
    kind: Literal["number", "date", "category"]
    values: Array
    """Numbers, days since 1970, or 0, 1, 2... for the labels."""
    labels: tuple[str, ...]
    """A category's levels. "" stands for empty cells."""
    predictions: Array
    """Of shape (values,), or (values, classes) for probabilities."""


@dataclass(frozen=True, eq=False)
class Explanation:
    importance: tuple[Importance, ...]
    """Largest first. Of a very wide table, only the columns that matter most."""
    curves: tuple[Curve, ...]
    """In the same order."""
    leak: Leak | None
    on_test_rows: bool
    """False if no rows were held out, and the importances are those of the training rows."""


def _predicted(predictor: Predictor, cells: Array) -> Steps[Array]:
    outputs = yield from compute_outputs(predictor, cells)
    return predictor.target.predicted(outputs)


def _loss(predictor: Predictor, cells: Array, actual: Array) -> Steps[float]:
    metrics = measure(predictor.target, (yield from _predicted(predictor, cells)), actual)
    return metrics.log_loss or metrics.rmse or 0.0


def _increases(
    predictor: Predictor, cells: Array, actual: Array, groups: list[Array], orders: list[Array]
) -> Steps[Array]:
    """The rise in loss when each group of columns is put in the other orders."""
    before = yield from within(_loss(predictor, cells, actual), 0, 0)
    trial, truth = np.tile(cells, len(orders)), np.tile(actual, len(orders))
    order, increases = np.concatenate(orders), np.empty(len(groups))
    own_rows = cell_rows(predictor.inputs)
    for at, columns in enumerate(groups):
        group = [row for column in columns.tolist() for row in own_rows[column]]
        trial[group] = cells[group][:, order]
        span = at / len(groups), (at + 1) / len(groups)
        increases[at] = (yield from within(_loss(predictor, trial, truth), *span)) - before
        trial[group] = np.tile(cells[group], len(orders))
    return increases


def _importance(job: Job, predictor: Predictor) -> Steps[list[tuple[int, float]]]:
    source = job.held_out if len(job.held_out.rows) > 1 else job.problem
    random = job.problem.random("importance")
    columns = np.arange(len(predictor.inputs))
    afforded = int(_NANOSECONDS / predictor.cost / min(len(columns), _MOST_SHUFFLED))
    rows = random.permutation(len(source.actual))[: min(max(afforded, 100), 2000)]
    cells, actual = source.cells[:, rows], source.actual[rows]
    repeats = min(max(min(afforded, 4000) // len(rows), 1), 10)
    orders = [random.permutation(len(rows)) for _ in range(repeats)]
    # Too many columns to try one by one are tried in groups, and the best groups are split.
    while len(columns) > _MOST_SHUFFLED:
        groups = np.array_split(columns, _MOST_SHUFFLED)
        found = yield from within(_increases(predictor, cells, actual, groups, orders[:1]), 0, 0)
        best = np.argsort(-found, kind="stable")[: max(8, _MOST_SHUFFLED // len(groups[0]))]
        columns = np.sort(np.concatenate([groups[at] for at in best]))
    found = yield from _increases(predictor, cells, actual, list(columns[:, None]), orders)
    return [(int(columns[at]), float(found[at])) for at in np.argsort(-found, kind="stable")]


def _curve(predictor: Predictor, cells: Array, column: int, rows: Array) -> Steps[Curve]:
    each, seen = predictor.inputs[column], cells[column, :: cells.shape[1] // 20_000 + 1]
    seen = np.sort(seen[~np.isnan(seen)]) if not np.isnan(seen).all() else np.array([each.typical])
    grid, counts = np.unique(seen, return_counts=True)
    if each.has_levels:
        grid = np.sort(grid[np.argsort(-counts, kind="stable")[:_POINTS]])
    elif len(grid) > _POINTS:
        grid = np.unique(seen[(np.linspace(0.02, 0.98, _POINTS) * len(seen)).astype(np.intp)])
    trial = np.tile(cells[:, rows], len(grid))
    trial[column] = np.repeat(grid, len(rows))
    predicted = yield from _predicted(predictor, trial)
    means = predicted.reshape(len(grid), len(rows), *predicted.shape[1:]).mean(axis=1)
    if each.has_levels:
        labels = tuple(each.levels[int(cell) - each.ordered] for cell in grid)
        return Curve(each.name, "category", np.arange(len(grid)), labels, means)
    return Curve(each.name, "date" if each.format.kind == "date" else "number", grid, (), means)


def explain(job: Job, curves: int = 12) -> Steps[Explanation]:
    """For a job that has finished. Curves are drawn for this many of the leading columns."""
    assert job.model is not None
    predictor, problem = job.model.predictor, job.problem
    ranked = yield from within(_importance(job, predictor), 0, 0.5)
    leading = [column for column, _ in ranked if not predictor.inputs[column].vocabulary][:curves]
    afforded = int(_NANOSECONDS / predictor.cost / _POINTS / max(len(leading), 1))
    rows = problem.random("curves").permutation(problem.rows)[: min(max(afforded, 20), 200)]
    drawn = []
    for at, column in enumerate(leading):
        span = (0.5 + 0.4 * (at + side) / len(leading) for side in (0, 1))
        drawn.append((yield from within(_curve(predictor, problem.cells, column, rows), *span)))
    suspects = [column for column, _ in ranked if not predictor.inputs[column].vocabulary]
    leak = yield from within(find_leak(problem, suspects), 0.9, 1)
    importance = tuple(Importance(predictor.inputs[at].name, value) for at, value in ranked)
    return Explanation(importance, tuple(drawn), leak, len(job.held_out.rows) > 1)
