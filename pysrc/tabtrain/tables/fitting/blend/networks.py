"""The networks of the default model."""

import math
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.optimizers import Adam
from tabtrain.core.training import Training
from tabtrain.steps import Steps, within
from tabtrain.tables.features.matrices import (
    encode_for_networks,
)
from tabtrain.tables.fitting.blend.member import FURTHER, Member, encoded_folds
from tabtrain.tables.fitting.network import (
    batch_nanoseconds,
    build_training,
    load_stack,
    run_training,
    stack_of,
)
from tabtrain.tables.fitting.problem import Progress
from tabtrain.tables.fitting.validation import Best, Validation
from tabtrain.tables.predicting.learners import Stack
from tabtrain.tables.predicting.predictor import Part
from tabtrain.tables.recipe import Network

_LAYERS = (64, 64)
_PATIENCE = 15  # epochs
# Of a table with more columns, a network gets only those that gained most in the trees, down to
# this share of the ten best's mean gain.
_MOST_NETWORK_COLUMNS = 200
_WIDE_COLUMNS = 50
_LEAST_GAIN = 0.1


def _network_for(rows: int, inputs: int, outputs: int, budget: float) -> Network:
    batch_size = min(max(rows // 16, 32), 128 if rows < 30_000 else 256)
    batches = -(-rows // batch_size)
    cost = 1.1 * batches * batch_nanoseconds((inputs, *_LAYERS, outputs), batch_size)
    enough = max(300 // batches, min(rows // 13, 50))
    epochs, rate = int(np.clip(budget / cost, 2, min(enough, 100))), 0.02 if rows < 4000 else 0.012
    return Network(
        _LAYERS,
        learning_rate=rate,
        epochs=epochs,
        batch_size=batch_size,
        weight_decay=min(3 / (rate * epochs * batches), 1),  # the same pull over any length of run
        cosine_decay=True,
    )


def _loudness(gains: Array, rows: int) -> Array:
    """A network is easily distracted, so columns that the trees ignored are scaled down."""
    heard = np.ones(len(gains), bool)
    if len(gains) > _MOST_NETWORK_COLUMNS:
        order = np.argsort(-gains, kind="stable")
        heard = gains >= _LEAST_GAIN * gains[order[:10]].mean()
        heard[order[_WIDE_COLUMNS:]] = False
    shares = gains / (gains[heard].mean() + 1e-300) + 0.02
    return np.where(heard, shares ** min(rows / 4000, 0.25), 0).astype(np.float32)


def fit_networks(
    validation: Validation, budget: float, gains: Array, progress: Progress
) -> Steps[Member]:
    """Each fold heeds only its own trees' gains, since the others' have seen its held-out rows."""
    problem, folds = validation.problem, validation.folds
    by_source = np.array([_loudness(each, problem.rows) for each in gains])
    used = np.flatnonzero(by_source.any(axis=0))
    encoded = yield from within(encode_for_networks(problem, used), 0, 0.03)
    by_fold = yield from within(encoded_folds(validation, encoded), 0.03, 0.03)
    features = encoded.features
    loudness = by_source[:, features.sources]
    shape = len(folds[validation.fullest][0]), features.width, problem.target.width
    network = _network_for(*shape, budget / len(folds))

    def start(network: Network, matrix: Array, target: Array, number: int) -> Training:
        seed = problem.seed * len(folds) + number
        training = build_training(problem, network, (matrix * loudness[number], target), None, seed)
        assert isinstance(training.model.optimizer, Adam)
        training.model.optimizer.beta_2 = 0.95  # a short memory suits a short run
        return training

    def on_features(stack: Stack, number: int) -> Stack:
        first, *others = stack.layers
        return Stack((replace(first, kernel=first.kernel * loudness[number, :, None]), *others))

    def part(stacks: list[Stack]) -> Part:
        return Part("networks", features, tuple(map(on_features, stacks, range(len(folds)))))

    trainings = []
    for number, (fitted, _) in enumerate(folds):
        data = by_fold[number].matrix[fitted], validation.target_for(number)[fitted]
        trainings.append(start(network, *data, number))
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
        for number, (training, (_, held)) in enumerate(zip(trainings, folds, strict=True)):
            for _ in range(training.batches_per_epoch):
                training.advance(1)
                yield 0.03 + (end - 0.03) * epoch / epochs
            stacks.append(stack_of(training.model))
            outputs.append(stacks[-1].outputs((by_fold[number].matrix[held] * loudness[number]).T))
        kept |= dict.fromkeys(best.consider(outputs, epoch), stacks)
        if epoch > 1.5 * best.at[-1] + _PATIENCE:
            break
    parts = [
        Part(
            "networks", by_fold[each.fold].features, (on_features(kept[at][each.fold], each.fold),)
        )
        for at, each in enumerate(validation.groups)
    ]
    if validation.fits_every_row:
        return Member([*parts, part(kept[-1])], best.outputs)
    rate, fullest = network.learning_rate / 4, validation.fullest
    further = replace(network, epochs=math.ceil(epochs * FURTHER), learning_rate=rate)
    training = start(further, encoded.matrix, validation.target_for(-1), fullest)
    load_stack(training.model, kept[-1][fullest])
    yield from within(run_training(training), end, 1)
    last = Part("networks", features, (on_features(stack_of(training.model), fullest),))
    return Member([*parts, last], best.outputs)
