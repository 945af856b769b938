"""A user's workbook comes back whole."""

import datetime
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
import xlwt
from openpyxl.worksheet.table import Table

import tabtrain as tt
from tabtrain.tables.reading import read_table

SHEET = "xl/worksheets/sheet2.xml"
FILL = ("fill", "in.xlsx", "--target", "y", "--model", "linear", "--out", "out.xlsx")
PREDICT = ("predict", "half", "in.xlsx", "--out", "out.xlsx")
ROWS, GAPS = 30, (7, 12)
SOFFICE = shutil.which("soffice")


@pytest.fixture(autouse=True)
def half(run):
    table = {"x": range(40), "y": [each / 2 for each in range(40)]}
    tt.train(table, "y", model="linear").save("half")


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(change, part=SHEET, path="in.xlsx"):
    content = parts(path)
    content[part] = change(content[part].decode()).encode()
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in content.items():
            archive.writestr(name, data)


def write_report(extra=lambda book, sheet: sheet.autofilter("B3:E33")):
    """The table is B3:E33 of the second sheet, where x is the row's number and y half of that."""
    with xlsxwriter.Workbook("in.xlsx") as book:
        cover, sheet = book.add_worksheet("Cover"), book.add_worksheet("R&D's")
        cover.write_formula("A1", "=SUM('R&D''s'!D4:D33)", None, 268)
        sheet.merge_range("B1:K1", "Sales by size")
        sheet.write_row("B3", ["item", "x", "y", "twice"], book.add_format({"bold": True}))
        money = book.add_format({"num_format": "0.00"})
        for number in range(4, ROWS + 4):
            sheet.write_url(f"B{number}", "https://example.org/", string="ab"[number % 2])
            sheet.write(f"C{number}", number)
            if number not in GAPS:
                sheet.write(f"D{number}", number / 2, money)
            sheet.write_formula(f"E{number}", f"=C{number}*2", None, number * 2)
        sheet.write_blank("D7", None, book.add_format({"bg_color": "yellow"}))
        sheet.write("B34", "Total")
        for cell, total in (("C34", 555), ("D34", 268), ("E34", 1110)):
            sheet.write_formula(cell, f"=SUM({cell[0]}4:{cell[0]}33)", None, total)
        sheet.write_comment("C4", "Checked")
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": ["R&D's", 3, 3, 32, 3]})
        sheet.insert_chart("N3", chart)
        extra(book, sheet)


def page(path="out.xlsx", **options):
    return openpyxl.load_workbook(path, **options).worksheets[-1]


def values(sheet, cells):
    return [cell.value for row in sheet[cells] for cell in row]


def assert_nothing_lost(path="in.xlsx"):
    for stored in (False, True):
        before, after = (openpyxl.load_workbook(e, data_only=stored) for e in (path, "out.xlsx"))
        assert before.sheetnames == after.sheetnames
        for cell in (cell for sheet in before for row in sheet for cell in row):
            twin = after[cell.parent.title][cell.coordinate]
            if cell.value is not None and not hasattr(cell.value, "ref"):
                assert (twin.value, twin.style_id) == (cell.value, cell.style_id)


def test_filling_changes_the_gaps_and_adds_columns_and_nothing_else(run):
    write_report()
    said = run(*FILL).err
    assert "Added columns F to I" in said
    assert not re.search("chart|filter|Only the", said)
    before, after = parts("in.xlsx"), parts("out.xlsx")
    assert [*before] == [*after]
    assert {name for name in before if before[name] != after[name]} == {SHEET, "xl/workbook.xml"}
    assert_nothing_lost()
    sheet = page()
    assert values(sheet, "F3:I3") == ["filled", "filled_low", "filled_high", "filled_flags"]
    assert sheet["F3"].font.b
    assert [values(sheet, f"D{row}:F{row}")[::2] for row in GAPS] == [[3.5, "yes"], [6, "yes"]]
    assert (sheet["D7"].fill.fgColor.rgb, sheet["D12"].number_format) == ("FFFFFF00", "0.00")
    assert values(sheet, "F8:F11") + values(sheet, "F34:F34") == [None] * 5
    assert (sheet.auto_filter.ref, sheet["B4"].hyperlink.target[:5]) == ("B3:I33", "https")
    assert page(read_only=True).max_column == 11
    assert b"!$B$3:$I$33<" in after["xl/workbook.xml"]


