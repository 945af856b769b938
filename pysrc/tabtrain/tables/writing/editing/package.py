"""The zip archive that a workbook is: finding its parts, and writing it with a few replaced."""

import io
import posixpath
import struct
import zipfile
import zlib
from collections.abc import Mapping
from urllib.parse import unquote

from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.tables.writing.editing.markup import attribute, tags
from tabtrain.tables.writing.sheet import Chunks

_BLOCK_BYTES = 2**20
_MOST_BYTES = 2**32 - 2  # without the format's 64-bit extension
_SUFFIXES = {
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml": ".xlsx",
    "application/vnd.ms-excel.sheet.macroEnabled.main+xml": ".xlsm",
}
# Zip's records, from PKWARE's APPNOTE, section 4.3.
_LOCAL, _CENTRAL = struct.Struct("<4s5H3L2H"), struct.Struct("<4s6H3L5H2L")
_DESCRIPTOR, _END = struct.Struct("<4s3L"), struct.Struct("<4s4H2LH")
_VERSION, _SIZES_FOLLOW, _NAME_IN_UTF8, _FIRST_DAY = 20, 0x8, 0x800, 0x21
_QUICKLY = 3  # of zlib's nine levels


class UneditableError(Exception):
    """The file is no xlsx workbook, or is laid out as no spreadsheet would write one."""


UNEDITABLE = (UneditableError, zipfile.BadZipFile, zlib.error)


def suffix_of(data: bytes) -> str:
    """Empty for a workbook that cannot be edited, such as xls or ods."""
    try:
        return Package(data).suffix
    except UNEDITABLE:
        return ""


def _key(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()


class Package:
    """Its parts go by their names in lower case."""

    def __init__(self, data: bytes) -> None:
        if not data.startswith(b"PK"):  # an xls file may hold an archive
            raise UneditableError
        self._data, self._archive = data, zipfile.ZipFile(io.BytesIO(data))
        self._members = {_key(each.filename): each for each in self._archive.infolist()}
        types = tags(self.read("[content_types].xml"), "Override|Default")
        suffixes = {_SUFFIXES.get(attribute(each, "ContentType"), "") for each in types}
        books = [*self.related("", "officeDocument").values()]
        if not (books and any(suffixes)):
            raise UneditableError
        self.book, self.suffix = books[0], min(filter(None, suffixes))

    def _member(self, part: str) -> zipfile.ZipInfo:
        if part not in self._members:
            raise UneditableError
        return self._members[part]

    def read(self, part: str, most: int = -1) -> bytes:
        with self._archive.open(self._member(part)) as stream:
            return stream.read(most)

    def read_large(self, part: str) -> Steps[bytes]:
        whole = io.BytesIO()
        with self._archive.open(member := self._member(part)) as stream:
            while whole.write(stream.read(_BLOCK_BYTES)):
                yield whole.tell() / member.file_size
        return whole.getvalue()

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of that kind to which this one refers, by their identifiers."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        xml = self.read(listing) if listing in self._members else b""
        found = {
            attribute(each, "Id"): posixpath.join(folder, attribute(each, "Target"))
            for each in tags(xml, "Relationship")
            if f'/{kind}"'.encode() in each.replace(b"'", b'"')
        }
        return {key: _key(posixpath.normpath(path)) for key, path in found.items()}

    def sheet(self, name: str) -> tuple[int, str]:
        """Its position among the sheets, and its part."""
        parts = self.related(self.book, "worksheet")
        for position, tag in enumerate(tags(self.read(self.book), "sheet")):
            if attribute(tag, "name") == name and attribute(tag, "id") in parts:
                return position, parts[attribute(tag, "id")]
        raise UneditableError

    def _packed(self, member: zipfile.ZipInfo) -> Chunks:
        *_, name, extra = _LOCAL.unpack_from(self._data, member.header_offset)
        start = member.header_offset + _LOCAL.size + name + extra
        packed = memoryview(self._data)[start : start + member.compress_size]
        for at in range(0, len(packed), _BLOCK_BYTES):
            yield 0.0, bytes(packed[at : at + _BLOCK_BYTES])

    def chunks(self, changed: Mapping[str, Chunks], comment: bytes) -> Chunks:
        """zipfile would unpack and pack every part again. Here the others stay packed."""
        directory, offset, done = [], 0, 0.0
        for part, member in self._members.items():
            name, start, is_new = member.filename.encode(), offset, part in changed
            flags = _SIZES_FOLLOW * is_new | _NAME_IN_UTF8 * (not name.isascii())
            method = zipfile.ZIP_DEFLATED if is_new else member.compress_type
            about = (_VERSION, flags, method, 0, _FIRST_DAY)
            sums = [0, 0, 0] if is_new else [member.CRC, member.compress_size, member.file_size]
            header = _LOCAL.pack(b"PK\3\4", *about, *sums, len(name), 0) + name
            yield done, header
            offset += len(header)
            for fraction, piece in (
                _deflated(changed[part], sums) if is_new else self._packed(member)
            ):
                offset, done = offset + len(piece), max(done, fraction)
                if max(offset, *sums[1:]) > _MOST_BYTES:
                    raise TabtrainError("The workbook would pass 4 GB. Write a CSV file instead.")
                yield done, piece
            fields = (_VERSION, *about, *sums, len(name), 0, 0, 0, 0, 0, start)
            directory.append(_CENTRAL.pack(b"PK\1\2", *fields) + name)
        listing, count = b"".join(directory), len(directory)
        end = _END.pack(b"PK\5\6", 0, 0, count, count, len(listing), offset, len(comment))
        yield 1.0, listing + end + comment


def _deflated(chunks: Chunks, sums: list[int]) -> Chunks:
    """Followed by the checksum, the packed size and the size, which are also left in `sums`."""
    packer = zlib.compressobj(_QUICKLY, wbits=-zlib.MAX_WBITS)
    for fraction, piece in chunks:
        packed = packer.compress(piece)
        sums[:] = zlib.crc32(piece, sums[0]), sums[1] + len(packed), sums[2] + len(piece)
        yield fraction, packed
    sums[1] += len(packed := packer.flush())
    yield 0.0, packed + _DESCRIPTOR.pack(b"PK\7\x08", *sums)
