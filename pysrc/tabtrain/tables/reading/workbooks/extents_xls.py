"""Measures the sheets of an xls file by its BIFF records. ValueError if it is unsound."""

import io
import struct
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

import olefile  # type: ignore[import-untyped]

from tabtrain.errors import TabtrainError

HAS_PASSWORD = "The workbook has a password. Save a copy without one."
_SHEET_ENTRY, _END, _DIMENSIONS, _SHARED_TEXTS, _NUMBER_RUN, _PASSWORD = 133, 10, 512, 252, 189, 47
_SHARED_USE, _CONTINUED, _COUNTS_FROM_1904 = 253, 60, 34
_CELL_RECORDS = {6, 214, _SHARED_USE, 515, 516, 517, 638, _NUMBER_RUN}


def _workbook_stream(data: bytes) -> bytes:
    with olefile.OleFileIO(io.BytesIO(data)) as ole:
        entries = [entry for entry in ole.direntries if entry]
        sectors = (ole.num_dir_sectors, ole.num_fat_sectors, ole.num_mini_fat_sectors)
        if max(max(sectors) * ole.sector_size, *(entry.size for entry in entries)) > len(data):
            raise ValueError("the container declares more than the file holds")
        if ole.exists("EncryptedPackage"):
            raise TabtrainError(HAS_PASSWORD)
        return bytes(ole.openstream("Workbook" if ole.exists("Workbook") else "Book").read())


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


def xls_extents(data: bytes) -> tuple[list[tuple[int, int, int]], bool]:
    """Each sheet's rows, columns and letters of shared text, and whether days count from 1904."""
    stream = _workbook_stream(data)
    starts, shared, continuing, from_1904 = [], [], 0, False
    for kind, record in _records(stream, 0):
        continuing = continuing if kind == _CONTINUED else kind
        if kind == _PASSWORD:
            raise TabtrainError(HAS_PASSWORD)
        from_1904 = from_1904 or (kind == _COUNTS_FROM_1904 and any(record))
        if kind == _SHEET_ENTRY:
            starts.append(struct.unpack_from("<I", record)[0])
        elif continuing == _SHARED_TEXTS:
            shared.append(record)
    if shared and struct.unpack_from("<I", shared[0], 4)[0] > len(stream):
        raise ValueError("more shared texts than the file holds")
    if len(set(starts)) < len(starts):
        raise ValueError("sheets share their cells")
    lengths = _shared_lengths(shared)
    return [_sheet_extent(stream, start, lengths) for start in starts], from_1904
