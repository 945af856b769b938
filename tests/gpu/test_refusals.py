"""What a replay would get wrong is refused by name, and its trace leaves nothing behind."""

import itertools
import random
from types import SimpleNamespace

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.errors import TabtrainError
from tabtrain.keras import layers
from tests.gpu.support import assert_devices_agree, drawn, maker

X, Y = drawn(10, 3), drawn(10, 2, seed=1)
_ticks, _generator, _calls = itertools.count(), np.random.default_rng(0), 0


def _model(function):
    return maker(lambda: [tt.Input((3,)), tt.Dense(2), layers.Lambda(function, name="mine")])()


def _halved_until_small(x):
    while not abs(x.data).max() < 1:
        x = x / 2
    return x


REFUSED = {
    "turns its values into numbers": lambda x: x * float(x.data.max()),
    "uses numpy.sort": lambda x: x + np.sort(x.data),
    "branches on its values": lambda x: x * 2 if x.data.max() > 0 else x,
    "loops on its values": _halved_until_small,
    "prints its values": lambda x: print(x) or x,
    "does something else each time": lambda x: x + next(_ticks) / 99,
    "rounds to float16": lambda x: x + x.data.astype("float16"),
    "needs whole numbers of more than 32": lambda x: (
        x * (x.data.astype(int) < np.array([2**32, 1]))
    ),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_cannot_run_there_is_named(device, reason):
    model = _model(REFUSED[reason])
    before = model.get_weights()
    with pytest.raises(TabtrainError, match=f'mine" {reason}'):
        model.fit(X, Y, verbose=0, device="gpu")
    assert all(map(np.array_equal, model.get_weights(), before))
    assert model.fit(X, Y, verbose=0).device == "cpu"


def _assert_refused_and_undone(effect, look, reason):
    model = _model(lambda x: [hasattr(x.data, "is_traced") and effect(), x][1])
    before = look()
    with pytest.raises(TabtrainError, match=reason):
        model.fit(X, Y, verbose=0, device="gpu")
    assert look() == before


def test_a_coin_from_any_generator():
    own = tt.Random(0)
    for effect, look in [
        (random.random, random.getstate),
        (np.random.rand, lambda: np.random.get_state()[2]),
        (lambda: _generator.random(), lambda: _generator.bit_generator.state),
        (lambda: own.uniform(1), lambda: own.state.tolist()),
    ]:
        _assert_refused_and_undone(effect, look, "draws random numbers")


def _count_globally():
    global _calls
    _calls += 1


def test_a_count_that_is_kept_anywhere():
    held, calls = SimpleNamespace(counts={"a": 0}, log=[], array=np.zeros(2), seen=set()), 0

    class Counter:
        calls = 0

    def count():
        nonlocal calls
        calls += 1

    for effect in [
        count,
        _count_globally,
        lambda: held.counts.update(a=1),
        lambda: held.log.append(1),
        lambda: held.seen.add(1),
        lambda: held.array.fill(1),
        lambda: setattr(held, "new", 1),
        lambda: setattr(Counter, "calls", 1),
    ]:
        _assert_refused_and_undone(
            effect, lambda: (repr(held), calls, _calls, Counter.calls), 'mine" changes a Python'
        )


def test_reading_the_same_objects_is_no_side_effect():
    held = SimpleNamespace(factors={"a": [2.0]}, generator=_generator)

    def stack():
        return [tt.Dense(2), layers.Lambda(lambda x: x * held.factors["a"][0] + X[0, :2])]

    assert_devices_agree(maker(stack), X, Y)


def test_the_count_of_steps_is_not_frozen():
    def warmed_up(y, p):
        return (y - p).square() * min(1, 0.1 + optimizer.iterations / 4)

    optimizer = tt.SGD()
    model = maker(lambda: [tt.Dense(2)], lambda: optimizer, warmed_up)()
    with pytest.raises(TabtrainError, match="reads the count of steps"):
        model.fit(X, Y, verbose=0, device="gpu")
    assert model.optimizer.iterations == 0


def test_nor_in_an_optimizer_of_ones_own():
    class Halving(tt.SGD):
        def update(self, variable, gradient):
            super().update(variable, gradient / 2 if self.iterations % 2 == 0 else gradient)

    with pytest.raises(TabtrainError, match="reads the count of steps"):
        maker(lambda: [tt.Dense(2)], Halving)().fit(X, Y, verbose=0, device="gpu")


def test_a_prediction_that_changes_a_weight():
    class Total(tt.Layer):
        def build(self, input_shape):
            self.total = self.add_weight(input_shape[-1:], "zeros", trainable=False)

        def call(self, inputs):
            self.total.assign_add(inputs.sum(0))
            return inputs

    with pytest.raises(TabtrainError, match="changes a weight outside training"):
        tt.Sequential([Total()]).predict(X, device="gpu")
