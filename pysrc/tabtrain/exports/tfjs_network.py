"""A network as a TensorFlow.js layers model, with inner models opened up."""

import json
from functools import partial
from typing import Any
from urllib.parse import quote

import numpy as np

from tabtrain.core.layers.chain import Residual
from tabtrain.core.layers.composite import Composite
from tabtrain.core.model import Model
from tabtrain.core.nests import flatten
from tabtrain.core.shapes import shapes_of
from tabtrain.core.symbolic import Node, Operation, names_of
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError
from tabtrain.exports import tfjs_operations
from tabtrain.exports.graphs import (
    EXAMPLE_SIZE,
    inner_graph,
    network_obstacle,
    opened_nodes,
    outer_graph,
)
from tabtrain.exports.tfjs_layers import WRITERS, mask_obstacle
from tabtrain.exports.tfjs_topology import Writer

_WRITERS = WRITERS | tfjs_operations.MERGES


def obstacle(model: Model) -> str | None:
    found = network_obstacle(model, _WRITERS, tfjs_operations.WRITERS, "TensorFlow.js")
    return found or mask_obstacle(list(opened_nodes(outer_graph(model))))


def write(model: Model, metadata: dict[str, Any] | None = None) -> list[bytes]:
    writer, network = Writer(), outer_graph(model)
    starts = flatten(network.inputs)
    names = names_of(model.input) if len(starts) > 1 else ["inputs"]
    inputs = [writer.input(name, each.shape) for name, each in zip(names, starts, strict=True)]
    with np.errstate(all="ignore"):  # a constant may come out infinite or NaN, as in predict
        outputs = flatten(network.walk(inputs, partial(_visit, writer)))
    if len(outputs) > 1:
        outputs = list(map(writer.output, names_of(network.outputs, names), outputs))
    document = {
        "format": "layers-model",
        "generatedBy": "Tabtrain",
        "modelTopology": writer.topology(outputs),
        "weightsManifest": [{"paths": ["weights.bin"], "weights": writer.manifest()}],
        "userDefinedMetadata": {"tabtrain": metadata or {"columns": model.input_names}},
    }
    return [json.dumps(document, indent=1).encode(), writer.weights()]


def loading_line(folder: str) -> str:
    return f'const model = await tf.loadLayersModel("{quote(folder)}/model.json");'


def usage(model: Model, path: str) -> str:
    shapes = (each.shape[1:] for each in flatten(outer_graph(model).inputs))
    zeros = (f"tf.zeros({[1, *(size or EXAMPLE_SIZE for size in shape)]})" for shape in shapes)
    return (
        f"{loading_line(path)}\nconst outputs = model.predict([{', '.join(zeros)}]);\n"
        "for (const output of [outputs].flat()) console.log(await output.array());"
    )


def _visit(writer: Writer, node: Node, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    layer, inputs = node.operation, arguments[0]
    writer.begin(layer)
    if isinstance(layer, Operation):
        return tfjs_operations.write(writer, node, *arguments)
    others = {key: each for key, each in keywords.items() if each is not None and key != "training"}
    if "mask" in others:
        raise TabtrainError(
            f"TensorFlow.js cannot hold the mask= given to {layer.label}. Export to ONNX instead."
        )
    if any(isinstance(each, Tensor) for each in flatten((inputs, others))):
        raise TabtrainError(
            f"TensorFlow.js cannot hold the constant given to {layer.label}. Export to ONNX "
            "instead."
        )
    if not isinstance(layer, Composite):
        shapes = shapes_of(node.arguments[0]), shapes_of(node.outputs)
        return _WRITERS[type(layer)](writer, layer, inputs, *shapes, **others)
    graph = inner_graph(layer, node.arguments[0])

    def visit(inner: Node, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if isinstance(layer, Residual) and inner is graph.nodes[-1]:  # its sum keeps the mask
            writer.begin(layer)
            return writer.entry("Add", *arguments)
        return _visit(writer, inner, arguments, keywords)

    return graph.walk(flatten(inputs), visit)
