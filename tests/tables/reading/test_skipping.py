"""Rows that are not data are set aside by number, and rows that only look so are kept."""

import pytest

from tabtrain.cli.main import main
from tabtrain.errors import TabtrainError
from tabtrain.tables.reading import ReadOptions, read_text
from tabtrain.tables.table import NotATableError, describe

HEAD = "farm,field,acres,crop"
EAST = ["East,e1,12,41.5", "East,e2,30,17.25", "East,e3,7,60", "East,e4,21,33.5"]
WEST = ["West,w1,15,28", "West,w2,9,52.5", "West,w3,26,19", "West,w4,18,44.75"]


def marked(*lines):
    """The text without its marks, and the numbers of the lines that began with "!"."""
    text = "\n".join(line.removeprefix("!") for line in lines)
    return text, [number for number, line in enumerate(lines, 1) if line.startswith("!")]


# fmt: off
SHEETS = {
    "subtotals": [HEAD, *EAST, "!East Total,,70,152.25", *WEST, "!West Total,,68,144.25",
                  "!Grand Total,,138,296.5"],
    "subtotals in the second column": [HEAD, *EAST, "!East,Total,70,152.25", *WEST,
                                       "!West,Total,68,144.25"],
    "subtotals without a name": [HEAD, *EAST, "!East,,70,152.25", *WEST, "!West,,68,144.25"],
    "subtotals that average a column": [HEAD, *EAST, "!Summe,x,70,38.1", *WEST, "!Summe,x,68,36.1"],
    "totals above their rows": [HEAD, "!Total,all,138,296.5", *EAST, *WEST],
    "a rounded total": [HEAD, *EAST, *WEST, "!TOTAL,8 fields,138,297"],
    "an average": [HEAD, *EAST, *WEST, "!Average,,17.25,37.06"],
    "section titles": [HEAD, "!Hill land,,,", *EAST, "!Low land,,,", *WEST],
    "sections with their own headers": ["!Hill land", HEAD, *EAST, "", "!Low land", "!" + HEAD,
                                        *WEST],
    "a header repeated in capitals": [HEAD, *EAST, "!" + HEAD.upper(), *WEST],
    "a header repeated in part": [HEAD, *EAST, "!farm,field,acres,", *WEST],
    "types and units": [HEAD, "!str,str,int,float", "!,,ac,t", *EAST, *WEST],
    "short section titles": [HEAD, "!Hill,,,", *EAST, "!Low,,,", *WEST],
    "units in words": [HEAD, "!,,acres each,tons", *EAST, *WEST],
    "words after an empty row": [HEAD, *EAST, "", "!ask,Sam,about,these", *WEST],
    "a table of the same shape below": [HEAD, *EAST, *WEST, "", "!fit,of,slope,offset",
                                        "!a,x,0.5,20", "!b,y,0.7,30"],
    "prose in the middle": [HEAD, *EAST, "!The rest was measured after the rain.", *WEST],
    "a wider table below": [HEAD, *EAST, *WEST, "", "!a,b,c,d,e", "!1,2,3,4,5", "!6,7,8,9,0"],
    "a table directly below": [HEAD, *EAST, *WEST, "!slope,offset", "!1.5,2", "!1.6,3"],
    "a table of words below": [HEAD, *EAST, *WEST, "", "!key,meaning", "!ac,acres", "!t,tons"],
    "a smaller table above": ["!year,rain", "!2019,40", "!2020,52", "", HEAD, *EAST, *WEST],
    "a table in between": [HEAD, *EAST, "", "!slope,offset", "!1.5,2", "", "!" + HEAD, *WEST],
    "keys and values": ["!Operator,Ann", "!Gain,4", HEAD, *EAST, *WEST, "", "!Checked,Bob",
                        "!Drift,0.2"],
    "many comments": [*["!# a remark"] * 300, HEAD, *EAST, *WEST],
    "a long preamble": [*(f"!setting {n},on" for n in range(150)), HEAD, *EAST, *WEST],
    "remarks in other languages": [HEAD, *EAST, *WEST, "!Źródło: GUS,,,", "!资料来源：统计局,,,"],
    "remarks above the names": ["!ask,Sam,,print", "!note,figures are rough,,draft", HEAD, *EAST,
                                *WEST],
    "long prose above": [*(f"!Then, on day {n}" + ", it rained" * (n % 4) for n in range(300)),
                         HEAD, *EAST, *WEST],
    "remarks in several columns": [HEAD, *EAST, *WEST, "!Remarks", "!,ask Ann", "!,,for,more"],
    "a lost cell": [HEAD, *EAST, "!e5,14,22.5", *WEST],
    "a lost cell in a padded row": [HEAD, *EAST, "!14,22.5,,", *WEST],
    "a split cell": [HEAD, *EAST, "!East,e5, north,14,22.5", *WEST],
}
# fmt: on


