"""A sheet as separated text that is safe to open in a spreadsheet."""

import codecs
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.cells import Cells
from tabtrain.tables.table import Table
from tabtrain.tables.writing.numbers import spell_array
from tabtrain.tables.writing.sheet import Chunks, Labels, Lines, Sheet, values_at
from tabtrain.tables.writing.spans import Spans, from_texts, look_up, side_by_side
from tabtrain.tables.writing.spelling import as_text

_CELLS_AT_ONCE, _FEWEST_ROWS_AT_ONCE, _BYTES_AT_ONCE = 32_768, 128, 2**20
_MOST_SPARE_BYTES = 3  # copied for each that is used, before cells are gathered one by one
# First bytes that `as_text` has to judge: signs, and what may be padding before one, or a wide one.
_MAY_START_A_FORMULA = np.isin(np.arange(256), [*range(33), *b"=+-@", 0xC2, *b"\xe1\xe2\xe3\xef"])
# After a minus, a plain number has nothing but digits and at most one mark.
_ODDITY = bytes(0 if byte in b"0123456789" else 1 if byte in b".," else 2 for byte in range(256))


class Dialect(NamedTuple):
    separator: str = ","
    decimal: str = "."
    opening: bytes = b""


def own_dialect(table: Table) -> Dialect:
    """That of the file. Without the byte order mark, Excel garbles all but ASCII."""
    separator = table.separator
    if separator is None or separator == " ":
        separator = ";" if table.decimal == "," else ","
    return Dialect(separator, table.decimal, codecs.BOM_UTF8)


def header_line(header: Sequence[str], separator: str) -> bytes:
    return separator.join(_field(name, separator) for name in header).encode(errors="replace")


def separated_chunks(sheet: Sheet, dialect: Dialect) -> Chunks:
    header = sheet.header
    yield 0.0, dialect.opening + header_line(header, dialect.separator) + b"\n"
    for done, block in sheet.blocks(max(_CELLS_AT_ONCE // len(header), _FEWEST_ROWS_AT_ONCE)):
        cells = _cells(sheet, block, dialect.decimal)
        step = max(len(block.rows) * _BYTES_AT_ONCE // (int(cells.lengths.sum()) + 1), 1)
        for start in range(0, len(block.rows), step):
            yield done, _lines(cells.take(slice(start, start + step)), dialect.separator)


def _field(cell: str, separator: str) -> str:
    text = as_text(cell)
    if separator in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def _cells(sheet: Sheet, block: Lines, decimal: str) -> Spans:
    """Of shape (lines, columns), as yet without quotes."""
    columns = []
    for _, sharing in groupby(block.columns, lambda cells: id(cells.buffer)):
        columns.append(_copied(list(sharing)))
    added = [values_at(values, block.rows) for values in sheet.added.values()]
    for are_labels, run in groupby(added, lambda values: isinstance(values, Labels)):
        parts: list[Any] = list(run)
        if not are_labels:  # numbers are spelled together, which is quicker
            parts = [np.column_stack(parts)]
        columns += [_spelled(each, decimal) for each in parts]
    cells = side_by_side(columns)
    for name, values in sheet.filled.items():
        new = _spelled(values_at(values, block.rows), decimal)
        rows = np.flatnonzero(new.lengths)
        positions = rows * cells.starts.shape[1] + sheet.copied.index(name)
        cells = cells.replaced(positions, new.take(rows))
    stored = [(at, each) for at, each in enumerate(block.columns) if each.numbers is not None]
    return _with_stored_numbers(cells, stored, decimal) if stored else cells


def _copied(columns: Sequence[Cells]) -> Spans:
    """Columns that lie in one buffer, with no more of it than they need."""
    starts = np.column_stack([each.starts for each in columns]).astype(np.intp)
    lengths = np.column_stack([each.ends for each in columns]) - starts
    data = np.frombuffer(columns[0].buffer, np.uint8)
    used = starts[lengths > 0]
    first, last = used.min(initial=len(data)), used.max(initial=0) + lengths.max()
    if last - first > (1 + _MOST_SPARE_BYTES) * (lengths.sum() + lengths.size):
        return Spans(data, starts, lengths).packed()
    return Spans(data[first:last], starts - first, lengths)


def _with_stored_numbers(cells: Spans, columns: list[tuple[int, Cells]], decimal: str) -> Spans:
    """The numbers of a workbook or a DataFrame have no text yet. They keep every digit."""
    positions, texts = [], []
    for at, column in columns:
        rows = np.flatnonzero(column.filled() & (cells.lengths[:, at] == 0))
        positions.append(rows * cells.starts.shape[1] + at)
        texts += [text.replace(".", decimal) for text in column.take(rows).texts()]
    return cells.replaced(np.concatenate(positions), from_texts(texts))


def _spelled(values: Array | Labels, decimal: str) -> Spans:
    if isinstance(values, Labels):
        if len(values.texts) > len(values.codes):
            return from_texts(values.texts[at] if at >= 0 else "" for at in values.codes.tolist())
        return from_texts([*values.texts, ""]).take(values.codes)
    return spell_array(values, decimal)


def _lines(cells: Spans, separator: str) -> bytes:
    lines, ends = _end_to_end(cells)
    if len(doubtful := _doubtful(lines, ends, cells.lengths.ravel(), separator)):
        flat = Spans(cells.data, cells.starts.ravel(), cells.lengths.ravel())
        texts = flat.take(doubtful).texts()
        fields = [_field(text, separator) for text in texts]
        if fields != texts:
            lines, ends = _end_to_end(cells.replaced(doubtful, from_texts(fields)))
    width = cells.starts.shape[1]
    lines[ends] = ord(separator)
    lines[ends[width - 1 :: width]] = ord("\n")
    return lines.tobytes()


def _end_to_end(cells: Spans) -> tuple[Array, Array]:
    """The cells with a harmless byte after each, and where those bytes are."""
    lines, starts, _ = Spans(cells.data, cells.starts, cells.lengths + 1).packed()
    ends = (starts + cells.lengths).ravel()
    lines[ends] = 0xFF  # which UTF-8 never uses
    return lines, ends


def _doubtful(lines: Array, ends: Array, lengths: Array, separator: str) -> Array:
    """The cells that may need quotes or an apostrophe."""
    starts = ends - lengths
    first = look_up(lines, starts)
    doubtful = look_up(_MAY_START_A_FORMULA, first)
    negative = np.flatnonzero((first == ord("-")) & (lengths > 1))
    if len(negative):
        rest = Spans(lines, starts[negative] + 1, lengths[negative] - 1).packed()
        oddity = np.frombuffer(rest.data.tobytes().translate(_ODDITY), np.uint8)
        is_odd = np.add.reduceat(oddity, rest.starts, dtype=np.intp) > 1
        doubtful[negative] = is_odd | (look_up(oddity, rest.starts) > 0)
    whole = lines.tobytes()
    for byte in f'{separator}"\r\n'.encode():
        if byte in whole:
            doubtful[np.searchsorted(ends, np.flatnonzero(lines == byte))] = True
    return np.flatnonzero(doubtful)
