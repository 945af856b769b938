"""Offline use, and new deployments."""

import os
import shutil
import threading
import time

import pytest
from playwright.sync_api import expect

from tabtrain.builder import build
from tabtrain.resources import sample_files
from tests.browser.support import Host, Tab, launch
from tests.run import mirrored_packages

CACHED = """async () => {
    const names = await caches.keys();
    const cache = await caches.open(names.find((name) => name.startsWith("tabtrain:")));
    return { names, urls: (await cache.keys()).map((request) => request.url) };
}"""
# Busy from the start of an update until just after it is whole.
UPDATE_AMID_REQUESTS = """async () => {
    const { installing } = await (await navigator.serviceWorker.ready).update();
    let end = Infinity;
    installing.onstatechange = () => (end = Math.min(end, performance.now() + 300));
    while (performance.now() < end) await (await fetch(tabtrain.urls["boot.js"])).text();
}"""


def reload(tab):
    tab.page.reload()
    tab.wait(page="ready", engine="ready")


@pytest.mark.main_job
def test_after_one_visit_everything_trains_with_the_server_stopped(new_tab, browser):
    tab = new_tab().open("#/fire?pace=max")
    tab.train()
    online = tab.value("test-loss")
    tab.wait(offline="ready")
    large = [
        path for path in tab.host.requests if path.endswith((".wasm", ".zip", ".bundle", ".mjs"))
    ]
    assert len(large) == len(set(large))
    if browser.browser_type.name == "chromium":
        devtools = tab.page.context.new_cdp_session(tab.page)
        errors = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
        assert {error["errorId"] for error in errors} <= {"in-incognito"}
        devtools.send("Network.clearBrowserCache")
    tab.host.stop()
    reload(tab)
    tab.train()
    assert tab.value("test-loss") == online
    assert (
        tab.page.locator(".figures img").evaluate_all(
            "all => all.map((img) => img.naturalWidth > 0)"
        )
        == [True] * 3
    )
    tab.open("#/iris?pace=max").train()
    tab.wait(offline="ready")
    tab.open("#/digits?pace=max&epochs=1&layers=16").train()
    assert tab.value("accuracy") > 0.5


def test_repeat_visits_start_while_the_service_worker_collects_garbage(playwright, site):
    host = Host(site)
    with launch(playwright, "chromium", ["--js-flags=--expose-gc"]) as browser:
        tab = Tab(browser.new_page(), host).open()
        tab.wait(offline="ready")
        host.stop()
        tab.page.context.service_workers[0].evaluate("() => setInterval(gc)")
        for _ in range(6):
            reload(tab)
    assert tab.errors == []


def test_what_is_not_saved_is_named_and_can_be_saved(new_tab, tmp_path, monkeypatch):
    large = tmp_path / "census.csv"
    large.write_text("x,y\n" + "1,2\n" * 300_000)
    monkeypatch.setattr(build, "sample_files", lambda: sample_files() | {"census": large})
    build.build_site(tmp_path / "dist", mirrored_packages())
    tab = new_tab(tmp_path / "dist").open()
    tab.wait(offline="ready")
    libraries = "matplotlib, openpyxl, pandas, " if mirrored_packages() else "openpyxl, "
    has_network = any((tmp_path / "dist").glob("assets/*/data/dinov2.bin"))
    others = f"holidays, {libraries}{'the picture networks, ' if has_network else ''}"
    names = f"{others.removesuffix(', ')} and the sample “census”"
    assert tab.text("#offline-status") == f"Ready to work offline, except for {names}."
    button = tab.page.get_by_role("button", name=f"Save {names} for offline use")
    expect(button).to_contain_text(" MB)")
    button.click()
    expect(tab.page.locator("#save-extras")).to_be_hidden()
    assert tab.text("#offline-status") == "Ready to work offline."
    assert any(url.endswith("census.csv") for url in tab.page.evaluate(CACHED)["urls"])


def test_a_stalled_download_starts_again_after_a_restart(new_tab):
    tab, over = new_tab(), threading.Event()

    def asked():
        return [path for path in tab.host.requests if path.endswith(".wasm")]

    tab.host.drops = lambda path: path.endswith(".wasm") and len(asked()) == 1 and over.wait()
    tab.page.clock.install()
    try:
        tab.page.goto(tab.host.url)
        while not asked():
            tab.page.wait_for_timeout(50)
        tab.page.clock.fast_forward(20_000)
        with tab.page.expect_navigation():
            tab.press("Restart")
        tab.wait(page="ready", engine="ready")
        assert len(asked()) == 2
    finally:
        over.set()


def test_a_hosted_model_is_always_current_and_works_offline(new_tab, site, tmp_path):
    folder = shutil.copytree(site, tmp_path / "dist")
    (folder / "models").mkdir(exist_ok=True)
    tab = new_tab(folder).open()
    read = "fetch('models/rent.tabtrain').then((response) => response.text())"
    for age, text in ((100, "first"), (0, "second")):
        (folder / "models/rent.tabtrain").write_text(text)
        os.utime(folder / "models/rent.tabtrain", (time.time() - age,) * 2)
        assert tab.page.evaluate(read) == text
    tab.wait(offline="ready")
    tab.host.stop()
    assert tab.page.evaluate(read) == "second"


