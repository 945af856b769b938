"""Writes fixtures/keras.zip with Keras itself, from the bench extra: each model as Keras saves it,
and in NAME.npz some inputs with Keras's predictions.

Only its TensorFlow backend runs a model that takes text.

KERAS_BACKEND=tensorflow .venv/bin/python -m tests.importers.make_keras_files
"""

import io
import tempfile
import zipfile
from pathlib import Path

import h5py
import keras
import numpy as np
from keras import layers, ops

from tests.importers.own_objects import define

OWN = define(keras)
rng = np.random.default_rng(0)
WORDS = np.array([[3, 1, 4, 0, 0], [2, 7, 1, 8, 2], [5, 0, 0, 0, 0]])
ADAPTED = ("mean", "variance", "count")


def normal(*shape):
    return rng.normal(size=(3, *shape)).astype("float32")


def dense():
    rows = normal(4)
    scale = layers.Normalization()
    scale.adapt(rows * 3 + 1)
    hidden = layers.Dense(5, "relu", kernel_regularizer=keras.regularizers.L2(0.02), name="hidden")
    model = keras.Sequential([scale, hidden, layers.Dropout(0.2), layers.Dense(3, "softmax")])
    loss = keras.losses.CategoricalCrossentropy(label_smoothing=0.1)
    model.compile(keras.optimizers.Adam(0.02, beta_1=0.8, clipnorm=2.0), loss, metrics=["accuracy"])
    model.fit(rows, np.eye(3), verbose=0)
    return model, rows


def convnet():
    frozen = [layers.Conv2D(3, 3, 2, "same", use_bias=False), layers.BatchNormalization()]
    base = keras.Sequential([layers.Rescaling(0.5, -1), *frozen, layers.ReLU(6.0)], name="base")
    model = keras.Sequential(
        [
            keras.Input((8, 8, 2)),
            base,
            layers.ZeroPadding2D(((0, 1), (1, 1))),
            layers.DepthwiseConv2D(2, depth_multiplier=2),
            layers.LeakyReLU(0.1),
            layers.SeparableConv2D(3, 2, padding="same", activation="swish"),
            layers.Conv2DTranspose(2, 3, strides=2, padding="same"),
            layers.UpSampling2D(),
            layers.Conv2D(2, 2, dilation_rate=2, activation="gelu"),
            layers.MaxPooling2D(),
            layers.AveragePooling2D(3, padding="same"),
            layers.Flatten(),
            layers.Dense(1, "sigmoid"),
        ]
    )
    base.trainable = False
    rate = keras.optimizers.schedules.CosineDecay(0.1, 100, alpha=0.2)
    optimizer = keras.optimizers.SGD(rate, momentum=0.9, nesterov=True)
    model.compile(optimizer, "binary_crossentropy", metrics=[keras.metrics.AUC(name="area")])
    return model, normal(8, 8, 2)


def recurrent():
    words = keras.Input((None,), dtype="int32")
    x = layers.Embedding(9, 4, mask_zero=True)(words)
    x = layers.Bidirectional(layers.LSTM(3, return_sequences=True))(x)
    x, state = layers.GRU(3, return_sequences=True, return_state=True)(x)
    x = layers.SimpleRNN(3, return_sequences=True)(x, initial_state=state)
    x = layers.TimeDistributed(layers.Dense(2))(x)
    return keras.Model(words, layers.GlobalAveragePooling1D()(x)), WORDS


def attention():
    words = keras.Input((5,), dtype="int32")
    x = layers.Embedding(9, 4, mask_zero=True)(words)
    attended = layers.MultiHeadAttention(2, 2)(x, x, use_causal_mask=True)
    x = layers.LayerNormalization(epsilon=1e-5)(layers.Add()([x, attended]))
    return keras.Model(words, layers.Dense(2)(layers.GlobalAveragePooling1D()(x))), WORDS


def stacked():
    stack = [layers.LSTM(3, return_sequences=True), layers.GRU(2, reset_after=False)]
    start = [keras.Input((None,)), layers.Embedding(9, 4, mask_zero=True)]
    return keras.Sequential([*start, *stack]), WORDS


def _text(**options):
    lines = np.array(["The cat sat.", "a naïve dog, the dog", "birds"])
    vectorizer = layers.TextVectorization(**options)
    vectorizer.adapt(list(lines[:2]))
    return [keras.Input((1,), dtype="string"), vectorizer], lines[:, None]


def text():
    start, lines = _text(output_sequence_length=4)
    return keras.Sequential([*start, layers.Embedding(9, 2), layers.Flatten()]), lines


