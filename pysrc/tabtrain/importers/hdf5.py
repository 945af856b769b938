"""The arrays of an HDF5 file as Keras writes it: whole, uncompressed, and all in the file."""

import io
import math

import numpy as np
from pyfive.high_level import Dataset, File, Group

from tabtrain.core.arrays import Array
from tabtrain.importers.refusals import damaged, quoted, reading

_CONTIGUOUS = 1  # of HDF5's classes of layout


class _Metered(io.BytesIO):
    """Sound structures are each read about once, so this ends one that points back to itself."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._reads_left = min(len(data) // 4, 500_000)
        self._bytes_left = 2 * len(data)

    def read(self, size: int | None = -1, /) -> bytes:
        found = super().read(size)
        self._reads_left -= 1
        self._bytes_left -= len(found)
        if min(self._reads_left, self._bytes_left) < 0:
            raise damaged("the file of weights has too many parts, or a loop")
        return found


def read_arrays(data: bytes, skipped: str) -> dict[str, Array]:
    """By path, as views of the data. The top group of the given name is left unread."""
    arrays = {}
    with reading("the file of weights"):
        pending = [("", File(_Metered(data)))]
        while pending:
            path, group = pending.pop()
            for name in group:
                inner = path + name.replace("\\", "/")  # as Keras 2 wrote paths on Windows
                if inner == skipped:
                    continue
                member = group.get_lazy_view(name)
                if isinstance(member, Dataset):
                    arrays[inner] = _values(member, data)
                elif isinstance(member, Group) and len(inner) < 500:
                    pending.append((f"{inner}/", member))
                else:
                    raise damaged(f"{quoted(inner)} is a link, or lies too deep")
    if sum(each.nbytes for each in arrays.values()) > len(data):
        raise damaged("its arrays overlap")
    return arrays


def _values(dataset: Dataset, data: bytes) -> Array:
    """Not by indexing, with which pyfive would make up zeros for whatever the file lacks."""
    if dataset.dtype.kind not in "biuf" or 0 in dataset.shape:
        return np.zeros(0)  # no layer's weight, such as the empty placeholder of a vocabulary
    count, layout = math.prod(dataset.shape), dataset.id
    is_whole = layout.layout_class == _CONTIGUOUS
    if not is_whole or layout.data_offset + count * dataset.dtype.itemsize > len(data):
        raise damaged(f"the array {quoted(dataset.name)} is not stored whole in the file")
    return np.frombuffer(data, dataset.dtype, count, layout.data_offset).reshape(dataset.shape)
