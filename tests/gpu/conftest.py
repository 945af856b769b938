import os
import shutil
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tabtrain.gpu import adapters
from tabtrain.gpu.device import DeviceError


def _chromiums_driver():
    """Chromium carries SwiftShader, a Vulkan driver that needs no GPU."""
    found = shutil.which("chromium") or shutil.which("google-chrome")
    if not found:
        with sync_playwright() as playwright:
            found = playwright.chromium.executable_path
    program = Path(found).resolve()
    folders = program.parent, program.parent.parent / "lib" / "chromium"
    return next(filter(Path.exists, (each / "vk_swiftshader_icd.json" for each in folders)), None)


@pytest.fixture(scope="session", autouse=True)
def adapter():
    if driver := _chromiums_driver():
        os.environ.setdefault("VK_ICD_FILENAMES", str(driver))
    os.environ.setdefault("XDG_RUNTIME_DIR", tempfile.gettempdir())
    adapters.open_device.cache_clear()
    try:
        adapters.open_device()
    except DeviceError:
        if driver:
            raise
        pytest.skip("wgpu finds neither a GPU nor a software adapter")


class Watched:
    """The real device, which counts what it holds and can be made to fail."""

    def __init__(self):
        self.device, self.held, self.reads, self.runs = adapters.open_device(), set(), 0, []
        self.is_software, self.fails_at = True, None

    def __getattr__(self, name):
        return getattr(self.device, name)

    def _hold(self, handle):
        self.held.add(handle)
        return handle

    def allocate(self, size):
        return self._hold(self.device.allocate(size))

    def load(self, *arguments):
        return self._hold(self.device.load(*arguments))

    def run(self, program, first, count):
        self.runs.append(count)
        self.device.run(program, first, count)

    def read(self, spans):
        self.reads += 1
        if self.reads == self.fails_at:
            raise DeviceError("the GPU was lost")
        return self.device.read(spans)

    def free(self, handles):
        self.held -= set(handles := list(handles))
        self.device.free(handles)


@pytest.fixture
def device(monkeypatch):
    watched = Watched()

    def opened():
        return watched

    opened.cache_clear = lambda: None
    monkeypatch.setattr(adapters, "open_device", opened)
    yield watched
    assert not watched.held
