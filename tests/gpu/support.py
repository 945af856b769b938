import numpy as np

import tabtrain as tt
from tabtrain import keras


def drawn(*shape, seed=0):
    return tt.Random(seed).normal(shape).astype(np.float32)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


def assert_same_runs(first, second):
    """Of two trained models: their weights, and all that their histories hold."""
    for actual, expected in zip(first.get_weights(), second.get_weights(), strict=True):
        assert_close(actual, expected)
    assert first.history.history.keys() == second.history.history.keys()
    for name, values in second.history.history.items():
        assert_close(first.history[name], values)


def trained_on(device, make, *examples, **options):
    keras.utils.set_random_seed(0)
    model = make()
    options = {"batch_size": 5, "epochs": 2, "verbose": 0} | options
    if callable(options.get("callbacks")):
        options["callbacks"] = options["callbacks"](model)
    model.fit(*examples, device=device, **options)
    return model


def assert_devices_agree(make, *examples, **options):
    cpu, gpu = (trained_on(device, make, *examples, **options) for device in ("cpu", "gpu"))
    assert (cpu.history.device, gpu.history.device) == ("cpu", "gpu")
    assert_same_runs(gpu, cpu)
    return gpu


def maker(layers, optimizer=None, loss="mse", **options):
    def make():
        model = tt.Sequential(layers(), seed=0)
        model.compile(optimizer() if optimizer else tt.SGD(0.05), loss, **options)
        return model

    return make
