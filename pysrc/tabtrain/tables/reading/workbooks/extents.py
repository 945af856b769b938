"""Measures a workbook before calamine opens it.

calamine allocates the whole rectangle around a sheet's cells and copies each shared text into
every cell that uses it. When that fails it aborts the process, so a small file must not be able
to ask for more than the limits.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise
from xml.parsers import expat

from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.tables.limits import MAX_BYTES, MAX_CELLS, check_size
from tabtrain.tables.reading.workbooks.extents_xls import xls_extents

Merge = tuple[tuple[int, int], tuple[int, int]]
_BLOCK_BYTES = 2**20
_SPANS = ("rows", "columns")
_UNPACKS = "The workbook unpacks to"
_CELL = re.compile(rb"<(?:\w+:)?c[\s>/]")
_PLACED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"(?: [st]="\w*+")*+ ?(/?)>')
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[\s>/]")
_SHARED_USE = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>([0-9]{1,9})<""")
_FROM_1904 = re.compile(rb"""date1904=["'](?:1|true)|null-date[^>]{0,99}="1904""")
# Programs that cannot calculate store nothing as a formula's result, or 0.
_BARE_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})[0-9]+"[^<>]*+><f[^<>]*+>(?:[^<]*+</f>)?(?:<v ?/>|<v>0?</v>)?</c>'
)
_DECLARED_COUNT = re.compile(rb"""uniqueCount\s*=\s*["']([0-9]+)""")


@dataclass
class _Extent:
    rows: int = 0
    columns: int = 0
    text: int = 0
    merged: bool = True


@dataclass
class Findings:
    """What calamine does not tell. Rows and columns count from 0."""

    from_1904: bool = False
    may_merge: bool = False
    bare_formulas: set[int] = field(default_factory=set)
    """The columns, on any sheet, with formulas whose results were not stored."""
    ods_merges: dict[str, list[Merge]] = field(default_factory=dict)


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def _blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """The member in pieces that end between cells. zipfile stops at the size it declares."""
    with archive.open(member) as stream:
        rest = b""
        while block := stream.read(_BLOCK_BYTES):
            block = rest + block
            cut = block.rfind(b"<c ")
            cut = cut if cut > 0 else len(block)
            yield block[:cut]
            rest = block[cut:]
        yield rest


def _usual_sheet(blocks: Iterator[bytes]) -> Steps[_Extent | None]:
    """A quick scan, for sheets written as Excel writes them. None for any other."""
    extent = _Extent(merged=False)
    for block in blocks:
        extent.merged |= b"mergeCell" in block
        cells = _PLACED_CELL.findall(block)
        if len(cells) != len(_CELL.findall(block)):
            return None
        if filled := [cell for cell in cells if not cell[2]]:
            columns, rows, _ = map(set, zip(*filled, strict=True))
            extent.rows = max(extent.rows, *map(int, rows))
            extent.columns = max(extent.columns, *(_column_number(c.decode()) for c in columns))
        yield 0.0
    return extent


def _any_sheet(blocks: Iterator[bytes]) -> Steps[_Extent]:
    extent = _Extent()
    row = column = cell_row = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, cell_row
        tag, place = tag.rpartition(":")[2], attributes.get("r", "")
        if tag == "row":
            row, column = int(place or row + 1), 0
        elif tag == "c":
            letters = place.rstrip("0123456789")
            column = _column_number(letters) if letters else column + 1
            cell_row = int(place[len(letters) :] or row)
            if place and not (letters.isascii() and letters.isalpha()):
                raise ValueError(place)
        elif tag in ("v", "is"):
            extent.rows, extent.columns = max(extent.rows, cell_row), max(extent.columns, column)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    for block in blocks:
        parser.Parse(block)
        yield 0.0
    return extent


