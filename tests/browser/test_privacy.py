"""A marker goes through every feature of the table page, and must not get out."""

import base64
from urllib.parse import unquote

from playwright.sync_api import expect

from tests.browser.table_support import (
    choose,
    dialogs,
    download,
    go,
    paste,
    pick,
    predict_file,
    shop_csv,
    train,
)

MARKER = "zq7secret"
# Each kind of private text has its own ending, to tell what a saved model holds.
FILE, COLUMN, CATEGORY, CELL, TYPED = (
    MARKER + end for end in ("File", "Column", "Kind", "Cell", "Typed")
)
WATCH_ADDRESSES = """
    window.addresses = [];
    for (const method of ["pushState", "replaceState"]) {
        const real = history[method];
        history[method] = (...given) => {
            addresses.push(JSON.stringify(given));
            real.apply(history, given);
        };
    }
    addEventListener("hashchange", (event) => addresses.push(event.newURL));
"""
# Everything that the origin stores, as text by place. Of a cached body, only the marker.
STORED = """async (marker) => {
    const finished = (request) =>
        new Promise((done) => (request.onsuccess = () => done(request.result)));
    const text = async (value) => value instanceof Blob ? value.text()
        : ArrayBuffer.isView(value) || value instanceof ArrayBuffer
        ? new TextDecoder().decode(value)
        : value && typeof value === "object"
        ? (await Promise.all(Object.entries(value).flat().map(text))).join(" ") : String(value);
    const found = {
        local: JSON.stringify(localStorage), session: JSON.stringify(sessionStorage),
        cookies: document.cookie, name: window.name, caches: "", databases: "",
    };
    for (const name of await caches.keys()) {
        const cache = await caches.open(name);
        for (const request of await cache.keys()) {
            const body = await (await cache.match(request)).text();
            found.caches += `${name} ${request.url} ${body.includes(marker) ? marker : ""}`;
        }
    }
    for (const { name } of await indexedDB.databases()) {
        const database = await finished(indexedDB.open(name));
        for (const store of database.objectStoreNames) {
            for (const all of ["getAllKeys", "getAll"]) {
                const request = database.transaction(store).objectStore(store)[all]();
                const values = await finished(request);
                found.databases += `${name} ${store} ${await text(values)}`;
            }
        }
        database.close();
    }
    return found;
}"""


def holds_marker(text):
    encoded = (
        base64.b64encode(("." * shift + MARKER).encode()).decode()[4:12] for shift in range(3)
    )
    return MARKER in unquote(text).lower() or any(each in text for each in encoded)


def places_holding_it(tab):
    stored = tab.page.evaluate(STORED, MARKER) | {"all cookies": str(tab.page.context.cookies())}
    return {place: text for place, text in stored.items() if holds_marker(text)}


def test_a_table_stays_in_the_tab(new_tab):
    header, *lines = (
        shop_csv(names=("size", "colour", COLUMN), colours=(CATEGORY, "b", "c")).decode().split()
    )
    lines[0] = f"{CELL},b,1"  # a stray word among numbers
    table = "\n".join(
        [f"{header},remark", *(f"{line},{CELL} no. {n}" for n, line in enumerate(lines))]
    )
    tab = new_tab()
    sent = []
    tab.page.context.on(
        "request", lambda each: sent.append(f"{each.url} {each.headers} {each.post_data}")
    )
    tab.page.add_init_script(WATCH_ADDRESSES)
    tab.open("#/table")

    paste(tab, table)
    pick(tab, f"{FILE}.csv", b"<html>" + table.encode())  # refused
    pick(tab, f"{FILE}.csv", table.encode())
    assert CELL in tab.text(".columns")
    go(tab, "train")
    choose(tab, "Kind of colour", "text")
    choose(tab, "Target", COLUMN)
    choose(tab, "Model", "network")
    tab.page.get_by_label("Learn ln(1 + value)").check()
    choose(tab, "Split by", "size")
    tab.unfold("Show the code")
    assert COLUMN in train(tab)
    go(tab, "predict")
    tab.type("size", TYPED)
    assert CELL.encode() in predict_file(tab, table.encode(), f"{FILE}.csv")
    for button in ("Download a report", "Export to Python", "Export to TensorFlow.js"):
        assert CELL.encode() not in download(tab, button)
    pick(tab, f"{FILE}.tabtrain", download(tab, "Download the model"), "Open a model file")
    links = tab.page.locator("[href]").evaluate_all("(links) => links.map((each) => each.href)")

    go(tab, "keep")
    tab.press("Open in the console")
    tab.wait(route="console")
    tab.settle()
    tab.press("Run")
    expect(tab.page.get_by_role("log")).to_contain_text(f"in {COLUMN}", timeout=60_000)
    tab.wait(run="done")
    tab.page.go_back()
    tab.wait(route="table", offline="ready")
    assert places_holding_it(tab) == {}

    tab.press("Keep in this browser")
    tab.settle()
    stored = places_holding_it(tab)
    assert list(stored) == ["databases"]
    assert CATEGORY in stored["databases"]
    assert not holds_marker(stored["databases"].replace(COLUMN, "").replace(CATEGORY, ""))
    with dialogs(tab):
        tab.press("Delete")
        tab.settle()
    assert places_holding_it(tab) == {}

    addresses = tab.page.evaluate("[...addresses, location.href, document.title]")
    assert any("log=1" in address for address in addresses)
    assert any("tabtrain.routes.table.bundle" in path for path in tab.host.requests)
    assert not [
        each for each in (*addresses, *links, *sent, *tab.host.requests) if holds_marker(each)
    ]
