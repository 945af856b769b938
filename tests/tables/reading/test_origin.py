import datetime

from tabtrain.tables.excerpt import excerpt
from tabtrain.tables.reading import read_table, read_text
from tests.tables.reading.support import lines, xlsx

BODY = "".join(f"k{n % 3};{n},5\n" for n in range(40)).replace("1,5", "oops", 1)


def test_excerpt_marks_header_skipped_rows_and_unreadable_cells():
    table = read_text(f"Rents\n\ncity;rent\n{BODY}Source: the city\n")
    shown = excerpt(table, first=4, last=2)
    assert [row.number for row in shown] == [1, 3, 4, 5, 6, 42, 43, 44]
    assert [row.role for row in shown] == ["skipped", "header", *["data"] * 5, "skipped"]
    assert [(row.cells, row.unreadable) for row in shown if row.unreadable] == [
        (["k1", "oops"], [1])
    ]
    assert [(row.number, row.reason) for row in shown if row.reason] == list(table.skipped)


def test_lines_run_from_the_header_to_the_last_row():
    table = read_text("Rents\na;b\nx;1,5\n\ny;2\nx;3\nSource: the city\n\n")
    (one, two) = lines(table, 3)
    assert [*one.rows, *two.rows] == [0, -1, 1, 2, -1]
    assert [cells.texts() for cells in one.columns] == [["x", "", "y"], ["1,5", "", "2"]]
    assert (table.separator, table.decimal, table.row_numbers.tolist()) == (";", ",", [3, 5, 6])


def test_a_workbook_gives_its_cells_back_in_their_own_types():
    rows = [[1.5, datetime.date(2020, 1, 2), True, "007"], [], ["2", "2020-01-03", "True", 7]]
    (found,) = lines(read_table(xlsx({"S": [list("abcd"), *rows]})), 9)
    columns = [cells.values() for cells in found.columns]
    assert list(map(list, zip(*columns, strict=True))) == [rows[0], [""] * 4, rows[2]]
