"""Files that version 0.2.0 wrote, with what it predicted from them. Never regenerate the archive.

It holds every kind of table model, column and layer, each optimizer's state, and a picture model.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import tabtrain as tt
from tests.modelfile.support import assert_within

ARCHIVE = zipfile.Path(Path(__file__).with_name("fixtures") / "version-2.zip")
EXPECTED = json.loads((ARCHIVE / "expected.json").read_bytes())


def stored(kind, name):
    return (ARCHIVE / kind / f"{name}.tabtrain").read_bytes()


def opened_and_reopened(kind, name):
    model = tt.load(stored(kind, name))
    return model, tt.load(model.to_bytes())


def near(numbers):
    return pytest.approx(np.array(numbers), rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("name", EXPECTED["table"])
def test_a_table_model_predicts_and_says_the_same(name, tmp_path):
    expected, rows = EXPECTED["table"][name], tmp_path / "rows.csv"
    rows.write_bytes((ARCHIVE / "rows.csv").read_bytes())
    for model in opened_and_reopened("table", name):
        found, answers = model.predictions(rows), expected["answers"]
        assert (model.kind, model.headline) == (expected["kind"], expected["headline"])
        assert model.predict(rows).tolist() == (answers if model.classes else near(answers))
        assert (found.class_probabilities() if model.classes else found.ranges()) == near(
            expected["numbers"]
        )
        assert ["".join(map(str, row)) for row in found.flags.T] == expected["flags"]


@pytest.mark.parametrize("name", EXPECTED["network"])
def test_a_network_predicts_the_same_and_goes_on_training_alike(name):
    expected = EXPECTED["network"][name]
    x, y = np.array(expected["inputs"], np.float32), np.zeros_like(expected["outputs"])
    for model in opened_and_reopened("network", name):
        assert model.predict(x) == near(expected["outputs"])
        model.fit(x, y, epochs=2, batch_size=2, verbose=False)
        assert model.predict(x) == pytest.approx(np.array(expected["trained_further"]), abs=1e-3)


def test_a_picture_model_sorts_and_says_the_same():
    expected = EXPECTED["pictures"]["shapes"]
    for model in opened_and_reopened("pictures", "shapes"):
        found = model.sorting("abc", np.array(expected["features"], np.float32))
        assert (found.predictions, model.headline) == (expected["answers"], expected["headline"])
        assert found.probabilities == near(expected["probabilities"])
        assert found.unfamiliar.tolist() == expected["unfamiliar"]


@pytest.mark.parametrize(("kind", "name"), [(k, name) for k in EXPECTED for name in EXPECTED[k]])
def test_nothing_in_it_is_lost(kind, name):
    data = stored(kind, name)
    assert_within(json.loads(data)["model"], json.loads(tt.load(data).to_bytes())["model"], name)
