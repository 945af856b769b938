"""Arrays as JSON values."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DTYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64"),
)


def array_record(array: Array) -> dict[str, Any]:
    little_endian = array.astype(array.dtype.newbyteorder("<")).tobytes()
    data = base64.b64encode(little_endian).decode()
    return {"dtype": array.dtype.name, "shape": list(array.shape), "data": data}


def array_from(dtype: str, shape: Sequence[int], data: str) -> Array:
    raw = base64.b64decode(data, validate=True)
    return np.frombuffer(raw, np.dtype(dtype).newbyteorder("<")).astype(dtype).reshape(shape)
