"""The intermediate representation: immutable arrays, each made by one operation from others.

| op | sources | argument |
|---|---|---|
| input | | its name; memory that outlives the step |
| scalar | | the value of every element |
| iota | | each element is its own flat index |
| reshape | one | |
| view | one | strides and an offset into the source's flat order |
| a ufunc's name, cast, where | all of its shape | |
| place | values, base | for each axis, the (start, step, count) where the values replace the base |
| take | table (outer, n, inner), indices | |
| assemble | flat positions and values, in turn | whether later parts overwrite earlier ones |
| reduce | (outer, n, inner) | the ufunc, and the length of each split of n |
| matmul | (stack, m, k), (stack, k, n) | the length of each split of k |
| chain_sum | values (n, inner), first, next | sums the rows along each linked list |
| twister | the Mersenne Twister's state | random words, and then the new state |
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
# Every element is one 32-bit word. Of two kinds, an operation gives the later.
DTYPES = {kind: np.dtype(name) for kind, name in zip("biuf", ("?", "i4", "u4", "f4"), strict=True)}


class UntraceableError(Exception):
    """Its message is a clause for users, such as "turns an array into a Python number"."""


def refusal(what: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: object, **options: object) -> NoReturn:
        raise UntraceableError(what)

    return refuse


class Node:
    __slots__ = ("argument", "kind", "number", "op", "shape", "size", "sources")

    def __init__(
        self, number: int, op: str, sources: tuple[Node, ...], shape: Shape, kind: str, arg: Any
    ) -> None:
        self.number, self.op, self.sources, self.argument = number, op, sources, arg
        self.shape, self.kind, self.size = shape, kind, math.prod(shape)


class Trace:
    """The nodes made so far, in topological order. Equal ones are one node (hash consing)."""

    def __init__(self) -> None:
        self.nodes: dict[Hashable, Node] = {}
        self.constants: dict[bytes, int] = {}  # their words, and their numbers
        self.per_step: list[Callable[[int], float]] = []
        # For each branch on a value: what is true if it went the wrong way, and who took it.
        self.guards: list[tuple[Node, list[object]]] = []


current_trace: ContextVar[Trace] = ContextVar("trace")


def make(op: str, sources: tuple[Node, ...], shape: Shape, kind: str, argument: Any = None) -> Node:
    nodes = current_trace.get().nodes
    key = op, tuple([each.number for each in sources]), shape, kind, argument
    node = nodes.get(key)
    if node is None:
        node = nodes[key] = Node(len(nodes), op, sources, shape, kind, argument)
    return node


def kind_of(dtype: Any) -> str:
    dtype = np.dtype(dtype)
    if dtype.kind not in DTYPES:
        raise UntraceableError("works on something other than numbers")
    return "i" if dtype.kind == "u" and dtype.itemsize != 4 else str(dtype.kind)


def words_of(values: Array) -> Array:
    """As the device holds them."""
    kind = kind_of(values.dtype)
    return np.ascontiguousarray(values, DTYPES["u" if kind == "b" else kind]).ravel().view("u4")


def values_of(words: Array, kind: str) -> Array:
    values = words != 0 if kind == "b" else words.view(DTYPES[kind])
    return values.astype(np.intp) if kind == "i" else values


def scalar(value: Any, kind: str, shape: Shape = ()) -> Node:
    return make("scalar", (), shape, kind, DTYPES[kind].type(value).item())


def iota(shape: Shape) -> Node:
    return make("iota", (), shape, "i")


def constant(values: Array) -> Node:
    kind, words = kind_of(values.dtype), words_of(values)
    if kind == "i" and (words.view("i4") != values.ravel()).any():
        raise UntraceableError("needs whole numbers of more than 32 bits")
    if not words.size or (words == words[0]).all():
        return scalar(values.flat[0] if words.size else 0, kind, values.shape)
    known = current_trace.get().constants
    number = known.setdefault(words.tobytes(), len(known))
    return make("input", (), values.shape, kind, ("constant", number))
