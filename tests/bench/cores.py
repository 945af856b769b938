"""One worker beside two, on the page and on the command line, and beside another checkout."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import tabtrain
from tests.bench.forecasts import as_table
from tests.bench.pictures import write_photos
from tests.bench.report import print_table
from tests.browser.support import Host, Tab

_PATIENCE = 600_000  # ms


def write_series(path, count, random):
    """Monthly, and as long as those of the M3 competition."""
    histories = []
    for length in random.integers(50, 127, count):
        months = np.arange(length)
        season = random.uniform(0, 0.3) * np.sin(months * np.pi / 6 + random.uniform(0, 6))
        walk = random.normal(0.002, 0.02, length).cumsum() + random.normal(0, 0.03, length)
        histories.append((4000 * np.exp(season + walk)).round(1))
    pd.DataFrame(as_table(histories, 12)).to_csv(path, index=False)
    return path


def write_table(path, rows, random):
    numbers, groups = random.normal(size=(10, rows)), random.integers(0, 12, (3, rows))
    signal = numbers[0] * numbers[1] + np.sin(2 * numbers[2]) + numbers[3] + groups[0] % 3
    columns = {f"x{at}": each.round(3) for at, each in enumerate(numbers)}
    columns |= {f"kind{at}": np.array([*"abcdefghijkl"])[each] for at, each in enumerate(groups)}
    columns["target"] = (signal + random.normal(0, 0.5, rows)).round(3)
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def _timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _forecast(tab, path):
    def work():
        tab.page.get_by_label("Choose a file", exact=True).set_input_files(path)
        tab.settle()
        tab.wait(run="done")

    return _timed(work)


def _forecast_again(tab, path):
    """After a change of setting, when the workers are running."""
    _forecast(tab, path)

    def work():
        tab.page.evaluate("location.hash = '#/forecast?horizon=11'")
        tab.page.wait_for_selector("html:not([data-run=done])", state="attached")
        tab.wait(run="done")

    return _timed(work)


def _pictures(tab, folder):
    def work():
        tab.page.get_by_label("Open a folder").set_input_files(folder)
        tab.page.wait_for_selector("[data-part=classes][data-waiting]")
        tab.train()

    return _timed(work)


def _table(tab, path):
    """From Train, pressed as soon as the table has been read."""
    tab.page.get_by_label("Choose a file", exact=True).set_input_files(path)
    tab.settle()
    return _timed(tab.train)


class _Contender:
    """A checkout's sources and site, and a number of workers. None leaves that unsaid."""

    def __init__(self, sources, host, workers):
        self._sources, self._host, self._workers = sources, host, workers

    def on_page(self, browser, route, work, path):
        with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
            tab = Tab(context.new_page(), self._host)
            tab.page.set_default_timeout(_PATIENCE)
            query = f"?workers={self._workers}" if self._workers else ""
            tab.page.goto(f"{self._host.url}{query}#/{route}")
            tab.wait(page="ready", engine="ready", offline="ready")
            tab.settle()
            return work(tab, path)

    def on_command_line(self, *arguments):
        flag = ["--workers", str(self._workers)] if self._workers else []
        return _timed(lambda: _run(self._sources, *arguments, *flag))


def _run(sources, *arguments):
    environment = os.environ | {"PYTHONPATH": str(sources)}
    command = [sys.executable, "-m", "tabtrain", *arguments]
    subprocess.run(command, check=True, capture_output=True, env=environment)


def _jobs(folder, random):
    """Each one's name, route, work on the page, file, and command."""
    out = ["--out", folder / "model.tabtrain"]
    series = write_series(folder / "series.csv", 1000, random)
    yield "1,000 monthly series", "forecast", _forecast, series, ["forecast", series]
    yield "the same, a second time", "forecast", _forecast_again, series, None
    photos = write_photos(folder / "photos", (1280, 960))
    yield "200 photos", "pictures", _pictures, photos, ["train", photos, *out]
    for rows in (500, 2000, 20_000):
        table = write_table(folder / f"{rows}.csv", rows, random)
        command = ["train", table, "--target", "target", *out]
        yield f"training, {rows:,} rows", "table", _table, table, command


def _row(contenders, repeats, measure):
    """They take turns, so that a busy moment falls on all alike."""
    rounds = [[measure(each) for each in contenders] for _ in range(repeats)]
    one, two, *other = map(median, zip(*rounds, strict=True))
    cells = [f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x"]
    return cells + [f"{x:.2f}" for each in other for x in (each, one / each, two / each)]


def cores(visit, options):
    tab, own = visit(), Path(tabtrain.__file__).parents[1]
    browser, rows = tab.page.context.browser, []
    contenders = [_Contender(own, tab.host, workers) for workers in (1, 2)]
    columns = ["job", "where", "one worker", "two", "speed-up"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.beside:
            sources = Path(options.beside, "pysrc").resolve()
            _run(sources, "build", "--lean", "--out", folder / "site")
            contenders.append(_Contender(sources, Host(folder / "site"), None))
            columns += ["the other checkout", "one over it", "two over it"]
        for job, *on_page, command in _jobs(folder, np.random.default_rng(options.seed)):
            measures = {
                "page": lambda each, job=on_page: each.on_page(browser, *job),
                "command line": lambda each, command=command: each.on_command_line(*command),
            }
            for where, measure in measures.items():
                if command or where == "page":
                    rows.append([job, where, *_row(contenders, options.repeats, measure)])
    print_table("Seconds by the number of workers", columns, rows)
