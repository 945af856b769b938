"""numpy code in a layer of one's own gives on the GPU what numpy gives."""

import numpy as np
import pytest

import tabtrain as tt
from tabtrain import keras
from tabtrain.gpu import replay
from tabtrain.gpu.formulas import FORMULAS
from tabtrain.keras import layers
from tests.gpu.support import assert_close, drawn, maker

X = drawn(3, 4, 6)


def assert_as_numpy(*functions, x=X):
    def joined(values):
        return np.concatenate([np.ravel(each(values.copy())).astype("f4") for each in functions])

    class Own(keras.Model):
        def call(self, inputs):
            return tt.Tensor(joined(inputs.data[0])[None])

    assert_close(Own().predict(x[None], device="gpu")[0], joined(x))


def _applied(ufunc):
    def apply(x):
        if "bitwise" in ufunc.__name__ or ufunc is np.invert:
            x = (x * 3).astype(int)
        elif ufunc in (np.sqrt, np.log, np.log2, np.log10, np.log1p, np.power):
            x = np.abs(x)
        else:
            x = x * 3 if ufunc in (np.sin, np.cos, np.tanh) else x
        return ufunc(*(x, x[::-1])[: ufunc.nin])

    return apply


def test_every_ufunc():
    assert_as_numpy(*(_applied(getattr(np, name)) for name in FORMULAS))


def test_numbers_at_the_edges():
    assert_as_numpy(
        lambda x: np.tanh(x * 1e3),
        lambda x: 1 / (1 + np.exp(np.minimum(x * 1e3, 80))),
        lambda x: np.expm1(x * 1e-6) * 1e6,
        lambda x: np.log1p(x * 1e-6) * 1e6,
        lambda x: np.log(1 - np.rint(abs(x) * 9) * 2**-24) * 2**24,
        lambda x: np.tanh(x * 1e-6) * 1e6,
        lambda x: np.sin(x * 40),
        lambda x: x**3 + (x * 0) ** 0.5 + np.minimum(x, -1) ** -3,
        lambda x: np.where(x > 0, x, -np.inf).max(1).clip(-9),
        lambda x: (x > 0) + (x > 1),
        lambda x: (x > 0) * (x < 1) * 2,
    )


@pytest.mark.parametrize("axis", [None, 0, 1, -1, (0, 2)])
def test_reductions(axis):
    names = ["sum", "mean", "max", "min", "std", *["argmax", "argmin"] * (axis != (0, 2))]
    functions = [lambda x, name=name: getattr(np, name)(x, axis) for name in names]
    assert_as_numpy(*functions, lambda x: (x > 1).any(axis), lambda x: np.all(x > -1, axis))


def test_long_reductions_and_products():
    assert_as_numpy(
        lambda x: x.mean(),
        lambda x: x.max(1),
        lambda x: x.argmin(),
        lambda x: x[0].T @ x[1] / 99,
        lambda x: x[:, :70] @ x[0, :131].T,
        lambda x: x[0, 0] @ x[:, :5].mT,
        x=drawn(2, 2500, 3),
    )


