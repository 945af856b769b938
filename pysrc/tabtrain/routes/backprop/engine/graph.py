"""Reverse-mode differentiation of the lesson's graph, with every intermediate number kept."""

import operator
from collections.abc import Callable, Mapping
from typing import NamedTuple

from tabtrain.core import functions
from tabtrain.core.tape import gradients
from tabtrain.core.tensor import Tensor, variable
from tabtrain.routes.backprop.messages import BACKWARD, OPERATIONS

Rule = Callable[..., Tensor]
_RULES: dict[str, Rule] = {
    "×": operator.mul,
    "+": operator.add,
    "−": operator.sub,
    "²": lambda value: value**2,
}


class Edge(NamedTuple):
    """From a node to the one that uses it."""

    to: str
    local: float  # that one's derivative by this one


class Graph:
    def __init__(self, given: Mapping[str, float], activation: str) -> None:
        self.values = dict(given)
        self.edges: dict[str, Edge] = {}
        for name, (sign, inputs) in OPERATIONS.items():
            self._run(name, _RULES.get(sign) or getattr(functions, activation), inputs)
        self.gradients = {BACKWARD[0]: 1.0}
        for name in BACKWARD[1:]:  # the chain rule
            to, local = self.edges[name]
            self.gradients[name] = self.gradients[to] * local

    def _run(self, name: str, rule: Rule, inputs: tuple[str, ...]) -> None:
        operands = [variable(self.values[each], "float64") for each in inputs]
        self.values[name] = float(rule(*operands))
        slopes = gradients(lambda: rule(*operands), operands)
        for each, slope in zip(inputs, slopes, strict=True):
            self.edges[each] = Edge(name, float(slope))
