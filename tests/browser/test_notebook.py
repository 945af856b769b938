"""The console as a notebook: cells, files, links and published exercises."""

import io
import json
import shutil
from base64 import b64decode

import nbformat
import pytest
from nbformat import v4
from PIL import Image
from playwright.sync_api import expect

from tests.browser.console_support import download, editor, log, reload, stored
from tests.browser.test_console_libraries import go_offline
from tests.browser.test_every_route import SMALL_TARGETS, violations


@pytest.fixture
def console(tab):
    tab.open("#/console").press("New")
    return tab


def as_file(*cells):
    return nbformat.writes(v4.new_notebook(cells=list(cells))).encode()


def pick(tab, content, name="work.ipynb"):
    file = {"name": name, "mimeType": "application/json", "buffer": content}
    tab.page.locator("input[accept='.ipynb']").set_input_files(file)


def open_cells(tab, *codes):
    pick(tab, as_file(*map(v4.new_code_cell, codes)))
    expect(editor(tab)).to_have_text(list(codes))


def saved(tab):
    _, content = download(tab, tab.page.get_by_role("button", name="Download the notebook"))
    assert not list(nbformat.validator.iter_validate(json.loads(content)))
    return nbformat.reads(content.decode(), 4)


def sources(tab):
    return [cell.source for cell in saved(tab).cells]


def keys(tab, *names):
    for name in names:
        tab.page.keyboard.press(name)


def test_cells_are_added_moved_and_deleted_by_keyboard(console):
    keys(console, "1", "Shift+Enter", "2", "Control+Enter")
    expect(log(console)).to_have_text(["1", "2"])
    keys(console, "Escape", "a", "#", " ", "T", "Escape", "m", "Alt+ArrowUp")
    expect(console.page.locator(".cell").first.get_by_role("heading")).to_have_text("T")
    keys(console, "Enter", "End", "o", "Shift+Enter", "Escape", "Delete")
    expect(log(console)).to_have_text(["2"])
    keys(console, "Control+z")
    expect(log(console)).to_have_text(["1", "2"])
    keys(console, "Enter", "0", "Control+z")  # in an editor it undoes only the typing
    assert sources(console) == ["# To", "1", "2"]
    reload(console)
    assert sources(console) == ["# To", "1", "2"]


def test_the_buttons_do_the_same_and_each_notebook_has_its_own_undo(console):
    keys(console, "1")
    console.press("Add text below")
    keys(console, "a")
    for button in ("Done", "Move the cell up", "Move the cell down", "Delete the cell"):
        console.press(button)
    console.press("New")
    expect(console.page.get_by_role("button", name="Undo")).to_be_disabled()
    console.press("Back to my draft")
    console.press("Undo")
    assert sources(console) == ["1", "a"]


def test_run_all_starts_afresh_goes_past_a_check_and_stops_at_an_error(console):
    open_cells(console, "left = 1")
    console.train("Run")
    open_cells(console, "assert 'left' in dir(), 'Not so.'", "assert 1", "1 / 0", "'never'")
    console.train("Run all")
    check, passed, error, never = log(console).all_text_contents()
    assert (check, passed, never) == ("This check has not passed yet. Not so.\n", "", "")
    assert "ZeroDivisionError" in error
    expect(console.page.get_by_text("The check has passed")).to_have_count(1)
    assert console.text(".console .status").startswith("Cell 3 ended with an error.")


def test_stop_drops_the_cells_that_wait(console):
    open_cells(console, "print('on'); any(iter(int, 1))", "'never'")
    console.press("Run all")
    expect(log(console).first).to_have_text("on")
    console.press("Stop")
    expect(console.page.locator(".cell [aria-busy=true]")).to_have_count(0)
    console.page.get_by_role("button", name="Run this cell").last.click()
    expect(log(console)).to_have_text(["on", "'never'"])
    console.errors[:] = [error for error in console.errors if error != "undefined"]


def test_a_download_holds_outputs_and_the_chart_which_storage_does_not(console):
    fit = "m = tt.Sequential([tt.Dense(1)]); m.compile('sgd', 'mse'); m.fit([1], [2], epochs=9);"
    open_cells(console, "import tabtrain as tt; print('SEC' + 'RET')", fit)
    console.train("Run all")
    expect(console.page.get_by_role("img", name="training went from")).to_be_visible()
    console.press("Add code below")
    first, _, second = saved(console).cells
    assert (first.outputs[0].text, second.execution_count) == ("SECRET\n", 2)
    chart = Image.open(io.BytesIO(b64decode(second.outputs[-1].data["image/png"])))
    assert len(chart.getcolors(10**6)) > 20
    assert "SECRET" not in stored(console)


