"""An array that records what numpy is asked to do with it, through NEP 13 and NEP 18."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from tabtrain.gpu import indexing, operations, views
from tabtrain.gpu.nodes import (
    DTYPES,
    Node,
    Shape,
    UntraceableError,
    constant,
    current_trace,
    iota,
    kind_of,
    refusal,
    scalar,
)
from tabtrain.gpu.per_step import PerStep

# numpy's functions, as they are for traced arrays. array_functions.py fills it.
FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {}
_LOGICAL_REDUCTIONS = {"logical_or": "maximum", "logical_and": "minimum"}
_MOST_BRANCHES = 2000  # or a loop that waits for a value to change would never end


def node_of(value: Any) -> Node:
    if isinstance(value, Traced | PerStep):
        return value.node
    if isinstance(value, list | tuple) and any(isinstance(each, Traced) for each in value):
        return operations.concatenate([indexing.get(node_of(each), (None,)) for each in value])
    if getattr(value, "__array_priority__", 0) > 0:  # a tensor, which may hold a traced array
        return node_of(value.__array__())
    return constant(np.asarray(value))


def operand(value: Any) -> operations.Operand:
    """Python's numbers stay so, since they take the type of the array that they meet."""
    return value if value.__class__ in (bool, int, float) else node_of(value)


def _sizes(given: tuple[Any, ...]) -> Sequence[int]:
    return given[0] if len(given) == 1 and not isinstance(given[0], int | np.integer) else given


def _operator(ufunc: np.ufunc) -> tuple[Any, Any, Any]:
    """With its reflected and in-place forms. As numpy's do, it gives way to a tensor."""

    def method(self: Traced, other: Any) -> Any:
        return NotImplemented if getattr(other, "__array_priority__", 0) > 0 else ufunc(self, other)

    return (
        method,
        lambda self, other: ufunc(other, self),
        lambda self, other: ufunc(self, other, out=self),
    )


def _unary(ufunc: np.ufunc) -> Any:
    return lambda self: ufunc(self)


def _reduction(ufunc: Any) -> Callable[..., Any]:
    return lambda self, axis=None, dtype=None, **options: ufunc.reduce(self, axis, dtype, **options)


