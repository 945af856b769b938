"""Everything round a step behaves as on the CPU."""

import gc
import random

import numpy as np
import pytest

import tabtrain as tt
from tabtrain import keras
from tabtrain.errors import DivergedError, TabtrainError
from tabtrain.gpu import memory, replay
from tabtrain.keras import layers, ops
from tests.gpu.support import (
    assert_close,
    assert_devices_agree,
    assert_same_runs,
    drawn,
    maker,
    trained_on,
)

X, Y = drawn(23, 3), drawn(23, 2, seed=1)
CLASSES = np.arange(23) % 2


def _layers():
    return [tt.Dense(4, "tanh"), tt.BatchNormalization(), tt.Dropout(0.2), tt.Dense(2)]


make = maker(_layers, lambda: tt.SGD(0.05, 0.9), metrics=["mae"])


@pytest.mark.parametrize("shuffle", [True, False])
def test_validation_metrics_and_a_last_short_batch(device, shuffle):
    assert_devices_agree(make, X, Y, validation_split=0.3, shuffle=shuffle)


def test_validation_on_the_very_same_array():
    assert_devices_agree(make, X, Y, validation_data=(X, Y))


def test_examples_too_large_to_stay_are_sent_a_batch_at_a_time(monkeypatch):
    monkeypatch.setattr("tabtrain.core.device_model.MOST_WORDS", 10)
    assert_devices_agree(make, X, Y, validation_split=0.3)


def test_arrays_spread_over_several_buffers(monkeypatch):
    monkeypatch.setattr(memory, "MOST_WORDS", 320)
    monkeypatch.setattr("tabtrain.gpu.program._TABLE_WORDS", 64)
    monkeypatch.setattr(replay, "_programs", {})
    model = maker(lambda: [tt.Dense(24, "tanh"), tt.Dense(2)])()
    actual = model.predict(drawn(12, 3), device="gpu")
    assert max(len(each.sizes) for each in replay._programs.values()) > 1
    assert_close(actual, model.predict(drawn(12, 3), device="cpu"))


def test_two_outputs_with_class_weights_of_their_own_and_masks():
    def two_heads():
        words, size = tt.Input((4,)), tt.Input((3,))
        steps = tt.Embedding(5, 2, mask_zero=True)(words)
        tags = tt.Dense(3, "softmax", name="tags", activity_regularizer="l2")(steps)
        both = layers.concatenate([tt.GlobalAveragePooling1D()(steps), size])
        model = keras.Model([words, size], [tags, tt.Dense(1, "sigmoid", name="ok")(both)], seed=0)
        model.compile("sgd", ["cross_entropy", "binary_crossentropy"], [1, 0.5], [["acc"], ["auc"]])
        return model

    words = tt.Random(0).integers((23, 4), 5)
    options = {"sample_weight": 1 + CLASSES, "validation_split": 0.3}
    assert_devices_agree(two_heads, [words, X], [words % 3, CLASSES], **options)


def test_callbacks_see_and_change_the_model():
    def callbacks(model):
        def meddle(epoch, logs):
            last = model.layers[-1]
            last.bias.assign(last.bias.numpy() + 1)
            model.layers[0].trainable = epoch != 1
            model.layers[2].rate = 0.1 * epoch

        schedule = keras.callbacks.LearningRateScheduler(lambda epoch: 0.05 / (1 + epoch))
        return [tt.LambdaCallback(on_epoch_end=meddle), schedule]

    assert_devices_agree(make, X[:20], Y[:20], epochs=4, callbacks=callbacks)


def test_a_batch_callback_sees_each_update_and_stops_at_once():
    seen = []

    def callbacks(model):
        def watch(batch, logs):
            seen.append([logs["loss"], logs["mae"], float(model.layers[0].bias[0])])
            model.stop_training = batch == 2

        return [tt.LambdaCallback(on_train_batch_end=watch)]

    assert_devices_agree(make, X, Y, callbacks=callbacks)
    assert_close(seen[3:], seen[:3])


def test_a_paused_run_has_just_the_updates_asked_for_and_can_be_saved(device, tmp_path):
    runs = [tt.Training(make(), X, Y, epochs=2, batch_size=5, device=e) for e in ("cpu", "gpu")]
    for batches in (2, 5):
        for run in runs:
            run.advance(batches)
        assert_close(runs[1].model.parameters.data, runs[0].model.parameters.data)
        assert device.held
        runs[1].free_gpu()
        assert not device.held
    runs[1].model.save(tmp_path / "paused.tabtrain")
    assert_close(tt.load(tmp_path / "paused.tabtrain").predict(X), runs[0].model.predict(X))
    runs[1].advance(1)
    del runs, run
    gc.collect()


