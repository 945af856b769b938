"""Prediction intervals by cross-conformal prediction (Vovk 2015), from out-of-fold residuals.

The nonconformity score is a row's distance from a calibration line. It is normalised by trees that
model heteroscedastic noise, where those help, and its quantile is taken within bands of the output,
as in Mondrian conformal prediction.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.splits import out_of_fold
from tabtrain.stats.targets import Regression
from tabtrain.steps import Steps
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.fitting.blend.trees import fit_quick_trees
from tabtrain.tables.fitting.extrapolation import fit_extrapolation
from tabtrain.tables.fitting.results import FoldResult, rows_of, thinned
from tabtrain.tables.predicting.batches import compute_outputs
from tabtrain.tables.predicting.predictor import Calibration, Intervals, Member, Predictor

COVERAGE = 0.9
_ROWS_PER_BAND = 200  # so that about 20 scores lie beyond each band's quantile
_MOST_BANDS = 8
_MOST_ROWS = 10_000  # more would hardly move a quantile
_LEAST_ROWS = 9  # fewer errors cannot vouch for nine in ten
_TOP_SHARE = 0.1  # of the predictions. People act on the highest, and models overdo them.
_LEAST_TOP_ROWS = 12
_MOST_PAIRED = 300  # rows, whose pairs are enough to find a slope
_SLOPE_STANDARD_ERRORS = 1.0
# Anything steeper is noise, from outputs that hardly differ, and absurd for one that does.
_STEEPEST = 2.0
_MOST_GROWTH = 3.0
_LEAST_NOISE_ROWS = 40
_noise_trees = partial(fit_quick_trees, trees=15, depth=2, rate=0.2)
# Trees that stop early understate how much noise differs, so their outputs may be stretched.
_STRETCHES = (0.75, 1.0, 1.25, 1.5)
# Rounding alone must not put an exact model's answer outside its range.
_LEAST_ERROR = 1e-12


def _conformal_quantile(residuals: Array) -> float:
    rank = math.ceil(round((len(residuals) + 1) * COVERAGE, 6))
    return float(np.partition(residuals, rank - 1)[rank - 1])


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
    # Kendall's tau has twice this standard error.
    half_width = _SLOPE_STANDARD_ERRORS / (3 * len(x) ** 0.5)
    least, most = (float(slopes[int((0.5 + e) * len(slopes))]) for e in (-half_width, half_width))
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


def conformalize(
    outputs: Array, actual: Array, log_scale: Array | float = 0.0, floor: float = -np.inf
) -> Intervals | None:
    """From scaled outputs and targets, and the logarithm of each row's noise.

    Errors often grow with the output, so each band of outputs gets its own width, and the width
    goes on growing as steeply as it must to hold nine in ten of the highest too.
    """
    if len(outputs) < _LEAST_ROWS:
        return None
    floored = np.maximum(outputs, floor)
    calibration = _calibrate(floored, actual)
    lower, upper = calibration.span(floored)
    scores = (np.maximum(lower - actual, actual - upper).clip(0) + _LEAST_ERROR) / np.exp(log_scale)
    ordered = np.sort(outputs)
    edges = np.array(_edges(ordered), np.float64)
    band = np.searchsorted(edges, outputs)
    count = max(int(_TOP_SHARE * len(outputs)), _LEAST_TOP_ROWS)
    start = float(ordered[max(len(outputs) - 3 * count, 0)])
    rises = np.maximum(outputs - start, 0)
    top = (outputs >= ordered[-min(count, len(outputs))]) & (rises > _LEAST_ERROR)
    growth = 0.0
    for _ in range(2):  # what growth holds, the bands' widths need not
        left = np.maximum(scores - growth * rises, _LEAST_ERROR)
        widths = np.array([_conformal_quantile(left[band == at]) for at in range(len(edges) + 1)])
        if top.sum() >= _LEAST_ROWS:
            needed = _conformal_quantile((scores - widths[band])[top] / rises[top])
            growth = min(max(needed, 0.0), _MOST_GROWTH)
    return Intervals(
        edges, widths, from_floor=True, calibration=calibration, growth=growth, grows_from=start
    )


def _pinball_losses(scores: Array, log_scale: Array) -> Array:
    """Each row's pinball loss, which is least for ranges that are narrow and yet hold."""
    margins = _conformal_quantile(scores / np.exp(log_scale)) * np.exp(log_scale)
    return np.asarray((1 - COVERAGE) * margins + np.maximum(scores - margins, 0))


def _fit_log_scale(
    held: Problem, scores: Array, fold_ids: Array
) -> Steps[tuple[list[Member], Array] | None]:
    """Trees that give the logarithm of a row's noise, if it clearly differs between rows.

    There is a member for each fold and one for all. Each row's value is out-of-fold.
    """
    if held.rows < _LEAST_NOISE_ROWS or not fold_ids.any() or scores.max() < 1e3 * _LEAST_ERROR:
        return None
    logs = np.log(scores + np.sort(scores)[held.rows // 2] / 4)
    problem = replace(held, target=Regression("noise"), actual=logs - logs.mean())
    marks = [fold_ids == at for at in range(fold_ids.max() + 1)]
    folds = [(np.flatnonzero(~each), np.flatnonzero(each)) for each in marks]
    members = []

    def predict(train: Array, held: Array) -> Steps[Array]:
        members.append((yield from _noise_trees(problem.take(train))).member)
        return (yield from compute_outputs(problem.predictor(members[-1]), problem.cells[:, held]))

    log_scale = (yield from out_of_fold(predict, folds, held.rows))[:, 0]
    stretch = min(_STRETCHES, key=lambda each: _pinball_losses(scores, each * log_scale).mean())
    gains = _pinball_losses(scores, 0 * log_scale) - _pinball_losses(scores, stretch * log_scale)
    if gains.mean() <= gains.std() / held.rows**0.5:
        return None
    members.append((yield from _noise_trees(problem)).member)
    return [replace(each, name="noise", weight=stretch) for each in members], stretch * log_scale


def fit_intervals(
    problem: Problem, predictor: Predictor, results: Sequence[FoldResult]
) -> Steps[tuple[Intervals | None, list[Intervals | None]]]:
    """The predictor's intervals, from all folds' residuals, and each fold's from the others'."""
    target = predictor.target
    assert isinstance(target, Regression)
    results = thinned(results, min(_MOST_ROWS, max(1_000_000 // len(problem.cells), 1000)))
    rows = rows_of(results)
    fold_ids = np.repeat(np.arange(len(results)), [len(each.rows) for each in results])
    outputs = np.concatenate([each.outputs_on(target) for each in results]).clip(-1e100, 1e100)
    with np.errstate(over="ignore"):
        actual = target.scaled(problem.actual[rows]).clip(-1e100, 1e100)
    residuals = actual - outputs
    scores = np.abs(residuals) + _LEAST_ERROR
    learned = yield from _fit_log_scale(problem.take(rows), scores, fold_ids)
    log_scale, found = learned[1] if learned else np.zeros(len(rows)), []
    for number in range(len(results) + 1):  # the last is of no fold, so it leaves none out
        others = fold_ids != number
        intervals = conformalize(outputs[others], actual[others], log_scale[others], target.floor)
        if intervals and learned:
            intervals = replace(intervals, log_scale=learned[0][number])
        found.append(intervals)
        yield 0.5
    if kept := found.pop():
        extrapolation = yield from fit_extrapolation(problem, predictor, rows, residuals)
        kept = replace(kept, extrapolation=extrapolation)
    return kept, found
