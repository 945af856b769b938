"""Measures the sheets of an xls file, and raises ValueError if its container is unsound."""

import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

from tabtrain.errors import TabtrainError

HAS_PASSWORD = "The workbook has a password. Save a copy without one."
_END_OF_CHAIN = 0xFFFFFFFA  # this and above are markers, not sectors
_SMALL_SECTOR, _SMALLEST_STREAM = 64, 4096
_SHEET_ENTRY, _END, _DIMENSIONS, _SHARED_TEXTS, _NUMBER_RUN, _PASSWORD = 133, 10, 512, 252, 189, 47
_SHARED_USE, _CONTINUED = 253, 60
_CELL_RECORDS = {6, 214, _SHARED_USE, 515, 516, 517, 638, _NUMBER_RUN}


def _words(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // 4}I", data[: len(data) // 4 * 4])


def _follow(data: bytes, size: int, links: Sequence[int], sector: int) -> bytes:
    parts: list[bytes] = []
    while sector < _END_OF_CHAIN:
        if len(parts) * size > len(data) or sector * size > len(data):
            raise ValueError("a chain of sectors loops or leaves the file")
        parts.append(data[sector * size : (sector + 1) * size])
        sector = links[sector]
    return b"".join(parts)


def _workbook_stream(data: bytes) -> bytes:
    size = {9: 512, 12: 4096}[struct.unpack_from("<H", data, 30)[0]]
    body = data[size:]
    directories, tables, directory, _, _, small_table, smalls, more, mores = _words(data[40:76])
    if max(directories, tables, smalls, mores) * size > len(data):
        raise ValueError("more sectors than the file holds")
    table_sectors = list(_words(data[76:512]))
    for _ in range(mores):
        *listed, more = _words(body[more * size : (more + 1) * size])
        table_sectors += listed
    table_sectors = [sector for sector in table_sectors if sector < _END_OF_CHAIN]
    if more < _END_OF_CHAIN or max(len(table_sectors), *table_sectors) * size > len(body):
        raise ValueError("the sector table leaves the file")
    links = _words(b"".join(body[at * size : (at + 1) * size] for at in table_sectors))
    entries = _follow(body, size, links, directory)
    streams: dict[str, tuple[int, int]] = {}
    for at in range(0, len(entries), 128):
        name = entries[at : at + 64].decode("utf-16-le", "replace").partition("\0")[0]
        start, length = struct.unpack_from("<II", entries, at + 116)
        if length > len(data) or (size > 512 and any(entries[at + 124 : at + 128])):
            raise ValueError("a stream is longer than the file")
        streams.setdefault(name, (start, length))
    if "EncryptedPackage" in streams:
        raise TabtrainError(HAS_PASSWORD)
    small_links = _words(_follow(body, size, links, small_table)) if smalls else ()
    small = _follow(body, size, links, struct.unpack_from("<I", entries, 116)[0]) if smalls else b""
    start, length = streams.get("Workbook") or streams["Book"]
    if length < _SMALLEST_STREAM:
        return _follow(small, _SMALL_SECTOR, small_links, start)[:length]
    return _follow(body, size, links, start)[:length]


def _records(stream: bytes, position: int) -> Iterator[tuple[int, bytes]]:
    while position + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, position)
        if kind == _END:
            return
        yield kind, stream[position + 4 : position + 4 + length]
        position += 4 + length


def _shared_lengths(records: list[bytes]) -> list[int]:
    """A text can run on into the next record, which then says again how wide its letters are."""
    data, ends = b"".join(records), list(accumulate(map(len, records)))
    lengths, position = [], 8
    while position + 3 <= len(data):
        left, flags = struct.unpack_from("<HB", data, position)
        lengths.append(left)
        position, extra = position + 3, 0
        for flag, code, size in ((8, "<H", 4), (4, "<I", 1)):  # formatting runs, phonetics
            if flags & flag:
                extra += size * struct.unpack_from(code, data, position)[0]
                position += struct.calcsize(code)
        while left:
            end, letter = ends[bisect_left(ends, position)], 1 + flags % 2
            taken = min(left, (end - position) // letter)
            left, position = left - taken, position + taken * letter
            if left:
                flags, position = data[end], end + 1
        position += extra
    return lengths


def _sheet_extent(stream: bytes, position: int, lengths: list[int]) -> tuple[int, int, int]:
    rows = columns = text = 0
    for kind, record in _records(stream, position):
        if kind in _CELL_RECORDS:
            row, column = struct.unpack_from("<HH", record)
            if kind == _NUMBER_RUN:
                column += len(record) // 6 - 2
            elif kind == _SHARED_USE:
                use = struct.unpack_from("<I", record, 6)[0]
                text += lengths[use] if use < len(lengths) else 0
            rows, columns = max(rows, row + 1), max(columns, column + 1)
        elif kind == _DIMENSIONS:  # calamine reserves what this declares
            top, bottom, left, right = struct.unpack_from(
                "<IIHH" if len(record) == 14 else "<HHHH", record
            )
            if (bottom and top >= bottom) or (right and left >= right) or bottom > 2**16:
                raise ValueError("impossible dimensions")
            rows, columns = max(rows, bottom), max(columns, right)
    return rows, columns, text


def xls_extents(data: bytes) -> list[tuple[int, int, int]]:
    """The rows and columns that each sheet reaches, and the letters of shared text that it uses."""
    stream = _workbook_stream(data)
    starts, shared, continuing = [], [], 0
    for kind, record in _records(stream, 0):
        continuing = continuing if kind == _CONTINUED else kind
        if kind == _PASSWORD:
            raise TabtrainError(HAS_PASSWORD)
        if kind == _SHEET_ENTRY:
            starts.append(struct.unpack_from("<I", record)[0])
        elif continuing == _SHARED_TEXTS:
            shared.append(record)
    if shared and struct.unpack_from("<I", shared[0], 4)[0] > len(stream):
        raise ValueError("more shared texts than the file holds")
    if len(set(starts)) < len(starts):
        raise ValueError("sheets share their cells")
    lengths = _shared_lengths(shared)
    return [_sheet_extent(stream, start, lengths) for start in starts]
