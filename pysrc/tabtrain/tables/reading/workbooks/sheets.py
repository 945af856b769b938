"""xlsx, xls and ods files, through python-calamine."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from tabtrain.assumptions import Alternative, Assumption, Question
from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.cells import Cells, FileHints, Placement, RawRows
from tabtrain.tables.limits import MAX_COLUMNS, SPARE_ROWS, check_shape, check_size
from tabtrain.tables.parsing.dates import SPREADSHEET_1970
from tabtrain.tables.parsing.normalising import name_key
from tabtrain.tables.reading.file_types import SAVE_AS
from tabtrain.tables.reading.layout.assembly import assemble
from tabtrain.tables.reading.layout.row_profile import HEAD_ROWS
from tabtrain.tables.reading.layout.stacking import for_part, lay_out_sides, places_by_name, stacked
from tabtrain.tables.reading.layout.table_detection import Layout, NoRowsError
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.workbooks.extents import Merge, check_workbook
from tabtrain.tables.reading.workbooks.extents_xls import HAS_PASSWORD
from tabtrain.tables.reading.workbooks.formulas import with_sources
from tabtrain.tables.reading.workbooks.total_rows import total_rows
from tabtrain.tables.table import Table
from tabtrain.words import quoted, quoted_list

_RESAVE = "Open the workbook in a spreadsheet, and save it again."
_DAYS_TO_1904 = 1462
_SHEETS_OFFERED = 4  # as buttons; the option names any other
_LONE_CELL = 0.05  # of a cell of table: one that is alone on its row is more likely prose
_CELLS_AT_ONCE = 20_000  # keeps a step short
_FEWEST_ROWS_AT_ONCE = 100  # or a wide sheet would be cut into too many parts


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


def _sheet_score(sheet: CalamineSheet, names: Iterable[str]) -> tuple[int, float]:
    """How many of these names a row of the sheet has, and about how many cells of table it has."""
    head = [[cell for cell in row if cell != ""] for row in sheet.to_python(nrows=HEAD_ROWS)]
    known = {*map(name_key, names)}
    named = max((len(known & {name_key(str(c)) for c in row}) for row in head if known), default=0)
    cells = sum(len(row) if len(row) > 1 else _LONE_CELL * len(row) for row in head[1:])
    return named, (cells + 0.01 * len(head)) * sheet.height / max(len(head), 1)


def _named_sheet(wanted: str, names: list[str]) -> str:
    spellings = {str(number): name for number, name in enumerate(names, 1)}
    spellings |= {name_key(name): name for name in names}
    name = wanted if wanted in names else spellings.get(name_key(wanted))
    if name is None:
        listed = ", ".join(map(quoted, names[:20]))
        raise TabtrainError(f"There is no sheet {quoted(wanted)}. The sheets are {listed}.")
    return name


def _likeliest(sheets: list[CalamineSheet], options: ReadOptions) -> CalamineSheet:
    scores = [_sheet_score(sheet, options.formats) for sheet in sheets]
    most_named, largest = max(scores)
    # The first sheet wins unless it is slight beside another, as a cover or a legend is.
    return next(
        sheet
        for sheet, (named, cells) in zip(sheets, scores, strict=True)
        if named == most_named and cells >= largest / 2
    )


def _cells(values: tuple[object, ...]) -> Cells:
    if values.count("") == len(values):
        return Cells.empty(len(values))
    if CellError in map(type, values):  # missing, but not empty
        values = tuple(v.value if isinstance(v, CellError) else v for v in values)
    return Cells.from_values([v.lstrip() if type(v) is str else v for v in values])


def _filled_rows(sheet: CalamineSheet, merges: list[Merge]) -> Iterator[tuple[int, int, list[Any]]]:
    """Each row that is not empty: its number, width and cells, with merged ranges filled."""
    first, waiting, text = (sheet.start or (0, 0))[1], sorted(merges, reverse=True), 0
    reach: dict[int, tuple[int, Any]] = {}  # by column, a range's last row and its value
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for at, whole in enumerate(rows):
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


def _raw_rows(sheet: CalamineSheet, merges: list[Merge], hints: FileHints) -> Steps[RawRows]:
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
    return RawRows(columns, np.array(numbers, np.intp), np.array(widths, np.intp), hints)


def _sheet_note(name: str, alike: dict[str, Layout], names: list[str], options: ReadOptions) -> str:
    """What there is to say or ask about the sheets that the user did not choose."""
    if len(alike) > 1 and options.stack:
        return f"The sheets {quoted_list([*alike])} are read one below the other."
    if len(alike) > 1:
        rows = sum(len(each.rows) for each in alike.values())
        every = Alternative(f"all of them, with about {rows:,} rows", {"stack": True})
        alone = (
            Alternative(f"only {quoted(name)}, with {len(each.rows):,}", {"sheet": name})
            for name, each in [*alike.items()][:_SHEETS_OFFERED]
        )
        text = f"The sheets {quoted_list([*alike])} have the same columns. Which are to be read?"
        return Question(text, [every, *alone])
    others = [other for other in names if other != name]
    changes = (Alternative(f"read {quoted(n)}", {"sheet": n}) for n in others[:_SHEETS_OFFERED])
    evidence = "has the model's columns" if options.formats else "holds a sizeable table"
    decision = f"The sheet {quoted(name)} is read, not {quoted_list(others)}"
    return Assumption("sheet", decision, f"it is the first that {evidence}", *changes)


@staged
def from_workbook(data: bytes, options: ReadOptions, notes: list[str]) -> Steps[Table]:
    with _as_our_errors():
        found = yield from stage("Checking the workbook", 0.3, check_workbook(data))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if not (names := [each.name for each in listed]):
            raise TabtrainError(f"The workbook has no sheet of cells. {SAVE_AS}")
        shown = [each.name for each in listed if each.visible == SheetVisibleEnum.Visible] or names
        chosen = [] if options.sheet is None else [_named_sheet(str(options.sheet), names)]
        # A version 1 model learned from merged ranges that were empty but for their first cell.
        merged = found.may_merge and all(form.edition > 1 for form in options.formats.values())
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=merged and not found.ods_merges)
            for name in dict.fromkeys([*shown, *chosen] if options.stack else chosen or shown)
        }
        book.close()
        name = chosen[0] if chosen else _likeliest([*sheets.values()], options).name
    first_column = (sheets[name].start or (0, 0))[1]
    hints = FileHints(in_workbook=True, day_1970=SPREADSHEET_1970 - _DAYS_TO_1904 * found.from_1904)
    order = [*sheets]
    used = [each for each in names if each not in sheets or sheets[each].height]

    def laid_out(name: str, options: ReadOptions) -> Steps[Layout]:
        with _as_our_errors():
            sheet = sheets.pop(name)
            merges = found.ods_merges.get(name, []) if merged else []
            merges = sheet.merged_cell_ranges if merged and not found.ods_merges else merges
            left = (sheet.start or (0, 0))[1]
            raw = yield from _raw_rows(sheet, merges, hints)
            del sheet
            columns, totals = range(left, left + MAX_COLUMNS), total_rows(data, name, raw, left)
            placed = replace(hints, placements=(Placement(name, columns, totals=totals),))
        if not raw.columns:
            raise TabtrainError(
                f"The sheet {quoted(name)} is empty. Choose one that holds a table."
            )
        return (yield from lay_out_sides(replace(raw, hints=placed), options))

    told = for_part(options) if options.stack and len(order) > 1 else options
    layout = yield from stage("Reading the sheet", 0.55, laid_out(name, told))
    alike = {name: layout}
    wanted = {each.text(row) for row in layout.header[-1:] for each in layout.raw.columns} - {""}
    for other in [*sheets] if wanted and options.stack is not False else []:
        if _sheet_score(sheets[other], wanted)[0] == len({*map(name_key, wanted)}):
            with suppress(NoRowsError):  # a sheet that is still to be filled in
                part = yield from laid_out(other, for_part(options))
                if places_by_name(part).keys() == places_by_name(layout).keys():
                    alike[other] = part
    sheets.clear()
    alike = {each: alike[each] for each in order if each in alike}
    if len(alike) > 1 or (not chosen and len(used) > 1):
        notes.append(_sheet_note(name, alike, used, options))
    if len(alike) > 1 and options.stack:
        layout = stacked([*alike.values()])
    table = yield from stage("Reading the columns", 0.15, assemble(layout, options, notes))
    columns, notes = list(with_sources(table, data)), list(table.notes)
    for at, (place, column) in enumerate(zip(table.origin.places, columns, strict=True)):
        present = column.values[~column.is_missing]
        if place + first_column in found.bare_formulas and not (column.levels or present.any()):
            flaw = f"Column {quoted(column.name)} holds formulas without stored results."
            notes.append(f"{flaw} {_RESAVE}")
            columns[at] = replace(column, flaw=notes[-1])
    table = replace(table, origin=replace(table.origin, workbook=data))
    return replace(table, columns=(*columns,), notes=(*notes,), sheets=(*names,), sheet=name)
