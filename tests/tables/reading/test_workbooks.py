import datetime
import io
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlwt

import tabtrain as tt
from tabtrain.errors import TabtrainError
from tabtrain.tables.parsing.formats import ColumnFormat
from tabtrain.tables.reading import ReadOptions, read_table, read_text
from tabtrain.tables.table import describe
from tests.tables.reading.support import edited, ods, save, xls, xlsx

TEXT = (
    "n,when,ok,zip,year\n1.234,2020-03-04,True,02134,2013\n2.345,2020-05-06 12:30,False,10001,2014"
)
ROWS = [
    ["n", "when", "ok", "zip", "year"],
    [1.234, datetime.datetime(2020, 3, 4), True, "02134", "2013"],
    [2.345, datetime.datetime(2020, 5, 6, 12, 30), False, "10001", 2014],
]


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_table_on_a_later_sheet_below_a_title(write):
    placed = [["Sales"], [], *([None, *row] for row in ROWS)]
    data = write({"About": [["Prose."]] * 9, "Data": placed, "Other": [["a"], [1]]})
    table = read_table(data)
    assert (table.sheet, table.sheets) == ("Data", ("About", "Data", "Other"))
    assert describe(table)["columns"] == describe(read_text(TEXT))["columns"]
    for sheet in ("other", "3"):
        assert read_table(data, ReadOptions(sheet=sheet)).names == ("a",)
    with pytest.raises(TabtrainError, match="The sheets are 'About', 'Data', 'Other'"):
        read_table(data, ReadOptions(sheet="Nope"))


def test_a_model_finds_its_own_sheet():
    data = xlsx({"Big": ROWS, "Mine": [["a"], [1]]})
    assert read_table(data, ReadOptions(formats=read_text("a\n5").formats)).sheet == "Mine"


def test_error_cells_are_missing_and_stored_numbers_ignore_the_decimal_mark():
    data = xlsx({"S": [["k", "x"], ["a", 1.234], ["b", "#DIV/0!"], ["c", "2,5"]]})
    column = read_table(data)["x"]
    assert (column.values[[0, 2]].tolist(), column.missing, column.strays) == ([1.234, 2.5], 1, 0)


def test_one_far_cell_is_refused_before_it_is_allocated():
    plain, member = xlsx({"S": ROWS}), "xl/worksheets/sheet1.xml"
    many = b'<table:table-row table:number-rows-repeated="30000000">'
    far_xls = xlwt.Workbook()
    for name in "ab":
        sheet = far_xls.add_sheet(name)
        sheet.write(0, 0, 1)
        sheet.write(65535, 255, 1)
    for data in (
        edited(plain, member, b'r="A3"', b'r="XFD1048576"'),
        edited(plain, member, b'r="A3"', b"s='0' r='XFD1048576'"),
        edited(ods({"S": ROWS}), "content.xml", b"<table:table-row>", many),
        save(far_xls),
    ):
        with pytest.raises(TabtrainError, match="stray cells"):
            read_table(data)


def test_far_formatting_is_no_obstacle():
    far = b'<row r="1048576"><c r="XFD1048576" s="0"/></row></sheetData>'
    data = edited(xlsx({"S": ROWS}), "xl/worksheets/sheet1.xml", b"</sheetData>", far)
    assert read_table(data).rows == 2


def test_a_workbook_that_unpacks_too_far(monkeypatch):
    monkeypatch.setattr("tabtrain.tables.limits.MAX_BYTES", 100_000)
    monkeypatch.setattr("tabtrain.tables.reading.workbooks.extents.MAX_BYTES", 100_000)
    long_text = [["x" * 30_000]] * 9
    for data in (xlsx({"S": [[1]] * 3000}), xlsx({"S": long_text}), xls({"S": long_text})):
        with pytest.raises(TabtrainError, match="unpacks to"):
            read_table(data)


MERGED = [
    ["Soil survey", None, None, None, None],
    ["site", "May", None, "June", None],
    [None, "ph", "clay", "ph", "clay"],
    *([None if n % 3 else f"Wood {n}", 5.5 + n, n, 6, 2] for n in range(6)),
]
RANGES = [(0, 0, 0, 4), (1, 2, 0, 0), (1, 1, 1, 2), (1, 1, 3, 4), (3, 5, 0, 0), (6, 8, 0, 0)]


def merged_xlsx():
    book = openpyxl.load_workbook(io.BytesIO(xlsx({"S": MERGED})))
    for top, bottom, left, right in RANGES:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    return save(book)


def merged_xls():
    sheet = (book := xlwt.Workbook()).add_sheet("S", cell_overwrite_ok=True)
    for area in RANGES:
        sheet.merge(*area)
    for (row, column), cell in pd.DataFrame(MERGED).stack().dropna().items():
        sheet.write(row, column, cell)
    return save(book)


def merged_ods():
    with pd.ExcelWriter(stream := io.BytesIO(), engine="odf") as writer:
        pd.DataFrame(MERGED).to_excel(writer, sheet_name="S", header=False, index=False)
        rows = writer.sheets["S"].childNodes
        for top, bottom, left, right in RANGES:
            rows[top].childNodes[left].setAttribute("numberrowsspanned", bottom - top + 1)
            rows[top].childNodes[left].setAttribute("numbercolumnsspanned", right - left + 1)
    return stream.getvalue()


@pytest.mark.parametrize("write", [merged_xlsx, merged_xls, merged_ods])
def test_merged_cells_fill_their_range(write):
    table = read_table(write())
    assert table.names == ("site", "May ph", "May clay", "June ph", "June clay")
    assert (table["site"].levels, table["site"].missing) == (("Wood 0", "Wood 3"), 0)
    assert table["site"].values.tolist() == [0, 0, 0, 1, 1, 1]


def test_a_version_1_model_sees_merged_cells_as_it_learned_them():
    options = ReadOptions(formats={"site": ColumnFormat("category")})
    assert read_table(merged_xlsx(), options)["site"].missing == 4


def test_serial_numbers_in_a_1904_workbook():
    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    old = xlwt.Workbook()
    old.dates_1904, sheet = True, old.add_sheet("S")
    for row, cell in enumerate(["date", 42369]):
        book.active.append([cell])
        sheet.write(row, 0, cell)
    as_date = ReadOptions(kinds={"date": "date"})
    for each in (book, old):
        assert describe(read_table(save(each), as_date))["columns"][0]["min"] == "2020-01-01"


def test_cells_of_time_are_quantities():
    rows = [[datetime.time(9, 30), datetime.timedelta(hours=26, seconds=5)]] * 2
    table = read_table(xlsx({"S": [["start", "spent"], *rows]}))
    assert [each.values[0] for each in table.columns] == [34_200, 93_605]


def test_formulas_without_results_are_named():
    table = read_table(xlsx({"S": [[None, "n", "twice"], [None, 1, "=B2*2"], [None, 2, "=B3*2"]]}))
    assert "'twice' holds formulas without stored results" in table.notes[-1]
    with pytest.raises(TabtrainError, match="formulas without stored results"):
        tt.train(table, "twice")


def test_what_is_no_workbook():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "")
        archive.writestr("word/styles.xml", "")
    for data, cause in (
        (stream.getvalue(), "zip archive"),
        (xlsx({"S": ROWS})[:2000], "damaged"),
        (xls({"S": ROWS})[:2000], "damaged"),
        (xlsx({"S": []}), "empty"),
    ):
        with pytest.raises(TabtrainError, match=cause):
            read_table(data)
