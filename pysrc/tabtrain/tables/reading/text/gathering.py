"""Gathers the chunks of a separated text into raw rows."""

import numpy as np

from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.tables.reading.cells import PADDING, Cells, Indices, RawRows
from tabtrain.tables.reading.limits import MAX_COLUMNS, SPARE_ROWS, check_shape
from tabtrain.tables.reading.text.cutting import (
    CHUNK_BYTES,
    Chunk,
    end_of_line,
    split_any,
    split_lines,
    split_regular,
)

_SPACE, _TAB = b" \t"


def _skip_padding(chunk: Chunk) -> Indices:
    """Starts that leave out leading blanks, so that a cell of blanks is empty."""
    if b" " not in chunk.content and b"\t" not in chunk.content:
        return chunk.starts
    chars = np.frombuffer(chunk.content + b"\n", np.uint8)
    firsts = chars[chunk.starts]
    padded = np.flatnonzero((firsts == _SPACE) | (firsts == _TAB))
    if len(padded):
        blank = (chars == _SPACE) | (chars == _TAB)
        after_blanks = np.flatnonzero(blank[:-1] & ~blank[1:]) + 1
        skipped = after_blanks[np.searchsorted(after_blanks, chunk.starts[padded], "right")]
        chunk.starts[padded] = np.minimum(skipped, chunk.ends[padded])
    return chunk.starts


class _Room:
    """Counts the rows that are kept, and refuses a table before memory is set aside for it."""

    def __init__(self) -> None:
        self.rows = self.width = self.size = self._rows_seen = self._widest_row = 0
        self.row_numbers, self.widths = [np.empty(0, np.int32)], [np.empty(0, np.int32)]

    def add(self, kept: Indices, width: int, widest: int, chunk: Chunk) -> None:
        if width > self.width:
            self.width, self._widest_row = width, self._rows_seen + widest + 1
        self.row_numbers.append((kept + self._rows_seen + 1).astype(np.int32))
        self.widths.append(chunk.widths[kept].astype(np.int32))
        self.rows += len(kept)
        self.size += chunk.size
        self._rows_seen += len(chunk.widths)
        if self.width <= MAX_COLUMNS and self.rows * self.width > 500_000 + 4 * self.size:
            raise TabtrainError(
                f"Row {self._widest_row:,} has {self.width:,} cells, far more than the other "
                "rows. Shorten or remove it."
            )
        check_shape(self.rows, self.width, SPARE_ROWS)


def _spans_by_column(chunk: Chunk, room: _Room) -> Indices:
    """For the rows that are not empty, the starts and ends as a (2, columns, rows) array."""
    starts, ends, widths = _skip_padding(chunk), chunk.ends, chunk.widths
    filled = ends > starts
    if widths.min() == widths.max():
        by_row = filled.reshape(len(widths), -1)
        if by_row[:, -1].any() and (filled.all() or by_row.any(axis=1).all()):
            room.add(np.arange(len(widths)), int(widths[0]), 0, chunk)
            spans = np.array([starts, ends], np.int32).reshape(2, len(widths), -1)
            return spans.transpose(0, 2, 1)
    cells = np.flatnonzero(filled)
    rows = np.repeat(np.arange(len(widths)), widths)[cells]
    columns = cells - (np.cumsum(widths) - widths)[rows]
    is_first = np.diff(rows, prepend=-1) > 0
    kept, width = rows[is_first], int(columns.max(initial=-1)) + 1
    room.add(kept, width, int(rows[columns.argmax()]) if width else 0, chunk)
    spans = np.zeros((2, width, len(kept)), np.int32)
    spans[:, columns, np.cumsum(is_first) - 1] = starts[cells], ends[cells]
    return spans


def split_text(data: bytes, separator: str) -> Steps[RawRows]:
    buffer = bytearray(len(data) + 1 + PADDING)
    parts: list[Indices] = []
    room = _Room()
    while (position := room.size) < len(data):
        stop = end_of_line(data, min(position + CHUNK_BYTES, len(data) - 1))
        chunk = split_regular(data[position:stop], separator)
        if separator == "\t":
            chunk = split_lines(data[position:stop], chunk)
        chunk = chunk or split_any(data, position, stop, separator)
        buffer[position : position + len(chunk.content)] = chunk.content
        parts.append(_spans_by_column(chunk, room) + np.int32(position))
        yield min(room.size / len(data), 1.0)
    rows, width = room.rows, room.width
    whole = np.zeros((2, width, rows), np.int32)
    while parts:
        spans = parts.pop()
        rows -= spans.shape[2]
        whole[:, : spans.shape[1], rows : rows + spans.shape[2]] = spans
        yield 1.0
    columns = [Cells(buffer, whole[0, column], whole[1, column]) for column in range(width)]
    return RawRows(columns, np.concatenate(room.row_numbers), np.concatenate(room.widths))
