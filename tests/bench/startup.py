"""How soon the site is ready, and what it fetches on the way."""

import gzip
from collections import Counter
from statistics import median

from tests.bench.report import print_table
from tests.browser.support import SUB_PATH

# Browsers store compiled code only a few seconds into a visit. Both sides get that time.
_STAY_MS = 3000
# A new window spends half a second of CPU on its own toolbar, which is no part of either side.
_NEW_WINDOW_MS = 1500
# Notes when the page and the engine are ready, presses Train at once, and notes when that is done.
_STOPWATCH = """new MutationObserver(() => {
    const { page, engine, route, run } = document.documentElement?.dataset ?? {};
    if (page === "ready" && engine === "ready") window.readyAt ??= performance.now();
    if (route === "fire" && !window.pressed) {
        window.pressed = true;
        document.querySelector("[data-action=train]").click();
    }
    if (route === "fire" && run === "done") window.finishedAt ??= performance.now();
}).observe(document, {
    subtree: true,
    attributeFilter: ["data-page", "data-engine", "data-route", "data-run"],
})"""


def _time(context, url, mark, saved=False):
    page = context.new_page()
    page.add_init_script(_STOPWATCH)
    page.wait_for_timeout(_NEW_WINDOW_MS)
    page.goto(url)
    milliseconds = page.wait_for_function(f"() => window.{mark}", polling=250).json_value()
    if saved:
        page.wait_for_selector("html[data-offline=ready]")
    page.wait_for_timeout(_STAY_MS)
    page.close()
    return milliseconds


def _one_round(tab):
    context, url = tab.page.context, tab.host.url
    times = {"stock": _time(context, f"{url}bench/stock.html", "finishedAt")}
    _time(context, f"{url}bench/fire.html", "finishedAt")
    times["tfjs fire"] = _time(context, f"{url}bench/fire.html", "finishedAt")
    context.close()
    return times


def _fetched_before_ready(tab):
    """Saving for offline use starts when the engine is ready, so it is switched off here."""
    tab.page.add_init_script("ServiceWorker.prototype.postMessage = () => {}")
    tab.host.requests.clear()
    tab.open()
    counts = Counter(path.removeprefix(SUB_PATH) or "index.html" for path in tab.host.requests)
    sizes = {path: len(gzip.compress((tab.host.folder / path).read_bytes(), 6)) for path in counts}
    first = [
        size for path, size in sizes.items() if path.endswith(("index.html", ".css", "boot.js"))
    ]
    twice = [path for path, count in counts.items() if count > 1 and path != "sw.js"]
    total = sum(sizes[path] * count for path, count in counts.items())
    return [f"{sum(first) / 1e6:.3f}", f"{total / 1e6:.2f}", ", ".join(twice) or "none"]


def startup(visit, options):
    rounds = []
    for _ in range(options.repeats):
        times = _one_round(visit())
        tab = visit()
        context, url = tab.page.context, tab.host.url
        times["first"] = _time(context, url, "readyAt", saved=True)
        times["second"] = _time(context, url, "readyAt", saved=True)
        times["fire"] = _time(context, f"{url}#/fire?pace=max", "finishedAt")
        times["fourth"] = _time(context, url, "readyAt")
        context.close()
        rounds.append(times)
    ms = {name: median(times[name] for times in rounds) for name in rounds[0]}
    stock = "stock Pyodide and numpy, first visit"
    rows = [
        [label, f"{ms[ours]:.0f}", rival_label, f"{ms[rival]:.0f}", f"{ms[ours] / ms[rival]:.2f}x"]
        for label, ours, rival_label, rival in (
            ("ready, first visit", "first", stock, "stock"),
            ("ready, second visit", "second", stock, "stock"),
            ("ready, fourth visit", "fourth", stock, "stock"),
            ("fire trained, third visit", "fire", "TensorFlow.js with tfjs-vis", "tfjs fire"),
        )
    ]
    print_table("Start-up", ["from opening to", "ms", "against", "ms", "time ratio"], rows)
    columns = ["before first paint", "before the engine is ready", "fetched twice"]
    print_table("MB fetched, gzipped", columns, [_fetched_before_ready(visit())])
