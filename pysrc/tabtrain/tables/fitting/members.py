"""The three members of the default model. Each fits every fold, within a budget of work.

Budgets are nanoseconds in the browser, reckoned from shapes. No clock is ever read.
"""

import math
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.optimizers import Adam
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.splits import Fold
from tabtrain.tables.features.flexible import LEAST_ROWS, rich_features
from tabtrain.tables.features.plain import encode, standard_features
from tabtrain.tables.fitting.boosting import Booster, bin_features, plan_growth
from tabtrain.tables.fitting.linear import constant_outputs
from tabtrain.tables.fitting.network import batch_nanoseconds, build_training, stack_of
from tabtrain.tables.fitting.problem import Problem, Progress
from tabtrain.tables.fitting.solvers import as_stack, penalised, total_loss, whitener
from tabtrain.tables.predicting.predictor import Part
from tabtrain.tables.recipe import Network

_PENALTIES = (100, 10, 1, 0.1, 0.01)
_LAYERS = (64, 64)
_MOST_NETWORK_COLUMNS = 200


@dataclass(frozen=True, eq=False)
class Member:
    part: Part
    unseen: Array
    """Its outputs for the folds' held-out rows, fold after fold."""


def held_target(problem: Problem, folds: list[Fold]) -> Array:
    return np.concatenate([problem.scaled_target[held] for _, held in folds])


class _Best:
    """The best held-out loss so far. All folds stop together, so that none chooses for itself."""

    def __init__(self, target: Array) -> None:
        self._target, self._loss = target, math.inf
        self.at = 0
        self.outputs: Array = np.empty(0)

    def improves(self, outputs: list[Array], at: int) -> bool:
        joined = np.concatenate(outputs).astype(np.float64)
        loss = total_loss(joined, self._target)
        if improved := loss < self._loss:
            self._loss, self.at, self.outputs = loss, at, joined
        return improved


def fit_ridge(problem: Problem, folds: list[Fold], budget: float) -> Steps[Member]:
    """A linear or logistic model, with the penalty that suits the held-out rows best."""
    learning = standard_features(problem, "near", most_levels=300, least_gaps=LEAST_ROWS)
    features = yield from within(learning, 0, 0.05)
    matrix = yield from within(encode(features, problem.cells, np.float32), 0.05, 0.1)
    target, width = problem.scaled_target, problem.target.width
    cost = problem.rows * (features.width * (1 + width / 10) + 30 * width) + 150_000
    evaluations = int(np.clip(budget / cost / (len(_PENALTIES) * len(folds) + 1), 6, 40))
    precondition = yield from within(whitener(matrix), 0.1, 0.1)

    def solve(rows: Array | slice, start: Array, penalty: float) -> Steps[Array]:
        return penalised(matrix[rows], target[rows], start, penalty, evaluations, precondition)

    start = np.vstack([np.zeros((features.width, width)), constant_outputs(problem)])
    weights, best = [start] * len(folds), _Best(held_target(problem, folds))
    for at, penalty in enumerate(_PENALTIES):
        done, outputs = 0.1 + 0.8 * at / len(_PENALTIES), []
        for number, (fitted, held) in enumerate(folds):
            weights[number] = yield from within(solve(fitted, weights[number], penalty), done, done)
            outputs.append(matrix[held] @ weights[number][:-1] + weights[number][-1])
        if not best.improves(outputs, at):
            break
        start = np.mean(weights, axis=0)
    final = yield from within(solve(slice(None), start, _PENALTIES[best.at]), 0.9, 1)
    return Member(Part("linear", features, (as_stack(final),)), best.outputs)


