"""Finding the GPU."""

import sys
from functools import cache
from importlib.util import find_spec

from tabtrain.gpu.device import Device, DeviceError


@cache
def open_device() -> Device:
    """The best adapter, which may be a software one. After a loss, clear the cache for another."""
    if sys.platform == "emscripten":
        from tabtrain.gpu.browser import BrowserDevice

        return BrowserDevice()
    if find_spec("wgpu") is None:
        raise DeviceError("the package wgpu is missing, which the extra tabtrain[gpu] installs")
    from tabtrain.gpu.native import NativeDevice

    return NativeDevice()
