"""Runs ruff, mypy and pytest, after making sure that there is a browser."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tabtrain.builder.build import site_files
from tabtrain.builder.packages import Packages
from tests.browser.support import stock_browser
from tests.webkit.support import DRIVER as WEBKIT_DRIVER

_DEBIAN_PACKAGES = {
    "chromium": "chromium",
    "firefox": "firefox-esr",
    "webkit": "webkit2gtk-driver xvfb xauth",
}


def _module(*arguments, screen=(), **options):
    return subprocess.call([*screen, sys.executable, "-m", *arguments], **options)


def mirrored_packages():
    """The tests never contact Pyodide's distribution."""
    mirror = os.environ.get("TABTRAIN_PACKAGES_FROM")
    return Packages(mirror, required=True) if mirror else None


def _is_installed(name):
    return shutil.which(WEBKIT_DRIVER) if name == "webkit" else stock_browser(name)


def ensure_browser(name="chromium"):
    if _is_installed(name):
        return
    with sync_playwright() as playwright:
        if Path(getattr(playwright, name).executable_path).exists():
            return
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    libraries = ["--with-deps"] if os.environ.get("GITHUB_ACTIONS") else []
    if _module("playwright", "install", *libraries, name) == 0:
        if is_root and not libraries:
            _module("playwright", "install-deps", name)
        return
    if is_root and shutil.which("apt-get") and name in _DEBIAN_PACKAGES:
        print(f"Playwright's download failed, so installing Debian's {name}.", flush=True)
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.call(["apt-get", "update", "-qq"])
        packages = _DEBIAN_PACKAGES[name].split()
        subprocess.call(["apt-get", "install", "-y", "-qq", *packages], env=quiet)
    if not _is_installed(name):
        sys.exit(f"The tests need {name}. Install it, put it on PATH, and run this again.")


def main():
    parser = argparse.ArgumentParser(
        prog="build.py test", description=f"{__doc__} Other arguments go to pytest."
    )
    parser.add_argument(
        "--browser",
        choices=["firefox", "webkit"],
        help="run only the main jobs, in this browser instead of Chromium",
    )
    arguments, for_pytest = parser.parse_known_args()
    ensure_browser(arguments.browser or "chromium")
    screen = []
    if arguments.browser == "webkit" and _is_installed("webkit"):
        checks = [["pytest", "tests/webkit/test_main_jobs.py", *for_pytest]]
        screen = [] if os.environ.get("DISPLAY") else ["xvfb-run", "--auto-servernum"]
    elif arguments.browser:
        os.environ["TABTRAIN_BROWSER"] = arguments.browser
        checks = [["pytest", "-m", "main_job", *for_pytest]]
    else:
        checks = [["ruff", "check"], ["ruff", "format", "--check"]]
        checks += [
            ["mypy", "--platform", name, "--cache-dir", f".mypy_cache/{name}"]
            for name in ("linux", "darwin", "win32")
        ]
        checks.append(["pytest", "-n", "2", "--dist", "loadfile", *for_pytest])
    # Fills the cache first, so that the test processes do not race to download the same parts.
    site_files(mirrored_packages())
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    failed = [check[0] for check in checks if _module(*check, screen=screen, env=one_thread)]
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
