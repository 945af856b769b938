"""The pack of handwritten digits: a credit, a zero byte, then compressed records.

A record is an image's grey levels, row by row, and then its digit. The test records come last.
"""

import zlib
from collections.abc import Generator

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.drawn.examples import Examples, Split
from tabtrain.resources import TEST_IMAGES, TRAINING_IMAGES

SIDE = 28
PIXELS = SIDE * SIDE
_RECORDS = TRAINING_IMAGES + TEST_IMAGES
_CHUNK = 500  # records, which take a few milliseconds to unpack


def pack(credit: str, images: Array, digits: Array) -> bytes:
    return credit.encode() + b"\0" + zlib.compress(np.column_stack([images, digits]).tobytes())


def unpack(packed: bytes) -> Generator[float, None, Split]:
    """The images as rows of values from 0 to 1. On the way, it yields the share done."""
    images, digits = np.empty((_RECORDS, PIXELS), np.float32), np.empty(_RECORDS, np.intp)
    stream, rest = zlib.decompressobj(), packed.partition(b"\0")[2]
    for start in range(0, _RECORDS, _CHUNK):
        content = stream.decompress(rest, _CHUNK * (PIXELS + 1))
        records, rest = np.frombuffer(content, np.uint8).reshape(_CHUNK, -1), stream.unconsumed_tail
        np.divide(records[:, :PIXELS], np.float32(255), out=images[start : start + _CHUNK])
        digits[start : start + _CHUNK] = records[:, PIXELS]
        yield start / _RECORDS
    train, test = slice(TRAINING_IMAGES), slice(TRAINING_IMAGES, None)
    return Split(Examples(images[train], digits[train]), Examples(images[test], digits[test]))
