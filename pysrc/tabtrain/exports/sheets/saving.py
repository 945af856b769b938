"""Which form a sheet is written in, and how an earlier one is known."""

from pathlib import Path

from tabtrain.errors import TabtrainError
from tabtrain.exports.sheets.separated import own_dialect, separated_chunks
from tabtrain.exports.sheets.sheet import Chunks, Sheet
from tabtrain.files import FileType, PathLike
from tabtrain.tables.table import Table

_UNWRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".json", ".jsonl", ".parquet", ".zip", ".gz")
# Any names, of which the quoted ones may span lines, and then a separator.
_EARLIER_COLUMNS = rb'(?:[^"\n]|"[^"]*+")*?[^\w "\n]'
_MOST_PROPERTY_BYTES = 2**16


def sheet_type(name: str, header_end: bytes) -> FileType:
    """`header_end` is a pattern for the header line of such a file, from the first added name."""
    text = FileType.starting(name, _EARLIER_COLUMNS + header_end)
    return FileType(name, lambda path: _is_own_workbook(path, name) or text.holds(path))


def _is_own_workbook(path: Path, subject: str) -> bool:
    """One that someone has edited since bears their name."""
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(path) as archive, archive.open("docProps/core.xml") as member:
            properties = member.read(_MOST_PROPERTY_BYTES).decode()
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, RuntimeError, EOFError):
        return False
    return f"subject>{subject}<" in properties and "lastModifiedBy>Tabtrain<" in properties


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
        from tabtrain.exports.sheets.workbook import workbook_chunks

        return workbook_chunks(sheet)
    return separated_chunks(sheet, own_dialect(sheet.table))
