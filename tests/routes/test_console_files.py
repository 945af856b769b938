"""Notebook files, and their Markdown."""

import json
from base64 import b64encode

import nbformat
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from nbformat import v4

from tabtrain.errors import TabtrainError
from tabtrain.protocol.panels import Grid
from tabtrain.routes.console.messages import NOT_YET, Frame, Picture, Text
from tabtrain.routes.console.page.markdown import to_html
from tabtrain.routes.console.page.notebook import MOST_CELLS, Cell, Notebook, from_file

PNG = b64encode(b"\x89PNG").decode()


def as_jupyter_reads(content):
    assert not list(nbformat.validator.iter_validate(json.loads(content)))  # before any repair
    return nbformat.reads(content.decode(), nbformat.NO_CONVERT)


def shown(cell):
    return [block.output for block in cell.transcript.blocks]


def from_jupyter(minor=5):
    outputs = [
        v4.new_output("stream", text="größe\n"),
        v4.new_output("display_data", {"text/html": "<b>x</b>", "text/plain": "<HTML object>"}),
        v4.new_output("display_data", {"image/png": PNG, "application/json": {"a": [1]}}),
        v4.new_output("error", ename="E", evalue="v", traceback=["\x1b[0;31mE\x1b[0m: v"]),
    ]
    cells = [
        v4.new_markdown_cell("![](attachment:a)", attachments={"a": {"image/png": PNG}}),
        v4.new_raw_cell("a\r\nb\x0c\n", metadata={"format": "text/latex"}),
        v4.new_code_cell("1\n", execution_count=7, outputs=outputs, metadata={"tags": ["a"]}),
    ]
    notebook = v4.new_notebook(cells=cells, metadata={"course": {"week": 2}})
    notebook.nbformat_minor = minor
    for cell in notebook.cells if minor < 5 else ():
        del cell["id"]
    return nbformat.writes(notebook).encode()


@pytest.mark.parametrize("minor", [2, 5])
def test_a_round_trip_loses_nothing_and_edits_keep_it_valid(minor):
    original = from_jupyter(minor)
    notebook = from_file(b"\xef\xbb\xbf" + original, "a.ipynb")
    assert as_jupyter_reads(notebook.to_file()) == as_jupyter_reads(original)
    text, _, code = notebook.cells
    notebook.cells += [Cell(), text.as_kind("code"), code.as_kind("markdown")]
    ids = [cell.get("id") for cell in as_jupyter_reads(notebook.to_file()).cells]
    assert len(set(ids)) == (6 if minor == 5 else 1)


def test_of_stored_outputs_only_text_and_pictures_are_shown():
    printed, html, picture, error = shown(from_file(from_jupyter(), "a").cells[-1])
    assert (printed.text, picture.png, error.text) == ("größe\n", b"\x89PNG", "E: v\n")
    assert "needs Jupyter" in html.text


def test_our_outputs_are_valid_and_come_back_alike():
    outputs = [
        Text("a\ud800\n"),
        Text("warned\n", "error"),
        Text("2\n", "value"),
        Frame(Grid(["a", "<b>"], [["1", "2"]]), "1 row"),
        Picture(b"\x89PNG", "A figure"),
        Text("Traceback (most recent call last):\n  File x\nKeyError: 'k'\n", "traceback"),
        Text(f"{NOT_YET} Try more.\n", "check"),
    ]
    cell = Cell()
    cell.begin(1)
    for output in outputs:
        cell.transcript.add(output)
    content = Notebook([cell]).to_file()
    saved = as_jupyter_reads(content).cells[0].outputs
    errors = [(each.ename, each.evalue) for each in saved[-2:]]
    assert errors == [("KeyError", "'k'"), ("AssertionError", "Try more.")]
    assert "&lt;b&gt;" in saved[3].data["text/html"]
    assert shown(from_file(content, "a").cells[0]) == outputs


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "not a Jupyter notebook"),
        (b"\xff\x00\xfe", "not a Jupyter notebook"),
        (b"[" * 10**5, "not a Jupyter notebook"),
        (from_jupyter()[:-20], "cut short"),
        (b'{"nbformat": 3, "worksheets": []}', "version 3"),
        (b'{"nbformat": 4, "cells": [5]}', "damaged cell"),
        (json.dumps({"nbformat": 4, "cells": [{}] * (MOST_CELLS + 1)}).encode(), "1,000 cells"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_with_its_fault(content, reason):
    with pytest.raises(TabtrainError, match=f"a.ipynb could not be opened: .*{reason}"):
        from_file(content, "a.ipynb")


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@given(st.data(), st.sampled_from([None, 1, "x", [], [1], {}, {"a": 1}, [[]]]))
def test_any_damage_is_refused_or_survived(data, damage):
    found = json.loads(from_jupyter())
    spots = list(places(found))
    holder, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    holder[key] = damage
    try:
        notebook = from_file(json.dumps(found).encode(), "a")
    except TabtrainError:
        return
    assert all(isinstance(to_html(cell.source, cell.rest), str) for cell in notebook.cells)
    assert json.loads(notebook.to_file())["cells"]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"*So* $a*b*c + \{x\}_{i} y_{j}$", r"So $a*b*c + \{x\}_{i} y_{j}$"),
        ("$$\na \\\\ b\n- <b>c</b>\n$$", "$$\na \\\\ b\n- <b>c</b>\n$$"),
        ("`$a*b$` and `$c` *or* `d$`", "$a*b$ and $c or d$"),
        ("$5 *or* $10, *or* 3-$4", "$5 or $10, or 3-$4"),
    ],
)
def test_a_formula_is_shown_as_typed_and_prices_are_no_formula(source, text):
    assert BeautifulSoup(to_html(source, {}), "html.parser").text.strip() == text


def test_markdown_has_no_script_and_no_request():
    source = """# Title
<script>alert(1)</script> <img src=x onerror=alert(1)>

[a](javascript:alert(1)) [b](#part) [c](https://example.org) [d](#/fire)
![far](https://example.org/a.png) [![near](sw.js)](#/) ![kept](attachment:a%20b) ![](attachment:c)

| left | right |
|:--|--:|
| 1 | 2 |"""
    attachments = {"a b": {"image/png": [PNG]}, "c": {"text/html": "x"}}
    page = BeautifulSoup(to_html(source, {"attachments": attachments}), "html.parser")
    assert [each["src"] for each in page("img")] == [f"data:image/png;base64,{PNG}"]
    assert [each.get("href") for each in page("a")] == [None, "https://example.org", "#/fire", "#/"]
    used = {name for each in page(True) for name in each.attrs}
    assert used == {"src", "alt", "href", "target", "rel", "data-align"}
    assert (page.h2.text, page.script) == ("Title", None)
    assert "<script>" in page.text
