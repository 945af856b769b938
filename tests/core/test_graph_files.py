"""Graphs in model files and exports."""

import copy
import json
import pickle

import numpy as np
import onnxruntime
import pytest

import tabtrain as tt
from tabtrain import keras
from tabtrain.core.nests import flatten
from tabtrain.keras import layers, ops
from tabtrain.modelfile.envelope import checksum
from tests.core.graphs import GRAPHS, drawn
from tests.core.test_graphs import AMOUNTS, KINDS, LEFT, RIGHT, Towers, compiled, two_by_two

COPIES = {
    "file": lambda model: tt.load(model.to_bytes(), [Towers]),
    "pickle": lambda model: pickle.loads(pickle.dumps(model)),
    "deepcopy": copy.deepcopy,
}


def nested():
    left, right, shared = keras.Input((3,)), keras.Input((2,)), tt.Dense(2, "tanh")
    first = tt.Sequential([tt.Dense(2, kernel_regularizer="l2"), tt.BatchNormalization(), shared])
    towers = Towers(2)([first(left, training=False), shared(right)])
    model = keras.Model([left, right], towers * 2 + ops.sum(right, axis=1, keepdims=True))
    rate = keras.optimizers.schedules.ExponentialDecay(0.05, 4, 0.5)
    model.compile(keras.optimizers.AdamW(rate, clipnorm=1), keras.losses.Huber(0.3))
    return model, AMOUNTS


def subclass():
    model = Towers(3)
    model.compile("rmsprop", "mse", metrics=[keras.metrics.MeanAbsoluteError("error")])
    return model, AMOUNTS


MODELS = {
    "lists": lambda: (compiled(two_by_two()), [KINDS, AMOUNTS]),
    "dicts": lambda: (compiled(two_by_two(True)), {"kind": KINDS, "amount": AMOUNTS}),
    "nested": nested,
    "subclass": subclass,
}


