"""The JavaScript export beside Python, on the quality benchmark's tables: error, size and time."""

import statistics

import tabtrain as tt
from tabtrain.exports.javascript import to_javascript
from tests.bench.quality import GROUPS, split
from tests.bench.report import print_table
from tests.browser.javascript_support import largest_difference, plain_rows

_LOAD = """async ([source, rows]) => {
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  Object.assign(window, { model: await import(url), rows });
}"""
_ROWS = 1000


def _measure(page, model, rows):
    """The time is the thread's CPU time on rows that are new to it, so it includes warming up."""
    source, session = to_javascript(model), page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def cpu_seconds():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

    page.evaluate(_LOAD, [source, rows])
    start = cpu_seconds()
    page.evaluate("() => { window.answers = rows.map(model.predict); }")
    milliseconds = 1000 * (cpu_seconds() - start) / len(rows)
    difference = largest_difference(model, rows, page.evaluate("answers"))
    return difference, len(source) / 1000, milliseconds


def exports(visit, options):
    found, context = {}, visit().page.context
    for case in (case for cases in GROUPS.values() for case in cases):
        training, test = split(case, options.seed)
        model = tt.train(training, case.target, task=case.task, split_as="random", workers=1)
        with context.new_page() as page:
            found[case.name] = _measure(page, model, plain_rows(test[:_ROWS]))
    columns = list(zip(*found.values(), strict=True))
    found |= {"median": map(statistics.median, columns), "worst": map(max, columns)}
    print_table(
        "The JavaScript module",
        ("table", "largest difference", "kB", "ms a row"),
        [(name, f"{a:.0e}", f"{b:.0f}", f"{c:.3f}") for name, (a, b, c) in found.items()],
    )
