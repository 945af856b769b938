import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import tabtrain as tt
from tabtrain.core.activations import ACTIVATIONS
from tests.core.networks import NETWORKS, example


def check_gradient(function, variables, scale=1.0):
    """Compare the tape's gradients with central differences, in float64."""
    weights = tt.Random(1).normal(function().shape or 1).reshape(function().shape)

    def loss():
        return (function() * weights).sum()

    for variable, gradient in zip(variables, tt.gradients(loss, variables), strict=True):
        expected = np.zeros(variable.shape)
        for index in np.ndindex(variable.shape):
            original = variable.data[index]
            for sign in (1, -1):
                variable.data[index] = original + sign * 1e-6
                expected[index] += sign * float(loss()) / 2e-6
            variable.data[index] = original
        assert (gradient.shape, gradient.dtype) == (variable.shape, np.float64)
        np.testing.assert_allclose(gradient, expected * scale, rtol=1e-5, atol=1e-7)


def check(function, *shapes, low=-2.0):
    random = tt.Random(0)
    variables = [
        tt.variable(random.uniform(shape or 1, low, 2).reshape(shape), "float64")
        for shape in shapes
    ]
    check_gradient(lambda: function(*variables), variables)


def test_the_checker_catches_a_wrong_derivative():
    def cube(x, factor):
        return tt.record(x.data**3, (x,), lambda g: (g * factor * x.data**2,))

    check(lambda x: cube(x, 3), (4,))
    with pytest.raises(AssertionError):
        check(lambda x: cube(x, 3.001), (4,))


UNARY = {
    "neg": lambda x: -x,
    "abs": abs,
    "square": lambda x: x.square(),
    "exp": lambda x: x.exp(),
    "sin": lambda x: x.sin(),
    "cos": lambda x: x.cos(),
    "log": lambda x: abs(x).log(),
    "sqrt": lambda x: abs(x).sqrt(),
    "powers": lambda x: x**3 + 2**x + x**0,
    "reflected": lambda x: 1 - x + 2 / x + np.ones(4) * x,
    "numpy's reductions": lambda x: np.mean(x) + np.sum(x, axis=0) + np.max(x) * np.min(x),
    "transpose": lambda x: x.T,
    "transpose by axes": lambda x: tt.transpose(x.reshape(3, 2, 2), (1, -1, 0)),
    "concat": lambda x: tt.concat([x, x[:, :1] ** 2, np.ones((3, 2))], axis=-1),
    "stack": lambda x: tt.stack([x, x.sin()], axis=1),
    "where": lambda x: tt.where(x > 0, x[0] ** 2, x),
    "maximum": lambda x: tt.maximum(x, x[:1] / 2) + tt.maximum(0.1, x),
    "minimum": lambda x: tt.minimum(x, x[:, :1] / 2),
    "clip": lambda x: tt.clip(x, -1, 0.5) + x.clip(None, 1),
    "one-hot": lambda x: tt.categorical_crossentropy(np.eye(4)[:3] * 0.6 + 0.1, tt.softmax(x)),
    "many labels": lambda x: tt.binary_crossentropy(np.eye(4)[:3], tt.sigmoid(x)),
    "sequence": lambda x: tt.cross_entropy([[0, 1]] * 3, x.reshape(3, 2, 2)),
    "probabilities": lambda x: tt.cross_entropy([0, 3, 3], x**2 / 17, from_logits=False),
    "reshape": lambda x: x.reshape(2, -1),
    "slice": lambda x: x[1:, ::2],
    "repeated index": lambda x: x[[0, 0, 2]],
    "mask": lambda x: x[x > 0],
    "reuse": lambda x: (y := x * x) + y * x,
    "mse": lambda x: tt.mse(np.ones((3, 4)), x),
    "mse swapped": lambda x: tt.mse(x, x.sin()),
    "mae": lambda x: tt.mae(np.ones((3, 4)), x),
    "huber": lambda x: tt.huber(np.ones((3, 4)), x),
    "cross entropy": lambda x: tt.cross_entropy([0, 3, 3], x),
    "binary cross entropy": lambda x: tt.cross_entropy([0, 1, 1], x[:, :1]),
    **{name: getattr(tt, name) for name, each in ACTIVATIONS.items() if each},
}


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    check(UNARY[name], (3, 4))