def test_a_workbook_with_no_gap_needs_no_recalculation(run):
    write_report(lambda book, sheet: [sheet.write(f"D{row}", row / 2) for row in GAPS])
    assert "recalculated" not in run(*FILL).err


def test_a_formula_of_the_target_does_not_fill_its_gaps_with_zero(run):
    def with_tax(book, sheet):
        sheet.write("F3", "tax")
        for row in range(4, ROWS + 4):
            sheet.write_formula(f"F{row}", f"=D{row}/5", None, (row not in GAPS) * row / 10)
            sheet.write(f"C{row}", row + row % 3 / 10)

    write_report(with_tax)
    assert "'tax' is left out, because its formula uses the target" in run(*FILL).err
    assert [page()[f"D{row}"].value for row in GAPS] == pytest.approx([3.5, 6], abs=0.3)
    assert "give the answer away" in run(*FILL, "--keep", "tax", "--force").err


@pytest.mark.parametrize(
    ("formula", "sources"),
    [
        ('=IF($D{row}="",0,1)', "y"),
        ("=SUM(C{row}:D{row})", "x y"),
        ("=SUM(D$4:D{row})", "y"),
        ("=E{row}+1", "x twice"),
        ("=T[[#This Row],[Y]]*2", "y"),
        ("=SUM(T[[#This Row],[x]:[twice]])", "x y twice"),
        ("=D{above}+$D$33+SUM(T[y])", ""),
        ("=Cover!D{row}+SUM('a D{row}'!$C{row}:D{row})+LEN(\"D{row}\")+AD{row}", ""),
    ],
)
def test_only_cells_of_its_own_row_are_a_columns_sources(formula, sources):
    def add(book, sheet):
        sheet.write("F3", "f")
        sheet.write_formula("C9", "=D9*2", None, 9)  # one formula among typed values
        for row in range(4, ROWS + 4):
            sheet.write_formula(f"F{row}", formula.format(row=row, above=row - 1), None, row)

    write_report(add)
    table = read_table(Path("in.xlsx").read_bytes())
    assert (table["f"].sources, table["x"].sources) == ({*sources.split()}, set())


def test_a_formula_that_excel_shares_among_columns_moves_with_them():
    write_report(lambda book, sheet: sheet.write_column("F3", ["f", *range(30)]))
    follower = '<f t="shared" si="0"/>'
    rewrite(lambda xml: re.sub(r'(<c r="[EF](?!3"|34)\d+">)(<f>.*?</f>)?', rf"\1{follower}", xml))
    rewrite(lambda xml: xml.replace(follower, '<f t="shared" ref="E4:F33" si="0">C4*2</f>', 1))
    table = read_table(Path("in.xlsx").read_bytes())
    assert (table["twice"].sources, table["f"].sources) == ({"x"}, {"y"})


def test_a_filled_workbook_asks_to_be_recalculated(run):
    write_report()
    rewrite(lambda xml: xml.replace(' fullCalcOnLoad="1"', ""), "xl/workbook.xml")
    for command, asks in ((PREDICT, False), (FILL, True)):
        run(*command, "--force")
        assert (b'fullCalcOnLoad="1"' in parts("out.xlsx")["xl/workbook.xml"]) == asks


def share_formulas(xml):
    xml = xml.replace("<f>C4*2</f>", '<f t="shared" ref="E4:E33" si="0">C4*2</f>')
    return re.sub(r"<f>C\d+\*2</f>", '<f t="shared" si="0"/>', xml)


