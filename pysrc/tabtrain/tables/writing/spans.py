"""Texts as runs of bytes, so that a million rows are written without a Python object a cell."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tabtrain.core.arrays import Array

if sys.platform == "emscripten":
    # tabtrain.builder.simd generates these.
    from tabtrain_simd import gather as _gather
    from tabtrain_simd import pack_spans as _pack_spans
else:
    _gather: Any = None
    _pack_spans: Any = None


def look_up(table: Array, places: Array) -> Array:
    """table.take(places) for flat arrays, several times sooner in the browser."""
    if not (_gather and table.itemsize in (1, 4) and len(table)):
        return np.asarray(table.take(places))
    found = np.empty(len(places), table.dtype)
    _gather(np.ascontiguousarray(table), np.ascontiguousarray(places, np.int32), found)
    return found


class Spans(NamedTuple):
    data: Array  # of UTF-8
    starts: Array
    lengths: Array

    def take(self, positions: Array | slice) -> "Spans":
        return Spans(self.data, self.starts[positions], self.lengths[positions])

    def packed(self) -> "Spans":
        """The same texts end to end, with nothing else in the data."""
        lengths = self.lengths.ravel()
        starts = np.cumsum(lengths) - lengths
        if _pack_spans and len(self.data) and len(lengths):
            data = np.empty(starts[-1] + lengths[-1], np.uint8)
            spans = (np.ascontiguousarray(e, np.int32) for e in (self.starts.ravel(), lengths))
            _pack_spans(np.ascontiguousarray(self.data), *spans, data)
        else:
            places = np.repeat(self.starts.ravel() - starts, lengths)
            places += np.arange(len(places))
            data = self.data.take(places, mode="clip")
        return Spans(data, starts.reshape(self.starts.shape), self.lengths)

    def texts(self) -> list[str]:
        data, starts, lengths = self.packed()
        whole, spans = data.tobytes(), zip(starts.tolist(), lengths.tolist(), strict=True)
        return [whole[start : start + length].decode() for start, length in spans]

    def replaced(self, positions: Array, others: "Spans") -> "Spans":
        """Positions count along the flattened spans."""
        starts, lengths = self.starts.copy(), self.lengths.copy()
        starts.flat[positions] = others.starts + len(self.data)
        lengths.flat[positions] = others.lengths
        return Spans(np.concatenate([self.data, others.data]), starts, lengths)


def from_texts(texts: Iterable[str]) -> Spans:
    encoded = [text.encode(errors="replace") for text in texts]
    lengths = np.fromiter(map(len, encoded), np.intp, len(encoded))
    return Spans(np.frombuffer(b"".join(encoded), np.uint8), np.cumsum(lengths) - lengths, lengths)


def side_by_side(columns: Sequence[Spans]) -> Spans:
    """Of shape (rows, columns). Each of those given is one column, or several."""
    shifts = np.cumsum([0, *(len(each.data) for each in columns[:-1])])
    starts = [each.starts + shift for each, shift in zip(columns, shifts, strict=True)]
    return Spans(
        np.concatenate([*(each.data for each in columns), np.zeros(1, np.uint8)]),
        np.column_stack(starts),
        np.column_stack([each.lengths for each in columns]),
    )
