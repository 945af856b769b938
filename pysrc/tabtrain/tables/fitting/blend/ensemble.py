"""The default model: an ensemble of a linear model, gradient-boosted trees and an MLP."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.parallel import parallel_map
from tabtrain.stats.clipping import winsorizing_limits
from tabtrain.stats.glm import MAX_FACTORED_WIDTH
from tabtrain.stats.moments import root_mean_square
from tabtrain.stats.splits import Fold
from tabtrain.stats.targets import Classification, Regression, Target
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.fitting.blend.log_transforms import choose_log_transforms, with_smearing
from tabtrain.tables.fitting.blend.networks import Mlp, MlpData, fit_mlp, refit_mlp
from tabtrain.tables.fitting.blend.ridge import Ridge
from tabtrain.tables.fitting.blend.trees import (
    BoostedTrees,
    TreeData,
    fit_quick_trees,
    fit_trees,
    refit_trees,
)
from tabtrain.tables.fitting.blend.weights import blend_weights, blended
from tabtrain.tables.fitting.extrapolation import linear_ramps, unclipped, with_whole_trend
from tabtrain.tables.fitting.linear import fit_linear, without_floor
from tabtrain.tables.fitting.results import Fit
from tabtrain.tables.predicting.batches import compute_outputs
from tabtrain.tables.predicting.predictor import Member, Predictor

LEAST_ROWS = 10
_LEAST_TREE_ROWS = 4  # a fold of a table that has enough rows may have fewer
_MOST_ROWS = 200_000
_MOST_CELLS = 8_000_000
_EXACT = 1e-4  # of the target's standard deviation
_OUTLIER_SPANS = 20  # beyond the usual range; a real tail hardly reaches so far, and a typo does
_VALIDATION_SHARE, _MOST_VALIDATION_ROWS = 0.125, 5000
_LINE_FOLDS, _MOST_CROSS_VALIDATED = 4, 4000
# With fewer rows, the validation rows are too many to do without, so the members learn them too.
_FEW_ROWS = 1200
# With more, the size of the file allows so few trees that the network gets most of the budget.
_MANY_CLASSES = 30
# Shares of the budget. The line's is for one of its solutions.
_LINE_SHARE, _TREES_SHARE, _MLP_SHARE, _MANY_CLASSES_MLP_SHARE = 0.005, 0.37, 0.35, 0.7
_TREES_ALONE_SHARE = 0.9
# These find the columns that matter, for the network.
_screening_trees = partial(fit_quick_trees, trees=20, depth=4, rate=0.3)
_SCREENED_ROWS = 5000
# A line stands alone if it leaves this share of the variance, and the blend removes no more than
# this share of that.
_MOST_UNEXPLAINED, _NEGLIGIBLE_GAIN = 0.1, 0.02


@dataclass(frozen=True, eq=False)
class LinearMember:
    member: Member
    penalty: float
    linear_ramps: Array
    """The ramps along which it goes on beyond the data. The other members fit what those leave."""

    @property
    def trend(self) -> Member:
        return with_whole_trend(self.member, self.linear_ramps, 0)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Trees alone have neither a line nor a network."""

    target: Target
    line: LinearMember | None
    boosted: Sequence[BoostedTrees]
    mlps: Sequence[Mlp]

    @staticmethod
    def of(
        target: Target, line: LinearMember | None, others: Sequence[BoostedTrees | Mlp]
    ) -> "Ensemble":
        boosted = [each for each in others if isinstance(each, BoostedTrees)]
        return Ensemble(target, line, boosted, [each for each in others if isinstance(each, Mlp)])

    @property
    def members(self) -> list[Member]:
        """The line, then all the trees as one member, then all the networks as one."""
        members = [unclipped(self.line.member, self.line.linear_ramps)] if self.line else []
        for own in filter(None, ([e.member for e in self.boosted], [e.member for e in self.mlps])):
            members.append(replace(own[0], learners=tuple(each.learners[0] for each in own)))
        return members

    def outputs(self, problem: Problem, cells: Array) -> Steps[list[Array]]:
        """Each member's, with the trend."""
        found = []
        for member in self.members:
            found.append((yield from compute_outputs(problem.predictor(member), cells)))
        if self.line and len(self.line.linear_ramps):
            trend = yield from compute_outputs(problem.predictor(self.line.trend), cells)
            found[1:] = [each + trend for each in found[1:]]
        return found


