"""Every stock layer, loss and optimizer gives the CPU's numbers, over several steps."""

import numpy as np
import pytest

import tabtrain as tt
from tabtrain import keras
from tabtrain.core import functions, losses
from tabtrain.core.layers.base import Layer
from tabtrain.drawn.distort import Distort
from tabtrain.keras import layers, optimizers
from tests.core.graphs import GRAPHS
from tests.core.networks import NETWORKS, example
from tests.gpu.support import assert_close, assert_devices_agree, drawn, maker

_TRAINABLE = [name for name in NETWORKS if name != "embedding scores"]
X, Y, CLASSES = drawn(15, 3), drawn(15, 3, seed=1), np.arange(15) % 3
ONE_HOT = np.eye(3)[CLASSES]


@pytest.mark.parametrize("name", _TRAINABLE)
def test_a_network(name):
    def make():
        model, _ = example(name, 15)
        model.compile(tt.SGD(0.05), "mse")
        return model

    model, x = example(name, 15)
    assert_devices_agree(make, x, drawn(*model.predict(x).shape))


NOISY = {
    "dropout": lambda: [tt.Dense(5), tt.Dropout(0.3), layers.SpatialDropout1D(0.5), tt.Dense(3)],
    "long dropout": lambda: [tt.Dense(99), tt.Dropout(0.5), tt.Dense(3)],
    "recurrent": lambda: [tt.GRU(3, dropout=0.3, recurrent_dropout=0.3, return_sequences=True)],
    "distortion": lambda: [Distort(), tt.Dense(3)],
}


@pytest.mark.parametrize("name", NOISY)
def test_random_layers_draw_what_the_cpu_does(name):
    assert_devices_agree(maker(NOISY[name]), drawn(15, 3, 3), drawn(15, 3, 3, seed=1), epochs=3)


def _attention_with_dropout():
    x = tt.Input((3, 3))
    model = keras.Model(x, layers.MultiHeadAttention(2, 2, dropout=0.4)(x, x), seed=0)
    model.compile(tt.SGD(0.05), "mse")
    return model


def test_attention_with_dropout():
    assert_devices_agree(_attention_with_dropout, drawn(15, 3, 3), drawn(15, 3, 3, seed=1))


@pytest.mark.parametrize("options", [{"output_sequence_length": 3}, {"output_mode": "tf_idf"}])
def test_text_is_vectorized_on_the_way(options):
    text = np.array(["a b", "b c d a", "d", "c c", "a d b"] * 3, object)

    def text_layers():
        (vectorize := layers.TextVectorization(**options)).adapt(text)
        middle = [] if "output_mode" in options else [tt.Embedding(6, 2), tt.Flatten()]
        return [vectorize, *middle, tt.Dense(3)]

    assert_devices_agree(maker(text_layers), text, Y)


def test_no_stock_layer_or_activation_is_left_out():
    models = [example(name, 1)[0] for name in _TRAINABLE]
    used = [layer for model in models for layer in model.with_inner_layers()]
    used += [layer for make in NOISY.values() for layer in make()]
    stock = {each for each in (getattr(layers, name) for name in dir(layers)) if type(each) is type}
    missing = {each for each in stock if issubclass(each, Layer)} - set(map(type, used))
    tested_elsewhere = {"Layer", "Lambda", "TextVectorization"}
    assert len(stock) > 40
    assert {each.__name__ for each in missing} <= tested_elsewhere


def test_every_activation():
    def make():
        x = tt.Input((3,))
        z = tt.Dense(3)(x) * 2
        each = [tt.Activation(name)(z) for name in functions.ACTIVATION_FUNCTIONS]
        model = keras.Model(x, layers.average(each), seed=0)
        model.compile(tt.SGD(0.01), "mse")
        return model

    assert_devices_agree(make, X, Y)


LOSSES = {
    "mae": (losses.mae, None, Y),
    "huber": (losses.Huber(0.5, "sum"), None, Y),
    "weighted mean": (losses.MeanSquaredError("mean_with_sample_weight"), None, Y),
    "class numbers": ("cross_entropy", "softmax", CLASSES),
    "logits": (losses.SparseCategoricalCrossentropy(True, reduction="sum"), None, CLASSES),
    "smoothed": (losses.SparseCategoricalCrossentropy(label_smoothing=0.1), "softmax", CLASSES),
    "one-hot": (losses.CategoricalCrossentropy(), "softmax", ONE_HOT),
    "labels": ("binary_crossentropy", "sigmoid", ONE_HOT),
    "probabilities": (losses.BinaryCrossentropy(False, 0.2), "hard_sigmoid", ONE_HOT),
    "own": (lambda y, p: keras.losses.huber(y, p) + (p - y).abs().max(-1), None, Y),
    "own entropy": (lambda y, p: keras.losses.categorical_crossentropy(y, p), "softmax", ONE_HOT),
}


@pytest.mark.parametrize("weights", [None, np.arange(15) % 4], ids=["", "weighted"])
@pytest.mark.parametrize("name", LOSSES)
def test_a_loss(name, weights):
    loss, activation, y = LOSSES[name]
    make = maker(lambda: [tt.Dense(3, activation)], loss=loss, metrics=["accuracy"])
    assert_devices_agree(make, X, y, sample_weight=weights)


OPTIMIZERS = {
    "momentum": lambda: tt.SGD(0.05, 0.9, weight_decay=0.1, clipvalue=0.1),
    "nesterov": lambda: tt.SGD(0.05, 0.9, True, clipnorm=0.3),
    "rmsprop": lambda: tt.RMSprop(0.01, global_clipnorm=0.3),
    "centered": lambda: tt.RMSprop(0.01, momentum=0.5, centered=True),
    "adam": lambda: tt.Adam(0.05),
    "amsgrad": lambda: tt.Adam(optimizers.schedules.CosineDecay(0.05, 8), amsgrad=True),
    "adamw": lambda: optimizers.AdamW(lambda step: 0.1 / (1 + step), 0.1),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_an_optimizer_also_when_it_goes_on_with_the_other_device(name):
    def penalized():
        return [tt.Dense(4, "tanh", l1=0.01, l2=0.01), tt.Dense(3, kernel_regularizer="l1_l2")]

    make = maker(penalized, OPTIMIZERS[name])
    mixed = assert_devices_agree(make, X, Y)
    mixed.fit(X, Y, 5, verbose=0, device="cpu")
    (plain := make()).fit(X, Y, 5, epochs=3, verbose=0, device="cpu")
    assert_close(mixed.predict(X), plain.predict(X))


@pytest.mark.parametrize("name", GRAPHS)
def test_a_prediction_with_several_inputs_and_outputs(name):
    model, rows, _ = GRAPHS[name]()
    x = dict(zip(sorted(model.input), rows, strict=True)) if name == "by name" else rows
    expected, actual = (model.predict(x, device=device) for device in ("cpu", "gpu"))
    assert type(actual) is type(expected)
    for key in expected if isinstance(expected, dict) else range(len(expected)):
        assert_close(actual[key], expected[key])


def test_shapes_that_need_several_tiles_and_split_sums():
    def convolutions():
        first = [tt.Conv2D(5, 3, activation="tanh"), tt.BatchNormalization(), tt.MaxPooling2D()]
        return [*first, tt.Conv2D(17, 2, 1, "same"), tt.Flatten(), tt.Dense(67), tt.Dense(3)]

    make = maker(convolutions, lambda: tt.SGD(0.002))
    assert_devices_agree(make, drawn(15, 17, 19, 2), Y, batch_size=9, epochs=1)
