"""Activations, initializers and regularizers, against their definitions."""

import math
import pickle

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.core import regularizers
from tabtrain.core.configurable import serialize
from tabtrain.core.functions import ACTIVATION_FUNCTIONS
from tabtrain.core.layers import initializer_classes as initializers
from tests.core.test_gradients import check

Z = np.linspace(-8.05, 8.05, 48).reshape(4, 12)
DEFINITIONS = {
    "gelu": Z * (1 + np.vectorize(math.erf)(Z / math.sqrt(2))) / 2,
    "selu": 1.05070098 * np.where(Z > 0, Z, 1.67326324 * (np.exp(Z) - 1)),
    "swish": Z / (1 + np.exp(-Z)),
    "relu6": Z.clip(0, 6),
    "hard_sigmoid": (Z + 3).clip(0, 6) / 6,
    "tfjs_hard_sigmoid": (Z + 2.5).clip(0, 5) / 5,
    "hard_swish": Z * (Z + 3).clip(0, 6) / 6,
    "softsign": Z / (1 + abs(Z)),
    "exponential": np.exp(Z),
    "mish": Z * np.tanh(np.log(1 + np.exp(Z))),
    "log_softmax": np.log(np.exp(Z) / np.exp(Z).sum(axis=1, keepdims=True)),
    "linear": Z,
}


@pytest.mark.parametrize("name", DEFINITIONS)
def test_an_activation_and_its_derivative(name):
    function, x = ACTIVATION_FUNCTIONS[name], tt.variable(Z, "float64")
    np.testing.assert_allclose(tt.Activation(name)(Z), DEFINITIONS[name], 1e-5, 2e-6)
    weights = tt.Random(0).normal(Z.shape)
    (gradient,) = tt.gradients(lambda: (function(x) * weights).sum(), [x])
    for step in np.eye(Z.size).reshape(-1, *Z.shape):
        rise = function.forward(Z + step * 1e-6) - function.forward(Z - step * 1e-6)
        assert np.vdot(gradient, step) == pytest.approx(np.vdot(rise, weights) / 2e-6, 1e-5, 2e-5)
    single = Z.astype(np.float32)
    assert function.backward(single, single, function.forward(single)).dtype == np.float32
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: tt.relu(x, 0.1, 5, 1), np.where(Z > 1, np.minimum(Z, 5), (Z - 1) / 10)),
        (lambda x: tt.leaky_relu(x, negative_slope=0.5), np.maximum(Z, Z / 2)),
        (lambda x: tt.elu(x, alpha=2), np.where(Z > 0, Z, 2 * np.expm1(Z))),
        (lambda x: tt.softmax(x, axis=0), np.exp(Z) / np.exp(Z).sum(axis=0)),
        (lambda x: tt.gelu(x, approximate=True), DEFINITIONS["gelu"]),
    ],
)
def test_an_activation_takes_its_options(function, expected):
    np.testing.assert_allclose(function(Z), expected, atol=5e-4)
    check(function, (3, 4))


def kernel(initializer, shape=(200, 100), seed=0):
    dense = tt.Dense(shape[1], kernel_initializer=initializer)
    return tt.Sequential([tt.Input(shape[:1]), dense], seed=seed).get_weights()[0]


@pytest.mark.parametrize("shape", [(3, 12), (12, 3)])
def test_orthogonal(shape):
    for initializer, gain in (("orthogonal", 1), (initializers.Orthogonal(2), 2)):
        found = np.linalg.svd(kernel(initializer, shape), compute_uv=False)
        np.testing.assert_allclose(found, [gain] * 3, 1e-5)


@pytest.mark.parametrize(
    ("initializer", "mean", "deviation"),
    [
        (initializers.RandomNormal(1, 0.5), 1, 0.5),
        (initializers.TruncatedNormal(stddev=1), 0, 0.88),
        (initializers.RandomUniform(0, 2), 1, 3**-0.5),
        (initializers.VarianceScaling(2), 0, 0.1),
        (initializers.VarianceScaling(1, "fan_out", "uniform"), 0, 0.1),
        (initializers.HeNormal, 0, 0.088),
        ("HeUniform", 0, 0.1),
        (initializers.Constant(3), 3, 0),
        (lambda shape, dtype: np.full(shape, 2, dtype), 2, 0),
    ],
)
def test_an_initializer_has_its_mean_and_deviation(initializer, mean, deviation):
    values = kernel(initializer)
    assert values.mean() == pytest.approx(mean, abs=0.02)
    assert values.std() == pytest.approx(deviation, rel=0.02)
    np.testing.assert_array_equal(kernel(serialize(initializer) or initializer), values)


def test_an_initializers_own_seed_wins():
    for seed in (None, 5):
        first, second = (kernel(initializers.GlorotUniform(seed), seed=each) for each in (0, 1))
        assert np.array_equal(first, second) == (seed is not None)


def test_one_seed_repeats_every_model_after_it():
    def draw(seed):
        tt.set_random_seed(seed)
        return [kernel("he_normal", (2, 2), None).tolist() for _ in range(2)], np.random.rand()

    (first, second), _ = draw(1)
    assert first != second
    assert draw(1) == draw(1) != draw(2)


def test_penalties():
    assert float(regularizers.get("l2")([1, -2])) == pytest.approx(0.05)
    assert float(regularizers.get(serialize(regularizers.l1(2)))([1, -2])) == 6
    check(regularizers.l1_l2(0.3, 0.2), (3, 4))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: tt.Dense(2, "gelo"), "nearest is 'gelu'"),
        (lambda: tt.Dense(2, lambda x: x), "follow the layer"),
        (lambda: tt.tanh(Z, 2), "no options"),
        (lambda: kernel(initializers.Constant([1, 2, 3])), r"shape \(200, 100\), but got \(3,\)"),
        (lambda: kernel(lambda shape, dtype: [1]), r"shape \(200, 100\), but got \(1,\)"),
        (lambda: regularizers.l2(-1), "at least 0"),
        (lambda: tt.set_random_seed(0.5), "whole number"),
    ],
)
def test_a_mistake_says_why(mistake, message):
    with pytest.raises(tt.TabtrainError, match=message):
        mistake()


@pytest.mark.parametrize("name", ["zeros", "he_normal", "GlorotUniform", "uniform", "orthogonal"])
def test_an_initializer_got_by_name_can_be_called_and_draws_as_the_name_does(name):
    assert initializers.get(name)((2, 3)).shape == (2, 3)
    np.testing.assert_array_equal(kernel(initializers.get(name)), kernel(name))
