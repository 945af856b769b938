"""The JavaScript that `tabtrain export` prints runs as it stands."""

import json
import shutil
import subprocess

import pytest

import tabtrain as tt
from tabtrain.downloads.parts import PARTS
from tests.tables.test_export_usage import example_row, odd_model, printed_lines

KEEP_THE_LOG = "console.log = (...values) => { globalThis.logged = JSON.stringify(values); };"


@pytest.fixture
def logged_by(new_tab, tmp_path):
    def run(lines, with_tfjs=False):
        page = f'<link rel="icon" href="data:,"><script>{KEEP_THE_LOG}</script>'
        if with_tfjs:
            (library,) = PARTS["tfjs"].files("dist/tf.min.js").values()
            (tmp_path / "tf.js").write_bytes(library)
            page += '<script src="tf.js"></script><script>tf.setBackend("cpu")</script>'
        (tmp_path / "use.mjs").write_text(lines, encoding="utf-8")
        (tmp_path / "index.html").write_text(f'{page}<script type="module" src="use.mjs"></script>')
        tab = new_tab(tmp_path)
        tab.page.goto(tab.host.url)
        return json.loads(tab.page.wait_for_function("() => globalThis.logged").json_value())

    return run


@pytest.mark.parametrize("columns", [0, 20])
def test_the_module_in_a_browser(capsys, tmp_path, logged_by, columns):
    row = example_row(model := odd_model(columns))
    *found, flags = logged_by(printed_lines(capsys, model, "js", tmp_path / "my #1.mjs"))
    assert found == pytest.approx([model.predict(row), *model.ranges([row])[0]])
    assert flags == model.predictions([row]).notes(0)


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_the_module_in_node(capsys, tmp_path):
    row = example_row(model := odd_model(target="two"))
    lines = printed_lines(capsys, model, "js", tmp_path / "my #1.mjs")
    script = f"{KEEP_THE_LOG}\n{lines}\nprocess.stdout.write(logged);"
    (tmp_path / "use.mjs").write_text(script, encoding="utf-8")
    answer, chances, _ = json.loads(subprocess.check_output(["node", tmp_path / "use.mjs"]))
    assert answer == model.predict(row)
    assert [*chances.values()] == pytest.approx(model.probabilities([row])[0])


@pytest.mark.parametrize(("target", "columns"), [("y", 0), ("two", 20), ("three", 0)])
def test_tensorflow_js_of_a_table(capsys, tmp_path, logged_by, target, columns):
    row = example_row(model := odd_model(columns, target))
    found = logged_by(printed_lines(capsys, model, "tfjs", tmp_path / "my #1"), with_tfjs=True)
    expected = model.probabilities([row])[0] if model.classes else model.predict(row)
    assert found[-1] == pytest.approx(expected, rel=1e-4)


def test_tensorflow_js_of_a_network(capsys, tmp_path, logged_by):
    model = tt.Sequential([tt.Input((3,)), tt.Dense(2, "sigmoid")])
    lines = printed_lines(capsys, model, "tfjs", tmp_path / "net")
    assert logged_by(lines, with_tfjs=True) == [[[0.5, 0.5]]]


def test_the_page_in_a_frame(capsys, tmp_path, new_tab):
    lines = printed_lines(capsys, model := odd_model(), "html", tmp_path / "my #1.html")
    (tmp_path / "index.html").write_text(f'<link rel="icon" href="data:,">{lines}')
    tab = new_tab(tmp_path)
    tab.page.goto(tab.host.url)
    answer = tab.page.frame_locator("iframe").locator("output[name=prediction][data-value]")
    expected = model.predict(example_row(model))
    assert float(answer.get_attribute("data-value")) == pytest.approx(expected)
