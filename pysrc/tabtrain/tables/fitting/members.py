"""The three members of the default model. Each fits every fold, within a budget of work.

Budgets are nanoseconds in the browser, reckoned from shapes. No clock is ever read.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.optimizers import Adam
from tabtrain.core.training import Training
from tabtrain.steps import Steps, within
from tabtrain.tables.features.matrices import (
    Encoded,
    encode,
    encode_for_networks,
    encode_for_trees,
    standard_features,
)
from tabtrain.tables.features.sources import LEAST_ROWS, Standard
from tabtrain.tables.fitting.boosting import Booster, bin_features, plan_growth
from tabtrain.tables.fitting.network import (
    batch_nanoseconds,
    build_training,
    load_stack,
    run_training,
    stack_of,
)
from tabtrain.tables.fitting.problem import Progress
from tabtrain.tables.fitting.solvers import as_stack, penalised, whitener
from tabtrain.tables.fitting.validation import Best, Validation
from tabtrain.tables.predicting.learners import Stack
from tabtrain.tables.predicting.predictor import Part
from tabtrain.tables.recipe import Network

_PENALTIES = (100, 10, 1, 0.1, 0.01)
_LAYERS = (64, 64)
_MOST_NETWORK_COLUMNS = 200
# Where no fold fitted some rows, a learner goes on with all rows for this much of its run again.
_FURTHER = 0.15
# Trees whose rates add up to this learn about 85% of whatever is new in those rows.
_FRESH_STEPS = 2


@dataclass(frozen=True, eq=False)
class Member:
    parts: list[Part]
    """One for each chooser. The last has learned from every row."""
    unseen: Array
    """The outputs of each group's part for that group's rows."""


@dataclass(frozen=True)
class Sketch:
    """A few trees of a fixed size, whatever the budget."""

    trees: int
    depth: int
    rate: float


def _encoded_folds(validation: Validation, encoded: Encoded) -> Steps[list[Encoded]]:
    found = []
    for fitted, _ in validation.folds:
        found.append((yield from encoded.for_rows(validation.problem, fitted)))
    return found


def fit_ridge(validation: Validation, budget: float) -> Steps[Member]:
    """A linear or logistic model, with the penalty that suits the held-out rows best."""
    problem, folds = validation.problem, validation.folds
    # An output that is a logarithm would turn a stray input into a vast prediction.
    how = Standard(
        "range" if problem.learns_logarithm else "near", least_gaps=LEAST_ROWS, most_levels=300
    )
    features = yield from within(standard_features(problem, how), 0, 0.05)
    matrix = yield from within(encode(features, problem.cells, np.float32), 0.05, 0.1)
    loss, target, width = problem.loss, problem.scaled_target, problem.target.width
    cost = problem.rows * (features.width * (1 + width / 10) + 30 * width) + 150_000
    evaluations = int(np.clip(budget / cost / (len(_PENALTIES) * len(folds) + 1), 6, 40))
    precondition = yield from within(whitener(matrix), 0.1, 0.1)

    def solve(rows: Array | slice, start: Array, penalty: float) -> Steps[Array]:
        return penalised(
            loss, matrix[rows], target[rows], start, penalty, evaluations, precondition
        )

    flat = np.zeros((features.width, width))
    weights = [np.vstack([flat, loss.constant(target[fitted])]) for fitted, _ in folds]
    best, path = Best(validation), []
    for at, penalty in enumerate(_PENALTIES):
        done, outputs = 0.1 + 0.8 * at / len(_PENALTIES), []
        for number, (fitted, held) in enumerate(folds):
            weights[number] = yield from within(solve(fitted, weights[number], penalty), done, done)
            outputs.append(matrix[held] @ weights[number][:-1] + weights[number][-1])
        path.append(list(weights))
        if not best.consider(outputs, at):
            break
    start = np.mean(path[best.at[-1]], axis=0)
    final = yield from within(solve(slice(None), start, _PENALTIES[best.at[-1]]), 0.9, 1)
    chosen = [path[best.at[at]][group.fold] for at, group in enumerate(validation.groups)]
    parts = [Part("linear", features, (as_stack(each),)) for each in (*chosen, final)]
    return Member(parts, best.outputs)


def fit_trees(
    validation: Validation, budget: float, sketch: Sketch | None = None
) -> Steps[tuple[Member, Array]]:
    """Also gives how much the trees gained from each row of cells."""
    problem, folds = validation.problem, validation.folds
    encoded = yield from within(encode_for_trees(problem), 0, 0.02)
    by_fold = yield from within(_encoded_folds(validation, encoded), 0.02, 0.02)
    features, loss = encoded.features, problem.loss
    most_bins = min(max(problem.rows // 25, 24), 255 if features.width < 100 else 64)
    binned = yield from within(bin_features(encoded.matrix, most_bins), 0.02, 0.04)
    rows = len(folds[validation.fullest][0])
    growth = plan_growth(rows, binned, problem.target.width, budget / len(folds))
    if sketch:
        growth = replace(growth, trees=sketch.trees, depth=sketch.depth, rate=sketch.rate)
    random, first_average = problem.random("trees"), replace(features, lookups=()).width
    boosters = []
    for number, fold in enumerate(folds):
        own = binned.with_columns(by_fold[number].matrix, first_average)
        boosters.append(Booster(own, loss, validation.target_for(number), fold, growth, random))
    best, end = Best(validation), 1 if validation.fits_every_row else 0.8
    for grown in range(1, growth.trees + 1):
        for booster in boosters:
            booster.grow()
            yield 0.04 + (end - 0.04) * grown / growth.trees
        if grown % 5 == 0:
            best.consider([each.held_outputs for each in boosters], grown)
            if grown > best.at[-1] * 1.2 + 40:
                break
    parts = [
        Part("trees", by_fold[group.fold].features, (boosters[group.fold].trees(best.at[at]),))
        for at, group in enumerate(validation.groups)
    ]
    count = int(best.at[-1])
    by_feature = np.sum([each.gains for each in boosters], axis=0)
    gains = np.bincount(
        features.sources,
        by_feature,
        len(problem.cells) + len(features.calendar) + len(features.logs),
    )
    if not validation.fits_every_row and not sketch:
        # Choosing questions is most of the work, so the fullest fold's are asked again.
        asked = boosters[validation.fullest].questions[:count]
        count += math.ceil(max(count * _FURTHER, _FRESH_STEPS / growth.rate))
        every_row = np.arange(problem.rows), np.arange(0)
        boosters = [Booster(binned, loss, validation.target_for(-1), every_row, growth, random)]
        for grown in range(count):
            boosters[0].grow(asked[grown] if grown < len(asked) else None)
            yield end + (1 - end) * grown / count
    parts.append(Part("trees", features, tuple(each.trees(count) for each in boosters)))
    return Member(parts, best.outputs), gains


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
    validation: Validation, budget: float, gains: Array, progress: Progress
) -> Steps[Member]:
    """A network is easily distracted, so columns that the trees ignored start quieter."""
    problem, folds = validation.problem, validation.folds
    used = np.argsort(-gains, kind="stable")[:_MOST_NETWORK_COLUMNS]
    encoded = yield from within(encode_for_networks(problem, used), 0, 0.03)
    by_fold = yield from within(_encoded_folds(validation, encoded), 0.03, 0.03)
    features = encoded.features
    loudness = (gains / (gains[used].mean() + 1e-300) + 0.02) ** min(problem.rows / 4000, 0.25)
    loudness = loudness[features.sources].astype(np.float32)
    shape = len(folds[validation.fullest][0]), features.width, problem.target.width
    network = _network_for(*shape, budget / len(folds))

    def start(network: Network, matrix: Array, rows: Array, number: int) -> Training:
        data = matrix[rows] * loudness, validation.target_for(number)[rows]
        training = build_training(
            problem, network, data, None, problem.seed * len(folds) + number + 1
        )
        assert isinstance(training.model.optimizer, Adam)
        training.model.optimizer.beta_2 = 0.95  # a short memory suits a short run
        return training

    def on_features(stack: Stack) -> Stack:
        first, *others = stack.layers
        return Stack((replace(first, kernel=first.kernel * loudness[:, None]), *others))

    def part(stacks: list[Stack]) -> Part:
        return Part("networks", features, tuple(map(on_features, stacks)))

    trainings = []
    for number, (fitted, _) in enumerate(folds):
        trainings.append(start(network, by_fold[number].matrix, fitted, number))
        yield 0.03
    progress.training = trainings[0]
    progress.snapshot = lambda: problem.predictor(part([stack_of(e.model) for e in trainings]))
    best, epochs = Best(validation), trainings[0].epochs
    kept = {
        chooser: [stack_of(each.model) for each in trainings] for chooser in validation.choosers
    }
    end = 1 if validation.fits_every_row else 0.85
    for epoch in range(epochs):
        stacks, outputs = [], []
        for training, each, (_, held) in zip(trainings, by_fold, folds, strict=True):
            for _ in range(training.batches_per_epoch):
                training.advance(1)
                yield 0.03 + (end - 0.03) * epoch / epochs
            stacks.append(stack_of(training.model))
            outputs.append(stacks[-1].outputs((each.matrix[held] * loudness).T))
        kept |= dict.fromkeys(best.consider(outputs, epoch), stacks)
    parts = [
        Part("networks", by_fold[group.fold].features, (on_features(kept[at][group.fold]),))
        for at, group in enumerate(validation.groups)
    ]
    if validation.fits_every_row:
        return Member([*parts, part(kept[-1])], best.outputs)
    further = replace(
        network,
        epochs=math.ceil(epochs * _FURTHER),
        learning_rate=network.learning_rate / 4,
    )
    training = start(further, encoded.matrix, np.arange(problem.rows), -1)
    load_stack(training.model, kept[-1][validation.fullest])
    yield from within(run_training(training), end, 1)
    return Member([*parts, part([stack_of(training.model)])], best.outputs)