@pytest.mark.parametrize("name", SHEETS)
def test_same_table_as_without_the_marked_rows(name):
    text, numbers = marked(*SHEETS[name])
    table, clean = read_text(text), read_text("\n".join([HEAD, *EAST, *WEST]))
    assert [row.number for row in table.skipped] == numbers
    assert describe(table)["columns"] == describe(clean)["columns"]
    assert any(f" {numbers[0]}" in note for note in table.notes)


@pytest.mark.parametrize(
    "row",
    [
        "Total,t1,14,22.5",
        "Total Farms,t1,75,22.5",
        "East,,14,22.5",
        "East,e5,,",
        "East,e5,flooded,flooded",
        "East,e5,unknown,22.5",
        "Average,a1,14,22.5",
        "Subtotal,s1,14,22.5",
        "Printed maps,p1,14,",
        "Source: mill,s1,14,22.5",
        "North,e5,absent,exempt",
        "North,e5,ill,off",
        "North,,,",
    ],
)
@pytest.mark.parametrize("place", [1, 5, 9])
def test_odd_data_is_kept(row, place):
    lines = [HEAD, *EAST, *WEST]
    lines.insert(place, row)
    assert read_text("\n".join(lines)).rows == 9


def test_intruders_are_found_anywhere_in_a_long_table():
    rows = [f"{n},k{n % 7},{n * 37 % 101}.5" for n in range(6000)]
    rows[3000:3000] = ["", "!Second week", "!id,kind,size", "!k3,4.5"]
    text, numbers = marked("id,kind,size", *rows, "", "!slope,offset", "!1,2")
    table = read_text(text)
    assert ([row.number for row in table.skipped], table.rows) == (numbers, 6000)


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("id,May,,June,\n,rain,sun,rain,sun", "id|May rain|May sun|June rain|June sun"),
        (",2020,2020,2021,2021\nid,a,b,a,b", "id|2020 a|2020 b|2021 a|2021 b"),
        (",Soil,,Air,\nid,ph,clay,wind,heat", "id|Soil ph|Soil clay|Air wind|Air heat"),
        ("Plots,,,,\nid,a,b,c,d", "id|a|b|c|d"),
        ("id,351.2,355.9,362.3,366.1", "id|351.2|355.9|362.3|366.1"),
        ("id,4000,3990,3980,3970", "id|4000|3990|3980|3970"),
    ],
)
def test_names(head, names):
    body = "".join(f"\np{n},{n}.5,{9 - n},{n % 3},4" for n in range(6))
    table = read_text(head + body)
    assert (table.names, table.rows) == (tuple(names.split("|")), 6)
    assert read_text(head + body, ReadOptions(formats=table.formats)).names == table.names


def test_wavelengths_without_a_label_are_names():
    assert read_text("400,410,420\n0.5,0.2,0.1\n0.4,0.3,0.2").names == ("400", "410", "420")


