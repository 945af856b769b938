import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

import tabtrain as tt
from tabtrain.routes.console.messages import MOST_CHARACTERS
from tests.browser.console_support import (
    code_shown,
    download,
    editor,
    log,
    reload,
    run,
    start,
    stored,
    write,
)
from tests.browser.support import SUB_PATH, Host


@pytest.fixture(autouse=True)
def leave_nothing_running(tab):
    yield
    if tab.page.locator("html[data-route=console][data-run=running]").count():
        tab.press("Stop")
    # Firefox reports the end of a busy worker as an exception with no value.
    tab.errors[:] = [error for error in tab.errors if error != "undefined"]


@pytest.fixture
def console(tab):
    return tab.open("#/console")


@pytest.mark.main_job
def test_it_opens_on_the_tour(console):
    assert run(console).splitlines() == [
        "3.14 as float32 is really 3.140000104904175",
        "2 + 3 = 5.0",
        "2 * 3 = 6.0",
        "tensor([[12.]])",
    ]


def test_it_works_by_keyboard(console):
    editor(console).fill("x = 1\nprint(x)")
    assert run(console) == "1\n"
    editor(console).press("ControlOrMeta+a")
    console.page.keyboard.type("def double(x):\nreturn 2 * x")
    console.page.keyboard.press("Control+Enter")
    console.wait(run="done")
    assert code_shown(console) == "def double(x):\n    return 2 * x"
    assert run(console, "double(21)") == "42\n"
    editor(console).press("Tab")
    expect(log(console)).to_be_focused()


def test_errors_leave_python_running(console):
    code = "kept = 7\n\n\ndef deeper(n):\n    return deeper(n + 1)\n\ndeeper(0)"
    output = run(console, code)
    assert code_shown(console) == code
    assert "line 5, in deeper\n    return deeper(n + 1)" in output
    assert "RecursionError" in output
    assert "cannot wait for typing" in run(console, "input()")
    assert run(console, "print('<b>a</b>'); exit(); print('b')") == "<b>a</b>\n"
    assert run(console, "kept") == "7\n"


@pytest.mark.main_job
def test_stop_ends_a_loop_and_leaves_other_models_alone(tab):
    tab.open("#/neuron?pace=max").train()
    tab.open("#/console")
    start(tab, "for i in range(3000): print(i)\nprint('the', 'last')\nwhile True: pass")
    expect(log(tab)).to_contain_text("2999\nthe last")
    tab.open("#/neuron?pace=max").open("#/console").wait(run="running")
    tab.press("Stop")
    tab.wait(run="idle")
    assert "NameError" in run(tab, "i")
    tab.open("#/neuron?pace=max").type("Predict for x", "0")
    assert tab.value("epoch") == 500
    assert tab.value("prediction") == pytest.approx(tab.value("intercept"))
    assert tab.value("intercept") > 2


def test_endless_printing_stays_bounded(console):
    start(console, "import itertools\nfor i in itertools.count(): print('line', i, 'x' * 50)")
    expect(log(console)).to_contain_text(re.compile(r"line \d{5} "))
    console.press("Stop")
    console.wait(run="idle")
    output = log(console).text_content()
    assert output.startswith("Earlier output is not shown.")
    assert len(output) < MOST_CHARACTERS + 100


def test_a_death_is_explained_and_forged_reports_are_ignored(console):
    forging = """import sys
send = sys.stdout.write.func.__self__._send
from tabtrain.routes.console.messages import Text
for report in (Text(5), Text("a", "b c"), [1], None): send(report)
from pyodide.ffi import to_js
for file in ({"name": 5}, {"name": "forged.txt", "content": "x"}, None):
    send.__self__._port.postMessage(to_js(file))
"sent\""""
    downloads = []
    console.page.on("download", lambda each: downloads.append(each))
    assert (run(console, forging), downloads) == ("'sent'\n", [])
    expect(console.page.locator(".folder")).not_to_contain_text("forged.txt")
    start(console, "import os; os.abort()")
    expect(log(console)).to_contain_text("Press Run to start it again")
    console.errors.clear()  # Pyodide logs its own end
    assert run(console, "1 + 1") == "2\n"


