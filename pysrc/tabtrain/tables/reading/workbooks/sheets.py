"""xlsx, xls and ods files, through python-calamine."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

import numpy as np
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from tabtrain.errors import Note, Option, TabtrainError
from tabtrain.steps import Steps, within
from tabtrain.tables.reading.cells import Cells, Clues, RawRows
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.layout.assembly import assemble
from tabtrain.tables.reading.layout.survey import HEAD_ROWS
from tabtrain.tables.reading.limits import SPARE_ROWS, check_shape
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.values.columns import list_names
from tabtrain.tables.reading.values.words import name_key
from tabtrain.tables.reading.workbooks.extents import check_workbook
from tabtrain.tables.reading.workbooks.extents_xls import HAS_PASSWORD
from tabtrain.tables.table import Table

_CELLS_AT_ONCE = 20_000
_FEWEST_ROWS_AT_ONCE = 100


@contextmanager
def _as_our_errors() -> Iterator[None]:
    try:
        yield
    except (TabtrainError, KeyboardInterrupt, GeneratorExit, MemoryError):
        raise
    except PasswordError as error:
        raise TabtrainError(HAS_PASSWORD) from error
    except BaseException as error:  # a panic in Rust is no Exception
        raise TabtrainError(
            "The file is a damaged workbook, or no workbook. Save it again as xlsx or CSV."
        ) from error


def _promise(sheet: CalamineSheet, options: ReadOptions) -> tuple[int, float]:
    """How many of a model's columns the sheet names, and about how many cells of table it has."""
    head = [[cell for cell in row if cell != ""] for row in sheet.to_python(nrows=HEAD_ROWS)]
    known = {name_key(name) for name in options.formats}
    named = max((len(known & {name_key(str(c)) for c in row}) for row in head if known), default=0)
    # A cell alone on its row is more likely prose than data.
    cells = sum(len(row) if len(row) > 1 else 0.05 * len(row) for row in head[1:])
    return named, (cells + 0.01 * len(head)) * sheet.height / max(len(head), 1)


def _choose_sheet(book: CalamineWorkbook, names: list[str], options: ReadOptions) -> CalamineSheet:
    if options.sheet is not None:
        wanted = str(options.sheet)
        spellings = {str(number): name for number, name in enumerate(names, 1)}
        spellings |= {name_key(name): name for name in names}
        name = wanted if wanted in names else spellings.get(name_key(wanted))
        if name is None:
            listed = ", ".join(map(shorten, names[:20]))
            raise TabtrainError(f"There is no sheet {shorten(wanted)}. The sheets are {listed}.")
        return book.get_sheet_by_name(name, load_merged_cells=False)
    hidden = {s.name for s in book.sheets_metadata if s.visible != SheetVisibleEnum.Visible}
    sheets = [
        book.get_sheet_by_name(n, load_merged_cells=False)
        for n in [n for n in names if n not in hidden] or names
    ]
    promises = [_promise(sheet, options) for sheet in sheets]
    most_named, largest = max(promises)
    # The first sheet wins unless it is slight beside another, as a cover or a legend is.
    return next(
        sheet
        for sheet, (named, cells) in zip(sheets, promises, strict=True)
        if named == most_named and cells >= largest / 2
    )


def _cells(values: tuple[object, ...]) -> Cells:
    if values.count("") == len(values):
        return Cells.empty(len(values))
    return Cells.from_values([v.lstrip() if type(v) is str else v for v in values])


def _raw_rows(sheet: CalamineSheet) -> Steps[RawRows]:
    if sheet.start is None or not sheet.height:
        return RawRows([], np.empty(0, np.intp), np.empty(0, np.intp))
    check_shape(sheet.height, sheet.width, SPARE_ROWS)
    rows = enumerate(sheet.iter_rows(), 1)
    parts: list[list[Cells]] = []
    numbers: list[int] = []
    while batch := list(islice(rows, max(_CELLS_AT_ONCE // sheet.width, _FEWEST_ROWS_AT_ONCE))):
        kept = {
            number: row[-sheet.width :]
            for number, row in batch
            if row.count("") < len(row) and any(str(cell).strip() for cell in row)
        }
        if kept:
            numbers += kept
            parts.append([_cells(values) for values in zip(*kept.values(), strict=True)])
        yield batch[-1][0] / (sheet.start[0] + sheet.height)
    columns = [Cells.joined(column) for column in zip(*parts, strict=True)]
    return RawRows(
        columns,
        np.array(numbers, np.intp),
        np.full(len(numbers), sheet.width),
        Clues(in_workbook=True),
    )


def from_workbook(data: bytes, options: ReadOptions) -> Steps[Table]:
    with _as_our_errors():
        yield from within(check_workbook(data), 0, 0.2)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        if not names:
            raise TabtrainError(
                "The workbook has no sheet of cells. Save the table as xlsx or CSV."
            )
        sheet = _choose_sheet(book, names, options)
        book.close()
        name = sheet.name
        raw = yield from within(_raw_rows(sheet), 0.4, 0.85)
        del sheet, book
    if not raw.columns:
        raise TabtrainError(f"The sheet {shorten(name)} is empty. Choose one that holds a table.")
    notes: list[str] = []
    if options.sheet is None and len(names) > 1:
        others = list_names([other for other in names if other != name] or names)
        read = f"The sheet {shorten(name)} is read, not {others}."
        notes.append(Note(read, " You can choose another", Option("sheet"), "."))
    table = yield from within(assemble(raw, options, notes), 0.85, 1)
    return replace(table, sheets=tuple(names), sheet=name)