def test_a_lone_tab_hears_of_an_update_in_a_notice_that_fits_a_phone(
    new_tab, site, tmp_path, monkeypatch
):
    tab = new_tab(shutil.copytree(site, tmp_path / "dist"), viewport={"width": 390, "height": 700})
    tab.page.clock.install()
    tab.open().wait(offline="ready")
    monkeypatch.setattr(build, "stylesheet", lambda: b"")
    build.build_site(tab.host.folder)
    tab.page.clock.fast_forward(60_000)
    notice = tab.page.locator("#update")
    expect(notice).to_be_in_viewport(ratio=1)
    spills = "(all) => all.some((each) => each.scrollWidth > each.clientWidth)"
    assert not notice.get_by_role("button").evaluate_all(spills)
    tab.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    footer = tab.page.locator("footer").bounding_box()
    assert footer["y"] + footer["height"] <= notice.bounding_box()["y"] + 1
    tab.press("Later")
    expect(notice).to_be_hidden()


def test_an_update_takes_over_though_the_page_was_busy_when_it_arrived(
    new_tab, site, tmp_path, monkeypatch
):
    tab = new_tab(shutil.copytree(site, tmp_path / "dist")).open()
    tab.wait(offline="ready")
    monkeypatch.setattr(build, "stylesheet", lambda: b"h1 { font-style: italic }")
    build.build_site(tab.host.folder)
    tab.page.evaluate(UPDATE_AMID_REQUESTS)
    tab.press("Reload now")
    expect(tab.page.locator("h1")).to_have_css("font-style", "italic")


def test_damaged_missing_and_cleared_files_are_fetched_again(new_tab):
    tab = new_tab().open()
    tab.wait(offline="ready")
    saved = sorted(tab.page.evaluate(CACHED)["urls"])
    tab.page.evaluate("""async () => {
        const cache = await caches.open((await caches.keys())[0]);
        for (const request of await cache.keys()) {
            const damage = /wasm$|boot.js$|index.html|app.bundle$|fires.csv$/.test(request.url);
            if (damage) await cache.put(request, new Response("damaged"));
            if (/numpy.bundle$/.test(request.url)) await cache.delete(request);
        }
    }""")
    reload(tab)
    tab.open("#/fire?pace=max&epochs=2").train()
    tab.wait(offline="ready")
    tab.errors[:] = [error for error in tab.errors if "integrity" not in error]

    # Another site on the same origin clears every cache while the server is away.
    tab.page.context.new_cdp_session(tab.page).send("Network.clearBrowserCache")
    tab.host.stop()
    tab.page.evaluate(
        "async () => { for (const name of await caches.keys()) await caches.delete(name) }"
    )
    tab.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    tab.wait(offline="incomplete")
    assert "Reconnect" in tab.text("#offline-status")
    tab.host.start()
    tab.page.evaluate("dispatchEvent(new Event('online'))")
    tab.wait(offline="ready")
    assert sorted(tab.page.evaluate(CACHED)["urls"]) == saved


def test_a_new_deployment_replaces_the_old_whole_and_interrupts_no_one(
    new_tab, site, tmp_path, monkeypatch
):
    folder = shutil.copytree(site, tmp_path / "dist")
    training = new_tab(folder).open("#/fire?epochs=5000")
    training.wait(offline="ready")
    training.page.evaluate(
        "caches.open('a-neighbour').then((cache) => cache.put('/x', new Response('x')))"
    )
    old_style = training.page.evaluate("tabtrain.urls['style.css']")
    training.train(until="running")
    training.train("Pause", until="paused")

    style = build.stylesheet() + b"h1 { font-style: italic }"
    monkeypatch.setattr(build, "stylesheet", lambda: style)
    build.build_site(folder)
    training.train("Resume", until="running")
    other = Tab(training.page.context.new_page(), training.host).open()
    expect(other.page.locator("h1")).to_have_css("font-style", "normal")
    for tab in (other, training):
        expect(tab.page.locator("#update")).to_be_visible()
    other.page.get_by_role("button", name="Reload now").click()
    expect(other.page.locator("h1")).to_have_css("font-style", "italic")
    other.wait(offline="ready")

    assert training.page.evaluate("(url) => fetch(url).then((response) => response.ok)", old_style)
    expect(training.page.locator("h1")).to_have_css("font-style", "normal")
    assert training.value("epoch") > 0
    training.page.close()
    for _ in range(40):
        other.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        other.page.wait_for_timeout(500)
        if old_style not in other.page.evaluate(CACHED)["urls"]:
            break
    else:
        pytest.fail("the old deployment's files were never deleted")
    assert "a-neighbour" in other.page.evaluate(CACHED)["names"]
    assert other.errors == []
