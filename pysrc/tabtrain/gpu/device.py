"""What a GPU is asked to do, in a browser or natively. It keeps to WebGPU's default limits."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from tabtrain.gpu.nodes import Array

MOST_BUFFERS = 8  # that one program may bind
MOST_BUFFER_BYTES = 128 << 20
MOST_WORKGROUPS = 65_535  # along one axis
# A launch is a row of this many uint32: its kernel's number, its workgroups along x and along y,
# and then the kernel's own arguments. 256 bytes is the alignment of a uniform's dynamic offset.
LAUNCH_WORDS = 64


class DeviceError(Exception):
    """There is no GPU, or it was lost, has too little memory or refused a kernel.

    Its message is a clause for users, such as "the GPU has too little memory".
    """


class Device(Protocol):
    """Calls take effect in order. Only `read` must wait, and it reports any earlier failure."""

    name: str
    is_software: bool

    def allocate(self, size: int) -> int:
        """The handle of a new storage buffer of this many bytes, all zero."""

    def write(self, buffer: int, offset: int, values: Array) -> None:
        """Copy a C-contiguous array's bytes, which the caller is then free to change."""

    def load(self, buffers: Sequence[int], kernels: Sequence[str], launches: Array) -> int:
        """The handle of a program. A kernel is WGSL with a `main`, and is compiled only once.

        In group 0, binding 0 is a uniform that holds the launch's row, and the buffers follow as
        read-write storage.
        """

    def run(self, program: int, first: int, count: int) -> None:
        """Submit this many launches, going round from the last to the first as often as needed."""

    def read(self, spans: Sequence[tuple[int, int, int]]) -> bytes:
        """The bytes of each (buffer, offset, size), end to end."""

    def free(self, handles: Iterable[int]) -> None:
        """Release buffers and programs. It never raises."""
