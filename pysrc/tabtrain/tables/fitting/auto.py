"""The default model: a linear model, boosted trees and networks, blended by held-out rows."""

from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.splits import Fold
from tabtrain.tables.features.table_cells import compute_outputs
from tabtrain.tables.fitting.blending import blend_weights, blended
from tabtrain.tables.fitting.linear import fit_linear, unbounded
from tabtrain.tables.fitting.members import Member, fit_networks, fit_ridge, fit_trees, held_target
from tabtrain.tables.fitting.problem import Fit, Problem, Progress, root_mean_square
from tabtrain.tables.fitting.solvers import MAX_FACTORED_WIDTH
from tabtrain.tables.predicting.predictor import Predictor
from tabtrain.tables.predicting.tasks import Classification, Regression

_LEAST_ROWS = 10
_MOST_ROWS = 200_000
_MOST_CELLS = 8_000_000
_NANOSECONDS = 8e9  # for 16,000 training rows. It grows as about the cube root of their number.
_EXACT = 1e-4  # of the target's standard deviation


def _fits_exactly(problem: Problem, predictor: Predictor) -> Steps[bool]:
    if problem.rows < predictor.parts[0].features.width + 5:
        return False
    outputs = yield from compute_outputs(predictor, problem.cells)
    return root_mean_square(outputs[:, 0] - predictor.target.scaled(problem.actual)) < _EXACT


def _exact_line(problem: Problem) -> Steps[Fit | None]:
    """The linear model, if it leaves nothing to improve on. A sample is tried first."""
    width = sum(max(len(each.levels) * each.is_category, 1) for each in problem.inputs)
    if isinstance(problem.target, Classification) or width > MAX_FACTORED_WIDTH:
        return None
    for rows, final in ((problem.at_most(2 * width + 200), False), (problem, True)):
        fit = yield from within(fit_linear(rows, with_unseen=final), 0, 0)
        if not (yield from within(_fits_exactly(rows, fit.predictor), 0, 0)):
            return None
    return unbounded(fit)


def _tamed(problem: Problem) -> tuple[Problem, tuple[str, ...]]:
    """With targets pulled in that lie so far out that squared error would see nothing else."""
    if isinstance(problem.target, Classification) or problem.target.log:
        return problem, ()
    ordered, trim = np.sort(problem.actual), problem.rows // 500 + 1
    low, high = ordered[trim], ordered[-1 - trim]
    wild = (problem.actual < low - 20 * (high - low)) | (problem.actual > high + 20 * (high - low))
    if low == high or not wild.any():
        return problem, ()
    note = (
        f"{np.count_nonzero(wild):,} extreme value(s) of the target, such as "
        f"{problem.actual[wild][0]:g}, trained as the nearest usual value. Check them."
    )
    actual = np.where(wild, problem.actual.clip(low, high), problem.actual)
    return replace(problem, actual=actual), (note,)


def _folds(problem: Problem) -> list[Fold]:
    random = problem.random("folds")
    if problem.rows < 5000:
        return problem.splitter.folds(5, random)
    return [problem.splitter.hold_out(min(0.12, 10_000 / problem.rows), random)]


def _line_is_enough(line: Array, blend: Array, target: Array) -> bool:
    """Whether a line explains most of the target, and the blend gains no more than chance would."""
    errors = np.square(line[:, 0] - target)
    gains = errors - np.square(blend[:, 0] - target)
    return bool(errors.mean() < 0.1 and gains.mean() < gains.std() / len(gains) ** 0.5)


def _extrapolating(problem: Problem, line: Member) -> Predictor:
    ramps = line.part.features.ramps
    reach = np.where(ramps.low < ramps.high, 1e100, 0)
    features = replace(line.part.features, ramps=replace(ramps, low=-reach, high=reach))
    return problem.predictor(replace(line.part, features=features))


def fit_auto(whole: Problem, progress: Progress) -> Steps[Fit]:
    progress.stage = "Fitting a linear model"
    if whole.rows < _LEAST_ROWS:
        return unbounded((yield from fit_linear(whole, with_unseen=True)))
    if exact := (yield from _exact_line(whole)):
        return exact
    size = len(whole.inputs) + 4 * whole.target.width
    problem, notes = _tamed(whole.at_most(min(_MOST_ROWS, _MOST_CELLS // size)))
    problem = problem.with_target_scaled()
    if problem.rows < whole.rows:
        notes += (f"Fitted on a random {problem.rows:,} of the {whole.rows:,} training rows.",)
    folds, budget = _folds(problem), _NANOSECONDS * (problem.rows / 16_000) ** 0.3
    line = yield from within(fit_ridge(problem, folds, 0.07 * budget), 0, 0.08)
    progress.stage = "Growing trees"
    trees, gains = yield from within(fit_trees(problem, folds, 0.48 * budget), 0.08, 0.56)
    progress.stage = "Training networks"
    training = fit_networks(problem, folds, 0.38 * budget, gains, progress)
    members = [line, trees, (yield from within(training, 0.56, 0.99))]
    progress.stage = "Blending"
    outputs, target = [each.unseen for each in members], held_target(problem, folds)
    weights = yield from within(blend_weights(outputs, target), 0.99, 1)
    blend = blended(outputs, weights)
    if isinstance(problem.target, Regression) and _line_is_enough(line.unseen, blend, target):
        return unbounded(Fit(_extrapolating(problem, line), (line.unseen, target), notes=notes))
    pairs = zip(members, weights.tolist(), strict=True)
    parts = [replace(each.part, weight=weight) for each, weight in pairs if weight > 1e-6]
    # The penalty, the two stopping points and the two free weights.
    return Fit(problem.predictor(*parts), (blend, target), notes=notes, choices=5)
