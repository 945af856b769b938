"""Classes as one-hot rows, and sequences as rows of one length."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core.arrays import Array, choose, require_count, to_floats
from tabtrain.core.memory import require_memory
from tabtrain.errors import TabtrainError

_IS_AT_START = {"pre": True, "post": False}


def to_categorical(x: object, num_classes: int | None = None) -> Array:
    """One-hot rows from class numbers. A last axis of one is dropped.

    >>> to_categorical([2, 0]).tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """
    classes = to_floats(x, np.float64, "the classes")
    classes = classes[..., 0] if classes.ndim > 1 and classes.shape[-1] == 1 else classes
    limit = np.inf if num_classes is None else require_count(num_classes, "num_classes")
    wrong = (classes != np.floor(classes)) | (classes < 0) | (classes >= limit)
    if wrong.any():
        raise TabtrainError(
            f"Expected whole class numbers from 0 to {limit - 1}, but got {classes[wrong][0]:g}. "
            "Number the classes from 0."
        )
    count = num_classes or int(classes.max(initial=0)) + 1
    remedy = "Keep the class numbers, and use sparse_categorical_crossentropy."
    require_memory(8 * classes.size * count, f"One-hot rows of {count:,} classes", remedy)
    rows = np.zeros((*classes.shape, count))
    np.put_along_axis(rows, classes.astype(np.intp)[..., None], 1, -1)
    return rows


def pad_sequences(
    sequences: Iterable[Any],
    maxlen: int | None = None,
    dtype: DTypeLike = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: object = 0.0,
) -> Array:
    """Sequences as one array, filled up or cut short at their start ("pre") or end ("post").

    >>> pad_sequences([[1], [2, 3, 4]], maxlen=2).tolist()
    [[0, 1], [3, 4]]
    """
    pads_start = choose(_IS_AT_START, padding, "padding")
    cuts_start = choose(_IS_AT_START, truncating, "truncating")
    rows = [np.asarray(each, dtype) for each in sequences]
    steps = {row.shape[1:] for row in rows if row.size}
    if len(steps) > 1 or not all(row.ndim for row in rows):
        raise TabtrainError(
            "Expected a list of sequences whose steps have one shape, as in [[1, 2], [3]], but got "
            f"shapes {list({row.shape: None for row in rows})[:5]}."
        )
    longest = max(map(len, rows), default=0)
    length = longest if maxlen is None else require_count(maxlen, "maxlen")
    shape = len(rows), length, *next(iter(steps), ())
    kind = np.result_type(*{row.dtype for row in rows}, dtype)  # text is as wide as its longest
    size = int(np.prod(shape, dtype=float)) * kind.itemsize
    require_memory(size, f"Sequences of {length:,} steps", "Pass a smaller maxlen.")
    padded = np.full(shape, value, kind)
    for out, row in zip(padded, rows, strict=True):
        if count := min(len(row), length):
            kept = row[-count:] if cuts_start else row[:count]
            out[slice(-count, None) if pads_start else slice(count)] = kept
    return padded
