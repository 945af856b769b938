import numpy as np
import pytest

import tabtrain as tt
from tabtrain.core import memory
from tests.core.networks import NETWORKS, example

X = tt.Random(0).normal((40, 4))
Y = X @ [1, -2, 3, 0]


def trained(layers, epochs=3, **options):
    model = tt.Sequential(layers, seed=0)
    model.compile(tt.Adam(0.05), "mse")
    model.fit(X, Y, epochs=epochs, verbose=0, **options)
    return model


def moved(layer, action):
    before = layer.get_weights()
    action()
    return [not np.array_equal(*pair) for pair in zip(before, layer.get_weights(), strict=True)]


def test_the_examples_use_every_layer():
    models = (example(name, 1)[0] for name in NETWORKS)
    used = {type(each).__name__ for model in models for each in model.with_inner_layers()}
    classes = {name for name in tt.layers.__all__ if isinstance(getattr(tt.layers, name), type)}
    assert classes - used - {"InputLayer"} == {"Lambda", "Layer", "TextVectorization"}
    assert all(getattr(tt, name) is getattr(tt.layers, name) for name in classes)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_row_gives_the_same_alone_and_in_a_batch(name):
    model, inputs = example(name, 9)
    together = model.predict(inputs)
    assert (together.dtype, together.shape) == (np.float32, (9, *model.output_shape[1:]))
    np.testing.assert_allclose(together[4:5], model.predict(inputs[4:5]), atol=1e-5)
    assert model.predict(inputs[:0]).shape == (0, *together.shape[1:])


class Scale(tt.Layer):
    def build(self, input_shape):
        self.factor = self.add_weight(shape=input_shape[-1:], initializer="ones", name="factor")
        self.calls = self.add_weight(initializer="zeros", trainable=False)

    def call(self, inputs, training=False):
        self.calls.assign(self.calls + training)
        return inputs * self.factor


class Block(tt.Layer):
    def __init__(self):
        self.parts = {"listed": [tt.Dense(4), tt.BatchNormalization()]}
        self.shift = tt.variable(np.zeros(4))

    def call(self, inputs):
        for layer in self.parts["listed"]:
            inputs = layer(inputs)
        return inputs + self.shift


def test_an_own_layer_learns_and_keeps_its_state_apart():
    scale = Scale()
    model = trained([scale, tt.Dense(1)])
    assert not np.allclose(scale.factor, 1)
    assert (model.non_trainable_weights, float(scale.calls)) == ([scale.calls], 6)


def test_what_an_own_layer_holds_is_seeded_and_told_of_training():
    model, twin = (trained([Block(), tt.Dense(1)]) for _ in range(2))
    assert model.parameters.tolist() == twin.parameters.tolist()
    assert moved(model.layers[0], lambda: model.fit(X, Y, verbose=0)) == [True] * 7
    assert not any(moved(model, lambda: model.predict(X)))


@pytest.mark.parametrize("in_own_loop", [False, True])
def test_a_frozen_layer_stays_until_it_is_thawed(in_own_loop):
    model = trained([Block(), tt.Dense(1)])
    model.optimizer.weight_decay = 0.1

    def train():
        if in_own_loop:
            model.optimizer.minimize(lambda: tt.mse(Y, model(X, training=True)))
        else:
            model.fit(X, Y, verbose=0)

    model.layers[0].trainable = False
    assert moved(model, train) == [False] * 7 + [True] * 2
    model.trainable = True
    assert len(model.non_trainable_weights) == 2
    assert all(moved(model, train))


def test_freezing_takes_effect_within_a_run():
    first = tt.Dense(3, trainable=False)
    model = trained([first, tt.Dense(1)])
    training = tt.Training(model, X, Y, epochs=9)
    assert moved(model, lambda: training.advance(2)) == [False, False, True, True]
    first.trainable, model.layers[1].trainable = True, False
    assert moved(model, lambda: training.advance(2)) == [True, True, False, False]


def test_an_encoder_predicts_and_trains_by_itself():
    encoder = tt.Sequential([tt.Dense(1, name="code")])
    whole = trained([encoder, tt.Sequential([tt.Dense(1)])])
    kernel, bias = whole.get_weights()[:2]
    np.testing.assert_allclose(encoder.predict(X), X @ kernel + bias, atol=1e-5)
    encoder.compile("sgd", "mse")
    training = tt.Training(whole, X, Y, epochs=2)
    for _ in range(2):
        assert moved(whole, lambda: encoder.fit(X, Y, verbose=0)) == [True, True, False, False]
        assert all(moved(whole, lambda: training.advance(1)))
    assert encoder.get_layer("code") is encoder.layers[0]