def test_fit_draws_a_live_chart(console):
    start(
        console,
        "import tabtrain as tt\nmodel = tt.Sequential([tt.Dense(1)], seed=0)\n"
        "model.compile('sgd', 'mse')\nmodel.fit([1, 2, 3], [5, 7, 9], epochs=10**9)",
    )
    expect(console.page.get_by_role("img", name="training went from")).to_be_visible()
    expect(log(console)).to_contain_text("epoch 1/1000000000")
    console.press("Stop")
    assert run(console, "1") == "1\n"
    expect(console.page.get_by_role("img", name="training went from")).to_be_hidden()


def test_modules_and_samples_load_when_needed(console):
    code = """import numpy as np, tabtrain as tt
print(np.random.default_rng(0).integers(1000, dtype="int64"), np.fft.fft([1, 1]).real)
print(tt.datasets.names(), tt.datasets.digits()[1][0].shape[1])"""
    assert run(console, code).splitlines() == ["850 [2. 0.]", f"{tt.datasets.names()} 784"]


def test_added_files_can_be_read_and_written_files_downloaded(console):
    content = "größe;y\n" + "".join(f"{x};{2 * x + 3}\n" for x in range(30))
    file = {"name": "maße.csv", "mimeType": "text/csv", "buffer": content.encode("cp1252")}
    console.page.locator(".folder input").set_input_files(file)
    expect(console.page.locator(".folder li")).to_contain_text("maße.csv")
    code = "import tabtrain as tt\ntt.train('maße.csv', 'y', model='linear').save('line.tabtrain')"
    assert "Error" not in run(console, code)
    row = console.page.get_by_role("listitem").filter(has_text="line.tabtrain")
    expect(row).to_be_visible()
    if console.page.context.browser.browser_type.name == "firefox":
        pytest.skip("Playwright is not told when a stock Firefox saves a blob")
    name, saved = download(console, row.get_by_role("button", name="Download"))
    assert name == "line.tabtrain"
    assert tt.load(saved).predict({"größe": 10}) == pytest.approx(23, abs=0.01)


@pytest.mark.parametrize(
    ("address", "bench", "printed"),
    [
        ("#/?points=0.1,0.2;0.5,0.4;0.9,0.9", 0, "slope intercept"),
        ("#/descent?pace=max", 0, "slope intercept loss"),
        ("#/neuron?pace=max", 0, "slope intercept loss prediction"),
        ("#/iris?pace=max", 0, "slope intercept loss"),
        ("#/iris?pace=max", 1, "accuracy"),
        ("#/fire?pace=max", 0, "test-loss"),
    ],
)
def test_show_the_code_prints_the_lessons_numbers(tab, address, bench, printed):
    root = tab.open(address).page.locator("[data-bench]").nth(bench)
    if root.locator("[data-action=train]").count():
        root.locator("[data-action=train]").click()
    expect(root).to_have_attribute("data-state", "done", timeout=60_000)
    tab.settle()
    numbers = {
        name: float(root.locator(f'output[name="{name}"]').get_attribute("data-value"))
        for name in printed.split()
    }
    root.get_by_text("Show the code").click()
    root.get_by_role("link", name="Open in the console").click()
    tab.wait(route="console", run="idle")
    output = run(tab)
    for name, value in numbers.items():
        if name == "accuracy":
            percent = float(re.search(r"right ([\d.]+)% of the time", output)[1])
            assert percent == pytest.approx(100 * value, abs=0.5)
        else:
            digits = ".4g" if name.endswith("loss") else ".4f"
            assert f"{name.replace('-', ' ')} {value:{digits}}" in output


def test_handed_over_code_and_files_stay_in_memory(tab):
    tab.open("#/console")
    write(tab, "'my draft'")
    tab.open("#/neuron").page.evaluate(
        "(code) => pyodide.runPython(code)",
        "from tabtrain.page.handoff import CodeHandoff, hand_over\n"
        "hand_over('console', "
        "CodeHandoff('open(\"MARKER.csv\").read()', {'MARKER.csv': b'private'}))",
    )
    tab.wait(route="console", run="idle")
    assert (code_shown(tab), log(tab).text_content()) == ('open("MARKER.csv").read()', "")
    start(tab, "MARKER = 1\nwhile True: pass")
    tab.press("Stop")
    assert run(tab, "open('MARKER.csv').read()") == "'private'\n"
    tab.press("Back to my draft")
    editor(tab).press("Control+z")
    assert code_shown(tab) == "'my draft'"
    assert "MARKER" not in stored(tab) + tab.page.url


