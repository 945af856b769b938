"""xlsx, xls and ods files, through python-calamine."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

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
from tabtrain.tables.reading.containers import SAVE_AS
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.layout.assembly import assemble
from tabtrain.tables.reading.layout.survey import HEAD_ROWS
from tabtrain.tables.reading.limits import SPARE_ROWS, check_shape, check_size
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.values.columns import list_names
from tabtrain.tables.reading.values.dates import SPREADSHEET_1970
from tabtrain.tables.reading.values.words import name_key
from tabtrain.tables.reading.workbooks.extents import Merge, check_workbook
from tabtrain.tables.reading.workbooks.extents_xls import HAS_PASSWORD
from tabtrain.tables.table import Table

_RESAVE = "Open the workbook in a spreadsheet, and save it again."
_DAYS_TO_1904 = 1462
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


def _choose_sheet(
    book: CalamineWorkbook, names: list[str], options: ReadOptions, merged: bool
) -> CalamineSheet:
    if options.sheet is not None:
        wanted = str(options.sheet)
        spellings = {str(number): name for number, name in enumerate(names, 1)}
        spellings |= {name_key(name): name for name in names}
        name = wanted if wanted in names else spellings.get(name_key(wanted))
        if name is None:
            listed = ", ".join(map(shorten, names[:20]))
            raise TabtrainError(f"There is no sheet {shorten(wanted)}. The sheets are {listed}.")
        return book.get_sheet_by_name(name, load_merged_cells=merged)
    hidden = {s.name for s in book.sheets_metadata if s.visible != SheetVisibleEnum.Visible}
    sheets = [
        book.get_sheet_by_name(n, load_merged_cells=merged)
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


def _filled_rows(sheet: CalamineSheet, merges: list[Merge]) -> Iterator[tuple[int, int, list[Any]]]:
    """Each row that is not empty: its number, width and cells, with merged ranges filled."""
    first, waiting, text = (sheet.start or (0, 0))[1], sorted(merges, reverse=True), 0
    reach: dict[int, tuple[int, Any]] = {}  # by column, a range's last row and its value
    for at, whole in enumerate(sheet.iter_rows()):
        row, width = whole[-sheet.width :], sheet.width
        while waiting and waiting[-1][0][0] <= at:
            (top, left), (bottom, right) = waiting.pop()
            columns = range(width)[max(left - first, 0) : max(right - first + 1, 0)]
            if len(columns) > 1 and left <= first and row.count("") == len(row) - 1:
                width = 1  # a title across the table
            elif columns and top == at and reach.get(columns[0], (-1,))[0] < at:
                text += len(str(row[columns[0]])) * len(columns) * (min(bottom, sheet.height) - top)
                check_size(text, "The merged cells fill")
                reach |= dict.fromkeys(columns, (bottom, row[columns[0]]))
        if row.count("") < len(row) and any(str(cell).strip() for cell in row):
            for column, (bottom, value) in reach.items():
                row[column] = value if at <= bottom else row[column]
            yield at + 1, width, row


def _raw_rows(sheet: CalamineSheet, merges: list[Merge], clues: Clues) -> Steps[RawRows]:
    check_shape(sheet.height, sheet.width, SPARE_ROWS)
    rows = _filled_rows(sheet, merges) if sheet.height else iter(())
    size = max(_CELLS_AT_ONCE // max(sheet.width, 1), _FEWEST_ROWS_AT_ONCE)
    parts: list[list[Cells]] = []
    numbers: list[int] = []
    widths: list[int] = []
    while batch := list(islice(rows, size)):
        numbers += [number for number, _, _ in batch]
        widths += [width for _, width, _ in batch]
        parts.append([_cells(values) for values in zip(*(row for *_, row in batch), strict=True)])
        yield len(numbers) / sheet.height
    columns = [Cells.joined(column) for column in zip(*parts, strict=True)]
    return RawRows(columns, np.array(numbers, np.intp), np.array(widths, np.intp), clues)


def from_workbook(data: bytes, options: ReadOptions, notes: list[str]) -> Steps[Table]:
    with _as_our_errors():
        found = yield from within(check_workbook(data), 0, 0.2)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        if not names:
            raise TabtrainError(f"The workbook has no sheet of cells. {SAVE_AS}")
        # A version 1 model learned from merged ranges that were empty but for their first cell.
        merged = found.may_merge and all(form.edition > 1 for form in options.formats.values())
        sheet = _choose_sheet(book, names, options, merged and not found.ods_merges)
        book.close()
        name, first_column = sheet.name, (sheet.start or (0, 0))[1]
        merges = found.ods_merges.get(name, []) if merged else []
        merges = sheet.merged_cell_ranges if merged and not found.ods_merges else merges
        day_1970 = SPREADSHEET_1970 - (_DAYS_TO_1904 if found.from_1904 else 0)
        clues = Clues(in_workbook=True, day_1970=day_1970)
        raw = yield from within(_raw_rows(sheet, merges, clues), 0.4, 0.85)
        del sheet, book
    if not raw.columns:
        raise TabtrainError(f"The sheet {shorten(name)} is empty. Choose one that holds a table.")
    if options.sheet is None and len(names) > 1:
        others = list_names([other for other in names if other != name] or names)
        read = f"The sheet {shorten(name)} is read, not {others}."
        notes.append(Note(read, " You can choose another", Option("sheet"), "."))
    table = yield from within(assemble(raw, options, notes), 0.85, 1)
    columns, notes = list(table.columns), list(table.notes)
    for at, (place, column) in enumerate(zip(table.origin.places, columns, strict=True)):
        present = column.values[~column.is_missing]
        if place + first_column in found.bare_formulas and not (column.levels or present.any()):
            flaw = f"Column {shorten(column.name)} holds formulas without stored results."
            notes.append(f"{flaw} {_RESAVE}")
            columns[at] = replace(column, flaw=notes[-1])
    return replace(table, columns=(*columns,), notes=(*notes,), sheets=(*names,), sheet=name)
