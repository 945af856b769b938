"""Mutates small tables and workbooks, and checks what the reader makes of them.

Any bytes must give a Table or a one-line TabtrainError, in bounded time and memory.

    python -m tests.fuzz.reader --seconds 600 [--seed N] [MORE_SAMPLES ...]
"""

import argparse
import datetime
import gzip
import io
import json
import random
import re
import resource
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import pandas as pd
import xlwt

from tabtrain.errors import TabtrainError
from tabtrain.tables.excerpt import excerpt
from tabtrain.tables.reading import ReadOptions, read_table
from tabtrain.tables.table import describe
from tests.tables.reading.support import lines

CPU_SECONDS_PER_INPUT = 20
MEMORY_BYTES = 2 * 2**30
TEXTS = [
    'id,name,when,price,ok\n1,"Lee, Ann",2020-01-15,12.5,yes\n2,"B ""x""\nz",2020-02-03,-2e3,No\n',
    "Title\r\n\r\na;b;c\r\nkg;m;\r\n1,5;13/02/2020;é\r\n1.234,5;01/02/2020;NA\r\nTotal;;\r\n",
    "x\ty\tz\n$1,200\t12%\t5 Jan 2020 3:04 PM\n($4)\t7%\t6 Feb 21\n $-  \t?\t2020-01-01T00:00Z\n",
    '18.0   8   307.0  "a b"\n15.0   8   ?      "c d"\n16.0   6   225.0  "e"\n',
    "city        n   m\nNew York    1   2\nOslo            4\nSan Jose    5   6\n",
    "| a | b |\n|---|---|\n| 007 | 12 kg |\n| 010 | 3 kg |\n",
    "Farms\nr,May,,June,\n,a,b,a,b\nN,1,2,3,4\nN,2,3,4,5\nN Total,3,5,7,9\n\nSouth\nS,5,6,7,8\n"
    "6,7,8,9\nS,1,1,1,1\nTotal,9,12,15,18\n\nslope,offset\n1,2\n3,4\nSource: us\n",
    "t,q,born,v,g,p,k,s\n"
    + "1:02:10,2020-Q1,13/01/45,2.10,Aa,5%,1.2k,-999\n59:30,Q2 20,14/02/93,2.1,aa,7,3.5 p,4\n" * 3
    + "1h 5m,Pending,24-03-01,2.9,NA,8%,2M,5\n9:30 PM,20200101T1015Z,1686305700,1E2,Na,9,7,6\n" * 3,
    '[{"a": 1.5, "b": "x", "c": null},\n{"a": 2, "b": "2020-01-02", "d": true}]',
    "Dear Ann,\n\nThank you for the seeds, which came on Monday.\nYours,\nBob\n",
    "x,y,c,d\n" + "".join(f"{i / 7},{i},k{i % 3},{i % 28 + 1}.1.2020\n" for i in range(90)),
]
TOKENS = [
    *(bytes([byte]) for byte in b'",;\t|\r\n .-+(%e0/:#\\\0\xff\x1f'),
    *(
        text.encode()
        for text in ["\ufeff", "€", "\u00a0", "１", "٣", "²", "İ", "\u2028", "NA", "inf"]
    ),
    *(b"1e999", b"1e-400", b"9" * 30, b"Total", b"9999-12-31 23:59:60", b"sep=;\n", b"# ", b'""'),
]
NUMBERS = [b"0", b"-1", b"255", b"65536", b"1048576", b"99999999", b"4294967295", b"1e308", b"NaN"]
OPTIONS = {
    "header": [True, False],
    "separator": [",", " ", ";", "\t", "e"],
    "decimal": [".", ","],
    "date_order": ["dmy", "mdy", "ymd"],
    "missing": [("1", "2020-01-15"), ("",)],
    "encoding": ["utf-16", "latin-1", "utf-8"],
    "allow_ambiguous": [True],
    "sheet": ["2"],
    "header_row": [1, 2, 4, 50],
    "last_row": [2, 3, 7, 10**12],
    "skip_rows": [1, "2-4", "1,3,9-99"],
    "keep_rows": [2, "1-99"],
    "stack": [True, False],
    "not_missing": [("NA", "-999", "")],
}


