"""onnxruntime must give what the model gives."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import tabtrain as tt
from tabtrain.modelfile.export_formats import EXPORTS
from tabtrain.modelfile.records import field_types
from tabtrain.stats import targets
from tabtrain.tables.parsing.formats import ColumnFormat
from tabtrain.tables.parsing.scalars import read_measure
from tabtrain.tables.predicting import features, inputs, learners, predictor

VERSION_1 = Path(__file__).parents[1] / "modelfile" / "fixtures" / "version-1"
LINES = (VERSION_1 / "rows.csv").read_text(encoding="utf-8").splitlines()
ROWS = list(csv.DictReader(LINES, delimiter=";"))


def session_of(model):
    data = EXPORTS["onnx"].download(model)
    onnx.checker.check_model(data, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(data, options)


def assert_same(model, columns):
    feed = {
        each.name: np.array(columns[each.name], object)
        if each.has_levels
        else np.array([read_measure(value, each.format) for value in columns[each.name]])
        for each in model.inputs
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    answers, *more = session_of(model).run(None, feed)
    if model.classes:
        assert answers.tolist() == model.predict(rows).tolist()
        assert more[0] == pytest.approx(model.probabilities(rows), abs=1e-7)
    else:
        assert answers == pytest.approx(model.predict(rows), rel=1e-7)
        assert len(more) == (2 if model.predictor.intervals else 0)
        if more:
            assert np.transpose(more) == pytest.approx(model.ranges(rows), rel=1e-7, abs=1e-7)


def with_every_margin(model):
    """Training gives a range each of these parts only where the rows call for it."""
    member = model.predictor.members[0]
    amounts = np.linspace(0.01, 0.1, member.features.width)
    intervals = predictor.Intervals(
        edges=np.array([-0.5, 0.5]),
        widths=np.array([0.2, 0.4, 0.9]),
        log_scale=replace(member, weight=0.1),
        extrapolation=predictor.Extrapolation(member.features, amounts, amounts[::-1]),
        from_floor=True,
        calibration=predictor.Calibration(0.2, (0.7, 1.1)),
        growth=0.3,
        grows_from=0.6,
    )
    target = replace(model.predictor.target, never_negative=True, center=1.0, smearing=0.3)
    return replace(model, predictor=replace(model.predictor, intervals=intervals, target=target))


@pytest.mark.parametrize("path", sorted(VERSION_1.glob("*.tabtrain")), ids=lambda path: path.stem)
def test_every_kind_of_column_and_activation(path):
    columns = {name: [row[name] for row in ROWS] for name in ROWS[0]}
    columns["colour"] = [text.rstrip() for text in columns["colour"]]
    assert_same(tt.load(path), columns)


@pytest.mark.parametrize("target", ["price", "grade"])
def test_the_default_blend_on_new_rows(trained, shop, target):
    columns = shop(500, seed=3)
    columns["colour"][:4] = ["", "RED", "Teal ", "green"]
    columns["size"][4:6] = [1e9, -3]
    assert_same(trained("auto", target), columns)


def test_every_part_of_a_range(trained, shop):
    model = with_every_margin(trained("auto"))
    names = [each.name for each in session_of(model).get_outputs()]
    assert names == ["prediction", "prediction_low", "prediction_high"]
    assert_same(model, shop(200, seed=4))


def test_a_long_tail_is_learned_and_exported_as_logarithms():
    random = np.random.default_rng(0)
    body = np.exp(random.normal(0, 3, 80))
    model = tt.train({"body": body, "brain": body**0.75 * random.lognormal(0, 0.3, 80)}, "brain")
    assert model.predictor.target.log
    assert any(part.features.logs for part in model.predictor.members)
    assert_same(model, {"body": [*body * 1.1, None, 0, -1]})


def test_every_day_has_its_month_and_weekday():
    model = tt.load(VERSION_1 / "network-clipped.tabtrain")
    days = np.r_[-25_600:-25_400, -40:800, 10_950:11_100, 47_480:47_600].astype("datetime64[D]")
    moments = [f"{day} {at % 24:02}:00" for at, day in enumerate(days)]
    columns = {name: [value] * len(days) for name, value in ROWS[0].items()}
    assert_same(model, columns | {"day": list(map(str, days)), "moment": moments})


def test_the_threshold_decides():
    table = {"x": range(40), "y": ["a", "b"] * 10 + ["b"] * 20}
    model = tt.train(table, "y", model="linear")
    strict = replace(model.predictor, target=replace(model.predictor.target, threshold=0.8))
    assert (model.predict(table) != replace(model, predictor=strict).predict(table)).any()
    assert_same(replace(model, predictor=strict), {"x": list(range(40))})


def test_bare_percentages_and_codes_without_their_zeros():
    shares = [f"{10 + row}%" if row % 3 else str(10 + row) for row in range(60)]
    table = {"share": shares, "code": ["007", "012"] * 30, "y": [n + n % 2 * 9 for n in range(60)]}
    model = tt.train(table, "y", model="linear")
    feed = {"share": np.array([30.0, 40]), "code": np.array(["7", "12"], object)}
    assert session_of(model).run(None, feed)[0] == pytest.approx([20, 39], abs=0.01)
    assert model.predict(feed) == pytest.approx([20, 39], abs=0.01)


def test_free_text_is_refused():
    words = ["good", "bad"] * 40
    texts = [f"it was a {word} day, number {at}" for at, word in enumerate(words)]
    with pytest.raises(tt.TabtrainError, match="free text"):
        session_of(tt.train({"text": texts, "y": words}, "y", model="linear"))


def test_names_and_missing_numbers():
    table = {"prediction": range(30), "constant_2": [-1, 5, 7] * 10, "y": ["é", "b"] * 15}
    model = tt.train(table, "y", model="linear", missing=["-1"], keep=["prediction"])
    session = session_of(model)
    assert [each.name for each in session.get_inputs()] == ["prediction_input", "constant_2"]
    assert [each.name for each in session.get_outputs()] == ["prediction", "probabilities"]
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["b", "é"]
    feed = {"prediction_input": np.ones(3), "constant_2": np.array([np.nan, -1, np.inf])}
    expected = list(model.probabilities({"prediction": 1, "constant_2": None}).values())
    assert session.run(None, feed)[1] == pytest.approx(np.array([expected] * 3))


# A field that changes a prediction needs its counterpart in exports/onnx/ and exports/tfjs.py,
# or, if it changes how a value is read, in exports/javascript/values.js.
CONSIDERED = {
    inputs.Input: "name format levels ordered low high typical vocabulary",
    features.Features: "calendar ramps one_hot target_encodings logs",
    learners.DenseStack: "layers",
    learners.DenseLayer: "kernel bias activation",
    learners.ObliviousTrees: "feature threshold leaves",
    predictor.Member: "name features learners weight",
    predictor.Predictor: "inputs target members intervals prior",
    predictor.Intervals: "edges widths log_scale extrapolation from_floor calibration growth "
    "grows_from",
    predictor.Extrapolation: "features slopes random_walk",
    ColumnFormat: "kind decimal date_order missing kept yes_no unit edition currency percent "
    "millions footnotes clock first_year cased padded magnitudes",
    targets.Regression: "name log center scale never_negative offset smearing time_format",
    targets.Classification: "name classes numbers threshold",
}


def test_the_exports_keep_step_with_the_runtime():
    for record, names in CONSIDERED.items():
        assert set(field_types(record)) == set(names.split())
