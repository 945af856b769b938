import copy
import json
import pickle

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import tabtrain as tt
from tabtrain import keras
from tabtrain.cli.main import main
from tabtrain.drawn.distort import Distort
from tabtrain.modelfile.envelope import checksum
from tests.core.networks import NETWORKS, example
from tests.fuzz.model_file import exercise

PICTURES = tt.Random(0).normal((30, 6, 6, 1))
CLASSES = np.arange(30) % 3
COPIES = {
    "file": lambda model: tt.load(model.to_bytes(), [Gate]),
    "pickle": lambda model: pickle.loads(pickle.dumps(model)),
    "deepcopy": copy.deepcopy,
}


class Gate(tt.Layer):
    def __init__(self, inner, sizes=(1,), activation=tt.sigmoid, **options):
        super().__init__(**options)
        self.inner, self.sizes, self.activation = inner, sizes, activation

    def build(self, input_shape):
        self.bias = self.add_weight(shape=self.sizes + input_shape[-1:])

    def call(self, inputs):
        return inputs * self.activation(self.inner(inputs) + self.bias)


def train(model):
    options = {"epochs": 2, "batch_size": 8, "validation_split": 0.2, "verbose": 0}
    return model.fit(PICTURES, CLASSES, **options).history


@pytest.mark.parametrize("way", COPIES)
@pytest.mark.parametrize("optimizer", [tt.Adam, tt.RMSprop, tt.SGD])
def test_training_goes_on_as_if_unbroken(way, optimizer):
    base = tt.Sequential([tt.Conv2D(2, 3, trainable=False), tt.BatchNormalization()])
    top = [tt.Flatten(), tt.Dropout(0.3), tt.Dense(4, l2=0.01), Gate(tt.Dense(4), sizes=(1,))]
    model = tt.Sequential([Distort(), base, *top, tt.Dense(3, "softmax")])
    rate = tt.CosineDecay(0.05, 20, warmup_steps=2)
    model.compile(optimizer(rate, weight_decay=0.1), "cross_entropy", metrics=["accuracy"])
    train(model)
    model.layers[3].rate = 0.2
    again = COPIES[way](model)
    assert train(again) == train(model)
    for ours, theirs in zip(again.get_weights(), model.get_weights(), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def test_an_own_loop_goes_on_too():
    model, inputs = example("dense", 5, "float64")
    model.compile("adam")
    model.optimizer.minimize(lambda: model(inputs).sum())
    again = tt.load(model.to_bytes())
    for each in (model, again):
        each.optimizer.minimize(lambda each=each: (each(inputs) ** 2).sum())
    assert again.parameters.tolist() == model.parameters.tolist()


def test_a_network_too_large_with_its_optimizer_saves_without(monkeypatch):
    model = tt.Sequential([tt.Flatten(), tt.Dense(500), tt.Dense(3)])
    model.compile("adam", "cross_entropy")
    train(model)
    monkeypatch.setattr("tabtrain.modelfile.envelope.MAX_BYTES", 200_000)
    with pytest.raises(tt.TabtrainError, match="include_optimizer=False"):
        model.to_bytes()
    again = tt.load(model.to_bytes(include_optimizer=False))
    assert again.predict(PICTURES).tolist() == model.predict(PICTURES).tolist()


def run_onnx(path, inputs):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options).run(["outputs"], {"inputs": inputs})[0]


@pytest.mark.parametrize("name", NETWORKS)
def test_every_layer_loads_and_runs_in_onnx(name, tmp_path):
    model, inputs = example(name, 3)
    model.save(tmp_path / "net.tabtrain")
    again = tt.load(tmp_path / "net.tabtrain")
    assert again.predict(inputs).tolist() == model.predict(inputs).tolist()
    again.export("onnx", tmp_path / "net.onnx")
    found = run_onnx(tmp_path / "net.onnx", inputs)
    np.testing.assert_allclose(found, model.predict(inputs), atol=1e-5, strict=True)


def test_open_sizes_stay_open_through_the_command_line(tmp_path):
    layers = [tt.Conv2D(2, 3, 2, "same"), tt.MaxPooling2D(padding="same")]
    model = tt.Sequential([tt.Input((None, None, 1)), *layers], dtype="float64")
    model.predict(PICTURES)
    model.save(saved := tmp_path / "net.tabtrain")
    main(["export", str(saved), "--to", "onnx", "--out", str(tmp_path / "net.onnx")])
    larger = tt.Random(1).normal((2, 9, 12, 1)).astype(np.float32)
    np.testing.assert_allclose(run_onnx(tmp_path / "net.onnx", larger), model(larger), atol=1e-5)


def test_own_functions_are_needed_only_for_training():
    def quartic(targets, outputs):
        return (targets - outputs) ** 4

    frame = pd.DataFrame({"a": [1, 2], "b": [3, 5]})
    model = tt.Sequential([tt.Dense(1)])
    model.compile("adam", quartic)
    model.fit(frame, [1, 2], verbose=0)
    bare, whole = tt.load(model.to_bytes()), tt.load(model.to_bytes(), [quartic])
    assert bare.predict(frame[["b", "a"]]).tolist() == model.predict(frame).tolist()
    assert whole.evaluate(frame, [1, 2]) == model.evaluate(frame, [1, 2])
    with pytest.raises(tt.TabtrainError, match="'quartic': function"):
        bare.fit(frame, [1, 2])


