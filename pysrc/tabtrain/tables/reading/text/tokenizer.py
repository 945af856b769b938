"""The CSV tokenizer: numpy where quoting follows RFC 4180, and the `csv` module elsewhere.

It works on a chunk of whole rows at a time. A cell is two offsets into one buffer.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import numpy as np

from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.tables.cells import PADDING, Cells, Indices, RawRows
from tabtrain.tables.limits import MAX_COLUMNS, MAX_ROW_BYTES, SPARE_ROWS, check_shape

CHUNK_BYTES = 2**18  # the working arrays fit the processor's cache
_QUOTE, _LF, _CR, _SPACE, _TAB = b'"\n\r \t'
_SPARE_CELLS, _CELLS_A_BYTE = 500_000, 4  # beyond these, one wide row makes most cells padding
_LINE_END = re.compile(rb"\r\n?|\n")


class Chunk(NamedTuple):
    """Whole rows. Their unquoted content is never longer than the text that it came from."""

    size: int
    content: bytes
    starts: Indices
    ends: Indices
    widths: Indices


@contextmanager
def _long_csv_cells() -> Iterator[None]:
    usual = csv.field_size_limit(4 * MAX_ROW_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def csv_rows(lines: Iterable[str], separator: str, strict: bool = False) -> list[list[str]]:
    with _long_csv_cells():
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))


def is_well_quoted(lines: Iterable[str], separator: str) -> bool:
    try:
        csv_rows(lines, separator, strict=True)
    except csv.Error:
        return False
    return True


def _line_at(data: bytes, position: int) -> str:
    ends = max(data.count(b"\n", 0, position), data.count(b"\r", 0, position))
    return f"line {ends + 1:,}"


def end_of_line(data: bytes, position: int) -> int:
    if found := _LINE_END.search(data, position, position + MAX_ROW_BYTES):
        return found.end() + (data[found.end() - 1 : found.end() + 1] == b"\r\n")
    if position + MAX_ROW_BYTES < len(data):
        raise TabtrainError(
            f"The row on {_line_at(data, position)} is longer than the limit of "
            f"{MAX_ROW_BYTES // 2**20} MB. Check that the file is a table."
        )
    return len(data)


def _cut(text: bytes, marks: Indices, separator: str) -> Chunk | None:
    """The whole rows that these separators and line ends make, with their quotes left on."""
    kinds = np.frombuffer(text, np.uint8)[marks]
    following = marks + 1
    if b"\r" in text:
        returns = np.flatnonzero(kinds[:-1] == _CR)
        pairs = returns[(kinds[returns + 1] == _LF) & (marks[returns + 1] == following[returns])]
        following[pairs] += 1
        marks, following = np.delete(marks, pairs + 1), np.delete(following, pairs + 1)
        kinds = np.delete(kinds, pairs + 1)
    last_cells = np.flatnonzero(kinds != ord(separator))
    if not len(last_cells):
        return None
    last = last_cells[-1]
    size, starts = int(following[last]), np.concatenate([np.zeros(1, np.intp), following[:last]])
    return Chunk(size, text[:size], starts, marks[: last + 1], np.diff(last_cells, prepend=-1))


def split_rfc4180(text: bytes, separator: str) -> Chunk | None:
    """The text's whole rows, or None if a quote stands anywhere but around a cell, or doubled."""
    if not text.endswith((b"\n", b"\r")):
        text += b"\n"
    chars = np.frombuffer(text, np.uint8)
    is_mark = (chars == ord(separator)) | (chars == _LF)
    if b"\r" in text:
        is_mark |= chars == _CR
    marks = np.flatnonzero(is_mark)
    chunk = _cut(text, marks, separator)
    if chunk is None or b'"' not in text:
        return chunk

    # Usually no quoted cell holds a separator, a line end or a quote, and the cuts are right.
    is_quote = chars == _QUOTE
    starts, ends = chunk.starts, chunk.ends
    quoted = is_quote[starts] & is_quote[ends - 1] & (ends - starts > 1)
    if 2 * np.count_nonzero(quoted) == np.count_nonzero(is_quote):
        return chunk._replace(starts=starts + quoted, ends=ends - quoted)

    chunk = _cut(text, marks[~np.logical_xor.accumulate(is_quote)[marks]], separator)
    if chunk is None:
        return None
    quotes = np.flatnonzero(is_quote[: chunk.size])
    before, after = quotes[::2] - 1, quotes[1::2] + 1  # -1 wraps to the last line end
    is_mark |= is_quote
    if not (is_mark[before].all() and is_mark[after].all()):
        return None
    quoted = is_quote[chunk.starts]
    starts, ends, content = chunk.starts + quoted, chunk.ends - quoted, chunk.content
    if len(doubled := after[is_quote[after]]):
        content = np.delete(chars[: chunk.size], doubled).tobytes()
        starts, ends = (at - np.searchsorted(doubled, at) for at in (starts, ends))
    return chunk._replace(content=content, starts=starts, ends=ends)


