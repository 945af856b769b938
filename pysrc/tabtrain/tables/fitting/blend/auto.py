"""The default model: a linear model, boosted trees and a network, blended by validation rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.parallel import parallel_map
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.evaluation.splits import Fold
from tabtrain.tables.features.table_cells import compute_outputs
from tabtrain.tables.fitting.blend.networks import Net, NetData, fit_net, refit_net
from tabtrain.tables.fitting.blend.ridge import Ridge
from tabtrain.tables.fitting.blend.scales import lifted, with_best_scales
from tabtrain.tables.fitting.blend.trees import (
    Forest,
    Sketch,
    TreeData,
    fit_sketch,
    fit_trees,
    refit_trees,
)
from tabtrain.tables.fitting.blend.weights import blend_weights, blended
from tabtrain.tables.fitting.extrapolation import straight_ramps, unclipped, with_whole_trend
from tabtrain.tables.fitting.linear import fit_linear, without_floor
from tabtrain.tables.fitting.problem import Fit, Problem, root_mean_square
from tabtrain.tables.fitting.solvers import MAX_FACTORED_WIDTH
from tabtrain.tables.predicting.predictor import Part, Predictor
from tabtrain.tables.predicting.tasks import Classification, Regression, Target

LEAST_ROWS = 10
_LEAST_TREE_ROWS = 4  # a fold of a table that has enough rows may have fewer
_MOST_ROWS = 200_000
_MOST_CELLS = 8_000_000
_EXACT = 1e-4  # of the target's standard deviation
_VALIDATION_SHARE, _MOST_VALIDATION_ROWS = 0.125, 5000
_LINE_FOLDS, _MOST_CROSS_VALIDATED = 4, 4000
# With fewer rows, the validation rows are too many to do without, so the members learn them too.
_FEW_ROWS = 1200
# With more, the size of the file allows so few trees that the network gets most of the budget.
_MANY_CLASSES = 30
# Shares of the budget. The line's is for one of its solutions.
_LINE_SHARE, _TREES_SHARE, _NET_SHARE, _MANY_CLASSES_NET_SHARE = 0.005, 0.37, 0.35, 0.7
_TREES_ALONE_SHARE = 0.9
_SCOUTS = Sketch(trees=20, depth=4, rate=0.3)  # find the columns that matter, for the network
_SCOUTED_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Line:
    part: Part
    penalty: float
    straight: Array
    """The ramps along which it goes on beyond the data. The other members fit what those leave."""

    @property
    def trend(self) -> Part:
        return with_whole_trend(self.part, self.straight, 0)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Trees alone have neither a line nor a network."""

    target: Target
    line: Line | None
    forests: Sequence[Forest]
    nets: Sequence[Net]

    @property
    def parts(self) -> list[Part]:
        """One for each member. Its learners share their features."""
        parts = [unclipped(self.line.part, self.line.straight)] if self.line else []
        for own in filter(None, ([e.part for e in self.forests], [e.part for e in self.nets])):
            parts.append(replace(own[0], learners=tuple(each.learners[0] for each in own)))
        return parts

    def outputs(self, problem: Problem, cells: Array) -> Steps[list[Array]]:
        """Each member's, with the trend."""
        found = []
        for part in self.parts:
            found.append((yield from compute_outputs(problem.predictor(part), cells)))
        if self.line and len(self.line.straight):
            trend = yield from compute_outputs(problem.predictor(self.line.trend), cells)
            found[1:] = [each + trend for each in found[1:]]
        return found


def _fits_exactly(problem: Problem, predictor: Predictor) -> Steps[bool]:
    if problem.rows < predictor.parts[0].features.width + 5:
        return False
    outputs = yield from compute_outputs(predictor, problem.cells)
    return root_mean_square(outputs[:, 0] - predictor.target.scaled(problem.actual)) < _EXACT