def test_a_links_code_is_shown_unrun_and_spares_the_draft(console):
    write(console, "'mine'")
    linked = "print('from' + ' afar')"
    console.open(f"#/console?code={quote(linked)}")
    expect(console.page.get_by_text("This code came from a link")).to_be_visible()
    assert code_shown(console) == linked
    assert run(console, "'edited'") == "'edited'\n"
    assert f"tabtrain:{SUB_PATH}:" in stored(console)
    reload(console)
    assert code_shown(console) == "'edited'"
    console.page.get_by_label("Examples and drafts").select_option(label="Draft: 'mine'")
    assert code_shown(console) == "'mine'"

    console.open(f"#/console?code={quote('linked = 1')}").wait(run="idle")
    console.press("Back to my draft")
    assert (code_shown(console), console.page.url[-9:]) == ("'mine'", "#/console")
    assert "NameError" in run(console, "linked")


def listed(tab):
    return tab.page.locator(".folder code").all_text_contents()


def test_stop_keeps_the_files_as_code_left_them(console):
    added = [{"name": name, "mimeType": "text/plain", "buffer": b"old"} for name in ("a", "b")]
    console.page.locator(".folder input").set_input_files(added)
    expect(console.page.get_by_role("button", name="Download b", exact=True)).to_be_visible()
    code = """import os, pathlib
pathlib.Path("a").write_text("new")
os.remove("b")
os.mkdir("draft")
pathlib.Path("draft/model.tmp").write_text("weights")
os.replace("draft/model.tmp", "./draft/model")
os.rename("draft", "kept")
while True:
    with open("log", "a") as file: file.write("line")"""
    start(console, code)
    row = console.page.get_by_role("button", name="Download kept/model", exact=True)
    assert download(console, row) == ("model", b"weights")
    expect(console.page.get_by_role("button", name="Download log")).to_be_visible()
    console.press("Stop")
    assert not {"b", "draft/model", "draft/model.tmp"} & set(listed(console))
    reading = "import os\nprint(open('a').read(), open('kept/model').read(), os.path.exists('b'))"
    assert run(console, reading) == "new weights False\n"


def test_every_file_can_be_listed(console):
    run(console, "for n in range(150): open(f'part-{n:03}', 'w').close()")
    assert "part-050" in listed(console)
    console.page.get_by_role("button", name="Show more").click()
    assert "part-149" in listed(console)
    run(console, "import glob, os\nfor name in glob.glob('part-*'): os.remove(name)")
    assert not [name for name in listed(console) if name.startswith("part-")]


def test_drafts_of_the_first_release_all_stay_and_a_reload_shows_the_same_one(console):
    drafts = [f"import tabtrain as tt\n# shared\nnumber = {n}" for n in range(20)]
    key = f"tabtrain:{SUB_PATH}:console-drafts"
    console.page.evaluate("(pair) => localStorage.setItem(...pair)", [key, json.dumps(drafts)])
    menu = console.page.get_by_label("Examples and drafts")
    console.press("New")
    write(console, "'the 21st'")
    labels = [each for each in menu.locator("option").all_text_contents() if "Draft" in each]
    assert labels == ["Draft: 'the 21st'", *(f"Draft: number = {n}" for n in range(20))]
    menu.select_option(label="Draft: number = 19")
    reload(console)
    assert code_shown(console) == drafts[19]


def test_a_console_left_idle_gives_up_its_worker_and_keeps_its_files(new_tab):
    tab = new_tab()
    tab.page.clock.install()
    run(tab.open("#/console"), "open('result', 'w').write('42')")
    tab.page.clock.fast_forward(600_000)
    assert len(tab.page.workers) == 2  # while it is on show, it stays
    tab.open("#/")
    with tab.page.workers[1].expect_event("close"):
        tab.page.clock.fast_forward(600_000)
    assert "closed while you were away" in tab.open("#/console").text(".console .status")
    assert run(tab, "open('result').read()") == "'42'\n"


def test_denied_storage_is_survived(console):
    console.page.evaluate(
        """() => Object.defineProperty(window, "localStorage", {
            configurable: true, get() { throw new DOMException("denied", "SecurityError"); } })"""
    )
    assert run(console, "6 * 7") == "42\n"
    expect(console.page.get_by_text("refused to store your draft")).to_be_visible()