def test_a_file_runs_nothing_requests_nothing_and_comes_back_whole(console):
    probe = f"{console.host.url}probe"
    html = f'<img src="{probe}" onerror="window.ran = 1"><script>window.ran = 1</script>'
    data = {"text/html": html, "application/javascript": "window.ran = 1"}
    content = as_file(
        v4.new_markdown_cell(f"**Bold** ![far]({probe}) {html}\n\n| a |\n|--:|\n| 1 |"),
        v4.new_raw_cell(html),
        v4.new_code_cell("open('ran', 'w')", outputs=[v4.new_output("display_data", data)]),
    )
    pick(console, content)
    expect(console.page.locator(".cell strong")).to_have_text("Bold")
    pick(console, content[:-9], "cut.ipynb")
    expect(console.page.locator(".notebook-problem")).to_contain_text("cut.ipynb could not")
    assert saved(console) == nbformat.reads(content.decode(), 4)
    assert console.page.evaluate("[window.ran, document.documentElement.dataset.run]") == [
        None,
        "idle",
    ]
    assert probe not in console.requests


def test_arrow_keys_reach_every_file_that_a_class_handed_in_and_every_tutorial(console):
    console.open("#/console?notebook=click-to-fit")
    editor(console).first.press("#")
    work = {name: as_file(v4.new_code_cell(name)) for name in ("ann", "bo", "cy")}
    files = [
        {"name": f"{name}.ipynb", "mimeType": "application/json", "buffer": content}
        for name, content in {"cut": b"{", **work}.items()
    ]
    console.page.locator("input[accept='.ipynb']").set_input_files(files)
    expect(console.page.locator(".notebook-problem")).to_contain_text("cut.ipynb could not")
    console.page.get_by_label("Examples and drafts").focus()
    for text in (*work, "1. A line", "2. Tensors"):
        expect(console.page.locator(".cell").first).to_contain_text(text)
        keys(console, "ArrowDown")
    console.settle()


def test_a_held_delete_takes_one_cell(console):
    open_cells(console, "1", "2", "3")
    editor(console).first.press("Escape")
    for _ in range(3):
        console.page.keyboard.down("Delete")
    console.page.keyboard.up("Delete")
    expect(editor(console)).to_have_text(["2", "3"])


def test_a_link_opens_the_cells_unrun(console):
    open_cells(console, "a = 'é'", "a")
    console.train("Run all")
    console.press("Copy a link")
    expect(console.page.locator(".notebook-news")).to_contain_text("It opens the cells")
    link = console.page.get_by_label("Link to this notebook").input_value()
    console.press("New")
    console.open(link.removeprefix(console.host.url))
    expect(editor(console)).to_have_text(["a = 'é'", "a"])
    expect(log(console)).to_have_text(["", ""])


def test_a_pupils_edits_come_before_the_original_and_both_stay(console):
    address = "#/console?notebook=one-neuron"
    keys(console, "7")
    console.open(address).train("Run all")
    assert violations(console) == []
    console.page.emulate_media(color_scheme="light")
    assert console.page.evaluate(SMALL_TARGETS) == []
    editor(console).nth(2).press("Control+Home")
    console.page.keyboard.type("# mine ")
    mine = console.page.get_by_text("# mine ")
    console.press("Back to my draft")
    assert sources(console) == ["7"]
    reload(console)
    console.open(address)
    expect(mine).to_be_visible()
    console.press("Open the original")
    expect(mine).to_be_hidden()
    console.press("Back to my draft")
    expect(mine).to_be_visible()
    assert console.page.url.endswith(address)


def test_a_notebook_added_to_a_finished_site_opens_and_then_works_offline(new_tab, site, tmp_path):
    folder = shutil.copytree(site, tmp_path / "dist")
    (folder / "notebooks").mkdir()
    (folder / "notebooks/week 1.ipynb").write_bytes(as_file(v4.new_code_cell("6 * 7")))
    tab = new_tab(folder).open("#/console?notebook=week2")
    assert "no notebook named “week2”" in tab.text(".notebook-problem")
    go_offline(tab.open("#/console?notebook=week%201"))
    tab.train("Run all")
    expect(log(tab)).to_have_text("42")
    tab.errors.clear()  # the missing notebook, and the check for a new service worker
