"""Which form a sheet is written in."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tabtrain.errors import TabtrainError
from tabtrain.files import PathLike, write_file
from tabtrain.steps import Steps, finish
from tabtrain.tables.writing.replacing import with_header
from tabtrain.tables.writing.separated import own_dialect, separated_chunks
from tabtrain.tables.writing.sheet import Chunks, Sheet

_UNWRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".json", ".jsonl", ".parquet", ".zip", ".gz")
_VALUES_ONLY = (
    "Only the table's values were written, without other sheets, titles, formulas, formats or "
    "charts. To keep those,"
)


class Output(NamedTuple):
    chunks: Chunks
    notes: tuple[str, ...] = ()
    loss: str = ""
    """What a workbook did not keep, and how to keep it."""


def _ending(path: PathLike) -> str:
    _, dot, ending = Path(path).name.lower().rpartition(".")
    return dot and dot + ending


def own_suffix(sheet: Sheet) -> str:
    """A workbook comes back as a workbook."""
    if sheet.table.sheet is None:
        return ".csv"
    from tabtrain.tables.writing.editing.package import suffix_of

    return (sheet.is_whole_table and suffix_of(sheet.table.origin.workbook)) or ".xlsx"


def check_suffix(path: PathLike, source: PathLike = "") -> None:
    """A workbook with macros can be given back, but none can be made."""
    if (suffix := _ending(path)) in _UNWRITTEN and not suffix == _ending(source) == ".xlsm":
        raise TabtrainError(f"Tabtrain writes no {suffix} files. End the name in .csv or .xlsx.")


def file_chunks(sheet: Sheet, name: PathLike) -> Chunks:
    """A new workbook if the name ends in .xlsx, and otherwise text in the table's own dialect."""
    check_suffix(name)
    if _ending(name) == ".xlsx":
        from tabtrain.tables.writing.workbook import workbook_chunks

        return workbook_chunks(sheet)
    return separated_chunks(sheet, own_dialect(sheet.table))


def plan_output(sheet: Sheet, name: PathLike) -> Steps[Output]:
    """The workbook that the table came from, where that can be given back under this name."""
    if not (sheet.is_whole_table and (data := sheet.table.origin.workbook)):
        return Output(file_chunks(sheet, name))
    from tabtrain.tables.writing.editing.package import UNEDITABLE, Package, suffix_of
    from tabtrain.tables.writing.editing.workbook_edit import WorkbookEdit

    remedy = "save the workbook as xlsx in a spreadsheet, and use that file"
    if (suffix := suffix_of(data)) and suffix != _ending(name):
        remedy = f"write to a file whose name ends in {suffix}"
    elif suffix:
        edit = WorkbookEdit(sheet, Package(data))
        with suppress(*UNEDITABLE):
            yield from edit.plan()
            return Output(edit.chunks(), (*edit.notes,))
    return Output(file_chunks(sheet, name), loss=f"{_VALUES_ONLY} {remedy}.")


def save_sheet(sheet: Sheet, path: PathLike, *, force: bool = False) -> tuple[str, ...]:
    """Gives the notes on what was changed in a workbook."""
    output = finish(plan_output(sheet, path))
    pieces = (piece for _, piece in output.chunks)
    write_file(path, pieces, with_header(sheet.table, sheet.header), force=force)
    if output.loss and _ending(path) == ".xlsx":  # no one expects a CSV file to hold a chart
        warnings.warn(output.loss, stacklevel=3)
    return output.notes
