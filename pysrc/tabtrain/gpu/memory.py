"""Placing arrays in as few buffers as WebGPU's limits allow."""

from collections.abc import Sequence

import numpy as np

from tabtrain.gpu.device import MOST_BUFFER_BYTES, Device, DeviceError
from tabtrain.gpu.expressions import Address
from tabtrain.gpu.nodes import Array, words_of

TOO_LITTLE_MEMORY = "the GPU has too little memory"
MOST_WORDS = MOST_BUFFER_BYTES // 4
_ALIGNMENT = 32  # words, which is a line of a GPU's cache


def _aligned(words: int) -> int:
    return -(-max(words, 1) // _ALIGNMENT) * _ALIGNMENT


class Allocator:
    """First fit. Its buffers are numbered from `first`."""

    def __init__(self, first: int = 0) -> None:
        self.sizes: list[int] = []  # of each buffer, in bytes
        self._first = first
        self._gaps: list[dict[int, int]] = []  # in each buffer, from a start to an end

    def allocate(self, words: int) -> Address:
        if (words := _aligned(words)) > MOST_WORDS:
            raise DeviceError(TOO_LITTLE_MEMORY)
        for buffer, gaps in enumerate(self._gaps):
            if starts := [start for start, end in gaps.items() if end - start >= words]:
                start = min(starts)
                if (end := gaps.pop(start)) > start + words:
                    gaps[start + words] = end
                self.sizes[buffer] = max(self.sizes[buffer], 4 * (start + words))
                return self._first + buffer, start
        self._gaps.append({0: MOST_WORDS})
        self.sizes.append(0)
        return self.allocate(words)

    def release(self, address: Address, words: int) -> None:
        gaps, start = self._gaps[address[0] - self._first], address[1]
        end = start + _aligned(words)
        before = next((other for other, its_end in gaps.items() if its_end == start), start)
        gaps[before] = gaps.pop(end, end)


class Resident:
    """Copies of arrays that stay on the device."""

    def __init__(self, device: Device, arrays: Sequence[Array]) -> None:
        allocator = Allocator()
        self.addresses = [allocator.allocate(each.size) for each in arrays]
        self._device, self._sizes = device, [each.size for each in arrays]
        self.buffers = list(map(device.allocate, allocator.sizes))
        for at, values in enumerate(arrays):
            self.write(at, values)

    def _place(self, at: int) -> tuple[int, int]:
        buffer, offset = self.addresses[at]
        return self.buffers[buffer], 4 * offset

    def write(self, at: int, values: Array) -> None:
        self._device.write(*self._place(at), words_of(values))

    def read(self, wanted: Sequence[int]) -> list[Array]:
        return read_words(self._device, [(*self._place(at), self._sizes[at]) for at in wanted])


def read_words(device: Device, spans: Sequence[tuple[int, int, int]]) -> list[Array]:
    """From each (buffer, offset in bytes, count), with one wait."""
    raw = device.read([(buffer, offset, 4 * count) for buffer, offset, count in spans])
    return np.split(np.frombuffer(raw, "u4"), np.cumsum([count for *_, count in spans])[:-1])
