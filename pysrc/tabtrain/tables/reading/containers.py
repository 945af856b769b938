"""What a file's bytes are: a table in an archive, text in some encoding, or something else."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from dataclasses import replace
from typing import IO

from tabtrain.assumptions import Alternative, Assumption, Question
from tabtrain.errors import Option, TabtrainError
from tabtrain.steps import Steps
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.limits import check_size
from tabtrain.tables.table import NotATableError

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
_WESTERN = "cp1252"
_LATIN = (_WESTERN, "cp1250", "cp1254", "cp1257", "iso8859-2", "mac-roman")
_OTHER_SCRIPTS = (
    *("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)
_WORD_WITH_ACCENT = re.compile(rb"[@-\x7f]{0,20}+[\x80-\xff][@-\xff]*+")
_HEAD_START = 0.012  # of chardet's confidence, for Western text, which a few accents hardly tell
_CLEAR_LEAD = 2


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
    notes.append(f"The archive's largest table is read: {shorten(largest.filename)}.")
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


def _legacy_encoding(data: bytes, notes: list[str]) -> str:
    """The likeliest. Digits and separators mislead chardet, so it sees only words with accents."""
    import chardet

    start = max(len(data) - len(data.lstrip(bytes(range(128)))) - 100, 0)
    stop = data.find(b"\n", start + 2**20) % (len(data) + 1)
    words = [*dict.fromkeys(_WORD_WITH_ACCENT.findall(data, start, stop))][:1000]
    sample = b" ".join(words)
    # In other scripts, such bytes come in runs.
    tried = _LATIN + _OTHER_SCRIPTS * bool(re.search(rb"[\x80-\xff]{2}", sample))
    found = chardet.detect_all(sample, True, compat_names=False, include_encodings=tried)
    names = {sample.decode(name, "replace"): name for name in reversed(tried)}  # one per reading
    scores = dict.fromkeys(names.values(), 0.0)
    for each in reversed(found):
        scores[names[sample.decode(each["encoding"] or _WESTERN, "replace")]] = each["confidence"]
    scores[_WESTERN] += _HEAD_START
    garbled = {name for text, name in names.items() if re.search("[\x80-\x9f\ufffd]", text)}
    best, *others = sorted(scores, key=lambda name: (name in garbled, -scores[name]))[:3]
    word = max(words, key=lambda w: len({w.decode(n, "replace") for n in (best, *others)}))
    first, *answers = [
        Alternative(f"{shorten(word.decode(name, 'replace'))}, as in {name}", {"encoding": name})
        for name in (best, *others)
    ]
    if best != _WESTERN and scores[best] < _CLEAR_LEAD * scores[others[0]]:
        asked = "The file does not name its encoding. Which spelling is right?"
        notes.append(Question(asked, [first, *answers]))
    else:
        evidence = f"words such as {shorten(word.decode(best, 'replace'))} read best that way"
        changes = (replace(each, label=f"read {each.label}") for each in answers)
        notes.append(Assumption("encoding", f"The text is read as {best}", evidence, *changes))
    return best


def to_utf8(data: bytes, encoding: str | None, notes: list[str]) -> tuple[bytes, str]:
    """The same text in UTF-8, and the encoding that it was in."""
    if encoding:
        try:
            return data.decode(encoding).encode(errors="replace"), codecs.lookup(encoding).name
        except (LookupError, ValueError) as error:
            cause = f"The file cannot be read as {shorten(encoding)}. Give another encoding"
            examples = ", such as utf-8, windows-1252 or utf-16."
            raise TabtrainError(cause, Option("encoding"), examples) from error
    if data.isascii():  # already UTF-8, so spare the import and two copies
        return data, "utf-8"
    import logging

    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # a note says what it would log
    decoded = UnicodeDammit(data, user_encodings=["utf-8"])
    found = str(decoded.original_encoding)
    if not found.startswith("utf") or decoded.contains_replacement_characters:
        found = _legacy_encoding(data, notes)
        return data.decode(found, "replace").encode(), found
    text = decoded.unicode_markup or ""
    return (data if found == "utf-8" else text.encode(errors="replace")), found
