import pytest

from tabtrain.assumptions import AmbiguousError
from tabtrain.errors import TabtrainError
from tabtrain.tables.reading import ReadOptions, read_table, read_text
from tabtrain.tables.table import describe
from tests.tables.reading.support import spelled_rows

HEADER = "city,size,rent\n"
BODY = "Oslo,50,900.5\nNew York,31,1500\nOslo,75,1250.25\nZürich,42,2100\n"
CLEAN = HEADER + BODY


def cells(table):
    return [list(table.names), *map(list, spelled_rows(table))]


SAME_TABLE = {
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "byte order mark": "\ufeff" + CLEAN,
    "semicolons and commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "padding": CLEAN.replace(",", " , "),
    "quotes after spaces": '"' + CLEAN.replace(",", '", "').replace("\n", '"\n"')[:-1],
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",,\n") + ",,,,\n,,,,\n",
    "trailing separators below the header": HEADER + BODY.replace("\n", ",\n"),
    "trailing separators in the header": "city,size,rent,,\n" + BODY,
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "empty rows": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "title": "Rents\n" + CLEAN,
    "padded title": "Rents in 2020,,\n,,\n" + CLEAN,
    "title with commas": "Rents, by city, in euros\n\n" + CLEAN,
    "export details": "Report,Rents\nExported,2024-01-31\nRows,4\n\n" + CLEAN,
    "many title rows": "a remark\n" * 12 + CLEAN,
    "title over semicolons": "Rents, 2020\n" + CLEAN.replace(",", ";"),
    "comments": "# made by a, b, c, d\n" + HEADER + "# first batch\n" + BODY + "# end\n",
    "commented header": "# " + CLEAN,
    "group names": "Place,Flat,\n" + CLEAN,
    "units": HEADER + ",m2,EUR\n" + BODY,
    "dashes for units": HEADER + ",-,-\n" + BODY,
    "total": CLEAN + "Total,198,5750.75\n",
    "unlabelled sums": CLEAN + ",198,5750.75\n",
    "source": CLEAN + "\nSource: city offices, 2020\nAll rents are monthly.\n",
    "sentence": CLEAN + "All of the rents are monthly and include heating.\n",
    "row count": CLEAN + "(4 rows)\n",
    "joined files": CLEAN.replace("Oslo,75", HEADER + "Oslo,75"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "markdown": "| city | size | rent |\n|:--|--:|--:|\n"
    + "".join(f"| {line.replace(',', ' | ')} |\n" for line in BODY.splitlines()),
    "spaces and quotes": CLEAN.replace(",", " ").replace("New York", '"New York"'),
    "aligned": "".join(
        "{:<10}{:>5}{:>10}\n".format(*line.split(",")) for line in CLEAN.splitlines()
    ),
    "aligned by tabs": CLEAN.replace(",", "\t").replace("Oslo\t", "Oslo\t\t"),
    "end-of-file mark": CLEAN + "\x1a",
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_same_table_as_the_clean_file(name):
    table, clean = read_text(SAME_TABLE[name]), read_text(CLEAN)
    assert describe(table)["columns"] == describe(clean)["columns"]
    assert table.rows == 4
    assert table["rent"].values.tolist() == [900.5, 1500, 1250.25, 2100]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "windows-1252"])
def test_encodings(encoding):
    table = read_table("price,city\n£1200,Zürich\n€30,Oslo\n".encode(encoding))
    assert table["price"].levels == ("£1200", "€30")
    assert table["city"].levels == ("Oslo", "Zürich")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "имя;город\nИван;Самара\nОльга;Казань"),
        ("shift_jis", "都市;名物\n東京;寿司\n大阪;お好み焼き"),
        ("gb18030", "城市;天气\n北京;晴天\n上海;下雨"),
        ("cp949", "도시;날씨\n서울;맑음\n부산;흐림"),
        *(
            ("cp1252", f"name;{word}\n1;2")
            for word in (
                "Café",
                "Malmö",
                "Genève",
                "Größe",
                "Coruña",
                "µg/m³",
                "Côte",
                "it’s",
                "°C",
            )
        ),
    ],
)
def test_legacy_encodings_are_read_with_a_note(encoding, text):
    table = read_table(text.encode(encoding))
    assert cells(table) == [line.split(";") for line in text.split("\n")]
    assert "encoding=" in table.notes[0]