@pytest.mark.parametrize("name", ["sum", "mean", "max", "min"])
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)])
@pytest.mark.parametrize("keepdims", [False, True])
def test_reductions(name, axis, keepdims):
    check(lambda x: getattr(x, name)(axis, keepdims), (2, 3, 2))
    values = tt.Random(0).normal((2, 3, 2))
    expected = getattr(values, name)(axis=axis, keepdims=keepdims)
    np.testing.assert_allclose(getattr(tt.tensor(values), name)(axis, keepdims), expected, 1e-5)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=3),
    st.sampled_from(["add", "sub", "mul", "truediv", "pow"]),
)
def test_broadcasting(shapes, name):
    flat, column = sorted(shapes.input_shapes, key=len)
    operator = getattr(tt.Tensor, f"__{name}__")
    if len(flat) == 1 and flat[0] > 1 and column == (flat[0], 1):
        with pytest.raises(tt.TabtrainError, match="every row with every other"):
            check(operator, *shapes.input_shapes)
    else:
        check(operator, *shapes.input_shapes, low=0.5)


@pytest.mark.parametrize("left", [(3,), (2, 3), (4, 2, 3), (2, 1, 2, 3)])
@pytest.mark.parametrize("right", [(3,), (3, 4), (4, 3, 2), (1, 3, 2)])
def test_matmul(left, right):
    check(lambda a, b: a @ b, left, right)
    a, b = tt.Random(0).normal(left), tt.Random(1).normal(right)
    np.testing.assert_allclose(tt.tensor(a, "float64") @ b, a @ b, strict=True)


@pytest.mark.parametrize("loss", [tt.mse, tt.mae, tt.huber, tt.binary_crossentropy])
def test_weighted_losses(loss):
    targets, weights = np.eye(3, 4), np.array([0.5, 0, 3])
    check(lambda x: loss.compute(targets, x, weights), (3, 4))


# Long batches are laid out in memory in another order than short ones.
@pytest.mark.parametrize(("rows", "training"), [(2, False), (2, True), (8, True)])
@pytest.mark.parametrize("name", NETWORKS)
def test_every_layer(name, rows, training):
    model, values = example(name, rows, "float64")
    # Every row's gradient counts in that of one shift, at a fraction of the cost.
    shift = tt.variable(np.zeros(values.shape[1:]), "float64")
    variables = model.trainable_variables + ([] if "embedding" in name else [shift])
    spread = tt.Random(2).normal(values.shape)
    check_gradient(lambda: model(values + shift * spread, training), variables)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_dense_layers(activation):
    model = tt.Sequential([tt.Dense(3, activation), tt.Dense(2)], seed=0, dtype="float64")
    inputs = tt.variable(tt.Random(0).normal((5, 4)), "float64")
    model.build(4)
    check_gradient(lambda: model(inputs), [inputs, *model.variables])


def test_a_rule_of_the_wrong_shape_is_refused():
    with pytest.raises(tt.TabtrainError, match=r"shapes \[\(2, 3\)\], but got \[\(3, 2\)\]"):
        check(lambda x: tt.record(x.data.T, [x], lambda g: [g]), (2, 3))


def test_a_tie_in_a_pool_gives_its_gradient_once():
    x = tt.variable(np.ones((1, 2, 2, 1)))
    assert tt.gradients(lambda: tt.MaxPooling2D()(x).sum(), [x])[0].ravel().tolist() == [1, 0, 0, 0]


def test_dropout():
    check(lambda x: tt.Dropout(0.5).apply(x, tt.Random(0)), (3, 4))


def test_penalties_add_their_own_gradient():
    model = tt.Sequential([tt.Dense(2, l1=0.1, l2=0.3)], seed=0)
    model.build(3)
    kernel, bias = tt.gradients(lambda: (model(np.ones((1, 3))) * 0).sum(), model.variables)
    weights = model.get_weights()[0]
    np.testing.assert_allclose(kernel, 0.1 * np.sign(weights) + 0.6 * weights, rtol=1e-6)
    assert not bias.any()
