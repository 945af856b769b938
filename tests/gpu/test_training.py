"""Everything round a step behaves as on the CPU."""

import gc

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


class Clipped(tt.Layer):
    def build(self, input_shape):
        self.kernel = self.add_weight((input_shape[-1], 2))

    def call(self, inputs, training=False):
        if training:
            self.kernel.assign(self.kernel.numpy().clip(-0.3, 0.3))
        return inputs @ self.kernel


def test_a_layer_may_assign_to_a_weight_that_also_learns():
    assert_devices_agree(maker(lambda: [tt.Dense(3), Clipped()]), X, Y)


def test_a_callback_may_rewrite_the_examples():
    models = []
    for name in ("cpu", "gpu"):
        x = X[:20].copy()
        rewrite = tt.LambdaCallback(on_epoch_end=lambda *_, x=x: np.negative(x, out=x))
        models.append(trained_on(name, make, x, Y[:20], callbacks=[rewrite]))
    assert_same_runs(*models)


def test_wide_inputs_are_predicted_in_blocks_that_fit(device, monkeypatch):
    monkeypatch.setattr(memory, "MOST_WORDS", 2048)
    monkeypatch.setattr("tabtrain.gpu.program._TABLE_WORDS", 64)
    monkeypatch.setattr("tabtrain.core.offload._BLOCK_VALUES", 512)
    model, x = tt.Sequential([tt.Dense(1)]), drawn(41, 100)
    assert_close(model.predict(x, device="gpu"), model.predict(x, device="cpu"))
    assert device.reads > 1


def test_uniform_numbers_stay_below_one():
    class Noise(tt.Layer):
        def call(self, inputs):
            return inputs + np.log(1 - self.random.uniform(inputs.shape))

    model = maker(lambda: [tt.Input((3,)), tt.Dense(2), Noise()])()
    # The twister tempers this word into all ones.
    model.random.state = np.array([0x12DD9BB3] * 624 + [0], np.uint32)
    assert np.isfinite(model.fit(X[:5], Y[:5], verbose=0, device="gpu")["loss"][0])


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