class Traced:
    """Changing it in place gives it a new node. A view passes such a change on to its base.

    Its values lie in C's order, whatever order is asked for.
    """

    is_traced = True
    __slots__ = ("_base", "_node", "_read", "_seen", "_write")

    def __init__(self, node: Node) -> None:
        self._node = node
        self._base: Traced | None = None

    def _view(self, read: Callable[[Node], Node], write: Callable[[Node, Node], Node]) -> Traced:
        """`write` gives the base's new node, from its old one and the view's new one."""
        view = Traced(read(seen := self.node))
        view._base, view._seen, view._read, view._write = self, seen, read, write
        return view

    def _places(self) -> Node:
        """Where each element lies in the array that owns it."""
        return iota(self.shape) if self._base is None else self._read(self._base._places())

    _seen: Node
    _read: Callable[[Node], Node]
    _write: Callable[[Node, Node], Node]

    @property
    def node(self) -> Node:
        if self._base is not None and (latest := self._base.node) is not self._seen:
            self._seen, self._node = latest, self._read(latest)
        return self._node

    @node.setter
    def node(self, node: Node) -> None:
        node = views.broadcast(operations.cast(node, self._node.kind), self.shape)
        if self._base is not None:
            self._base.node = self._write(self._base.node, node)
            self._seen = self._base.node
        self._node = node

    @property
    def shape(self) -> Shape:
        return self._node.shape

    @property
    def ndim(self) -> int:
        return len(self._node.shape)

    @property
    def size(self) -> int:
        return self._node.size

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self._node.kind]

    itemsize = 4

    @property
    def nbytes(self) -> int:
        return 4 * self.size

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Traced]:
        return (self[row] for row in range(len(self)))

    __add__, __radd__, __iadd__ = _operator(np.add)
    __sub__, __rsub__, __isub__ = _operator(np.subtract)
    __mul__, __rmul__, __imul__ = _operator(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operator(np.divide)
    __pow__, __rpow__, __ipow__ = _operator(np.power)
    __matmul__, __rmatmul__, __imatmul__ = _operator(np.matmul)
    __and__, __rand__, __iand__ = _operator(np.bitwise_and)
    __or__, __ror__, __ior__ = _operator(np.bitwise_or)
    __lt__, __le__ = _operator(np.less)[0], _operator(np.less_equal)[0]
    __gt__, __ge__ = _operator(np.greater)[0], _operator(np.greater_equal)[0]
    __eq__, __ne__ = _operator(np.equal)[0], _operator(np.not_equal)[0]
    __neg__, __abs__, __invert__ = _unary(np.negative), _unary(np.absolute), _unary(np.invert)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any
    ) -> Any:
        name = ufunc.__name__
        options.pop("order", None)
        dtype = options.pop("dtype", None)
        if method == "at" and name == "add" and isinstance(inputs[0], Traced):
            target, index, values = inputs
            target.node = indexing.add_at(target.node, _index(index), node_of(values))
            return None
        if method == "reduce":
            node = node_of(inputs[0])
            if name in _LOGICAL_REDUCTIONS:
                name, dtype = _LOGICAL_REDUCTIONS[name], bool
            node = node if dtype is None else operations.cast(node, kind_of(dtype))
            result = operations.reduce(name, node, options.pop("axis", 0), **options)
        elif method != "__call__" or options:
            raise UntraceableError(f"uses numpy.{name} with {', '.join(options) or method}")
        elif name == "matmul":
            result = operations.matmul(*map(node_of, inputs))
        else:
            if dtype is not None:
                inputs = tuple(Traced(node_of(each)).astype(dtype) for each in inputs)
            result = operations.elementwise(name, *map(operand, inputs))
        if out is None:
            return Traced(result)
        if not isinstance(out[0], Traced):
            raise UntraceableError("writes into a numpy array of its own")
        out[0].node = result
        return out[0]

    def __array_function__(
        self, function: Any, types: object, arguments: Any, options: dict[str, Any]
    ) -> Any:
        if function not in FUNCTIONS:
            raise UntraceableError(f"uses numpy.{function.__name__}")
        options.pop("device", None)  # numpy passes it on from `like=`
        return FUNCTIONS[function](*arguments, **options)

    __array__ = refusal("turns its values into a numpy array")
    __float__ = __int__ = __index__ = item = tolist = refusal("turns its values into numbers")
    __str__ = __format__ = refusal("prints its values")

    def __bool__(self) -> bool:
        """A check is taken to pass: `any` is false and `all` is true. The device verifies it."""
        if self.size != 1:
            raise ValueError("The truth value of an array with more than one element is ambiguous.")
        if len(current_trace.get().guards) == _MOST_BRANCHES:
            raise UntraceableError("loops on its values")
        node = operations.cast(self.node, "b")
        inner = views.viewed(node.sources[0]) if node.op == "cast" else node
        assumed = inner.op == "reduce" and inner.argument[0] == "minimum"
        frame: Any = sys._getframe(1)
        callers = []
        while frame:
            callers.append(frame.f_locals.get("self"))
            frame = frame.f_back
        guard = operations.elementwise("not_equal", node, assumed), callers
        current_trace.get().guards.append(guard)
        return bool(assumed)

    def __getitem__(self, given: Any) -> Traced:
        index = _index(given)
        if not indexing.is_basic(index):
            return Traced(indexing.get(self.node, index))
        view = self._view(
            lambda base: indexing.get(base, index), lambda base, new: indexing.put(base, index, new)
        )
        is_element = not view.shape and all(part is not ... for part in index)
        return view.copy() if is_element else view

    def __setitem__(self, given: Any, values: Any) -> None:
        index = _index(given)
        # `a[i] += b` has already written through the view that it now assigns.
        is_own = isinstance(values, Traced) and values._base is self and indexing.is_basic(index)
        if not (is_own and values._read(self.node) is indexing.get(self.node, index)):
            self.node = indexing.put(self.node, index, node_of(values))

    def fill(self, value: float) -> None:
        self.node = scalar(value, self._node.kind)

    def copy(self, order: str = "C") -> Traced:
        return Traced(self.node)

    def astype(self, dtype: Any, order: str = "K", *, copy: bool = True) -> Traced:
        if np.dtype(dtype).itemsize < self.itemsize and np.dtype(dtype).kind != "b":
            raise UntraceableError(f"rounds to {np.dtype(dtype)}")
        node = operations.cast(self.node, kind_of(dtype))
        return self if node is self._node and not copy else Traced(node)

    def reshape(self, *given: Any, order: str = "C") -> Traced:
        shape = _sizes(given)
        if order == "F":
            return self.T.reshape(tuple(shape)[::-1]).T
        if views.layout(views.reshape(self._places(), shape))[0].op != "iota":
            return Traced(views.reshape(self.node, shape))  # numpy, too, would have to copy
        return self._view(
            lambda base: views.reshape(base, shape),
            lambda base, new: views.reshape(new, base.shape),
        )

    def ravel(self) -> Traced:
        return self.reshape(-1)

    def flatten(self) -> Traced:
        return self.ravel().copy()

    def squeeze(self, axis: Any = None) -> Traced:
        return self.reshape(np.broadcast_to(0, self.shape).squeeze(axis).shape)

    def transpose(self, *given: Any) -> Traced:
        stated = () if given[:1] and given[0] is None else _sizes(given)
        axes = normalize_axis_tuple(stated, self.ndim) if len(stated) else range(self.ndim)[::-1]
        inverse = sorted(range(self.ndim), key=axes.__getitem__)
        return self._view(
            lambda base: views.transpose(base, axes), lambda _, new: views.transpose(new, inverse)
        )

    def swapaxes(self, first: int, second: int) -> Traced:
        axes = list(range(self.ndim))
        axes[first], axes[second] = axes[second], axes[first]
        return self.transpose(axes)

    @property
    def T(self) -> Traced:
        return self.transpose()

    @property
    def mT(self) -> Traced:
        return self.swapaxes(-1, -2)

    @property
    def strides(self) -> Shape:
        return tuple(4 * stride for stride in views.dense_strides(self.shape))

    def as_strided(self, shape: Shape, strides: Shape) -> Traced:
        """What np.ndarray(shape, buffer=self, strides=strides) would be, for reading."""
        return Traced(views.strided(self.node, shape, [stride // 4 for stride in strides]))

    def repeat(self, repeats: int, axis: int | None = None) -> Traced:
        if axis is None:
            return self.ravel().repeat(repeats, 0)
        axis = normalize_axis_index(axis, self.ndim)
        before, size, after = self.shape[:axis], self.shape[axis], self.shape[axis + 1 :]
        node = views.reshape(self.node, (*before, size, 1, *after))
        node = views.broadcast(node, (*before, size, int(repeats), *after))
        return Traced(views.reshape(node, (*before, -1, *after)))

    def take(self, indices: Any, axis: int | None = None) -> Traced:
        return Traced(operations.take(self.node, node_of(indices), axis))

    sum, max, min = _reduction(np.add), _reduction(np.maximum), _reduction(np.minimum)
    any, all = _reduction(np.logical_or), _reduction(np.logical_and)

    def mean(self, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
        total = self.sum(axis, dtype, keepdims=keepdims)
        return total / (self.size // total.size)

    def var(self, axis: Any = None, *, keepdims: bool = False) -> Any:
        return np.square(self - self.mean(axis, keepdims=True)).mean(axis, keepdims=keepdims)

    def std(self, axis: Any = None, *, keepdims: bool = False) -> Any:
        return np.sqrt(self.var(axis, keepdims=keepdims))

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Traced:
        return Traced(operations.place_of("maximum", self.node, axis, keepdims))

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Traced:
        return Traced(operations.place_of("minimum", self.node, axis, keepdims))

    def clip(self, low: Any = None, high: Any = None, out: Any = None) -> Any:
        raised = self if low is None else np.maximum(self, low)
        return np.positive(raised, out=out) if high is None else np.minimum(raised, high, out=out)

    def dot(self, other: Any) -> Any:
        if np.ndim(other) not in (1, 2):
            raise UntraceableError("uses numpy.dot on something other than a vector or a matrix")
        return np.matmul(self, other)


def _index(given: Any) -> indexing.Index:
    parts = given if isinstance(given, tuple) else (given,)
    return tuple(
        [node_of(part) if isinstance(part, Traced | np.ndarray | list) else part for part in parts]
    )
