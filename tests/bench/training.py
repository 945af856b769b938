"""Training and prediction against TensorFlow.js."""

import math
from functools import partial
from statistics import geometric_mean, median

from tests.bench.duel import Duel
from tests.bench.report import print_table
from tests.bench.workloads import (
    CONVOLUTIONS,
    PREDICTION,
    RECURRENT,
    SHORT_CONVOLUTIONS,
    TABLE,
    odd_convolutions,
    odd_recurrent,
    odd_shapes,
    odd_short_convolutions,
)

_BACKENDS = ("cpu", "wasm")
_RIVAL_PICTURES = 64  # at least, in whole batches


def _race(run, backends, repeats):
    """Each side's median time and last loss. They take turns, after a run to warm up."""
    sides = "tabtrain", *backends
    results = {side: [run(side)] for side in sides}
    slowest = max(backends, key=lambda side: results[side][0]["ms"])
    hopeless = results[slowest][0]["ms"] > 2.5 * min(results[s][0]["ms"] for s in backends)
    for repeat in range(repeats):
        for side in sides:
            if not (repeat and hopeless and side == slowest):
                results[side].append(run(side))
    times = {side: median(each["ms"] for each in runs[1:]) for side, runs in results.items()}
    return times, results["tabtrain"][-1]["losses"][-1], results[backends[-1]][-1]["losses"][-1]


def _outcome(ours, theirs):
    agree = math.isclose(ours, theirs, rel_tol=0.3, abs_tol=0.02)
    return f"{ours:.3f} / {theirs:.3f}{'' if agree else ' NOT COMPARABLE'}"


def _compare(duel, title, workloads, options, backends=_BACKENDS):
    rows, ratios = [], []
    for workload in workloads:
        duel.load(workload, options.seed)
        calls = 2000 if workload.rows == 1 else 2
        run = duel.fit if workload.epochs else partial(duel.predict, calls=calls)
        times, ours, theirs = _race(run, backends, options.repeats)
        ratios.append(min(times[side] for side in backends) / times["tabtrain"])
        outcome = _outcome(ours, theirs)
        milliseconds = (f"{each:.4g}" for each in times.values())
        rows.append([workload.name, str(workload), *milliseconds, f"{ratios[-1]:.1f}x", outcome])
    for name, summary in (("geometric mean", geometric_mean), ("least", min)):
        rows.append([name, "", "", *[""] * len(backends), f"{summary(ratios):.1f}x", ""])
    last = "loss, ours / theirs" if workloads[0].epochs else "first output, ours / theirs"
    timed = (f"{side} ms" for side in ("Tabtrain", *backends))
    print_table(title, ["workload", "shape", *timed, "ratio", last], rows)


def _compare_convolutions(duel, title, workloads, options):
    """Only the cpu backend can train one. It is so slow that its time is scaled up from a share."""
    rows, ratios = [], []
    for workload in workloads:
        duel.load(workload, options.seed)
        share = -(-_RIVAL_PICTURES // workload.batch) * workload.batch
        duel.fit("cpu", rows=2)
        theirs, ours = (duel.fit(side, rows=share) for side in ("cpu", "tabtrain"))
        scaled = theirs["ms"] * workload.rows / share
        whole = median(duel.fit("tabtrain")["ms"] for _ in range(options.repeats))
        ratios.append(scaled / whole)
        outcome = _outcome(ours["losses"][-1], theirs["losses"][-1])
        times = f"{whole:,.0f}", f"{scaled:,.0f}"
        rows.append([workload.name, str(workload), *times, f"{ratios[-1]:.0f}x", outcome])
    rows.append(["geometric mean", "", "", "", f"{geometric_mean(ratios):.0f}x", ""])
    columns = ["workload", "shape", "Tabtrain ms", "cpu ms", "ratio", "loss on the share"]
    print_table(title, columns, rows)


def training(visit, options):
    duel = Duel(visit())
    _compare(duel, "Training", TABLE, options)
    _compare(duel, f"Odd shapes, seed {options.seed}", odd_shapes(options.seed), options)
    _compare_convolutions(duel, "Convolutions", CONVOLUTIONS, options)
    odd = odd_convolutions(options.seed)
    _compare_convolutions(duel, f"Odd convolutions, seed {options.seed}", odd, options)
    short = [*SHORT_CONVOLUTIONS, *odd_short_convolutions(options.seed)]
    _compare(duel, f"Short convolutions, seed {options.seed}", short, options, ["cpu"])
    _compare(duel, "LSTM", [*RECURRENT, *odd_recurrent(options.seed)], options)
    _compare(duel, "Prediction", PREDICTION, options)
    duel.tab.python("from tabtrain.core.matmul import matmul")
    ours, stock = (
        median(duel.tab.python(f"time_product({name}, {calls})") for _ in range(options.repeats))
        for name, calls in (("matmul", 30), ("np.matmul", 2))
    )
    row = [
        f"{ours:.2f}",
        f"{stock:.0f}",
        f"{stock / ours:.0f}x",
        f"{2 * 256 * 512**2 / ours / 1e6:.0f}",
    ]
    print_table("Matrix product, 256x512x512", ["kernel ms", "numpy ms", "ratio", "GFLOP/s"], [row])
    duel.rival.close()
