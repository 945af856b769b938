"""Conformal ranges: as wide as nine in ten errors on rows that the learners did not fit."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.evaluation.out_of_fold import out_of_fold
from tabtrain.tables.features.table_cells import compute_outputs
from tabtrain.tables.fitting.blend.trees import Sketch, TreeData, fit_sketch
from tabtrain.tables.fitting.extrapolation import learn_beyond
from tabtrain.tables.fitting.problem import Problem, Trial
from tabtrain.tables.predicting.predictor import Calibration, Margins, Part, Predictor
from tabtrain.tables.predicting.tasks import Regression

COVERAGE = 0.9
_ROWS_PER_BAND = 200
_MOST_BANDS = 8
_MOST_ROWS = 10_000
_LEAST_ROWS = 9  # fewer errors cannot vouch for nine in ten
_TOP_SHARE = 0.1  # of the predictions. People act on the highest, and models overdo them.
_LEAST_TOP_ROWS = 12
_MOST_PAIRED = 300  # rows, whose pairs are enough to find a slope
_SLOPE_DOUBT = 1.0  # standard errors
# Anything steeper is the luck of outputs that hardly differ, and absurd for one that does.
_STEEPEST = 2.0
_MOST_GROWTH = 3.0
_LEAST_NOISE_ROWS = 40
_NOISE_TREES = Sketch(trees=15, depth=2, rate=0.2)
# Trees that stop early understate how much noise differs, so their outputs may be stretched.
_STRETCHES = (0.75, 1.0, 1.25, 1.5)
# Rounding alone must not put an exact model's answer outside its range.
_LEAST_ERROR = 1e-12


def _width(errors: Array) -> float:
    rank = math.ceil(round((len(errors) + 1) * COVERAGE, 6))
    return float(np.partition(errors, rank - 1)[rank - 1])


def _calibrate(outputs: Array, actual: Array) -> Calibration:
    """The Theil-Sen slope of the truth on the outputs, with Sen's interval, stretched to hold 1.

    It is the median of the slopes between pairs of rows, which a long tail cannot sway.
    """
    pivot, stride = float(np.sort(outputs)[len(outputs) // 2]), len(outputs) // _MOST_PAIRED + 1
    x, y = outputs[::stride], actual[::stride]
    runs = x[:, None] - x
    apart = runs > _LEAST_ERROR
    slopes = np.sort((y[:, None] - y)[apart] / runs[apart])
    if not len(slopes):
        return Calibration(pivot, (1.0, 1.0))
    doubt = _SLOPE_DOUBT / (3 * len(x) ** 0.5)  # Kendall's tau has twice this standard error
    least, most = (float(slopes[int((0.5 + each) * len(slopes))]) for each in (-doubt, doubt))
    return Calibration(pivot, (min(max(least, 0.0), 1.0), min(max(most, 1.0), _STEEPEST)))


def _edges(ordered: Array) -> list[float]:
    """Between bands of sorted outputs."""
    bands = min(max(len(ordered) // _ROWS_PER_BAND, 1), _MOST_BANDS)
    edges: list[float] = []
    start = 0
    for edge in ordered[np.arange(1, bands) * len(ordered) // bands].tolist():
        end = int(np.searchsorted(ordered, edge, side="right"))
        if min(end - start, len(ordered) - end) >= _ROWS_PER_BAND // 2:
            edges.append(edge)
            start = end
    return edges


def learn_margins(
    outputs: Array, actual: Array, noise: Array | float = 0.0, floor: float = -np.inf
) -> Margins | None:
    """From scaled outputs and targets, and the logarithm of each row's noise.

    Errors often grow with the output, so each band of outputs gets its own width, and the width
    goes on growing as steeply as it must to hold nine in ten of the highest too.
    """
    if len(outputs) < _LEAST_ROWS:
        return None
    floored = np.maximum(outputs, floor)
    calibration = _calibrate(floored, actual)
    lower, upper = calibration.span(floored)
    sizes = (np.maximum(lower - actual, actual - upper).clip(0) + _LEAST_ERROR) / np.exp(noise)
    ordered = np.sort(outputs)
    edges = np.array(_edges(ordered), np.float64)
    band = np.searchsorted(edges, outputs)
    count = max(int(_TOP_SHARE * len(outputs)), _LEAST_TOP_ROWS)
    start = float(ordered[max(len(outputs) - 3 * count, 0)])
    rises = np.maximum(outputs - start, 0)
    top = (outputs >= ordered[-min(count, len(outputs))]) & (rises > _LEAST_ERROR)
    growth = 0.0
    for _ in range(2):  # what growth holds, the bands' widths need not
        left = np.maximum(sizes - growth * rises, _LEAST_ERROR)
        widths = np.array([_width(left[band == each]) for each in range(len(edges) + 1)])
        if top.sum() >= _LEAST_ROWS:
            growth = min(max(_width((sizes - widths[band])[top] / rises[top]), 0.0), _MOST_GROWTH)
    return Margins(
        edges, widths, from_floor=True, calibration=calibration, growth=growth, grows_from=start
    )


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
    forests = []

    def predict(fitted: Array, held: Array) -> Steps[Array]:
        data = yield from TreeData.of(problem.take(fitted))
        forests.append((yield from fit_sketch(data, _NOISE_TREES)))
        return (
            yield from compute_outputs(problem.predictor(forests[-1].part), problem.cells[:, held])
        )

    noise = (yield from out_of_fold(predict, folds, held.rows))[:, 0]
    stretch = min(_STRETCHES, key=lambda each: _range_losses(sizes, each * noise).mean())
    gains = _range_losses(sizes, 0 * noise) - _range_losses(sizes, stretch * noise)
    if gains.mean() <= gains.std() / held.rows**0.5:
        return None
    forests.append((yield from fit_sketch((yield from TreeData.of(problem)), _NOISE_TREES)))
    return [replace(each.part, name="noise", weight=stretch) for each in forests], stretch * noise


def learn_ranges(
    problem: Problem, predictor: Predictor, trials: Sequence[Trial]
) -> Steps[tuple[Margins | None, list[Margins | None]]]:
    """The predictor's margins, from all trials' errors, and each trial's from the others'."""
    target = predictor.target
    assert isinstance(target, Regression)
    most = min(_MOST_ROWS, max(1_000_000 // len(problem.cells), 1000))
    stride = sum(len(each.rows) for each in trials) // most + 1
    trials = [each.take(slice(None, None, stride)) for each in trials]
    rows = np.concatenate([each.rows for each in trials])
    numbers = np.repeat(np.arange(len(trials)), [len(each.rows) for each in trials])
    outputs = np.concatenate([each.outputs_on(target) for each in trials]).clip(-1e100, 1e100)
    with np.errstate(over="ignore"):
        actual = target.scaled(problem.actual[rows]).clip(-1e100, 1e100)
    errors = actual - outputs
    learned = yield from _learn_noise(problem.take(rows), np.abs(errors) + _LEAST_ERROR, numbers)
    noise, found = learned[1] if learned else np.zeros(len(rows)), []
    for number in range(len(trials) + 1):  # the last is of no trial, so it leaves none out
        others = numbers != number
        margins = learn_margins(outputs[others], actual[others], noise[others], target.floor)
        found.append(replace(margins, noise=learned[0][number]) if margins and learned else margins)
        yield 0.5
    if kept := found.pop():
        beyond = yield from learn_beyond(problem, predictor, rows, errors)
        kept = replace(kept, beyond=beyond)
    return kept, found
