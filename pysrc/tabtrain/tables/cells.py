"""Cells as positions in one buffer of UTF-8, so that no cell needs a Python object."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tabtrain.steps import Steps
from tabtrain.tables.limits import check_size
from tabtrain.tables.parsing.dates import SPREADSHEET_1970
from tabtrain.tables.parsing.scalars import is_plain_number, spell_value

Indices = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Packed = NDArray[np.uint64]  # eight bytes of each cell

PADDING = 64
"""Spare bytes that end every buffer, so that this many can be fetched from any cell's start."""
BLOCK_ROWS = 32_768
"""Rows handled at once: the working arrays fit the processor's cache."""
_EVERY_ROW = slice(None)
_MOST_BYTES_FETCHED = 24  # enough for a float or a timestamp
_STARTS_NUMBER = np.array([chr(byte) in "0123456789+-.$" for byte in range(256)])
_SPELLED_TYPES = frozenset({bool, date, datetime, time, timedelta})


def blocks(count: int, size: int = BLOCK_ROWS) -> Iterable[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def _joined(parts: Sequence[Cells], extras: list[Any], nothing: object) -> Any:
    if all(extra is None for extra in extras):
        return None
    pairs = zip(parts, extras, strict=True)
    return np.concatenate([np.full(len(p), nothing) if e is None else e for p, e in pairs])


@dataclass(frozen=True)
class Cells:
    """One column."""

    buffer: bytearray
    starts: Indices
    ends: Indices
    numbers: Floats | None = None
    """Cells that a workbook or an array already holds as numbers have no bytes. Others are NaN."""
    prefixes: tuple[Packed, ...] = ()
    """Each cell's first bytes, if they have been fetched already."""
    originals: NDArray[np.object_] | None = None
    """The dates, times and booleans that some of the texts spell. Others are None."""

    def __len__(self) -> int:
        return len(self.starts)

    @staticmethod
    def from_texts(texts: Iterable[str]) -> Cells:
        encoded = [text.replace("\0", "").encode(errors="replace") for text in texts]
        lengths = np.fromiter(map(len, encoded), np.int32, len(encoded))
        check_size(int(lengths.sum(dtype=np.int64)), "A column's text is")
        ends = np.cumsum(lengths, dtype=np.int32)
        buffer = bytearray().join([*encoded, bytes(PADDING)])
        return Cells(buffer, ends - lengths, ends)

    @staticmethod
    def empty(count: int) -> Cells:
        nowhere = np.broadcast_to(np.int32(0), count)
        return Cells(bytearray(PADDING), nowhere, nowhere)

    @staticmethod
    def from_numbers(numbers: Floats) -> Cells:
        return replace(Cells.empty(len(numbers)), numbers=numbers)

    @staticmethod
    def from_values(values: Sequence[Any]) -> Cells:
        numeric = [
            type(value) is float or (type(value) is not str and is_plain_number(value))
            for value in values
        ]
        if all(numeric):
            return Cells.from_numbers(np.array(values, np.float64))
        if not any(numeric):
            cells = Cells.from_texts(map(spell_value, values))
        else:
            pairs = list(zip(values, numeric, strict=True))
            cells = Cells.from_texts("" if plain else spell_value(value) for value, plain in pairs)
            numbers = np.array([value if plain else np.nan for value, plain in pairs], np.float64)
            cells = replace(cells, numbers=numbers)
        if not _SPELLED_TYPES.isdisjoint(map(type, values)):
            kept = (value if type(value) in _SPELLED_TYPES else None for value in values)
            cells = replace(cells, originals=np.fromiter(kept, object, len(values)))
        return cells

    @staticmethod
    def joined(parts: Sequence[Cells]) -> Cells:
        if len(parts) == 1:
            return parts[0]
        if not any(part.filled().any() for part in parts):
            return Cells.empty(sum(map(len, parts)))
        shared = all(part.buffer is parts[0].buffer for part in parts)
        shifts = np.cumsum([0] + [0 if shared else len(part.buffer) for part in parts]).tolist()
        check_size(shifts.pop(), "A column's text is")
        starts = [part.starts + shift for part, shift in zip(parts, shifts, strict=True)]
        ends = [part.ends + shift for part, shift in zip(parts, shifts, strict=True)]
        return Cells(
            parts[0].buffer if shared else bytearray().join(part.buffer for part in parts),
            np.concatenate(starts),
            np.concatenate(ends),
            _joined(parts, [part.numbers for part in parts], np.nan),
            originals=_joined(parts, [part.originals for part in parts], None),
        )

    def take(self, rows: Indices | slice) -> Cells:
        numbers = None if self.numbers is None else self.numbers[rows]
        originals = None if self.originals is None else self.originals[rows]
        prefixes = tuple(each[rows] for each in self.prefixes)
        return Cells(self.buffer, self.starts[rows], self.ends[rows], numbers, prefixes, originals)

    def take_or_empty(self, rows: Indices) -> Cells:
        """Those rows, with an empty cell for each -1."""
        some, absent = self.take(rows), rows < 0
        some.ends[absent] = some.starts[absent]
        for extra, nothing in ((some.numbers, np.nan), (some.originals, None)):
            if extra is not None:
                extra[absent] = nothing
        return some

    def filled(self) -> NDArray[np.bool_]:
        has_text = self.ends > self.starts
        return has_text if self.numbers is None else has_text | ~np.isnan(self.numbers)

    def texts(self) -> list[str]:
        buffer = self.buffer
        first, last = int(self.starts.min(initial=len(buffer))), int(self.ends.max(initial=0))
        # Where the cells lie close together, one decoding of the whole stretch is quicker.
        if 0 < last - first < 512 * len(self) and (stretch := buffer[first:last]).isascii():
            text = stretch.decode()
            spans = zip((self.starts - first).tolist(), (self.ends - first).tolist(), strict=True)
            texts = [text[start:end] for start, end in spans]
        else:
            spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
            texts = [buffer[start:end].decode() for start, end in spans]
        if self.numbers is None:
            return texts
        pairs = zip(texts, self.numbers.tolist(), strict=True)
        return [text or spell_value(number) for text, number in pairs]

    def values(self) -> list[Any]:
        """Each cell in the type that it came in. An empty one is ""."""
        values = np.array(replace(self, numbers=None).texts(), object)
        if self.numbers is not None:
            np.copyto(values, self.numbers, where=~np.isnan(self.numbers))
        if self.originals is not None:
            np.copyto(values, self.originals, where=[each is not None for each in self.originals])
        return list(values)

    def text(self, row: int) -> str:
        return self.take(slice(row, row + 1)).texts()[0]

    def packed(self, offset: int, rows: Indices | slice = _EVERY_ROW) -> Packed:
        """Eight bytes from each cell, whatever their alignment."""
        if offset % 8 == 0 and offset // 8 < len(self.prefixes):
            return self.prefixes[offset // 8][rows]
        count = len(self.buffer) - offset - 7
        unaligned: Packed = np.ndarray((count,), "<u8", self.buffer, offset, (1,))
        return unaligned[self.starts[rows]]

    def with_prefixes(self) -> Steps[Cells]:
        """A column's cells lie a row apart, so each visit to them misses the cache. Visit once."""
        longest = min(int((self.ends - self.starts).max(initial=0)), _MOST_BYTES_FETCHED)
        prefixes = tuple(np.empty(len(self), np.uint64) for _ in range(0, longest, 8))
        for block in blocks(len(self), BLOCK_ROWS // 4):
            for place, prefix in enumerate(prefixes):
                prefix[block] = self.packed(8 * place, block)
            yield block.stop / len(self)
        return replace(self, prefixes=prefixes)

    def starts_with(self, prefix: str) -> NDArray[np.bool_]:
        """Whether each cell's first bytes are the prefix's."""
        start = prefix.encode()[:8]
        wanted, mask = int.from_bytes(start, "little"), 256 ** len(start) - 1
        matches: NDArray[np.bool_] = self.packed(0) & np.uint64(mask) == wanted
        return matches & (self.ends - self.starts >= len(start))

    def starts_like_number(self) -> NDArray[np.bool_]:
        firsts = np.frombuffer(self.buffer, np.uint8).take(self.starts)
        found: NDArray[np.bool_] = _STARTS_NUMBER.take(firsts) & (self.ends > self.starts)
        return found if self.numbers is None else found | ~np.isnan(self.numbers)


class Placement(NamedTuple):
    """Where a run of raw rows lies in a workbook. Stacked tables have one each."""

    sheet: str
    columns: Sequence[int]
    """The sheet's column for each raw one, from 0."""
    first: int = 0
    """The number from which the raw rows are this run's."""
    shift: int = 0
    """What stacking has added to the sheet's own row numbers."""
    header: int = 0
    """The sheet's row that names the columns, if it is not the table's own header."""
    totals: tuple[int, ...] = ()
    """The sheet's rows that the workbook itself marks as totals."""

    def of_columns(self, places: Iterable[int]) -> Placement:
        return self._replace(columns=[self.columns[place] for place in places])


@dataclass(frozen=True)
class FileHints:
    """What the kind of file says about its cells."""

    separator: str | None = None
    by_whitespace: bool = False
    """Whether only whitespace separates the cells, so that an empty one leaves no trace."""
    in_workbook: bool = False
    day_1970: int = SPREADSHEET_1970
    """A spreadsheet's count of days at the start of 1970."""
    placements: tuple[Placement, ...] = ()

    def owners(self, numbers: Indices) -> Indices:
        """For each raw row's number, the position of its placement."""
        return np.searchsorted([each.first for each in self.placements], numbers, "right") - 1


@dataclass(frozen=True)
class RawRows:
    """A file's rows that are not empty, before titles and header are told from data."""

    columns: list[Cells]
    row_numbers: Indices
    """As a spreadsheet would show them, so a jump marks empty rows."""
    widths: Indices
    """How many cells the file gave each row, empty ones included."""
    hints: FileHints = FileHints()

    def take(self, rows: Indices | slice) -> RawRows:
        columns = [column.take(rows) for column in self.columns]
        return RawRows(columns, self.row_numbers[rows], self.widths[rows], self.hints)
