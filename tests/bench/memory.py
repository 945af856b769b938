"""What the tab's process holds on each route, beside stock Pyodide with numpy."""

import psutil

from tabtrain.builder.pages import all_routes
from tests.bench.report import print_table

_SETTLING_MS = 3000  # for compiling in the background to end
_REST_MS = 25_000  # within which an idle worker collects its garbage
# Each route's usual job. Any other route is only opened.
_JOBS = {
    **dict.fromkeys(("descent", "neuron", "iris", "fire", "trees"), ("pace=max", "Train")),
    "table": ("sample=penguins", "Train"),
    "playground": ("pace=max&epochs=200", "Train"),
    "digits": ("pace=max&epochs=1", "Train"),
    "language": ("epochs=1", "Train"),
    "console": ("", "Run"),
}


def _held(tab, after=_SETTLING_MS):
    """In MB: memory that is the process's own, and so leaves out the browser's shared code."""
    tab.page.wait_for_timeout(after)
    tab.page.request_gc()
    tab.page.wait_for_timeout(500)
    devtools = tab.page.context.browser.new_browser_cdp_session()
    processes = devtools.send("SystemInfo.getProcessInfo")["processInfo"]
    renderers = [psutil.Process(each["id"]) for each in processes if each["type"] == "renderer"]
    return max(each.memory_full_info().uss for each in renderers) / 1e6


def _at_rest(tab):
    """A browser stops an idle service worker after 30 seconds, unless a test is watching it."""
    devtools = tab.page.context.new_cdp_session(tab.page)
    devtools.send("ServiceWorker.enable")
    devtools.send("ServiceWorker.stopAllWorkers")
    return _held(tab, _REST_MS)


def _stock(tab):
    tab.page.goto(f"{tab.host.url}bench/stock.html")
    tab.page.wait_for_function("() => window.finishedAt")
    held = _at_rest(tab)
    tab.page.context.close()
    return held


def _tour(tab):
    """One tab takes the routes in turn, as a visitor would, so each figure includes those above."""
    tab.open().wait(offline="ready")
    yield "#/, just saved for offline use", _held(tab)
    yield "#/, at rest", _at_rest(tab)
    for route in all_routes()[1:]:
        settings, button = _JOBS.get(route.name, ("", None))
        tab.open(f"#/{route.name}?{settings}")
        if button:
            tab.train(button)
        yield f"then #/{route.name}", _held(tab)
    with tab.open().page.workers[-1].expect_event("close", timeout=180_000):
        pass
    yield "back on #/, at rest, with the console closed", _at_rest(tab)


def memory(visit, options):
    stock = _stock(visit())
    sizes = [("stock Pyodide with numpy", stock), *_tour(visit())]
    rows = [[step, f"{size:.0f}", f"{size / stock:.2f}x"] for step, size in sizes]
    print_table("Memory of the tab's process, one run", ["", "MB", "ratio"], rows)
