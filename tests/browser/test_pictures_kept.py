"""A project of pictures that the user keeps in the browser."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser.support import Tab
from tests.browser.table_support import dialogs, download
from tests.browser.test_pictures import counts, files, give, news, rename
from tests.pictures.support import RELEASED_PROJECT, drawn, encoded, require_backbone

RECORDS = """async () => {
    const finished = (request) =>
        new Promise((done) => (request.onsuccess = () => done(request.result)));
    const { name } = (await indexedDB.databases()).find(({ name }) => name.endsWith(":pictures"));
    const database = await finished(indexedDB.open(name));
    const count = (store) => finished(database.transaction(store).objectStore(store).count());
    const counts = [await count("outlines"), await count("pictures")];
    database.close();
    return counts;
}"""
# What the first release that kept projects wrote, which every later one must open.
STORE_AS_RELEASED = """async (jpeg) => {
    const request = indexedDB.open("tabtrain:/school/tabtrain/:pictures");
    await new Promise((done) => (request.onsuccess = done));
    const transaction = request.result.transaction(["outlines", "pictures"], "readwrite");
    const outline = { name: "ab", revision: 3, time: 1e12, classes: [["Ripe?", [7]], ["Raw", []]] };
    transaction.objectStore("outlines").put(JSON.stringify(outline), "ab");
    const record = { name: "a.jpg", recording: "cd", checksums: "[[1, 2]]" };
    record.jpeg = new Uint8Array(jpeg).buffer;
    transaction.objectStore("pictures").put(record, ["ab", 7]);
    await new Promise((done) => (transaction.oncomplete = done));
}"""


@pytest.fixture(scope="module", autouse=True)
def _backbone():
    require_backbone()


def tick(tab):
    return tab.page.get_by_label("Keep these pictures in this browser")


def state(tab):
    return expect(tab.page.locator(".keep-offer .hint"))


def problem(tab):
    return expect(tab.page.locator(".keep-offer .problem"))


def listed(tab):
    return expect(tab.page.locator(".kept-projects strong"))


def with_project(tab):
    give(tab.open("#/pictures"), "Open a zip", RELEASED_PROJECT)
    news(tab).to_have_text("Added 5 pictures.")
    tab.settle()
    return tab


def kept(tab):
    tick(with_project(tab)).check()
    state(tab).to_contain_text("5 pictures kept.")
    return tab


def beside(tab):
    other = Tab(tab.page.context.new_page(), tab.host)
    other.page.on("pageerror", lambda error: tab.errors.append(str(error)))
    return other.open("#/pictures")


def go_on(tab):
    tab.press("Go on with these")
    news(tab).to_contain_text("Opened")
    tab.settle()
    return tab


def add_picture(tab, seed):
    chosen = files({"new.png": encoded(drawn("dots", seed))})
    tab.page.get_by_label("Add files").first.set_input_files(chosen)
    news(tab).to_have_text("Added 1 picture.")
    tab.settle()


def come_back_to(tab):
    tab.page.evaluate("dispatchEvent(new Event('focus'))")
    tab.settle()


def asks_before_leaving(tab):
    return not tab.page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def saved(tab):
    """Each picture's class, whether it is from a recording, and its bytes."""
    archive = zipfile.ZipFile(io.BytesIO(download(tab, "Save the pictures")))
    names = archive.namelist()
    assert len({name.split("/")[1] for name in names if "/recording" in name}) == 1
    return [(name.split("/")[0], "/recording" in name, archive.read(name)) for name in names]


def test_a_project_is_kept_only_on_request_and_outlives_its_tab(new_tab):
    first = with_project(new_tab())
    assert (first.page.evaluate(RECORDS), asks_before_leaving(first)) == ([0, 0], True)
    tick(first).check()
    rename(first, 0, "<b>ripe?")
    first.press("Add a class")
    add_picture(first, 1)
    state(first).to_contain_text("6 pictures kept.")
    assert not asks_before_leaving(first)
    before = saved(first)
    first.page.close()

    tab = beside(first)
    listed(tab).to_have_text(["<b>ripe?, boxes, Class 3"])
    assert list(counts(go_on(tab)).items()) == [("<b>ripe?", 3), ("boxes", 3), ("Class 3", 0)]
    assert saved(tab) == before
    listed(tab).to_have_count(0)
    give(tab, "Open a zip", files({"pictures.zip": download(tab, "Save the pictures")}))
    news(tab).to_contain_text("Left out 6")
    add_picture(tab, 2)
    tab.page.get_by_role("button", name="Remove the class").nth(1).click()
    state(tab).to_contain_text("4 pictures kept.")
    assert tab.page.evaluate(RECORDS) == [1, 4]
    tab.press("Undo")
    state(tab).to_contain_text("7 pictures kept.")
    tab.train()
    assert tab.panel("headline").startswith("On 7 pictures it never saw, from")  # fewer scenes

    tick(tab).uncheck()
    assert (sum(counts(tab).values()), tab.page.evaluate(RECORDS)) == (7, [0, 0])
    assert asks_before_leaving(tab)


