"""The default model: a linear model, boosted trees and networks, blended by held-out rows."""

from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.splits import Fold
from tabtrain.tables.features.table_cells import compute_outputs
from tabtrain.tables.fitting.blending import blend_weights, blended
from tabtrain.tables.fitting.linear import fit_linear, own_folds, without_floor
from tabtrain.tables.fitting.members import Member, fit_networks, fit_ridge, fit_trees
from tabtrain.tables.fitting.problem import Fit, Problem, Progress, Trial, root_mean_square
from tabtrain.tables.fitting.solvers import MAX_FACTORED_WIDTH
from tabtrain.tables.fitting.validation import Group, Validation, group_folds
from tabtrain.tables.predicting.predictor import Part, Predictor
from tabtrain.tables.predicting.tasks import Classification, Regression

_LEAST_ROWS = 10
_MOST_ROWS = 200_000
_MOST_HELD_ROWS = 10_000
_MOST_CELLS = 8_000_000
_NANOSECONDS = 8e9  # for 16,000 training rows. It grows as about the cube root of their number.
_EXACT = 1e-4  # of the target's standard deviation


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
    return [problem.splitter.hold_out(min(0.12, _MOST_HELD_ROWS / problem.rows), random)]


def _line_is_enough(line: Array, blend: Array, target: Array) -> bool:
    """Whether a line explains most of the target, and the blend gains no more than chance would."""
    errors = np.square(line[:, 0] - target)
    gains = errors - np.square(blend[:, 0] - target)
    return bool(errors.mean() < 0.1 and gains.mean() < gains.std() / len(gains) ** 0.5)


def _extrapolating(line: Part) -> Part:
    ramps = line.features.ramps
    reach = np.where(ramps.low < ramps.high, 1e100, 0)
    features = replace(line.features, ramps=replace(ramps, low=-reach, high=reach))
    return replace(line, features=features)


def _affordable(
    whole: Problem, folds: list[Fold], groups: list[Group]
) -> tuple[Problem, list[Fold], list[Group]]:
    """As much of a table as the budget allows, with the folds' and groups' positions in it."""
    size = len(whole.cells) + 4 * whole.target.width
    kept = np.zeros(whole.rows, bool)
    kept[whole.sample(min(_MOST_ROWS, _MOST_CELLS // size))] = True
    for rows in (*(fitted for fitted, _ in folds), *(each.rows for each in groups)):
        kept[rows[:1]] |= not kept[rows].any()  # none may come out empty
    places = np.cumsum(kept) - 1
    stride = sum(np.count_nonzero(kept[held]) for _, held in folds) // _MOST_HELD_ROWS + 1
    groups = [Group(each.fold, places[each.rows[kept[each.rows]]][::stride]) for each in groups]
    folds = [
        (places[fitted[kept[fitted]]], np.concatenate([e.rows for e in groups if e.fold == at]))
        for at, (fitted, _) in enumerate(folds)
    ]
    return whole.take(np.flatnonzero(kept)), folds, groups


def _fit_members(validation: Validation, progress: Progress) -> Steps[list[Member]]:
    budget = _NANOSECONDS * (validation.problem.rows / 16_000) ** 0.3
    line = yield from within(fit_ridge(validation, 0.07 * budget), 0, 0.08)
    progress.stage = "Growing trees"
    trees, gains = yield from within(fit_trees(validation, 0.48 * budget), 0.08, 0.56)
    progress.stage = "Training networks"
    training = fit_networks(validation, 0.38 * budget, gains, progress)
    return [line, trees, (yield from within(training, 0.56, 1))]


def _blend(validation: Validation, members: list[Member], chooser: int) -> Steps[Predictor]:
    problem, heeded = validation.problem, validation.heeded_by(chooser)
    outputs, target = [each.unseen[heeded] for each in members], validation.target[heeded]
    weights = yield from blend_weights(problem.loss, outputs, target)
    blend = blended(outputs, weights)
    if isinstance(problem.target, Regression) and _line_is_enough(outputs[0], blend, target):
        line = _extrapolating(members[0].parts[chooser])
        return without_floor(problem.predictor(line))
    pairs = zip(members, weights.tolist(), strict=True)
    parts = [replace(each.parts[chooser], weight=share) for each, share in pairs if share > 1e-6]
    return problem.predictor(*parts)


def fit_auto(whole: Problem, progress: Progress, folds: list[Fold] | None) -> Steps[Fit]:
    progress.stage = "Fitting a linear model"
    if whole.rows < _LEAST_ROWS:
        return (yield from fit_linear(whole, folds or own_folds(whole)))
    if exact := (yield from within(_exact_line(whole, folds), 0, 0)):
        return exact
    folds = folds or _folds(whole)
    groups = group_folds(folds, whole.splitter)
    sample, sampled_folds, sampled_groups = _affordable(whole, folds, groups)
    problem, notes = _tamed(sample)
    if problem.rows < whole.rows:
        notes += (f"Fitted on a random {problem.rows:,} of the {whole.rows:,} rows.",)
    validation = Validation(problem.with_target_scaled(), sampled_folds, sampled_groups)
    members = yield from within(_fit_members(validation, progress), 0, 0.98)
    progress.stage = "Blending"
    trials = []
    for at, group in enumerate(groups):
        predictor = yield from within(_blend(validation, members, at), 0.98, 0.98)
        trials.append(Trial(group.rows, folds[group.fold][0], predictor))
    predictor = yield from within(_blend(validation, members, -1), 0.98, 1)
    return Fit(predictor, problem.rows, tuple(trials), notes=notes)