@pytest.mark.main_job
def test_code_cannot_reach_another_server(console, tmp_path):
    (tmp_path / "a.js").write_text("postMessage('reached')")
    other = Host(tmp_path)
    code = f"""import asyncio, js
from pyodide.ffi import create_proxy, to_js
url, refusals = "{other.url}a.js", []
js.addEventListener("securitypolicyviolation", create_proxy(refusals.append))

async def ended(target):
    end = asyncio.Future()
    def settle(event):
        event.preventDefault()
        if not end.done():
            end.set_result(event)
    target.onerror = target.onopen = target.onmessage = create_proxy(settle)
    event = await end
    if event.type == "error" or getattr(event, "data", "") == "refused":
        raise OSError

def blob_worker(source):
    source += ".then(() => 'reached', () => 'refused').then((end) => postMessage(end))"
    blob = js.Blob.new(to_js([source]), to_js({{"type": "text/javascript"}}))
    return ended(js.Worker.new(js.URL.createObjectURL(blob)))

async def request():
    request = js.XMLHttpRequest.new()
    request.open("GET", url, False)
    request.send()

ways = {{
    "fetch": lambda: js.fetch(url, to_js({{"mode": "no-cors"}})),
    "request": request,
    "socket": lambda: ended(js.WebSocket.new(url.replace("http", "ws"))),
    "import": lambda: blob_worker(f"import('{{url}}')"),
    "worker": lambda: ended(js.Worker.new(url)),
    "nested": lambda: blob_worker(f"fetch('{{url}}', {{{{mode: 'no-cors'}}}})"),
}}
for name, attempt in ways.items():
    try:
        await attempt()
        print(name, "reached")
    except Exception:
        print(name, "refused")
await blob_worker("fetch('{console.host.url}manifest.json')")  # the site itself can be reached
{{event.effectiveDirective for event in refusals}} >= {{"connect-src"}}"""
    try:
        output = run(console, code)
        assert other.requests == []
        console.page.request.get(f"{other.url}a.js")  # the server does notice a visitor
        assert len(other.requests) == 1
    finally:
        other.stop()
    ways = ("fetch", "request", "socket", "import", "worker", "nested")
    assert output.splitlines() == [*(f"{way} refused" for way in ways), "True"]
    console.errors.clear()  # the browser logs each refusal
    console.requests.clear()


def test_stop_keeps_a_flushed_file_and_an_idle_python_can_be_restarted(console):
    code = """import asyncio
file = open("flushed.txt", "w")
print("so far", file=file, flush=True)
while True: pass"""
    start(console, code)
    expect(console.page.get_by_role("button", name="Download flushed.txt")).to_be_visible()
    console.page.wait_for_function("document.querySelector('.folder').innerText.includes('1 kB')")
    console.press("Stop")
    expect(console.page.get_by_role("button", name="Stop")).to_be_disabled()
    assert run(console, "kept = open('flushed.txt').read()\nkept") == "'so far\\n'\n"
    console.press("Restart")
    assert "NameError" in run(console, "kept")


def test_a_reload_asks_first_only_while_a_file_or_a_draft_is_nowhere_else(new_tab):
    def asks():
        leave = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"
        return tab.page.evaluate(leave)

    tab = new_tab().open("#/console")
    assert not asks()
    run(tab, "open('made.txt', 'w').close()")
    assert asks()
    download(tab, tab.page.get_by_role("button", name="Download made.txt"))
    assert not asks()
    tab.page.evaluate(
        """() => { Storage.prototype.setItem = () => { throw new DOMException("full"); }; }"""
    )
    write(tab, "refused")
    assert asks()
    tab.press("Delete the draft")
    assert not asks()


def test_keras_has_tabtrains_spelling(console):
    assert "from tabtrain import keras" in run(console, "import tensorflow as tf")
    assert "Use SimpleRNN" in run(console, "from tabtrain.keras.layers import LSTMCell")
    code = """from tabtrain import keras
from tabtrain.keras.layers import LSTM
keras.utils.set_random_seed(0)
(x, y), _ = keras.datasets.mnist.load_data()
model = keras.Sequential([keras.Input((28, 28)), LSTM(4), keras.layers.Dense(1, "sigmoid")])
model.compile("adamw", "binary_crossentropy", metrics=["AUC"])
print(x.shape, *model.fit(x[:64] / 255, y[:64] > 4, verbose=0).history)"""
    assert "(20000, 28, 28) loss AUC" in run(console, code)


def test_advice_to_use_pip_is_corrected(console):
    assert "has no pip" in run(console, "raise ImportError('Use pip to install openpyxl.')")
    assert "has no pip" not in run(console, "import nothing")