def fit_trees(problem: Problem, folds: list[Fold], budget: float) -> Steps[tuple[Member, Array]]:
    """Also gives how much the trees gained from each row of cells."""
    encoded = yield from within(rich_features(problem, None), 0, 0.02)
    most_bins = min(max(problem.rows // 25, 24), 255 if encoded.features.width < 100 else 64)
    binned = yield from within(bin_features(encoded.matrix, most_bins), 0.02, 0.04)
    growth = plan_growth(len(folds[0][0]), binned, problem.target.width, budget / len(folds))
    target, start = problem.scaled_target, constant_outputs(problem)
    random = problem.random("trees")
    boosters = [Booster(binned, target, fold, start, growth, random) for fold in folds]
    best = _Best(held_target(problem, folds))
    for grown in range(1, growth.trees + 1):
        for booster in boosters:
            booster.grow()
            yield 0.04 + 0.96 * grown / growth.trees
        if grown % 5 == 0:
            best.improves([each.held_outputs for each in boosters], grown)
            if grown > best.at * 1.2 + 40:
                break
    part = Part("trees", encoded.features, tuple(each.trees(best.at) for each in boosters))
    gains = np.sum([each.gains for each in boosters], axis=0)
    count = len(problem.inputs) + len(encoded.features.calendar)
    return Member(part, best.outputs), np.bincount(encoded.sources, gains, count)


def _network_for(rows: int, inputs: int, outputs: int, budget: float) -> Network:
    batch_size = min(max(rows // 16, 32), 128 if rows < 30_000 else 256)
    batches = -(-rows // batch_size)
    cost = 1.1 * batches * batch_nanoseconds((inputs, *_LAYERS, outputs), batch_size)
    enough = max(300 // batches, min(rows // 10, 60))
    epochs, rate = int(np.clip(budget / cost, 2, min(enough, 100))), 0.02 if rows < 4000 else 0.012
    return Network(
        _LAYERS,
        learning_rate=rate,
        epochs=epochs,
        batch_size=batch_size,
        weight_decay=min(3 / (rate * epochs * batches), 1),  # the same pull over any length of run
        cosine_decay=True,
    )


def fit_networks(
    problem: Problem, folds: list[Fold], budget: float, gains: Array, progress: Progress
) -> Steps[Member]:
    """A network is easily distracted, so columns that the trees ignored start quieter."""
    used = np.zeros(len(gains), bool)
    used[np.argsort(-gains, kind="stable")[:_MOST_NETWORK_COLUMNS]] = True
    numbers = sum(not each.is_category for each in problem.inputs)
    pieces = min(int(problem.rows**0.5 / 8), 16, 128 // max(numbers, 1))
    encoded = yield from within(rich_features(problem, pieces, used), 0, 0.03)
    features, matrix, target = encoded.features, encoded.matrix, problem.scaled_target
    loudness = (gains / (gains[used].mean() + 1e-300) + 0.02) ** min(problem.rows / 4000, 0.25)
    loudness = loudness[encoded.sources].astype(np.float32)
    matrix *= loudness
    shape = len(folds[0][0]), features.width, problem.target.width
    network = _network_for(*shape, budget / len(folds))
    trainings = []
    for number, (fitted, _) in enumerate(folds):
        seed = problem.seed * len(folds) + number
        training = build_training(problem, network, (matrix[fitted], target[fitted]), None, seed)
        assert isinstance(training.model.optimizer, Adam)
        training.model.optimizer.beta_2 = 0.95  # a short memory suits a short run
        trainings.append(training)
        yield 0.03

    def part() -> Part:
        stacks = tuple(stack_of(each.model) for each in trainings)
        for stack in stacks:
            stack.layers[0].kernel[...] *= loudness[:, None]
        return Part("networks", features, stacks)

    progress.training, progress.snapshot = trainings[0], lambda: problem.predictor(part())
    best, kept, epochs = _Best(held_target(problem, folds)), part(), trainings[0].epochs
    for epoch in range(epochs):
        outputs = []
        for training, (_, held) in zip(trainings, folds, strict=True):
            for _ in range(training.batches_per_epoch):
                training.advance(1)
                yield 0.03 + 0.97 * epoch / epochs
            outputs.append(stack_of(training.model).outputs(matrix[held].T))
        if best.improves(outputs, epoch):
            kept = part()
    return Member(kept, best.outputs)
