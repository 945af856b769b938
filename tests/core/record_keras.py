"""Writes keras_numbers.json. Run it where Keras is installed: python -m tests.core.record_keras"""

import json
from pathlib import Path

import numpy as np

from tests.core import more_networks

RECORDED = Path(__file__).with_name("keras_numbers.json")


def _wave(shape, phase):
    return np.sin(phase + np.arange(np.prod(shape, dtype=int)) ** 1.5).reshape(shape)


def described(keras, name):
    """A network's weights, and weighted sums of its outputs in training, in either library."""
    shape, layers = more_networks.NETWORKS[name]()
    x = inputs = keras.Input(shape)
    for layer in [layers] if callable(layers) else layers:
        x = layer(x)
    model = keras.Model(inputs, x)
    model.set_weights(
        [
            _wave(each.shape, place) * 0.8 + ("variance" in each.name)
            for place, each in enumerate(model.weights)
        ]
    )
    for layer in model.layers:  # Keras's Normalization reads its weights only when told
        getattr(layer, "finalize_state", lambda: None)()
    rows = _wave((3, *shape), 0.5) * 2
    if "embedding" in name:
        rows = np.array([[3, 1, 2, 0, 0], [0, 0, 4, 2, 1], [2, 0, 2, 3, 0]])
    outputs = np.asarray(model(rows.astype("float32"), training=True), float)
    return {
        "weights": [f"{each.name} {tuple(each.shape)}" for each in model.weights],
        "shape": list(outputs.shape),
        "sums": (_wave((4, outputs.size), 1) @ outputs.ravel()).round(6).tolist(),
    }


if __name__ == "__main__":
    import keras

    # Release 3.16.0 alone does not pass a mask on through these.
    for kind in (keras.layers.RNN, keras.layers.Bidirectional, keras.layers.TimeDistributed):
        kind.supports_masking = property(lambda layer: True, lambda layer, value: None)
    more_networks.layers = keras.layers
    lines = (
        f" {json.dumps(name)}: {json.dumps(described(keras, name))}"
        for name in more_networks.NETWORKS
    )
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
