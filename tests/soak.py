"""Trains and changes route for ten minutes, and checks that neither interpreter's memory grows."""

import argparse
import itertools
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tabtrain.builder.build import build_site
from tests.bench.report import print_table
from tests.browser.support import Host, Tab, launch
from tests.run import ensure_browser

_RUNS = [
    "#/fire?pace=max&seed={}",
    "#/descent?pace=max&steps=1000&seed={}",
    "#/neuron?pace=max&epochs=5{:02}",
    "#/iris?pace=max&seed={}",
    "#/table?sample=penguins&seed={}",
    "#/playground?pace=max&epochs=100&seed={}",
    "#/digits?pace=max&epochs=1&seed={}",
    "#/trees?pace=max&model=boosted&seed={}",
    "#/language?epochs=1&seed={}",
]
_PYTHON_MEMORY = """() => [
    pyodide._module.HEAPU8.length / 1e6,
    pyodide.runPython("import gc, sys; gc.collect(); len(gc.get_objects())") / 1e3,
]"""
_COLUMNS = ["page MB", "page objects (k)", "worker MB", "worker objects (k)", "JS MB", "nodes (k)"]
_ALLOWED_GROWTH = 1.05
# At its real length, Undo's history would still be filling at the end, which looks like a leak.
_SHORTEN_HISTORY = "from tabtrain.page import history; history.MOST_ENTRIES = 10"


def _measure(tab, devtools):
    devtools.send("HeapProfiler.collectGarbage")
    python = [*tab.page.evaluate(_PYTHON_MEMORY), *tab.page.workers[0].evaluate(_PYTHON_MEMORY)]
    heap = devtools.send("Runtime.getHeapUsage")["usedSize"] / 1e6
    return [*python, heap, devtools.send("Memory.getDOMCounters")["nodes"] / 1e3]


def main():
    parser = argparse.ArgumentParser(prog="build.py soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    end = time.monotonic() + 60 * parser.parse_args().minutes
    ensure_browser()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        build_site(Path(folder, "dist"))
        tab = Tab(launch(playwright, "chromium").new_page(), Host(Path(folder, "dist")))
        tab.page.on("dialog", lambda dialog: dialog.accept())
        devtools = tab.page.context.new_cdp_session(tab.page)
        tab.open().page.evaluate("(code) => pyodide.runPython(code)", _SHORTEN_HISTORY)
        rounds = []
        for number in itertools.count():
            tab.open("#/?points=0.1,0.2").click_at(0.7, 0.6)
            tab.wait(run="done")
            tab.open(f"#/backprop?backward=9&w={number % 100 / 100}")
            for address in _RUNS:
                tab.open(address.format(number % 100)).train()
            tab.open(f"#/forecast?sample=turnover&horizon={number % 24 + 1}").wait(run="done")
            tab.open("#/pictures").press("Show me, with made-up pictures")
            tab.settle()
            tab.wait(run="done")
            tab.settle()
            rounds.append(_measure(tab, devtools))
            if time.monotonic() > end and number >= 3:
                break
    shown = sorted({0, len(rounds) // 4, len(rounds) // 2, len(rounds) * 3 // 4, len(rounds) - 1})
    rows = [[(n + 1) * (len(_RUNS) + 4), *(f"{v:.1f}" for v in rounds[n])] for n in shown]
    print_table("Memory", ["runs", *_COLUMNS], rows)
    # The first half warms caches and fills the fire page's table of runs.
    pairs = zip(_COLUMNS, rounds[len(rounds) // 2], rounds[-1], strict=True)
    grown = [name for name, middle, last in pairs if last > middle * _ALLOWED_GROWTH]
    if grown or tab.errors:
        sys.exit(f"Grew in the second half: {grown}. Console errors: {tab.errors}.")
    print("\nFlat.")


if __name__ == "__main__":
    main()
