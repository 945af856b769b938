"""The layers of more_networks.py against Keras's numbers, and what those networks cannot show."""

import ast
import inspect
import json
import subprocess
import sys

import numpy as np
import pytest

import tabtrain as tt
from tabtrain import keras
from tabtrain.core import layers, memory
from tabtrain.core.functions import ACTIVATION_FUNCTIONS
from tabtrain.core.tape import context_value, current_tape
from tabtrain.modelfile.envelope import checksum
from tests.core import more_networks
from tests.core.networks import example
from tests.core.record_keras import RECORDED, described
from tests.core.test_gradients import check_gradient
from tests.core.test_saving import run_onnx

SEQUENCES = tt.Random(0).normal((4, 6, 3)).astype(np.float32)
RECURRENT = {
    "simple": layers.SimpleRNN,
    "lstm": layers.LSTM,
    "gru": layers.GRU,
    "gru reset first": lambda units, **options: layers.GRU(units, reset_after=False, **options),
}


def built(shape, *inner, **options):
    return tt.Sequential([tt.Input(shape), *inner], seed=0, **options)


def in_onnx(model, inputs, tmp_path):
    model.export("onnx", tmp_path / "net.onnx", force=True)
    return run_onnx(tmp_path / "net.onnx", inputs)


@pytest.mark.parametrize("name", more_networks.NETWORKS)
def test_weights_and_outputs_are_those_of_keras(name):
    expected, found = json.loads(RECORDED.read_text())[name], described(keras, name)
    np.testing.assert_allclose(found.pop("sums"), expected.pop("sums"), rtol=1e-4, atol=1e-4)
    assert found == expected


