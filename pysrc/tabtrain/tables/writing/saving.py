"""Which form a sheet is written in."""

from pathlib import Path

from tabtrain.errors import TabtrainError
from tabtrain.files import PathLike, write_file
from tabtrain.tables.table import Table
from tabtrain.tables.writing.replacing import with_header
from tabtrain.tables.writing.separated import own_dialect, separated_chunks
from tabtrain.tables.writing.sheet import Chunks, Sheet

_UNWRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".json", ".jsonl", ".parquet", ".zip", ".gz")


def own_suffix(table: Table) -> str:
    """A workbook comes back as a workbook."""
    return ".csv" if table.sheet is None else ".xlsx"


def check_suffix(path: PathLike) -> None:
    if (suffix := Path(path).suffix.lower()) in _UNWRITTEN:
        raise TabtrainError(f"Tabtrain writes no {suffix} files. End the name in .csv or .xlsx.")


def file_chunks(sheet: Sheet, name: PathLike) -> Chunks:
    """A workbook if the name ends in .xlsx, and otherwise text in the table's own dialect."""
    check_suffix(name)
    if Path(name).name.lower().endswith(".xlsx"):
        from tabtrain.tables.writing.workbook import workbook_chunks

        return workbook_chunks(sheet)
    return separated_chunks(sheet, own_dialect(sheet.table))


def save_sheet(sheet: Sheet, path: PathLike, *, force: bool = False) -> None:
    pieces = (piece for _, piece in file_chunks(sheet, path))
    write_file(path, pieces, with_header(sheet.table, sheet.header), force=force)
