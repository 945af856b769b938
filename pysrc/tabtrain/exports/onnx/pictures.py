"""A model of pictures as ONNX, with its backbone."""

import json

import numpy as np

from tabtrain.exports.onnx import session_lines
from tabtrain.picture_limits import SIDE
from tabtrain.pictures.backbone import EPSILON, load_backbone
from tabtrain.pictures.head import TINY
from tabtrain.pictures.mobilenet import MIDDLE_LAYER
from tabtrain.pictures.model import PictureModel


def write(model: PictureModel) -> list[bytes]:
    from tabtrain.exports.onnx.graph import Graph, Value
    from tabtrain.exports.onnx.network import applied

    backbone, head = load_backbone(), model.head
    graph = Graph("pictures", {"classes": json.dumps(model.classes), "backbone": model.backbone})
    values = graph.input("pictures", np.uint8, ["rows", SIDE, SIDE, 3]).cast(np.float32)

    def sums(rows: Value) -> Value:
        return graph.op("ReduceSum", rows, graph.integers([1]))

    pooled = []
    for layer, shape in zip(backbone.trunk.layers, backbone.trunk.shapes, strict=False):
        values = applied(layer, values, shape)
        if layer.name == MIDDLE_LAYER or layer is backbone.trunk.layers[-1]:
            pooled.append(graph.op("ReduceMean", values, axes=[1, 2], keepdims=0))
    pooled.append(applied(backbone.classifier.layers[0], pooled[-1], backbone.classifier.shapes[0]))
    shares = [(each + EPSILON) / sums(each + EPSILON) for each in pooled]
    features = graph.op("Sqrt", graph.op("Concat", *shares, axis=1) / len(shares))

    centred = features - head.center
    scores = centred / graph.op("Sqrt", sums(centred * centred) + TINY) @ head.kernel
    probs = graph.activation("softmax", scores * head.logit_scale)
    likeliest = graph.op("ArgMax", probs, dtype=np.int64, axis=1, keepdims=0)
    similarity = graph.op("ReduceMax", features @ head.prototypes, axes=[1], keepdims=0)
    graph.output("prediction", graph.constant(model.classes, object).take(likeliest), ["rows"])
    graph.output("probabilities", probs, ["rows", len(model.classes)])
    is_unfamiliar = graph.op("Less", similarity, head.similarity_threshold, dtype=bool)
    graph.output("unfamiliar", is_unfamiliar, ["rows"])
    return [graph.to_bytes()]


def usage(model: PictureModel, path: str) -> str:
    feed = (
        f'feed = {{"pictures": np.zeros((1, {SIDE}, {SIDE}, 3), np.uint8)}}  # RGB, from 0 to 255'
    )
    return session_lines(path, feed)
