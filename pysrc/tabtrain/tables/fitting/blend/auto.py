"""The default model: a linear model, boosted trees and networks, blended by held-out rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.splits import Fold
from tabtrain.tables.features.table_cells import compute_outputs
from tabtrain.tables.fitting.blend.member import Member
from tabtrain.tables.fitting.blend.networks import fit_networks
from tabtrain.tables.fitting.blend.ridge import fit_ridge
from tabtrain.tables.fitting.blend.scales import lifted, with_best_scales
from tabtrain.tables.fitting.blend.trees import fit_trees
from tabtrain.tables.fitting.blend.weights import blend_weights, blended
from tabtrain.tables.fitting.extrapolation import straight_ramps, unclipped, with_whole_trend
from tabtrain.tables.fitting.linear import fit_linear, own_folds, without_floor
from tabtrain.tables.fitting.problem import Fit, Problem, Progress, Trial, root_mean_square
from tabtrain.tables.fitting.solvers import MAX_FACTORED_WIDTH
from tabtrain.tables.fitting.validation import MOST_HELD_ROWS, Validation
from tabtrain.tables.predicting.predictor import Predictor
from tabtrain.tables.predicting.tasks import Classification, Regression
from tabtrain.tables.reading.formats import shorten

_LEAST_ROWS = 10
_MOST_ROWS = 200_000
_MOST_CELLS = 8_000_000
_NANOSECONDS = 7.2e9  # for 16,000 training rows. It grows as about the cube root of their number.
# With more, the size of the file allows so few trees that the networks get most of the budget.
_MANY_CLASSES = 30
_EXACT = 1e-4  # of the target's standard deviation

# Gives each chooser's predictor, and outputs for the held-out rows that the chooser heeded.
_Learn = Callable[[Validation, Progress], Steps[list[tuple[Predictor, Array]]]]


def _fits_exactly(problem: Problem, predictor: Predictor) -> Steps[bool]:
    if problem.rows < predictor.parts[0].features.width + 5:
        return False
    outputs = yield from compute_outputs(predictor, problem.cells)
    return root_mean_square(outputs[:, 0] - predictor.target.scaled(problem.actual)) < _EXACT


def _exact_line(problem: Problem, folds: list[Fold] | None) -> Steps[Fit | None]:
    """The linear model, if it leaves nothing to improve on. A sample is tried first."""
    if isinstance(problem.target, Classification) or problem.width > MAX_FACTORED_WIDTH:
        return None
    sample = problem.at_most(2 * problem.width + 200)
    fit = yield from fit_linear(sample)
    if not (yield from _fits_exactly(sample, fit.predictor)):
        return None
    fit = yield from fit_linear(problem, folds or own_folds(problem))
    return fit if (yield from _fits_exactly(problem, fit.predictor)) else None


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
    if problem.rows < 6000:
        return problem.splitter.folds(5, random)
    return [problem.splitter.hold_out(min(0.12, MOST_HELD_ROWS / problem.rows), random)]


def _line_is_enough(line: Array, blend: Array, target: Array) -> bool:
    """Whether a line explains most of the target, and the blend gains next to nothing."""
    errors = np.square(line[:, 0] - target)
    gains = errors - np.square(blend[:, 0] - target)
    negligible = max(gains.std() / len(gains) ** 0.5, 0.02 * errors.mean())
    return bool(errors.mean() < 0.1 and gains.mean() < negligible)


def _budget(validation: Validation) -> float:
    return float(_NANOSECONDS * (validation.problem.rows / 16_000) ** 0.3)


def _trends(validation: Validation, line: Member, straight: Array) -> Steps[list[Array]]:
    """The line's outputs along its straight ramps alone, by each fold's fit and by the kept one."""
    choosers = {group.fold: at for at, group in enumerate(validation.groups)}
    found = []
    for chooser in (*choosers.values(), -1):
        trend = validation.problem.predictor(with_whole_trend(line.parts[chooser], straight, 0))
        found.append((yield from compute_outputs(trend, validation.problem.cells))[:, 0])
    return found


def _fit_members(validation: Validation, progress: Progress) -> Steps[tuple[list[Member], Array]]:
    """Also gives the line's straight ramps. Trees and networks fit what those leave."""
    budget = _budget(validation)
    every_row, width = validation, validation.problem.target.width
    if width > 1:
        # The line and the trees pay for each class in each row, and the networks far less.
        affordable = _MOST_CELLS // (len(validation.problem.cells) + 4 * width)
        validation = validation.at_most(affordable, keep_held=True)
    line = yield from within(fit_ridge(validation, 0.07 * budget), 0, 0.08)
    straight = np.arange(0)
    if isinstance(validation.problem.target, Regression):
        finding = straight_ramps(validation, line.parts[-1], line.unseen)
        straight = yield from within(finding, 0.08, 0.08)
    if len(straight):
        trends = yield from within(_trends(validation, line, straight), 0.08, 0.08)
        every_row = validation = validation.with_trends(trends)
    progress.stage = "Growing trees"
    trees, gains = yield from within(fit_trees(validation, 0.48 * budget), 0.08, 0.56)
    progress.stage = "Training networks"
    share = 0.7 if width > _MANY_CLASSES else 0.38
    training = fit_networks(every_row, share * budget, gains, progress)
    return [line, trees, (yield from within(training, 0.56, 1))], straight