def _random_view(seed):
    """A chain of reshapes, transposes and slices, with sizes that share some factors."""

    def view(x):
        draw = np.random.default_rng(seed)
        for _ in range(5):
            first = draw.choice([n for n in range(1, x.size + 1) if x.size % n == 0])
            rest = x.size // first
            second = draw.choice([n for n in range(1, rest + 1) if rest % n == 0])
            x = x.reshape(first, second, -1, order=draw.choice(["C", "F"]))
            x = x.transpose(draw.permutation(3))
            step = int(draw.choice([1, 1, -1, 2, -3]))
            x = x[:, ::step, int(draw.integers(x.shape[2] // 3 + 1)) :]
        return x

    return view


@pytest.mark.parametrize("seed", range(4))
def test_chains_of_views(seed):
    assert_as_numpy(*(_random_view([seed, each]) for each in range(12)), x=drawn(12, 10, 6))


def test_indexing_by_arrays():
    assert_as_numpy(
        lambda x: x[[2, 0, -1]],
        lambda x: x[:, x[0].argmax(0), np.arange(6)],
        lambda x: x[np.array([[0], [2]]), :, [1, -2, 1]],
        lambda x: x[1, None, ..., [0, 5]],
        lambda x: x.take([-1, 2], 1),
        lambda x: np.stack(np.split(x, [2, 4], -1), 1).repeat(2, 2),
        lambda x: np.moveaxis(np.concatenate([x, np.ones((3, 1, 6))], 1), 0, -1),
    )


def _through_views(x):
    row, turned = x[1], x.T
    row *= 2
    x[:, ::-2, 1:5:3] += 1
    turned[0] = row.sum()
    x.reshape(-1)[[3, 7]] = -1
    x[:, 1:] = x[:, :-1]
    return np.concatenate([x, row, turned], None)


def _through_reshaped_views(x):
    x[1].reshape(-1)[2:9] = 7
    x[:, ::2].reshape(6, 2, 3)[..., 1] *= 3
    turned = x.T.copy()
    turned[1:].reshape(-1)[::5] += 1
    x[:, 1:3].reshape(6, 6)[0] = 9  # this one is a copy
    return np.concatenate([x, turned], None)


def _not_through_copies(x):
    copy, element, reshaped = x[0].copy(), x[0, 0, 0], x.T.reshape(-1)
    x += 1
    reshaped *= 2
    copy -= 5
    return np.concatenate([x, copy, reshaped, element], None)


def _added_at(x):
    np.add.at(x, x[0].argmax(1).clip(0, 2), x[:1] * 2)
    np.add.at(x, (slice(None), [1, 1, -1]), 3)
    return x


def test_changes_in_place():
    assert_as_numpy(_through_views, _through_reshaped_views, _not_through_copies, _added_at)


@pytest.mark.parametrize("count", [1, 127, 256, 1301])
def test_many_terms_added_at_the_same_places(count):
    def added(x):
        rows, total = (x[0, :, 0] * 3).astype(int).clip(-2, 6), np.zeros((2, 9, 2), like=x)
        np.add.at(total, (slice(None), rows), x)
        np.add.at(total, (0, rows, 1), 1)
        return total

    assert_as_numpy(added, x=drawn(2, count, 2))


@pytest.mark.filterwarnings("ignore:invalid value")
def test_nan_is_not_lost_on_the_way():
    ways = np.tanh, lambda x: np.maximum(x, 0), lambda x: x.clip(0, 1), lambda x: x.min(-1)
    assert_as_numpy(*(lambda x, way=way: way(np.sqrt(x + 1)) for way in ways))


def _kernels_and_launches(*stack, shape):
    x = drawn(4, *shape)
    model = maker(lambda: [*stack, tt.Flatten(), tt.Dense(2)], tt.Adam)()
    model.fit(x, drawn(4, 2), verbose=0, device="gpu")
    program = next(reversed(replay._programs.values()))
    return len(program.kernels), len(program.launches), sum(program.sizes)


def test_activations_and_the_optimizer_are_fused_into_their_neighbours():
    plain = _kernels_and_launches(tt.Dense(5), shape=(3,))
    busy = _kernels_and_launches(tt.Dense(5, "gelu"), tt.Rescaling(2), layers.ELU(), shape=(3,))
    assert busy[1] == plain[1] <= 12


def test_a_longer_sequence_needs_no_more_kernels():
    short, long = (_kernels_and_launches(tt.LSTM(3), shape=(steps, 2)) for steps in (6, 18))
    assert long[0] <= short[0] + 1
    assert long[1] > 2 * short[1]


def test_a_convolution_keeps_no_patches():
    def size(side):
        stack = tt.Conv2D(4, 1), tt.Conv2D(4, side, padding="same")
        return _kernels_and_launches(*stack, shape=(16, 16, 1))[2]

    patches = 4 * (4 * 16 * 16) * (5 * 5 * 4)
    assert size(5) - size(1) < patches / 4
