"""The GPU of a desktop, through wgpu."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import count as numbers
from typing import Any

import wgpu

from tabtrain.gpu.device import LAUNCH_WORDS, DeviceError
from tabtrain.gpu.nodes import Array

_ROW = 4 * LAUNCH_WORDS
_KEPT_KERNELS = 1024


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except wgpu.GPUOutOfMemoryError as error:
        raise DeviceError("the GPU has too little memory") from error
    except (wgpu.GPUError, RuntimeError) as error:
        raise DeviceError(f"the GPU failed ({' '.join(str(error).split())[:300]})") from error


class NativeDevice:
    def __init__(self) -> None:
        try:
            adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
            self._device: Any = adapter.request_device_sync()
        except RuntimeError as error:
            raise DeviceError("this computer has no GPU that wgpu can use") from error
        self.name = str(adapter.info["device"])
        self.is_software = adapter.info["adapter_type"] == "CPU"
        self._held: dict[int, tuple[Any, ...]] = {}  # each begins with a buffer
        self._handles = numbers(1)
        self._pipeline = lru_cache(_KEPT_KERNELS)(self._compile)
        self._layout = lru_cache(self._new_layout)

    def _hold(self, *parts: Any) -> int:
        self._held[handle := next(self._handles)] = parts
        return handle

    def _new_layout(self, buffers: int) -> Any:
        kinds: list[Any] = [{"type": "uniform", "has_dynamic_offset": True}]
        kinds += [{"type": "storage"}] * buffers
        return self._device.create_bind_group_layout(
            entries=[
                {"binding": at, "visibility": "COMPUTE", "buffer": kind}
                for at, kind in enumerate(kinds)
            ]
        )

    def _compile(self, source: str, buffers: int) -> Any:
        return self._device.create_compute_pipeline(
            layout=self._device.create_pipeline_layout(bind_group_layouts=[self._layout(buffers)]),
            compute={"module": self._device.create_shader_module(code=source)},
        )

    @_reported()
    def allocate(self, size: int) -> int:
        return self._hold(self._device.create_buffer(size=size, usage="STORAGE|COPY_SRC|COPY_DST"))

    @_reported()
    def write(self, buffer: int, offset: int, values: Array) -> None:
        self._device.queue.write_buffer(self._held[buffer][0], offset, values)

    @_reported()
    def load(self, buffers: Sequence[int], kernels: Sequence[str], launches: Array) -> int:
        pipelines = [self._pipeline(source, len(buffers)) for source in kernels]
        rows = self._device.create_buffer_with_data(data=launches, usage="UNIFORM")
        bound = [{"buffer": rows, "size": _ROW}, *({"buffer": self._held[e][0]} for e in buffers)]
        group = self._device.create_bind_group(
            layout=self._layout(len(buffers)),
            entries=[{"binding": at, "resource": each} for at, each in enumerate(bound)],
        )
        steps = [(pipelines[kernel], x, y) for kernel, x, y in launches[:, :3].tolist()]
        return self._hold(rows, group, steps)

    @_reported()
    def run(self, program: int, first: int, count: int) -> None:
        _, group, steps = self._held[program]
        encoder = self._device.create_command_encoder()
        work = encoder.begin_compute_pass()
        for number in range(first, first + count):
            pipeline, x, y = steps[at := number % len(steps)]
            work.set_pipeline(pipeline)
            work.set_bind_group(0, group, [at * _ROW])
            work.dispatch_workgroups(x, y)
        work.end()
        self._device.queue.submit([encoder.finish()])

    @_reported()
    def read(self, spans: Sequence[tuple[int, int, int]]) -> bytes:
        read = self._device.queue.read_buffer
        return b"".join(read(self._held[buffer][0], *span) for buffer, *span in spans)

    def free(self, handles: Iterable[int]) -> None:
        for handle in handles:
            self._held.pop(handle)[0].destroy()
