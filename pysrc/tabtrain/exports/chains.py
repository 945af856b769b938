"""What the exports of a Sequential share."""

from collections.abc import Collection

from tabtrain.core.layers.chain import Chain
from tabtrain.core.model import Sequential


def network_obstacle(model: Sequential, known: Collection[type], label: str) -> str | None:
    if not model.built:
        return "The network has no weights yet. Start it with tabtrain.Input(shape), or fit it."
    for layer in model.with_inner_layers():
        if type(layer) not in known:
            advice = "Keep it with model.save."
            if not isinstance(layer, Chain):
                advice += " For a skip connection, tabtrain.Residual does export."
            return f"{label} cannot hold the Python code of {layer.label}. {advice}"
    return None
