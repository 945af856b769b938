"""Partial dependence (Friedman 2001): how the mean prediction moves with one column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.inspection.permutation_importance import explaining_budget
from tabtrain.tables.predicting.batches import compute_predicted
from tabtrain.tables.predicting.inputs import Input
from tabtrain.tables.predicting.predictor import Predictor

_POINTS = 16
_LEAST_ROWS, _MOST_ROWS = 12, 200  # between them, as many as the budget allows


@dataclass(frozen=True, eq=False)
class PartialDependence:
    """The mean prediction over real rows when one column is set to each of some values."""

    name: str
    kind: Literal["number", "date", "category"]
    values: Array
    """Numbers, days since 1970, or 0, 1, 2... for the labels."""
    labels: tuple[str, ...]
    """A category's levels. "" stands for empty cells."""
    predictions: Array
    """Of shape (values,), or (values, classes) for probabilities."""


def _grid(each: Input, cells: Array) -> Array:
    seen = cells[:: len(cells) // 20_000 + 1]
    seen = np.sort(seen[~np.isnan(seen)]) if not np.isnan(seen).all() else np.array([each.typical])
    grid, counts = np.unique(seen, return_counts=True)
    if each.has_levels:
        return np.sort(grid[np.argsort(-counts, kind="stable")[:_POINTS]])
    if len(grid) > _POINTS:
        return np.unique(seen[(np.linspace(0.02, 0.98, _POINTS) * len(seen)).astype(np.intp)])
    return grid


def _curve(each: Input, grid: Array, means: Array) -> PartialDependence:
    if each.has_levels:
        labels = tuple(each.levels[int(cell) - each.ordered] for cell in grid)
        positions = np.arange(len(grid), dtype=np.int32)
        return PartialDependence(each.name, "category", positions, labels, means)
    is_date = each.format.kind == "date"
    return PartialDependence(each.name, "date" if is_date else "number", grid, (), means)


def partial_dependence(
    problem: Problem, predictor: Predictor, ranked: Sequence[int], most: int = 12
) -> Steps[tuple[PartialDependence, ...]]:
    """For the first of the ranked inputs. Free text has no order to vary it in, and gets none."""
    columns = [at for at in ranked if not problem.inputs[at].vocabulary][:most]
    if not columns:
        return ()
    grids = [_grid(problem.inputs[at], problem.cells[at]) for at in columns]
    ends = np.cumsum([len(grid) for grid in grids])
    afforded = int(explaining_budget(problem) / predictor.cost / ends[-1])
    count = min(max(afforded, _LEAST_ROWS), _MOST_ROWS, problem.rows)
    rows = problem.cells[:, problem.random("curves").permutation(problem.rows)[:count]]
    cells = np.repeat(rows[:, None], ends[-1], axis=1)
    for column, grid, end in zip(columns, grids, ends, strict=True):
        cells[column, end - len(grid) : end] = grid[:, None]
    predicted = yield from compute_predicted(predictor, cells.reshape(len(cells), -1))
    means = predicted.reshape(ends[-1], count, *predicted.shape[1:]).mean(axis=1)
    inputs = [problem.inputs[at] for at in columns]
    return tuple(map(_curve, inputs, grids, np.split(means, ends[:-1])))
