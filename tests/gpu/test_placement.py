"""The default device, on a clock of the test's own."""

import subprocess
import sys

import pytest

import tabtrain as tt
from tabtrain.core import devices, model, offload, placement
from tabtrain.core.placement import Placement
from tabtrain.gpu import adapters, formulas, replay
from tabtrain.keras import layers
from tests.gpu.support import assert_close, assert_same_runs, drawn, maker, trained_on

X, Y = drawn(40, 3), drawn(40, 2, seed=1)
make = maker(lambda: [tt.Dense(4, "tanh"), tt.Dropout(0.2), tt.Dense(2)], tt.Adam)


@pytest.fixture
def clock(monkeypatch, device):
    """A real batch through a Dense layer takes `cpu` seconds, and a read `gpu` seconds."""

    class Clock:
        now, cpu, gpu = 0.0, 0.1, 0.001

    def timed(function, seconds):
        def call(*arguments):
            Clock.now += seconds(*arguments)
            return function(*arguments)

        return call

    def of_layer(layer, inputs):
        return 0 if hasattr(inputs.data, "is_traced") else Clock.cpu / 2

    monkeypatch.setattr(tt.Dense, "call", timed(tt.Dense.call, of_layer))
    monkeypatch.setattr(device, "read", timed(device.read, lambda _: Clock.gpu))
    for module in (placement, offload):
        monkeypatch.setattr(module, "perf_counter", lambda: Clock.now)
    monkeypatch.setattr(devices, "_LEAST_WORK", 0)
    monkeypatch.setattr(Placement, "lacks_gpu", False)
    device.is_software = False
    return Clock


def _assert_runs(where, clock, make=make, **options):
    """It gives the CPU's numbers, and its time as a share of the CPU's."""
    options = {"epochs": 10} | options
    plain, middle = trained_on("cpu", make, X, Y, **options), clock.now
    chosen = trained_on("auto", make, X, Y, **options)
    assert chosen.history.device == where
    assert_same_runs(chosen, plain)
    return (clock.now - middle) / middle


def test_a_long_run_moves_to_the_gpu(clock):
    assert _assert_runs("gpu", clock, validation_split=0.25, epochs=15) < 0.2


def test_a_short_run_never_opens_it(clock, device):
    _assert_runs("cpu", clock, epochs=2)
    assert not device.reads


def test_a_run_that_may_stop_early_is_not_taken_at_its_word(clock, device):
    def callbacks(model):
        return [tt.EarlyStopping("loss", min_delta=9, patience=1)]

    _assert_runs("cpu", clock, epochs=1000, callbacks=callbacks)
    assert not device.reads


def test_a_software_adapter_is_never_chosen(clock, device):
    device.is_software = True
    _assert_runs("cpu", clock)
    assert not device.reads


def test_a_slow_gpu_is_given_up_before_it_costs_a_fifth(clock, device):
    clock.gpu = 0.6
    assert _assert_runs("cpu", clock, epochs=40) < 1.2
    assert device.reads


@pytest.mark.parametrize(("name", "wrong"), [("sqrt", "abs({0})"), ("tanh", "{0}")])
def test_a_gpu_that_gives_wrong_numbers_is_not_used(clock, device, monkeypatch, name, wrong):
    """Only Adam's update has a square root."""
    monkeypatch.setitem(formulas.FORMULAS, name, wrong)
    monkeypatch.setattr(replay, "_programs", {})
    _assert_runs("cpu", clock)
    assert device.reads


def test_nor_is_it_used_to_predict(clock, device, monkeypatch):
    monkeypatch.setitem(formulas.FORMULAS, "tanh", "{0}")
    monkeypatch.setattr(replay, "_programs", {})
    monkeypatch.setattr(model, "_BLOCK_VALUES", 4)
    clock.cpu, network = 1, make()
    assert_close(network.predict(X), network.predict(X, device="cpu"))
    assert device.reads


def test_a_check_that_fails_only_in_the_trace_does_not_end_the_run(clock):
    def checked(x):
        if not x.data.max() < 1e9:
            raise tt.TabtrainError("Too large.")
        return x

    _assert_runs("cpu", clock, maker(lambda: [tt.Dense(4), layers.Lambda(checked), tt.Dense(2)]))


def test_a_layer_that_also_samples_in_validation_still_trains_there(clock):
    class Sampling(tt.Layer):
        def call(self, inputs):
            return inputs + self.random.normal(inputs.shape)

    sampling = maker(lambda: [tt.Dense(4), Sampling(), tt.Dense(2)])
    _assert_runs("gpu", clock, sampling, validation_split=0.25, epochs=15)


def test_what_cannot_be_traced_stays_on_the_cpu_in_silence(clock):
    def own():
        return [tt.Dense(4), layers.Lambda(lambda x: x / float(x.data.max())), tt.Dense(2)]

    _assert_runs("cpu", clock, maker(own))


@pytest.mark.parametrize(("seconds", "reads"), [(0.01, False), (1, True)])
def test_a_long_prediction_moves_too(clock, device, monkeypatch, seconds, reads):
    monkeypatch.setattr(model, "_BLOCK_VALUES", 4)
    monkeypatch.setattr(offload, "_BLOCK_VALUES", 70)
    clock.cpu, clock.gpu, network = seconds, 0.5, make()
    assert_close(network.predict(X), network.predict(X, device="cpu"))
    assert bool(device.reads) == reads


def test_without_wgpu_only_an_explicit_gpu_is_an_error(clock, monkeypatch):
    monkeypatch.setattr(adapters, "open_device", _REAL_OPEN)
    monkeypatch.setattr(adapters, "find_spec", lambda name: None)
    _assert_runs("cpu", clock)
    with pytest.raises(tt.TabtrainError, match=r"tabtrain\[gpu\]"):
        trained_on("gpu", make, X, Y)


_REAL_OPEN = adapters.open_device.__wrapped__


def test_a_small_network_loads_nothing_for_the_gpu():
    code = """import sys, numpy as np, tabtrain as tt
model = tt.Sequential([tt.Dense(64, "relu"), tt.Dense(64, "relu"), tt.Dense(1)])
model.compile()
model.fit(np.ones((512, 13)), np.ones(512), 128, verbose=0)
print(*(name for name in sys.modules if "gpu" in name or "offload" in name))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
