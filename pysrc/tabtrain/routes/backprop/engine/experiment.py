"""A graph's values and gradients as far as the visitor has stepped, and a nudge to test them."""

from typing import Any

import numpy as np

from tabtrain.engine.experiment import Experiment, panel
from tabtrain.engine.plots import axis_around, dots, line
from tabtrain.numbers import show_number
from tabtrain.protocol.messages import Readouts, RunState
from tabtrain.protocol.panels import Axis, Chart, Code, Mark, Prose
from tabtrain.routes.backprop.engine.graph import Graph
from tabtrain.routes.backprop.messages import (
    BACKWARD,
    EXAMPLE,
    FORWARD,
    OPERATIONS,
    WEIGHTS,
    BackpropSetup,
    latest_step,
)

_CURVE_POINTS = 41
_LEAST_REACH = 0.4  # of the curve, either side of the weight
_SCRIPT = """import tabtrain as tt

w, b, v = (tt.variable(each, "float64") for each in ({w}, {b}, {v}))
x, y = {x}, {y}


def loss():
    h = tt.{activation}(w * x + b)
    return (h * v - y) ** 2


before = float(loss())
gradient = dict(zip("wbv", tt.gradients(loss, [w, b, v])))
print(f"loss {{before:.3f}}")
for name in gradient:
    print(f"gradient of {{name}} {{gradient[name]:.3f}}")

{nudged}.assign({nudged} + {nudge})
print(f"foretold {{gradient['{nudged}'] * {nudge}:.4f}}")
print(f"real {{float(loss()) - before:.4f}}")"""


def _short(value: float, decimals: int = 3) -> str:
    text = show_number(value, decimals)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


class Backprop(Experiment[BackpropSetup]):
    def __init__(self, setup: BackpropSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self._graph = Graph(setup.given, setup.activation)
        self._known = {*setup.given, *FORWARD[: setup.forward]}
        self._reached = BACKWARD[: setup.backward]

    def _operation(self, name: str, operands: list[str]) -> str:
        sign = OPERATIONS[name][0]
        operands = [f"({each})" if each.startswith("−") else each for each in operands]
        if sign == "activation":
            return f"{self.setup.activation}({operands[0].strip('()')})"
        return f"{operands[0]}²" if sign == "²" else f" {sign} ".join(operands)

    def _why_local(self, name: str) -> str:
        to = self._graph.edges[name].to
        sign, inputs = OPERATIONS[to]
        if sign == "×":
            return f"the other factor, {inputs[inputs[0] == name]}"
        if sign == "activation":
            return f"the slope of {self.setup.activation} at {name}"
        return f"twice {name}" if sign == "²" else "a sum passes a change on as it is"

    def status(self, state: RunState) -> str:
        graph, name = self._graph, latest_step(self.setup.forward, self.setup.backward)
        if not name:
            return "The weights and one example are given. Step forward to work out the loss."
        if not self._reached:
            inputs = OPERATIONS[name][1]
            numbers = self._operation(name, [_short(graph.values[each]) for each in inputs])
            sum_ = f"{name} = {self._operation(name, [*inputs])} = {numbers}"
            onward = " That is the loss. Now step backward." * (name == FORWARD[-1])
            return f"{sum_} = {_short(graph.values[name])}.{onward}"
        if name not in graph.edges:
            return "A gradient is how fast L changes with a value. So that of L itself is 1."
        to, local = graph.edges[name]
        return (
            f"L changes {_short(graph.gradients[to])} times as fast as {to}, and {to} changes "
            f"{_short(local)} times as fast as {name} ({self._why_local(name)}). Their product, "
            f"{_short(graph.gradients[name])}, is the gradient of {name}."
        )

    @panel(*(f"value-{name}" for name in (*WEIGHTS, *EXAMPLE, *FORWARD)))
    def value_panel(self, slot: str) -> Prose | None:
        name = slot.removeprefix("value-")
        return Prose(_short(self._graph.values[name])) if name in self._known else None

    @panel(*(f"gradient-{name}" for name in BACKWARD))
    def gradient_panel(self, slot: str) -> Prose | None:
        name, graph = slot.removeprefix("gradient-"), self._graph
        if name not in self._reached:
            return None
        if name not in graph.edges:
            return Prose("1")
        to, local = graph.edges[name]
        numbers = graph.gradients[to], local, graph.gradients[name]
        return Prose("{} × {}\n= {}".format(*map(_short, numbers)))

    def _loss_after(self, nudge: float) -> float:
        setup = self.setup
        given = {**setup.given, setup.nudged: setup.given[setup.nudged] + nudge}
        return Graph(given, setup.activation).values["L"]

    def readouts(self) -> Readouts:
        return {"loss": self._graph.values["L"]} if "L" in self._known else {}

    @panel("foretold")
    def foretold_panel(self) -> Prose | None:
        name, nudge = self.setup.nudged, self.setup.nudge
        if name not in self._reached:
            return None
        gradient = self._graph.gradients[name]
        change = self._loss_after(nudge) - self._graph.values["L"]
        return Prose(
            f"The gradient foretells that the loss changes by {_short(gradient)} × "
            f"{_short(nudge)} = {_short(gradient * nudge, 4)}. With {name} nudged, it really "
            f"changes by {_short(change, 4)}."
        )

    @panel("nudge")
    def nudge_panel(self) -> Chart | None:
        name, nudge = self.setup.nudged, self.setup.nudge
        if name not in self._reached:
            return None
        weight, loss = self._graph.values[name], self._graph.values["L"]
        gradient, reach = self._graph.gradients[name], max(_LEAST_REACH, 1.3 * abs(nudge))
        nudges = np.linspace(-reach, reach, _CURVE_POINTS)
        losses = [self._loss_after(each) for each in nudges.tolist()]
        foretold = loss + gradient * nudges
        marks: list[Mark] = [
            line(weight + nudges, losses, "train", "real"),
            line(weight + nudges, foretold, "gradient", "foretold", dashed=True),
            dots([weight], [loss], "ink", "now"),
            dots([weight + nudge], [self._loss_after(nudge)], "ink", "nudged", 6, hollow=True),
        ]
        summary = (
            f"The loss against {name}, with its tangent at {_short(weight)}, whose slope is "
            f"{_short(gradient)}."
        )
        across = Axis(name, weight - reach, weight + reach)
        return Chart(across, axis_around("loss", losses, foretold), marks, summary)

    @panel("code")
    def code_panel(self) -> Code:
        return Code(_SCRIPT.format(**vars(self.setup), **self.setup.given))


EXPERIMENT = Backprop