class Noisy(tt.Layer):
    def build(self, input_shape):
        self.noise = tt.Random().normal(input_shape[1:])

    def call(self, inputs):
        return inputs + self.noise


def built(*layers):
    return tt.Sequential([tt.Input((4,)), *layers])


def edited(change):
    document = json.loads(built(tt.Dense(2)).to_bytes())
    change(document["model"], document["model"]["layers"]["layers"][0])
    return json.dumps(document | {"checksum": checksum(document["model"])}).encode()


def test_what_cannot_be_kept_or_opened_says_why(tmp_path):
    gated = built(Gate(tt.Dense(4)))
    (tmp_path / "table.csv").write_text("a,b")
    for mistake, message in [
        (lambda: tt.load(gated.to_bytes()), r"custom_objects=\[Gate\]"),
        (lambda: tt.load(gated.to_bytes(), {"Gate": Noisy}), "do not make the saved network"),
        (lambda: gated.export("onnx", tmp_path / "net.onnx"), 'code of Gate "gate"'),
        (lambda: gated.export("tfjs", tmp_path / "net"), 'code of Gate "gate"'),
        (lambda: gated.save(tmp_path / "table.csv"), "force"),
        (lambda: built(Gate(tt.Dense(4), activation=abs)).to_bytes(), "get_config"),
        (lambda: built(Noisy()).to_bytes(), "would not load"),
        (lambda: tt.Sequential([tt.Dense(1)]).to_bytes(), "no weights yet"),
    ]:
        with pytest.raises(tt.TabtrainError, match=message):
            mistake()
    assert [each.name for each in tmp_path.iterdir()] == ["table.csv"]


@pytest.mark.parametrize(
    "change",
    [
        lambda model, layer: layer.update(kind="eval"),
        lambda model, layer: layer["arguments"].update(units=10**7),
        lambda model, layer: layer["arguments"].update(l1="much"),
        lambda model, layer: layer["arguments"].pop("units"),
        lambda model, layer: model.update(layers=layer),
        lambda model, layer: model.update(input_shape=[]),
        lambda model, layer: model.update(random=model["weights"][0]),
        lambda model, layer: model["weights"].pop(),
    ],
)
def test_a_file_that_does_not_add_up_is_refused(change):
    with pytest.raises(tt.TabtrainError, match="damaged"):
        tt.load(edited(change))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layer", [tt.BatchNormalization, tt.Normalization])
def test_a_file_with_a_negative_variance_is_exported_without_a_warning(layer):
    model = tt.Sequential([tt.Input((2,)), layer()])
    model.set_weights([-np.ones_like(each) for each in model.get_weights()])
    assert exercise(model.to_bytes(), exports=True)


def assert_only_onnx_holds(model, rows, refusal, folder):
    model.export("onnx", folder / "model.onnx")
    assert run_onnx(folder / "model.onnx", rows) == pytest.approx(model.predict(rows), abs=1e-6)
    with pytest.raises(tt.TabtrainError, match=refusal):
        model.export("tfjs", folder / "tfjs")


@pytest.mark.parametrize("merge", ["Add", "Subtract", "Average", "Model"])
def test_a_constant_given_to_a_layer_is_exported_or_named(merge, tmp_path):
    steps, constant = tt.Input((2, 3)), np.arange(3.0)[None]
    pair = [tt.Input((3,)), tt.Input((2, 3))]
    inner = keras.Model(pair, keras.layers.Multiply()(pair))
    layer = inner if merge == "Model" else getattr(keras.layers, merge)()
    model = keras.Model(steps, layer([constant, steps]))
    rows = np.linspace(-1, 1, 24, dtype=np.float32).reshape(4, 2, 3)
    assert_only_onnx_holds(model, rows, f"the constant given to {merge}", tmp_path)


@pytest.mark.parametrize(
    ("layer", "keywords", "refusal"),
    [
        (lambda: keras.layers.LSTM(2), {"initial_state": [np.ones((1, 2))] * 2}, "the constant"),
        (lambda: keras.layers.LSTM(2), {"mask": np.array([[True, False]])}, "the mask="),
        (lambda: keras.layers.Softmax(), {"mask": [True, False, True]}, "the mask="),
        (lambda: keras.layers.MultiHeadAttention(2, 2), {"value": np.eye(3)[None]}, "Attention"),
    ],
)
def test_a_constant_given_by_keyword_is_exported_or_named(layer, keywords, refusal, tmp_path):
    steps = tt.Input((2, 3))
    model = keras.Model(steps, layer()(steps, **keywords))
    row = np.linspace(-1, 1, 6, dtype=np.float32).reshape(1, 2, 3)
    assert_only_onnx_holds(model, row, f"cannot hold .*{refusal}", tmp_path)


@pytest.mark.parametrize("typed", [list, np.array])
def test_several_inputs_take_a_mask_each_however_it_is_typed(typed, tmp_path):
    steps, masks = tt.Input((2, 1)), [typed([[True, False]]), typed([[True, True]])]
    model = keras.Model(steps, keras.layers.Multiply()([steps, steps + 1], mask=masks))
    row = np.float32([[[2], [4]]])
    assert model.predict(row).tolist() == [[[6], [5]]]
    assert_only_onnx_holds(model, row, "the mask=", tmp_path)
