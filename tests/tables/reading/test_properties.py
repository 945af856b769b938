import csv
import datetime
import io
import random
from decimal import Decimal
from itertools import accumulate, pairwise
from unittest import mock

import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tabtrain.errors import TabtrainError
from tabtrain.steps import finish
from tabtrain.tables.cells import Cells
from tabtrain.tables.parsing.scalars import read_measure
from tabtrain.tables.reading import ReadOptions, read_table, read_text
from tabtrain.tables.reading.text import tokenizer
from tabtrain.tables.reading.values.grouping import group_cells, shape_of
from tests.tables.reading.support import spelled_rows, xlsx


def quick(examples):
    # Shrinking a failure takes half a minute.
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
    )


def rows_of(chunk):
    cells = [chunk.content[a:b].lstrip(b" ") for a, b in zip(chunk.starts, chunk.ends, strict=True)]
    return [cells[a:b] for a, b in pairwise([0, *accumulate(chunk.widths)])]


PIECES = ["a", "é", " ", ",", ",", "\n", "\r", "\r\n", '"', '""', '"a"', ',"b,\n""c",']
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=20).map("".join)


@quick(500)
@given(TEXTS)
def test_numpy_and_csv_cut_the_same_cells(text):
    data = text.encode() + b"\n"
    if fast := tokenizer.split_rfc4180(data, ","):
        general = tokenizer.split_with_csv(data, 0, fast.size, ",")
        assert (fast.size, rows_of(fast)) == (general.size, rows_of(general))


@quick(200)
@given(TEXTS, st.integers(1, 9))
def test_chunk_size_changes_nothing(text, size):
    def split():
        try:
            raw = finish(tokenizer.tokenize(text.encode(), ","))
        except TabtrainError as error:
            return str(error)
        return [cells.texts() for cells in raw.columns], [*raw.row_numbers], [*raw.widths]

    whole = split()
    with mock.patch.object(tokenizer, "CHUNK_BYTES", size):
        assert split() == whole


@quick(60)
@given(st.lists(st.text("01 9.é/:a", max_size=12).map(lambda t: t * len(t)), min_size=1))
def test_groups_are_exactly_the_equal_cells(some):
    texts = some * 50
    for key, by_shape in ((str, False), (shape_of, True)):
        groups = finish(group_cells(Cells.from_texts(texts), by_shape=by_shape))
        assert [*map(key, groups.texts)] == [*dict.fromkeys(map(key, texts))]
        assert [key(groups.texts[code]) for code in groups.codes] == [*map(key, texts)]


def test_numbers_are_correctly_rounded():
    rng = np.random.default_rng(0)
    floats = (rng.normal(size=6000) * 10.0 ** rng.integers(-320, 305, 6000)).tolist()
    near = (rng.normal(size=6000) * 10.0 ** rng.integers(-6, 19, 6000)).tolist()
    halfway = [(Decimal(x) + Decimal(np.nextafter(x, 0))) / 2 for x in near]
    texts = [
        *map(repr, floats + near),
        *(f"{x:.{digits}f}" for x in near for digits in (2, 9, 22)),
        *(f"{x:.{digits}e}" for x in halfway for digits in (16, 18, 24)),
        *(str(2**53 + odd) for odd in range(1, 99, 2)),
    ]
    assert read_text("x\n" + "\n".join(texts))["x"].values.tolist() == [*map(float, texts)]


@quick(150)
@given(
    st.lists(
        st.lists(st.sampled_from([*"0123901.,-e%$ /", "2020", "12"])).map("".join), max_size=8
    ),
    st.sampled_from(["number", "date"]),
    st.sampled_from([(".", "dmy"), (",", "mdy"), (".", "ymd")]),
)
def test_a_value_alone_reads_as_in_a_column(texts, kind, conventions):
    texts = [*texts, "1,234", "03/04/05", "12/31/2020", "43831"] * 15
    options = ReadOptions(
        header=True, decimal=conventions[0], date_order=conventions[1], kinds={"x": kind}
    )
    column = read_text("k;x\n" + "".join(f"1;{text}\n" for text in texts), options)["x"]
    alone = [read_measure(text, column.format) for text in texts[: len(texts) // 15]]
    np.testing.assert_array_equal(column.values, alone * 15)


WORDS = st.text(' ,;|"\n\tabé€', max_size=6).map(lambda middle: f"w{middle}z")
VALUES = {
    "number": st.floats(allow_nan=False, allow_infinity=False) | st.integers(-9999, 9999),
    "date": st.dates(datetime.date(1900, 1, 1), datetime.date(2100, 1, 1)),
    "words": WORDS,
}
DATE_SPELLINGS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%b %d, %Y"]
# A first row that settles the conventions.
CLUES = {"number": 0.5, "date": datetime.date(2020, 1, 31), "words": "first"}


@st.composite
def tables(draw):
    kinds = ["number", *draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=4))]
    row = st.tuples(VALUES["number"], *(st.none() | VALUES[kind] for kind in kinds[1:]))
    rows = draw(st.lists(row, max_size=6))
    return kinds, [tuple(CLUES[kind] for kind in kinds), *rows] * draw(st.sampled_from([1, 12]))


