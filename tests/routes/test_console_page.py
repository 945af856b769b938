from array import array
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabtrain.errors import TabtrainError
from tabtrain.protocol.panels import Axis, Chart, Code, Grid, Line
from tabtrain.routes.console.messages import MOST_CHARACTERS, Frame, Picture, Text, tail
from tabtrain.routes.console.page.checks import is_well_formed
from tabtrain.routes.console.page.drafts import (
    LINK,
    LONGEST_LINK,
    PRIVATE,
    DraftStore,
    linked_code,
    titles,
)
from tabtrain.routes.console.page.examples import EXAMPLES
from tabtrain.routes.console.page.transcript import MOST_DRAWINGS, Transcript


class Storage:
    def __init__(self, text=""):
        self.text = text

    def read(self):
        return self.text

    def write(self, text):
        self.text = text

    def store(self, shown=None):
        return DraftStore(self, shown or Storage())


@given(st.text(min_size=1))
def test_any_code_survives_a_link(code):
    assert linked_code(f"#/console?a=1&code={quote(code, safe='')}") == code


def test_links_keep_plus_signs_and_are_bounded():
    assert linked_code("#/console?code=1+2") == "1+2"
    assert linked_code("#/console?code=") is None
    with pytest.raises(TabtrainError, match="200,000"):
        linked_code("#/console?code=" + "x" * (LONGEST_LINK + 1))


@pytest.mark.parametrize("text", ["", "{", "5", '{"a": 1}', "[1, null]"])
def test_without_a_usable_draft_it_opens_on_the_tour(text):
    assert Storage(text).store().code == EXAMPLES["A tour of tensors"]


def test_typing_keeps_one_draft():
    storage = Storage()
    store = storage.store()
    for code in ("a", "ab", "", "c"):
        store.edit(code)
    assert storage.store().drafts == ["c"]


def test_editing_a_links_code_keeps_both_it_and_the_draft():
    storage = Storage('["mine"]')
    store = storage.store()
    store.open(LINK, "theirs")
    assert storage.store().drafts == ["mine"]
    for code in ("min", "mine", "mine too"):
        store.edit(code)
    assert storage.store().drafts == ["mine too", "mine"]
    store.go_back()
    assert storage.store().drafts == ["mine", "mine too"]


def test_private_code_is_never_stored():
    storage = Storage('["mine"]')
    store = storage.store(shown := Storage())
    store.open(PRIVATE, "secret")
    store.edit("secret, edited")
    assert shown.text == ""
    store.go_back()
    assert (storage.text, store.code, store.private) == ('["mine"]', "mine", "secret, edited")


def test_copies_of_one_example_get_titles_that_tell_them_apart():
    tour = EXAMPLES["A tour of tensors"]
    long = "a_name_that_fills_the_whole_title = "
    drafts = [tour + "x = 1", tour.replace("3.14)", "2.7)"), tour + long + "1", tour + long + "2"]
    found = titles(drafts)
    assert found[:2] == ["x = 1", "pi = tt.tensor(2.7)"]
    assert len(set(found)) == 4


def test_two_tabs_do_not_write_over_each_other():
    storage = Storage('["start"]')
    one, other = storage.store(), storage.store()
    one.edit("one")
    other.edit("other")
    assert storage.store().drafts == ["other", "one"]


def test_drafts_stay_in_memory_when_storage_is_denied():
    def refuse(*_):
        raise OSError

    denied = SimpleNamespace(read=refuse, write=refuse)
    store = DraftStore(denied, denied)
    store.edit("mine")
    store.open(LINK, "theirs")
    store.edit("theirs, edited")
    assert (store.saved, store.drafts) == (False, ["theirs, edited", "mine"])


@given(st.text("a\n"), st.integers(0, 9), st.integers(0, 4))
def test_tail_is_an_end_within_both_limits(text, characters, lines):
    end = tail(text, characters, lines)
    assert text.endswith(end)
    assert len(end) <= characters
    assert end.count("\n") <= lines
    assert end == text or len(end) == characters or end.count("\n") == lines


def test_a_transcript_drops_its_oldest_parts():
    transcript = Transcript()
    for number in range(100):
        transcript.add(Picture(b"", str(number)))
    assert (len(transcript.blocks), transcript.cut) == (MOST_DRAWINGS, True)
    transcript.add(Text("a" * MOST_CHARACTERS))
    transcript.add(Text("b", "error"))
    assert [len(block.output.text) for block in transcript.blocks] == [MOST_CHARACTERS - 1, 1]


LINE = Line(array("d", [1]), array("d", [1]), "train")


@pytest.mark.parametrize(
    "report",
    [
        None,
        Code("x"),
        Text(["x"]),
        Text("x", "notice"),
        Text("x" * (MOST_CHARACTERS + 1)),
        Frame(Grid(["a"], [["b"]] * 1000), ""),
        Frame(Grid(["a"], [[]]), ""),
        Picture("<svg/>", ""),
        Chart(Axis(), Axis(high=float("inf")), [LINE], ""),
        Chart(Axis(), Axis(log=True), [LINE], ""),
        Chart(Axis(), Axis(), [LINE] * 100, ""),
    ],
)
def test_malformed_reports_are_refused(report):
    assert is_well_formed(Chart(Axis(), Axis(), [LINE], ""))
    assert not is_well_formed(report)


@pytest.mark.parametrize(
    ("pieces", "shown"),
    [(["a\n10%\r", "20%\r", "30%"], "a\n30%"), (["a\r", "\nb\r\n"], "a\r\nb\r\n")],
)
def test_a_carriage_return_starts_its_line_again_unless_it_ends_it(pieces, shown):
    transcript = Transcript()
    for piece in pieces:
        transcript.add(Text(piece))
    assert [block.output.text for block in transcript.blocks] == [shown]