def weighted_terms():
    start, lines = _text(output_mode="tf_idf", ngrams=2)
    return keras.Sequential([*start, layers.Dense(2)]), lines


def operations():
    rows = keras.Input((4, 3))
    x = layers.Conv1D(3, 2, padding="causal")(rows)
    x = ops.tanh(2.0 * x + rows) - ops.mean(x, axis=1, keepdims=True) / 3
    return keras.Model(rows, ops.concatenate([x[:, 0], ops.square(x[:, -1, :2])], -1)), normal(4, 3)


def branches():
    inner = keras.Input((3,))
    tower = keras.Model(inner, layers.Dense(4, "tanh")(inner), name="tower")
    left, right = keras.Input((3,), name="left"), keras.Input((3,), name="right")
    shared = layers.Dense(4)
    both = layers.Concatenate()([shared(shared(tower(left))), tower(right)])
    outputs = {
        "size": layers.Dense(1, name="size")(both),
        "kind": layers.Dense(2, name="kind")(both),
    }
    model = keras.Model({"right": right, "left": left}, outputs)
    losses = {"size": "mae", "kind": keras.losses.SparseCategoricalCrossentropy(from_logits=True)}
    model.compile("adamw", losses, loss_weights={"size": 0.5, "kind": 2.0})
    return model, {"left": normal(3), "right": normal(3)}


def shared():
    dense, rows, inner = layers.Dense(3, "tanh"), keras.Input((3,)), keras.Input((3,))
    first = keras.Sequential([keras.Input((3,)), dense])
    second = keras.Model(inner, layers.Dense(2)(dense(inner)))
    return keras.Model(rows, second(first(rows))), normal(3)


def own_layer():
    stack = [keras.Input((3,)), OWN["Gate"](2), layers.Dense(2)]
    model = keras.Sequential(stack)
    model.compile("rmsprop", OWN["fourth_power"])
    return model, normal(3)


def own_model():
    return OWN["Tower"](3), normal(3)


def with_lambda():
    double = eval("lambda x: x * 2")  # so that its stored code names no path
    stack = [keras.Input((3,)), layers.Lambda(double, name="double"), layers.Dense(1)]
    return keras.Sequential(stack), normal(3)


def other_optimizer():
    model = keras.Sequential([keras.Input((3,)), layers.Dense(1)])
    model.compile("adagrad", "mae", metrics=["mse", keras.metrics.CosineSimilarity()])
    return model, normal(3)


MODELS = (dense, convnet, recurrent, attention, operations, branches)
MODELS += (
    shared,
    stacked,
    text,
    weighted_terms,
    own_layer,
    own_model,
    with_lambda,
    other_optimizer,
)


def unsound_weights():
    """HDF5 files that Keras would never write. In each, a kernel's values are not simply there."""
    path = "layers/dense/vars/0"
    makers = {
        "external_link": lambda file: file.update({path: h5py.ExternalLink("other.h5", "/x")}),
        "external_storage": lambda file: file.create_dataset(
            path, (4, 5), "f4", external=[("other.bin", 0, 80)]
        ),
        "unwritten": lambda file: file.create_dataset(path, (10**6, 10**6), "f4"),
        "cycle": lambda file: file.update({"a": file["/"], "b": file["/"]}),
    }
    for name, make in makers.items():
        with h5py.File(buffer := io.BytesIO(), "w") as file:
            make(file)
        yield f"{name}.h5", buffer.getvalue()


def main():
    target = Path(__file__).with_name("fixtures") / "keras.zip"
    with (
        zipfile.ZipFile(target, "w", zipfile.ZIP_LZMA) as archive,
        tempfile.TemporaryDirectory() as folder,
    ):
        for make in MODELS:
            model, inputs = make()
            given = keras.tree.map_structure(ops.convert_to_tensor, inputs)
            model(given)
            for variable in model.weights:  # so that no two are alike, nor as they start
                if getattr(variable, "name", "mean") not in ADAPTED:
                    variable.assign(variable + rng.uniform(0, 0.2, variable.shape))
            outputs = model(given)
            arrays = {
                f"{side} {name}": np.asarray(each)
                for side, group in (("input", inputs), ("output", outputs))
                for name, each in (group if isinstance(group, dict) else {"": group}).items()
            }
            np.savez(buffer := io.BytesIO(), **arrays)
            archive.writestr(f"{make.__name__}.npz", buffer.getvalue())
            model.save(path := Path(folder, f"{make.__name__}.keras"))
            archive.write(path, path.name)
        model.save(path := Path(folder, "legacy.h5"))
        archive.write(path, path.name)
        for name, content in unsound_weights():
            archive.writestr(name, content)


if __name__ == "__main__":
    main()
