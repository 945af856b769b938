"""A sheet as a new workbook, in which text is never taken for a formula, a number or a link."""

import datetime
import io
import math
import re
import tempfile
import traceback
from typing import Any

import xlsxwriter  # type: ignore[import-untyped]

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.tables.cells import Cells
from tabtrain.tables.table import Column
from tabtrain.tables.writing.replacing import AUTHOR
from tabtrain.tables.writing.sheet import (
    MOST_CHARACTERS,
    MOST_COLUMNS,
    MOST_ROWS,
    Chunks,
    Lines,
    Sheet,
    column_width,
    stored_values,
    values_at,
)

_CELLS_AT_ONCE, _CELLS_A_STEP = 16_384, 512
_WRITTEN = 0.9  # on the progress bar; the rest is packing
_PLAIN_NUMBER = re.compile(r" *-?(?!0[0-9])[0-9.,]{1,16}(?:[eE][-+]?[0-9]+)? *")
_SHEET_NAME = re.compile(r"(?!')[^\[\]:*?/\\\0-\x1f]{1,31}(?<!')")
_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_FIRST_DAY = datetime.date(1900, 3, 1)  # spreadsheets disagree about earlier ones


def workbook_chunks(sheet: Sheet) -> Chunks:
    header, count, data = sheet.header, len(sheet.line_numbers), io.BytesIO()
    if count >= MOST_ROWS or len(header) > MOST_COLUMNS:
        raise _too_large(f"{MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns")
    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(data, {"constant_memory": True, "tmpdir": folder})
        book.set_properties({"author": AUTHOR, "subject": sheet.type.name})
        page = _Page(book, sheet.table.sheet)
        try:
            page.add_header(header)
            rows_a_step = max(_CELLS_A_STEP // len(header), 1)
            for _, block in sheet.blocks(max(_CELLS_AT_ONCE // len(header), rows_a_step)):
                for line in zip(*_columns(sheet, block), strict=True):
                    page.add_line(line)
                    if page.lines % rows_a_step == 0:
                        yield _WRITTEN * (page.lines - 1) / count, b""
            page.set_widths()
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            cause: OSError = error.args[0]  # such as a full disk
            # The library's open archive must go before its buffer does, or it complains at exit.
            traceback.clear_frames(cause.__traceback__)
            raise cause from None
        finally:
            page.release()
    yield 1.0, data.getvalue()


def _too_large(limit: str) -> TabtrainError:
    return TabtrainError(f"A workbook holds at most {limit}. Write a CSV file instead.")


def _columns(sheet: Sheet, block: Lines) -> list[list[Any]]:
    """Cells in the types that they are to have. An empty one is ""."""
    columns = [cells.values() for cells in block.columns]
    for at, cells in enumerate(block.columns):
        column = sheet.table.columns[at]
        if sheet.table.sheet is None and column.kind == "number" and not column.format.percent:
            columns[at] = _as_numbers(cells, column, block.rows)
        if column.name in sheet.filled:
            new = stored_values(values_at(sheet.filled[column.name], block.rows))
            columns[at] = [old if e == "" else e for old, e in zip(columns[at], new, strict=True)]
    return columns + [
        stored_values(values_at(values, block.rows)) for values in sheet.added.values()
    ]


def _as_numbers(cells: Cells, column: Column, rows: Array) -> list[Any]:
    """A text file's plain numbers. Those with a unit or with leading zeros stay as they were."""
    pairs = zip(cells.values(), stored_values(values_at(column.values, rows)), strict=True)
    return [
        number if number != "" and _PLAIN_NUMBER.fullmatch(str(cell)) else cell
        for cell, number in pairs
    ]


class _Page:
    def __init__(self, book: Any, name: str | None) -> None:
        self._sheet = book.add_worksheet(name if _SHEET_NAME.fullmatch(name or "") else None)
        self._bold = book.add_format({"bold": True})
        self._formats = {kind: book.add_format({"num_format": e}) for kind, e in _FORMATS.items()}
        self._widths: list[int] = []
        self.lines = 0

    def add_header(self, names: list[str]) -> None:
        self._sheet.freeze_panes(1, 0)
        self._widths = [len(name) + 2 for name in names]
        for at, name in enumerate(names):
            self._write_text(at, name, self._bold)
        self.lines += 1

    def add_line(self, cells: tuple[Any, ...]) -> None:
        for at, cell in enumerate(cells):
            kind = type(cell)
            if kind in (float, int) and math.isfinite(cell):
                self._sheet.write_number(self.lines, at, cell)
            elif kind is bool:
                self._sheet.write_boolean(self.lines, at, cell)
            elif kind in _FORMATS and _has_serial_number(cell):
                self._sheet.write_datetime(self.lines, at, cell, self._formats[kind])
                self._widths[at] = max(self._widths[at], len(_FORMATS[kind]) + 1)
            elif cell != "":
                self._write_text(at, str(cell))
        self.lines += 1

    def _write_text(self, at: int, text: str, *style: Any) -> None:
        if len(text) > MOST_CHARACTERS:
            raise _too_large(f"{MOST_CHARACTERS:,} characters in a cell")
        if text.startswith("<r>"):  # which the library would take for its own markup, if whole
            self._sheet.write_rich_string(self.lines, at, text[0], text[1], text[2:], *style)
        else:
            self._sheet.write_string(self.lines, at, text, *style)

    def set_widths(self) -> None:
        for at, width in enumerate(map(column_width, self._widths)):
            self._sheet.set_column(at, at, width)

    def release(self) -> None:
        """The library closes its file of rows only when the whole workbook has been written."""
        self._sheet.row_data_fh.close()


def _has_serial_number(moment: Any) -> bool:
    if getattr(moment, "tzinfo", None):
        return False
    return not isinstance(moment, datetime.date) or moment.toordinal() >= _FIRST_DAY.toordinal()
