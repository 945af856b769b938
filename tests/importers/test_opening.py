"""Models from Keras and TensorFlow.js predict as at home, and are then like any other."""

import json
import re
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

import tabtrain as tt
from tabtrain import keras
from tabtrain.cli.main import main
from tests.importers.own_objects import define
from tests.importers.support import (
    KERAS,
    TFJS,
    assert_as_at_home,
    assert_close,
    edited,
    example,
    keras_files,
    layers_of,
    tfjs_files,
    written,
    zipped,
)

FROM_KERAS = ("dense", "convnet", "recurrent", "stacked", "attention", "operations", "branches")
FROM_KERAS += ("shared",)
FROM_TFJS = ("dense", "teachable", "quantized", "convolutions", "recurrent", "branches")
FROM_TFJS += ("pooled", "pooled_states")
STOCK = [("keras", name) for name in FROM_KERAS] + [("tfjs", name) for name in FROM_TFJS]
TEXT = [("keras", "text"), ("keras", "weighted_terms")]
ARCHIVES = {"keras": KERAS, "tfjs": TFJS}


def opened(home, name, **options):
    return tt.load(
        KERAS[f"{name}.keras"] if home == "keras" else zipped(tfjs_files(name)), **options
    )


@pytest.mark.parametrize(("home", "name"), STOCK + TEXT)
def test_it_predicts_as_at_home_and_again_once_saved(home, name, tmp_path):
    model = opened(home, name)
    assert_as_at_home(model, ARCHIVES[home], name)
    model.save(tmp_path / "again.tabtrain")
    assert_as_at_home(tt.load(tmp_path / "again.tabtrain"), ARCHIVES[home], name)


