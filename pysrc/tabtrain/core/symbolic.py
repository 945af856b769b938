"""Symbolic tensors: shapes without values, which remember the call that made them.

Calling a layer or an operation on them makes a node of a graph. What shapes come out is found by
making the same call on one row of zeros, so no rule about shapes is written twice.
"""

from __future__ import annotations

import inspect
import itertools
import math
import operator
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, NoReturn, TypeVar

import numpy as np

from tabtrain.core.arrays import as_array
from tabtrain.core.masks import mask_of, with_mask
from tabtrain.core.memory import allowance, require_nodes, require_row
from tabtrain.core.nests import flatten, map_nest, pack_like
from tabtrain.core.shapes import Shape, declared_shape, shape_text
from tabtrain.core.tape import context_value, current_tape
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

F = TypeVar("F", bound=Callable[..., Any])
TEXT = np.dtype(object)
# Tried in turn for sizes that are left open. An output's size that differs between two is open.
_STAND_INS, _LATER_STAND_INS = (12, 36), (1, 2, 128, 256, 840, 1680)
_MOST_STAND_IN_VALUES = 1 << 22
_serial_numbers = itertools.count()

OPERATIONS: dict[str, Callable[..., Any]] = {}
# Those that a file may ask for: no argument makes their result larger than their operands'.
SAFE_OPERATIONS = frozenset(
    """abs absolute activate add argmax cast clip concat concatenate cos divide elu equal exp
    expand_dims gelu getitem greater greater_equal leaky_relu less less_equal log log_softmax
    logical_and logical_not logical_or matmul max maximum mean min minimum multiply negative
    not_equal power relu reshape sigmoid sign silu sin softmax softplus split sqrt square squeeze
    stack std subtract sum swapaxes tanh transpose var where""".split()  # noqa: SIM905
)


class Node:
    """One call of a layer or an operation."""

    def __init__(
        self, operation: Any, arguments: tuple[Any, ...], keywords: dict[str, Any], outputs: Any
    ) -> None:
        self.operation, self.arguments, self.keywords = operation, arguments, keywords
        self.inputs = symbolic_in((arguments, keywords))
        self.outputs = outputs
        self.serial_number = next(_serial_numbers)
        for each in flatten(outputs):
            each.node = self
        self._register()
        if allowance.get():
            require_nodes(operation.node_count())

    def _register(self) -> None:
        if self.operation.first_node is None:
            self.operation.first_node = self

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A layer is copied without its node, which would drag along all that comes before it.
        vars(self).update(state)
        self._register()


class Operation:
    """A function of tensors as the maker of a node. Unlike a layer, it has no weights."""

    first_node: Node | None = None

    def __init__(self, key: str) -> None:
        self.key = key
        self.name = key.rpartition(".")[2]
        self.label = f"the operation {self.name}"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"first_node": None}

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        bound = inspect.signature(OPERATIONS[self.key]).bind(*arguments, **keywords)
        bound.apply_defaults()  # so that the exports find every argument in its place
        arguments, keywords = bound.args, bound.kwargs
        outputs = infer_outputs(self._within_memory, self.label, arguments, keywords)
        return Node(self, arguments, keywords, outputs).outputs

    def apply(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        outputs = OPERATIONS[self.key](*arguments, **keywords)
        if isinstance(outputs, Tensor):
            return outputs
        like = next(e.dtype for e in flatten((arguments, keywords)) if isinstance(e, Tensor))
        return map_nest(lambda each: _as_operand(each, like), outputs)

    def _within_memory(self, *arguments: Any, **keywords: Any) -> Any:
        """Broadcasting may make a result far larger than any operand."""
        shapes = [each.shape for each in flatten((arguments, keywords)) if hasattr(each, "shape")]
        sizes = itertools.zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)
        require_row(math.prod(map(max, sizes)), 4, f"A row of {self.label}")
        return self.apply(arguments, keywords)

    def node_count(self) -> int:
        return 1

    def scratch_size(self) -> int:
        return 0