def test_bytes_that_no_usual_encoding_has_are_asked_about():
    with pytest.raises(AmbiguousError, match="encoding"):
        read_table(b"a,b\n1,caf\xe9 \x81")


def test_named_encoding():
    data = "город,n\nМосква,1\n".encode("cp1251")  # fmt: skip
    assert read_table(data, ReadOptions(encoding="cp1251"))["город"].levels == ("Москва",)
    for wrong in ("utf-8", "klingon", "hex"):
        with pytest.raises(TabtrainError, match="encoding="):
            read_table(data, ReadOptions(encoding=wrong))


# fmt: off
LAYOUTS = [
    ("\ufeffx, y\n1, 2\n", "x|y/1|2"),
    ("a,a,a,a_2\n1,2,3,4", "a|a_3|a_4|a_2/1|2|3|4"),
    ("1,2\n3,4", "column_1|column_2/1|2/3|4"),
    ("1,2,3", "column_1|column_2|column_3/1|2|3"),
    ("M,1,2\nF,3,4\nM,5,6", "column_1|column_2|column_3/M|1|2/F|3|4/M|5|6"),
    ("M,?,2\nF,3,4\nM,5,6", "column_1|column_2|column_3/M|?|2/F|3|4/M|5|6"),
    ("oops,1,2\n3,4,5\n6,7,8", "column_1|column_2|column_3/oops|1|2/3|4|5/6|7|8"),
    ("a,x\nb,x\na,y\nb,y", "column_1|column_2/a|x/b|x/a|y/b|y"),
    ("Scores\n1,a\n3,a", "column_1|column_2/1|a/3|a"),
    ("name,city\nAnn,Oslo\nBob,Rome", "name|city/Ann|Oslo/Bob|Rome"),
    ("People\nname,city\nAnn,Oslo\nBob,Rome", "name|city/Ann|Oslo/Bob|Rome"),
    ("land,2019,2020\nChad,5,6\nPeru,7,8", "land|2019|2020/Chad|5|6/Peru|7|8"),
    ("0,1,2\n0.5,1.5,2.5\n3.5,4.5,5.5", "0|1|2/0.5|1.5|2.5/3.5|4.5|5.5"),
    (",x\n0,5\n1,6", "column_1|x/0|5/1|6"),
    (",x\n0,a\n1,b", "column_1|x/0|a/1|b"),
    ('"x" "y"\n"1" 5 "a \\"b\\""\n"2" 6 "c"', 'column_1|x|y/1|5|a "b"/2|6|c'),
    ("x,y\nr1,5,6\nr2,7,8", "column_1|x|y/r1|5|6/r2|7|8"),
    ("Date,2020-01-31\n\nx,y\n1,2\n3,4", "x|y/1|2/3|4"),
    ("a,b,c\n1,2,3\n4\n5,6", "a|b|c/1|2|3/4||/5|6|"),
    ("a,b,c\n1\n2\n3\n4,5,6", "a|b|c/1||/2||/3||/4|5|6"),
    ("name,age\nAnn,3\nBob,4\nCy,", "name|age/Ann|3/Bob|4/Cy|"),
    ("name,age\nAnn,3\nBob,4\n\nCy,", "name|age/Ann|3/Bob|4/Cy|"),
    ("x,y\n1,2\n3,4\n5,6\nMissing,", "x|y/1|2/3|4/5|6/Missing|"),
    ("x,y\nMissing,\n1,2\n3,4\n5,6", "x|y/Missing|/1|2/3|4/5|6"),
    ("x,y\n1,2\nMissing,Missing\n3,4\n5,6", "x|y/1|2/Missing|Missing/3|4/5|6"),
    ("x,y\n1,2\n\nMissing,4\n5,6\n7,8", "x|y/1|2/Missing|4/5|6/7|8"),
    ("grade,n\nGood,1\nAverage,2", "grade|n/Good|1/Average|2"),
    ("firm,n\nShell,1\nBP,2\nTotal,70", "firm|n/Shell|1/BP|2/Total|70"),
    ("name\nAnn Lee\nBob Ray\nCy de Vries", "name/Ann Lee/Bob Ray/Cy de Vries"),
    ("full name\nAnn Lee\nBob Ray", "full name/Ann Lee/Bob Ray"),
    ("address\n1 Elm St\n2 Oak St", "address/1 Elm St/2 Oak St"),
    ("price\n1,5\n2,25\n3", "price/1,5/2,25/3"),
    ("when\n2020-01-01 10:00\n2020-01-02 11:00", "when/2020-01-01 10:00/2020-01-02 11:00"),
    ("x y\n1 200\n2 300", "x|y/1|200/2|300"),
    ("x y\n1,5 2,5\n3,5 4,5", "x|y/1,5|2,5/3,5|4,5"),
    ("1,5;2,5\n3,5;4,5", "column_1|column_2/1,5|2,5/3,5|4,5"),
    ("1,a;b,3\n4,c;d,6", "column_1|column_2|column_3/1|a;b|3/4|c;d|6"),
    ("a;b, c\n1;x, y\n2;z, w", "a|b, c/1|x, y/2|z, w"),
    ('size,n\n5" pipe,1\n6" pipe,2', 'size|n/5" pipe|1/6" pipe|2'),
    ('a,b\n"x\r\ny",1\n"say ""hi"", ok",2', 'a|b/x\r\ny|1/say "hi", ok|2'),
    ('"two\nlines",b\n1,2', "two lines|b/1|2"),
    ('path,n\n"C:\\dir\\",1\n"D:\\",2', "path|n/C:\\dir\\|1/D:\\|2"),
    ("a    b    c\n1    2    3\n4         6\n7    8    9", "a|b|c/1|2|3/4||6/7|8|9"),
    ('a b c\n1  "x, y"\n2 3 "z, ""w"""', 'a|b|c/1||x, y/2|3|z, "w"'),
    ("n  land   car\n1  Peru vwg t\n2   USA   kia", "n|land|car/1|Peru|vwg t/2|USA|kia"),
    ("# made today by me\n# x y\n1.5 2\n3.5 4", "x|y/1.5|2/3.5|4"),
    ("+---+---+\n| a | b |\n+---+---+\n|  1|  2|\n|  3|  4|\n+---+---+", "a|b/1|2/3|4"),
    ("id,400,402,404\np,.5,.2,.1\nq,.4,.3,.2", "id|400|402|404/p|.5|.2|.1/q|.4|.3|.2"),
    ("who,a,b\nAnn,1,2\nMaria de la Cruz,,", "who|a|b/Ann|1|2/Maria de la Cruz||"),
    ("state,a,b\nOpen,1,2\nCreated,,5", "state|a|b/Open|1|2/Created||5"),
    ("   a    b\n0  1  2.5\n1  3  4.5", "column_1|a|b/0|1|2.5/1|3|4.5"),
]
# fmt: on