def test_a_model_that_knows_one_row_of_a_header_keeps_to_it():
    known = read_text("id,a,b,a,b\np,1,2,3,4").formats
    later = read_text(",May,,June,\nid,a,b,a,b\np,1,2,3,4", ReadOptions(formats=known))
    assert later.names == tuple(known)


def test_a_survey_of_words_alone_loses_its_second_header():
    answers = "".join(f"\n{'Yes' if n % 2 else 'No'},{'Bus' if n % 3 else 'Car'}" for n in range(9))
    table = read_text("Q1,Q2\nDo you work?,How do you get there?" + answers)
    assert (table["Q1"].levels, table.rows) == (("No", "Yes"), 9)


def test_header_row_and_last_row_settle_the_layout():
    text = "\n".join([HEAD, *EAST, *WEST, "Total,,138,296.5", "", "slope,offset", "1,2", "3,4"])
    assert read_text(text, ReadOptions(header_row=12))["slope"].values.tolist() == [1, 3]
    assert read_text(text, ReadOptions(last_row=4))["acres"].values.tolist() == [12, 30, 7]
    assert read_text(text, ReadOptions(last_row=10))["acres"].values[-1] == 138
    both = read_text(text, ReadOptions(header_row=2, last_row=4))
    assert (both.names, both.rows) == (("East", "e1", "12", "41.5"), 2)
    for wrong in ({"header_row": 11}, {"header_row": 99}, {"header_row": 0}, {"last_row": 1}):
        with pytest.raises(TabtrainError, match=r"[Rr]ow"):
            read_text(text, ReadOptions(**wrong))


def test_a_model_finds_its_own_table_among_several():
    text = "\n".join([HEAD, *EAST, "", "slope,offset", "1,2"])
    assert read_text(text, ReadOptions(formats=read_text("slope\n5").formats)).rows == 1


@pytest.mark.parametrize(
    "text",
    [
        "Dear Ann,\n\nThank you for the seeds, which came on Monday, and for the card.\n"
        "We sowed them at once.\n\nYours,\nBob",
        "It was a long way to the coast and we were tired.\nNobody said a word until the inn.",
        "Dear Ann\nThanks for the parcel which came on Monday\nBob",
        "Minutes\n\nThe meeting opened at nine with all members present\nNo vote was taken on it",
        "Please find the figures attached, as we agreed on the phone, and call me.",
    ],
)
def test_prose_is_no_table(text):
    with pytest.raises(NotATableError):
        read_text(text)


def test_sentences_under_a_name_are_a_table():
    sentences = "\nThe soup was cold and the bread was stale.\nWe will come again next week."
    assert read_text("review" + sentences).rows == 2
    assert read_text("mood,review" + sentences.replace("\n", "\nglad,")).rows == 2


def test_inspect_lists_the_skipped_rows(tmp_path, capsys):
    (path := tmp_path / "farms.csv").write_text(marked("A", "B", *SHEETS["subtotals"])[0])
    assert main(["inspect", str(path), "--last-row", "12"]) == 0
    listed = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()[-3:]]
    assert listed == [
        "rows 1 to 2 above the table",
        "row 8 a total",
        "rows 13 to 14 your choice",
    ]


def test_the_narrower_choice_of_rows_wins():
    text = "\n".join([HEAD, *EAST, *WEST, "Total,,138,296.5"])
    table = read_text(text, ReadOptions(skip_rows=["2-5, 7", 9], keep_rows=[3, "6-10"]))
    assert table.row_numbers.tolist() == [3, 6, 8, 10]
    assert {row.reason for row in table.skipped} == {"your choice"}
    for wrong in ("x", 0, "5-3", "1-99"):
        with pytest.raises(TabtrainError, match="row"):
            read_text(text, ReadOptions(skip_rows=wrong))


