"""Training on the software adapter, in the console and on #/digits."""

import pytest
from playwright.sync_api import expect

from tests.browser.console_support import log, run, start
from tests.browser.gpu_support import OPEN, PASS_FOR_REAL, SOFTWARE_ADAPTER, owner, until
from tests.browser.support import launch

FIT = """import numpy as np, tabtrain as tt
x = np.sin(np.arange(11 * 42)).reshape(11, 6, 7, 1)
def fit(device, epochs=2, **options):
    global model
    layers = [tt.Conv2D(3, 3, activation="relu"), tt.MaxPooling2D(), tt.Flatten(), tt.Dense(2)]
    model = tt.Sequential(layers, seed=0)
    model.compile("adam", "mse")
    model.fit(x, x[:, 0, :2, 0], epochs, 4, verbose=False, device=device, **options)
    return model.parameters.numpy(), model.history.device
on_cpu, _ = fit("cpu")
def compare(device, **options):
    weights, ran_on = fit(device, **options)
    print(ran_on, "agrees" if abs(weights - on_cpu).max() < 1e-4 else "differs")
"""
SMALL = "#/digits?network=large&filters=&layers=&batch=500&epochs=2&pace=max"


@pytest.fixture(scope="module")
def browser(playwright):
    browser = launch(playwright, "chromium", SOFTWARE_ADAPTER)
    yield browser
    browser.close()


def test_the_cpu_fetches_and_starts_nothing_of_the_gpu(tab):
    tab.page.add_init_script("ServiceWorker.prototype.postMessage = () => {}")  # no saving
    tab.open("#/digits?layers=&epochs=1&batch=500&pace=max").train()
    assert tab.text("output[name=device]") == "CPU"
    assert tab.value("speed") > 0
    assert run(tab.open("#/console"), f"{FIT}compare('auto')").strip().endswith("cpu agrees")
    assert not [path for path in tab.host.requests if "gpu" in path or "offload" in path]
    assert len(tab.page.workers) == 2


@pytest.fixture
def gpu(tab):
    run(tab.open("#/console"), f"{FIT}{OPEN}")
    return owner(tab)


def test_a_fit_in_the_console_agrees_with_the_cpu_and_frees_its_buffers(tab, gpu):
    same = "abs(model.predict(x, device='gpu') - model.predict(x, device='cpu')).max() < 1e-4"
    said = run(tab, f"compare('gpu')\nprint({same})")
    assert "Trained on the GPU.\n" in said
    assert said.split()[-3:] == ["gpu", "agrees", "True"]
    assert gpu.evaluate("compilations") > 0
    until(gpu, "buffers.size === 0")


VARIED = {
    "dropout": "x, [tt.Conv2D(2, 3, 2, 'same'), kl.BatchNormalization(), tt.Dropout(0.3)]",
    "masked LSTM": "(x[:, :3, 0, 0] > 0) * 1, [tt.Embedding(2, 2, mask_zero=True), kl.LSTM(3)]",
    "attention": "x[..., 0], [lambda x: kl.MultiHeadAttention(2, 3)(x, x)]",
}


@pytest.mark.parametrize("name", VARIED)
def test_the_browser_s_compiler_takes_varied_kernels(tab, gpu, name):
    """It is stricter than wgpu's, on which tests/gpu runs every layer."""
    code = f"""from tabtrain import keras
from tabtrain.keras import layers as kl
def trained(device):
    keras.utils.set_random_seed(0)
    rows, layers = {VARIED[name]}
    end = start = tt.Input(rows.shape[1:])
    for layer in [*layers, tt.Flatten(), tt.Dense(3, "softmax")]:
        end = layer(end)
    model = keras.Model(start, end)
    model.compile(tt.Adam(0.01, epsilon=1e-3), "cross_entropy")
    model.fit(rows, np.arange(11) % 3, 2, 11, verbose=False, device=device)
    return model.parameters.numpy()
print(abs(trained("gpu") - trained("cpu")).max() < 1e-4)"""
    said = run(tab, code)
    assert "Trained on the GPU." in said
    assert said.strip().endswith("True")


def test_each_time_that_the_device_is_lost_the_fit_says_so_and_ends_on_the_cpu(tab, gpu):
    gpu.evaluate("""() => {
        new BroadcastChannel("lose").onmessage = () => gpu.destroy();
    }""")
    code = """import contextlib, js
from tabtrain.gpu.device import DeviceError
def lose(epoch, logs):
    js.BroadcastChannel.new("lose").postMessage(0)
    with contextlib.suppress(DeviceError):
        while not epoch:
            open_device().read([])
compare("gpu", callbacks=[tt.LambdaCallback(on_epoch_end=lose)])"""
    for _ in range(2):
        said = run(tab, code)
        assert "carries on with the CPU, since the GPU was lost" in said
        assert said.strip().endswith("cpu agrees")
        assert "Trained on the GPU" not in said


def test_stop_ends_the_worker_that_owns_the_device(tab, gpu):
    start(tab, "print('begun')\nfit('gpu', epochs=10**6)")
    expect(log(tab)).to_contain_text("begun")
    until(gpu, "buffers.size > 0")
    with gpu.expect_event("close"):
        tab.press("Stop")


def test_the_large_network_stays_off_a_software_adapter(tab):
    tab.open(SMALL).train()
    assert "only imitates a GPU" in tab.panel("device")
    assert tab.text("output[name=device]") == "CPU"
    assert "device='cpu'" in tab.panel("code")


def test_the_large_network_trains_pauses_reads_and_outlives_its_gpu(tab):
    tab.open("#/digits").python(PASS_FOR_REAL)
    gpu = owner(tab)
    tab.open(SMALL)
    assert "device='gpu'" in tab.panel("code")
    tab.press("Train")
    expect(tab.page.locator("output[name=speed]")).not_to_have_text("–")
    tab.train("Pause", until="paused")
    tab.settle()
    assert tab.text("output[name=device]") == "GPU"
    assert gpu.evaluate("buffers.size") > 0
    tab.press("Reset")
    until(gpu, "buffers.size === 0")
    tab.press("Step")
    tab.settle()
    assert (tab.value("epoch"), tab.text("output[name=device]")) == (1, "GPU")
    assert tab.value("accuracy") > 0.7
    tab.type("Or a test image, 1 to 2000", "3")
    assert tab.value("prediction") == 0
    gpu.evaluate("gpu.destroy()")
    tab.train("Resume")
    assert "the GPU was lost" in tab.panel("device")
    assert (tab.value("epoch"), tab.text("output[name=device]")) == (2, "CPU")
    assert tab.value("accuracy") > 0.7
