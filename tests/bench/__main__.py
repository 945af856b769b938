"""Times Tabtrain beside other libraries in one Chromium, and prints medians and ratios."""

import argparse
import os
import platform
import tempfile
from importlib import import_module
from pathlib import Path

from playwright.sync_api import sync_playwright

from tabtrain.builder.build import build_site
from tests.bench.duel import with_rivals
from tests.browser.support import Host, Tab, launch
from tests.run import ensure_browser

# Each is a module here with a function of the same name.
SECTIONS = (
    "training",
    "gpu",
    "startup",
    "memory",
    "pages",
    "tables",
    "quality",
    "exports",
    "honesty",
    "guesses",
    "forecasts",
    "pictures",
    "cores",
    "keras",
)


def main():
    parser = argparse.ArgumentParser(prog="build.py bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--seed", type=int, default=0, help="draws the odd shapes and the data")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--tables", action="append", default=[], metavar="FOLDER", help="more tables for quality"
    )
    parser.add_argument("--beside", metavar="FOLDER", help="another commit's checkout, for cores")
    parser.add_argument("--record", action="store_true", help="keep Keras's losses for the tests")
    parser.add_argument("--tiny", action="store_true", help="only try every side of gpu")
    options = parser.parse_args()
    if list(options.only) == ["keras"]:  # it needs no site and no browser
        import_module("tests.bench.keras").keras(None, options)
        return
    ensure_browser()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        build_site(Path(folder, "dist"))
        host = Host(with_rivals(Path(folder, "dist"), Path(folder, "site")))
        browser, options.playwright = launch(playwright, "chromium"), playwright
        print(
            f"Chromium {browser.version}, {os.cpu_count()} {platform.machine()} cores, medians of "
            f"{options.repeats}. No cross-origin isolation, as on GitHub Pages, so neither library "
            "has threads."
        )

        def visit():
            return Tab(
                browser.new_context(viewport={"width": 1280, "height": 800}).new_page(), host
            )

        for name in options.only:
            getattr(import_module(f"tests.bench.{name}"), name)(visit, options)
            for context in browser.contexts:
                context.close()


if __name__ == "__main__":
    main()
