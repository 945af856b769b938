"""Conformal ranges: as wide as nine in ten errors on rows that the learners did not fit."""

import math
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.features.table_cells import compute_outputs
from tabtrain.tables.fitting.blend.trees import Sketch, fit_trees
from tabtrain.tables.fitting.extrapolation import learn_beyond
from tabtrain.tables.fitting.problem import Fit, Problem
from tabtrain.tables.fitting.validation import Validation
from tabtrain.tables.predicting.predictor import Margins, Part, Predictor
from tabtrain.tables.predicting.tasks import Regression

COVERAGE = 0.9
_ROWS_PER_BAND = 200
_MOST_BANDS = 8
_MOST_ROWS = 10_000
_LEAST_NOISE_ROWS = 40
_NOISE_TREES = Sketch(trees=30, depth=2, rate=0.2)
# Trees that stop early understate how much noise differs, so their outputs may be stretched.
_STRETCHES = (0.75, 1.0, 1.25, 1.5)
# Rounding alone must not put an exact model's answer outside its range.
_LEAST_ERROR = 1e-12


def _width(errors: Array) -> float:
    rank = math.ceil(round((len(errors) + 1) * COVERAGE, 6))
    return float(np.partition(errors, rank - 1)[rank - 1])


def learn_margins(predicted: Array, errors: Array) -> Margins | None:
    """Errors often grow with the prediction, so each band of predictions gets its own width."""
    if len(errors) < 9:  # fewer errors cannot vouch for nine in ten
        return None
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
    return Margins(np.array(edges, np.float64), np.array(widths), from_floor=True)


def _range_losses(sizes: Array, noise: Array) -> Array:
    """Each row's pinball loss, which is least for ranges that are narrow and yet hold."""
    margins = _width(sizes / np.exp(noise)) * np.exp(noise)
    return np.asarray((1 - COVERAGE) * margins + np.maximum(sizes - margins, 0))


def _learn_noise(
    held: Problem, sizes: Array, numbers: Array
) -> Steps[tuple[list[Part], Array] | None]:
    """Trees that give the logarithm of a row's noise, if it clearly differs between rows.

    There is a part for each trial and one for all. Each row's noise is by its own trial's part.
    """
    if held.rows < _LEAST_NOISE_ROWS or not numbers.any() or sizes.max() < 1e3 * _LEAST_ERROR:
        return None
    logs = np.log(sizes + np.sort(sizes)[held.rows // 2] / 4)
    problem = replace(held, target=Regression("noise"), actual=logs - logs.mean())
    marks = [numbers == at for at in range(numbers.max() + 1)]
    folds = [(np.flatnonzero(~each), np.flatnonzero(each)) for each in marks]
    trees, _ = yield from fit_trees(Validation(problem, folds), 0, _NOISE_TREES)
    noise = trees.unseen[:, 0]
    stretch = min(_STRETCHES, key=lambda each: _range_losses(sizes, each * noise).mean())
    gains = _range_losses(sizes, 0 * noise) - _range_losses(sizes, stretch * noise)
    if gains.mean() <= gains.std() / held.rows**0.5:
        return None
    return [replace(each, name="noise", weight=stretch) for each in trees.parts], stretch * noise


def with_ranges(problem: Problem, fit: Fit) -> Steps[Fit]:
    """The predictor's ranges come from all trials' errors, and each trial's from the others'."""
    if not fit.trials or not isinstance(fit.predictor.target, Regression):
        return fit
    most = min(_MOST_ROWS, max(1_000_000 // len(problem.cells), 1000))
    stride = sum(len(each.rows) for each in fit.trials) // most + 1
    found = []
    for trial in fit.trials:
        cells = problem.cells[:, trial.rows[::stride]]
        found.append((yield from within(compute_outputs(trial.predictor, cells), 0, 0))[:, 0])
    rows = np.concatenate([each.rows[::stride] for each in fit.trials])
    numbers = np.repeat(np.arange(len(found)), [len(each) for each in found])
    outputs = np.concatenate(found)
    with np.errstate(over="ignore"):
        errors = (fit.predictor.target.scaled(problem.actual[rows]) - outputs).clip(-1e100, 1e100)
    sizes = np.abs(errors) + _LEAST_ERROR
    learned = yield from within(_learn_noise(problem.take(rows), sizes, numbers), 0, 0.5)
    if learned:
        sizes = sizes / np.exp(learned[1])

    def ranged(predictor: Predictor, chooser: int) -> Predictor:
        margins = learn_margins(outputs[numbers != chooser], sizes[numbers != chooser])
        if margins and learned:
            margins = replace(margins, noise=learned[0][chooser])
        return replace(predictor, margins=margins)

    trials = [replace(e, predictor=ranged(e.predictor, at)) for at, e in enumerate(fit.trials)]
    kept = ranged(fit.predictor, -1)
    if kept.margins:
        beyond = yield from within(learn_beyond(problem, kept, rows, errors), 0.5, 1)
        kept = replace(kept, margins=replace(kept.margins, beyond=beyond))
    return replace(fit, predictor=kept, trials=tuple(trials))
