"""A row of which nothing is known gets no confident answer."""

import json
import zlib
from dataclasses import replace

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.cli.main import main
from tabtrain.exports.python import to_python
from tabtrain.tables.predicting.predictor import NOTHING_KNOWN
from tests.tables.test_onnx import assert_same

BLANK = {"a": None, "shade": ""}
UNKNOWN = {"a": "broken", "shade": "mauve"}


@pytest.fixture(scope="module")
def table():
    """Both targets follow `a` sharply, and its typical value is far inside one class."""
    draw = np.random.default_rng(0)
    a = draw.normal(size=300)
    shade = draw.choice(["red", "blue", ""], 300, p=[0.45, 0.45, 0.1])
    grade = np.array(["low", "mid", "top"])[np.digitize(a, [-0.8, 0.8])]
    y = np.exp(a + draw.normal(0, 0.01, 300))
    return {"a": a, "shade": shade, "big": np.where(a > 0.6, "yes", "no"), "grade": grade, "y": y}


def trained_on(table, target, model="linear", **options):
    return tt.train(table, target, model=model, inputs=["a", "shade"], **options)


def as_released(model):
    """The file that the last release would have written."""
    document = json.loads(model.to_bytes())
    del document["model"]["predictor"]["prior"]
    text = json.dumps(document["model"], sort_keys=True, separators=(",", ":"))
    return json.dumps(document | {"checksum": f"{zlib.crc32(text.encode()):08x}"}).encode()


@pytest.mark.parametrize(("target", "kind"), [("big", "auto"), ("grade", "linear")])
def test_classes_get_their_shares_everywhere(table, target, kind):
    model = trained_on(table, target, kind)
    shares = pytest.approx({e: (table[target] == e).mean() for e in model.classes})
    script = {"__name__": "blank"}
    exec(to_python(model), script)
    for row in (BLANK, UNKNOWN):
        for each in (model, tt.load(model.to_bytes()), tt.load(as_released(model))):
            assert each.probabilities(row) == shares
        assert script["probabilities"](row) == shares
        assert NOTHING_KNOWN in script["flags"](row)
        why = model.why(row)
        assert why.prediction == pytest.approx(max(shares.expected.values()))
        assert why.base + sum(why.values()) == pytest.approx(why.prediction)
    assert_same(model, {"a": [None, None, None, 0.1], "shade": ["", "mauve", "red", ""]})


@pytest.mark.parametrize("kind", ["auto", "linear"])
def test_a_number_gets_the_average_and_the_targets_own_range(table, kind):
    model, y = trained_on(table, "y", kind), table["y"]
    for each, slack in ((model, 0.01), (tt.load(as_released(model)), 0.07)):
        low, high = each.ranges(BLANK)
        assert each.predict(BLANK) == pytest.approx(y.mean())
        assert ((low <= y) & (y <= high)).mean() == pytest.approx(0.9, abs=slack)
    assert_same(model, {"a": [None, 0.1], "shade": ["", ""]})


def test_one_known_input_is_enough_for_the_learners(table):
    model = trained_on(table, "big")
    without = replace(model, predictor=replace(model.predictor, prior=None))
    rows = [{"a": 0.1, "shade": ""}, {"a": None, "shade": "red"}, {"a": 0, "shade": "mauve"}]
    assert (model.probabilities(rows) == without.probabilities(rows)).all()
    assert not model.predictions(rows).is_blank.any()


def test_the_command_flags_it(table, tmp_path, capsys):
    trained_on(table, "big").save(tmp_path / "m")
    (tmp_path / "new.csv").write_text("id,a,shade\n1,0.1,red\n2,,\n")
    assert main(["predict", str(tmp_path / "m"), str(tmp_path / "new.csv"), "--flags"]) == 0
    printed = capsys.readouterr()
    assert [NOTHING_KNOWN in line for line in printed.out.splitlines()] == [False, False, True]
    assert "No input is known in row 3" in printed.err


@pytest.mark.parametrize("tells", [True, False])
def test_empty_rows_count_as_known_if_training_showed_what_they_mean(tells):
    draw = np.random.default_rng(0)
    ticks = draw.random((2, 400)) < 0.5
    ill = ticks.any(axis=0) if tells else draw.random(400) < 0.75
    form = dict(zip(("cough", "fever"), np.where(ticks, "x", ""), strict=True))
    model = tt.train(form | {"ill": np.where(ill, "yes", "no")}, "ill", model="linear")
    empty, unseen = model.probabilities({"cough": ["", "?!"], "fever": ["", ""]})[:, 1]
    assert unseen == pytest.approx(ill.mean())
    assert empty < 0.1 if tells else empty == unseen
    assert_same(model, {"cough": ["", "?!", "x"], "fever": ["", "", ""]})
