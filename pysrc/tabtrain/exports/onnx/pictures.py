"""A model of pictures as ONNX, with its backbone."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

import numpy as np

from tabtrain.exports.onnx.picture_page import page_lines
from tabtrain.picture_limits import SIDE
from tabtrain.pictures.backbone import load_backbone
from tabtrain.pictures.embedding import TINY, Backbone, ramps
from tabtrain.pictures.mobilenet import EPSILON, MobileNet
from tabtrain.pictures.model import PictureModel

if TYPE_CHECKING:
    from tabtrain.exports.onnx.graph import Value


def _sums(values: Value, keepdims: int = 1) -> Value:
    return values.graph.op("ReduceSum", values, values.graph.integers([1]), keepdims=keepdims)


def _unit_rows(rows: Value) -> Value:
    return rows / rows.graph.op("Sqrt", _sums(rows * rows) + TINY)


def _content_and_map(backbone: Backbone, pictures: Value) -> tuple[Value, Value]:
    from tabtrain.exports.onnx.network import applied, outputs_of

    graph, outputs = pictures.graph, outputs_of(backbone.network, pictures)
    if not isinstance(backbone, MobileNet):
        first, patches = outputs[0].take(0, axis=1), outputs[0].slice(1, 1)
        both = _unit_rows(first), _unit_rows(_sums(patches, keepdims=0))
        return graph.op("Concat", *both, axis=1) * 0.5**0.5, patches
    pooled = [graph.op("ReduceMean", each, axes=[1, 2], keepdims=0) for each in outputs]
    pooled.append(applied(backbone.classifier.layers[0], pooled[-1], backbone.classifier.shapes[0]))
    shares = [(each + EPSILON) / _sums(each + EPSILON) for each in pooled]
    content = graph.op("Sqrt", graph.op("Concat", *shares, axis=1) / len(shares))
    return content, outputs[0].reshape(0, backbone.MAP_SIDE**2, -1)


def write(model: PictureModel) -> list[bytes]:
    from tabtrain.exports.onnx.graph import RoundedGraph

    backbone, head = load_backbone(model.backbone_name), model.head
    about = {"classes": json.dumps(model.classes), "backbone": model.backbone}
    graph = RoundedGraph("pictures", about | {"weights": backbone.credit})
    pictures = graph.input("pictures", np.uint8, ["rows", SIDE, SIDE, 3]).cast(np.float32)
    content, places = _content_and_map(backbone, pictures)
    features = content
    if head.sees_layout:
        moments = graph.op("MatMul", ramps(backbone.MAP_SIDE), places).reshape(0, -1)
        features = graph.op("Concat", content, _unit_rows(moments), axis=1)
    scores = _unit_rows(features - head.center) @ head.kernel
    probs = graph.activation("softmax", scores * head.logit_scale)
    likeliest = graph.op("ArgMax", probs, dtype=np.int64, axis=1, keepdims=0)
    if head.nuisances is not None:
        content = _unit_rows(content - content @ head.nuisances @ head.nuisances.T)
    similarity = graph.op("ReduceMax", content @ head.prototypes, axes=[1], keepdims=0)
    graph.output("prediction", graph.constant(model.classes, object).take(likeliest), ["rows"])
    graph.output("probabilities", probs, ["rows", len(model.classes)])
    highest = graph.op("ReduceMax", scores, axes=[1], keepdims=0)
    is_unlike = graph.op("Less", similarity, head.similarity_threshold, dtype=bool)
    is_weak = graph.op("Less", highest, head.score_threshold, dtype=bool)
    is_unfamiliar = graph.op("Or", is_unlike, is_weak, dtype=bool)
    graph.output("unfamiliar", is_unfamiliar, ["rows"])
    return [graph.to_bytes()]


def usage(model: PictureModel, path: str) -> str:
    return page_lines(path, load_backbone(model.backbone_name).credit)
