"""Which file a sheet may replace: one that has the very same header."""

import codecs
import re
from binascii import crc32
from collections.abc import Sequence
from pathlib import Path

from tabtrain.files import FileType
from tabtrain.tables.table import Table
from tabtrain.tables.writing.separated import header_line, own_dialect

AUTHOR = "Tabtrain"
_MOST_BYTES = 2**22  # of a file's start: enough for the header of the widest table
_LONGEST_STAMP = 128
_CELL = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}c"


def stamp(name: str, header: Sequence[str]) -> bytes:
    """Ends a workbook that was given back, as the archive's comment. Saving it again drops that."""
    return f"{AUTHOR} wrote {name}".encode() + _checksum(header)


def _checksum(header: Sequence[str]) -> bytes:
    return b", with the columns %08x" % crc32(header_line(header, ","))


def _ending(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _LONGEST_STAMP, 0))
        return file.read()


def _workbook_header(path: Path) -> list[str]:
    """Of a workbook that was written here. One that someone has edited since bears their name."""
    import zipfile
    import zlib
    from xml.etree.ElementTree import ParseError, fromstring

    try:
        with zipfile.ZipFile(path) as archive:
            with archive.open("docProps/core.xml") as member:
                if f"lastModifiedBy>{AUTHOR}<".encode() not in member.read(_MOST_BYTES):
                    return []
            with archive.open("xl/worksheets/sheet1.xml") as member:
                start = member.read(_MOST_BYTES).partition(b"</row>")[0]
        cells = fromstring(start + b"</row></sheetData></worksheet>").iter(_CELL)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError, ParseError):
        return []
    return ["".join(cell.itertext()) for cell in cells]


def with_column(name: str, column: str) -> FileType:
    """All that is known of a sheet before its table is read, which spares long work in vain."""

    def holds(path: Path) -> bool:
        with path.open("rb") as file:
            words = re.findall(rb"\w+", file.readline(_MOST_BYTES))
        is_stamped = f"{AUTHOR} wrote {name},".encode() in _ending(path)
        return column.encode() in words or is_stamped or column in _workbook_header(path)

    return FileType(name, holds)


def with_header(table: Table, *headers: Sequence[str]) -> FileType:
    """A file that begins with one of these, as text in the table's dialect or as a workbook."""
    separator = own_dialect(table).separator

    def holds(path: Path) -> bool:
        wanted = [header_line(each, separator) for each in headers]
        with path.open("rb") as file:  # a name may hold a line break
            start = file.read(max(map(len, wanted)) + len(codecs.BOM_UTF8) + 1)
        start = start.removeprefix(codecs.BOM_UTF8)
        lines = tuple(line + end for line in wanted for end in (b"\n", b"\r"))
        is_stamped = _ending(path).endswith(tuple(map(_checksum, headers)))
        return start.startswith(lines) or is_stamped or _workbook_header(path) in map(list, headers)

    return FileType("a table with exactly the columns to be written", holds)