def workbooks():
    rows = [[n, n / 4, f"k{n % 3}", datetime.date(2020, 1, n + 1), n % 2 == 0] for n in range(9)]
    frame = pd.DataFrame(rows, columns=list("abcde"))
    for engine in ("openpyxl", "odf"):
        with pd.ExcelWriter(stream := io.BytesIO(), engine=engine) as writer:
            frame.head(1).to_excel(writer, sheet_name="cover")
            frame.to_excel(writer, sheet_name="data", index=False)
            pd.concat({"x": frame, "y": frame}, axis=1).to_excel(writer, sheet_name="merged")
        yield stream.getvalue()
    book = xlwt.Workbook()
    sheet = book.add_sheet("data", cell_overwrite_ok=True)
    for row, cells in enumerate([list("abcde"), *rows]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    sheet.merge(1, 3, 2, 2)
    book.save(stream := io.BytesIO())
    yield stream.getvalue()


def mutate(data, rng):
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 1, 1, 2, 4, 20, 200])
        if rng.random() < 0.2 and (found := list(re.finditer(rb"[A-Z]?[0-9]+", data))):
            start, end = rng.choice(found).span()
            new = rng.choice([b"", b"", b"A", b"XFD"]) + rng.choice(NUMBERS)
        else:
            repeated = data[start:end] * rng.choice([2, 3, 60, 3000])
            new = rng.choice([b"", rng.randbytes(1), repeated, *rng.sample(TOKENS, 4)])
        data = data[:start] + new + data[end:]
    return data[: 2**20]


def mutate_file(data, rng):
    if data.startswith(b"PK") and rng.random() < 0.9:  # get past the checksums
        source = zipfile.ZipFile(io.BytesIO(data))
        names = source.namelist()
        victim = rng.choice(names + 5 * [n for n in names if re.search("sheet|content|Strings", n)])
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as target:
            for name in names:
                content = source.read(name)
                target.writestr(name, mutate(content, rng) if name == victim else content)
        return stream.getvalue()
    if data.startswith((b"PK", b"\xd0\xcf")) and rng.random() < 0.9:  # keep the offsets right
        changed = bytearray(data)
        for _ in range(rng.choice([1, 2, 8])):
            at = rng.randrange(len(data) - 4)
            new = rng.choice([rng.randbytes(1), b"\xff\xff", b"\0\0", b"\xff\xff\xff\x7f"])
            changed[at : at + len(new)] = new
        return bytes(changed)
    return mutate(data, rng)


def check(data, rng):
    options = {name: rng.choice(values) for name, values in OPTIONS.items() if rng.random() < 0.07}
    try:
        table = read_table(data, ReadOptions(**options))
        json.dumps(describe(table), allow_nan=False)
        written = [row for some in lines(table, 1000) for row in some.rows if row >= 0]
        assert written == list(range(table.rows)) != []
        assert all(bool(row.reason) == (row.role == "skipped") for row in excerpt(table))
        assert all(len(column.values) == table.rows for column in table.columns)
        assert len(set(table.names)) == len(table.names) > 0
        kinds = {rng.choice(table.names): rng.choice(["number", "date", "category", "text"])}
        later = rng.choice([{"kinds": kinds}, {"formats": table.formats}])
        json.dumps(describe(read_table(data, ReadOptions(**options, **later))), allow_nan=False)
    except TabtrainError as error:
        if "\n" in str(error):
            raise AssertionError("a message of several lines") from error
        return "refused"
    return "read"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("samples", nargs="*", type=Path)
    arguments = parser.parse_args()
    samples = [*(text.encode() for text in TEXTS), *workbooks()]
    samples += [gzip.compress(samples[0]), TEXTS[1].replace("é", "Москва").encode("cp1251")]
    samples += [path.read_bytes() for path in arguments.samples]
    warnings.simplefilter("error", RuntimeWarning)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    folder = Path(tempfile.mkdtemp(prefix="tabtrain-fuzz-"))
    print(f"Failing inputs go to {folder}. After an abort, see the one named 'latest'.", flush=True)
    rng, outcomes, faults = random.Random(arguments.seed), Counter(), set()
    deadline = time.monotonic() + arguments.seconds
    while time.monotonic() < deadline:
        data = mutate_file(rng.choice(samples), rng)
        (folder / "latest").write_bytes(data)
        started = time.process_time()
        try:
            outcome = check(data, rng)
            assert time.process_time() - started < CPU_SECONDS_PER_INPUT, "too slow"
        except Exception as error:
            outcome, place = "failed", traceback.extract_tb(error.__traceback__)[-1]
            if (place.filename, place.lineno) not in faults:
                faults.add((place.filename, place.lineno))
                (folder / f"fault-{len(faults)}").write_bytes(data)
                print(f"fault-{len(faults)}:", traceback.format_exc(limit=-3), flush=True)
        outcomes[outcome] += 1
    print(dict(outcomes))
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
