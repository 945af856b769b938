"""Offline use, and new deployments."""

import shutil

import pytest
from playwright.sync_api import expect

from tabtrain.builder import build
from tests.browser.support import Tab

CACHED = """async () => {
    const names = await caches.keys();
    const cache = await caches.open(names.find((name) => name.startsWith("tabtrain:")));
    return { names, urls: (await cache.keys()).map((request) => request.url) };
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

    expect(tab.page.locator("#save-extras")).to_contain_text(" MB)")
    tab.host.start()
    tab.page.locator("#save-extras").click()
    expect(tab.page.locator("#save-extras")).to_be_hidden()
    assert any(url.endswith("digits.bin") for url in tab.page.evaluate(CACHED)["urls"])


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