@quick(250)
@given(
    table=tables(),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    dates=st.sampled_from(DATE_SPELLINGS),
    absent=st.sampled_from(["", "NA", "#N/A"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "windows-1252"]),
    title=st.sampled_from(["", "A title\n\n"]),
)
def test_any_table_in_any_dialect_reads_back(
    table, separator, decimal, dates, absent, quoting, line_end, encoding, title
):
    def spell(value):
        if isinstance(value, datetime.date):
            return value.strftime(dates)
        if isinstance(value, int | float):
            return repr(value).replace(".", decimal)
        return absent if value is None else value

    kinds, rows = table
    names = [f"name {letter}" for letter in "abcde"[: len(kinds)]]
    spelled = [tuple(map(spell, row)) for row in rows]
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([names, *spelled])
    extremes = {spell(v) for row in rows for v in row if isinstance(v, int | float)}
    options = ReadOptions(not_missing=sorted(extremes))  # some would pass for sentinels
    read = read_table((title + stream.getvalue()).encode(encoding), options)
    assert (list(read.names), spelled_rows(read)) == (names, spelled)
    for column, kind, values in zip(read.columns, kinds, zip(*rows, strict=True), strict=True):
        if kind == "words":
            found = [None if code < 0 else column.levels[code].split() for code in column.values]
            assert found == [value and value.split() for value in values]
            continue
        if kind == "date":
            values = [value and (value - datetime.date(1970, 1, 1)).days for value in values]
        assert column.kind == kind
        np.testing.assert_array_equal(column.values, np.array(values, float))


ABOVE = [[], [["Field notes"], []], [["Made by", "Ann"], ["Gain", 4], []], [["a", "b"], [1, 2], []]]
UNDER_HEADER = [[], [["", "", "kg", "m"]], [["str", "str", "int", "float"], ["class"]]]
BELOW = [
    [],
    [["Source: the farm office"]],
    [[], ["slope", "offset"], [1.5, 2], [2.5, 3]],
    [[], ["Checked by", "Bob"]],
]


def measured_groups(seed):
    """Hypothesis's own numbers are so round and repetitive that their sums prove nothing."""
    rng = random.Random(seed)
    sizes = [rng.randint(3, 7) for _ in range(rng.randint(2, 4))]
    return [[(rng.randint(1, 80), rng.randint(1, 800) / 8) for _ in range(n)] for n in sizes]


@quick(120)
@given(
    groups=st.integers(0, 2**32).map(measured_groups),
    around=st.tuples(*map(st.sampled_from, (ABOVE, UNDER_HEADER, BELOW))),
    before_group=st.sampled_from([None, "gap", "title", "header"]),
    subtotal=st.sampled_from([None, ("{} total", ""), ("{}", "Total"), ("Subtotal", "")]),
    write=st.sampled_from([",", ";", "\t", "workbook"]),
)
def test_any_layout_gives_the_same_rows(groups, around, before_group, subtotal, write):
    header, (above, under, below) = ["farm", "field", "weight", "depth"], around
    sheet, numbers = [*above, header, *under], []
    for farm, group in zip(["East", "West", "Hill", "Moor"], groups, strict=False):
        title = [f"Fields of the {farm} farm"]
        sheet += {None: [], "gap": [[]], "title": [title], "header": [[], title, header]}[
            before_group if numbers or before_group == "title" else None
        ]
        for place, measures in enumerate(group):
            sheet.append([farm, f"{farm[0]}{place}x", *measures])
            numbers.append(len(sheet))
        if subtotal:
            labels = (label.format(farm) for label in subtotal)
            sheet.append([*labels, *map(sum, zip(*group, strict=True))])
    sheet += below
    if write == "workbook":
        data = xlsx({"S": sheet})
    else:
        data = "\n".join(write.join(map(str, row)) for row in sheet).encode()
    table = read_table(data, ReadOptions(decimal="."))
    assert (list(table.names), table.row_numbers.tolist()) == (header, numbers)
    assert table["depth"].values.tolist() == [depth for group in groups for _, depth in group]
