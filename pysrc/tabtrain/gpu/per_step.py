"""What differs from one step to the next, such as a batch's rows or Adam's bias correction."""

from __future__ import annotations

import operator
from collections.abc import Callable
from numbers import Real
from typing import Any

from tabtrain.gpu.nodes import Node, Shape, current_trace, make, refusal
from tabtrain.gpu.operations import take

MOST_STEPS = 512  # between one exchange with the device and the next


def step_counter() -> Node:
    return make("input", (), (), "i", ("counter", 0))


def fed(name: tuple[str, int], shape: Shape, kind: str) -> Node:
    """This step's row of a table that the host fills."""
    return take(make("input", (), (MOST_STEPS, *shape), kind, name), step_counter(), 0)


def _operator(function: Callable[[Any, Any], float]) -> tuple[Any, Any]:
    def method(self: PerStep, other: Any) -> Any:
        if isinstance(other, PerStep):
            return PerStep(lambda step: function(self.at(step), other.at(step)))
        if not isinstance(other, Real):
            return NotImplemented
        return PerStep(lambda step: function(self.at(step), other))

    return method, lambda self, other: PerStep(lambda step: function(other, self.at(step)))


class PerStep:
    """Python works it out, in double precision, and the device is sent a value for each step."""

    __slots__ = ("at",)

    def __init__(self, at: Callable[[int], float]) -> None:
        self.at = at

    @property
    def node(self) -> Node:
        functions = current_trace.get().per_step
        if self.at not in functions:
            functions.append(self.at)
        return fed(("per step", functions.index(self.at)), (), "f")

    __add__, __radd__ = _operator(operator.add)
    __sub__, __rsub__ = _operator(operator.sub)
    __mul__, __rmul__ = _operator(operator.mul)
    __truediv__, __rtruediv__ = _operator(operator.truediv)
    __mod__, __rmod__ = _operator(operator.mod)
    __pow__, __rpow__ = _operator(operator.pow)
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __float__ = refusal(
        "reads the count of steps, or the learning rate"
    )