@pytest.mark.parametrize("way", COPIES)
@pytest.mark.parametrize("name", MODELS)
def test_training_goes_on_as_if_unbroken(name, way):
    model, targets = MODELS[name]()

    def train(each):
        return each.fit([LEFT, RIGHT], targets, 5, 2, 0, validation_split=0.2).history

    train(model)
    again = COPIES[way](model)
    assert again.to_bytes() == model.to_bytes()
    assert train(again) == train(model)
    for ours, theirs in zip(again.get_weights(), model.get_weights(), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("way", COPIES)
def test_a_deep_graph_is_copied_and_still_knows_its_tensors(way):
    start = x = keras.Input((3,))
    for _ in range(400):
        x = layers.Rescaling(1, 1)(x) * 1
    again = COPIES[way](keras.Model(start, x))
    part = keras.Model(again.input, again.get_layer("rescaling_299").output)
    assert part.predict([[0, 1, 2]]).tolist() == [[300, 301, 302]]


@pytest.mark.parametrize("name", MODELS)
def test_onnx_names_several_inputs_and_outputs(name, tmp_path):
    model, _ = MODELS[name]()
    expected = model.predict([LEFT, RIGHT])
    model.export("onnx", tmp_path / "net.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "net.onnx")
    pairs = zip(session.get_inputs(), (LEFT, RIGHT), strict=True)
    feed = {each.name: values.astype(np.float32) for each, values in pairs}
    if name in ("lists", "dicts"):
        assert list(feed) == ["left", "right"]
        expected = [expected["kind"], expected["amount"]] if name == "dicts" else expected
    found = session.run(["kind", "amount"] if name in ("lists", "dicts") else ["outputs"], feed)
    np.testing.assert_allclose(np.hstack(found), np.column_stack(listed(expected)), atol=1e-5)


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_comes_back_from_tensorflow_js(name, tmp_path):
    model, inputs, output_names = GRAPHS[name]()
    model.export("tfjs", tmp_path / "net")
    again = tt.load(tmp_path / "net")
    assert list(again.output_names) == output_names
    pairs = zip(again.predict(inputs), flatten(model.predict(inputs)), strict=True)
    for found, expected in pairs:
        np.testing.assert_allclose(found, expected, atol=1e-5, strict=True)


@pytest.mark.parametrize("side", range(5, 10))
def test_onnx_takes_any_size_with_windows_shorter_than_their_strides(side, tmp_path):
    x = keras.Input((None, None, 2))
    windows = layers.Conv2D(2, (1, 3), (4, 2), "same"), layers.MaxPooling2D(2, (3, 4), "same")
    model, rows = keras.Model(x, [each(x) for each in windows]), drawn(side, side + 1, 2)
    model.export("onnx", tmp_path / "net.onnx")
    found = onnxruntime.InferenceSession(tmp_path / "net.onnx").run(None, {"inputs": rows})
    for ours, theirs in zip(model.predict(rows), found, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, strict=True)


@pytest.mark.parametrize("kind", ["onnx", "tfjs"])
@pytest.mark.parametrize("is_nested", [False, True])
def test_an_export_refuses_a_layer_that_always_trains(kind, is_nested, tmp_path):
    x, dropout = keras.Input((3,)), layers.Dropout(0.5)
    layer = keras.Sequential([dropout]) if is_nested else dropout
    with pytest.raises(tt.TabtrainError, match="training=True"):
        keras.Model(x, layer(x, training=True)).export(kind, tmp_path / "net")
    keras.Model(x, layer(x, training=False)).export(kind, tmp_path / "net")


def listed(outputs):
    return outputs if isinstance(outputs, list) else [outputs]


class Raw(keras.Model):
    def call(self, inputs):
        return tt.tensor(np.tanh(inputs.numpy()))


def test_what_cannot_be_written_says_why(tmp_path):
    x, raw = keras.Input((3,)), Raw()
    raw(LEFT)
    sizes = keras.Input((None, None))

    def at_each_step(layer):
        return keras.Sequential([keras.Input((2, 3)), layers.TimeDistributed(layer)])

    tiled, own = at_each_step(keras.Model(x, ops.tile(x, (1, 2)))), at_each_step(layers.Lambda(abs))
    for mistake, message in [
        (lambda: two_by_two().save(tmp_path / "net.keras"), "net.tabtrain"),
        (lambda: two_by_two().save(tmp_path / "net.H5"), "could not open"),
        (lambda: keras.Model(x, ops.tile(x, (1, 2))).to_bytes(), "operation tile"),
        (lambda: keras.Model(x, layers.Lambda(abs)(x)).to_bytes(), 'Lambda "lambda"'),
        (lambda: keras.Model(x, ops.sin(x)).export("tfjs", tmp_path / "net"), "operation sin"),
        (lambda: keras.Model(x, 1 / x).export("tfjs", tmp_path / "net"), "by a tensor"),
        (lambda: raw.export("onnx", tmp_path / "net.onnx"), 'code of Raw "raw"'),
        (lambda: tiled.export("onnx", tmp_path / "net.onnx"), "operation tile"),
        (lambda: own.export("onnx", tmp_path / "net.onnx"), 'Lambda "lambda"'),
        (
            lambda: keras.Model(sizes, ops.expand_dims(sizes, 1)).export("tfjs", tmp_path / "net"),
            "two sizes open",
        ),
        (lambda: Raw().to_bytes(), "no weights yet"),
    ]:
        with pytest.raises(tt.TabtrainError, match=message):
            mistake()
    assert not list(tmp_path.iterdir())


def edited(change, layer_count=2):
    x = keras.Input((3,))
    document = json.loads(keras.Model(x, layers.Rescaling(2)(x) + x).to_bytes())
    change(document["model"]["layers"], document["model"]["layers"]["graph"])
    document["model"]["trainable_layers"] = [True] * layer_count
    return json.dumps(document | {"checksum": checksum(document["model"])}).encode()


def node(maker, *arguments):
    return {"maker": maker, "arguments": list(arguments), "keywords": {}}


def tensor(number):
    return {"tensor": number}


def doubling(model, graph, times=40):
    """Each model runs the one inside it twice."""
    for _ in range(times):
        nodes = [node(0, tensor(0)), node(0, tensor(1))]
        model.update(layers=[dict(model)], graph=graph | {"nodes": nodes})


def squaring(model, graph):
    graph["inputs"]["input"]["shape"] = [10**5, 1]
    graph["nodes"] = [node("transpose", tensor(0), [0, 2, 1]), node("add", tensor(0), tensor(1))]


def test_an_edited_graph_that_makes_sense_loads():
    assert tt.load(edited(lambda *both: doubling(*both, 2), 4)).predict([1, 0, 0]).sum() == 3**4


@pytest.mark.parametrize(
    "change",
    [
        lambda model, graph: graph["nodes"][0].update(arguments=[tensor(2)]),  # a cycle
        lambda model, graph: graph["nodes"][1].update(arguments=[tensor(-1), tensor(0)]),
        lambda model, graph: graph["nodes"][1].update(arguments=[1, 2]),
        lambda model, graph: graph["nodes"][1].update(arguments=[graph["inputs"], tensor(1)]),
        lambda model, graph: graph["nodes"][0].update(maker=1),
        lambda model, graph: graph["nodes"][1].update(maker="eval"),
        lambda model, graph: graph["nodes"][1].update(node("ops.tile", tensor(0), [1, 10**9])),
        lambda model, graph: graph["nodes"].extend([node(0, tensor(0))] * 20_000),
        lambda model, graph: graph.update(outputs=tensor(3)),
        lambda model, graph: graph.update(outputs=[]),
        lambda model, graph: graph.update(inputs=None),
        lambda model, graph: graph["inputs"]["input"].update(shape=[10**8]),
        lambda model, graph: graph["inputs"]["input"].update(shape=[None] * 30),
        lambda model, graph: model["layers"][0].update(same_as=0),
        lambda model, graph: model.update(graph=None),
        doubling,
        squaring,
    ],
)
def test_a_damaged_or_hostile_graph_is_refused(change):
    with pytest.raises(tt.TabtrainError, match="damaged"):
        tt.load(edited(change))
