"""The ensemble's multilayer perceptron (MLP): early stopping, and fine-tuning on more rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.core.optimizers import Adam
from tabtrain.core.training import Training
from tabtrain.stats.ridge import solve_ridge
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.features.matrices import encode, encode_for_networks
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.fitting.blend.early_stopping import BestStep
from tabtrain.tables.fitting.network import (
    batch_nanoseconds,
    build_training,
    run_training,
    stack_of,
)
from tabtrain.tables.predicting.features import Features
from tabtrain.tables.predicting.learners import DenseStack
from tabtrain.tables.predicting.predictor import Member
from tabtrain.tables.recipe import Network

_LAYERS = (64, 64)
_FEW_ROWS, _MANY_ROWS = 4000, 30_000
_RATE, _FEW_ROWS_RATE = 0.012, 0.02
_LEAST_UPDATES, _MOST_EPOCHS = 200, 100  # if the budget allows
_PATIENCE, _PATIENCE_SHARE = 15, 0.5  # epochs without a gain, and a share of those before
# Of the epochs that it took to do best, to go on with more rows.
_FURTHER, _FURTHER_LONG = 0.5, 1.25
_MATCHED_ROWS = 4000  # enough to carry a first layer over to other features
# Of a table with more columns, a network gets only those that gained most in the trees, down to
# this share of the ten best's mean gain.
_MOST_NETWORK_COLUMNS = 200
_WIDE_COLUMNS = 50
_LEAST_GAIN = 0.1
_RIDGE = 0.1  # levels, and the segments of a number, repeat each other


def _network_for(rows: int, inputs: int, outputs: int, budget: float) -> Network:
    batch_size = min(max(rows // 16, 32), 128 if rows < _MANY_ROWS else 256)
    batches = math.ceil(rows / batch_size)
    cost = 1.1 * batches * batch_nanoseconds((inputs, *_LAYERS, outputs), batch_size)
    enough = max(_LEAST_UPDATES // batches, min(rows // 16, 32))
    epochs = int(np.clip(budget / cost, 2, min(enough, _MOST_EPOCHS)))
    rate = _FEW_ROWS_RATE if rows < _FEW_ROWS else _RATE
    return Network(
        _LAYERS,
        learning_rate=rate,
        epochs=epochs,
        batch_size=batch_size,
        weight_decay=min(3 / (rate * epochs * batches), 1),  # the same pull over any length of run
        cosine_decay=True,
    )


def _input_scales(gains: Array, rows: int) -> Array:
    """A network is easily distracted, so columns that the trees ignored are scaled down."""
    selected = np.ones(len(gains), bool)
    if len(gains) > _MOST_NETWORK_COLUMNS:
        order = np.argsort(-gains, kind="stable")
        selected = gains >= _LEAST_GAIN * gains[order[:10]].mean()
        selected[order[_WIDE_COLUMNS:]] = False
    shares = gains / (gains[selected].mean() + 1e-300) + 0.02
    return np.where(selected, shares ** min(rows / 4000, 0.25), 0).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Mlp:
    """A trained network, with what it takes to go on with it."""

    features: Features
    stack: DenseStack
    settings: Network

    @property
    def member(self) -> Member:
        return Member("networks", self.features, (self.stack,))


@dataclass(frozen=True, eq=False)
class MlpData:
    problem: Problem
    features: Features
    scales: Array
    matrix: Array
    """The features, times their scales."""

    @staticmethod
    def of(problem: Problem, gains: Array) -> Steps["MlpData"]:
        by_row = _input_scales(gains, problem.rows)
        features, matrix = yield from encode_for_networks(problem, by_row > 0)
        scales = by_row[features.origins(len(gains))]
        return MlpData(problem, features, scales, matrix * scales)

    def training(self, settings: Network, seed: int) -> Training:
        data = self.matrix, self.problem.residual
        training = build_training(self.problem, settings, data, None, seed)
        assert isinstance(training.model.optimizer, Adam)
        training.model.optimizer.beta_2 = 0.95  # a short memory suits a short run
        return training

    def mlp(self, stack: DenseStack, settings: Network) -> Mlp:
        """With the scales moved into the first layer."""
        first, *others = stack.layers
        first = replace(first, kernel=first.kernel * self.scales[:, None])
        return Mlp(self.features, DenseStack((first, *others)), settings)


def fit_mlp(data: MlpData, validation: Problem, budget: float) -> Steps[tuple[Mlp, Array]]:
    """At its best epoch. Also gives the validation rows' outputs."""
    problem = data.problem
    settings = _network_for(problem.rows, data.features.width, problem.target.width, budget)
    training, best = data.training(settings, problem.seed), BestStep(validation)
    held = data.features.apply(validation.cells).T.astype(np.float32) * data.scales
    kept = stack_of(training.model)
    for epoch in range(training.epochs):
        for _ in range(training.batches_per_epoch):
            training.advance(1)
            yield epoch / training.epochs
        stack = stack_of(training.model)
        if best.consider(stack.outputs(held.T), epoch):
            kept = stack
        if epoch > best.step * (1 + _PATIENCE_SHARE) + _PATIENCE:
            break
    needed = max(best.step + 1, training.epochs // 4)  # an early best may be chance
    return data.mlp(kept, replace(settings, epochs=needed)), best.outputs


def _transfer(data: MlpData, mlp: Mlp) -> Steps[DenseStack]:
    """The same network on other features: least squares matches its pre-activations."""
    some = slice(None, None, data.problem.rows // _MATCHED_ROWS + 1)
    first, *others = mlp.stack.layers
    before = yield from encode(mlp.features, data.problem.cells[:, some], np.float32)
    preactivations = matmul(before, first.kernel, first.bias)
    design = np.column_stack([data.matrix[some], np.ones(len(preactivations), np.float32)])
    gram = matmul(design.T, design).astype(np.float64)
    yield 0.0
    weights = solve_ridge(gram, matmul(design.T, preactivations), _RIDGE).astype(np.float32)
    return DenseStack((replace(first, kernel=weights[:-1], bias=weights[-1]), *others))


@staged
def refit_mlp(data: MlpData, mlp: Mlp, seed: int, for_longer: bool) -> Steps[Mlp]:
    """Fine-tuned on these rows, at a lower learning rate."""
    usual = mlp.settings
    assert usual.epochs is not None
    further = _FURTHER_LONG if for_longer else _FURTHER
    epochs, rate = math.ceil(usual.epochs * further), usual.learning_rate / 4
    stack = yield from _transfer(data, mlp)
    training = data.training(replace(usual, epochs=epochs, learning_rate=rate), seed)
    training.model.set_weights(stack.weights)
    yield from stage("Training", 1, run_training(training))
    return data.mlp(stack_of(training.model), usual)
