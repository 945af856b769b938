"""The hand-set network: a multilayer perceptron (MLP) on standardised inputs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tabtrain.core import last_activation  # noqa: F401 (fetched with the route)
from tabtrain.core.arrays import Array, choose
from tabtrain.core.callbacks import EarlyStopping
from tabtrain.core.layers.base import Layer
from tabtrain.core.layers.dense import Dense
from tabtrain.core.layers.elementwise import Dropout
from tabtrain.core.optimizers import OPTIMIZERS
from tabtrain.core.schedules import CosineDecay
from tabtrain.core.sequential import Sequential
from tabtrain.core.tensor import Tensor
from tabtrain.core.training import Training
from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.features.matrices import encode, pooled_note, standard_features
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.sources import Standard
from tabtrain.tables.fitting.results import Fit, LiveTraining
from tabtrain.tables.predicting.batches import compute_outputs
from tabtrain.tables.predicting.learners import DenseLayer, DenseStack
from tabtrain.tables.predicting.predictor import Member, Predictor
from tabtrain.tables.recipe import Network

MAX_PARAMETERS = 5_000_000
# The loop scores all its validation rows in one step, so a large table lends it only these.
_MAX_VALIDATION_ROWS = 10_000


def parameter_count(widths: Sequence[int]) -> int:
    return sum((inputs + 1) * units for inputs, units in pairwise(widths))


def batch_nanoseconds(widths: Sequence[int], batch_size: int) -> float:
    """Roughly what one update costs in the browser."""
    parameters = parameter_count(widths)
    row = parameters * 0.15 + sum(widths[1:]) * 3 + widths[0] + widths[-1] * 15
    return batch_size * row + 7 * parameters + 15_000 * (len(widths) + 2)


def stack_of(model: Sequential) -> DenseStack:
    """A copy of the weights as they are now. The last layer gives logits, not probabilities."""
    dense = [layer for layer in model.layers if isinstance(layer, Dense)]
    names = [each.activation.name if each.activation else "linear" for each in dense[:-1]]
    pairs = zip(dense, [*names, "linear"], strict=True)
    layers = (DenseLayer(each.kernel.numpy(), each.bias.numpy(), name) for each, name in pairs)
    return DenseStack(tuple(layers))


def build_training(
    problem: Problem,
    network: Network,
    train: tuple[object, object],
    validation: tuple[object, object] | None,
    seed: int,
) -> Training:
    """The network's epochs and batch size must be set."""
    assert network.epochs is not None
    assert network.batch_size is not None
    classifies, outputs = problem.target.task == "classification", problem.target.width
    layers: list[Layer] = []
    for units in network.layers:
        layers.append(Dense(units, network.activation, kernel_initializer=network.initializer))
        layers += [Dropout(network.dropout)] if network.dropout else []
    last = None if not classifies else "softmax" if outputs > 1 else "sigmoid"
    layers.append(Dense(outputs, last, kernel_initializer=network.initializer))
    model = Sequential(layers, seed=seed)
    make_optimizer = choose(OPTIMIZERS, network.optimizer, "optimizer")
    optimizer = make_optimizer(network.learning_rate, weight_decay=network.weight_decay)
    model.compile(optimizer, "cross_entropy" if classifies else network.loss)
    watched = "val_loss" if validation else "loss"
    training = Training(
        model,
        *train,
        epochs=network.epochs,
        batch_size=network.batch_size,
        validation_data=validation,
        callbacks=[] if network.patience is None else [EarlyStopping(watched, 0, network.patience)],
    )
    if network.cosine_decay:
        steps = training.epochs * training.batches_per_epoch
        optimizer.learning_rate = CosineDecay(
            network.learning_rate, steps, warmup_steps=steps // 20
        )
    return training


def run_training(training: Training) -> Steps[None]:
    batches = max(training.epochs * training.batches_per_epoch, 1)
    yield 0.0
    for _ in training:
        yield training.batches / batches


def _with_defaults(network: Network, rows: int, widths: Sequence[int]) -> Network:
    """With the choices that were left open made from the table's shape."""
    if (count := parameter_count(widths)) > MAX_PARAMETERS:
        raise TabtrainError(
            f"The network would have {count:,} parameters, and the limit is {MAX_PARAMETERS:,}. "
            "Use smaller layers."
        )
    batch_size = network.batch_size or min(max(rows // 4096 * 32, 32), 512)
    if network.epochs is not None:
        return replace(network, batch_size=batch_size)
    batches = -(-rows // batch_size)
    affordable = 5e9 / (batches * batch_nanoseconds(widths, batch_size))
    epochs = int(max(min(affordable, max(2000 / batches, 100)), 2))
    patience = max(epochs // 5, 10) if network.patience is None else network.patience
    return replace(network, batch_size=batch_size, epochs=epochs, patience=patience)


@staged
def fit_network(whole: Problem, network: Network, live: LiveTraining) -> Steps[Fit]:
    share = min(network.validation_split, _MAX_VALIDATION_ROWS / whole.rows)
    train, held = whole.splitter.hold_out(share, whole.random("validation"))
    problem = whole.take(train).with_target_scaled()
    how = Standard("range" if network.clip_inputs else "far")
    features = yield from standard_features(problem, how)
    matrix = yield from encode(features, problem.cells, np.float32)
    held_cells, held_target = whole.cells[:, held], problem.target.scaled(whole.actual[held])
    validation = None
    if len(held):
        held_matrix = yield from encode(features, held_cells, np.float32)
        validation = held_matrix, np.clip(held_target, -(10**9), 10**9)
    widths = (features.width, *network.layers, problem.target.width)
    network = _with_defaults(network, problem.rows, widths)
    data = matrix, problem.scaled_target
    training = build_training(problem, network, data, validation, problem.seed)

    def snapshot() -> Predictor:
        return problem.predictor(Member("network", features, (stack_of(training.model),)))

    live.training, live.snapshot = training, snapshot
    yield from stage("Training", 1, run_training(training))
    predictor = snapshot()
    outputs = yield from compute_outputs(predictor, problem.cells)
    losses = {"training": network_loss(training, outputs, problem.scaled_target)}
    if len(held):
        outputs = yield from compute_outputs(predictor, held_cells)
        losses["validation"] = network_loss(training, outputs, held_target)
    notes = pooled_note(problem, features)
    return Fit(predictor, problem.rows, notes, validation=held, losses=losses)


def network_loss(training: Training, outputs: Array, target: Array) -> float:
    """The loss that the network was trained on, for any rows."""
    with np.errstate(all="ignore"):
        loss = float(training.model.loss(target, Tensor(outputs)))
    return loss if loss < 1e300 else 1e300
