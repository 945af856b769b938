"""tabtrain.keras has Keras's modules, and says what to write for a name that it lacks."""

import subprocess
import sys

import numpy as np
import pytest

import tabtrain as tt
from tabtrain import keras
from tabtrain.keras import _MODULES, ops, utils
from tests.core.test_gradients import check


@pytest.mark.parametrize(
    "line",
    [
        "from tabtrain.keras import layers; layers.Dense",
        "import tabtrain.keras.layers; tabtrain.keras.layers.Dense",
        "from tabtrain.keras.optimizers.schedules import CosineDecay",
        "import tabtrain as tt; tt.keras.datasets.mnist.load_data",
    ],
)
def test_an_import_works_as_a_programs_first_line(line):
    subprocess.run([sys.executable, "-c", line], check=True)


@pytest.mark.parametrize("module", _MODULES)
def test_every_name_loads_and_a_class_is_tabtrains_own(module):
    names = {}
    exec(f"from {f'tabtrain.keras.{module}'.rstrip('.')} import *", names)
    assert len(names) > 1
    for name in names.keys() & set(dir(tt)) - {"Model"}:
        assert names[name] is getattr(tt, name) or not name[0].isupper()


def test_keras_model_is_the_base_of_networks():
    assert issubclass(tt.Sequential, keras.Model)
    assert keras.Model is not tt.Model
    assert keras.layers.MaxPool2D is tt.MaxPooling2D


@pytest.mark.parametrize(
    ("line", "error", "message"),
    [
        ("keras.layers.Densse", AttributeError, "The nearest is Dense"),
        ("keras.optimizers.Nadam", AttributeError, "lacks Keras's Nadam. Use Adam"),
        ("from tabtrain.keras.layers import LSTMCell", ImportError, "Use SimpleRNN, LSTM or GRU"),
        ("from tabtrain.keras.datasets import cifar10", ImportError, "Use keras.datasets.mnist"),
        ("from tabtrain.keras.applications import MobileNet", ImportError, "load_model"),
        ("from tabtrain.keras import layer", ImportError, "The nearest is [lL]ayer"),
    ],
)
def test_a_missing_name_says_what_to_write(line, error, message):
    with pytest.raises(error, match=message):
        exec(line, {"keras": keras})


def test_the_digits_have_keras_shapes_and_types():
    (images, digits), (test_images, _) = keras.datasets.mnist.load_data()
    assert (images.shape, test_images.shape) == ((20_000, 28, 28), (2_000, 28, 28))
    assert images.dtype == digits.dtype == np.uint8
    ours, _ = tt.datasets.digits()
    np.testing.assert_allclose(images[:99].reshape(99, -1) / 255, ours.inputs[:99], atol=1e-6)
    np.testing.assert_array_equal(digits, ours.targets)


def test_load_model(tmp_path):
    model, path = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)]), tmp_path / "net"
    model.compile("sgd", "mse")
    model.save(path)
    assert keras.models.load_model(path).evaluate([1], [2]) == model.evaluate([1], [2])
    with pytest.raises(tt.TabtrainError, match="compile"):
        keras.models.load_model(path, compile=False).evaluate([1], [2])


def test_encodings():
    assert utils.to_categorical([[1], [0]], 3).tolist() == [[0, 1, 0], [1, 0, 0]]
    rows = [[1, 2, 3], [], [4]]
    assert utils.pad_sequences(rows).tolist() == [[1, 2, 3], [0, 0, 0], [0, 0, 4]]
    padded = utils.pad_sequences(rows, 2, "float32", "post", "post", -1)
    assert (padded.tolist(), padded.dtype) == ([[1, 2], [-1, -1], [4, -1]], np.float32)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: utils.to_categorical([3], 3), "from 0 to 2, but got 3"),
        (lambda: utils.to_categorical([-1]), "but got -1"),
        (lambda: utils.to_categorical([1e15]), "sparse_categorical_crossentropy"),
        (lambda: utils.pad_sequences([1, 2]), "list of sequences"),
        (lambda: utils.pad_sequences([[1]], 10**15), "smaller maxlen"),
        (lambda: utils.pad_sequences([[1]], padding="end"), "pre, post"),
        (lambda: ops.split([1, 2], 10**12), "cannot be split"),
    ],
)
def test_bad_input_is_refused(mistake, message):
    with pytest.raises(tt.TabtrainError, match=message):
        mistake()


@pytest.mark.parametrize(
    "function",
    [
        lambda m, x: m.std(x, axis=0) + m.var(x, (0, 1), keepdims=True),
        lambda m, x: m.power(m.abs(x), 2) - m.divide(m.exp(x), 3) * m.sign(x),
        lambda m, x: m.squeeze(m.expand_dims(x, 1), 1) + m.ones_like(x) * m.arange(4),
        lambda m, x: m.matmul(m.swapaxes(x, 0, -1), m.tril(x, 1)),
        lambda m, x: m.concatenate(m.split(x, [1, 3], -1)[::-1], 1) + m.split(x, 3)[1],
        lambda m, x: m.tile(x, (2, 1, 2)) + m.repeat(x, 2, 1),
        lambda m, x: m.take(x, [2, 0, 2], 1) + m.broadcast_to(x[0, :3], (3, 3)),
        lambda m, x: m.where(m.logical_and(m.greater(x, 0), m.less(x, 1)), m.clip(x, 0, 0.5), x),
        lambda m, x: m.reshape(x, (2, -1)) * m.argmax(x),
    ],
)
def test_operations_are_numpys_and_have_gradients(function):
    values = tt.Random(0).normal((3, 4))
    np.testing.assert_allclose(function(ops, tt.tensor(values)), function(np, values), 1e-4, 1e-6)
    check(lambda x: function(ops, x), (3, 4))


def test_casts_and_constants():
    x = tt.variable([1.7, -1.7])
    assert ops.cast(x, "int32").tolist() == [1, -1]
    assert ops.cast(x > 0, "float32").tolist() == [1, 0]
    assert ops.one_hot([1], 3).tolist() == [[0, 1, 0]]
    (gradient,) = tt.gradients(lambda: ops.sum(ops.cast(x, "float64") * ops.stop_gradient(x)), [x])
    assert gradient.tolist() == x.tolist()


def test_operations_and_activations_join_a_graph():
    def compute(x):
        return tt.tensor(2) * keras.activations.relu(ops.square(x) - 1, 0.1) + tt.gelu(x)

    inputs, values = keras.Input((4,)), tt.Random(0).normal((3, 4))
    model = keras.Model(inputs, compute(inputs))
    np.testing.assert_allclose(model.predict(values), compute(tt.tensor(values)))
