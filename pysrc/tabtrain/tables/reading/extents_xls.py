"""Measures the sheets of an xls file, and raises ValueError if its container is unsound."""

import struct
from collections.abc import Iterator, Sequence

from tabtrain.errors import TabtrainError

_END_OF_CHAIN = 0xFFFFFFFA  # this and above are markers, not sectors
_SMALL_SECTOR, _SMALLEST_STREAM = 64, 4096
_SHEET_ENTRY, _END, _DIMENSIONS, _SHARED_TEXTS, _NUMBER_RUN, _PASSWORD = 133, 10, 512, 252, 189, 47
_CELL_RECORDS = {6, 214, 253, 515, 516, 517, 638, _NUMBER_RUN}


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
        raise TabtrainError("The workbook has a password. Save a copy without one.")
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


def _sheet_extent(stream: bytes, position: int) -> tuple[int, int]:
    rows = columns = 0
    for kind, record in _records(stream, position):
        if kind in _CELL_RECORDS:
            row, column = struct.unpack_from("<HH", record)
            if kind == _NUMBER_RUN:
                column += len(record) // 6 - 2
            rows, columns = max(rows, row + 1), max(columns, column + 1)
        elif kind == _DIMENSIONS:  # calamine reserves what this declares
            top, bottom, left, right = struct.unpack_from(
                "<IIHH" if len(record) == 14 else "<HHHH", record
            )
            if (bottom and top >= bottom) or (right and left >= right) or bottom > 2**16:
                raise ValueError("impossible dimensions")
            rows, columns = max(rows, bottom), max(columns, right)
    return rows, columns


def xls_extents(data: bytes) -> list[tuple[int, int]]:
    """The rows and columns that each sheet reaches."""
    stream = _workbook_stream(data)
    starts = []
    for kind, record in _records(stream, 0):
        if kind == _PASSWORD:
            raise TabtrainError("The workbook has a password. Save a copy without one.")
        if kind == _SHEET_ENTRY:
            starts.append(struct.unpack_from("<I", record)[0])
        elif kind == _SHARED_TEXTS and struct.unpack_from("<I", record, 4)[0] > len(stream):
            raise ValueError("more shared texts than the file holds")
    if len(set(starts)) < len(starts):
        raise ValueError("sheets share their cells")
    return [_sheet_extent(stream, start) for start in starts]