@dataclass(frozen=True, eq=False, kw_only=True)
class EnsembleFit(Fit):
    ensemble: Ensemble
    """From which a model of more rows can go on."""


def _fits_exactly(problem: Problem, predictor: Predictor) -> Steps[bool]:
    if problem.rows < predictor.members[0].features.width + 5:
        return False
    outputs = yield from compute_outputs(predictor, problem.cells)
    return root_mean_square(outputs[:, 0] - predictor.target.scaled(problem.actual)) < _EXACT


def linear_fallback(problem: Problem, trees_alone: bool) -> Steps[Fit | None]:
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


def winsorize_target(problem: Problem) -> tuple[Problem, tuple[str, ...]]:
    """With targets pulled in that lie so far out that squared error would see nothing else."""
    if isinstance(problem.target, Classification) or problem.target.log:
        return problem, ()
    low, high = winsorizing_limits(problem.actual, problem.rows // 500 + 1)
    fence = _OUTLIER_SPANS * (high - low)
    is_outlier = (problem.actual < low - fence) | (problem.actual > high + fence)
    if low == high or not is_outlier.any():
        return problem, ()
    note = (
        f"{np.count_nonzero(is_outlier):,} extreme value(s) of the target, such as "
        f"{problem.actual[is_outlier][0]:g}, trained as the nearest usual value. Check them."
    )
    actual = np.where(is_outlier, problem.actual.clip(low, high), problem.actual)
    return replace(problem, actual=actual), (note,)


def subsample(problem: Problem, by_class: bool = False) -> Problem:
    """The line and the trees pay for each class in each row, and the network far less."""
    size = len(problem.cells) + 4 * (problem.target.width if by_class else 1)
    return problem.at_most(min(_MOST_ROWS, _MOST_CELLS // size))


def detrended(problem: Problem, line: LinearMember | None) -> Steps[Problem]:
    if not (line and len(line.linear_ramps)):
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


def _fit_line(
    problem: Problem, folds: list[Fold], budget: float
) -> Steps[tuple[LinearMember, Array]]:
    ridge = yield from Ridge.of(problem, _LINE_SHARE * budget)
    penalty, out_of_fold = yield from ridge.cross_validate(folds)
    member, linear = (yield from ridge.member(penalty)), np.arange(0)
    if isinstance(problem.target, Regression):
        linear = yield from linear_ramps(problem, member, out_of_fold)
    return LinearMember(member, penalty, linear), out_of_fold


@staged
def _fit_member(
    training: Problem, validation: Problem, budget: float, task: tuple[str, float]
) -> Steps[tuple[BoostedTrees | Mlp, Array]]:
    """task is the kind of member, and its share of the budget."""
    kind, budget = task[0], budget * task[1]
    if kind == "trees":
        binned = yield from TreeData.of(subsample(training, by_class=True))
        return (yield from stage("Growing trees", 1, fit_trees(binned, validation, budget)))
    # The network's own few trees rank the columns, so that it need not wait for the others.
    screening = yield from _screening_trees(training.at_most(_SCREENED_ROWS))
    data = yield from MlpData.of(training, screening.gains)
    return (yield from stage("Training the network", 1, fit_mlp(data, validation, budget)))


def _line_is_enough(line: Array, blend: Array, target: Array) -> bool:
    """Whether a line explains most of the target, and the blend gains next to nothing."""
    errors = np.square(line[:, 0] - target)
    gains = errors - np.square(blend[:, 0] - target)
    negligible = max(gains.std() / len(gains) ** 0.5, _NEGLIGIBLE_GAIN * errors.mean())
    return bool(errors.mean() < _MOST_UNEXPLAINED and gains.mean() < negligible)


def blend(
    problem: Problem, ensemble: Ensemble, outputs: list[Array], rows: Array
) -> Steps[tuple[Predictor, Array]]:
    """outputs are each member's, for rows that it did not learn from. Also gives the blend's."""
    line, members, target = ensemble.line, ensemble.members, problem.scaled_target[rows]
    if line is None:
        return problem.predictor(*members), outputs[0]
    weights = yield from blend_weights(problem.loss, outputs, target)
    mixed = blended(outputs, weights)
    if isinstance(problem.target, Regression) and _line_is_enough(outputs[0], mixed, target):
        every_ramp = np.arange(len(line.member.features.ramps.source))
        return without_floor(problem.predictor(unclipped(line.member, every_ramp))), outputs[0]
    members = [replace(e, weight=share) for e, share in zip(members, weights.tolist(), strict=True)]
    if len(line.linear_ramps):
        members[0] = with_whole_trend(line.member, line.linear_ramps, weights[0])
    return problem.predictor(*(each for each in members if each.weight > 1e-6)), mixed


def _refit_member(
    binned: TreeData, data: MlpData | None, has_drift: bool, seeded: tuple[int, BoostedTrees | Mlp]
) -> Steps[BoostedTrees | Mlp]:
    seed, member = seeded
    if isinstance(member, BoostedTrees):
        return refit_trees(binned, member, new_splits=has_drift)
    assert data is not None
    return refit_mlp(data, member, seed, for_longer=has_drift)


@staged
def refit_members(
    problem: Problem, ensemble: Ensemble, budget: float, has_drift: bool = False
) -> Steps[Ensemble]:
    """The trees and networks, gone on to learn all of a detrended problem's rows."""
    binned, data = (yield from TreeData.of(subsample(problem, by_class=True))), None
    if ensemble.mlps:
        gains = np.mean([each.gains / (each.gains.sum() or 1) for each in ensemble.boosted], axis=0)
        data = yield from MlpData.of(problem, gains)
    members = [*enumerate(ensemble.boosted), *enumerate(ensemble.mlps, problem.seed)]
    refitting = parallel_map(partial(_refit_member, binned, data, has_drift), members, budget / 5)
    refitted = yield from stage("Refitting", 1, refitting)
    return Ensemble.of(ensemble.target, ensemble.line, refitted)


@staged
def fit_ensemble(whole: Problem, budget: float, trees_alone: bool) -> Steps[Fit]:
    if fit := (yield from linear_fallback(whole, trees_alone)):
        return fit
    problem = subsample(winsorize_target(whole)[0]).with_target_scaled()
    problem = yield from stage("Choosing scales", 0.05, choose_log_transforms(problem))
    folds, (train, held) = _inner_folds(problem)
    line, outputs, shares = None, [], [("trees", _TREES_ALONE_SHARE)]
    if not trees_alone:
        fitting = _fit_line(problem, folds, budget)
        line, out_of_fold = yield from stage("Fitting the line", 0.05, fitting)
        problem = yield from detrended(problem, line)
        outputs.append(out_of_fold[held])
        mlp_share = _MANY_CLASSES_MLP_SHARE if problem.target.width > _MANY_CLASSES else _MLP_SHARE
        shares = [("trees", _TREES_SHARE), ("mlp", mlp_share)]
    fit_member = partial(_fit_member, problem.take(train), problem.take(held), budget)
    fits = yield from stage("Fitting the members", 0.9, parallel_map(fit_member, shares, budget))
    trend = 0 if problem.offsets is None else problem.offsets[held, None]
    outputs += [each + trend for _, each in fits]
    ensemble = Ensemble.of(problem.target, line, [each for each, _ in fits])
    if problem.splitter.by_time or problem.rows < _FEW_ROWS:
        ensemble = yield from refit_members(problem, ensemble, budget)
    predictor, mixed = yield from blend(problem, ensemble, outputs, held)
    if isinstance(target := predictor.target, Regression) and target.log > whole.learns_logarithm:
        errors = problem.scaled_target[held] - mixed[:, 0]
        errors -= errors.mean()  # the mean of so few is mostly chance
        predictor = replace(predictor, target=with_smearing(target, errors))
    return EnsembleFit(predictor, problem.rows, ensemble=ensemble)