def _ods_sheets(blocks: Iterator[bytes], merges: dict[str, list[Merge]]) -> Steps[list[_Extent]]:
    sheets: list[_Extent] = []
    row = column = row_repeats = copies = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, row_repeats, copies
        if tag == "table:table":
            sheets.append(_Extent())
            merges[attributes.get("table:name", "")] = []
            row = 0
        elif tag == "table:table-row":
            row_repeats = abs(int(attributes.get("table:number-rows-repeated", 1)))
            row, column, copies = row + row_repeats, 0, 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            repeats = abs(int(attributes.get("table:number-columns-repeated", 1)))
            down, across = (int(attributes.get(f"table:number-{k}-spanned", 1)) for k in _SPANS)
            if down * across > 1:
                end = (row - 2 + down, column - 1 + across)
                next(reversed(merges.values())).append(((row - 1, column), end))
            column, copies = column + repeats, repeats * row_repeats
            if any(key.startswith("office:") or key == "table:formula" for key in attributes):
                sheet = sheets[-1]
                sheet.rows, sheet.columns = row, max(sheet.columns, column)
                text(attributes.get("office:string-value", ""))
                text(attributes.get("table:formula", ""))
        elif tag == "text:s" and sheets:
            sheets[-1].text += abs(int(attributes.get("text:c", 1))) * max(copies, 1)

    def text(characters: str) -> None:
        if sheets:
            sheets[-1].text += len(characters) * copies

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = start, text
    for block in blocks:
        parser.Parse(block)
        yield 0.0
    return sheets


def _shared_lengths(archive: zipfile.ZipFile) -> list[int]:
    for member in archive.infolist():
        if member.filename.lower().endswith("sharedstrings.xml"):
            content = archive.read(member)
            if any(int(count) > MAX_CELLS for count in _DECLARED_COUNT.findall(content[:4096])):
                raise ValueError("too many shared texts")
            starts = [match.start() for match in _SHARED_TEXT.finditer(content)]
            return [end - start for start, end in pairwise([*starts, len(content)])]
    return []


def _zipped_extents(data: bytes, found: Findings) -> Steps[list[_Extent]]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.infolist()
    names = {member.filename.lower().replace("\\", "/") for member in members}
    if "xl/workbook.bin" in names:
        raise TabtrainError("The workbook is in the binary xlsb format. Save it as xlsx or CSV.")
    parts = [m for m in members if m.filename.lower().endswith((".xml", ".rels"))]
    check_size(sum(member.file_size for member in parts), _UNPACKS)
    lengths = _shared_lengths(archive)
    longest = max(lengths, default=0)
    extents = []
    for done, member in enumerate(parts):
        opening = b"".join(islice(_blocks(archive, member), 1))
        found.from_1904 |= b"1904" in opening and bool(_FROM_1904.search(opening))
        bare = _BARE_FORMULA.findall(opening) if b"<f" in opening else []
        found.bare_formulas |= {_column_number(letters.decode()) - 1 for letters in bare}
        if member.filename.lower() == "content.xml":
            extents += yield from _ods_sheets(_blocks(archive, member), found.ods_merges)
        elif b"sheetData" in opening or "sheets/" in member.filename.lower():
            usual = yield from _usual_sheet(_blocks(archive, member))
            extent = usual or (yield from _any_sheet(_blocks(archive, member)))
            if longest * extent.rows * extent.columns > MAX_BYTES / len(parts):
                for block in _blocks(archive, member):
                    extent.text += sum(lengths[int(use)] for use in _SHARED_USE.findall(block))
                    yield done / len(parts)
            extents.append(extent)
    return extents


def check_workbook(data: bytes) -> Steps[Findings]:
    found = Findings()
    if data.startswith(b"PK"):
        extents = yield from _zipped_extents(data, found)
    else:
        sizes, found.from_1904 = xls_extents(data)
        extents = [_Extent(*each) for each in sizes]
    if sum(extent.rows * extent.columns for extent in extents) > MAX_CELLS:
        largest = max(extents, key=lambda extent: extent.rows * extent.columns)
        raise TabtrainError(
            f"The workbook spans more than the limit of {MAX_CELLS:,} cells: one sheet reaches row "
            f"{largest.rows:,} and column {largest.columns:,}. Delete any stray cells far from the "
            "data, or save the table alone."
        )
    check_size(sum(extent.text for extent in extents), _UNPACKS)
    found.may_merge = any(extent.merged for extent in extents)
    return found