def split_unquoted_tsv(text: bytes, regular: Chunk | None) -> Chunk | None:
    """Tab-separated text is often written without quoting, so a quote in it may be just a letter.

    It is, if each line with a quote is a whole row, which quoting would spoil.
    """
    lines = text.splitlines() if b'"' in text else []
    if not lines or (regular and len(regular.widths) == len(lines)):
        return regular
    tabs = [line.count(b"\t") for line in lines]
    usual = Counter(tabs).most_common(1)[0][0]
    if not usual or any(b'"' in line and n != usual for line, n in zip(lines, tabs, strict=True)):
        return regular
    chunk = split_rfc4180(text.replace(b'"', b"'"), "\t")
    assert chunk is not None
    chars, starts, ends = np.frombuffer(text + b"\n", np.uint8), chunk.starts, chunk.ends
    quoted = (chars[starts] == _QUOTE) & (chars[ends - 1] == _QUOTE) & (ends - starts > 1)
    return chunk._replace(content=text, starts=starts + quoted, ends=ends - quoted)


def split_with_csv(data: bytes, start: int, stop: int, separator: str) -> Chunk:
    """The rows that begin between two positions."""
    position = row_start = start
    rows = []

    def unclosed() -> TabtrainError:
        return TabtrainError(
            f'A quote (") on {_line_at(data, row_start)} is not closed, so the lines below it '
            "would become one cell. Close or remove it."
        )

    def lines() -> Iterator[str]:
        # Latin-1 keeps each byte one character, so a cell's length is its size in the buffer.
        nonlocal position
        for line in data[start:stop].splitlines(keepends=True):
            position += len(line)
            yield line.decode("latin-1")
        while position < len(data):
            if position - row_start > MAX_ROW_BYTES:
                raise unclosed()
            line_start, position = position, end_of_line(data, position)
            yield data[line_start:position].decode("latin-1")

    with _long_csv_cells():
        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
        line_number = 0
        for row in reader:
            spans_lines, line_number = reader.line_num > line_number + 1, reader.line_num
            if spans_lines:
                unpadded = re.sub('" +', '"', data[row_start:position].decode("latin-1"))
                if not is_well_quoted([unpadded], separator):
                    raise unclosed()
            rows.append(row or [""])
            row_start = position
            if position >= stop:
                break
    cells = list(chain.from_iterable(rows))
    lengths = np.fromiter(map(len, cells), np.intp, len(cells))
    ends = np.cumsum(lengths)
    widths = np.fromiter(map(len, rows), np.intp, len(rows))
    return Chunk(position - start, "".join(cells).encode("latin-1"), ends - lengths, ends, widths)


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


class _RowCounter:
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
        is_sparse = self.rows * self.width > _SPARE_CELLS + _CELLS_A_BYTE * self.size
        if is_sparse and self.width <= MAX_COLUMNS:
            raise TabtrainError(
                f"Row {self._widest_row:,} has {self.width:,} cells, far more than the other "
                "rows. Shorten or remove it."
            )
        check_shape(self.rows, self.width, SPARE_ROWS)


def _spans_by_column(chunk: Chunk, counter: _RowCounter) -> Indices:
    """For the rows that are not empty, the starts and ends as a (2, columns, rows) array."""
    starts, ends, widths = _skip_padding(chunk), chunk.ends, chunk.widths
    filled = ends > starts
    if widths.min() == widths.max():
        by_row = filled.reshape(len(widths), -1)
        if by_row[:, -1].any() and (filled.all() or by_row.any(axis=1).all()):
            counter.add(np.arange(len(widths)), int(widths[0]), 0, chunk)
            spans = np.array([starts, ends], np.int32).reshape(2, len(widths), -1)
            return spans.transpose(0, 2, 1)
    cells = np.flatnonzero(filled)
    rows = np.repeat(np.arange(len(widths)), widths)[cells]
    columns = cells - (np.cumsum(widths) - widths)[rows]
    is_first = np.diff(rows, prepend=-1) > 0
    kept, width = rows[is_first], int(columns.max(initial=-1)) + 1
    counter.add(kept, width, int(rows[columns.argmax()]) if width else 0, chunk)
    spans = np.zeros((2, width, len(kept)), np.int32)
    spans[:, columns, np.cumsum(is_first) - 1] = starts[cells], ends[cells]
    return spans


def tokenize(data: bytes, separator: str) -> Steps[RawRows]:
    buffer = bytearray(len(data) + 1 + PADDING)
    parts: list[Indices] = []
    counter = _RowCounter()
    while (position := counter.size) < len(data):
        stop = end_of_line(data, min(position + CHUNK_BYTES, len(data) - 1))
        chunk = split_rfc4180(data[position:stop], separator)
        if separator == "\t":
            chunk = split_unquoted_tsv(data[position:stop], chunk)
        chunk = chunk or split_with_csv(data, position, stop, separator)
        buffer[position : position + len(chunk.content)] = chunk.content
        parts.append(_spans_by_column(chunk, counter) + np.int32(position))
        yield min(counter.size / len(data), 1.0)
    rows, width = counter.rows, counter.width
    whole = np.zeros((2, width, rows), np.int32)
    while parts:
        spans = parts.pop()
        rows -= spans.shape[2]
        whole[:, : spans.shape[1], rows : rows + spans.shape[2]] = spans
        yield 1.0
    columns = [Cells(buffer, whole[0, column], whole[1, column]) for column in range(width)]
    return RawRows(columns, np.concatenate(counter.row_numbers), np.concatenate(counter.widths))
