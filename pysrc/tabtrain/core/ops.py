"""The operations of keras.ops that introductory programs use, with Keras's arguments.

Tensors hold floats, whole numbers included. Comparisons give numpy's booleans.
"""

from __future__ import annotations

import builtins
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tabtrain.core import functions
from tabtrain.core.arrays import Array, require_count
from tabtrain.core.functions import (
    as_tensors,
    elu,
    gelu,
    leaky_relu,
    log_softmax,
    maximum,
    minimum,
    relu,
    sigmoid,
    silu,
    softmax,
    softplus,
    stack,
    tanh,
    transpose,
    where,
)
from tabtrain.core.symbolic import operation
from tabtrain.core.tensor import Tensor, as_tensor, float_type, record, unbroadcast
from tabtrain.errors import TabtrainError

Axes = int | Sequence[int] | None


def _named(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = name
    return operation(function)


def _method(name: str, method: Callable[[Tensor], Tensor]) -> Callable[..., Any]:
    return _named(name, lambda x: method(as_tensor(x)))


def _binary(name: str, function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return _named(name, lambda x1, x2: function(*as_tensors([x1, x2])))


def _axes(axis: Axes) -> Any:
    return tuple(axis) if isinstance(axis, Sequence) else axis


def _reduction(name: str, reduce: Callable[..., Any]) -> Callable[..., Any]:
    return _named(
        name, lambda x, axis=None, keepdims=False: reduce(as_tensor(x), _axes(axis), keepdims)
    )


def _variance(x: Tensor, axis: Any, keepdims: bool) -> Tensor:
    return (x - x.mean(axis, True)).square().mean(axis, keepdims)


def _place_of_largest(x: Tensor, axis: Any, keepdims: bool) -> Tensor:
    return as_tensor(x.data.argmax(axis, keepdims=keepdims), x.dtype)


abs = _method("abs", Tensor.abs)
absolute = abs
negative = _method("negative", operator.neg)
square, sqrt = _method("square", Tensor.square), _method("sqrt", Tensor.sqrt)
exp, log = _method("exp", Tensor.exp), _method("log", Tensor.log)
sin, cos = _method("sin", Tensor.sin), _method("cos", Tensor.cos)
sign = _method("sign", lambda x: record(np.sign(x.data), [x], lambda g: [np.zeros_like(g)]))
stop_gradient = _method("stop_gradient", lambda x: Tensor(x.stable_data()))
logical_not = _method("logical_not", lambda x: x == 0)

add, subtract = _binary("add", operator.add), _binary("subtract", operator.sub)
multiply, divide = _binary("multiply", operator.mul), _binary("divide", operator.truediv)
power, matmul = _binary("power", operator.pow), _binary("matmul", operator.matmul)
equal, not_equal = _binary("equal", operator.eq), _binary("not_equal", operator.ne)
less, less_equal = _binary("less", operator.lt), _binary("less_equal", operator.le)
greater, greater_equal = _binary("greater", operator.gt), _binary("greater_equal", operator.ge)
logical_and = _binary("logical_and", lambda a, b: (a != 0) & (b != 0))
logical_or = _binary("logical_or", lambda a, b: (a != 0) | (b != 0))

sum, mean = _reduction("sum", Tensor.sum), _reduction("mean", Tensor.mean)
max, min = _reduction("max", Tensor.max), _reduction("min", Tensor.min)
var, std = _reduction("var", _variance), _reduction("std", lambda *each: _variance(*each).sqrt())
argmax = _reduction("argmax", _place_of_largest)


def shape(x: Any) -> tuple[Any, ...]:
    return tuple(x.shape) if hasattr(x, "shape") else np.shape(x)


def ndim(x: Any) -> int:
    return len(shape(x))


@operation
def cast(x: object, dtype: Any) -> Any:
    """To a float type; to "bool"; or to a whole type, which drops the fraction."""
    kind = np.dtype(dtype)
    source = as_tensor(x, np.float64 if kind == np.float64 else np.float32)
    if kind.kind != "f":
        return source != 0 if kind.kind == "b" else Tensor(np.trunc(source.data))
    if kind == source.dtype:
        return source
    values = source.data.astype(float_type(kind))
    return record(values, [source], lambda g: [g.astype(source.dtype)])


def convert_to_tensor(x: object, dtype: Any = None) -> Any:
    return as_tensor(x) if dtype is None else cast(x, dtype)


array = convert_to_tensor


def convert_to_numpy(x: object) -> Array:
    return x.numpy() if isinstance(x, Tensor) else np.array(x)


def zeros(shape: int | Sequence[int], dtype: Any = None) -> Any:
    return convert_to_tensor(np.zeros(shape), dtype)


def ones(shape: int | Sequence[int], dtype: Any = None) -> Any:
    return convert_to_tensor(np.ones(shape), dtype)


def arange(start: float, stop: float | None = None, step: float = 1, dtype: Any = None) -> Any:
    return convert_to_tensor(np.arange(start, stop, step), dtype)


@operation
def zeros_like(x: object, dtype: Any = None) -> Any:
    return zeros(shape(x), dtype or as_tensor(x).dtype)


@operation
def ones_like(x: object, dtype: Any = None) -> Any:
    return ones(shape(x), dtype or as_tensor(x).dtype)


@operation
def one_hot(x: object, num_classes: int) -> Tensor:
    classes = as_tensor(x)
    matches = classes.data[..., None] == np.arange(require_count(num_classes, "num_classes"))
    return as_tensor(matches, classes.dtype)


@operation
def clip(x: object, x_min: float | None, x_max: float | None) -> Tensor:
    return as_tensor(x).clip(x_min, x_max)


@operation
def concatenate(xs: Sequence[object], axis: int = 0) -> Tensor:
    return functions.concat(xs, axis)


@operation
def reshape(x: object, newshape: int | Sequence[int]) -> Tensor:
    return as_tensor(x).reshape(newshape)


@operation
def expand_dims(x: object, axis: Axes) -> Tensor:
    source = as_tensor(x)
    return source.reshape(np.expand_dims(source.data, _axes(axis)).shape)


@operation
def squeeze(x: object, axis: Axes = None) -> Tensor:
    source = as_tensor(x)
    return source.reshape(source.data.squeeze(_axes(axis)).shape)


@operation
def swapaxes(x: object, axis1: int, axis2: int) -> Tensor:
    order = list(range(ndim(x)))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return as_tensor(x).transpose(order)


@operation
def broadcast_to(x: object, shape: Sequence[int]) -> Tensor:
    source = as_tensor(x)
    values = np.broadcast_to(source.data, shape).copy()
    return record(values, [source], lambda g: [unbroadcast(g, source.shape)])


def _along(x: Tensor, axis: int, index: Any) -> Tensor:
    if not -x.ndim <= axis < x.ndim:
        raise TabtrainError(f"Expected an axis of shape {x.shape}, but got {axis}.")
    return x[(*[slice(None)] * (axis % x.ndim), index)]


@operation
def take(x: object, indices: object, axis: int | None = None) -> Tensor:
    source = as_tensor(x).reshape(-1) if axis is None else as_tensor(x)
    return _along(source, axis or 0, as_tensor(indices, np.float64).data.astype(np.intp))


@operation
def repeat(x: object, repeats: int, axis: int | None = None) -> Tensor:
    size = as_tensor(x).data.size if axis is None else shape(x)[axis]
    return take(x, np.arange(size).repeat(repeats), axis)


@operation
def tile(x: object, repeats: int | Sequence[int]) -> Tensor:
    source = as_tensor(x)
    return take(source, np.tile(np.arange(source.data.size).reshape(source.shape), repeats))


@operation
def split(x: object, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    source = as_tensor(x)
    size = source.shape[axis]
    if builtins.max(np.size(indices_or_sections), np.max(indices_or_sections, initial=0)) > size:
        raise TabtrainError(f"An axis of {size} cannot be split by {indices_or_sections!r:.100}.")
    parts = np.split(np.arange(size), indices_or_sections)
    ranges = (slice(part[0], part[-1] + 1) if len(part) else slice(0) for part in parts)
    return [_along(source, axis, each) for each in ranges]


@operation
def tril(x: object, k: int = 0) -> Tensor:
    rows, columns = shape(x)[-2:]
    return where(np.tri(rows, columns, k), x, 0)


_SHARED = elu, gelu, leaky_relu, log_softmax, relu, sigmoid, silu, softmax, softplus, tanh
__all__ = [
    *(each.name for each in _SHARED),
    *(each.__name__ for each in (maximum, minimum, stack, transpose, where)),
    *(
        name
        for name, each in dict(globals()).items()
        if name[0] != "_" and getattr(each, "__module__", None) == __name__
    ),
]
