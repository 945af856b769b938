"""Messages between a pool and its workers, which trust each other, as bytes."""

import io
import pickle
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array

_PROTOCOL = 5  # the first that takes an array's memory without a copy


def _reduce_array(array: Array) -> Any:
    """Keeps the order of the axes in memory, which numpy's own may not. Sums round by it."""
    if array.dtype.kind not in "biuf" or not array.size:
        return array.__reduce_ex__(_PROTOCOL)
    dense = array if array.flags.forc else array.copy("K")
    memory = pickle.PickleBuffer(dense.ravel("K").data)
    return np.ndarray, (dense.shape, dense.dtype.str, memory, 0, dense.strides)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        return _reduce_array(value) if type(value) is np.ndarray else NotImplemented


def pack(message: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file, _PROTOCOL).dump(message)
    return file.getvalue()


def unpack(message: bytes) -> Any:
    return pickle.loads(message)