def plain_line(problem: Problem, trees_alone: bool) -> Steps[Fit | None]:
    """The linear model, if there are too few rows for more, or if it leaves nothing to improve."""
    if problem.rows < (_LEAST_TREE_ROWS if trees_alone else LEAST_ROWS):
        return (yield from fit_linear(problem))
    if trees_alone or isinstance(problem.target, Classification):
        return None
    if problem.width > MAX_FACTORED_WIDTH:
        return None
    for some in (problem.at_most(2 * problem.width + 200), problem):
        fit = yield from fit_linear(some)
        if not (yield from _fits_exactly(some, fit.predictor)):
            return None
    return fit


def tamed(problem: Problem) -> tuple[Problem, tuple[str, ...]]:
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


def affordable(problem: Problem, by_class: bool = False) -> Problem:
    """The line and the trees pay for each class in each row, and the network far less."""
    size = len(problem.cells) + 4 * (problem.target.width if by_class else 1)
    return problem.at_most(min(_MOST_ROWS, _MOST_CELLS // size))


def detrended(problem: Problem, line: Line | None) -> Steps[Problem]:
    if not (line and len(line.straight)):
        return problem
    outputs = yield from compute_outputs(problem.predictor(line.trend), problem.cells)
    return replace(problem, offsets=outputs[:, 0])


def _inner_folds(problem: Problem) -> tuple[list[Fold], Fold]:
    """Those of the line, and one for the other members, whose held rows are among the line's."""
    splitter, random = problem.splitter, problem.random("validation")
    share = min(_VALIDATION_SHARE, _MOST_VALIDATION_ROWS / problem.rows)
    folds = splitter.folds(_LINE_FOLDS, random) if problem.rows < _MOST_CROSS_VALIDATED else []
    if splitter.by_time and splitter.keys is not None and folds:
        return folds, folds[-1]
    fold = splitter.hold_out(share, random)
    if not len(fold[1]):  # every row is the last of its class
        fold = np.arange(1, problem.rows), np.arange(1)
    return folds or [fold], fold


def _fit_line(problem: Problem, folds: list[Fold], budget: float) -> Steps[tuple[Line, Array]]:
    ridge = yield from Ridge.of(problem, _LINE_SHARE * budget)
    penalty, unseen = yield from ridge.cross_validate(folds)
    part, straight = (yield from ridge.part(penalty)), np.arange(0)
    if isinstance(problem.target, Regression):
        straight = yield from straight_ramps(problem, part, unseen)
    return Line(part, penalty, straight), unseen


@staged
def _fit_forest(training: Problem, validation: Problem, budget: float) -> Steps[Any]:
    data = yield from TreeData.of(affordable(training, by_class=True))
    return (yield from stage("Growing trees", 1, fit_trees(data, validation, budget)))


@staged
def _fit_net(training: Problem, validation: Problem, budget: float) -> Steps[Any]:
    """Its own few trees rank the columns, so that it need not wait for the others."""
    scouted = yield from TreeData.of(training.at_most(_SCOUTED_ROWS))
    scouts = yield from fit_sketch(scouted, _SCOUTS)
    data = yield from NetData.of(training, scouts.gains)
    return (yield from stage("Training the network", 1, fit_net(data, validation, budget)))


def _call(shared: tuple[Any, ...], task: tuple[Callable[..., Steps[Any]], Any]) -> Steps[Any]:
    return task[0](*shared, task[1])


def _line_is_enough(line: Array, blend: Array, target: Array) -> bool:
    """Whether a line explains most of the target, and the blend gains next to nothing."""
    errors = np.square(line[:, 0] - target)
    gains = errors - np.square(blend[:, 0] - target)
    negligible = max(gains.std() / len(gains) ** 0.5, 0.02 * errors.mean())
    return bool(errors.mean() < 0.1 and gains.mean() < negligible)


def blend(
    problem: Problem, ensemble: Ensemble, outputs: list[Array], rows: Array
) -> Steps[tuple[Predictor, Array]]:
    """outputs are each member's, for rows that it did not learn from. Also gives the blend's."""
    line, parts, target = ensemble.line, ensemble.parts, problem.scaled_target[rows]
    if line is None:
        return problem.predictor(*parts), outputs[0]
    weights = yield from blend_weights(problem.loss, outputs, target)
    mixed = blended(outputs, weights)
    if isinstance(problem.target, Regression) and _line_is_enough(outputs[0], mixed, target):
        every_ramp = np.arange(len(line.part.features.ramps.source))
        return without_floor(problem.predictor(unclipped(line.part, every_ramp))), outputs[0]
    parts = [replace(e, weight=share) for e, share in zip(parts, weights.tolist(), strict=True)]
    if len(line.straight):
        parts[0] = with_whole_trend(line.part, line.straight, weights[0])
    return problem.predictor(*(each for each in parts if each.weight > 1e-6)), mixed


def _refit_forest(trees: TreeData, nets: Any, afresh: bool, forest: Forest) -> Steps[Any]:
    return refit_trees(trees, forest, afresh)


def _refit_net(trees: TreeData, nets: NetData, afresh: bool, numbered: Any) -> Steps[Any]:
    return refit_net(nets, numbered[1], nets.problem.seed + numbered[0], afresh)


@staged
def refit_members(
    problem: Problem, ensemble: Ensemble, budget: float, afresh: bool = False
) -> Steps[Ensemble]:
    """The trees and networks, gone on to learn all of a detrended problem's rows."""
    trees, nets = (yield from TreeData.of(affordable(problem, by_class=True))), None
    if ensemble.nets:
        gains = np.mean([each.gains / (each.gains.sum() or 1) for each in ensemble.forests], axis=0)
        nets = yield from NetData.of(problem, gains)
    tasks: list[Any] = [(_refit_forest, each) for each in ensemble.forests]
    tasks += [(_refit_net, each) for each in enumerate(ensemble.nets)]
    refitting = parallel_map(partial(_call, (trees, nets, afresh)), tasks, budget / 5)
    found = yield from stage("Refitting", 1, refitting)
    count = len(ensemble.forests)
    return replace(ensemble, forests=found[:count], nets=found[count:])


@staged
def fit_ensemble(whole: Problem, budget: float, trees_alone: bool) -> Steps[Fit]:
    if fit := (yield from plain_line(whole, trees_alone)):
        return fit
    problem = affordable(tamed(whole)[0]).with_target_scaled()
    problem = yield from stage("Choosing scales", 0.05, with_best_scales(problem))
    (folds, (fitted, held)), line, outputs = _inner_folds(problem), None, []
    tasks = [(_fit_forest, budget * (_TREES_ALONE_SHARE if trees_alone else _TREES_SHARE))]
    if not trees_alone:
        line, unseen = yield from stage("Fitting the line", 0.05, _fit_line(problem, folds, budget))
        problem = yield from detrended(problem, line)
        outputs.append(unseen[held])
        share = _MANY_CLASSES_NET_SHARE if problem.target.width > _MANY_CLASSES else _NET_SHARE
        tasks.append((_fit_net, budget * share))
    shared = problem.take(fitted), problem.take(held)
    members = yield from stage(
        "Fitting the members", 0.9, parallel_map(partial(_call, shared), tasks, budget)
    )
    trend = 0 if problem.offsets is None else problem.offsets[held, None]
    outputs += [each + trend for _, each in members]
    ensemble = Ensemble(problem.target, line, [members[0][0]], [each for each, _ in members[1:]])
    tried = ensemble
    if problem.splitter.by_time or problem.rows < _FEW_ROWS:
        tried = yield from refit_members(problem, ensemble, budget)
    predictor, mixed = yield from blend(problem, tried, outputs, held)
    if (
        isinstance(predictor.target, Regression)
        and problem.learns_logarithm > whole.learns_logarithm
    ):
        errors = problem.scaled_target[held] - mixed[:, 0]
        # The mean of so few errors is mostly chance.
        predictor = replace(predictor, target=lifted(predictor.target, errors - errors.mean()))
    return Fit(predictor, problem.rows, ensemble=tried)