@pytest.mark.parametrize("name", SHEETS)
def test_each_skip_is_an_assumption_that_its_option_reverses(name):
    text, numbers = marked(*SHEETS[name])
    assumptions = read_text(text).assumptions
    assert assumptions
    restored = set()
    for each in assumptions:
        options = each.alternatives[0].options
        table = read_text(text, ReadOptions(**options, allow_ambiguous=True))
        restored |= {*table.row_numbers.tolist(), *table.origin.header_rows}
        if "header_row" in options:
            assert options["header_row"] in table.origin.header_rows
    assert restored >= {number for number in numbers if number > text.split("\n").index(HEAD)}


@pytest.mark.parametrize("place", [1, 30, 70, 99])
@pytest.mark.parametrize("name", ["S70", "Zed"])
def test_a_row_of_words_costs_at_most_itself(name, place):
    lines = [f"S{n},{n * 37 % 61},{n * 11 % 47}" for n in range(99)]
    lines.insert(place, f"{name},absent,exempt")
    assert read_text("\n".join(["name,first,second", *lines])).rows == 100


def test_skipping_the_first_rows_moves_the_header_and_spares_a_broken_row():
    text = "\n".join(["made,by,Ann,today", HEAD, *EAST, "East,e5,1,2,3,4,5", *WEST])
    table = read_text(text, ReadOptions(skip_rows="1,7"))
    assert (",".join(table.names), table.rows) == (HEAD, 8)


PUPILS = [
    f"{name},{50 + n * 37 % 41},{50 + n * 11 % 47}"
    for n, name in enumerate(["Ann Lee", "Bob Ray", "Cy Young", "Dee Park", "Ed Stone", "Flo Wu"])
]


@pytest.mark.parametrize("place", [2, 3, 4])
def test_a_row_of_words_after_an_empty_row_costs_at_most_itself(place):
    lines = [*PUPILS[:place], "", "Al Day,absent,excused", *PUPILS[place:]]
    table = read_text("\n".join(["name,first,second", *lines]))
    assert (table.names, table["first"].missing, table.rows) == (("name", "first", "second"), 0, 6)


@pytest.mark.parametrize(
    ("row", "rows"),
    [
        ("Al Day,absent,excused", 7),
        ("Units,kg,cm", 6),
        (",points,points", 6),
        ("Who are you?,How old are you?,", 6),
    ],
)
def test_a_first_row_of_words_is_units_only_if_it_looks_so(row, rows):
    assert read_text("\n".join(["name,first,second", row, *PUPILS])).rows == rows


@pytest.mark.parametrize(
    ("row", "rows"),
    [
        ("Source: school,,", 6),
        ("Source:,school,", 6),
        ("Printed 2024-05-01 10:22,,", 6),
        ("Maria de la Cruz,,", 7),
        ("IKEA,,", 7),
        ("Star Wars: Episode IV,77,", 7),
    ],
)
def test_a_last_row_is_a_remark_only_if_it_looks_so(row, rows):
    assert read_text("\n".join(["name,first,second", *PUPILS, row])).rows == rows


def test_words_that_end_a_column_of_numbers_keep_their_rows():
    lines = [f"{name},{90 + n * 37 % 61}" for n, name in enumerate([*range(1, 23), "X", "Y"])]
    assert read_text("\n".join(["chromosome,length", *lines])).rows == 24


def test_the_evidence_suits_any_number_of_rows():
    (each,) = read_text(
        "\n".join([HEAD, *EAST, "e5,14,22.5", "e6,9,1.5", *WEST, *WEST])
    ).assumptions
    assert each.evidence == "the cells fit the columns only when moved sideways"


@pytest.mark.parametrize("text", ["1,2\n3,4\n5,6\n", "a,b\n3,4\n5,6\n"])
def test_skipping_every_row_is_refused_with_or_without_a_header(text):
    with pytest.raises(TabtrainError, match="Every row is skipped"):
        read_text(text, ReadOptions(skip_rows="1-3"))
    assert read_text(text, ReadOptions(skip_rows="1-2", header=False)).rows == 1
