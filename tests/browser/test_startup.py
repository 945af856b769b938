"""What is downloaded, and when."""

import gzip

import pytest
from playwright.sync_api import expect

from tabtrain.builder.modules import OWN, Modules
from tabtrain.builder.pages import all_routes
from tests.browser.support import SUB_PATH

NOTE_BLOCKING_REQUESTS = """
    window.blocked = [];
    const open = XMLHttpRequest.prototype.open;
    XMLHttpRequest.prototype.open = function (method, url, wait) {
        blocked.push(url);
        open.call(this, method, url, wait);
    };
"""


@pytest.fixture(scope="module")
def first_visit(module_tab):
    """The paths that are fetched until the first lesson has answered."""
    module_tab.page.add_init_script(NOTE_BLOCKING_REQUESTS)
    module_tab.page.add_init_script("ServiceWorker.prototype.postMessage = () => {}")  # no saving
    module_tab.open("#/?points=0.2,0.2;0.8,0.5").wait(run="done")
    return [path.removeprefix(SUB_PATH) or "index.html" for path in module_tab.host.requests]


def test_the_first_screen_takes_at_most_8_mb_and_no_other_route_s_code(first_visit, site):
    sizes = [len(gzip.compress((site / path).read_bytes(), 6)) for path in first_visit]
    assert 5e6 < sum(sizes) <= 8e6
    routes = [path.rpartition("/")[2] for path in first_visit if "tabtrain.routes." in path]
    assert routes == ["tabtrain.routes.home.bundle"]
    assert not [path for path in first_visit if "tabtrain.tables" in path]


def test_a_route_whose_code_cannot_be_fetched_says_so_and_opens_on_a_second_try(first_visit, tab):
    tab.host.drops = lambda path: "tabtrain.routes.neuron" in path
    tab.page.evaluate("location.hash = '#/neuron'")
    expect(tab.page.locator("#fault")).to_contain_text("could not be opened")
    tab.wait(route="home")
    tab.host.drops = lambda path: False
    tab.press("Try again")
    tab.wait(route="neuron")
    expect(tab.page.locator("#fault")).to_be_hidden()
    tab.errors.clear()


def test_no_route_makes_the_page_wait_for_a_download(first_visit, tab):
    for route in all_routes():
        tab.open(f"#/{route.name}")
    assert tab.page.evaluate("blocked") == []


def test_an_import_that_nothing_foresaw_still_works_on_the_page(first_visit, tab):
    code = "import colorsys; colorsys.rgb_to_hsv(0, 0, 1)[2]"
    assert tab.page.evaluate("(code) => pyodide.runPython(code)", code) == 1
    assert len(tab.page.evaluate("blocked.splice(0)")) == 1


def test_every_library_module_of_ours_imports_in_a_worker(first_visit, tab):
    """So a wheel that parts.toml lacks is noticed, whichever feature needs it."""
    modules = Modules()
    ours = [name for name, path in modules.paths.items() if modules.origins[path] == OWN]
    # These need a document, or libraries that a worker lacks.
    elsewhere = {"page", "console", "estimators", "decoding"}
    names = [name for name in ours if not elsewhere & set(name.split("."))]
    assert tab.python(f"len([__import__(name) for name in {names}])") == len(names) > 100


def test_a_crash_of_the_interpreter_is_reported(first_visit, tab):
    crash = "() => { try { pyodide.runPython('import os; os.abort()') } catch {} }"
    tab.page.workers[0].evaluate(f"setTimeout({crash})")
    tab.wait(engine="failed")
    assert "engine stopped" in tab.text("#fault-text")
    tab.errors.clear()
