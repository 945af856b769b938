"""Each fault ends in recovery, or in a sentence that says what to do."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.support import BURST_OF_CHANGES, SUB_PATH, Tab, launch

LINK = "#/?points=0.2,0.2;0.8,0.5"


def assert_line_fits(tab):
    tab.wait(page="ready", engine="ready", run="done")
    assert tab.value("slope") == pytest.approx(0.5)


def test_the_network_drops_at_each_stage_of_the_first_load(new_tab):
    tab = new_tab()
    stages = [
        "runtime.mjs",
        "pyodide.mjs",
        "app.bundle",
        "core.js",
        "asm.mjs",
        "asm.wasm",
        "stdlib.zip",
        "numpy.bundle",
    ]
    tab.host.drops = lambda path: path.endswith((*stages, "fires.csv"))
    tab.page.goto(tab.host.url + LINK)
    while stages:
        tab.wait(engine="failed")
        assert "reconnect" in tab.text("#fault-text"), stages
        del stages[0]
        tab.page.reload()
    assert_line_fits(tab)
    tab.wait(offline="incomplete")

    tab.open("#/fire?pace=max&epochs=2")
    assert "fires.csv could not be downloaded. Reconnect" in tab.text('[data-problem=""]')
    tab.host.drops = lambda path: False
    tab.train()
    tab.errors.clear()


def test_a_dead_engine_restarts_with_the_user_s_points(new_tab):
    tab = new_tab().open(LINK)
    tab.page.workers[0].evaluate("setTimeout(() => close())")
    tab.wait(engine="failed")
    assert "engine stopped" in tab.text("#fault-text")
    tab.click_at(0.5, 0.9)
    tab.press("Undo")
    tab.press("Restart")
    assert_line_fits(tab)

    tab.open("#/fire?pace=max")
    tab.python(
        "import tabtrain as tt; tt.Training.advance = lambda *_: [bytearray(2**31 - 99) for _ in "
        '"abc"]'
    )
    tab.press("Train")
    expect(tab.page.locator('[data-problem=""]').first).to_contain_text("ran out of memory")


def test_full_storage_leaves_the_site_working_and_says_so(new_tab):
    tab = new_tab()
    devtools = tab.page.context.new_cdp_session(tab.page)
    devtools.send(
        "Storage.overrideQuotaForOrigin", {"origin": tab.host.origin, "quotaSize": 2_000_000}
    )
    assert_line_fits(tab.open(LINK))
    tab.wait(offline="incomplete")
    assert "free some storage" in tab.text("#offline-status")


def test_denied_storage_leaves_the_site_working(new_tab):
    tab = new_tab()
    tab.page.add_init_script("""
        const deny = () => { throw new DOMException("denied", "SecurityError") };
        for (const name of ["localStorage", "sessionStorage", "caches"]) {
            Object.defineProperty(window, name, { get: deny });
        }
        IDBFactory.prototype.open = deny;
        ServiceWorkerContainer.prototype.register = async () => deny();
    """)
    assert_line_fits(tab.open(LINK))
    assert "does not let the site be saved" in tab.text("#offline-status")
    for route in ("table", "console"):
        tab.open(f"#/{route}")


def test_plain_http_on_a_classroom_network_trains_without_a_service_worker(new_tab, playwright):
    host = new_tab().host
    browser = launch(playwright, arguments=["--host-resolver-rules=MAP teacher.test 127.0.0.1"])
    host.origin = f"http://teacher.test:{host.port}"
    host.url = host.origin + SUB_PATH
    tab = Tab(browser.new_page(), host).open("#/fire?pace=max")
    tab.train()
    assert "needs HTTPS" in tab.text("#offline-status")
    assert (tab.errors, tab.outside_requests) == ([], [])
    browser.close()


def test_chromium_s_heap_profiler_does_not_crash_the_tab(new_tab, playwright):
    """Chromium samples a few visitors' allocations. Here it samples often, and for certain."""
    always = "stable-probability/1/nonstable-probability/1/renderer-prob-pct/100"
    feature = f"HeapProfilerReporting:{always}/renderer-sampling-rate-bytes/10000"
    with launch(playwright, "chromium", [f"--enable-features={feature}"]) as browser:
        tab = Tab(browser.new_page(), new_tab().host)
        assert_line_fits(tab.open(LINK))
        tab.open("#/fire?pace=max&epochs=2").train()
        for place in (tab.page, *tab.page.workers):
            assert place.evaluate("pyodide._module.jspiSupported") is False


def test_a_browser_without_simd_is_told_so(new_tab):
    tab = new_tab()
    tab.page.add_init_script("WebAssembly.validate = () => false")
    tab.page.goto(tab.host.url)
    expect(tab.page.locator("#fault")).to_contain_text("lacks WebAssembly SIMD")


def test_a_browser_without_javascript_is_told_so(new_tab):
    tab = new_tab(java_script_enabled=False)
    tab.page.goto(tab.host.url)
    expect(tab.page.locator("noscript p")).to_be_visible()
    expect(tab.page.locator("#engine-status")).to_be_hidden()


def test_a_file_on_disk_says_how_to_serve_it(browser, site):
    page = browser.new_page()
    page.goto((site / "index.html").as_uri())
    expect(page.locator("#fault")).to_contain_text("python3 build.py serve")
    page.close()


def test_the_policy_holds_for_the_page_and_the_engine(new_tab):
    tab = new_tab().open()
    elsewhere = new_tab().host
    attempt = "(url) => fetch(url, { mode: 'no-cors' }).then(() => 'reached', () => 'refused')"
    for scope in (tab.page, tab.page.workers[0]):
        assert scope.evaluate(attempt, elsewhere.url) == "refused"
        assert scope.evaluate(attempt, tab.host.url) == "reached"
    assert elsewhere.requests == []
    tab.errors.clear()
    tab.requests.clear()


def test_a_burst_of_changes_stays_under_safari_s_limit_and_ends_in_the_address(new_tab):
    tab = new_tab().open("#/fire")
    tab.page.evaluate("""() => {
        const replace = history.replaceState.bind(history);
        window.writes = 0;
        history.replaceState = (...given) => (writes++, replace(...given));
    }""")
    tab.page.evaluate(f"() => {{ {BURST_OF_CHANGES} }}")
    expect(tab.page).to_have_url(f"{tab.host.url}#/fire?epochs=250")
    assert tab.page.evaluate("writes") < 100


def test_a_lesson_whose_files_a_rebuild_removed_says_to_reload(new_tab, site, tmp_path):
    folder = shutil.copytree(site, tmp_path / "site")
    tab = new_tab(folder, service_workers="block").open()
    for bundle in folder.rglob("*routes.iris*"):
        bundle.unlink()
    tab.page.goto(f"{tab.host.url}#/iris")
    expect(tab.page.locator("#fault")).to_contain_text("site has changed. Reload the page. Reload")
    tab.errors.clear()
