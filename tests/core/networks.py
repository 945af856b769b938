"""Small networks that between them use every layer and option."""

import numpy as np

import tabtrain as tt
from tabtrain import keras
from tabtrain.keras import layers as kl
from tabtrain.keras import ops
from tests.core import more_networks


def _merges(x):
    a = tt.Dense(3, "tanh")(x)
    b = tt.Dense(3, "tanh")(a)
    c = tt.Dense(3, "tanh")(b)
    merged = [kl.add([a, b, c]), kl.subtract([a, b]), kl.multiply([a, c]), kl.average([b, c])]
    return kl.concatenate([*merged, kl.maximum([a, b]), kl.minimum([a, b, c])])


def _dots(x):
    a, b = tt.Dense(4)(x), tt.Dense(4, "tanh")(x)
    cosine = kl.dot([tt.Flatten()(a), tt.Flatten()(b)], axes=1, normalize=True)
    products = kl.Dot(2)([a, b]), kl.Dot((1, 1))([a, x])
    return kl.concatenate([cosine, *(tt.Flatten()(each) for each in products)])


def _shared(x):
    start, twice = tt.Input((3,), dtype=x.dtype), tt.Dense(3, "tanh")
    inner = keras.Model(start, kl.Add()([start, twice(start)]))
    return inner(twice(inner(x)))


def _arithmetic(x):
    a = tt.Dense(2)(x)
    b = tt.Dense(2)(a)
    mixed = ops.concatenate([1 - a * b / 4, tt.tanh(-a) - b, ops.square(a) * [1, 2] + 3], axis=-1)
    return ops.mean(mixed, axis=1)


def _indexing(x):
    a = tt.Dense(4)(x)
    picked = a[:, -1, None, ::2] / (1 + ops.exp(a[..., 1:3]))
    turned = ops.transpose(ops.where(picked > 0, picked**2, 0.5), (0, 2, 1))
    return ops.stack([turned.sum(-1), ops.reshape(a, (-1, 2, 6)).max(2).clip(0, None)], axis=1)


def _masked_merges(x):
    a, b = (tt.Embedding(5, 2, mask_zero=True)(each) for each in (x, x[:, ::-1]))
    merged = kl.concatenate([kl.multiply([a, b]), kl.maximum([a, b]), kl.add([a, b])])
    return tt.GlobalAveragePooling1D()(kl.concatenate([merged, merged], axis=1))


# The shape of a row, and the layers, or a function from a symbolic input to the output.
NETWORKS = {
    "dense": lambda: ((4,), [tt.Dense(3, "leaky_relu"), tt.Dropout(0), tt.Dense(2, "silu", False)]),
    "dense on steps": lambda: ((3, 2), [tt.Dense(4, "elu"), tt.Dense(3, "softmax")]),
    "conv": lambda: ((5, 6, 2), [tt.Conv2D(3, 3, activation="tanh"), tt.Conv2D(2, 1)]),
    "conv same": lambda: ((6, 5, 2), [tt.Conv2D(3, (2, 3), 2, "same", use_bias=False)]),
    "conv strides": lambda: ((7, 6, 1), [tt.Conv2D(2, (1, 2), (3, 1), activation="sigmoid")]),
    "conv sparse": lambda: ((6, 6, 2), [tt.Conv2D(2, 1, 3, "same")]),
    "conv 1d": lambda: (
        (7, 2),
        [tt.Conv1D(3, 2, 2, "same"), tt.Conv1D(2, 3, activation="softplus")],
    ),
    "depthwise": lambda: ((5, 4, 3), [tt.DepthwiseConv2D((3, 2), activation="relu")]),
    "depthwise twice": lambda: ((5, 6, 2), [tt.DepthwiseConv2D(3, 2, "same", 2)]),
    "max pool": lambda: ((5, 6, 2), [tt.Conv2D(2, 1), tt.MaxPooling2D(), tt.Flatten()]),
    "max pool same": lambda: ((5, 4, 2), [tt.Conv2D(2, 1), tt.MaxPooling2D((3, 2), 2, "same")]),
    "average pool": lambda: ((5, 6, 2), [tt.Conv2D(2, 1), tt.AveragePooling2D((2, 3))]),
    "average pool same": lambda: ((5, 4, 1), [tt.Conv2D(2, 1), tt.AveragePooling2D(3, 2, "same")]),
    "pool 1d": lambda: (
        (9, 2),
        [tt.Dense(2), tt.MaxPooling1D(2, padding="same"), tt.AveragePooling1D(3, 1)],
    ),
    "global pool": lambda: ((3, 4, 2), [tt.Conv2D(3, 2), tt.GlobalAveragePooling2D()]),
    "global pool kept": lambda: (
        (3, 2, 2),
        [tt.Dense(2), tt.GlobalAveragePooling2D(keepdims=True)],
    ),
    "reshaping": lambda: (
        (12,),
        [
            tt.Flatten(),
            tt.Dense(12),
            tt.Reshape((2, -1, 2)),
            tt.Rescaling([0.5, 2], 1),
            tt.ZeroPadding2D(((1, 0), 2)),
            tt.Activation("sigmoid"),
        ],
    ),
    "batch norm": lambda: ((3, 4, 2), [tt.Conv2D(3, 2), tt.BatchNormalization(momentum=0.7)]),
    "batch norm bare": lambda: ((3,), [tt.Dense(4), tt.BatchNormalization(scale=False)]),
    "layer norm": lambda: ((3, 4), [tt.Dense(5), tt.LayerNormalization(epsilon=0.01)]),
    "embedding": lambda: ((4,), [tt.Embedding(5, 3), tt.GlobalAveragePooling1D()]),
    "nested": lambda: (
        (4, 4, 2),
        [
            tt.Sequential([tt.Conv2D(3, 1), tt.Rescaling(0.5)]),
            tt.Residual([tt.DepthwiseConv2D(3, padding="same"), tt.Activation("tanh")]),
        ],
    ),
    "merges": lambda: ((2, 3), _merges),
    "dots": lambda: ((3, 2), _dots),
    "shared": lambda: ((3,), _shared),
    "arithmetic": lambda: ((3, 2), _arithmetic),
    "indexing": lambda: ((3, 2), _indexing),
    "masked merges of embeddings": lambda: ((4,), _masked_merges),
} | more_networks.NETWORKS
NOT_IN_TFJS = {"indexing", "masked merges of embeddings", *more_networks.NOT_IN_TFJS}


def example(name, rows, dtype="float32"):
    """The network, with no weight left at a plain 0 or 1, and inputs for it."""
    shape, layers = NETWORKS[name]()
    if callable(layers):
        keras.utils.set_random_seed(0)
        start = tt.Input(shape, dtype=dtype)
        model = keras.Model(start, layers(start), seed=0)
    else:
        model = tt.Sequential([tt.Input(shape), *layers], seed=0, dtype=dtype)
    random = tt.Random(1)
    for variable in model.variables:
        variable.assign(variable.data + random.uniform(variable.shape, -0.3, 0.3))
    shape = rows, *shape
    inputs = random.integers(shape, 5) if "embedding" in name else random.normal(shape)
    return model, np.asarray(inputs, dtype)
