import pytest

from tabtrain.errors import TabtrainError
from tabtrain.numbers import parse_number, show_number
from tabtrain.protocol.settings import TypedPoints

TABLE = TypedPoints("table", "Table", [])


@pytest.mark.parametrize(
    ("text", "whole", "value"),
    [
        (" 0,001 ", False, 0.001),
        ("−.5", False, -0.5),
        ("1e-3", False, 0.001),
        ("1.250", False, 1.25),
        ("1,000", True, 1000),
        ("1 000", False, 1000),
        ("1,000,000", False, 1e6),
        ("1.5", True, None),
        *((text, False, None) for text in ("", "nan", "inf", "1e999", "1_0", "1,2,3", "²")),
    ],
)
def test_numbers_as_people_type_them(text, whole, value):
    assert parse_number(text, whole) == value


def test_an_ambiguous_comma_is_not_guessed():
    with pytest.raises(TabtrainError, match=r"1234 or 1\.234"):
        parse_number("1,234")


def test_numbers_for_reading():
    values = (0.25163, -23.5161, 1500, 2.5e-7, 0.000125, 4.33e9, -0.0, float("nan"))
    expected = ["0.2516", "−23.516", "1,500", "2.50e−7", "0.000125", "4.33 billion", "0.0000", "–"]
    assert list(map(show_number, values)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "1 2.5\n-3 4",
        "x,y\r\n1,2.5\r\n-3,4\r\n",
        "\ufeff1, 2.5\n\n  -3 ,  4  ",
        "Länge\tPreis\n1\t2,5\n−3\t4",
        "1;2,5;\n-3;4;",
        "1,0   2,5\n-3  4",
        '"x","y"\n"1","2.5"\n"-3","4"',
    ],
)
def test_a_table_as_people_type_or_paste_it(text):
    assert TABLE.parse(text) == ((1, 2.5), (-3, 4))


@pytest.mark.parametrize(
    "text", ["", "x y", "1 2\n3", "1 2 3", "1 two", "1,5,2", "1 9e9", "1 2\n" * 201]
)
def test_a_bad_table_is_refused(text):
    with pytest.raises(TabtrainError, match="an x and a y"):
        TABLE.parse(text)


@pytest.mark.parametrize(("text", "line"), [("x=0 y=7\n1 2", 1), ("x1 y1\n1 2\n\n3 four", 4)])
def test_a_bad_line_is_named_and_never_taken_for_a_heading(text, line):
    with pytest.raises(TabtrainError, match=f"^Line {line} must hold an x and a y"):
        TABLE.parse(text)
