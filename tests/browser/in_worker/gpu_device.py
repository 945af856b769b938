"""Small programs for the browser's Device. Runs inside the engine's worker."""

import numpy as np

from tabtrain.gpu.adapters import open_device
from tabtrain.gpu.device import LAUNCH_WORDS, DeviceError

_KERNEL = """
@group(0) @binding(0) var<uniform> launch: vec4u;
@group(0) @binding(1) var<storage, read_write> values: array<f32>;
@compute @workgroup_size(1) fn main(@builtin(workgroup_id) at: vec3u) {
    values[at.x] %s f32(launch.w);
}"""


def new_device():
    open_device.cache_clear()
    return open_device()


def arithmetic(device, first=0, count=2, operators=("+=", "*=")):
    """From 1, 2, 3: one launch adds 5 to all, and the other doubles the first two."""
    launches = np.zeros((2, LAUNCH_WORDS), np.uint32)
    launches[:, :4] = [0, 3, 1, 5], [1, 2, 1, 2]
    buffer, values = device.allocate(12), np.float32([1, 2, 3])
    device.write(buffer, 0, values)
    values[:] = 0
    program = device.load([buffer], [_KERNEL % each for each in operators], launches)
    device.run(program, first, count)
    try:
        return np.frombuffer(device.read([(buffer, 0, 12)]), np.float32).tolist()
    finally:
        device.free([program, buffer])


def failure(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except DeviceError as error:
        return str(error)
