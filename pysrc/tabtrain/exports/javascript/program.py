"""A predictor's ONNX graph as JavaScript: a call of operators.js for each node."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tabtrain.exports.javascript.literals import Code, literal, record
from tabtrain.exports.onnx.graph import Graph, array_of
from tabtrain.exports.onnx.predictor import answers_of
from tabtrain.tables.predicting.inputs import cell_rows
from tabtrain.tables.predicting.predictor import Predictor


def _call(node: Any, operands: list[str]) -> str:
    attributes = {each.name: list(each.ints) or each.i for each in node.attribute}
    arguments = [*operands, record(**attributes)] if attributes else operands
    return f"{node.op_type}({', '.join(arguments)})"


def program(predictor: Predictor) -> Iterator[str]:
    """Lines that define CELLS, which a row is read into, and ANSWERS, which the steps fill."""
    graph, width = Graph("table"), sum(map(len, cell_rows(predictor.inputs)))
    answers = answers_of(predictor, graph.input("CELLS", np.float64, [1, width]))
    yield f"const CELLS = tensor([1, {width}]);"
    names, defined = {"CELLS": "CELLS"}, dict[str, str]()

    def define(name: str, source: str) -> Iterator[str]:
        """What two members have in common is stored, and computed, once."""
        if source not in defined:
            defined[source] = f"t{len(defined)}"
            yield f"const {defined[source]} = {source};"
        names[name] = defined[source]

    for constant in graph.proto.initializer:
        yield from define(constant.name, literal(array_of(constant)))
    for node in graph.proto.node:
        yield from define(node.output[0], _call(node, [names[each] for each in node.input]))
    ends = {key: Code(names[each.name]) for key, each in answers._asdict().items() if each}
    yield f"const ANSWERS = {record(**ends)};"