@pytest.mark.parametrize(("text", "expected"), LAYOUTS)
def test_layouts(text, expected):
    assert cells(read_text(text)) == [row.split("|") for row in expected.split("/")]


def test_header_and_separator_can_be_given():
    assert cells(read_text("1:2\n3:4", ReadOptions(separator=":", header=True))) == [
        ["1", "2"],
        ["3", "4"],
    ]
    assert read_text("a,b\n3,4", ReadOptions(header=False)).rows == 2


def test_skipped_rows_are_reported():
    notes = " ".join(read_text("Rents\n" + CLEAN + "Total,198,5750.75\n").notes)
    assert "above the table: 'Rents'" in notes
    assert "a total: 'Total 198 5750.75'" in notes


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b",,\n,,\n", "empty"),
        (b"a,b,c\n", "no rows"),
        (b"\n<!DOCTYPE html>\n<html><body>a,b</body>", "HTML"),
        ("<html><table>".encode("utf-16"), "HTML"),
        (b'[{"a": 1}, {"a": [2]}]', "JSON is not flat in record 2, under 'a'"),
        (b"[[1, 2], [3, 4]]", "JSON is not flat"),
        (b'{"a": 1}\n{"a": ', "JSON is damaged in record 2"),
        (b"PAR1\x15\x04", "Parquet.*read_parquet"),
        (b"$FL2@(#) IBM SPSS", "SPSS.*read_spss"),
        (b"<stata_dta><header>", "Stata.*read_stata"),
        (b"% seeds\n\n@RELATION seeds\n@data\n1,2", "ARFF.*loadarff"),
        (b"\x89PNG\r\n\x1a\n" + bytes(50), "picture"),
        (b"\xff\xd8\xff\xe0", "picture"),
        (b"%PDF-1.7", "PDF"),
        (b"\x1f\x8b\x08", "compressed"),
        (bytes(range(256)), "binary"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", "Row 3 has 3 cells where the table has 2"),
        (b"a,b\n1,234.5,x\n7,345.5,y\n", "Row 2 has 3 cells"),
        (b'a,b\n1,"x\n2,y\n3,z\n', "quote .* on line 2 is not closed"),
        (b'a,b\n1,"x\n2,"y"\n3,z\n', "quote .* on line 2 is not closed"),
        (b"a b c\n1 2 3\n10 20 30\n4 6\n700 8 9\n1 1 1\n", "Row 4 has 2 cells"),
    ],
)
def test_what_is_no_table_is_named(data, cause):
    with pytest.raises(TabtrainError, match=cause):
        read_table(data)


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1250", "Łódź Kraków Gdańsk Poznań"),
        ("cp1250", "Plzeň Třebíč Ústí Děčín"),
        ("cp1254", "İzmir Şanlıurfa Muğla Eskişehir"),
        ("cp1253", "Αθήνα Πάτρα Λάρισα"),
        ("cp1257", "Rīga Liepāja Jūrmala Cēsis"),
    ],
)
def test_other_alphabets_are_read_right_or_asked_about(encoding, towns):
    data = "".join(f"{town};1\n" for town in ["town", *towns.split() * 9]).encode(encoding)
    table = read_table(data, ReadOptions(header=True, allow_ambiguous=True))
    assert {*table["town"].levels} == {*towns.split()}
    others = [
        *(q.answers[1:] for q in table.ambiguities),
        *(a.alternatives for a in table.assumptions),
    ]
    other = read_table(data, ReadOptions(header=True, **others[0][0].options))
    assert any(repr(town) in others[0][0].label for town in other["town"].levels)


