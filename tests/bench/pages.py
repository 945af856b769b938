"""The lessons as a visitor meets them: time to a result, frames, and responsiveness."""

from statistics import median

from tests.bench.report import print_table

# Presses Train, and watches until a condition holds. With `away`, the route is left meanwhile.
_WATCH = """({ accuracy, seconds, away }) => new Promise((finish) => {
    const bench = document.querySelector("[data-bench=main]");
    const button = bench.querySelector("[data-action=train]");
    const reached = () => bench.querySelector("[name=accuracy]").dataset.value >= accuracy;
    const result = { frames: 0, longest: 0 };
    const tasks = new PerformanceObserver((list) => {
        const durations = list.getEntries().map((task) => task.duration);
        result.longest = Math.max(result.longest, ...durations);
    });
    tasks.observe({ type: "longtask" });
    const observer = new MutationObserver((changes) => {
        const elapsed = performance.now() - start;
        result.frames += changes.filter((each) => each.target.id === "plane-canvas").length;
        if (accuracy && reached()) result.reachedMs ??= elapsed;
        if (bench.dataset.state === "paused") result.pauseMs = elapsed - result.ms;
        if (bench.dataset.state === "done") result.ms = elapsed;
        if (result.ms === undefined || bench.hasAttribute("data-waiting")) return;
        observer.disconnect();
        setTimeout(() => finish((tasks.disconnect(), result)), 200);
    });
    const start = performance.now();
    button.click();
    observer.observe(bench, { attributes: true, subtree: true });
    if (away) location.hash = "#/";
    if (seconds) setTimeout(() => {
        result.ms = performance.now() - start;
        button.click();
    }, seconds * 1000);
})"""


def _watch(tab, address, repeats, **how):
    results = []
    for _ in range(repeats):
        tab.open(address).press("Reset")
        tab.settle()
        results.append(tab.page.evaluate(_WATCH, how))
    medians = {
        name: median(each.get(name, float("nan")) for each in results) for name in results[0]
    }
    return medians | {"longest": max(each["longest"] for each in results)}


def _longest(*results):
    longest = max(each["longest"] for each in results)
    return f"{longest:.0f}" if longest else "under 50"


def pages(visit, options):
    tab, repeats, rows = visit().open(), options.repeats, []
    tab.wait(offline="ready")
    for address, accuracy in (
        ("#/playground?data=spiral&pace=max", 0.97),
        ("#/digits?pace=max", 0.97),
        ("#/digits?network=conv&pace=max", 0.99),
    ):
        run = _watch(tab, address, min(repeats, 3), accuracy=accuracy)
        times = (f"{run.get(name, float('nan')) / 1000:.2f}" for name in ("reachedMs", "ms"))
        final = f"{tab.value('accuracy'):.2%}"
        rows.append([address, f"{accuracy:.0%}", *times, final, _longest(run)])
    columns = ["address", "mark", "s to it", "s to the end", "final accuracy", "longest task ms"]
    print_table("Time to accuracy", columns, rows)

    rows = []
    for pace in ("watch", "max"):
        address = f"#/playground?layers=8,8,8,8,8,8&epochs=20000&pace={pace}"
        run = _watch(tab, address, min(repeats, 3), seconds=3)
        rate = f"{run['frames'] / run['ms'] * 1000:.0f}"
        rows.append([pace, rate, f"{run['pauseMs']:.0f}", _longest(run)])
    columns = ["pace", "frames a second", "ms to pause", "longest task ms"]
    print_table("Playground, 6 layers of 8 units", columns, rows)

    rows = []
    for address in (
        "#/fire?pace=max&epochs=2000",
        "#/descent?pace=max&steps=30000",
        "#/playground?pace=max&layers=8,8,8,8,8,8&epochs=400",
        "#/digits?pace=max&epochs=3",
    ):
        drawn, away = (_watch(tab, address, repeats, away=away) for away in (False, True))
        cost = f"{drawn['ms'] / away['ms'] - 1:.0%}"
        rows.append([address, f"{drawn['ms']:.0f}", f"{away['ms']:.0f}", cost, _longest(drawn)])
    columns = ["address", "ms drawing", "ms not drawing", "cost", "longest task ms"]
    print_table("The cost of live charts", columns, rows)