@pytest.mark.parametrize(("home", "name"), STOCK)
def test_its_onnx_export_predicts_as_at_home(home, name, tmp_path):
    opened(home, name).export("onnx", tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    inputs, outputs = (
        [side[key] for key in sorted(side)] if isinstance(side, dict) else side
        for side in example(ARCHIVES[home], name)
    )
    inputs, outputs = (side if isinstance(side, list) else [side] for side in (inputs, outputs))
    feed = {port.name: np.float32(x) for port, x in zip(session.get_inputs(), inputs, strict=True)}
    assert_close(session.run(None, feed), outputs)


@pytest.mark.parametrize("name", FROM_TFJS)
def test_our_own_export_comes_back(name, tmp_path):
    opened("tfjs", name).export("tfjs", tmp_path / "out")
    assert_as_at_home(tt.load(tmp_path / "out"), TFJS, name)


def test_our_own_export_keeps_its_columns(tmp_path):
    frame = pytest.importorskip("pandas").DataFrame({"a": [1.0, 2.0], "b": [5.0, 3.0]})
    model = tt.Sequential([tt.Dense(3, "leaky_relu"), tt.Residual([tt.Dense(3)])], seed=0)
    expected = model(frame).numpy()
    model.export("tfjs", tmp_path / "out")
    assert_close(tt.load(tmp_path / "out").predict(frame[["b", "a"]]), expected)


def test_every_way_to_give_a_tfjs_model(tmp_path):
    files = tfjs_files("quantized") | {"metadata.json": b'{"labels": ["cat", "dog", "neither"]}'}
    assert len(files) > 5  # it has shards
    folder = written(files, tmp_path / "my model")
    inside = {f"my model/{name}": data for name, data in files.items()}
    (tmp_path / "mac.zip").write_bytes(zipped(inside | {"__MACOSX/my model/._model.json": b"x"}))
    windows = zipped({name.replace("/", "\\"): data for name, data in inside.items()})
    for source in (folder, str(folder / "model.json"), tmp_path / "mac.zip", windows):
        assert_as_at_home(tt.load(source), TFJS, "quantized")
    (folder / "model.json").rename(folder / "my-model.json")  # as a download names it
    for source in (folder, folder / "my-model.json"):
        assert_as_at_home(tt.load(source), TFJS, "quantized")


def in_camel_case(document):
    text = json.dumps(document["modelTopology"])
    words = r'"(\w+)":|"(hard_sigmoid|channels_last)"'
    text = re.sub(words, lambda word: re.sub("_(.)", lambda at: at[1].upper(), word[0]), text)
    assert '"useBias"' in text
    document["modelTopology"] = json.loads(text)


def as_the_converter_writes(document):
    document["modelTopology"] = {"model_config": document["modelTopology"]}
    for spec in document["weightsManifest"][0]["weights"]:
        spec["name"] = "sequential/" + re.sub(r"(lstm_LSTM\d+)/", r"\1/lstm_cell/", spec["name"])


def as_a_bare_list(document):
    document["modelTopology"]["config"] = layers_of(document)


@pytest.mark.parametrize("name", ["recurrent", "convolutions"])
@pytest.mark.parametrize("respell", [in_camel_case, as_the_converter_writes, as_a_bare_list])
def test_every_spelling_of_the_config(respell, name):
    assert_as_at_home(tt.load(zipped(edited(tfjs_files(name), respell))), TFJS, name)


def test_weights_go_by_name_and_not_by_order():
    def reverse(document):
        document["weightsManifest"][0]["weights"].reverse()

    files = tfjs_files("teachable")
    specs = json.loads(files["model.json"])["weightsManifest"][0]["weights"]
    ends = np.cumsum([np.prod(spec["shape"]) for spec in specs])
    parts = np.split(np.frombuffer(files["weights.bin"], "<f4"), ends[:-1])
    files = edited(files, reverse) | {"weights.bin": np.concatenate(parts[::-1]).tobytes()}
    assert_as_at_home(tt.load(zipped(files)), TFJS, "teachable")


def test_an_unzipped_keras_file_opens(tmp_path):
    assert_as_at_home(tt.load(written(keras_files("dense"), tmp_path)), KERAS, "dense")


def test_a_mask_outlives_a_recurrent_layer_unless_the_file_is_from_keras_3_16_0():
    earlier = keras_files("stacked") | {"metadata.json": b'{"keras_version": "3.15.1"}'}
    for model, is_kept in ((tt.load(zipped(earlier)), True), (opened("keras", "stacked"), False)):
        padded, bare = model.predict([[5, 3, 0, 0, 0]]), model.predict([[5, 3]])
        assert np.allclose(padded, bare, atol=1e-5) == is_kept


def test_keras_compile_settings_are_kept():
    model = opened("keras", "dense")
    optimizer = model.optimizer
    assert (type(optimizer), optimizer.beta_1, optimizer.clipnorm) == (tt.Adam, 0.8, 2)
    assert optimizer.learning_rate == pytest.approx(0.02)
    assert optimizer.epsilon_hat
    rows, shares = example(KERAS, "dense")
    scores = model.evaluate(rows, np.eye(3), return_dict=True)
    smoothed = -((0.9 * np.eye(3) + 0.1 / 3) * np.log(shares)).sum(axis=1).mean()
    penalty = 0.02 * np.square(model.get_layer("hidden").get_weights()[0]).sum()
    assert list(scores) == ["loss", "accuracy"]
    assert scores["loss"] == pytest.approx(smoothed + penalty, abs=1e-4)

    model = opened("keras", "branches")
    rows, outputs = example(KERAS, "branches")
    scores = model.evaluate(
        rows, {"size": outputs["size"] + 3, "kind": [0, 1, 0]}, return_dict=True
    )
    assert type(model.optimizer) is tt.AdamW
    assert scores["loss"] == pytest.approx(0.5 * 3 + 2 * scores["kind_loss"], abs=1e-4)


def test_tfjs_compile_settings_are_kept():
    model = opened("tfjs", "dense")
    assert (model.optimizer.learning_rate, model.optimizer.beta_1) == (0.02, 0.8)
    assert not model.optimizer.epsilon_hat
    history = model.fit(example(TFJS, "dense")[0], np.eye(3), verbose=0)
    assert list(history.history) == ["loss", "accuracy"]
    assert len(model.non_trainable_weights) == 2


def test_settings_that_tabtrain_lacks_are_named_and_the_model_still_predicts():
    with pytest.warns(UserWarning, match="compile it before you train it.*Adagrad"):
        model = opened("keras", "other_optimizer")
    assert_as_at_home(model, KERAS, "other_optimizer")
    with pytest.raises(tt.TabtrainError, match="compile"):
        model.fit([[1, 2, 3]], [1])

    files = edited(
        keras_files("other_optimizer"), lambda root: root["compile_config"].update(optimizer="sgd")
    )
    with pytest.warns(UserWarning, match="without some of its metrics.*CosineSimilarity"):
        model = tt.load(zipped(files))
    assert list(model.evaluate([[1, 2, 3]], [1], return_dict=True)) == ["loss", "mse"]


def test_what_keras_froze_stays_frozen_while_the_rest_trains_on():
    model, rows = opened("keras", "convnet"), example(KERAS, "convnet")[0]
    base, before = model.get_layer("base"), model.get_weights()
    history = model.fit(rows, [0, 1, 0], epochs=2, verbose=0)
    assert list(history.history) == ["loss", "area"]
    assert model.optimizer.nesterov
    same = [np.array_equal(a, b) for a, b in zip(before, model.get_weights(), strict=True)]
    assert same == [True] * len(base.weights) + [False] * (len(before) - len(base.weights))


def test_a_teachable_machine_model_gets_a_new_head():
    features, rows = opened("tfjs", "teachable").layers[0], example(TFJS, "teachable")[0]
    features.trainable = False
    before = features.predict(rows)
    model = tt.Sequential([features, tt.Dense(1)], seed=0)
    model.compile(tt.Adam(0.05), "mse")
    losses = model.fit(rows, [5, 5, 5], epochs=20, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2
    assert np.array_equal(features.predict(rows), before)
    features.trainable = True
    model.fit(rows, [5, 5, 5], verbose=0)
    assert not np.allclose(features.predict(rows), before)


@pytest.mark.parametrize("name", ["own_layer", "own_model"])
def test_own_classes_come_in_custom_objects(name):
    model = opened("keras", name, custom_objects=define(keras))
    assert_as_at_home(model, KERAS, name)
    if name == "own_layer":
        rows, outputs = example(KERAS, name)
        assert model.evaluate(rows, outputs + 2) == pytest.approx(2**4, rel=1e-3)


def test_load_model_is_the_same(tmp_path):
    (tmp_path / "net.keras").write_bytes(KERAS["dense.keras"])
    assert_as_at_home(keras.models.load_model(tmp_path / "net.keras"), KERAS, "dense")


def test_the_export_command_takes_them(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.keras").write_bytes(KERAS["dense.keras"])
    written(tfjs_files("teachable"), tmp_path / "pets")
    assert main(["export", "net.keras", "--to", "tfjs"]) == 0
    assert_as_at_home(tt.load("net-tfjs"), KERAS, "dense")
    assert main(["export", "pets", "--to", "onnx"]) == 0
    assert (tmp_path / "pets.onnx").is_file()
    assert main(["export", "pets", "--to", "tfjs", "--out", "pets", "--force"]) == 1
    assert "would replace an input" in capsys.readouterr().err


def test_only_a_keras_file_needs_the_hdf5_reader(tmp_path):
    code = "import sys, tabtrain as tt; tt.load(sys.argv[1]); print('pyfive' in sys.modules)"
    for files, is_needed in ((tfjs_files("dense"), False), (keras_files("dense"), True)):
        command = [sys.executable, "-c", code, written(files, tmp_path / str(is_needed))]
        assert subprocess.check_output(command, text=True).strip() == str(is_needed)


def test_a_named_cross_entropy_takes_probabilities_whatever_made_them(tmp_path):
    layers = [tt.Input((1, 1, 1)), tt.Conv2D(1, 1, activation="sigmoid"), tt.UpSampling2D()]
    tt.Sequential(layers).export("tfjs", tmp_path / "net")
    path = tmp_path / "net/model.json"
    optimizer = {"class_name": "SGD", "config": {"learning_rate": 0.1}}
    settings = {"loss": "binary_crossentropy", "optimizer_config": optimizer}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"trainingConfig": settings}))
    model, rows = tt.load(tt.load(path).to_bytes()), np.ones((2, 1, 1, 1))
    expected = -np.log(model.predict(rows)).mean()
    losses = model.fit(rows, np.ones((2, 2, 2, 1)), verbose=0).history["loss"]
    assert losses[0] == pytest.approx(expected, abs=1e-5)
