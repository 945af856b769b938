// Owns the GPU for one Python worker, which cannot wait for a promise. gpu/browser.py is the other end.
//
// A call is [ticket, device, method, ...arguments]. For one with a ticket, Python waits in a
// request that the service worker holds, and which asks for the answer on a broadcast channel.

const ROW = 256; // bytes of a launch, as in gpu/device.py
const KEPT_KERNELS = 1024;
const ERRORS = ["validation", "internal", "out-of-memory"]; // one of memory causes others, so is popped first

class Device {
  held = new Map(); // by handle: { buffer }, and more for a program
  pipelines = new Map(); // by source, the least recently used first
  layouts = [];

  async open() {
    const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
    if (!adapter) return this.fail("absent");
    this.info = adapter.info;
    this.isSoftware = this.info.isFallbackAdapter ?? adapter.isFallbackAdapter;
    this.gpu = await adapter.requestDevice();
    this.gpu.lost.then(() => this.fail("lost"));
    this.watch();
  }

  watch() {
    for (const kind of ERRORS) this.gpu.pushErrorScope(kind);
  }

  async firstError() {
    const errors = Promise.all(ERRORS.map(() => this.gpu.popErrorScope()));
    this.watch();
    return (await errors).find(Boolean);
  }

  // Nothing on it can be trusted after a failure, so all of it goes.
  fail(kind, detail = "") {
    this.failure ??= { kind, detail };
    this.gpu?.destroy();
    this.held.clear();
    this.pipelines.clear();
  }

  async explain(thrown) {
    const error = (await this.firstError().catch(() => null)) ?? thrown;
    const isMemory = error instanceof GPUOutOfMemoryError || error instanceof RangeError;
    this.fail(isMemory ? "memory" : error.name === "AbortError" ? "lost" : "other", error.message);
  }

  describe() {
    const { description, vendor, architecture } = this.info;
    return JSON.stringify([description || `${vendor} ${architecture}`.trim() || "unnamed", Boolean(this.isSoftware)]);
  }

  allocate(handle, size) {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    this.held.set(handle, { buffer: this.gpu.createBuffer({ size, usage }) });
  }

  write(handle, offset, bytes) {
    this.gpu.queue.writeBuffer(this.held.get(handle).buffer, offset, bytes);
  }

  layout(buffers) {
    const kinds = [{ type: "uniform", hasDynamicOffset: true }, ...Array(buffers).fill({ type: "storage" })];
    const entries = kinds.map((buffer, binding) => ({ binding, visibility: GPUShaderStage.COMPUTE, buffer }));
    return (this.layouts[buffers] ??= this.gpu.createBindGroupLayout({ entries }));
  }

  pipeline(code, buffers) {
    const { gpu, pipelines } = this;
    const key = `${buffers} ${code}`;
    const compile = () =>
      gpu.createComputePipelineAsync({
        layout: gpu.createPipelineLayout({ bindGroupLayouts: [this.layout(buffers)] }),
        compute: { module: gpu.createShaderModule({ code }), entryPoint: "main" },
      });
    const pipeline = pipelines.get(key) ?? compile();
    pipelines.delete(key);
    pipelines.set(key, pipeline);
    if (pipelines.size > KEPT_KERNELS) pipelines.delete(pipelines.keys().next().value);
    return pipeline;
  }

  // The kernels compile side by side, while later calls go on.
  load(handle, buffers, kernels, launches) {
    const compiled = Promise.all(kernels.map((code) => this.pipeline(code, buffers.length)));
    compiled.catch(() => {}); // `run` reports it
    const buffer = this.gpu.createBuffer({ size: launches.length, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
    this.gpu.queue.writeBuffer(buffer, 0, launches);
    const bound = [{ buffer, size: ROW }, ...buffers.map((each) => this.held.get(each))];
    const entries = bound.map((resource, binding) => ({ binding, resource }));
    const group = this.gpu.createBindGroup({ layout: this.layout(buffers.length), entries });
    this.held.set(handle, { buffer, group, compiled, words: new Uint32Array(launches.buffer) });
  }

  async run(handle, first, count) {
    const { group, compiled, words } = this.held.get(handle);
    const pipelines = await compiled;
    const encoder = this.gpu.createCommandEncoder();
    const pass = encoder.beginComputePass();
    const offset = new Uint32Array(1);
    for (let launch = first; launch < first + count; launch++) {
      const at = ((launch * ROW) / 4) % words.length;
      offset[0] = 4 * at;
      pass.setPipeline(pipelines[words[at]]);
      pass.setBindGroup(0, group, offset, 0, 1);
      pass.dispatchWorkgroups(words[at + 1], words[at + 2]);
    }
    pass.end();
    this.gpu.queue.submit([encoder.finish()]);
  }

  async read(spans) {
    const { gpu, held } = this;
    const size = spans.reduce((sum, span) => sum + span[2], 0);
    if (!(held.get("staging")?.buffer.size >= size)) {
      this.free([]);
      held.set("staging", { buffer: gpu.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST }) });
    }
    const staging = held.get("staging").buffer;
    const encoder = gpu.createCommandEncoder();
    let end = 0;
    for (const [handle, offset, length] of spans) {
      encoder.copyBufferToBuffer(held.get(handle).buffer, offset, staging, end, length);
      end += length;
    }
    gpu.queue.submit([encoder.finish()]);
    const [error, mapped] = await Promise.allSettled([this.firstError(), staging.mapAsync(GPUMapMode.READ, 0, size)]);
    if (error.value ?? mapped.reason) throw error.value ?? mapped.reason;
    // Not a Blob: the collector cannot see their size, so they pile up until the browser refuses more.
    const bytes = staging.getMappedRange(0, size).slice(0);
    staging.unmap();
    return bytes;
  }

  free(handles) {
    for (const handle of [...handles, "staging"]) {
      this.held.get(handle)?.buffer.destroy();
      this.held.delete(handle);
    }
  }
}

export function serve(name, port) {
  const devices = new Map();
  const channel = new BroadcastChannel(name);
  let latest = { ticket: 0 }; // which says that it has started
  let asked = 0;
  // A reply with no answer says that this worker is alive.
  const reply = () => channel.postMessage(latest.ticket === asked ? latest : {});
  channel.onmessage = ({ data }) => {
    asked = data;
    reply();
  };

  async function call([ticket, number, method, ...given]) {
    if (method === "open") devices.set(number, new Device());
    const device = devices.get(number);
    let body;
    try {
      if (!device.failure) body = await device[method](...given);
    } catch (error) {
      await device.explain(error);
    }
    if (method === "fail") devices.delete(number);
    if (!ticket) return;
    latest = { ticket, failed: Boolean(device.failure), body: device.failure ? JSON.stringify(device.failure) : body };
    if (ticket === asked) reply();
  }

  let queue = Promise.resolve();
  port.onmessage = ({ data }) => (queue = queue.then(() => call(data)));
  reply();
}