def test_many_steps_share_a_submission_and_a_long_step_is_cut(device, monkeypatch):
    monkeypatch.setattr(replay, "_EXCHANGE_SECONDS", 1e3)
    whole = trained_on("gpu", make, X[:20], Y[:20])
    step = min(device.runs)
    assert max(device.runs) == 4 * len(next(reversed(replay._programs.values())).launches)
    monkeypatch.setattr(replay, "_SUBMISSION_WORK", 200)
    device.runs.clear()
    assert_same_runs(trained_on("gpu", make, X[:20], Y[:20]), whole)
    assert max(device.runs) < step


def test_divergence_keeps_the_same_finite_weights(device):
    kept = []
    for name in ("cpu", "gpu"):
        model = maker(lambda: [tt.Dense(2)], lambda: tt.SGD(100))()
        with pytest.raises(DivergedError, match="epoch 2"):
            model.fit(X, Y, 5, epochs=9, verbose=0, device=name)
        kept.append(model.parameters.data)
    np.testing.assert_allclose(*kept, rtol=1e-3)


@pytest.mark.parametrize("read", range(1, 9))
def test_a_device_lost_at_any_moment_loses_nothing(device, read):
    device.fails_at = read
    options = {"validation_split": 0.2, "epochs": 3}
    with pytest.warns(RuntimeWarning, match="carries on with the CPU, since the GPU was lost"):
        model = trained_on("gpu", make, X, Y, **options)
    assert model.history.device == "cpu"
    assert_same_runs(model, trained_on("cpu", make, X, Y, **options))


def test_too_little_memory_carries_on_with_the_cpu(device, monkeypatch):
    monkeypatch.setattr(memory, "MOST_WORDS", 32)
    with pytest.warns(RuntimeWarning, match="too little memory"):
        model = trained_on("gpu", make, X, Y)
    assert_same_runs(model, trained_on("cpu", make, X, Y))


class Sampling(tt.Layer):
    def build(self, input_shape):
        self.seen = self.add_weight(input_shape[-1:], "zeros", trainable=False)
        self.weight = 0.1

    def call(self, z, training=False):
        self.add_loss(self.weight * ((z > 0) * z).square().mean())
        if not training:
            return z - self.seen
        self.seen.assign_add(0.1 * ops.stop_gradient(z).mean(0))
        cubed = tt.record(np.sin(z.data) ** 3, [z], lambda g: [g * np.cos(z.data)])
        return cubed + self.random.normal(z.shape) * ops.take(z, [0, 0, 2], axis=1)


def test_a_layer_of_ones_own_with_state_noise_and_a_setting_that_changes():
    def callbacks(model):
        return [tt.LambdaCallback(on_epoch_end=lambda *_: setattr(model.layers[1], "weight", 2))]

    make = maker(lambda: [tt.Dense(3), Sampling(), tt.Dense(2)])
    assert_devices_agree(make, X, Y, callbacks=callbacks, validation_split=0.2)


class Counting(tt.Layer):
    calls = 0

    def call(self, inputs):
        self.calls += 1
        return inputs


def _own(function):
    return lambda: layers.Lambda(function, name="mine")


_generator = np.random.default_rng(0)
REFUSED = {
    "turns its values into numbers": _own(lambda x: x * float(x.data.max())),
    "uses numpy.sort": _own(lambda x: x + np.sort(x.data)),
    "branches on its values": _own(lambda x: x * 2 if x.data.max() > 0 else x),
    "prints its values": _own(lambda x: print(x) or x),
    "does something else each time": _own(lambda x: x + _generator.normal(size=x.shape)),
    "draws random numbers": _own(lambda x: x * (1 + (random.random() < 1e-9))),
    "changes its attributes": lambda: Counting(name="mine"),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_cannot_run_there_is_named(device, reason):
    model = maker(lambda: [tt.Input((3,)), tt.Dense(2), REFUSED[reason]()])()
    before = model.get_weights()
    with pytest.raises(TabtrainError, match=f'(mine"|a layer) {reason}'):
        model.fit(X, Y, verbose=0, device="gpu")
    assert all(map(np.array_equal, model.get_weights(), before))
    assert model.fit(X, Y, verbose=0).device == "cpu"


def test_bad_inputs_get_the_cpus_error(device):
    model = maker(lambda: [tt.Embedding(5, 2), tt.Flatten()])()
    with pytest.raises(TabtrainError, match="whole numbers from 0 to 4, but got 7"):
        model.fit([[1]] * 22 + [[7]], Y, 5, verbose=0, device="gpu")


def test_float64_and_an_unknown_device_are_refused():
    model = tt.Sequential([tt.Dense(2)], dtype="float64")
    with pytest.raises(TabtrainError, match="GPUs have only float32"):
        model.predict(X, device="gpu")
    with pytest.raises(TabtrainError, match="Choose one of: auto, cpu, gpu"):
        model.predict(X, device="cuda")
