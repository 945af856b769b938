import datetime
import io
import zipfile

import pytest
import xlwt

from tabtrain.errors import TabtrainError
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
    monkeypatch.setattr("tabtrain.tables.reading.limits.MAX_BYTES", 100_000)
    monkeypatch.setattr("tabtrain.tables.reading.workbooks.extents.MAX_BYTES", 100_000)
    long_text = [["x" * 30_000]] * 9
    for data in (xlsx({"S": [[1]] * 3000}), xlsx({"S": long_text}), xls({"S": long_text})):
        with pytest.raises(TabtrainError, match="unpacks to"):
            read_table(data)


def test_what_is_no_workbook():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", "a,b")
    for data, cause in (
        (stream.getvalue(), "zip archive"),
        (xlsx({"S": ROWS})[:2000], "damaged"),
        (xls({"S": ROWS})[:2000], "damaged"),
        (xlsx({"S": []}), "empty"),
    ):
        with pytest.raises(TabtrainError, match=cause):
            read_table(data)
