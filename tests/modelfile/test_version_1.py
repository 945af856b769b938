"""Files that the first release wrote, with what it predicted from them. Never regenerate either.

They hold every kind of model, column and activation. The blends were cut to a few learners.
"""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import tabtrain as tt
from tests.modelfile.support import assert_within

FOLDER = Path(__file__).with_name("fixtures") / "version-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
FILE = FOLDER / "rows.csv"
ROWS = list(csv.DictReader(FILE.read_text(encoding="utf-8").splitlines(), delimiter=";"))


def near(numbers):
    return pytest.approx(np.array(numbers), rel=1e-9)


@pytest.mark.parametrize("name", EXPECTED)
def test_it_predicts_the_same_also_once_saved_again(name):
    opened, expected = tt.load(FOLDER / f"{name}.tabtrain"), EXPECTED[name]
    for model, data in ((opened, FILE), (opened, ROWS), (tt.load(opened.to_bytes()), ROWS)):
        found = model.predictions(data)
        assert model.kind == expected["kind"]
        answers = expected["answers"]
        assert model.predict(data).tolist() == (answers if model.classes else near(answers))
        assert ["".join(map(str, row)) for row in found.flags.T] == expected["flags"]
        if expected["numbers"] is None:
            assert found.low is None
        else:
            numbers = found.class_probabilities() if model.classes else found.ranges()
            assert numbers == near(expected["numbers"])


@pytest.mark.parametrize("path", sorted(FOLDER.parent.rglob("*.tabtrain")), ids=lambda p: p.stem)
def test_nothing_in_it_is_lost(path):
    stored = json.loads(path.read_bytes())["model"]
    target = stored["predictor"]["target"]
    for unused in ("log", "center", "scale", "never_negative") if target["classes"] else ():
        del target[unused]
    if not target["classes"]:
        del target["classes"], target["numbers"]
    assert_within(stored, json.loads(tt.load(path).to_bytes())["model"], "model")
