"""The engine's pool of web workers, and long requests beside short ones."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.table_support import choose, download, go, pick, shop_csv, train
from tests.parallel.support import series_csv
from tests.pictures.support import require_backbone, write_folder

PHONE = "Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 Chrome/130.0.0.0 Mobile Safari/537.36"
_LISTEN = """
from tabtrain import parallel
from tabtrain.parallel import pool
heard, hear = [], pool.Pool._hear
pool.Pool._hear = lambda *given: (heard.append(given[2]), hear(*given))
None"""
# A worker's item never ends, so the run cannot either.
_STALL = """() => pyodide.runPython(`
from tabtrain.parallel.server import Server
def stall(self, item):
    from tabtrain.parallel.packing import pack
    self._send(pack(("advanced", 0.5)))
    while True: pass
Server._run = stall
`)"""


def opened(new_tab, route, workers, **options):
    tab = new_tab(**options)
    tab.page.goto(f"{tab.host.url}{f'?workers={workers}' if workers else ''}#/{route}")
    tab.wait(page="ready", engine="ready")
    tab.settle()
    tab.python(_LISTEN)
    return tab


def until(tab, condition):
    for _ in range(1200):
        if condition():
            return
        tab.page.wait_for_timeout(50)
    pytest.fail("It never happened.")


def heard(tab):
    return tab.python("parallel.current_pool().collect(); heard")


def helpers(tab):
    return tab.page.workers[1:]


def warm(tab, module):
    tab.python(f"parallel.warm_up(1e10, {module!r})")
    until(tab, lambda: "imported" in heard(tab))
    (helper,) = helpers(tab)
    return helper


def forecast(tab):
    tab.settle()
    tab.wait(run="done")
    return download(tab, "Download as CSV")


@pytest.fixture
def alone(new_tab):
    tab = opened(new_tab, "forecast", 1)
    pick(tab, "shops.csv", series_csv(400))
    found = forecast(tab)
    assert not helpers(tab)
    return found


def test_series_are_shared_offline_and_the_worker_ends_when_idle(new_tab, alone):
    tab = opened(new_tab, "forecast", 2)
    tab.wait(offline="ready")
    tab.host.stop()
    warm(tab, "tabtrain.forecasting.job")
    pick(tab, "shops.csv", series_csv(400))
    assert forecast(tab) == alone
    assert set(heard(tab)) - {"advanced"} == {"imported", "finished"}
    tab.python("pool.IDLE_SECONDS = 0.1")
    until(tab, lambda: not helpers(tab))


def test_the_engine_redoes_the_items_of_a_worker_that_ends(new_tab, alone):
    tab = opened(new_tab, "forecast", 2)
    helper = warm(tab, "tabtrain.forecasting.job")
    helper.evaluate(_STALL.replace("while True: pass", "import js; js.close(); raise SystemExit"))
    pick(tab, "shops.csv", series_csv(400))
    assert forecast(tab) == alone
    assert "advanced" in heard(tab)
    tab.errors.clear()


def test_waiting_spins_no_core_and_a_new_setting_ends_the_busy_worker(new_tab):
    tab = opened(new_tab, "forecast", 2)
    helper = warm(tab, "tabtrain.forecasting.job")
    helper.evaluate(_STALL)
    tab.python(
        "host, waits = parallel.current_pool().host, []\n"
        "host.wait = lambda waiter, wait=host.wait: (waits.append(1), wait(waiter))[1]"
    )
    pick(tab, "shops.csv", series_csv(400))
    until(tab, lambda: tab.python("len(waits)"))
    rate = "import time; [len(waits), time.monotonic()]"
    count, start = tab.python(rate)
    tab.page.wait_for_timeout(1000)
    later, end = tab.python(rate)
    assert later - count < 2 + 5 * (end - start)
    tab.page.evaluate("location.hash = '#/forecast?horizon=3'")
    until(tab, lambda: helper not in helpers(tab))
    tab.settle()
    tab.wait(run="done")


def test_a_map_that_is_run_to_its_end_does_not_wait_for_ever(new_tab):
    tab = opened(new_tab, "forecast", 2)
    warm(tab, "tabtrain.forecasting.job")
    code = f"""import tabtrain as tt
open("/shops.csv", "wb").write({series_csv(100)!r})
len(tt.forecast("/shops.csv").series)"""
    assert tab.python(code) == 100


@pytest.mark.parametrize(
    ("rows", "agent", "started"), [(200, None, 0), (2000, PHONE, 0), (2000, None, 1)]
)
def test_reading_a_large_table_starts_a_worker_except_on_a_phone(new_tab, rows, agent, started):
    tab = opened(new_tab, "table", None, user_agent=agent)
    tab.page.workers[0].evaluate(
        "Object.defineProperty(navigator, 'hardwareConcurrency', { value: 2 }), 0"
    )
    pick(tab, "shop.csv", shop_csv(rows))
    assert tab.python("len(parallel.current_pool().workers)") == started
    until(tab, lambda: len(helpers(tab)) == started)
    tab.page.evaluate("tabtrain.restartEngine()")
    tab.wait(engine="ready")
    until(tab, lambda: not helpers(tab))


def test_pictures_are_shared(new_tab, tmp_path):
    require_backbone()
    zipped = shutil.make_archive(tmp_path / "all", "zip", write_folder(tmp_path / "in", range(6)))
    models = []
    for workers in (1, 2):
        tab = opened(new_tab, "pictures", workers)
        if workers > 1:
            warm(tab, "tabtrain.pictures.embedder")
        tab.page.locator("input[type=file][accept*=zip]").first.set_input_files(zipped)
        tab.page.wait_for_selector("[data-part=classes][data-waiting]")
        train(tab)
        models.append(download(tab, "Download the model"))
    assert models[0] == models[1]
    assert set(heard(tab)) - {"advanced"} == {"imported", "finished"}


def test_the_form_answers_while_every_row_is_checked(new_tab):
    tab = opened(new_tab, "table", 1)
    pick(tab, "shop.csv", shop_csv(9000))
    go(tab, "train")
    choose(tab, "Model", "linear")
    train(tab)
    tab.python("""
from tabtrain.routes.table.engine import experiment
held = [True]
def check(*given, real=experiment.check_every_row):
    while held:
        yield 0.0
    return (yield from real(*given))
experiment.check_every_row = check""")
    go(tab, "understand", "odd")
    tab.press("Check every row")
    go(tab, "predict", "row")
    before = tab.text("output[name=prediction]")
    tab.page.get_by_label("size", exact=True).last.fill("9.5")
    tab.page.keyboard.press("Tab")
    expect(tab.page.locator("output[name=prediction]")).not_to_have_text(before)
    # So does a request whose answer the page awaits.
    go(tab, "keep")
    with tab.page.expect_download():
        tab.press("Download a report")
    assert "all 9,000 rows" not in tab.panel("surprising")
    tab.python("held.clear()")
    tab.settle()
    assert "all 9,000 rows" in tab.panel("surprising")
