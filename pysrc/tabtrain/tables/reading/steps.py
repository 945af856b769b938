"""The ways in: a file's bytes, pasted text, and columns that are already in memory."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from tabtrain.errors import Option, TabtrainError
from tabtrain.steps import Steps, stage, staged
from tabtrain.steps import finish as finish  # the manual imports it from here
from tabtrain.tables.cells import Cells, FileHints, RawRows, blocks
from tabtrain.tables.limits import check_shape, check_size
from tabtrain.tables.origin import Origin
from tabtrain.tables.reading import file_types
from tabtrain.tables.reading.layout.assembly import assemble, settled, table_of
from tabtrain.tables.reading.layout.headers import distinct_names
from tabtrain.tables.reading.layout.stacking import lay_out_sides
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.text import dialect
from tabtrain.tables.reading.text.aligned import to_tabs
from tabtrain.tables.reading.text.encoding import to_utf8
from tabtrain.tables.reading.text.json_records import LOOKS_LIKE_JSON, read_records
from tabtrain.tables.reading.text.tokenizer import tokenize
from tabtrain.tables.table import NotATableError, Table

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
_CONTROL_BYTES = bytes([*range(9), *range(14, 26), 28, 29, 30])
_BYTES_SNIFFED, _MOST_CONTROL = 4096, 0.02  # with a larger share of those, a file is binary
# Byte order marks, a Markdown fence, and the line by which Excel names a separator.
_OPENING = re.compile(
    rb'(?:\xef\xbb\xbf)*(?:```\w*(?=[\r\n]))?(?:"?sep=([^"\r\n\x80-\xff])"?(?=[\r\n]))?'
)
_UNQUOTED_RETURN = re.compile(rb'(?m)^[^"\r\n]*+\r[^"\n]*+$')
_RARE = 20  # so many line feeds to a carriage return make it a slip in a cell, and no line end
_VALUES_AT_ONCE = 16_384  # keeps a step short


@staged
def _from_utf8(data: bytes, options: ReadOptions, notes: list[str]) -> Steps[Table]:
    opening = _OPENING.match(data)
    assert opening is not None
    data = data[opening.end() :].removesuffix(b"\x1a")
    file_types.refuse(data, file_types.OTHER_TEXTS)
    if LOOKS_LIKE_JSON.match(data):
        records = yield from stage("Reading the records", 0.5, read_records(data.decode()))
        typing = _from_pairs(list(records.items()), options, notes)
        return (yield from stage("Reading the columns", 0.5, typing))
    start = data[:_BYTES_SNIFFED].rstrip(b"\0")
    if len(start) - len(start.translate(None, _CONTROL_BYTES)) > max(2, _MOST_CONTROL * len(start)):
        raise NotATableError(
            f"The file is binary data, not a table. {file_types.SAVE_AS} If it is UTF-16, say so",
            Option("encoding", "utf-16-le"),
            ".",
        )
    data = data.replace(b"\0", b"")
    if b"\r" in data and b"\r\n" not in data and data.count(b"\r") < data.count(b"\n") / _RARE:
        data = _UNQUOTED_RETURN.sub(lambda line: line[0].replace(b"\r", b" "), data)
    lines = dialect.sample_lines(data)
    if not lines:
        raise TabtrainError("The file is empty. Save or export the table again.")
    separator = options.separator or (opening[1] or b"").decode().strip("\0")
    separator = separator or dialect.sniff_separator(lines)
    if dialect.escapes_with_backslash(lines, separator):
        data = data.replace(b'\\"', b'""')
    by_whitespace = False
    if separator == " ":
        data, by_whitespace = yield from to_tabs(data, dialect.aligned_sample(lines))
        notes.append("Columns are aligned with spaces.")
    elif separator not in (",", dialect.ONE_COLUMN):
        name = dialect.SEPARATORS.get(separator, repr(separator))
        notes.append(f"Cells are separated by {name}.")
    splitting = tokenize(data, separator.replace(" ", "\t"))
    del data
    raw = yield from stage("Cutting into cells", 0.3, splitting)
    used = None if separator == dialect.ONE_COLUMN else separator
    raw = replace(raw, hints=FileHints(used, by_whitespace))
    layout = yield from lay_out_sides(raw, options)
    return (yield from stage("Reading the columns", 0.7, assemble(layout, options, notes)))


def from_bytes(data: bytes, options: ReadOptions) -> Steps[Table]:
    check_size(len(data))
    notes: list[str] = []
    data = yield from file_types.unpack(bytes(data), notes)
    if data.startswith(_WORKBOOK_STARTS):
        from tabtrain.tables.reading.workbooks.sheets import from_workbook

        return (yield from from_workbook(data, options, notes))
    file_types.refuse(data, file_types.OTHER_FILES)
    data, encoding = to_utf8(data, options.encoding, notes)
    return replace((yield from _from_utf8(data, options, notes)), encoding=encoding)


def from_text(text: str, options: ReadOptions) -> Steps[Table]:
    check_size(len(text), "The text is")
    data = text.encode(errors="replace")
    check_size(len(data), "The text is")
    return (yield from _from_utf8(data, options, []))


def _cells_of(values: Any) -> Steps[Cells]:
    if hasattr(values, "dtype"):
        array = np.asarray(values)
        if array.ndim != 1:
            raise TabtrainError("Each column must be one-dimensional.")
        exact = array.dtype.kind in "iu" and -(2**53) <= array.min() <= array.max() <= 2**53
        if exact or array.dtype.kind == "f":
            return Cells.from_numbers(array.astype(np.float64))
        if array.dtype.kind == "M":
            array = np.datetime_as_string(array, unit="auto")
        values = (array.astype("m8[us]") if array.dtype.kind == "m" else array).tolist()
    values, parts = list(values), []
    for block in blocks(len(values), _VALUES_AT_ONCE):
        parts.append(Cells.from_values(values[block]))
        yield 0.0
    return Cells.joined(parts)


def _from_pairs(
    pairs: list[tuple[Any, Any]], options: ReadOptions, notes: list[str]
) -> Steps[Table]:
    """Columns with their names. No row is skipped."""
    lengths = sorted({len(values) for _, values in pairs})
    if len(lengths) > 1:
        raise TabtrainError(
            f"The columns have {lengths[0]:,} to {lengths[-1]:,} values. Make them equally long."
        )
    if not any(lengths):
        raise TabtrainError("The table has no rows. Give at least one.")
    check_shape(lengths[0], len(pairs))
    spelled, rows = [str(name) for name, _ in pairs], np.arange(lengths[0])
    cells, kinds = [], dict(options.kinds)
    for name, (_, values) in zip(distinct_names(spelled, options)[0], pairs, strict=True):
        cells.append((yield from _cells_of(values)))
        if str(getattr(values, "dtype", "")) == "category" and name not in options.formats:
            kinds.setdefault(name, "category")
    raw = RawRows(cells, rows + 1, np.broadcast_to(len(cells), len(rows)))
    origin = Origin(raw, tuple(range(len(cells))), (), (), len(rows))
    table = yield from table_of(spelled, origin, rows, replace(options, kinds=kinds), notes)
    return settled(table, options)


def from_columns(columns: Any, options: ReadOptions) -> Table:
    if not hasattr(columns, "items"):
        raise TabtrainError(
            f"Expected a DataFrame or a dict of columns, not {type(columns).__name__}."
        )
    pairs = [
        # A lone value is a column of one row.
        (name, [values] if isinstance(values, str) or not hasattr(values, "__len__") else values)
        for name, values in columns.items()
    ]
    return finish(_from_pairs(pairs, options, []))
