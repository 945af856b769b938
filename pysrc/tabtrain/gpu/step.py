"""Tracing: one call of a function on arrays that have shapes and no values."""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import Any

from tabtrain.gpu import array_functions  # noqa: F401 (it registers them)
from tabtrain.gpu.array import Traced, node_of
from tabtrain.gpu.fusion import Store
from tabtrain.gpu.nodes import Array, Trace, current_trace, iota, kind_of, make
from tabtrain.gpu.operations import elementwise, take
from tabtrain.gpu.per_step import MOST_STEPS, fed, step_counter

# Takes the state, which it may change in place, and a batch of each array of examples. It gives
# the arrays that the host wants from every step.
StepFunction = Callable[[list[Traced], list[Traced]], Sequence[Any]]


class Step:
    """Resident examples are picked by their rows' numbers. Others are sent a batch at a time."""

    def __init__(
        self,
        function: StepFunction,
        state: Sequence[Array],
        examples: Sequence[Array],
        rows: int,
        are_resident: bool,
    ) -> None:
        self.trace = Trace()
        copy_context().run(self._record, function, state, examples, rows, are_resident)
        ends = (part.number for each in (*self.stores, *self.updates) for part in each if part)
        self.key = tuple(self.trace.nodes), tuple(ends)  # equal for steps with the same kernels

    def _record(
        self,
        function: StepFunction,
        state: Sequence[Array],
        examples: Sequence[Array],
        rows: int,
        are_resident: bool,
    ) -> None:
        current_trace.set(self.trace)
        before, whole = (
            [make("input", (), e.shape, kind_of(e.dtype), (name, at)) for at, e in enumerate(group)]
            for name, group in (("state", state), ("examples", examples))
        )
        if are_resident:
            batch = [take(each, fed(("rows", 0), (rows,), "i"), 0) for each in whole]
        else:
            batch = [fed(("batch", at), (rows, *e.shape[1:]), e.kind) for at, e in enumerate(whole)]
        after = list(map(Traced, before))
        self.results = list(map(node_of, function(after, list(map(Traced, batch)))))
        self.changed = [at for at, each in enumerate(after) if each.node is not before[at]]
        counter = step_counter()
        self.stores = []
        for at, values in enumerate([*self.results, *(guard for guard, _ in self.trace.guards)]):
            table = make("input", (), (MOST_STEPS, *values.shape), values.kind, ("result", at))
            positions = elementwise(
                "add", elementwise("multiply", counter, values.size), iota(values.shape)
            )
            self.stores.append(Store(values, table, positions))
        # A copy, since a bare view of one input must not be read after that input is replaced.
        self.updates = [
            Store(elementwise("positive", after[at].node), before[at]) for at in self.changed
        ]
        self.updates.append(Store(elementwise("add", counter, 1), counter))

    def is_same_as(self, other: "Step") -> bool:
        return (self.key, self.trace.constants) == (other.key, other.trace.constants)
