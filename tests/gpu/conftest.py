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
