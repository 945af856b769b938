"""The ways in: a file's bytes, pasted text, and columns that are already in memory."""

import codecs
import re
from dataclasses import replace
from typing import Any

import numpy as np

from tabtrain.errors import Note, Option, TabtrainError
from tabtrain.steps import Steps, finish, within
from tabtrain.tables.origin import Origin
from tabtrain.tables.reading.cells import Cells, Clues, RawRows, blocks
from tabtrain.tables.reading.formats import Kind, shorten
from tabtrain.tables.reading.layout.assembly import assemble, settled, table_of
from tabtrain.tables.reading.layout.header import distinct_names
from tabtrain.tables.reading.limits import check_shape, check_size
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.text import dialect
from tabtrain.tables.reading.text.aligned import to_tabs
from tabtrain.tables.reading.text.gathering import split_text
from tabtrain.tables.table import NotATableError, Table

__all__ = ["finish", "from_bytes", "from_columns", "from_text"]

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
_SAVE_AS = "Save the table as CSV or xlsx."
_OTHER_FILES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*|BM....\x00{4}"
    rb"|\x00...ftyp": f"a picture, not a table. {_SAVE_AS}",
    rb"%PDF-": f"a PDF document, not a table. {_SAVE_AS}",
    rb"\x1f\x8b|BZh.1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": (
        "a compressed archive. Unpack the table first."
    ),
    rb"PAR1\x15|ARROW1\x00|SQLite format 3\x00": f"in a database's own format. {_SAVE_AS}",
}
_OTHER_TEXTS = {
    rb"(?i)\s*(?:<!--|<(?:!doctype html|html|head|body|table|meta|div|script)[\s>])": (
        "an HTML web page, not a table. Download the data itself, or copy the page's table."
    ),
    rb"\s*<(?:\?xml|svg)\s": f"an XML document, not a table. {_SAVE_AS}",
    rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[': f"JSON, not a table. {_SAVE_AS}",
    rb"\{\\rtf": f"a rich text document, not a table. {_SAVE_AS}",
    rb"version https://git-lfs": "a Git LFS pointer, not the table. Download the file it names.",
}
_CONTROL_BYTES = bytes([*range(9), *range(14, 26), 28, 29, 30])
_OPENING = re.compile(
    rb'(?:\xef\xbb\xbf)*(?:```\w*(?=[\r\n]))?(?:"?sep=([^"\r\n\x80-\xff])"?(?=[\r\n]))?'
)
_VALUES_AT_ONCE = 16_384


def _refuse(data: bytes, kinds: dict[bytes, str]) -> None:
    for pattern, description in kinds.items():
        if re.match(pattern, data[:4096], re.DOTALL):
            raise NotATableError(f"The file is {description}")


def _decode(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The same text in UTF-8, and the encoding that it was in."""
    if encoding:
        try:
            return data.decode(encoding).encode(errors="replace"), codecs.lookup(encoding).name
        except (LookupError, ValueError) as error:
            raise TabtrainError(
                f"The file cannot be read as {shorten(encoding)}. Give another encoding",
                Option("encoding"),
                ", such as utf-8, windows-1252 or utf-16.",
            ) from error
    if data.isascii():  # already UTF-8, so spare the import and two copies
        return data, "utf-8"
    from bs4.dammit import UnicodeDammit

    # Latin-1 accepts any bytes, so the result never depends on which detectors are installed.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    if decoded.original_encoding == "utf-8":
        return data, "utf-8"
    return (decoded.unicode_markup or "").encode(errors="replace"), str(decoded.original_encoding)


def _from_utf8(data: bytes, options: ReadOptions, notes: list[str]) -> Steps[Table]:
    opening = _OPENING.match(data)
    assert opening is not None
    data = data[opening.end() :].removesuffix(b"\x1a")
    _refuse(data, _OTHER_TEXTS)
    start = data[:4096].rstrip(b"\0")
    if len(start) - len(start.translate(None, _CONTROL_BYTES)) > max(2, len(start) / 50):
        raise NotATableError(
            f"The file is binary data, not a table. {_SAVE_AS} If it is text in UTF-16, say so",
            Option("encoding", "utf-16-le"),
            ".",
        )
    data = data.replace(b"\0", b"")
    lines = dialect.sample_lines(data)
    if not lines:
        raise TabtrainError("The file is empty. Save or export the table again.")
    separator = options.separator or (opening[1] or b"").decode().strip("\0")
    separator = separator or dialect.find_separator(lines)
    if dialect.escapes_with_backslash(lines, separator):
        data = data.replace(b'\\"', b'""')
    counted_off = False
    if separator == " ":
        data, counted_off = yield from within(to_tabs(data, lines), 0, 0.1)
        notes.append("Columns are aligned with spaces.")
    elif separator not in (",", dialect.ONE_COLUMN):
        notes.append(
            f"Cells are separated by {dialect.SEPARATORS.get(separator, repr(separator))}."
        )
    splitting = split_text(data, separator.replace(" ", "\t"))
    del data
    raw = yield from within(splitting, 0.1 * (separator == " "), 0.3)
    used = None if separator == dialect.ONE_COLUMN else separator
    raw = replace(raw, clues=Clues(used, counted_off))
    return (yield from within(assemble(raw, options, notes), 0.3, 1))


def from_bytes(data: bytes, options: ReadOptions) -> Steps[Table]:
    check_size(len(data))
    data = bytes(data)
    if data.startswith(_WORKBOOK_STARTS):
        from tabtrain.tables.reading.workbooks.sheets import from_workbook

        return (yield from from_workbook(data, options))
    _refuse(data, _OTHER_FILES)
    data, encoding = _decode(data, options.encoding)
    notes: list[str] = []
    if not options.encoding and not encoding.startswith("utf"):
        read = f"The text is read as {encoding}. If letters look wrong, give its encoding"
        notes.append(Note(read, Option("encoding"), "."))
    return replace((yield from _from_utf8(data, options, notes)), encoding=encoding)


def from_text(text: str, options: ReadOptions) -> Steps[Table]:
    check_size(len(text), "The text is")
    data = text.encode(errors="replace")
    check_size(len(data), "The text is")
    return (yield from _from_utf8(data, options, []))


def _cells_of(values: Any) -> Cells:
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
    values = list(values)
    parts = [Cells.from_values(values[block]) for block in blocks(len(values), _VALUES_AT_ONCE)]
    return Cells.joined(parts)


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
    lengths = sorted({len(values) for _, values in pairs})
    if len(lengths) > 1:
        raise TabtrainError(
            f"The columns have {lengths[0]:,} to {lengths[-1]:,} values. Make them equally long."
        )
    if not any(lengths):
        raise TabtrainError("The table has no rows. Give at least one.")
    check_shape(lengths[0], len(pairs))
    spelled = [str(name) for name, _ in pairs]
    categorical: dict[str, Kind] = {
        name: "category"
        for name, (_, values) in zip(distinct_names(spelled, options)[0], pairs, strict=True)
        if str(getattr(values, "dtype", "")) == "category" and name not in options.formats
    }
    options = replace(options, kinds={**categorical, **options.kinds})
    rows = np.arange(lengths[0])
    cells = [_cells_of(values) for _, values in pairs]
    raw = RawRows(cells, rows + 1, np.broadcast_to(len(cells), len(rows)))
    origin = Origin(raw, tuple(range(len(cells))), (), (), len(rows))
    return settled(finish(table_of(spelled, origin, rows, options, [])), options)