SPELLINGS = {
    "shared formulas": share_formulas,
    "a prefix": lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    "single quotes": lambda xml: xml.replace('"', "'"),
    "indented": lambda xml: re.sub(r"(</?row|<c )", r"\n  \1", xml),
    "few places": lambda xml: re.sub(r'<c r="C\d+"', "<c", re.sub(r'<row r="\d\d"', "<row", xml)),
    "formats to the right": lambda xml: re.sub(
        r'(<row r="(\d\d)".*?)</row>', r'\1<c r="F\2" s="1"/><c r="L\2" s="1"></c></row>', xml
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_spelling_of_the_sheet_is_edited_alike(run, spelling):
    write_report()
    rewrite(SPELLINGS[spelling])
    run(*PREDICT)
    assert values(page(), "F4:F33") == pytest.approx([row / 2 for row in range(4, 34)])
    run(*FILL, "--force")
    assert values(page(), "D12:F12")[::2] == [6, "yes"]
    assert_nothing_lost()


def excel_table(names):
    def add(book, sheet):
        sheet.add_table("B3:E33", {"columns": [{"header": each} for each in names]})

    return add


@pytest.mark.parametrize(
    ("own", "added"),
    [("twice", ["prediction", "prediction_2"]), ("Prediction", ["prediction_2", "prediction_3"])],
)
def test_an_excel_table_grows_and_its_columns_keep_their_names(run, own, added):
    write_report(excel_table(["item", "x", "y", own]))
    run(*PREDICT)
    Path("out.xlsx").replace("in.xlsx")
    assert f"names end in {added[1][-2:]}" in run(*PREDICT).err
    sheet = page()
    [table] = sheet.tables.values()
    assert table.ref == table.autoFilter.ref == "B3:G33"
    assert table.column_names == values(sheet, "B3:G3") == ["item", "x", "y", own, *added]
    assert len({each.id for each in table.tableColumns}) == 6
    assert_nothing_lost()


def test_a_table_beside_does_not_grow(run):
    rates = {"data": [["a", 1], ["b", 2]], "columns": [{"header": "code"}, {"header": "rate"}]}
    write_report(lambda book, sheet: sheet.add_table("G3:H5", rates))
    assert "Added columns I to L" in run(*FILL, "--drop", "code", "--drop", "rate").err
    assert [each.ref for each in page().tables.values()] == ["G3:H5"]


@pytest.mark.parametrize(("table", "is_data"), [("A1:C22", False), ("B1:C22", True)])
def test_an_excel_tables_total_row_is_no_data_though_it_does_not_add_up(run, table, is_data):
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        names = [{"header": each} for each in ("item", "x", "y")[is_data:]]
        sheet.add_table(table, {"total_row": True, "columns": names})
        sheet.write("A1", "item")
        for x in range(1, 21):
            sheet.write_row(x, 0, ["ab"[x % 2], x, x / 2])
        sheet.write("A22", "a")
        sheet.write_formula("B22", "=SUBTOTAL(109,B2:B21)", None, 12)  # as under a filter
    assert ("Skipped row 22, a total row" in run(*FILL).err) != is_data
    assert page()["C22"].value == (6 if is_data else None)
    run(*FILL, "--keep-rows", "22")
    assert page()["C22"].value == 6


@pytest.mark.parametrize("kind", [str, int])
def test_a_filled_code_is_text_or_a_number_as_its_column_is(run, kind):
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    for x in range(ROWS):
        book.active.append([x * 7 % ROWS, kind(int(x * 7 % ROWS > 14)) if x != 4 else None])
    book.save("in.xlsx")
    run(*FILL, "--task", "classification")
    assert page()["B6"].value == kind(1)


def test_a_table_that_a_query_owns_stays(run):
    write_report(excel_table(["item", "x", "y", "twice"]))
    part = "xl/tables/table1.xml"
    rewrite(lambda xml: xml.replace("<table ", '<table tableType="queryTable" '), part)
    assert "widen it before you sort" in run(*PREDICT).err
    assert parts("out.xlsx")[part] == parts("in.xlsx")[part]


@pytest.mark.parametrize(
    ("beside", "column"),
    [
        (lambda sheet: sheet.write("H9", "ask Sam"), "F"),
        (lambda sheet: sheet.write("F9", "ask Sam"), "G"),
        (lambda sheet: sheet.write_formula("F9", '=""', None, ""), "G"),
        (lambda sheet: sheet.merge_range("F9:G10", ""), "H"),
        (lambda sheet: sheet.add_sparkline("F9", {"range": "C9:E9"}), "G"),
        (lambda sheet: sheet.set_column("F:XFD", None, None, {"hidden": True}), "F"),
    ],
)
@pytest.mark.filterwarnings("ignore:Sparkline Group extension")
def test_columns_go_where_nothing_is(run, beside, column):
    write_report(lambda book, sheet: (sheet.autofilter("B3:E33"), beside(sheet)))
    said = run(*PREDICT).err
    assert f"Added column {column} " in said
    assert ("widen it" in said) == (column != "F")
    sheet = page()
    assert values(sheet, f"{column}3:{column}4") == ["prediction", pytest.approx(2)]
    shown = sheet.column_dimensions[column]
    assert (shown.hidden, shown.min) == (False, shown.max)
    assert_nothing_lost()


def test_a_chart_in_the_way_is_mentioned(run):
    write_report()
    rewrite(lambda xml: xml.replace("<xdr:col>13<", "<xdr:col>5<"), "xl/drawings/drawing1.xml")
    assert "drag it aside" in run(*PREDICT).err


@pytest.mark.parametrize(
    "occupy",
    [
        lambda sheet: sheet.write_formula("D12", '=IF(C12>99,1,"")', None, ""),
        lambda sheet: sheet.write_formula("D12", "=1/0", None, "#DIV/0!"),
    ],
)
def test_no_formula_is_filled_over(run, occupy):
    write_report(lambda book, sheet: occupy(sheet))
    assert "Left 1 cell with a formula" in run(*FILL, "--missing", "#DIV/0!").err
    sheet = page()
    assert (sheet["D7"].value, sheet["D12"].value[0]) == (3.5, "=")
    assert (sheet["J3"].value, sheet["J12"].value) == ("filled_value", 6)


def test_stacked_tables_each_get_their_own_rows(run):
    book = openpyxl.Workbook()
    for sheet, top, names in ((book.active, 1, "xz"), (book.create_sheet(), 3, "zx")):
        for left in (1, 4):
            for at, name in enumerate(names):
                sheet.cell(top, left + at, name)
                for row in range(1, 4 + left):
                    sheet.cell(top + row, left + at, row * row + left if name == "x" else "oak")
    book.save("in.xlsx")
    run(*PREDICT, "--stack")
    first, second = openpyxl.load_workbook("out.xlsx")
    for sheet, given, found in (
        (first, "A2:A5", "C1:C5"),
        (first, "D2:D8", "F1:F8"),
        (second, "B4:B7", "C3:C7"),
        (second, "E4:E10", "F3:F10"),
    ):
        halves = [pytest.approx(each / 2) for each in values(sheet, given)]
        assert values(sheet, found) == ["prediction", *halves]
    assert_nothing_lost()


def test_text_stays_text_and_times_stay_times(run):
    labels = ["=1+1", " <b>é&漢_x000D_"]
    book = openpyxl.Workbook()
    book.active.append(["x", "y", "took"])
    for x in range(ROWS):
        took = datetime.timedelta(minutes=x + 60)
        book.active.append([x] if x in (3, 25) else [x, labels[x > 14], took])
        book.active.cell(x + 2, 2).data_type = "s"
    book.active.add_table(Table(displayName="Times", ref="A1:C31"))
    book.save("in.xlsx")
    run(*FILL, "--drop", "took")
    assert (page()["B5"].data_type, page()["B5"].value) == ("s", "=1+1")
    assert len(read_table(Path("out.xlsx").read_bytes())["y"].levels) == 2
    run(*FILL, "--target", "took", "--drop", "y", "--force")
    assert page()["C5"].value == datetime.timedelta(minutes=63)


def test_a_sheet_without_a_header_gets_none(run):
    tt.train({"column_1": range(9), "y": range(9)}, "y", model="linear").save("m")
    book = openpyxl.Workbook()
    for x in range(5):
        book.active.append([x + 0.5, 7])
    book.save("in.xlsx")
    assert "no header: 'prediction'" in run("predict", "m", *PREDICT[2:], "--no-header").err
    assert values(page(), "C1:C2") == pytest.approx([0.5, 1.5])


def test_macros_are_kept_under_their_own_suffix(run):
    write_report()
    plain = "openxmlformats-officedocument.spreadsheetml.sheet.main"
    rewrite(
        lambda xml: xml.replace(plain, "ms-excel.sheet.macroEnabled.main"), "[Content_Types].xml"
    )
    assert "name ends in .xlsm" in run(*PREDICT).err
    Path("in.xlsx").rename("in.xlsm")
    run("predict", "half", "in.xlsm", "--out", "out.xlsm")
    assert [*parts("out.xlsm")] == [*parts("in.xlsm")]


def test_what_cannot_be_kept_is_said(run):
    write_report()
    assert "name ends in .xlsx" in run(*PREDICT[:3]).err
    rewrite(lambda xml: xml.replace("<sheetData>", "<sheetData><!-- <row> -->"))
    assert "save the workbook as xlsx" in run(*PREDICT).err
    book = xlwt.Workbook()
    sheet = book.add_sheet("Old")
    for row, cells in enumerate([("x", "y"), *((x, x / 2) for x in range(ROWS))]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save("in.xls")
    assert "save the workbook as xlsx" in run("predict", "half", "in.xls", "--out", "b.xlsx").err
    assert values(page("b.xlsx"), "A1:C1") == ["x", "y", "prediction"]
    with pytest.warns(UserWarning, match="Only the table's values"):
        tt.fill("in.xls", "y", model="linear").save("c.xlsx")


def test_it_replaces_only_its_like_that_no_one_has_saved_since(run):
    write_report()
    for _ in range(2):
        run(*PREDICT)
    assert "exists" in run(*PREDICT, "--flags", status=1).err
    assert "exists" in run(*FILL, status=1).err
    openpyxl.load_workbook("out.xlsx").save("out.xlsx")
    assert "exists" in run(*PREDICT, status=1).err


@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on a file's size.")
@pytest.mark.parametrize("source", ["in.xlsx", "in.csv"])
def test_a_disk_that_fills_as_a_workbook_closes_gives_one_line(run, source):
    write_report()
    Path("in.csv").write_text("x\n1\n2\n")
    before = {*Path().iterdir()}
    # The rows fit, and a later part does not.
    limited = ["sh", "-c", 'ulimit -f 4; exec "$@"', "sh", sys.executable, "-B", "-m", "tabtrain"]
    command = [*limited, "predict", "half", source, "--out", "out.xlsx"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Cannot write 'out.xlsx'" in done.stderr
    assert {*Path().iterdir()} == before


@pytest.mark.skipif(not SOFFICE, reason="LibreOffice is not installed.")
def test_libreoffice_opens_them_and_its_own_come_back(run, tmp_path):
    write_report(excel_table(["item", "x", "y", "twice"]))
    rewrite(share_formulas)
    run(*FILL)
    run(*PREDICT[:-1], "predicted.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    converting = ["--headless", "--convert-to", "xlsx", "--outdir", "saved"]
    subprocess.run([SOFFICE, profile, *converting, "out.xlsx", "predicted.xlsx"], check=True)
    filled, predicted = page("saved/out.xlsx"), page("saved/predicted.xlsx")
    assert values(filled, "D12:F12") == [6, "=C12*2", "yes"]
    assert values(predicted, "F3:F4") == ["prediction", pytest.approx(2)]
    assert [each.ref for each in filled.tables.values()] == ["B3:I33"]
    assert any("charts/" in name for name in parts("saved/out.xlsx"))
    run("predict", "half", "saved/out.xlsx", "--out", "out.xlsx", "--force")
    assert values(page(), "J3:J4") == ["prediction", pytest.approx(2)]
    assert_nothing_lost("saved/out.xlsx")
