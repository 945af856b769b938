"""Models with several inputs or outputs. Each comes with rows, and its exported outputs' names."""

import numpy as np

import tabtrain as tt
from tabtrain import keras
from tabtrain.keras import layers


def drawn(*shape):
    return tt.Random(sum(shape)).normal((4, *shape)).astype(np.float32)


def _by_name():
    title, tags = keras.Input((3,), name="title"), keras.Input((2,), name="tags")
    both = layers.concatenate([layers.Dense(2, "tanh")(title), tags])
    outputs = {"urgency": layers.Dense(1)(both), "desk": layers.Dense(3, "softmax")(both)}
    model = keras.Model({"title": title, "tags": tags}, outputs)
    return model, [drawn(2), drawn(3)], ["desk", "urgency"]


def _odd_names():
    size, age = keras.Input((2,), name="Größe cm"), keras.Input((3,), name="_age")
    price = layers.Dense(1, name="price €")(size)
    kind = layers.Dense(2, name="dense_1")(layers.Dense(2)(age))
    return keras.Model([size, age], [price, kind]), [drawn(2), drawn(3)], ["price__", "dense_1"]


def _states():
    source, target, lstm = (
        keras.Input((3, 2)),
        keras.Input((5, 2)),
        layers.LSTM(2, return_state=True),
    )
    first, *states = lstm(source)
    outputs = [first, first, *lstm(target, initial_state=states)]
    names = ["lstm", "lstm_1", "lstm_2", "lstm_3", "lstm_4"]
    return keras.Model([source, target], outputs), [drawn(3, 2), drawn(5, 2)], names


def _shared_out_of_turn():
    """The shared layer's second call waits for a later layer, and its third does not."""
    a, b, shared = keras.Input((2,)), keras.Input((2,)), layers.Dense(2, "tanh", name="shared")
    deep = shared(layers.Dense(2)(shared(a)))
    outputs = [layers.Dense(1, name="deep")(deep), layers.Dense(1, name="flat")(shared(b))]
    return keras.Model([a, b], outputs), [drawn(2), drawn(2)[::-1]], ["deep", "flat"]


def _both_ways():
    steps = keras.Input((3, 2))
    both = layers.Bidirectional(layers.LSTM(2, return_state=True), None, name="both")
    forward, backward, *states = both(steps)
    outputs = [layers.add(states, name="states"), layers.add([forward, backward], name="ends")]
    return keras.Model(steps, outputs), [drawn(3, 2)], ["states", "ends"]


def _single_numbers():
    user, price = keras.Input(()), keras.Input(())
    outputs = [layers.Embedding(5, 2)(user), layers.Dense(2)(layers.Flatten()(price))]
    rows = [np.float32([0, 4, 1, 1]), drawn()]
    return keras.Model([user, price], outputs), rows, ["embedding", "dense"]


def _normalized_by_place():
    picture, first = keras.Input((3, 4, 2)), layers.Normalization((1, 2), name="first")
    first.adapt(drawn(3, 4, 2))
    second = layers.Normalization(1, [1, 2, 3], [4, 1, 9], invert=True, name="second")
    model = keras.Model(picture, [first(picture), second(picture)])
    return model, [drawn(3, 4, 2)], ["first", "second"]


GRAPHS = {
    "by name": _by_name,
    "odd names": _odd_names,
    "states": _states,
    "both ways": _both_ways,
    "shared out of turn": _shared_out_of_turn,
    "single numbers": _single_numbers,
    "normalized by place": _normalized_by_place,
}