def test_the_first_screen_loads_no_other_family():
    code = """import sys, tabtrain as tt
tt.Sequential([tt.Dense(1)]).predict([1])
print(*(name.rpartition(".")[2] for name in sys.modules if ".layers." in name))"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "dense" in loaded
    assert not {"attention", "convolution", "recurrent", "text", "wrappers"} & {*loaded}


def test_type_checkers_see_every_name_and_short_names_are_the_same_classes():
    nodes = ast.walk(ast.parse(inspect.getsource(layers)))
    exported = {each.asname for each in nodes if isinstance(each, ast.alias)} - {None}
    assert exported == set(layers.__all__)
    assert keras.layers.MaxPool2D is layers.MaxPooling2D
    assert layers.GlobalAvgPool1D is layers.GlobalAveragePooling1D


@pytest.mark.parametrize("kind", RECURRENT.values(), ids=RECURRENT)
class TestRecurrent:
    def test_padding_anywhere_changes_nothing(self, kind):
        model = built((None, 3), layers.Masking(), layers.Bidirectional(kind(4)))
        padded = np.insert(SEQUENCES, [0, 3, 3, 6], 0, axis=1)
        np.testing.assert_allclose(model.predict(padded), model.predict(SEQUENCES), atol=1e-6)
        assert np.abs(model.predict(padded + 1e-3) - model.predict(SEQUENCES)).max() > 0.01

    def test_a_sequence_goes_on_from_its_states(self, kind):
        layer = kind(4, return_state=True)
        whole, *_ = layer(SEQUENCES)
        _, *states = layer(SEQUENCES[:, :2])
        np.testing.assert_allclose(layer(SEQUENCES[:, 2:], states)[0], whole, atol=1e-6)

    def test_dropout_acts_only_in_training_and_has_its_gradient(self, kind):
        inputs = tt.variable(SEQUENCES[:2, :3], "float64")
        for option in ("dropout", "recurrent_dropout"):
            layer = kind(3, **{option: 0.4})
            plain = layer(inputs).numpy()
            assert layer(inputs).tolist() == plain.tolist()
            assert not np.allclose(layer.apply(inputs, tt.Random(0)), plain)
            variables = [inputs, *layer.variables]
            check_gradient(lambda layer=layer: layer.apply(inputs, tt.Random(0)), variables)

    def test_the_tape_does_not_grow_with_the_length(self, kind):
        layer, tapes = kind(2, return_sequences=True), [[], []]
        for steps, tape in zip((2, 50), tapes, strict=True):
            with context_value(current_tape, tape):
                layer(np.ones((1, steps, 1)))
        assert len(tapes[0]) == len(tapes[1]) == 1

    def test_a_fading_gradient_never_becomes_subnormal(self, kind):
        layer = kind(4, recurrent_initializer="random_normal", use_bias=False)
        inputs = tt.variable(tt.Random(0).normal((2, 400, 2)))
        sizes = np.abs(tt.gradients(lambda: layer(inputs).sum(), [inputs])[0])
        assert sizes[:, -5:].all()
        assert sizes[sizes > 0].min() > np.finfo(np.float32).tiny

    def test_any_length_runs_in_onnx(self, kind, tmp_path):
        model = built((None, 3), layers.Masking(), kind(4, return_sequences=True))
        for inputs in (SEQUENCES[:1, :1], SEQUENCES * (SEQUENCES[..., :1] > 0)):
            found = in_onnx(model, inputs, tmp_path)
            np.testing.assert_allclose(found, model.predict(inputs), atol=1e-5, strict=True)


@pytest.mark.parametrize("is_zeroed", [True, False])
def test_both_directions_zero_their_masked_steps_unless_told_not_to(is_zeroed):
    inner = layers.SimpleRNN(1, return_sequences=True)
    both = layers.Bidirectional(inner, zero_output_for_mask=is_zeroed)
    model = tt.load(built((3, 1), layers.Masking(), both).to_bytes())
    first, masked, last = model.predict([[[1], [0], [2]]])[0].tolist()
    assert masked == ([0, 0] if is_zeroed else [first[0], last[1]])


def test_a_list_of_one_axis_is_that_axis():
    assert layers.LayerNormalization([-1], 1e-9)([[1, 3]]).tolist() == [[-1, 1]]
    with pytest.raises(tt.TabtrainError, match="last axis"):
        layers.LayerNormalization([1, 2])(SEQUENCES)


def test_an_lstm_learns_to_remember_the_first_step():
    inputs = tt.Random(0).normal((256, 10, 1))
    model = built((10, 1), layers.LSTM(8), layers.Dense(1))
    assert model.layers[0].bias.tolist() == [0] * 8 + [1] * 8 + [0] * 16
    model.compile(tt.Adam(0.03), "mse")
    assert model.fit(inputs, inputs[:, 0], epochs=30, verbose=0)["loss"][-1] < 0.05


def test_a_whole_model_applies_to_each_step(tmp_path):
    eyes = tt.Sequential([layers.Conv1D(2, 2), layers.Flatten(), layers.Dense(3)])
    model = built((None, 3, 2), layers.TimeDistributed(eyes))
    films = SEQUENCES.reshape(4, 3, 3, 2)
    expected = eyes.predict(films.reshape(12, 3, 2)).reshape(4, 3, 3)
    for found in (tt.load(model.to_bytes()).predict(films), in_onnx(model, films, tmp_path)):
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_attention_sees_only_what_its_masks_allow():
    layer, changed = layers.MultiHeadAttention(2, 3), SEQUENCES.copy()
    changed[:, 4] += 1

    def moved(**masks):
        before, after = (layer(SEQUENCES, each, **masks).numpy() for each in (SEQUENCES, changed))
        return (before != after).any(axis=(0, 2)).tolist()

    lower, others = np.tri(6), np.arange(6) != 4
    assert moved() == [True] * 6
    assert moved(use_causal_mask=True) == [False] * 4 + [True] * 2
    for mask in (lower, lower[None], np.tile(lower, (4, 2, 1, 1)) > 0):
        assert moved(attention_mask=mask) == [False] * 4 + [True] * 2
    assert moved(value_mask=np.tile(others, (4, 1))) == [False] * 6


@pytest.mark.parametrize("shape", [(6, 6), (1, 6, 6), (1, 2, 6, 6)])
def test_an_attention_mask_runs_in_onnx(shape, tmp_path):
    x, mask = tt.Input((6, 3)), tt.Random(0).normal(shape) > 0
    model = keras.Model(x, layers.MultiHeadAttention(2, 3)(x, x, attention_mask=mask))
    found = in_onnx(model, SEQUENCES, tmp_path)
    np.testing.assert_allclose(found, model.predict(SEQUENCES), atol=1e-5)


def test_attention_drops_scores_only_in_training():
    layer, x = layers.MultiHeadAttention(2, 2, dropout=0.5), tt.variable(SEQUENCES[:1], "float64")
    outputs, scores = layer(x, x, return_attention_scores=True)
    dropped, same_scores = layer(x, x, return_attention_scores=True, training=True)
    assert (scores.tolist(), layer(x, x).tolist()) == (same_scores.tolist(), outputs.tolist())
    assert not np.allclose(dropped, outputs)


def test_spatial_dropout_drops_whole_channels():
    kept = layers.SpatialDropout2D(0.5).apply(tt.tensor(np.ones((9, 3, 3, 4))), tt.Random(0)).data
    assert (kept == kept[:, :1, :1]).all()
    assert set(kept.flat) == {0, 2}
    rows = layers.Dropout(0.5, (None, 1)).apply(tt.tensor(np.ones((9, 3))), tt.Random(0)).tolist()
    assert set(map(tuple, rows)) == {(0, 0, 0), (2, 2, 2)}


@pytest.mark.parametrize("name", ACTIVATION_FUNCTIONS)
def test_every_activation_runs_in_onnx(name, tmp_path):
    model, inputs = built(33, layers.Activation(name)), np.linspace(-8, 8, 33, dtype="f")[None]
    found = in_onnx(model, inputs, tmp_path)
    np.testing.assert_allclose(found, model.predict(inputs), rtol=1e-5, atol=1e-5)


def test_normalization_adapts_before_its_model_is_made_and_is_saved():
    rows, layer = SEQUENCES * [1, 100, 0] + 7, layers.Normalization()
    layer.adapt(rows)
    model = built((6, 3), layer, layers.Dense(1))
    model.compile("adam", "mse")
    model.fit(rows, rows[..., :1], verbose=0)
    scores = tt.load(model.to_bytes()).layers[0](rows).numpy().reshape(-1, 3)
    np.testing.assert_allclose([scores.mean(0), scores.std(0)], [[0] * 3, [1, 1, 0]], atol=1e-5)
    single = layers.Normalization(axis=None, input_shape=[1])
    single.adapt([1, 3])
    assert (float(single.mean), single([[4]]).item()) == (2, 2)


def test_an_embedding_starts_from_given_weights():
    assert layers.Embedding(2, 1, weights=[[[5], [7]]])([[1, 0]]).tolist() == [[[7], [5]]]


def test_a_lambda_trains_but_is_not_saved(tmp_path):
    scaled = layers.Lambda(lambda x, by, training: x * (by + training), arguments={"by": 2})
    assert (scaled([[1]]).item(), scaled([[1]], training=True).item()) == (2, 3)
    model = built(1, layers.Dense(1), layers.Lambda(lambda x: x * 2, name="twice"))
    model.compile(tt.SGD(0.05), "mse")
    assert model.fit([0, 1], [1, 3], epochs=200, verbose=0)["loss"][-1] < 1e-6
    for keep in (model.to_bytes, lambda: model.export("onnx", tmp_path / "net.onnx")):
        with pytest.raises(tt.TabtrainError, match='Lambda "twice"'):
            keep()


@pytest.mark.parametrize(
    ("make", "shape", "options"),
    [
        (lambda **o: layers.Dense(2, **o), (3,), "kernel bias"),
        (lambda **o: layers.Embedding(2, 2, **o), (3,), "embeddings"),
        (lambda **o: layers.Conv1D(2, 2, **o), (3, 2), "kernel bias"),
        (lambda **o: layers.Conv1DTranspose(2, 2, **o), (3, 2), "kernel bias"),
        (lambda **o: layers.DepthwiseConv1D(2, **o), (3, 2), "depthwise bias"),
        (lambda **o: layers.SeparableConv1D(2, 2, **o), (3, 2), "depthwise pointwise bias"),
        (lambda **o: layers.LSTM(2, **o), (3, 2), "kernel recurrent bias"),
        (lambda **o: layers.GRU(2, **o), (3, 2), "kernel recurrent bias"),
    ],
)
def test_each_regularizer_reaches_its_own_weight_and_is_saved(make, shape, options):
    for place, option in enumerate(options.split()):
        model = built(shape, make(**{f"{option}_regularizer": keras.regularizers.L2(0.5)}))
        model.set_weights([each + 1 for each in model.get_weights()])
        (penalty,) = tt.load(model.to_bytes()).losses
        assert float(penalty) == pytest.approx((model.get_weights()[place] ** 2).sum() / 2, 1e-5)


def attend(*shapes, **options):
    return layers.MultiHeadAttention(1, 2)(*map(np.ones, shapes), **options)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: built(3, layers.LSTM(2)), r"LSTM .*\(rows, steps, features\)"),
        (lambda: layers.LSTM(2, stateful=True), "stateful.*initial_state="),
        (lambda: layers.GRU(2)(np.ones((1, 3, 1)), initial_state=[[0.5, 0.1]]), "1 of shape"),
        (lambda: layers.GRU(2, "softmax"), "single values"),
        (lambda: layers.GRU(2, kernel_constraint="non_neg"), "kernel_constraint="),
        (lambda: layers.LSTM(2)(np.ones((2, 0, 3))), "number of steps"),
        (lambda: layers.LSTM(2)(SEQUENCES, np.ones((4, 2))), r"2 of shape \(rows, 2\)"),
        (lambda: layers.GRU(2)(SEQUENCES, mask=np.ones((4, 5), bool)), r"mask of shape \(4, 6\)"),
        (lambda: layers.Bidirectional(layers.Dense(2)), "an LSTM or a GRU"),
        (lambda: layers.Bidirectional(layers.GRU(2), "max"), "concat, sum"),
        (lambda: layers.Bidirectional(layers.GRU(2), backward_layer=layers.GRU(2)), "go_backwards"),
        (lambda: built(3, layers.TimeDistributed(layers.Dense(2))), "return_sequences=True"),
        (lambda: attend((1, 2, 3)), r"layer\(x, x\)"),
        (lambda: attend((1, 2, 3), (1, 4, 3), (1, 5, 3)), "equally long"),
        (lambda: attend((1, 2, 3), (1, 4, 3), attention_mask=np.ones((4, 2))), "attention_mask"),
        (lambda: layers.MultiHeadAttention(1, 2, attention_axes=(1, 2)), "attention_axes="),
        (lambda: layers.Conv1D(2, 2, 2, dilation_rate=2), "one or the other"),
        (lambda: built((6, 1), layers.Conv1D(1, 3, dilation_rate=3)), "window of 7"),
        (lambda: layers.Conv2D(2, 2, data_format="channels_first"), "channels_last"),
        (lambda: layers.Conv2D(2, 2, groups=2), "groups=1"),
        (lambda: layers.Conv2DTranspose(2, 2, output_padding=1), "below strides"),
        (lambda: layers.GlobalAveragePooling2D(True), "Write keepdims=True"),
        (lambda: layers.UpSampling2D(interpolation="bicubic"), "nearest, bilinear"),
        (lambda: built((2, 2, 1), layers.Cropping2D(1)), "leave nothing"),
        (lambda: layers.Permute((0, 1)), "at least 1"),
        (lambda: layers.Permute((1, 1)), "each axis from 1 once"),
        (lambda: built(3, layers.Dropout(0.5, (None, 2))), "noise_shape"),
        (lambda: built((2, 3), layers.Rescaling([[1], [2], [3]])), "broadcast to each row"),
        (lambda: built(3, layers.Rescaling([[1, 2, 3]])), "broadcast to each row"),
        (lambda: layers.ReLU(max_value=-1), "max_value"),
        (lambda: built(3, layers.Softmax(0)), "axis from 1"),
        (lambda: built(1, layers.Softmax()), "always gives 1"),
        (lambda: layers.Masking(np.nan), "finite"),
        (lambda: layers.Embedding(3, 2, weights=[np.ones((2, 3))]), r"shape \(3, 2\)"),
        (lambda: layers.Normalization(mean=1), "Give both"),
        (lambda: layers.Normalization(mean=0, variance=1).adapt([1]), "cannot adapt"),
        (lambda: layers.Normalization().adapt([[1], [np.nan]]), "row 1 holds nan"),
        (lambda: built(3, layers.Normalization(mean=[0, 0], variance=[1, 1])), r"shape \(3,\)"),
        (lambda: built(3, layers.Normalization(axis=2)), "axis=None"),
        (lambda: built(3, layers.Lambda(lambda x: x, (2,))), "output_shape"),
    ],
)
def test_errors_name_the_cause(mistake, message):
    with pytest.raises(tt.TabtrainError, match=message):
        mistake()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: built(3, layers.RepeatVector(10**9)),
        lambda: built((2, 2, 1), layers.UpSampling2D(10**5)),
        lambda: built((2, 2, 1), layers.Conv2DTranspose(1, 1, 10**5)),
        lambda: built((2, 1), layers.Conv1DTranspose(1, 2, 1, "same", dilation_rate=10**9)),
        lambda: built((2, 1), layers.Conv1D(1, 2, 1, "causal", dilation_rate=10**9)),
        lambda: built((10**6, 1), layers.SimpleRNN(1)),
        lambda: tt.gradients(lambda: layers.LSTM(100)(np.ones((100, 100, 1))).sum(), []),
        lambda: attend((1, 10**5, 1), (1, 10**5, 1)),
    ],
)
def test_what_an_argument_makes_huge_is_refused_beforehand(mistake, monkeypatch):
    monkeypatch.setattr(memory, "MOST_BYTES", 10**8)
    with pytest.raises(tt.TabtrainError, match="would need"):
        mistake()


@pytest.mark.parametrize("kind", [layers.MaxPooling2D, layers.AveragePooling2D])
def test_a_huge_window_is_refused_before_it_is_laid_out(kind):
    assert kind(100, padding="same")(np.ones((1, 3, 3, 1))).tolist() == [[[[1]]]]
    for size in (10**4, (2, 10**8)):
        with pytest.raises(tt.TabtrainError, match="at most 262,144 places"):
            kind(size, padding="same")(np.ones((1, 3, 3, 1)))


@pytest.mark.parametrize(("side", "size", "count"), [(3, 10**4, 1), (2000, 200, 1), (3, 100, 60)])
def test_a_file_cannot_ask_for_endless_pooling(side, size, count):
    model = built((3, 3, 1), *(layers.MaxPooling2D(2, 1, "same") for _ in range(count)))
    document = json.loads(model.to_bytes())
    network = document["model"]
    network["input_shape"] = network["layers"]["input_shape"] = [side, side, 1]
    for each in network["layers"]["layers"]:
        each["arguments"]["pool_size"] = size
    with pytest.raises(tt.TabtrainError, match=r"damaged.*window"):
        tt.load(json.dumps(document | {"checksum": checksum(network)}).encode())


@pytest.mark.parametrize("name", sorted(more_networks.NOT_IN_TFJS))
def test_what_tensorflow_js_lacks_is_refused_by_name(name, tmp_path):
    with pytest.raises(tt.TabtrainError, match=r'TensorFlow\.js .*(\w "\w+"|operation \w+)'):
        example(name, 1)[0].export("tfjs", tmp_path / "net")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        (lambda: [layers.Conv1D(1, 2, padding="causal")], "padding='causal'"),
        (lambda: [layers.ReLU(threshold=1)], "threshold=1"),
        (lambda: [layers.LSTM(1, recurrent_activation="hard_sigmoid")], "hard_sigmoid"),
        (
            lambda: [layers.Reshape((3, 4, 1)), layers.DepthwiseConv2D(2, dilation_rate=2)],
            "dilation_rate",
        ),
        (lambda: [layers.Masking(), layers.ELU(), layers.LSTM(1)], "mask differently at ELU"),
        (
            lambda: [layers.Masking(), layers.LSTM(1), layers.RepeatVector(4), layers.SimpleRNN(1)],
            "mask differently at SimpleRNN",
        ),
    ],
)
def test_what_tensorflow_js_would_get_wrong_is_refused(inner, message, tmp_path):
    with pytest.raises(tt.TabtrainError, match=message):
        built((4, 3), *inner()).export("tfjs", tmp_path / "net")


@pytest.mark.parametrize(
    "mask", [[True, False, True], [[1, 0, 1]], np.array([1, 0, 1]), [np.array([[1, 0, 1]])]]
)
def test_a_mask_counts_however_it_is_typed(mask):
    shares = layers.Softmax()(np.ones((1, 3)), mask=mask)
    assert shares.numpy()[0] == pytest.approx([0.5, 0, 0.5])