MESSAGES = [f"{('work', 'home')[n % 2]}\tsee you at the match on day {n}" for n in range(12)]


def test_headerless_text_keeps_its_first_row():
    table = read_text("\n".join(MESSAGES))
    assert (table.names, table.rows) == (("column_1", "column_2"), 12)
    named = ReadOptions(**table.assumptions[0].alternatives[0].options)
    assert read_text("\n".join(MESSAGES), named).rows == 11
    for header in ("label\ttext", "work\ttext", "label\tWhat did you think of it all"):
        assert read_text("\n".join([header, *MESSAGES])).names == (*header.split("\t"),)


@pytest.mark.parametrize("place", [0, 5, 12])
@pytest.mark.parametrize("end", ["that is all", 'and so he said"'])
def test_a_stray_quote_between_tabs_is_a_letter(place, end):
    lines = [*MESSAGES[:place], 'work\t"Be on time', *MESSAGES[place:], f"home\t{end}"]
    table = read_text("\n".join(["label\ttext", *lines]))
    assert spelled_rows(table) == [tuple(line.split("\t")) for line in lines]


def test_quotes_between_tabs_still_hold_line_breaks():
    table = read_text("\n".join(["label\ttext", 'work\t"two\nlines"', *MESSAGES]))
    assert (table.rows, spelled_rows(table)[0]) == (13, ("work", "two\nlines"))


@pytest.mark.parametrize("lines", [1, 20, 150])
def test_aligned_data_under_a_report(lines):
    report = ["The gauge was checked again on the day."] * lines
    summary = ["", "Source   df  squares  mean", "Line      1  812.441  81.2", "Fit    done", ""]
    data = [f"{n * 1.5:8.2f}{n * n % 17 - 3.5:10.3f}" for n in range(30)]
    table = read_text("\n".join([*report, *summary, "    load   stretch", *data]))
    assert (table.names, table.rows) == (("load", "stretch"), 30)


def test_a_carriage_return_among_line_feeds_does_not_end_a_row():
    clean = CLEAN + BODY * 9
    assert cells(read_text(clean.replace("New York", "New\rYork", 1))) == cells(read_text(clean))
    assert cells(read_text(clean.replace("New York", '"New\rYork"', 1)))[2][0] == "New\rYork"
    assert read_text(clean.replace("1500\n", "1500\r")).rows == 40
