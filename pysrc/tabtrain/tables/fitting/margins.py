"""Conformal ranges: as wide as nine in ten errors on rows that the learners did not fit."""

import math
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.features.table_cells import compute_outputs
from tabtrain.tables.fitting.problem import Fit, Problem
from tabtrain.tables.predicting.predictor import Margins, Predictor
from tabtrain.tables.predicting.tasks import Regression

COVERAGE = 0.9
_ROWS_PER_BAND = 200
_MOST_BANDS = 8
_MOST_ROWS = 10_000


def _width(errors: Array) -> float:
    rank = math.ceil(round((len(errors) + 1) * COVERAGE, 6))
    return float(np.partition(errors, rank - 1)[rank - 1])


def learn_margins(outputs: Array, target: Array) -> Margins | None:
    """Errors often grow with the prediction, so each band of predictions gets its own width."""
    if len(target) < 9:  # fewer errors cannot vouch for nine in ten
        return None
    predicted = outputs[:, 0]
    # Rounding alone must not put an exact model's answer outside its range.
    errors = np.abs(predicted - target) + 1e-12
    bands = min(max(len(errors) // _ROWS_PER_BAND, 1), _MOST_BANDS)
    ordered = np.sort(predicted)
    edges: list[float] = []
    start = 0
    for edge in ordered[np.arange(1, bands) * len(ordered) // bands].tolist():
        end = int(np.searchsorted(ordered, edge, side="right"))
        if min(end - start, len(ordered) - end) >= _ROWS_PER_BAND // 2:
            edges.append(edge)
            start = end
    band = np.searchsorted(edges, predicted)
    widths = [_width(errors[band == number]) for number in range(len(edges) + 1)]
    return Margins(np.array(edges, np.float64), np.array(widths))


def with_ranges(problem: Problem, fit: Fit) -> Steps[Fit]:
    """The predictor's ranges come from all trials' errors, and each trial's from the others'."""
    if not fit.trials or not isinstance(fit.predictor.target, Regression):
        return fit
    stride = sum(len(each.rows) for each in fit.trials) // _MOST_ROWS + 1
    found = []
    for trial in fit.trials:
        cells = problem.cells[:, trial.rows[::stride]]
        found.append((yield from within(compute_outputs(trial.predictor, cells), 0, 0)))
    rows = np.concatenate([each.rows[::stride] for each in fit.trials])
    numbers = np.repeat(np.arange(len(found)), [len(each) for each in found])
    outputs, target = np.concatenate(found), fit.predictor.target.scaled(problem.actual[rows])

    def ranged(predictor: Predictor, heeded: Array) -> Predictor:
        return replace(predictor, margins=learn_margins(outputs[heeded], target[heeded]))

    trials = tuple(
        replace(each, predictor=ranged(each.predictor, numbers != at))
        for at, each in enumerate(fit.trials)
    )
    return replace(fit, predictor=ranged(fit.predictor, numbers >= 0), trials=trials)
