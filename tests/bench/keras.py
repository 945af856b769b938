"""Programs in the manner of Keras's guides, under Keras and with only the import changed."""

import json
import os
import subprocess
import sys
from importlib.metadata import version

import numpy as np

from tests.bench.keras_runner import PROGRAMS
from tests.bench.report import print_table

TOLERANCE = 1e-4
_KINDS = ("history|evaluate", "predict", "weights")


def _run(name, library):
    """In a process of its own, so that no program profits from what another compiled."""
    command = [sys.executable, "-m", "tests.bench.keras_runner", library, name]
    settings = {"KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu"}
    return json.loads(subprocess.check_output(command, env=os.environ | settings))[name]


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
    rows, failed = [], []
    for name in PROGRAMS:
        (theirs, their_seconds), (ours, our_seconds) = _run(name, "keras"), _run(name, "tabtrain")
        differences = [largest_difference(theirs, ours, kinds) for kinds in _KINDS]
        failed += [name] * bool(max(differences) > TOLERANCE)
        shown = [f"{each:.1e}" for each in differences]
        rows.append([name, *shown, f"{their_seconds:.2f}", f"{our_seconds:.2f}"])
    print_table(
        f"The largest difference from Keras {version('keras')} on JAX {version('jax')}",
        ["program", "losses and metrics", "predictions", "weights", "Keras s", "Tabtrain s"],
        rows,
    )
    if failed:
        sys.exit(f"These differ from Keras by more than {TOLERANCE}: {', '.join(failed)}.")