def _blend(
    validation: Validation, members: list[Member], straight: Array, chooser: int
) -> Steps[tuple[Predictor, Array]]:
    """One chooser's predictor, and the outputs for the rows that it heeded."""
    problem, heeded = validation.problem, validation.heeded_by(chooser)
    outputs, target = [each.unseen[heeded] for each in members], validation.target[heeded]
    weights = yield from blend_weights(problem.loss, outputs, target)
    blend, line = blended(outputs, weights), members[0].parts[chooser]
    if isinstance(problem.target, Regression) and _line_is_enough(outputs[0], blend, target):
        every_ramp = np.arange(len(line.features.ramps.source))
        return without_floor(problem.predictor(unclipped(line, every_ramp))), outputs[0]
    pairs = zip(members, weights.tolist(), strict=True)
    parts = [replace(each.parts[chooser], weight=share) for each, share in pairs]
    if len(straight):
        parts[0] = with_whole_trend(line, straight, weights[0])
    return problem.predictor(*(each for each in parts if each.weight > 1e-6)), blend


def _blends(validation: Validation, progress: Progress) -> Steps[list[tuple[Predictor, Array]]]:
    members, straight = yield from _fit_members(validation, progress)
    progress.stage = "Blending"
    found = []
    for chooser in validation.choosers:
        blending = _blend(validation, members, straight, chooser)
        found.append((yield from within(blending, 1, 1)))
    return found


def _trees(validation: Validation, progress: Progress) -> Steps[list[tuple[Predictor, Array]]]:
    progress.stage = "Growing trees"
    trees, _ = yield from fit_trees(validation, 0.9 * _budget(validation))
    return [
        (validation.problem.predictor(trees.parts[each]), trees.unseen[validation.heeded_by(each)])
        for each in validation.choosers
    ]


def _fit_validated(
    whole: Problem, progress: Progress, folds: list[Fold] | None, learn: _Learn, size: int
) -> Steps[Fit]:
    """size is what a row costs, in cells."""
    tamed, notes = _tamed(whole)
    asked = Validation(tamed.with_target_scaled(), folds or _folds(whole))
    sample = asked.at_most(min(_MOST_ROWS, _MOST_CELLS // size))
    validation = yield from within(with_best_scales(sample), 0, 0.05)
    problem = validation.problem
    if problem.rows < whole.rows:
        notes += (f"Fitted on a random {problem.rows:,} of the {whole.rows:,} rows.",)
    rescaled = problem.target != sample.problem.target
    if rescaled:
        name = shorten(problem.target.name)
        notes += (f"{name} has a long tail, and validation chose to learn its logarithm.",)
    learned, predictors = (yield from within(learn(validation, progress), 0.05, 1)), []
    for chooser, (predictor, outputs) in zip(validation.choosers, learned, strict=True):
        target = predictor.target
        if isinstance(target, Regression) and rescaled:
            target = lifted(
                target, validation.target[validation.heeded_by(chooser)] - outputs[:, 0]
            )
        predictors.append(replace(predictor, target=target))
    trials = tuple(
        Trial(group.rows, asked.folds[group.fold][0], predictors[at])
        for at, group in enumerate(asked.groups)
    )
    return Fit(predictors[-1], problem.rows, trials, notes=notes)


def fit_auto(whole: Problem, progress: Progress, folds: list[Fold] | None) -> Steps[Fit]:
    progress.stage = "Fitting a linear model"
    if whole.rows < _LEAST_ROWS:
        return (yield from fit_linear(whole, folds or own_folds(whole)))
    if exact := (yield from within(_exact_line(whole, folds), 0, 0)):
        return exact
    return (yield from _fit_validated(whole, progress, folds, _blends, len(whole.cells) + 4))


def fit_trees_alone(whole: Problem, progress: Progress, folds: list[Fold] | None) -> Steps[Fit]:
    if whole.rows < _LEAST_ROWS:
        raise TabtrainError(
            f"Trees need at least {_LEAST_ROWS} training rows, and there are {whole.rows}. "
            "Add rows, or choose a linear model",
            Option("model", "linear"),
            ".",
        )
    size = len(whole.cells) + 4 * whole.target.width
    return (yield from _fit_validated(whole, progress, folds, _trees, size))
