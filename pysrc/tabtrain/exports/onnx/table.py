"""A table's model as ONNX, from raw columns to the answer. It mirrors tables/predicting/."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from tabtrain.exports.onnx.table_features import declare_inputs, features_of, read_cells
from tabtrain.stats.targets import LARGEST_OUTPUT, Classification, Regression
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.inputs import Input
from tabtrain.tables.predicting.learners import DenseStack, ObliviousTrees
from tabtrain.tables.predicting.predictor import Member
from tabtrain.tables.predicting.prior import Prior

if TYPE_CHECKING:
    from tabtrain.exports.onnx.graph import Value

_OUTPUTS = ("prediction", "probabilities")
_LEAVES_AT_ONCE = 256  # for each row, which bounds a runtime's memory


def obstacle(model: Model) -> str | None:
    if any(each.vocabulary for each in model.inputs):
        return "The ONNX export cannot read free text. Export to Python, or leave the text out."
    return None


def write(model: Model) -> list[bytes]:
    from tabtrain.exports.onnx.graph import Graph  # late, so that `obstacle` loads no library

    predictor, target = model.predictor, model.predictor.target
    graph = Graph("table", {"target": target.name, "classes": json.dumps(target.classes)})
    cells = read_cells(predictor.inputs, declare_inputs(graph, predictor.inputs, _OUTPUTS))
    outputs = reduce(add, (_member(each, cells) for each in predictor.members))
    if prior := predictor.prior:
        is_blank = _is_blank(prior, predictor.inputs, cells)
        outputs = graph.where(is_blank, prior.outputs(target), outputs)
    if isinstance(target, Classification):
        _classes(target, outputs)
    else:
        _number(target, outputs)
    return [graph.to_bytes()]


def _is_blank(prior: Prior, inputs: Sequence[Input], cells: Value) -> Value:
    """Of shape (rows, 1)."""
    graph, empty = cells.graph, np.array([each.empty for each in inputs])

    def in_every_column(marks: Value) -> Value:
        return graph.op("ReduceMin", marks.cast(np.float32), axes=[1]).cast(bool)

    is_nan = graph.op("IsNaN", cells, dtype=bool)
    is_level = graph.op("Equal", cells, empty, dtype=bool)
    is_blank = in_every_column(graph.op("Or", is_nan, is_level))
    if not prior.empty_is_informative:
        return is_blank
    is_empty = graph.op("Or", graph.op("And", is_nan, np.isnan(empty)), is_level)
    return graph.op("And", is_blank, graph.op("Not", in_every_column(is_empty)))


def _member(member: Member, cells: Value) -> Value:
    features = features_of(member.features, cells)
    outputs = (
        _stack(each, features) if isinstance(each, DenseStack) else _trees(each, features)
        for each in member.learners
    )
    return reduce(add, outputs) * (member.weight / len(member.learners))


def _stack(stack: DenseStack, values: Value) -> Value:
    graph = values.graph
    for layer in stack.layers:
        kernel = graph.constant(layer.kernel).cast(np.float64)
        values = graph.activation(layer.activation, values @ kernel + layer.bias)
    return values


def _trees(trees: ObliviousTrees, features: Value) -> Value:
    graph, (count, size, width) = features.graph, trees.leaves.shape
    values = features.cast(np.float32).cast(trees.threshold.dtype)
    bits = graph.constant(2.0 ** np.arange(len(trees.feature))[None, ::-1], np.float32)
    step, sums = max(_LEAVES_AT_ONCE // width, 8), []
    for start in range(0, count, step):
        some = slice(start, start + step)
        leaves = trees.leaves[some]
        tested = values.take(trees.feature[:, some], axis=1)  # (rows, depth, trees)
        is_above = graph.op("Greater", tested, trees.threshold[:, some], dtype=bool)
        places = (bits @ is_above.cast(np.float32)).cast(np.int64) + np.arange(len(leaves)) * size
        reached = graph.constant(leaves.reshape(-1, width)).take(places).cast(np.float64)
        sums.append(graph.op("ReduceSum", reached, graph.integers([1, 2]), keepdims=0))
    return reduce(add, sums)


def _number(target: Regression, outputs: Value) -> None:
    graph = outputs.graph
    values = (outputs.take(0, axis=1) + target.smearing) * target.scale + target.center
    if target.log:
        values = graph.op("Exp", values) - target.offset
    values = graph.op("Max", values, 0 if target.never_negative else -LARGEST_OUTPUT)
    graph.output("prediction", graph.op("Min", values, LARGEST_OUTPUT), ["rows"])


def _classes(target: Classification, outputs: Value) -> None:
    graph, count = outputs.graph, len(target.classes)
    probs = graph.activation("softmax", outputs * [0, 1] if target.width == 1 else outputs)
    if target.threshold is None:
        chosen = graph.op("ArgMax", probs, axis=1, keepdims=0, dtype=np.int64)
    else:
        second = probs.take(1, axis=1)
        chosen = graph.op("GreaterOrEqual", second, target.threshold, dtype=bool).cast(np.int64)
    labels = graph.constant(target.answers(np.arange(count)))
    graph.output("prediction", labels.take(chosen), ["rows"])
    graph.output("probabilities", probs, ["rows", count])