def test_neither_the_demonstration_nor_undo_overwrites_a_kept_project(new_tab):
    tab = kept(new_tab())
    tab.page.reload()
    go_on(tab.open("#/pictures")).press("Undo")
    assert (counts(tab), tab.page.evaluate(RECORDS)) == ({"Class 1": 0, "Class 2": 0}, [1, 5])
    tab.press("Redo")
    expect(tick(tab)).to_be_checked()
    tab.train("Show me, with made-up pictures")
    expect(tick(tab)).not_to_be_checked()
    listed(tab).to_have_text(["Ripe_, boxes"])
    with dialogs(tab, accept=False):
        tab.press("Forget")
    assert (counts(tab), tab.page.evaluate(RECORDS)) == ({"Ball": 12, "Box": 12}, [1, 5])
    with dialogs(tab):
        tab.press("Forget")
    listed(tab).to_have_count(0)
    assert tab.page.evaluate(RECORDS) == [0, 0]


def test_two_tabs_each_keep_their_own_changes(new_tab):
    first = kept(new_tab())
    second = go_on(beside(first))
    first.press("Remove the class")
    state(first).to_contain_text("3 pictures kept.")
    add_picture(second, 1)
    state(second).to_contain_text("6 pictures kept. Another tab changed this project")
    assert first.page.evaluate(RECORDS) == [2, 9]

    listed(second).to_have_text(["boxes"])
    with dialogs(second):
        second.press("Forget")
    second.settle()
    rename(first, 0, "squares")
    problem(first).to_contain_text("forgotten in another tab")
    expect(tick(first)).not_to_be_checked()
    assert (first.page.evaluate(RECORDS), asks_before_leaving(first)) == ([1, 6], True)

    assert counts(go_on(first)) == {"Ripe_": 3, "boxes": 3}
    rename(first, 1, "squares")
    first.settle()
    come_back_to(second)
    state(second).to_contain_text("Another tab has changed this project since")
    tick(second).uncheck()
    second.settle()
    listed(second).to_have_text(["Ripe_, squares"])


def test_full_storage_is_said_and_spoils_nothing_that_was_kept(new_tab):
    tab = new_tab().open("#/pictures")
    tab.page.evaluate(STORE_AS_RELEASED, list(encoded(drawn("dots", 0, (224, 224)), "JPEG")))
    come_back_to(tab)
    assert counts(go_on(tab)) == {"Ripe?": 1, "Raw": 0}
    # A transaction that exceeds the quota is aborted as it commits.
    tab.page.evaluate(
        """() => {
            const put = (window.put = IDBObjectStore.prototype.put);
            IDBObjectStore.prototype.put = function (...given) {
                const value = new DOMException("", "QuotaExceededError");
                Object.defineProperty(this.transaction, "error", { value, configurable: true });
                const request = put.apply(this, given);
                if (this.name === "outlines") request.onsuccess = () => this.transaction.abort();
                return request;
            };
        }"""
    )
    add_picture(tab, 1)
    problem(tab).to_contain_text("storage is full")
    state(tab).to_contain_text("1 picture kept.")
    assert (tab.page.evaluate(RECORDS), asks_before_leaving(tab)) == ([1, 1], True)
    tab.page.evaluate("() => { IDBObjectStore.prototype.put = put }")
    rename(tab, 0, "Ripe")
    state(tab).to_contain_text("2 pictures kept.")
    problem(tab).to_be_empty()


def test_a_picture_that_fails_to_open_once_is_not_deleted(new_tab):
    tab = beside(kept(new_tab()))
    tab.page.evaluate(
        """() => {
            const get = IDBObjectStore.prototype.get;
            IDBObjectStore.prototype.get = () => {
                IDBObjectStore.prototype.get = get;
                throw new DOMException("Connection to the database lost", "UnknownError");
            };
        }"""
    )
    go_on(tab)
    assert (sum(counts(tab).values()), tab.page.evaluate(RECORDS)) == (4, [1, 5])
    problem(tab).to_contain_text("kept copy stays as it was")
    expect(tick(tab)).not_to_be_checked()
    tab.press("Go on with these")
    state(tab).to_contain_text("5 pictures kept.")
    problem(tab).to_be_empty()


def test_denied_storage_is_said_only_to_someone_who_asks_for_it(new_tab):
    tab = new_tab()
    tab.page.add_init_script(
        "IDBFactory.prototype.open = () => { throw new DOMException('', 'SecurityError') }"
    )
    problem(with_project(tab)).to_be_empty()
    tick(tab).click()
    problem(tab).to_contain_text("does not let this site keep pictures")
    expect(tick(tab)).not_to_be_checked()
    assert asks_before_leaving(tab)
