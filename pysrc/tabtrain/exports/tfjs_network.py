"""A Sequential as a TensorFlow.js layers model, whose layers have the same names and arguments."""

import json
from typing import Any

from tabtrain.core import layers
from tabtrain.core.activations import LEAK
from tabtrain.core.layers.base import Layer, Shape
from tabtrain.core.layers.chain import Chain
from tabtrain.core.model import Sequential
from tabtrain.drawn.distort import Distort
from tabtrain.exports.chains import network_obstacle
from tabtrain.schemas.layers import STOCK_LAYERS, settings_of

_INPUT = "inputs"
_LARGEST = 3e38  # that a float32 holds
# What only matters before or during training, and what is written as a layer of its own.
_LEFT_OUT = ("name", "l1", "l2", "keepdims", "activation")


def obstacle(model: Sequential) -> str | None:
    return network_obstacle(model, STOCK_LAYERS.values(), "TensorFlow.js")


def write(model: Sequential, metadata: dict[str, Any] | None = None) -> list[bytes]:
    writer = _Writer()
    last = writer.add(model, _INPUT, model.shapes[0], model.shapes[-1])
    shape = {"batch_input_shape": model.input_shape, "dtype": "float32"}
    if writer.layers and all(len(sources) == 1 for _, _, sources in writer.layers):
        listed = [{"class_name": kind, "config": config} for kind, config, _ in writer.layers]
        writer.layers[0][1].update(shape)
        topology = {"class_name": "Sequential", "config": {"name": "model", "layers": listed}}
    else:
        topology = _branching([("InputLayer", {"name": _INPUT} | shape, []), *writer.layers], last)
    document = {
        "format": "layers-model",
        "generatedBy": "Tabtrain",
        "modelTopology": topology,
        "weightsManifest": [{"paths": ["weights.bin"], "weights": writer.manifest}],
        "userDefinedMetadata": {"tabtrain": metadata or {"columns": model.input_names}},
    }
    return [json.dumps(document, indent=1).encode(), b"".join(writer.weights)]


# A class's name, its arguments, and the names of the layers that feed it.
_Entry = tuple[str, dict[str, Any], list[str]]


def _branching(entries: list[_Entry], last: str) -> dict[str, Any]:
    listed = [
        {
            "class_name": kind,
            "name": config["name"],
            "config": config,
            "inbound_nodes": [[[source, 0, 0, {}] for source in sources]] if sources else [],
        }
        for kind, config, sources in entries
    ]
    ends = {"input_layers": [[_INPUT, 0, 0]], "output_layers": [[last, 0, 0]]}
    return {"class_name": "Model", "config": {"name": "model", "layers": listed} | ends}


class _Writer:
    def __init__(self) -> None:
        self.layers: list[_Entry] = []
        self.manifest: list[dict[str, Any]] = []
        self.weights: list[bytes] = []

    def _entry(self, kind: str, *sources: str, **config: Any) -> str:
        name = f"{kind.lower()}_{sum(each == kind for each, _, _ in self.layers) + 1}"
        self.layers.append((kind, {"name": name} | config, list(sources)))
        return name

    def add(self, layer: Layer, source: str, given: Shape, made: Shape) -> str:
        """Write a layer that reads the named one, and name the one that gives its outputs."""
        if isinstance(layer, Chain):
            last = source
            for at, inner in enumerate(layer.layers):
                last = self.add(inner, last, *layer.shapes[at : at + 2])
            return self._entry("Add", source, last) if type(layer) is layers.Residual else last
        is_flat_already = isinstance(layer, layers.Flatten) and len(given) == 2
        if isinstance(layer, Distort) or is_flat_already:
            return source
        settings = settings_of(layer)
        config = {
            key: value
            for key, value in settings.items()
            if key not in _LEFT_OUT and not key.endswith("_initializer")
        }
        activation = settings["activation"].name if settings.get("activation") else "linear"
        if "activation" in settings:
            names = {"silu": "swish", "leaky_relu": "linear"}
            config["activation"] = names.get(activation, activation)
        last = self._entry(type(layer).__name__, source, **config)
        self._add_weights(layer, last)
        if activation == "leaky_relu":
            last = self._entry("LeakyReLU", last, alpha=LEAK)
        if settings.get("keepdims"):
            last = self._entry("Reshape", last, target_shape=made[1:])
        return last

    def _add_weights(self, layer: Layer, name: str) -> None:
        for variable in layer.variables:
            is_depthwise = isinstance(layer, layers.DepthwiseConv2D) and variable is layer.kernel
            part = "depthwise_kernel" if is_depthwise else variable.name
            entry = {"name": f"{name}/{part}", "shape": variable.shape, "dtype": "float32"}
            self.manifest.append(entry)
            self.weights.append(variable.data.clip(-_LARGEST, _LARGEST).astype("<f4").tobytes())
