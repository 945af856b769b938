"""Idioms of Keras's guides."""

import subprocess
import sys

import numpy as np
import pytest

import tabtrain as tt
from tabtrain import keras
from tabtrain.keras import layers, ops
from tests.core.test_gradients import check

X = np.arange(8).reshape(4, 2) / 4
ANY_ROWS = np.array([[0, 0, 0], [1, 1, 0], [0.2, 0.5, 0.9], [0, 0, 1]])


def test_the_class_of_categorical_crossentropy_scores_rows_of_any_sum():
    model = keras.Sequential([keras.Input((2,)), layers.Dense(3)])
    model.set_weights([np.arange(6).reshape(2, 3) / 5, np.zeros(3)])
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.SGD(0.1), loss)
    history = model.fit(X, ANY_ROWS, epochs=2, verbose=0)
    assert history["loss"] == pytest.approx([1.1556137, 1.1526233], abs=1e-5)  # Keras's
    check(lambda logits: loss(ANY_ROWS, logits), (4, 3))
    with pytest.raises(tt.TabtrainError, match="from 0 to 1, but got 2"):
        model.evaluate(X, ANY_ROWS * 2)
    model.compile("sgd", "categorical_crossentropy")
    with pytest.raises(tt.TabtrainError, match=r"use keras\.losses\.CategoricalCrossentropy"):
        model.evaluate(X, ANY_ROWS)


class Watched(layers.Layer):
    def __init__(self):
        super().__init__()
        self.largest = keras.metrics.Mean(name="largest")

    def call(self, inputs):
        self.largest.update_state(ops.max(inputs))
        return inputs


def test_a_layers_own_metric_is_reset_and_logged():
    model = keras.Sequential([Watched(), layers.Dense(1)])
    model.compile("sgd", "mse", metrics=["mae"])
    y = X[:, 0]
    history = model.fit(X, y, 2, 2, 0, validation_data=(X * 2, y), shuffle=False)
    assert history["largest"] == [1.25, 1.25]
    assert history["val_largest"] == [2.5, 2.5]
    assert model.evaluate(X, y)[2] == 1.75
    assert model.metrics_names == ["loss", "mae", "largest"]


def test_a_metric_may_give_its_variables_value():
    class Rows(keras.metrics.Metric):
        def __init__(self):
            super().__init__()
            self.count = self.add_variable((), "zeros")

        def update_state(self, y_true, y_pred, sample_weight=None):
            self.count.assign_add(len(y_true))

        def result(self):
            return self.count.value

    model = keras.Sequential([layers.Dense(1)])
    model.compile("sgd", "mse", metrics=[Rows(), "RootMeanSquaredError"])
    loss, rows, root = model.evaluate(X, X[:, 0])
    assert (rows, root) == (4, pytest.approx(loss**0.5))


class Stack(keras.Model):
    def __init__(self):
        super().__init__()
        self.blocks = [layers.Dense(3), layers.Dense(1)]

    def call(self, x):
        return ops.nn.sigmoid(self.blocks[1](self.blocks[0](x)))


def test_a_subclasses_layers_are_numbered():
    model = Stack()
    model(X)
    assert model.get_layer("dense_1") is model.blocks[1]


def test_a_layer_cannot_take_the_place_of_a_models_method():
    model = Stack()
    model.head = layers.Dense(1)
    with pytest.raises(tt.TabtrainError, match="another name"):
        model.scores = layers.Dense(1)


@pytest.mark.parametrize("options", [{"loss": [["mse"]]}, {"loss_weights": [[1]]}])
def test_an_output_takes_one_loss_and_one_weight(options):
    with pytest.raises(tt.TabtrainError, match="for 'dense', but got"):
        keras.Sequential([keras.Input((2,)), layers.Dense(1)]).compile(**options)


def test_a_whole_number_in_a_tensor_picks_from_a_list():
    assert ["cat", "dog"][ops.argmax([1, 3])] == "dog"
    for wrong in (0.5, [1]):
        with pytest.raises(TypeError, match="one whole number"):
            ["cat", "dog"][tt.tensor(wrong)]


def test_a_layer_shows_its_required_arguments_and_inner_layer():
    assert repr(layers.Embedding(200, 16)) == "Embedding(200, 16)"
    assert repr(layers.Bidirectional(layers.LSTM(8))) == "Bidirectional(LSTM(8))"


def test_fitting_a_line_loads_nothing_that_it_does_not_use():
    code = """import sys, tabtrain as tt
model = tt.Sequential([tt.Dense(1)])
model.compile("sgd", "mse")
model.fit([1], [2], verbose=0)
print(*(name.rpartition(".")[2] for name in sys.modules if name.startswith("tabtrain.")))"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    unused = "elementwise initializer_classes keras last_activation metrics network_activations"
    assert "objective" in loaded
    assert not {*unused.split(), "regularizers", "schedules"} & {*loaded}
