"""The browser's Device, on the software adapter: its answers, and each way of getting none."""

from pathlib import Path

import pytest

from tests.browser.gpu_support import SOFTWARE_ADAPTER, owner, until
from tests.browser.support import Tab, launch

PROGRAMS = (Path(__file__).parent / "in_worker/gpu_device.py").read_text()
RESULT = [12, 14, 8]
SLOW_READ = """(ms) => {
    const { mapAsync } = GPUBuffer.prototype;
    GPUBuffer.prototype.mapAsync = async function (...given) {
        GPUBuffer.prototype.mapAsync = mapAsync;
        globalThis.isReading = true;
        await new Promise((done) => setTimeout(done, ms));
        return mapAsync.apply(this, given);
    };
}"""


@pytest.fixture(scope="module")
def browser(playwright):
    browser = launch(playwright, "chromium", SOFTWARE_ADAPTER)
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def opened(module_tab):
    module_tab.open().wait(offline="ready")
    module_tab.python(PROGRAMS)
    module_tab.host.stop()  # all of it works offline
    yield
    module_tab.host.start()


@pytest.fixture
def gpu(opened, tab):
    assert tab.python("device = new_device()\ndevice.is_software")
    return owner(tab)


def test_launches_go_round_and_kernels_compile_once_and_buffers_are_freed(tab, gpu):
    before = gpu.evaluate("buffers.clear(), compilations")
    assert tab.python("arithmetic(device)") == RESULT
    assert tab.python("arithmetic(device, first=1, count=3)") == [14, 18, 8]
    assert gpu.evaluate("compilations") == before + 2
    until(gpu, "buffers.size === 0")


def test_megabytes_come_back_exactly_and_spans_join(tab, gpu):
    assert tab.python("""
data = (np.arange(1 << 20, dtype=np.uint32) * 2654435761).reshape(1024, -1)
large, empty = device.allocate(data.nbytes + 8), device.allocate(16)
device.write(large, 8, data)
found = device.read([(large, 12, data.nbytes - 4), (empty, 4, 8), (large, 8, 4)])
found == data.tobytes()[4:] + bytes(8) + data.tobytes()[:4]""")


def test_a_read_may_be_larger_than_a_buffer(tab, gpu):
    """As Adam's state is for 23 million weights. WebGPU's largest buffer is 256 MB."""
    assert tab.python("""
size = 90 << 20
large = device.allocate(size + 8)
device.write(large, size - 4, np.uint32([1, 2, 3]))
found = device.read([(large, offset, size) for offset in (0, 4, 8)])
np.frombuffer(found, np.uint32).reshape(3, -1)[:, -1].tolist()""") == [1, 2, 3]
    tab.python("del found")


def test_answers_are_not_blobs(tab, gpu):
    """Those pile up: Chromium fails every read after 2 GB of them, which takes too long to show."""
    gpu.evaluate("""() => {
        const { postMessage } = BroadcastChannel.prototype;
        BroadcastChannel.prototype.postMessage = function (message) {
            if (message.body) globalThis.kind = message.body.constructor.name;
            postMessage.call(this, message);
        };
    }""")
    assert tab.python("arithmetic(device)") == RESULT
    assert gpu.evaluate("kind") == "ArrayBuffer"


def test_a_refused_kernel_is_named_at_the_next_read_and_another_device_works(tab, gpu):
    said = tab.python("failure(arithmetic, device, operators=['+=', '= missing +'])")
    assert said.startswith("the GPU failed (")
    assert "missing" in said
    assert tab.python("failure(arithmetic, device)") == said
    assert tab.python("arithmetic(new_device())") == RESULT


def test_a_write_out_of_bounds_is_reported_by_a_read_that_is_in_order(tab, gpu):
    tab.python("small = device.allocate(4)\ndevice.write(small, 4, np.ones(2))")
    assert "the GPU failed" in tab.python("failure(device.read, [(small, 0, 4)])")


def test_too_little_memory_is_told_from_the_errors_that_follow_it(tab, gpu):
    """No allocation within the default limits fails here, so the scope's answer is made up."""
    gpu.evaluate("""() => {
        const { popErrorScope } = GPUDevice.prototype;
        GPUDevice.prototype.popErrorScope = function () {
            GPUDevice.prototype.popErrorScope = popErrorScope;
            return popErrorScope.call(this).then(() => new GPUOutOfMemoryError("full"));
        };
    }""")
    said = tab.python("failure(device.read, [(device.allocate(4), 0, 8)])")
    assert said == "the GPU has too little memory"


def begin_a_slow_read(tab, gpu, milliseconds):
    gpu.evaluate(SLOW_READ, milliseconds)
    gpu.evaluate("globalThis.isReading = false")
    code = "found = None\nsaid = failure(lambda: globals().update(found=arithmetic(device)))"
    tab.page.workers[0].evaluate("(code) => void setTimeout(() => pyodide.runPython(code))", code)
    until(gpu, "isReading")


def test_a_device_that_is_lost_during_a_read_says_so(tab, gpu):
    begin_a_slow_read(tab, gpu, 300)
    gpu.evaluate("gpu.destroy()")
    assert tab.python("said") == "the GPU was lost"


def test_a_long_read_outlasts_a_restart_of_the_service_worker_and_another_tab_s_reads(tab, gpu):
    other = Tab(tab.page.context.new_page(), tab.host).open()
    other.python(f"{PROGRAMS}\ndevice = new_device()")
    devtools = tab.page.context.new_cdp_session(tab.page)
    devtools.send("ServiceWorker.enable")
    begin_a_slow_read(tab, gpu, 2500)
    devtools.send("ServiceWorker.stopAllWorkers")
    assert other.python("arithmetic(device, count=1)") == [6, 7, 8]
    assert tab.python("[found, said]") == [RESULT, None]
    other.page.close()
    tab.errors[:] = [each for each in tab.errors if "Failed to load" not in each]


def test_an_owner_that_has_ended_is_given_up(tab, gpu):
    tab.python("from tabtrain.gpu import browser\nbrowser._MOST_SILENCES = 1")
    gpu.evaluate("void setTimeout(close)")
    tab.page.wait_for_timeout(100)
    assert "does not answer" in tab.python("failure(arithmetic, device)")
    assert "does not answer" in tab.python("failure(new_device)")


def test_without_a_service_worker_it_says_so_and_the_host_gets_no_data(new_tab):
    tab = new_tab(service_workers="block").open()
    assert "service worker" in tab.python(f"{PROGRAMS}\nfailure(new_device)")
    assert "service worker" in tab.python("failure(new_device)")
    assert all(path.endswith("&ticket=0") for path in tab.host.requests if "gpu=" in path)
