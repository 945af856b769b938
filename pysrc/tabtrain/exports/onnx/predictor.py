"""A table's predictor as a graph, from cells to the answer. It mirrors tables/predicting/.

The ONNX export and the JavaScript module each put their own reading of raw values before it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.exports.onnx.table_features import features_of, is_nan
from tabtrain.stats.targets import LARGEST_OUTPUT, Classification, Regression
from tabtrain.tables.predicting.inputs import Input
from tabtrain.tables.predicting.learners import DenseStack, ObliviousTrees
from tabtrain.tables.predicting.predictor import Extrapolation, Intervals, Member, Predictor
from tabtrain.tables.predicting.prior import Prior

if TYPE_CHECKING:
    from tabtrain.exports.onnx.graph import Value

_LEAVES_AT_ONCE = 256  # for each row, which bounds a runtime's memory


class Answers(NamedTuple):
    """As in `Predictions`."""

    values: Value
    probabilities: Value | None = None
    low: Value | None = None
    high: Value | None = None
    is_blank: Value | None = None


def answers_of(predictor: Predictor, cells: Value) -> Answers:
    graph, target, prior = cells.graph, predictor.target, predictor.prior
    outputs = reduce(add, (_member(each, cells) for each in predictor.members))
    is_blank = None
    if prior:
        is_blank = _is_blank(prior, predictor.inputs, cells)
        outputs = graph.where(is_blank.expand_dims(1), prior.outputs(target), outputs)
    if isinstance(target, Classification):
        return Answers(*_classes(target, outputs), is_blank=is_blank)
    outputs, low, high = outputs.take(0, axis=1), None, None
    if predictor.intervals:
        low, high = _ends(predictor.intervals, target, outputs, cells)
        if prior and is_blank:
            low = graph.where(is_blank, prior.ends[0], low)
            high = graph.where(is_blank, prior.ends[1], high)
    return Answers(_unscaled(target, outputs + target.smearing), None, low, high, is_blank)


def _is_blank(prior: Prior, inputs: Sequence[Input], cells: Value) -> Value:
    graph, own = cells.graph, cells.take(np.arange(len(inputs)), axis=1)
    empty, void = np.array([(each.empty, each.void) for each in inputs]).T

    def are_all(marked_nans: Value, levels: Array) -> Value:
        marks = graph.op("Or", marked_nans, graph.op("Equal", own, levels, dtype=bool))
        return graph.op("ReduceMin", marks.cast(np.float32), axes=[1], keepdims=0).cast(bool)

    is_blank = are_all(is_nan(own), void)
    if not prior.empty_is_informative:
        return is_blank
    is_empty = are_all(graph.op("And", is_nan(own), np.isnan(empty)), empty)
    return graph.op("And", is_blank, graph.op("Not", is_empty))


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


def _row_sums(values: Value) -> Value:
    return values.graph.op("ReduceSum", values, values.graph.integers([1]), keepdims=0)


def _unscaled(target: Regression, outputs: Value) -> Value:
    graph, values = outputs.graph, outputs * target.scale + target.center
    if target.log:
        values = graph.op("Exp", values) - target.offset
    values = graph.op("Max", values, 0 if target.never_negative else -LARGEST_OUTPUT)
    return graph.op("Min", values, LARGEST_OUTPUT)


def _squared_margin(beyond: Extrapolation, cells: Value) -> Value:
    distances = cells.graph.op("Abs", features_of(beyond.features, cells))
    trend = distances * beyond.slopes
    return _row_sums(trend * trend + distances * beyond.random_walk)


def _ends(
    intervals: Intervals, target: Regression, outputs: Value, cells: Value
) -> tuple[Value, Value]:
    graph, op = outputs.graph, outputs.graph.op
    is_past = op("Greater", outputs.expand_dims(1), [*intervals.edges, np.inf], dtype=bool)
    places = _row_sums(is_past.cast(np.float64)).cast(np.int64)
    margin = graph.constant(intervals.widths, np.float64).take(places)
    margin += op("Relu", outputs - intervals.grows_from) * intervals.growth
    if intervals.log_scale:
        margin *= op("Exp", _member(intervals.log_scale, cells).take(0, axis=1))
    if intervals.extrapolation:
        margin = op("Sqrt", margin * margin + _squared_margin(intervals.extrapolation, cells))
    margin = graph.where(is_nan(margin), LARGEST_OUTPUT, op("Min", margin, LARGEST_OUTPUT))
    lower = upper = op("Max", outputs, target.floor) if intervals.from_floor else outputs
    if line := intervals.calibration:
        one, other = (upper + (upper - line.pivot) * (each - 1) for each in line.slopes)
        lower, upper = op("Min", one, other), op("Max", one, other)
    upper += op("Max", margin, target.smearing)
    return _unscaled(target, lower - margin), _unscaled(target, upper)


def _classes(target: Classification, outputs: Value) -> tuple[Value, Value]:
    """Each row's position among the classes, and its probabilities."""
    graph = outputs.graph
    probs = graph.activation("softmax", outputs * [0, 1] if target.width == 1 else outputs)
    if target.threshold is None:
        return graph.op("ArgMax", probs, axis=1, keepdims=0, dtype=np.int64), probs
    is_second = graph.op("GreaterOrEqual", probs.take(1, axis=1), target.threshold, dtype=bool)
    return is_second.cast(np.int64), probs