def test_early_stopping_and_divergence_restore_the_state_too():
    stopper = tt.EarlyStopping(patience=2)
    layers = [tt.BatchNormalization(momentum=0.5), tt.Dense(1)]
    model = trained(layers, 50, validation_data=(X, -Y), callbacks=[stopper])
    assert model.evaluate(X, -Y) == min(model.history["val_loss"])
    model = trained([tt.Dense(4), tt.BatchNormalization(), tt.Dense(1)])
    model.compile(tt.SGD(1e6), "mse")
    with pytest.raises(tt.DivergedError):
        model.fit(X, Y, epochs=99, verbose=0)
    assert all(np.isfinite(each).all() for each in model.get_weights())


def test_open_sizes_may_vary():
    block = tt.Residual([tt.Conv2D(2, 3, padding="same")])
    layers = [tt.Input((None, None, 1)), tt.Conv2D(2, 3), block, tt.GlobalAveragePooling2D()]
    model = tt.Sequential(layers)
    assert [model.predict(np.ones((3, side, 5))).shape for side in (4, 9)] == [(3, 2)] * 2
    with pytest.raises(tt.TabtrainError, match="window of 3 by 3"):
        model.predict(np.ones((3, 2, 5)))


class Detached(tt.Layer):
    def call(self, inputs):
        return tt.tensor(np.tanh(inputs.numpy()))


STRAY = tt.variable(1.0)


class Borrowing(tt.Layer):
    def call(self, inputs):
        return inputs * STRAY


def built(shape, *layers):
    return tt.Sequential([tt.Input(shape), *layers])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (
            lambda: built((8, 8), tt.Conv2D(2, 3, name="eyes")),
            r'Conv2D "eyes" expects .*\(rows, height, width, channels\), but got \(rows, 8, 8\)',
        ),
        (
            lambda: built((4, 4, 1), tt.Conv2D(2, 3), tt.Conv2D(2, 3)),
            r'"conv2d_1" .* 3 by 3, but got shape \(rows, 2, 2, 2\)',
        ),
        (lambda: built(5, built(4, tt.Dense(1))), r"Sequential .*\(rows, 4\), but got \(rows, 5\)"),
        (lambda: built(5, built(4, tt.Dense(1)).layers[0]), r"Dense .*\(rows, \.\.\., 4\)"),
        (lambda: built(5, tt.Reshape((2, 3))), "Reshape .* 6 values a row.* got 5"),
        (lambda: built(5, tt.Residual([tt.Dense(2)])), r"keep the shape \(rows, 5\)"),
        (lambda: built(2, tt.Embedding(5, 2)).predict([[1, 5]]), "0 to 4, but got 5"),
        (lambda: built(2, tt.Embedding(5, 2)).predict([[1, 0.5]]), "whole numbers"),
        (lambda: built((8, 8, 3), tt.Flatten()).predict(np.ones((8, 8, 3))), "only one"),
        (lambda: built(3, tt.BatchNormalization(axis=0)), "last axis"),
        (lambda: tt.Conv2D(2, 3, padding="causal"), "valid, same"),
        (lambda: tt.Dense(1, "softmax"), "always gives 1"),
        (lambda: built(3, tt.Dense(1), tt.Activation("softmax")), "always gives 1"),
        (lambda: trained([tt.Dense(2), Detached(), tt.Dense(1)]), '"dense" gets no gradient'),
        (lambda: trained([Borrowing(), tt.Dense(1)]), "no layer holds"),
        (lambda: trained([tt.Dense(1, trainable=False)]), "no weights to train"),
        (lambda: trained([tt.Layer()]), r"call\(self, inputs\)"),
        (lambda: tt.gradients(lambda: STRAY * 2, [tt.variable(1, trainable=False)]), "frozen"),
    ],
)
def test_errors_name_the_layer_and_the_cause(mistake, message):
    with pytest.raises(tt.TabtrainError, match=message):
        mistake()


def test_what_would_not_fit_in_memory_is_refused_beforehand(monkeypatch):
    monkeypatch.setattr(memory, "MOST_BYTES", 10**8)
    with pytest.raises(tt.TabtrainError, match=r'"dense_2".* 4,000,000 weights would need'):
        built(1000, *(tt.Dense(units, use_bias=False) for units in (1000, 1000, 2000)))
    with pytest.raises(tt.TabtrainError, match="One row of shape"):
        built((10**5, 10**5, 3), tt.Conv2D(1, 3))
    model = built((64, 64, 1), tt.Conv2D(64, 3), tt.GlobalAveragePooling2D(), tt.Dense(1))
    model.compile()
    with pytest.raises(tt.TabtrainError, match="smaller batch_size"):
        model.fit(np.zeros((40, 64, 64)), np.zeros(40), batch_size=40)
