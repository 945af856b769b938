"""Chromium's software adapter, and a look inside the worker that owns it."""

SOFTWARE_ADAPTER = ["--enable-unsafe-webgpu"]
OPEN = "from tabtrain.gpu.adapters import open_device\ndevice = open_device()\n"
# The site has no such switch. This makes it treat the adapter as a graphics card.
PASS_FOR_REAL = f"{OPEN}device.is_software = False\n"
_WATCH = """() => {
    if (globalThis.buffers) return;
    Object.assign(globalThis, { buffers: new Set(), compilations: 0 });
    const { createBuffer, createComputePipelineAsync } = GPUDevice.prototype;
    const { destroy } = GPUBuffer.prototype;
    GPUDevice.prototype.createBuffer = function (options) {
        globalThis.gpu = this;
        const buffer = createBuffer.call(this, options);
        buffers.add(buffer);
        return buffer;
    };
    GPUDevice.prototype.createComputePipelineAsync = function (options) {
        compilations++;
        return createComputePipelineAsync.call(this, options);
    };
    GPUBuffer.prototype.destroy = function () {
        buffers.delete(this);
        destroy.call(this);
    };
}"""


def owner(tab):
    """The newest worker with no Python. From now on it has `gpu`, `buffers` and `compilations`."""
    tab.page.evaluate("() => new Promise((done) => setTimeout(done, 50))")
    *_, found = (each for each in tab.page.workers if each.evaluate("!globalThis.pyodide"))
    found.evaluate(_WATCH)
    return found


def until(worker, condition):
    """Calls reach the owner in their own time."""
    worker.evaluate(f"""async () => {{
        for (let waits = 0; !({condition}); waits++) {{
            if (waits > 1000) throw new Error(`never: {condition}`);
            await new Promise((done) => setTimeout(done, 20));
        }}
    }}""")
