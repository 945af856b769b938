"""The benchmark's programs, under Tabtrain alone, against the losses that Keras gave."""

import json

import pytest

from tests.bench.keras import largest_difference
from tests.bench.keras_runner import KERAS_LOSSES, PROGRAMS, losses, run


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_keras_program_runs_with_only_its_import_changed(name):
    expected, found = json.loads(KERAS_LOSSES.read_text())[name], losses(run(name, "tabtrain")[0])
    assert found.keys() == expected.keys()
    for key, each in expected.items():
        assert found[key] == pytest.approx(each, abs=1e-3), key  # wide enough for any CPU


@pytest.mark.parametrize("ours", [{}, {"predict 1": [1.0]}, {"predict 1": [1.0, float("nan")]}])
def test_the_benchmark_never_takes_missing_numbers_for_agreement(ours):
    theirs = {"predict 1": [1.0, 2.0]}
    assert largest_difference(theirs, ours, "predict") == float("inf")
    assert largest_difference(theirs, {"predict 1": [1.0, 2.5]}, "predict") == 0.5
