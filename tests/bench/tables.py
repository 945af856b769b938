"""Reading, training and predicting through the page, the command line and the Python API."""

import subprocess
import sys
import time
from functools import partial
from statistics import median

import numpy as np
import pandas as pd

import tabtrain as tt
from tabtrain.tables.reading import read_table
from tests.bench.report import print_table

_WHY_ROWS = 2000
_PAPA = """async (url) => {
    const file = await (await fetch(url)).blob();
    const start = performance.now();
    const { data } = Papa.parse(await file.text(), { dynamicTyping: true, skipEmptyLines: true });
    return [(performance.now() - start) / 1000, data.length - 1];
}"""


def write_table(path, rows, seed):
    """Twelve columns: decimals, whole numbers, categories, a date, some gaps, and a target."""
    draw = np.random.default_rng(seed)
    table = pd.DataFrame({f"x{i}": (draw.normal(size=rows) * 10**i).round(3) for i in range(5)})
    table = table.assign(**{f"n{i}": draw.integers(0, 30**i, rows) for i in (1, 2, 3)})
    table["region"] = draw.choice(["north", "south", "east", "west", "islands"], rows)
    table["member"] = draw.choice(["yes", "no"], rows)
    table["day"] = np.datetime64("2020-01-01") + draw.integers(0, 1500, rows)
    signal = np.sin(2 * table.x0) * table.n1 + table.x1 * (table.member == "yes")
    table["price"] = (signal + draw.normal(size=rows)).round(2)
    table.loc[draw.random(rows) < 0.02, "x2"] = np.nan
    table.to_csv(path, index=False)


def _seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _python(path):
    def train():
        tt.train(path, "price").save(path.with_suffix(".model"))

    return (
        _seconds(lambda: read_table(path.read_bytes())),
        _seconds(train),
        _seconds(lambda: tt.load(path.with_suffix(".model")).predict(path)),
    )


def _run(*arguments):
    command = [sys.executable, "-m", "tabtrain", *map(str, arguments)]
    return _seconds(lambda: subprocess.run(command, check=True, capture_output=True))


def _command_line(path):
    model = path.with_suffix(".model")
    return (
        _run("inspect", path),
        _run("train", path, "--target", "price", "--out", model),
        _run("predict", model, path),
    )


def _load_on_page(tab, path):
    def load():
        tab.page.get_by_label("Choose a file", exact=True).set_input_files(path)
        tab.settle()

    return _seconds(load)


def _page(tab, path):
    def predict():
        with tab.page.expect_download(timeout=600_000):
            tab.page.get_by_label("Predict a file", exact=True).set_input_files(path)

    loading = _load_on_page(tab, path)
    tab.page.get_by_role("combobox", name="Target", exact=True).select_option(label="price")
    tab.settle()
    training = _seconds(tab.train)
    tab.settle()
    return loading, training, _seconds(predict)


def _why(folder, seed):
    write_table(path := folder / "bench/why.csv", _WHY_ROWS, seed)
    model, file = tt.train(path, "price"), path.with_suffix(".model")
    model.save(file)
    rows = []
    for workers in (1, 2):
        python = _seconds(partial(model.why, path, workers=workers))
        command = _run("predict", file, path, "--why", "--workers", workers)
        rows.append([str(workers), f"{command:.2f}", f"{python:.2f}"])
    columns = ["workers", "predict --why, s", "model.why, s"]
    print_table(f"Explaining {_WHY_ROWS:,} rows, default model", columns, rows)


def tables(visit, options):
    tab = visit().open("#/table")
    tab.wait(offline="ready")
    tab.page.set_default_timeout(600_000)
    tab.page.on("dialog", lambda dialog: dialog.accept())
    rows = []
    for count in (500, 20_000, 1_000_000):
        write_table(path := tab.host.folder / f"bench/rows-{count}.csv", count, options.seed)
        sides = {
            "page": _page(tab, path),
            "command line": _command_line(path),
            "Python": _python(path),
        }
        rows += [
            [f"{count:,}", side, *(f"{s:.2f}" for s in times)] for side, times in sides.items()
        ]
    columns = ["rows", "through", "read s", "train s", "predict s"]
    print_table("A table of 12 columns, default model, one run each", columns, rows)
    _why(tab.host.folder, options.seed)

    rival = tab.page.context.browser.new_page()
    rival.goto(f"{tab.host.url}bench/fit.html")
    rounds = []
    for repeat in range(options.repeats):
        theirs, parsed = rival.evaluate(_PAPA, path.name)
        assert parsed == count
        copy = path.with_stem(f"copy-{repeat}")
        copy.hardlink_to(path)
        rounds.append((_load_on_page(tab, copy), theirs))
    rival.close()
    ours, theirs = map(median, zip(*rounds, strict=True))
    columns = ["table page, to its preview, s", "Papa Parse with dynamicTyping, s", "ratio"]
    print_table(
        "Loading a million rows",
        columns,
        [[f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"]],
    )
