import json
import zlib
from array import array
from base64 import urlsafe_b64encode
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabtrain.errors import TabtrainError
from tabtrain.protocol.panels import Axis, Chart, Code, Grid, Line
from tabtrain.routes.console.messages import MOST_CHARACTERS, Frame, Picture, Text, tail
from tabtrain.routes.console.page.checks import is_well_formed
from tabtrain.routes.console.page.drafts import TOUR, DraftStore, Opened, as_draft, titles
from tabtrain.routes.console.page.links import LONGEST_LINK, address_of, linked_notebook
from tabtrain.routes.console.page.notebook import Cell, Notebook, one_cell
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


def sources(notebook):
    return [(cell.kind, cell.source) for cell in notebook.cells]


def type_in(store, *codes):
    for code in codes:
        store.current.notebook.cells[0].source = code
        store.edited()


@given(st.lists(st.tuples(st.sampled_from(["code", "markdown"]), st.text()), min_size=1))
def test_any_notebook_survives_a_link_and_a_draft(cells):
    notebook = Notebook([Cell(*cell) for cell in cells])
    assert sources(linked_notebook(address_of(notebook))) == cells
    assert sources(Storage(json.dumps([as_draft(notebook)])).store().current.notebook) == cells


def test_links_keep_plus_signs_and_are_bounded():
    assert linked_notebook("#/console?a=1&code=1+2").plain_code == "1+2"
    assert linked_notebook("#/console?code=") is None
    bomb = urlsafe_b64encode(zlib.compress(b" " * 10**7)).decode()
    for query in ("code=" + "x" * (LONGEST_LINK + 1), f"cells={bomb}"):
        with pytest.raises(TabtrainError, match="200,000"):
            linked_notebook(f"#/console?{query}")
    with pytest.raises(TabtrainError, match="too long for a link"):
        address_of(one_cell("x" * (LONGEST_LINK + 1)))


@pytest.mark.parametrize("kept", [17, 20, 60])
def test_a_link_that_was_cut_short_says_so(kept):
    with pytest.raises(TabtrainError, match="cut short"):
        linked_notebook(address_of(Notebook([Cell(), Cell()]))[:kept])


def test_outputs_reach_neither_a_link_nor_a_draft():
    notebook = Notebook([Cell(), Cell()])
    notebook.cells[0].transcript.add(Text("secret"))
    assert b"secret" in notebook.to_file()
    assert b"secret" not in linked_notebook(address_of(notebook)).to_file()
    assert "secret" not in as_draft(notebook)


@pytest.mark.parametrize("text", ["", "{", "5", '{"a": 1}', "[1, null]"])
def test_without_a_usable_draft_it_opens_on_the_tour(text):
    assert Storage(text).store().current.notebook.plain_code == TOUR


@pytest.mark.parametrize("code", ["x = 1", '{"cells": [], "nbformat": 4}', "#tabtrain-notebook\n["])
def test_a_released_draft_opens_as_one_cell(code):
    assert Storage(json.dumps([code])).store().current.notebook.plain_code == code
    shown = Storage(json.dumps(["draft", code]))
    assert Storage('["other"]').store(shown).current.notebook.plain_code == code


def test_typing_keeps_one_draft_until_it_is_deleted():
    storage = Storage()
    type_in(store := storage.store(shown := Storage()), "a", "ab", "", "c")
    assert storage.store().drafts == ["c"]
    store.delete()
    assert (storage.store().drafts, store.current.notebook.plain_code) == ([], "c")
    assert shown.text == ""


def test_editing_a_links_code_keeps_both_it_and_the_draft():
    storage = Storage('["mine"]')
    store = storage.store()
    store.open(Opened(one_cell("theirs"), "link"))
    assert storage.store().drafts == ["mine"]
    type_in(store, "min", "mine", "mine too")
    assert (storage.store().drafts, store.previous.draft) == (["mine too", "mine"], "mine")


def test_edits_of_a_published_notebook_are_found_by_its_name_alone():
    storage = Storage()
    store = storage.store()
    for name, is_published in (("week", True), ("week 2", True), ("week", False)):
        store.open(Opened(Notebook([Cell()], name=name, is_published=is_published), "published"))
        type_in(store, f"{name} {is_published}")
    assert sources(storage.store().edits_of("week").notebook) == [("code", "week True")]
    assert storage.store().edits_of("wee") is None


def test_private_code_is_never_stored():
    storage = Storage('["mine"]')
    store = storage.store(shown := Storage())
    store.open(Opened(one_cell("secret"), "private"))
    type_in(store, "secret, edited")
    assert (shown.text, storage.text) == ("", '["mine"]')


def test_copies_of_one_example_get_titles_that_tell_them_apart():
    tour, long = f"{TOUR}\n", "a_name_that_fills_the_whole_title = "
    drafts = [tour + "x = 1", tour.replace("3.14)", "2.7)"), tour + long + "1", tour + long + "2"]
    found = titles([*drafts, as_draft(Notebook([Cell("markdown", "Hello\n## Week 1")]))])
    assert [*found[:2], found[-1]] == ["x = 1", "pi = tt.tensor(2.7)", "Week 1"]
    assert len(set(found)) == 5


def test_two_tabs_do_not_write_over_each_other():
    storage = Storage('["start"]')
    one, other = storage.store(), storage.store()
    type_in(one, "one")
    type_in(other, "other")
    assert storage.store().drafts == ["other", "one"]


def test_drafts_stay_in_memory_when_storage_is_denied():
    def refuse(*_):
        raise OSError

    denied = SimpleNamespace(read=refuse, write=refuse)
    type_in(store := DraftStore(denied, denied), "mine")
    store.open(Opened(one_cell("theirs"), "link"))
    type_in(store, "theirs, edited")
    assert store.unsaved == store.drafts == ["theirs, edited", "mine"]


def test_a_draft_that_is_too_large_harms_no_other():
    class Small(Storage):
        def write(self, text):
            if len(text) > 50:
                raise OSError
            self.text = text

    storage = Small()
    one, other = storage.store(), storage.store()
    type_in(one, "x" * 50)
    large = one.current
    one.open(Opened(one_cell(""), "new"))
    type_in(one, "one")
    type_in(other, "other")
    assert (one.unsaved, storage.store().drafts) == (["x" * 50], ["other", "one"])
    one.open(large)
    type_in(one, "x")
    assert (one.unsaved, storage.store().drafts) == ([], ["x", "other", "one"])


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
