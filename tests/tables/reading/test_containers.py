import gzip
import io
import json
import zipfile

import pytest

from tabtrain.errors import TabtrainError
from tabtrain.tables import limits
from tabtrain.tables.reading import read_table, read_text
from tabtrain.tables.table import describe
from tests.tables.reading.support import xlsx

TEXT = "town,rent,since\nOslo,900.5,2020-01-31\nZürich,,2021-02-28\nOslo,1250,\n"
RECORDS = [
    {"town": "Oslo", "rent": 900.5, "since": "2020-01-31"},
    {"since": "2021-02-28", "town": "Zürich", "rent": None},
    {"town": "Oslo", "rent": 1250},
]


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


FILES = {
    "gzip": gzip.compress(TEXT.encode()),
    "zip": zipped({"d/rents.csv": TEXT, "README.txt": "Rents", "__MACOSX/._rents.csv": "x" * 999}),
    "zipped workbook": zipped({"r.xlsx": xlsx({"S": [r.split(",") for r in TEXT.split()]})}),
    "JSON": json.dumps(RECORDS, indent=1).encode(),
    "JSON under one key": json.dumps({"data": RECORDS}).encode(),
    "JSON Lines": "\r\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig"),
    "gzipped JSON": gzip.compress(json.dumps(RECORDS).encode()),
}


@pytest.mark.parametrize("name", FILES)
def test_same_table_as_the_plain_file(name):
    assert describe(read_table(FILES[name]))["columns"] == describe(read_text(TEXT))["columns"]


def test_an_archive_stops_unpacking_at_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    for data in (gzip.compress(b"1\n" * 2**22), zipped({"a.csv": b"1\n" * 2**22})):
        with pytest.raises(TabtrainError, match="unpacks to at least 2 MB"):
            read_table(data)
