"""Tells by their magic numbers the files that are no table, and unpacks a table's archive."""

import gzip
import io
import re
import zipfile
import zlib
from typing import IO

from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.tables.limits import check_size
from tabtrain.tables.table import NotATableError
from tabtrain.words import quoted

SAVE_AS = "Save the table as CSV or xlsx."
_CONVERT = "which is not read here. Convert it to CSV, as with pandas: {}.to_csv('table.csv')."
OTHER_FILES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*|BM....\x00{4}"
    rb"|\x00...ftyp": f"a picture, not a table. {SAVE_AS}",
    rb"%PDF-": f"a PDF document, not a table. {SAVE_AS}",
    rb"\x1f\x8b|BZh.1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[ \x00]": (
        "a compressed archive of a kind that is not read here. Unpack the table first."
    ),
    rb"PAR1\x15": "Parquet, " + _CONVERT.format("read_parquet(path)"),
    rb"ARROW1\x00": "Arrow or Feather, " + _CONVERT.format("read_feather(path)"),
    rb"\$FL[23]@": "SPSS data, " + _CONVERT.format("read_spss(path)"),
    rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01": "Stata data, " + _CONVERT.format("read_stata(path)"),
    rb"\x00{12}\xc2\xea\x81\x60": "SAS data, " + _CONVERT.format("read_sas(path)"),
    rb"SQLite format 3\x00": f"an SQLite database. {SAVE_AS}",
}
OTHER_TEXTS = {
    rb"(?i)\s*(?:<!--|<(?:!doctype html|html|head|body|table|meta|div|script)[\s>])": (
        "an HTML web page, not a table. Download the data itself, or copy the page's table."
    ),
    rb"\s*<(?:\?xml|svg)\s": f"an XML document, not a table. {SAVE_AS}",
    rb"(?i)(?:\s*+%[^\r\n]*+)*+\s*@relation\s": (
        "ARFF, " + _CONVERT.format("DataFrame(scipy.io.arff.loadarff(path)[0])")
    ),
    rb"\{\\rtf": f"a rich text document, not a table. {SAVE_AS}",
    rb"version https://git-lfs": "a Git LFS pointer, not the table. Download the file it names.",
}
_TABLE_NAME = re.compile(r"(?i)\.(?:[ct]sv|tab|txt|data?|xlsx?|ods|jsonl?|ndjson)$")


def refuse(data: bytes, kinds: dict[bytes, str]) -> None:
    for pattern, description in kinds.items():
        if re.match(pattern, data[: 2**16], re.DOTALL):
            raise NotATableError(f"The file is {description}")


def _packed_table(data: bytes, notes: list[str]) -> IO[bytes] | gzip.GzipFile | None:
    if data.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=io.BytesIO(data))
    archive = zipfile.ZipFile(io.BytesIO(data))
    if any(re.search(r"(?i)workbook\.(?:xml|bin)$|^content\.xml$", n) for n in archive.namelist()):
        return None
    files = [each for each in archive.infolist() if not re.search(r"/$|(?:^|/)\.", each.filename)]
    tables = [each for each in files if _TABLE_NAME.search(each.filename) or len(files) == 1]
    if not tables:
        raise NotATableError(f"The file is a zip archive or document without a table. {SAVE_AS}")
    largest = max(tables, key=lambda each: each.file_size)
    notes.append(f"The archive's largest table is read: {quoted(largest.filename)}.")
    return archive.open(largest)


def unpack(data: bytes, notes: list[str]) -> Steps[bytes]:
    """The table in a gzip or zip archive. Any other bytes, a workbook's too, stay as they are."""
    if not data.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        return data
    unpacked = io.BytesIO()
    try:
        stream = _packed_table(data, notes)
        while stream and unpacked.write(stream.read(2**21)):
            check_size(unpacked.tell(), "The archive unpacks to at least")
            yield 0.0
    except TabtrainError:
        raise
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        cause = "is a damaged workbook or compressed archive, or has a password"
        raise TabtrainError(f"The file {cause}. {SAVE_AS}") from error
    return unpacked.getvalue() if stream else data
