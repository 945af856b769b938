"""Programs in the manner of Keras's guides, under Keras and with only the import changed."""

import json
import os
import subprocess
import sys
from importlib.metadata import version

import numpy as np

from tests.bench.keras_runner import KERAS_LOSSES, PROGRAMS, losses, run
from tests.bench.report import print_table

TOLERANCE = 1e-4
_KINDS = ("history|evaluate", "predict", "weights")
_BY_DEFAULT = ("predictions, default Adam", "weights, default Adam")  # without epsilon_hat
_TIMES = ("Keras s", "Tabtrain s")


def _run(name, library):
    """In a process of its own, so that no program profits from what another compiled."""
    command = [sys.executable, "-m", "tests.bench.keras_runner", library, name]
    settings = {"KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu"}
    return json.loads(subprocess.check_output(command, env=os.environ | settings))


def largest_difference(theirs, ours, kinds):
    """Infinite if any of Keras's numbers is missing, has another shape or is not finite."""
    largest = 0.0
    for key in (key for key in theirs if key.split()[0] in kinds.split("|")):
        if key not in ours or np.shape(ours[key]) != np.shape(theirs[key]):
            return np.inf
        differences = np.abs(np.subtract(ours[key], theirs[key]))
        largest = max(largest, np.nan_to_num(differences, nan=np.inf, posinf=np.inf).max())
    return largest


def keras(visit, options):
    rows, failed, recorded = [], [], {}
    for name in PROGRAMS:
        (theirs, their_seconds), (ours, our_seconds) = _run(name, "keras"), _run(name, "tabtrain")
        recorded[name] = losses(theirs)
        differences = [largest_difference(theirs, ours, kinds) for kinds in _KINDS]
        failed += [name] * bool(max(differences) > TOLERANCE)
        by_default = run(name, "tabtrain", epsilon_hat=False)[0]
        differences += [largest_difference(theirs, by_default, kinds) for kinds in _KINDS[1:]]
        shown = [f"{each:.0e}" for each in differences]
        rows.append([name, *shown, f"{their_seconds:.2f}", f"{our_seconds:.2f}"])
    print_table(
        f"The largest difference from Keras {version('keras')} on JAX {version('jax')}",
        ["program", "losses and metrics", "predictions", "weights", *_BY_DEFAULT, *_TIMES],
        rows,
    )
    if options.record:
        KERAS_LOSSES.write_text(json.dumps(recorded, indent=1) + "\n")
    if failed:
        sys.exit(f"These differ from Keras by more than {TOLERANCE}: {', '.join(failed)}.")