def _as_operand(result: Any, dtype: np.dtype[Any]) -> Tensor:
    """Comparisons give booleans, which a graph holds as 0 and 1."""
    if isinstance(result, Tensor):
        return result
    return Tensor(as_array(result, np.float32 if dtype == TEXT else dtype))


def operation(function: F) -> F:
    """Let a function of tensors take symbolic ones too."""
    key = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
    OPERATIONS[key] = function

    @wraps(function)
    def dispatch(*arguments: Any, **keywords: Any) -> Any:
        for each in (*arguments, *keywords.values()):
            if type(each) is not Tensor and holds_symbolic(each):
                return Operation(key)(*arguments, **keywords)
        return function(*arguments, **keywords)

    return dispatch  # type: ignore[return-value]


def holds_symbolic(value: Any) -> bool:
    """Quick on a long list of numbers, as it looks no deeper than one level."""
    parts = value.values() if type(value) is dict else value
    parts = parts if type(value) in (list, tuple, dict) else (value,)
    return SymbolicTensor in set(map(type, parts))


def symbolic_in(nest: Any) -> list[SymbolicTensor]:
    return [each for each in flatten(nest) if isinstance(each, SymbolicTensor)]


def _method(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    OPERATIONS[name] = function
    return lambda *operands: Operation(name)(*operands)


def _operator(name: str, function: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    """An operator and its reflected form."""
    method = _method(name, function)
    return method, lambda self, other: method(other, self)


def _unary(name: str) -> Callable[..., Any]:
    return _method(name, lambda x: getattr(x, name)())


def _reduction(name: str) -> Callable[..., Any]:
    method = _method(name, lambda x, axis, keepdims: getattr(x, name)(axis, keepdims))
    return lambda self, axis=None, keepdims=False: method(self, axis, keepdims)


def _reordering(name: str) -> Callable[..., Any]:
    """Its sizes or axes are given one by one, or as a sequence."""
    method = _method(name, lambda x, numbers: getattr(x, name)(numbers))
    return lambda self, *numbers: method(self, tuple(flatten(numbers)))


class SymbolicTensor:
    """What an Input, or a layer called on one, gives. Keras calls it a KerasTensor."""

    is_symbolic = True
    __array_ufunc__ = None  # so that array * symbolic comes here
    node: Node

    def __init__(self, shape: Shape, dtype: np.dtype[Any], mask_shape: Shape | None = None) -> None:
        self.shape, self.dtype, self.mask_shape = shape, dtype, mask_shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def name(self) -> str:
        return str(self.node.operation.name)

    def __repr__(self) -> str:
        return f"<symbolic tensor of shape {self.shape}, from {self.node.operation.label}>"

    def _no_values(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TabtrainError(
            f"{self!r} has no values. Use layers, operators and keras.ops on it, or put this code "
            "in the `call` of a layer of your own."
        )

    __array__ = __bool__ = __float__ = __iter__ = numpy = _no_values

    __hash__ = object.__hash__
    __add__, __radd__ = _operator("add", operator.add)
    __sub__, __rsub__ = _operator("subtract", operator.sub)
    __mul__, __rmul__ = _operator("multiply", operator.mul)
    __truediv__, __rtruediv__ = _operator("divide", operator.truediv)
    __pow__, __rpow__ = _operator("power", operator.pow)
    __matmul__, __rmatmul__ = _operator("matmul", operator.matmul)
    __eq__, __ne__ = _method("equal", operator.eq), _method("not_equal", operator.ne)
    __lt__, __le__ = _method("less", operator.lt), _method("less_equal", operator.le)
    __gt__, __ge__ = _method("greater", operator.gt), _method("greater_equal", operator.ge)
    __neg__ = _method("negative", operator.neg)
    __getitem__ = _method("getitem", operator.getitem)
    abs = __abs__ = _unary("abs")
    square, sqrt, exp, log, sin, cos = map(_unary, ("square", "sqrt", "exp", "log", "sin", "cos"))
    sum, mean, max, min = map(_reduction, ("sum", "mean", "max", "min"))
    reshape, transpose = map(_reordering, ("reshape", "transpose"))
    clip = _method("clip", lambda x, low, high: x.clip(low, high))


def symbolic_like(tensor: Tensor | SymbolicTensor) -> SymbolicTensor:
    """A new symbolic tensor of the same shape, type and mask, which belongs to no node yet."""
    if isinstance(tensor, SymbolicTensor):
        return SymbolicTensor(tensor.shape, tensor.dtype, tensor.mask_shape)
    mask = mask_of(tensor)
    mask_shape = None if mask is None else (None, *mask.shape[1:])
    return SymbolicTensor((None, *tensor.shape[1:]), tensor.dtype, mask_shape)


def symbolic_for(shape: Any, dtype: np.dtype[Any]) -> Any:
    """For the shape of a batch, or for each in a list."""
    if isinstance(shape[0], list | tuple):
        return [symbolic_for(each, dtype) for each in shape]
    return SymbolicTensor(declared_shape(shape[1:]), dtype)


def infer_outputs(
    function: Callable[..., Any], label: str, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """What a function of tensors gives for these symbolic arguments, as symbolic tensors."""
    inputs = symbolic_in((arguments, keywords))

    def run(size: int) -> Any:
        given = map_nest(lambda each: _one_row(each, size, label), (arguments, keywords))
        with context_value(current_tape, None), np.errstate(all="ignore"):
            return map_nest(
                lambda each: _from_one_row(each, label), function(*given[0], **given[1])
            )

    if not any(None in each.shape[1:] for each in inputs):
        return run(1)
    known = [
        size for each in inputs for size in each.shape if size
    ]  # an open one may have to match
    results, errors = [], []
    for size in dict.fromkeys([*_STAND_INS, *known, *_LATER_STAND_INS]):
        largest = max(math.prod(n or size for n in each.shape[1:]) for each in inputs)
        if size in _STAND_INS or largest <= _MOST_STAND_IN_VALUES:
            try:
                results.append(run(size))
            except (ValueError, IndexError) as error:
                errors.append(error)
        if len(results) == 2:
            break
    if not results:
        raise errors[0]
    pairs = zip(flatten(results[0]), flatten(results[-1]), strict=True)
    return pack_like(results[0], (_in_common(*pair) for pair in pairs))


def _one_row(value: Any, open_size: int, label: str) -> Any:
    if not isinstance(value, SymbolicTensor):
        return value

    def filled(shape: Shape) -> list[int]:
        return [1, *(open_size if size is None else size for size in shape[1:])]

    shape = filled(value.shape)
    what = f"One row of shape {shape_text(shape)} for {label}"
    require_row(math.prod(shape), value.dtype.itemsize, what)
    row = Tensor(np.full(shape, "", TEXT) if value.dtype == TEXT else np.zeros(shape, value.dtype))
    return with_mask(row, np.ones(filled(value.mask_shape), bool)) if value.mask_shape else row


def _from_one_row(output: Tensor, label: str) -> SymbolicTensor:
    if output.shape[:1] != (1,):
        raise TabtrainError(
            f"Expected {label} to give a row for each row of input, but one row gave shape "
            f"{output.shape}."
        )
    return symbolic_like(output)


def _in_common(first: SymbolicTensor, second: SymbolicTensor) -> SymbolicTensor:
    def common(left: Shape, right: Shape) -> Shape:
        return tuple(a if a == b else None for a, b in zip(left, right, strict=False))

    masks = first.mask_shape and second.mask_shape and common(first.mask_shape, second.mask_shape)
    return SymbolicTensor(common(first.shape, second.shape), first.dtype, masks)


def unique_name(name: str, taken: set[str]) -> str:
    """The name, with a number after it if it is taken. It is then taken too."""
    stem, number = name, 0
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.add(name)
    return name


def names_of(tensors: Any, reserved: Iterable[str] = ()) -> list[str]:
    """Of a model's inputs or outputs: a dict's keys, or else their layers' names."""
    flat, taken = flatten(tensors), set(reserved)
    has_keys = isinstance(tensors, dict) and len(tensors) == len(flat)
    names = sorted(tensors) if has_keys else [each.name for each in flat]
    return [unique_name(name, taken) for name in names]
