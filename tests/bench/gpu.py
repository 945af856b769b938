"""Training on a GPU, beside TensorFlow.js's WebGL and WebGPU backends, and natively."""

import json
import math
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing import get_context
from statistics import median
from types import SimpleNamespace

from tabtrain.gpu.adapters import open_device
from tabtrain.gpu.device import DeviceError
from tests.bench.duel import Duel
from tests.bench.gpu_workloads import full_size, tiny
from tests.bench.report import print_table
from tests.browser.gpu_support import SOFTWARE_ADAPTER
from tests.browser.in_worker.fit import Job
from tests.browser.support import Tab, launch

_OURS, _THEIRS = ("gpu", "auto", "cpu"), ("webgl", "webgpu")
_REAL_CARD = ["--enable-gpu", "--ignore-gpu-blocklist"]
if sys.platform == "linux":
    _REAL_CARD += ["--use-angle=vulkan", "--enable-features=Vulkan", "--disable-vulkan-surface"]
# Or a driver would keep compiled kernels from one first run to the next.
_NO_DRIVER_CACHE = {"__GL_SHADER_DISK_CACHE": "0", "MESA_SHADER_CACHE_DISABLE": "true"}
_LOSS_TOLERANCE = 0.02
# With a card's flags and no card, the request may never be answered.
_NAME_OF_CARD = """async () => {
    const asked = navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
    const overdue = new Promise((done) => setTimeout(done, 20000));
    const info = (await Promise.race([asked, overdue]))?.info;
    return info && !info.isFallbackAdapter && `${info.vendor} ${info.architecture}`;
}"""


class _Tab(Tab):
    def settle(self):
        """With a card's flags, a headless browser may draw no frames. Only its worker is used."""


def _adapter(playwright, host):
    """The browser's flags, and the name of its card, which is None without a real one."""
    flags = [*SOFTWARE_ADAPTER, *_REAL_CARD]
    with closing(launch(playwright, "chromium", flags)) as browser:
        page = browser.new_page()
        page.goto(f"{host.url}manifest.json")
        name = page.evaluate(_NAME_OF_CARD)
    return (flags, name) if name else (SOFTWARE_ADAPTER, None)


def _in_browser(options, host, flags, workload, side):
    """A first run and the warm ones, in a browser that has compiled nothing."""
    with closing(launch(options.playwright, "chromium", flags)) as browser:
        tab = _Tab(browser.new_context().new_page(), host)
        duel = Duel(tab, "gpu.html")
        tab.wait(offline="ready")  # saving would share the cores
        duel.load(workload, options.seed)
        if side in _OURS:
            run = partial(tab.python, f"job.fit(device={side!r})")
        else:
            given = {"backend": side, "allowSoftware": flags == SOFTWARE_ADAPTER}
            run = partial(duel.rival.evaluate, "fitOnGpu", given)
        return [run() for _ in range(1 + options.repeats)]


def _native_runs(description, file, device, repeats):
    job = Job(json.dumps(description), SimpleNamespace(to_bytes=file.read_bytes))
    return [job.fit(device=device) for _ in range(1 + repeats)]


def _natively(options, folder, workload, side):
    job = workload.save(folder, options.seed)
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(
            _native_runs, job, folder / job["file"], side, options.repeats
        ).result()


def _losses(results):
    losses = [runs[-1]["losses"][-1] for runs in results.values()]
    agree = all(math.isclose(each, losses[0], rel_tol=_LOSS_TOLERANCE) for each in losses)
    ran_there = all(run["device"] == "gpu" for run in results["gpu"])
    faults = " NOT COMPARABLE" * (not agree) + " LEFT THE GPU" * (not ran_there)
    return " / ".join(f"{each:.4f}" for each in losses) + faults


def _times(results, pick):
    """In ms, then the better rival's over ours on the GPU, and our default's over our CPU's."""
    times = {side: pick([run["ms"] for run in runs]) for side, runs in results.items()}
    rivals = [times[side] for side in _THEIRS if side in times]
    lead = [f"{min(rivals) / times['gpu']:.1f}x"] if rivals else []
    return [*(f"{ms:,.0f}" for ms in times.values()), *lead, f"{times['auto'] / times['cpu']:.2f}"]


def _compare(title, workloads, sides, run, is_real):
    results = [(each, {side: run(each, side) for side in sides}) for each in workloads]
    rows = [[each.name, each, by["auto"][-1]["device"], _losses(by)] for each, by in results]
    print_table(title, ["workload", "shape", "auto ran on", f"loss: {' / '.join(sides)}"], rows)
    if not is_real:
        return
    ratios = ["rival / gpu"] * (len(sides) > len(_OURS)) + ["auto / cpu"]
    for kind, pick in (("first run", lambda ms: ms[0]), ("warm", lambda ms: median(ms[1:]))):
        rows = [[each.name, *_times(by, pick)] for each, by in results]
        print_table(f"{title}, {kind}, ms", ["workload", *sides, *ratios], rows)


def _section(where, card, options, sides, run):
    if card is None:
        print(f"\n{where} has no real GPU, so nothing is timed.")
        if not options.tiny:
            print(
                "With --tiny, every side runs on a software adapter and their losses are compared."
            )
            return
    workloads = tiny() if options.tiny else full_size(options.seed)
    _compare(f"{where}, on {card or 'a software adapter'}", workloads, sides, run, bool(card))


def gpu(visit, options):
    os.environ.update(_NO_DRIVER_CACHE)
    host = visit().host
    flags, card = _adapter(options.playwright, host)
    _section("Chromium", card, options, _OURS + _THEIRS, partial(_in_browser, options, host, flags))
    try:
        device = open_device()
    except DeviceError as error:
        print(f"\nNothing is run natively: {error}.")
        return
    card = None if device.is_software else device.name
    _section("wgpu", card, options, _OURS, partial(_natively, options, host.folder))
