"""Cuts separated text into cells: with numpy where quoting is regular, else with `csv`."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import numpy as np

from tabtrain.errors import TabtrainError
from tabtrain.tables.reading.cells import Indices
from tabtrain.tables.reading.limits import MAX_ROW_BYTES

CHUNK_BYTES = 2**18
_QUOTE, _LF, _CR = b'"\n\r'
_LINE_END = re.compile(rb"\r\n?|\n")


class Chunk(NamedTuple):
    """Whole rows. Their unquoted content is never longer than the text that it came from."""

    size: int
    content: bytes
    starts: Indices
    ends: Indices
    widths: Indices


@contextmanager
def long_csv_cells() -> Iterator[None]:
    usual = csv.field_size_limit(4 * MAX_ROW_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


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


def _cut(text: bytes, edges: Indices, separator: str) -> Chunk | None:
    """The whole rows that these separators and line ends make, with their quotes left on."""
    kinds = np.frombuffer(text, np.uint8)[edges]
    following = edges + 1
    if b"\r" in text:
        returns = np.flatnonzero(kinds[:-1] == _CR)
        pairs = returns[(kinds[returns + 1] == _LF) & (edges[returns + 1] == following[returns])]
        following[pairs] += 1
        edges, following = np.delete(edges, pairs + 1), np.delete(following, pairs + 1)
        kinds = np.delete(kinds, pairs + 1)
    last_cells = np.flatnonzero(kinds != ord(separator))
    if not len(last_cells):
        return None
    last = last_cells[-1]
    size, starts = int(following[last]), np.concatenate([np.zeros(1, np.intp), following[:last]])
    return Chunk(size, text[:size], starts, edges[: last + 1], np.diff(last_cells, prepend=-1))


def split_regular(text: bytes, separator: str) -> Chunk | None:
    """The text's whole rows, or None if a quote stands anywhere but around a cell, or doubled."""
    if not text.endswith((b"\n", b"\r")):
        text += b"\n"
    chars = np.frombuffer(text, np.uint8)
    is_edge = (chars == ord(separator)) | (chars == _LF)
    if b"\r" in text:
        is_edge |= chars == _CR
    edges = np.flatnonzero(is_edge)
    chunk = _cut(text, edges, separator)
    if chunk is None or b'"' not in text:
        return chunk

    # Usually no quoted cell holds an edge or a quote, and the cuts are already right.
    is_quote = chars == _QUOTE
    starts, ends = chunk.starts, chunk.ends
    quoted = is_quote[starts] & is_quote[ends - 1] & (ends - starts > 1)
    if 2 * np.count_nonzero(quoted) == np.count_nonzero(is_quote):
        return chunk._replace(starts=starts + quoted, ends=ends - quoted)

    chunk = _cut(text, edges[~np.logical_xor.accumulate(is_quote)[edges]], separator)
    if chunk is None:
        return None
    quotes = np.flatnonzero(is_quote[: chunk.size])
    before, after = quotes[::2] - 1, quotes[1::2] + 1  # -1 wraps to the last line end
    is_edge |= is_quote
    if not (is_edge[before].all() and is_edge[after].all()):
        return None
    quoted = is_quote[chunk.starts]
    starts, ends, content = chunk.starts + quoted, chunk.ends - quoted, chunk.content
    if len(doubled := after[is_quote[after]]):
        content = np.delete(chars[: chunk.size], doubled).tobytes()
        starts, ends = (at - np.searchsorted(doubled, at) for at in (starts, ends))
    return chunk._replace(content=content, starts=starts, ends=ends)


def split_lines(text: bytes, regular: Chunk | None) -> Chunk | None:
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
    chunk = split_regular(text.replace(b'"', b"'"), "\t")
    assert chunk is not None
    chars, starts, ends = np.frombuffer(text + b"\n", np.uint8), chunk.starts, chunk.ends
    quoted = (chars[starts] == _QUOTE) & (chars[ends - 1] == _QUOTE) & (ends - starts > 1)
    return chunk._replace(content=text, starts=starts + quoted, ends=ends - quoted)


def _is_well_quoted(row: str, separator: str) -> bool:
    unpadded = re.sub('" +', '"', row)
    try:
        list(csv.reader([unpadded], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def split_any(data: bytes, start: int, stop: int, separator: str) -> Chunk:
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

    with long_csv_cells():
        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
        line_number = 0
        for row in reader:
            spans_lines, line_number = reader.line_num > line_number + 1, reader.line_num
            if spans_lines and not _is_well_quoted(
                data[row_start:position].decode("latin-1"), separator
            ):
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
